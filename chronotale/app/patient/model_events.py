"""Names the events that a risk model read, and finds them on the timeline."""

from collections.abc import Sequence
from datetime import timedelta

from chronotale.app import clinical_names
from chronotale.app.browser import seconds
from chronotale.app.patient.view import View
from chronotale.app.timeline.series import Series
from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.records import CodedEvent, EventKind
from chronotale.core.risk.data.sequences import EventType
from chronotale.core.timeline import item_concept
from chronotale.pipelines.risk.note_events import NOTE_SYSTEM

WITHHELD = "A social or sensitive finding"


class ModelEvents:
    """What is social or sensitive gets neither its name nor its row, unless the view asks for it."""

    def __init__(self, view: View) -> None:
        self._shows_all = view.sensitive
        # By a code, by a stay's id and, for what a model takes from notes, by a concept's.
        self._series: dict[object, Series] = {}
        for series in view.series:
            if concept := item_concept(series.items[-1]).concept:
                self._series[concept.id] = series
            for item in series.items:
                keys = [item.stay.id] if item.stay else [event.code for event in item.coded]
                self._series |= dict.fromkeys(keys, series)

    def name(self, event: CodedEvent) -> str:
        return WITHHELD if self.is_withheld(event) else clinical_names.brief(EventType.of(event).description)

    def is_withheld(self, event: CodedEvent) -> bool:
        """A stay's start and end are named without its diagnosis."""
        series = None if event.kind is EventKind.ENCOUNTER else self._series_of(event)
        return not self._shows_all and (
            series.ranked.sensitive if series else is_sensitive(EventType.of(event).description)
        )

    def row(self, event: CodedEvent) -> str | None:
        series = self._series_of(event)
        return series.id if series and (self._shows_all or not series.ranked.sensitive) else None

    def place(self, event: CodedEvent, days_later: int = 0) -> tuple[str, int] | None:
        row = self.row(event)
        return (row, seconds(event.time.start + timedelta(days_later))) if row and event.time else None

    def _series_of(self, event: CodedEvent) -> Series | None:
        code = event.code.code if event.code.system == NOTE_SYSTEM else event.code
        return self._series.get(event.encounter_id if event.kind is EventKind.ENCOUNTER else code)


def latest_result(events: Sequence[CodedEvent]) -> CodedEvent | None:
    results = (each for each in reversed(events) if each.kind is EventKind.TEST and each.value is not None)
    return next(results, None)
