"""Checks a value that a person typed, in TimeML or in plain words."""

import re
from contextlib import suppress
from datetime import date

from chronotale.core.dates import read_date
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import NoteDates
from chronotale.core.times.normaliser.resolving import resolve
from chronotale.core.times.parser.parsing import ParsedNote, parse, retyped
from chronotale.core.times.scate.trees import POINTS

_YEARS = range(1800, 2301)
_LONGEST_DAYS = 365.25 * len(_YEARS)
_DAYS = (365.25, 30.4, 7, 1, 1 / 24, 1 / 1440, 1 / 86400)
_LENGTH = re.compile(
    r"(?:R\d*)?P(?=.)(?:(#)Y)?(?:(#)M)?(?:(#)W)?(?:(#)D)?(?:T(?=.)(?:(#)H)?(?:(#)M)?(?:(#)S)?)?".replace(
        "#", r"[0-9]+(?:\.[0-9]+)?|X"
    )
)
_POINT = re.compile(
    r"(?P<year>[0-9X]{4})(?:-(?:SP|SU|FA|WI|Q[1-4]|H[12]|W(?P<week>[0-9]{2}|XX)(?:-WE)?"
    r"|(?P<month>[0-9]{2}|XX)(?:-(?P<day>[0-9]{2}|XX)(?:T(?:MO|AF|EV|NI|(?:[01][0-9]|2[0-3])(?::[0-5][0-9]){0,2}))?)?))?"
)
_REFERENCES = ("PAST_REF", "PRESENT_REF", "FUTURE_REF")
_EXAMPLES = {
    TimeType.DATE: "date. Write it like 3 Mar 2024, March 2024 or 2024-03-03.",
    TimeType.TIME: "time. Write it like 3 Mar 2024 3:30 pm or 2024-03-03T15:30.",
    TimeType.DURATION: "length of time. Write it like 3 days, 8 hours or P3D.",
    TimeType.SET: "period. Write it like daily, every 8 hours or PT8H.",
}


def checked_value(text: str, type: TimeType) -> str:
    """The value in TimeML's spelling."""
    text, is_possible = " ".join(text.split()), _is_a_point if type in POINTS else _is_a_length
    if is_possible(text.upper()):
        return text.upper()
    if (value := _date(text) if type in POINTS else _length(text, type)) and is_possible(value):
        return value
    raise ChronotaleError(f"“{text}” is no possible {_EXAMPLES[type]}")


def _date(text: str) -> str | None:
    try:
        return str(read_date(text))
    except ValueError as error:
        with suppress(ValueError):
            read_date(text, day_first=True)
            raise ChronotaleError(f"{error}.") from None  # it can be read in two ways
    return None


def _length(text: str, type: TimeType) -> str | None:
    """Only if the grammar reads every word. A value has no room for the count in "twice a day"."""
    note = parse(text)
    whole = Span(0, len(text))
    if [phrase.span for phrase in note.phrases] != [whole] or note.phrases[0].type not in (
        type,
        TimeType.DURATION,
    ):
        return None
    (time,) = resolve(ParsedNote(note.segmentation, (retyped(note, whole, type, 1.0),)), NoteDates())
    return time.value if time.freq in (None, "1X") else None


def _is_a_length(value: str) -> bool:
    if not (found := _LENGTH.fullmatch(value)):
        return value == "PXX"
    amounts = (1 if amount == "X" else float(amount) for amount in found.groups("0"))
    return 0 < sum(amount * days for amount, days in zip(amounts, _DAYS, strict=True)) <= _LONGEST_DAYS


def _is_a_point(value: str) -> bool:
    """An X stands for a digit that is not known."""
    if not (found := _POINT.fullmatch(value)):
        return value in _REFERENCES
    known = {name: int(part) for name, part in found.groupdict("").items() if part.isdecimal()}
    year = known.get("year", 2020)  # which has a leap day and 53 weeks
    try:
        date(year, known.get("month", 1), known.get("day", 1))
        date.fromisocalendar(year, known.get("week", 1), 1)
    except ValueError:
        return False
    return year in _YEARS
