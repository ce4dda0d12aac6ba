"""Every way to read one run of digits and separators, such as 03/11/2024, 10:45, 3-4 or 6/52."""

import re
from collections.abc import Iterator

from chronotale.core.mentions import Span
from chronotale.core.times.scate.operators import Between, IntervalNode, Nearest, TwoDigitYear, Year
from chronotale.core.times.scate.periods import CalendarField, Number, Part, Period
from chronotale.core.times.scate.resolved_times import Unit

TokenReading = tuple[str, object]
YEARS = range(1700, 2301)  # MIMIC shifts its dates into the 2200s

_DIGITS = re.compile(r"[0-9]+")
_RANGE = re.compile(r"(\d{1,3}(?:\.\d+)?)-(\d{1,3}(?:\.\d+)?)")
_MIXED = re.compile(r"(\d\d?)-([123])/([234])")
_SHORTHAND = {7: Unit.DAY, 12: Unit.MONTH, 24: Unit.HOUR, 40: Unit.WEEK, 52: Unit.WEEK}


def read_numeral(text: str, start: int, day_first: bool) -> list[TokenReading]:
    span = Span(start, start + len(text))
    if text.isdigit():
        return _whole(text, span)
    if len(text) > 40:
        return []
    numbers = [Number(Span(start + m.start(), start + m.end()), int(m[0])) for m in _DIGITS.finditer(text)]
    separators = _DIGITS.sub("", text).replace(" ", "")
    found = list(_amounts(text, span, numbers, separators))
    if separators in (":", "::", "::."):
        found += _clock(numbers[:3], "Clock")
    elif separators == ".":
        found += _clock(numbers, "Dial")
    elif separators in ("/", "-"):
        found += _pair(numbers[0], numbers[1], separators, day_first)
    elif separators in ("//", "--", ".."):
        found += read_triple(numbers, day_first)
    return found


def width(number: Number) -> int:
    return number.span.end - number.span.start


def part(field: CalendarField, number: Number, sub: Part | None = None) -> Part:
    unpadded = field is CalendarField.HOUR and width(number) != 2
    return Part(number.span, field, int(number.value), sub=sub, unpadded=unpadded)


def year(number: Number, sub: Part | None = None) -> Year | TwoDigitYear | None:
    if width(number) == 2:
        return TwoDigitYear(number.span, int(number.value), sub)
    return Year(number.span, int(number.value), sub) if number.value in YEARS else None


def _whole(text: str, span: Span) -> list[TokenReading]:
    def cut(*edges: int) -> list[Number]:
        spans = zip((0, *edges), (*edges, len(text)), strict=True)
        return [Number(Span(span.start + a, span.start + b), int(text[a:b])) for a, b in spans]

    if len(text) > 8:
        return []
    number = Number(span, int(text))
    found: list[TokenReading] = [("Integer", number)]
    if len(text) == 3:
        found += _clock(cut(1), "Dial")
    elif len(text) == 4:
        found += [("YearNumber", year(number))] * (number.value in YEARS)
        found += _clock(cut(2), "Clock")
    elif len(text) == 8 and 1 <= int(text[4:6]) <= 12 and 1 <= int(text[6:]) <= 31:
        found += read_triple(cut(4, 6), False)
    return found


def _amounts(text: str, span: Span, numbers: list[Number], separators: str) -> Iterator[TokenReading]:
    if separators == "." or set(separators) == {","}:
        yield "Count", Number(span, float(text.replace(",", "")))
    elif text in ("1/2", "1/3", "1/4", "2/3", "3/4"):
        yield "Fraction", Number(span, numbers[0].value / numbers[1].value)
    elif mixed := _MIXED.fullmatch(text):
        yield "Count", Number(span, int(mixed[1]) + int(mixed[2]) / int(mixed[3]))
    elif (ends := _RANGE.fullmatch(text)) and float(ends[1]) < float(ends[2]):
        yield "Range", Number(span, float(ends[1]), float(ends[2]))


def _clock(numbers: list[Number], category: str) -> Iterator[TokenReading]:
    hour, *rest = numbers
    valid = hour.value < 24 or (hour.value == 24 and not rest[0].value)
    if valid and width(hour) <= 2 and all(width(n) == 2 and n.value < 60 for n in rest):
        second = part(CalendarField.SECOND, rest[1]) if rest[1:] else None
        yield category, part(CalendarField.HOUR, hour, part(CalendarField.MINUTE, rest[0], second))


def _month_day(first: Number, second: Number, day_first: bool, most: int = 31) -> Part | None:
    if not all(width(number) <= 2 and 1 <= number.value <= most for number in (first, second)):
        return None
    swapped = second.value <= 12 and (day_first or first.value > 12)
    month, day = (second, first) if swapped else (first, second)
    return part(CalendarField.MONTH, month, part(CalendarField.DAY, day))


def _pair(first: Number, second: Number, separator: str, day_first: bool) -> Iterator[TokenReading]:
    padded = any(width(number) > len(str(number)) for number in (first, second))
    if separator == "/" and second.value in _SHORTHAND and 0 < first.value < 100 and not padded:
        yield "Length", Period(second.span, _SHORTHAND[int(second.value)], first)
    if separator == "/" and 0 < first.value <= second.value < 100 and not padded:
        yield "OutOf", first  # as in "day 3/7"
    if (day := _month_day(first, second, day_first)) and day.value <= 12:
        yield "MonthDay", day
    if (
        width(first) <= 2
        and 1 <= first.value <= 31
        and (date := year(second, part(CalendarField.DAY, first)))
    ):
        yield "DayAndYear", date  # the end of Feb-07-21
        if first.value <= 12 and (separator == "/" or width(second) == 4):
            yield "Point", year(second, part(CalendarField.MONTH, first))
    if width(first) == 4 and first.value in YEARS:
        last = int(second.value) + (int(first.value) // 100 * 100 if width(second) == 2 else 0)
        if width(second) == 2 and 1 <= second.value <= 12:
            yield "Point", year(first, part(CalendarField.MONTH, second))
        elif 0 < last - first.value < 100:
            yield "Stretch", _between(Year(first.span, int(first.value)), Year(second.span, last))


def read_triple(numbers: list[Number], day_first: bool) -> Iterator[TokenReading]:
    """A full year shows that a date is meant, so 01/32/2023 is read, and then has no value."""
    first, second, third = numbers
    if width(first) == 4:
        day, in_year = _month_day(second, third, False, most=39), first
    else:
        day, in_year = _month_day(first, second, day_first, most=39 if width(third) == 4 else 31), third
    if day and (width(in_year) == 4 or day.value <= 12) and (date := year(in_year, day)):
        yield "Point", date


def read_range(first: list[TokenReading], last: list[TokenReading]) -> list[TokenReading]:
    """Two numerals with a dash between them, as in 3/5-3/7 and 10:30-11:15."""
    starts, ends = dict(first[::-1]), dict(last[::-1])
    for category in ("MonthDay", "Clock"):
        start, end = starts.get(category), ends.get(category)
        if isinstance(start, Part) and isinstance(end, Part):
            return [("Stretch", _between(Nearest(start.span, start), Nearest(end.span, end)))]
    start, end = starts.get("MonthDay") or starts.get("Point"), ends.get("Point")
    if isinstance(start, Part) and isinstance(end, Year | TwoDigitYear):
        start = Nearest(start.span, start)
    if isinstance(start, IntervalNode) and isinstance(end, IntervalNode):
        return [("Stretch", _between(start, end))]
    return []


def _between(first: IntervalNode, last: IntervalNode) -> Between:
    return Between(Span(first.span.start, last.span.end), first, last)
