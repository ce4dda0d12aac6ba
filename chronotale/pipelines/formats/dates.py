"""The dates that come with a note, in a record or an option."""

from collections.abc import Mapping
from dataclasses import fields

from chronotale.core.dates import read_date
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.records import NoteDates

DATE_KEYS = tuple(field.name for field in fields(NoteDates))

_BLANKS = ("", "null", "none", "nan", "nat", "na", "n/a")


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
