"""The files of an input, whether they lie in a folder, a zip or a gzip."""

import gzip
import io
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath
from typing import IO, Any, cast

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.formats.decoding import NOT_TEXT, encoding_of
from chronotale.pipelines.formats.notes import MAX_LINE_LENGTH, READ_ERRORS, files_below

MAX_UNPACKING_RATIO = 200
ALWAYS_UNPACKED_BYTES = 32 * 10**6

_HIDDEN = (".", "~$", "__MACOSX")
_PAPERWORK = re.compile(r"(readme|licen[cs]e|changelog|notice|sha\d+sums|index\.html?)\b")


@dataclass(frozen=True)
class File:
    path: Path
    name: PurePosixPath  # below the path that the user gave
    packed_size: int
    member: str | None = None  # within the zip at `path`

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def plain_name(self) -> PurePosixPath:
        return PurePosixPath(str(self.name).lower().removesuffix(".gz"))

    @property
    def suffix(self) -> str:
        return self.plain_name.suffix

    @property
    def is_paperwork(self) -> bool:
        return bool(_PAPERWORK.match(self.plain_name.name))

    @property
    def _is_gzip(self) -> bool:
        return self.name.suffix.lower() == ".gz"

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                stream: Any = stack.enter_context(
                    _archive(self.path).open(self.member) if self.member else self.path.open("rb")
                )
                if self._is_gzip:
                    stream = stack.enter_context(gzip.open(stream))
                if self._is_gzip or self.member:
                    stream = io.BufferedReader(_Bounded(stream, self))
                yield stream
        except (*READ_ERRORS, zipfile.BadZipFile, NotImplementedError) as error:
            cause = getattr(error, "strerror", None) or error
            raise ChronotaleError(f"{self}: {cause}. Check that it was copied whole.") from None

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        with self.opened() as stream, ExitStack() as stack:
            if self._is_gzip or self.member:
                unpacked = stack.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, unpacked)
                unpacked.seek(0)
                yield unpacked
            else:
                yield stream

    def head(self) -> str:
        """Enough of the start to recognise a format by."""
        with self.opened() as stream:
            start = stream.read(2**16)
        return start.decode(encoding_of(io.BytesIO(start)), "replace")

    @cached_property
    def encoding(self) -> str:
        with self.opened() as stream:
            return encoding_of(stream)

    def lines(self) -> Iterator[str]:
        with self.opened() as stream, io.TextIOWrapper(stream, self.encoding, newline="") as text:
            try:
                for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH), ""), 1):
                    if len(line) == MAX_LINE_LENGTH:
                        raise ChronotaleError(
                            f"{self}, line {number}: longer than the limit of "
                            f"{MAX_LINE_LENGTH // 10**6} million characters. Split it."
                        )
                    yield line
            except UnicodeError:
                raise ChronotaleError(f"{self}: {NOT_TEXT}") from None


def files_at(path: Path) -> list[File]:
    if not path.exists():
        raise ChronotaleError(f"{path} does not exist. Check the path and try again.")
    _archive.cache_clear()
    files = []
    for file in files_below(path):
        name = PurePosixPath(file.name if file == path else file.relative_to(path).as_posix())
        if file.suffix.lower() == ".zip":
            files += _members(file, name.parent)
        else:
            files.append(File(file, name, file.stat().st_size))
    return files


def check_unpacked_size(name: object, packed: int, unpacked: int) -> None:
    if unpacked > max(ALWAYS_UNPACKED_BYTES, MAX_UNPACKING_RATIO * packed):
        raise ChronotaleError(
            f"{name} unpacks to over {MAX_UNPACKING_RATIO} times its size, which is the limit.\n"
            "If you trust it, unpack it yourself and import the result."
        )


@lru_cache(maxsize=1)
def _archive(path: Path) -> zipfile.ZipFile:
    """Kept open, for reading its directory anew for each of many members would take quadratic time."""
    return zipfile.ZipFile(path)


def _members(path: Path, folder: PurePosixPath) -> list[File]:
    try:
        entries = _archive(path).infolist()
    except zipfile.BadZipFile:
        raise ChronotaleError(f"{path} is not a whole zip file. Copy or download it again.") from None
    if any(entry.flag_bits & 1 for entry in entries):
        raise ChronotaleError(f"{path} has a password. Unpack it, and import the folder.")
    check_unpacked_size(path, path.stat().st_size, sum(entry.file_size for entry in entries))
    named = {
        PurePosixPath(entry.filename.replace("\\", "/")): entry for entry in entries if not entry.is_dir()
    }
    names = sorted(name for name in named if not any(part.startswith(_HIDDEN) for part in name.parts))
    # A zipped folder reads as the folder does.
    wrapped = len({name.parts[0] for name in names}) == 1 and all(len(name.parts) > 1 for name in names)
    return [
        File(path, folder.joinpath(*name.parts[wrapped:]), named[name].compress_size, named[name].filename)
        for name in names
    ]


class _Bounded(io.RawIOBase):
    def __init__(self, stream: IO[bytes], file: File) -> None:
        self._stream, self._file, self._unpacked = cast(io.BufferedIOBase, stream), file, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto(buffer)
        self._unpacked += size
        check_unpacked_size(self._file, self._file.packed_size, self._unpacked)
        return size
