"""Splits a feed into messages, segments and fields, by the encoding rules of HL7 v2's chapter 2."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from chronotale.pipelines.formats.decoding import decoded
from chronotale.pipelines.sources.documents.limits import MAX_DOCUMENT_BYTES

FEED = re.compile(r"[\s\x0b\x1c\ufeff]*(?:FHS|BHS|MSH)([^\w\s])[^\w\s]{2,5}\1")

_HEADER = re.compile(r"MSH([^\w\s])((?:(?!\1)[^\w\s]){2,5})\1")
_FRAMING = "\x0b\x1c\x1a\0\ufeff"  # MLLP's marks around a message, and what editors add
_NAME = re.compile(r"[A-Z][A-Z\d]{2}")
_NULL = '""'
_FORMATTING = {".br": "\n", ".sp": "\n\n", ".ce": "\n", ".sk": " "}
_ESCAPED = r"[FSTREPHN]|\.[a-z]{2} ?[+-]?\d*|X(?:[\da-fA-F]{2})+|[CMZ][\da-fA-F]+"


class Delimiters(NamedTuple):
    field: str
    component: str
    repetition: str
    escape: str = "\\"
    subcomponent: str = "&"
    truncation: str = "#"

    def unescaped(self, text: str) -> str:
        """A backslash that opens no escape sequence is text, as in the RTF that some senders pass on."""
        escape = re.escape(self.escape)
        return re.sub(f"{escape}({_ESCAPED}){escape}", self._meaning, text) if self.escape in text else text

    def _meaning(self, match: re.Match[str]) -> str:
        if (sequence := match[1]) in (delimiters := dict(zip("FSRETP", self, strict=True))):
            return delimiters[sequence]
        if sequence[0] == "X":
            with suppress(UnicodeError):
                return decoded(bytes.fromhex(sequence[1:])).replace("\r\n", "\n").replace("\r", "\n")
            return "\ufffd"
        return _FORMATTING.get(sequence[:3], "")


@dataclass
class Segment:
    """Fields and components count from 1, as in the standard. Whatever is absent is blank."""

    fields: list[str]
    delimiters: Delimiters
    line: int | None = None

    @property
    def name(self) -> str:
        return self.fields[0]

    def __call__(self, number: int, component: int = 1) -> str:
        return self.repetitions(number, component)[0]

    def repetitions(self, number: int, component: int = 1) -> list[str]:
        parts = (
            each.split(self.delimiters.component)[component - 1 :] or [""] for each in self._split(number)
        )
        return ["" if own[0] == _NULL else self.delimiters.unescaped(own[0]).strip() for own in parts]

    def subcomponent(self, number: int) -> str:
        """The first of the first component, such as a surname without its prefix."""
        return self(number).partition(self.delimiters.subcomponent)[0]

    def text(self, number: int) -> str:
        """Each repetition is a line. Text has no components, so a stray ^ stays."""
        return "\n".join(self.delimiters.unescaped(each) for each in self._split(number) if each != _NULL)

    def is_null(self, number: int) -> bool:
        """The sender asks for the value to be cleared."""
        return self._split(number) == [_NULL]

    def _split(self, number: int) -> list[str]:
        return self.fields[number].split(self.delimiters.repetition) if number < len(self.fields) else [""]


@dataclass
class Message:
    segments: list[Segment]
    size: int = 0
    _first: dict[str, Segment] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Segment:
        """The first of that name, or else a blank one."""
        if name not in self._first:
            self._first[name] = next(self.all(name), Segment([name], self.segments[0].delimiters))
        return self._first[name]

    def all(self, *names: str) -> Iterator[Segment]:
        return (segment for segment in self.segments if segment.name in names)

    def groups(self, name: str) -> list["Message"]:
        """Cut before each segment of that name. What precedes the first is left out."""
        groups: list[Message] = []
        for segment in self.segments:
            if segment.name == name:
                groups.append(Message([]))
            if groups:
                groups[-1].segments.append(segment)
        return groups


def messages_in(lines: Iterable[str]) -> Iterator[Message]:
    """One that is over the limit of size is cut short there."""
    own: list[tuple[int, str]] = []
    size = 0
    for number, written in enumerate(lines, 1):
        line = written.strip("\r\n" + _FRAMING)
        is_header = _HEADER.match(line)
        if is_header and own:
            yield _message(own, size)
            own, size = [], 0
        if (own or is_header) and size <= MAX_DOCUMENT_BYTES:
            own.append((number, line))
            size += len(written)
    if own:
        yield _message(own, size)


def _message(lines: list[tuple[int, str]], size: int) -> Message:
    header = _HEADER.match(lines[0][1])
    assert header
    delimiters = Delimiters(header[1], *header[2])
    texts: dict[int, list[str]] = {}
    last: list[str] = []
    for number, line in lines:
        if _NAME.match(line) and line[3:4] == delimiters.field:
            last = texts[number] = [line]
        elif last[0].startswith(("OBX", "NTE")):  # a line break that the sender did not escape
            last.append(line)
    segments = [
        Segment("\n".join(parts).rstrip("\n").split(delimiters.field), delimiters, number)
        for number, parts in texts.items()
    ]
    segments[0].fields.insert(1, delimiters.field)  # which counts as MSH-1
    return Message(segments, size)
