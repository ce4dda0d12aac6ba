"""The cells of an Excel workbook, as their formats show them."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import IO, Any

from defusedxml.ElementTree import iterparse

from chronotale.core.errors import ChronotaleError
from chronotale.pipelines.sources.files import File, check_unpacked_size

# In a number format: a quoted or escaped literal, something that only pads or colours, or one character.
_TOKEN = re.compile(r'"([^"]*)"|\\(.)|([_*].|\[[^\]]*\])|(.)')


@dataclass
class Worksheet:
    title: str
    rows: list[tuple[int, list[str]]] = field(default_factory=list)  # those with text, and their numbers
    struck_through: set[int] = field(default_factory=set)


def worksheets(file: File) -> list[Worksheet]:
    import openpyxl  # only when needed, for it is slow to load

    with file.seekable() as stream, warnings.catch_warnings(action="ignore"):
        try:
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(stream).infolist())
            check_unpacked_size(file, file.packed_size, unpacked)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            return [_read(sheet) for sheet in book.worksheets]
        except ChronotaleError:
            raise
        except Exception:  # a damaged file can make openpyxl raise anything
            raise ChronotaleError(
                f"{file} is not a workbook that opens. Save it again as .xlsx, without a password."
            ) from None


def shown(value: object, number_format: str) -> str:
    """Unlike Excel, it never rounds a number or drops a part of a date that is there."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(Decimal(f"{value:.15g}" if isinstance(value, float) else value), number_format)
    if isinstance(value, datetime):
        return _date(value, _parts(number_format)[1].lower())
    if isinstance(value, timedelta):
        value = (datetime.min + value).time() if 0 <= value.total_seconds() < 86_400 else value
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    return str(value).replace("_x000D_", "")


def _read(sheet: Any) -> Worksheet:
    read = Worksheet(sheet.title)
    sheet.reset_dimensions()  # some programs state them wrongly
    with sheet._get_source() as source:
        merged = dict(_merged_down(source))
    carried: dict[int, tuple[int, str]] = {}  # by column: a merged cell's last row, and its text
    for number, cells in enumerate(sheet.iter_rows(), 1):
        filled = {cell.column: cell for cell in cells if cell.value is not None}
        texts = {column: shown(cell.value, cell.number_format) for column, cell in filled.items()}
        carried |= {at: (merged[number, at], text) for at, text in texts.items() if (number, at) in merged}
        if texts:
            texts = {at: text for at, (last, text) in carried.items() if number <= last} | texts
            read.rows.append((number, [texts.get(column, "") for column in range(1, max(texts) + 1)]))
        if any(cell.font.strike for cell in filled.values()):
            read.struck_through.add(number)
    return read


def _merged_down(source: IO[bytes]) -> Iterator[tuple[tuple[int, int], int]]:
    """The row and column of each merged cell, with its last row. Streaming, openpyxl leaves them out."""
    from openpyxl.worksheet.cell_range import CellRange

    for _, element in iterparse(source):
        if element.tag.endswith("}mergeCell"):
            cells = CellRange(element.attrib["ref"])
            yield (cells.min_row, cells.min_col), cells.max_row
        element.clear()


@lru_cache(maxsize=256)
def _parts(number_format: str) -> tuple[list[str | None], str]:
    """The literals of its first section, with None for each place of a digit, and its other characters."""
    layout: list[str | None] = []
    codes = ""
    for quoted, escaped, _, code in _TOKEN.findall(number_format):
        if code == ";":
            break
        codes += code
        if code and code in "0#?":
            layout.append(None)
        elif literal := quoted or escaped or (code if code in " -/()%" else ""):
            layout.append(literal)
    return layout, codes


def _number(value: Decimal, number_format: str) -> str:
    layout, codes = _parts(number_format)
    if None not in layout or re.search(r"[Ee/]", codes) or re.search(r"\[[<>=]", number_format):
        return f"{value:f}"
    value = (value * 100 ** codes.count("%")).normalize()
    whole, _, decimals = f"{abs(value):f}".partition(".")
    before, _, after = codes.partition(".")
    whole, decimals = whole.zfill(before.count("0")), decimals.ljust(after.count("0"), "0")
    first, last = layout.index(None), len(layout) - layout[::-1].index(None)
    if decimals:
        digits = f"{whole}.{decimals}"
    else:  # an id may have dashes between its digits
        left, placed = list(whole), ""
        for literal in reversed(layout[first:last]):
            placed = (literal or (left.pop() if left else "")) + placed
        digits = "".join(left) + placed
    return "".join(filter(None, [*layout[:first], "-" * (value < 0), digits, *layout[last:]])).strip()


def _date(value: datetime, codes: str) -> str:
    written = (value + timedelta(seconds=0.5)).isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if "y" in codes and "d" not in codes:  # "Mar 2024" is a month, not its first day
        return written.removesuffix("-01" if "m" in codes else "-01-01") if len(written) == 10 else written
    return written
