"""Tables in CSV, TSV, xlsx or Parquet, as frames of text with tidy column names."""

import csv
import io
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import fastexcel
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.formats.notes import MAX_LINE_LENGTH
from chronotale.pipelines.sources.files import File, check_unpacked_size

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".parquet")
ROW, FAULT = "#row", "#fault"  # no tidy name has a "#"
ROWS_A_CHUNK = 50_000

_CHARACTERS_A_CHUNK = 20 * 10**6
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_A_HEADER = 30

csv.field_size_limit(MAX_LINE_LENGTH)

_Numbered = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    columns: list[str]
    frames: Callable[[], Iterator[pl.DataFrame]]  # with ROW and FAULT; a blank cell is null


def sheets_of(
    file: File, known: Collection[str], *, whole_rows: bool = False, quoted_tabs: bool = True
) -> list[Sheet]:
    """The header is the row with most `known` names, which also decides the separator."""
    if file.suffix == ".parquet":
        return [_parquet(file)]
    if file.suffix == ".xlsx":
        return _workbook(file, known)
    head = file.head()
    tops = {each: list(islice(_leniently(head, each), _ROWS_ABOVE_A_HEADER)) for each in _SEPARATORS}
    separator = max(tops, key=lambda each: _header(tops[each], known)[0])
    _, line, header = _header(tops[separator], known)
    quote = None if separator == "\t" and not quoted_tabs else '"'

    def rows() -> _Numbered:
        lines = islice(file.lines(), line, None)
        reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True, strict=True)
        number = line + 1
        try:
            for cells in reader:
                yield number, cells
                number = line + reader.line_num + 1
        except csv.Error:
            raise ChronotaleError(
                f'{file}, line {number}: a cell opens with " and is not closed properly.\n'
                'Put the whole cell in quotes, and write each " inside it twice.'
            ) from None

    return [Sheet(str(file), _names(header), lambda: _frames(rows(), header, whole_rows))]


def parquet_frames(file: File, rows: int) -> Iterator[pl.DataFrame]:
    """With the file's own names and types."""
    try:
        with file.seekable() as stream:
            for batch in pq.ParquetFile(stream).iter_batches(rows):
                yield pl.DataFrame(batch)
    except pa.ArrowException:
        raise _not_parquet(file) from None


def parquet_columns(file: File) -> list[str]:
    try:
        with file.seekable() as stream:
            return list(pq.ParquetFile(stream).schema_arrow.names)
    except pa.ArrowException:
        raise _not_parquet(file) from None


def _not_parquet(file: File) -> ChronotaleError:
    return ChronotaleError(f"{file} is not a whole Parquet file. Export or copy it again.")


def _leniently(text: str, separator: str) -> _Numbered:
    """Each row with its last line's number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return ((reader.line_num, cells) for cells in reader)


def _header(top: _Numbered, known: Collection[str]) -> tuple[tuple[int, int], int, Sequence[str]]:
    scored = (
        ((len({*map(normalised_name, cells)}.intersection(known)), sum(map(bool, cells))), number, cells)
        for number, cells in top
    )
    return max(scored, key=lambda each: each[0], default=((0, 0), 0, []))


def _names(header: Sequence[str]) -> list[str]:
    names: list[str] = []
    for position, heading in enumerate(header, 1):
        name = normalised_name(heading)
        names.append(name if name and name not in names else f"{name}({position})")
    return names


def _frames(rows: _Numbered, header: Sequence[str], whole_rows: bool) -> Iterator[pl.DataFrame]:
    names, width, size = _names(header), len(header), 0
    chunk: list[tuple[object, ...]] = []

    def frame() -> pl.DataFrame:
        schema = dict.fromkeys([*names, FAULT], pl.String) | {ROW: pl.Int64}
        cells = pl.DataFrame(dict(zip(schema, zip(*chunk, strict=True), strict=True)), schema)
        return _blanks_as_null(cells, names)

    for number, cells in rows:
        text = "".join(cells)
        if not text or text.isspace() or cells == header:  # joined files repeat their header
            continue
        fault = None
        if len(cells) != width:
            beyond = [cell for cell in cells[width:] if cell.strip()]
            if beyond or (whole_rows and len(cells) < width):
                fault = f"it has {len(cells)} cells, and the header has {width}"
            cells = [*cells[: width - 1], ",".join([*cells[width - 1 : width], *beyond]), *[""] * width][
                :width
            ]
        chunk.append((*cells, fault, number))
        size += len(text)
        if len(chunk) == ROWS_A_CHUNK or size > _CHARACTERS_A_CHUNK:
            yield frame()
            chunk, size = [], 0
    if chunk:
        yield frame()


def _blanks_as_null(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    return frame.with_columns(pl.when(pl.col(name).str.contains(r"\S")).then(name) for name in names)


def _parquet(file: File) -> Sheet:
    names = _names(parquet_columns(file))

    def as_text(column: pl.Series) -> pl.Series:
        if column.dtype == pl.Datetime:
            return column.dt.strftime("%Y-%m-%d %H:%M:%S")
        if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
            return pl.Series(
                [None if cell is None else str(cell) for cell in column.to_list()], dtype=pl.String
            )
        return column.cast(pl.String)

    def frames() -> Iterator[pl.DataFrame]:
        first = 1
        for frame in parquet_frames(file, ROWS_A_CHUNK):
            cells = pl.DataFrame(dict(zip(names, map(as_text, frame), strict=True)))
            yield _blanks_as_null(cells, names).with_columns(
                pl.lit(None, pl.String).alias(FAULT), pl.int_range(first, first + frame.height).alias(ROW)
            )
            first += frame.height

    return Sheet(str(file), names, frames)


def _workbook(file: File, known: Collection[str]) -> list[Sheet]:
    try:
        with file.seekable() as stream:
            if not zipfile.is_zipfile(stream):
                raise fastexcel.FastExcelError
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
            check_unpacked_size(file, file.packed_size, unpacked)
            stream.seek(0)
            book = fastexcel.read_excel(stream.read())
        pages = {
            title: book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for title in book.sheet_names
        }
    except fastexcel.FastExcelError:
        raise ChronotaleError(f"{file} is not a workbook that opens. Save it again as .xlsx.") from None

    def sheet(title: str, page: pl.DataFrame) -> Sheet:
        cells = page.fill_null("")
        _, line, header = _header(enumerate(cells.head(_ROWS_ABOVE_A_HEADER).iter_rows(), 1), known)
        return Sheet(
            f"{file}, sheet {title}" if len(pages) > 1 else str(file),
            _names(header),
            lambda: _frames(enumerate(cells.slice(line).iter_rows(), line + 1), header, whole_rows=False),
        )

    return [sheet(title, page) for title, page in pages.items() if page.height]
