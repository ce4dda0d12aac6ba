"""The dates that come with a note, as files and people spell them."""

import re
from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime

from dateutil import parser

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import NoteDates

DATE_KEYS = tuple(field.name for field in fields(NoteDates))

_ISO_LIKE = re.compile(r"\d{4}(-\d\d){0,2}([T ]\d\d(:[\d:.,]+)?( ?Z| ?[+-][\d:]+)?)?")
_FULL_YEAR = re.compile(r"(?<!\d)[12]\d{3}(\d{4})?(?!\d)")
_BLANKS = ("", "null", "none", "nan", "nat", "na", "n/a")
# They differ in every field, so a field on which two parses agree was given in the text.
_DEFAULTS = datetime(2000, 1, 1, 0, 0, 0), datetime(2004, 3, 2, 1, 1, 1)


def read_date(text: str, *, day_first: bool = False) -> Moment:
    """Read ISO 8601, or any spelling with a full year that can mean only one day."""
    text = text.strip()
    if _ISO_LIKE.fullmatch(text):
        return Moment.parse(text)
    unreadable = ValueError(f"{text[:40]!r} is not a time like 2024-03-13 or 2024-03-13T15:30")
    year = _FULL_YEAR.search(text)
    if not year or len(text) > 60:
        raise unreadable
    either_order = year.start() > 0
    try:
        first, second, swapped = (
            parser.parse(text, default=default, ignoretz=True, dayfirst=either_order and order)
            for default, order in ((_DEFAULTS[0], day_first), (_DEFAULTS[1], day_first), (_DEFAULTS[0], True))
        )
    except (ValueError, OverflowError):
        raise unreadable from None
    if swapped != first:
        raise ValueError(
            f"{text!r} may be month first or day first; write it as {first:%Y-%m-%d} or {swapped:%Y-%m-%d}"
        )
    given = [precision for precision in Precision if getattr(first, precision) == getattr(second, precision)]
    if not given or given != list(Precision)[: len(given)]:
        raise unreadable
    return Moment(first.replace(microsecond=0), given[-1])


def option_date(option: str, text: str | None, *, day_first: bool = False) -> Moment | None:
    try:
        return None if text is None else read_date(text, day_first=day_first)
    except ValueError as error:
        raise ChronotaleError(f"{option}: {error}.") from None


def read_dates(given: Mapping[str, object], *, day_first: bool = False) -> NoteDates:
    """The dates among a record's keys. A blank one is unknown."""
    dates = {}
    for key in DATE_KEYS:
        text = str(given.get(key))
        if text.strip().lower() not in _BLANKS:
            try:
                dates[key] = read_date(text, day_first=day_first)
            except ValueError as error:
                raise ValueError(f"{key}: {error}") from None
    return NoteDates(**dates)


def written_dates(dates: NoteDates) -> dict[str, str]:
    return {key: str(moment) for key in DATE_KEYS if (moment := getattr(dates, key))}
