"""A patient's notes, codes and disease risk on one time axis.

`tag` is the Python API: a note's text goes in, and its times and events come out. The packages are layers,
and each imports only those after it: `cli`, `app`, `pipelines`, `db`, `core`. Read `core/tagging.py` first.
"""

from datetime import date
from functools import cache
from typing import TYPE_CHECKING

from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.mentions import EventMention, Tagging, TimeMention
from chronotale.core.records import NoteDates

if TYPE_CHECKING:
    from chronotale.core.tagging import Tagger

__all__ = ["ChronotaleError", "EventMention", "Tagging", "TimeMention", "tag"]


def tag(
    text: str,
    note_time: date | str | None = None,
    *,
    admitted: date | str | None = None,
    discharged: date | str | None = None,
    born: date | str | None = None,
    day_first: bool = False,
    rules_only: bool = False,
) -> Tagging:
    """Find the times and events in a note. Dates are `date`, `datetime` or ISO 8601 text.

    With `rules_only` no model is loaded, and no events are found.

    >>> tag("MRI three weeks ago.", note_time="2024-03-13", rules_only=True).times[0].value
    '2024-02-21'
    """
    given = {"note_time": note_time, "admitted": admitted, "discharged": discharged, "born": born}
    dates = {}
    for name, value in given.items():
        try:
            dates[name] = Moment.of(value) if value else None
        except ValueError as error:
            raise ChronotaleError(f"{name}: {error}.") from None
    return _tagger(day_first, rules_only).tag(text, NoteDates(**dates))


@cache
def _tagger(day_first: bool, rules_only: bool) -> "Tagger":
    from chronotale.core.tagging import Tagger
    from chronotale.core.times import Settings

    return Tagger.load(Settings.load(day_first=day_first), rules_only=rules_only)
