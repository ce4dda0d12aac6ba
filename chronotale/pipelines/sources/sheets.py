"""Tables in CSV, TSV, xlsx or Parquet, as frames of text with tidy column names."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from chronotale.core.errors import ChronotaleError
from chronotale.core.text.names import normalised_name
from chronotale.pipelines.formats.decoding import NOT_TEXT
from chronotale.pipelines.formats.notes import MAX_LINE_LENGTH
from chronotale.pipelines.sources.files import File
from chronotale.pipelines.sources.workbooks import Worksheet, worksheets

TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".parquet")
ROW, FAULT = "#row", "#fault"  # no tidy name has a "#"
ROWS_A_CHUNK = 50_000

_CHARACTERS_A_CHUNK = 20 * 10**6
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_A_HEADER = 30
_PADDING = re.compile(r'(?<=")\0+|(?<!\0)\0++(?=")')  # which would stand outside a cell's quotes
_NO_TEXT = " \t\r\n\xa0\0\x1a\ufeff"

csv.field_size_limit(MAX_LINE_LENGTH)

_Numbered = Iterable[tuple[int, Sequence[str]]]


@dataclass(frozen=True)
class Sheet:
    name: str  # for messages
    headings: dict[str, str]  # as they are written, by tidy name
    frames: Callable[[], Iterator[pl.DataFrame]]  # with ROW and FAULT; a blank cell is null
    typed: bool = False  # its numbers were stored as numbers, so their point is a decimal point
    title: str = ""  # of a workbook's sheet

    @property
    def columns(self) -> list[str]:
        return list(self.headings)


def sheets_of(
    file: File, known: Collection[str], *, whole_rows: bool = False, quoted_tabs: bool = True
) -> list[Sheet]:
    """The header is the row with most `known` names, which also decides the separator."""
    if file.suffix == ".parquet":
        return [_parquet(file)]
    if file.suffix in (".xlsx", ".xlsm"):
        pages = [page for page in worksheets(file) if page.rows]
        return [
            _page(f"{file}, sheet {page.title}" if pages[1:] else str(file), page, known) for page in pages
        ]
    head = file.head()
    tops = {each: list(islice(_leniently(head, each), _ROWS_ABOVE_A_HEADER)) for each in _SEPARATORS}
    separator = max(tops, key=lambda each: _header(tops[each], known)[0])
    _, line, header = _header(tops[separator], known)
    quote = None if separator == "\t" and not quoted_tabs else '"'

    def rows() -> _Numbered:
        if any("\0" in heading.strip(_NO_TEXT) for heading in header):
            raise ChronotaleError(f"{file}: {NOT_TEXT}")
        lines: Iterable[str] = islice(file.lines(), line, None)
        if "\0" in head:
            lines = (_PADDING.sub("", each) for each in lines)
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


def _names(header: Sequence[str]) -> dict[str, str]:
    names: dict[str, str] = {}
    for position, heading in enumerate(header, 1):
        name = normalised_name(heading)
        names[name if name and name not in names else f"{name}({position})"] = " ".join(
            heading.strip(_NO_TEXT).split()
        )
    return names


def _frames(rows: _Numbered, header: Sequence[str], whole_rows: bool) -> Iterator[pl.DataFrame]:
    names, repeated, width, size = list(_names(header)), "".join(header), len(header), 0
    chunk: list[tuple[object, ...]] = []

    def frame() -> pl.DataFrame:
        schema = dict.fromkeys([*names, FAULT], pl.String) | {ROW: pl.Int64}
        cells = pl.DataFrame(dict(zip(schema, zip(*chunk, strict=True), strict=True)), schema)
        return _blanks_as_null(cells, names)

    for number, cells in rows:
        text = "".join(cells)
        if not text.strip(_NO_TEXT) or text.lstrip("\ufeff") == repeated:  # joined files repeat their header
            continue
        fault = None
        if len(cells) != width:
            beyond = [cell for cell in cells[width:] if cell.strip(_NO_TEXT)]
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
    """Programs with cells of a fixed width pad them with NULs."""
    cells = (pl.col(name).str.strip_chars("\0") for name in names)
    return frame.with_columns(pl.when(cell.str.contains(r"\S")).then(cell) for cell in cells)


def _parquet(file: File) -> Sheet:
    headings = _names(parquet_columns(file))
    names = list(headings)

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

    return Sheet(str(file), headings, frames, typed=True)


def _page(name: str, page: Worksheet, known: Collection[str]) -> Sheet:
    _, line, header = _header(page.rows[:_ROWS_ABOVE_A_HEADER], known)
    header = [*header, *[""] * (max(len(cells) for _, cells in page.rows) - len(header))]
    struck = pl.when(pl.col(ROW).is_in(page.struck_through)).then(
        pl.lit("it has a cell that is struck through")
    )
    rows = (row for row in page.rows if row[0] > line)
    frames = [frame.with_columns(struck.alias(FAULT)) for frame in _frames(rows, header, whole_rows=False)]
    return Sheet(name, _names(header), lambda: iter(frames), typed=True, title=page.title)
