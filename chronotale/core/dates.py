"""Dates as files and people write them. Each is respelled as ISO 8601, which `Moment` reads."""

import re
from datetime import date

from dateutil.parser import parserinfo

from chronotale.core.intervals import Moment

# Both Python and Polars match these patterns, so they keep to the syntax that the two share.
ZONE = r"(?: ?(?:Z|UTC|(?:[ECMP][SD]|CES?|BS|GM)T| (?-i:[A-Z]{2,4}T)))?(?: ?[+-]\d\d?(?::?\d\d)?)?"
CLOCK = r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[ap]\.?m\.?)?|\d\d? ?[ap]\.?m\.?"

_ISO = re.compile(r"\d{4}(-\d\d){0,2}([T ]\d\d(:[\d:.,]+)?( ?Z| ?[+-][\d:]+)?)?")
_CLOCK = re.compile(rf"(?i)(?:^|,? +(?:at +)?|(?<=\d)T|(?<=\d{{4}}):)({CLOCK}){ZONE}(?![\w:])(?: on\b)?")
_PACKED = re.compile(r"(\d{4})(\d\d)(\d\d)(?:[T ]?(\d\d)(\d\d)?(\d\d)?(?:\.\d+)?)?(?:Z|[+-]\d{4})?")
_BARE_CLOCK = re.compile(r"(.*\d{4}.*?[T ])(\d\d?)h?(\d\d)(\d\d)?")  # as in "3/13/2024 1530"
_NAMES = parserinfo()
_MAX_LENGTH = 60


def read_date(text: str, *, day_first: bool = False) -> Moment:
    """Read any spelling with a full year that can mean only one day. A time zone is dropped."""
    text = " ".join(text.split()).rstrip(".")
    unreadable = ValueError(f"{text[:40]!r} is not a time like 2024-03-13 or 2024-03-13T15:30")
    if _ISO.fullmatch(text):
        return Moment.parse(text)
    if len(text) > _MAX_LENGTH:
        raise unreadable
    if bare := _BARE_CLOCK.fullmatch(text):
        text = bare[1] + ":".join(filter(None, bare.groups()[1:]))
    clock = _CLOCK.search(text)
    day = text.replace(clock[0], " ").strip(" -") if clock else text
    readings = [found for order in (day_first, not day_first) if (found := iso_day(day, day_first=order))]
    if not readings:
        raise unreadable
    if len(set(readings)) > 1 and not day_first:
        raise ValueError(f"{text!r} may be month first or day first; write it as {' or '.join(readings)}")
    return Moment.parse(readings[0] + (iso_clock(clock[1]) if clock else ""))


def iso_day(text: str, *, day_first: bool = False, years_until: int | None = None) -> str | None:
    """None if it is not on the calendar. A year of two digits needs the latest year that it may mean."""
    if packed := _PACKED.fullmatch(text):
        clock = ":".join(filter(None, packed.groups()[3:]))
        return "-".join(packed.groups()[:3]) + (clock and f"T{clock}")
    words = re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?i)(?<=\d)(st|nd|rd|th)\b|\bof\b|[年月日]", " ", text))
    digits = [word for word in words if word.isdecimal()]
    months = [_NAMES.month(word) for word in words if not word.isdecimal() and _NAMES.weekday(word) is None]
    if None in months or len(months) > 1 or not digits or len(digits) + len(months) not in (2, 3):
        return None
    year_first = len(digits[0]) == 4
    year = digits.pop(0 if year_first else -1)
    if len(digits) == 2 and day_first and not year_first:
        digits.reverse()
    month, *day = map(int, [*filter(None, months), *digits])
    if len(year) == 2 and day and years_until:
        year = str(years_until - (years_until - int(year)) % 100)
    try:
        whole = date(int(year), month, *(day or [1])).isoformat()
    except (ValueError, OverflowError):
        return None
    return whole[: 10 if day else 7] if len(year) == 4 else None


def iso_clock(text: str) -> str:
    """What follows the day in ISO 8601: "3:30 pm" is "T15:30"."""
    hour, *rest = re.findall(r"\d+", text)[:3]
    if (half := re.search("[ap]", text.lower())) and int(hour) <= 12:
        hour = str(int(hour) % 12 + 12 * (half[0] == "p"))
    return "T" + ":".join([hour.zfill(2), *(rest or ["00"])])
