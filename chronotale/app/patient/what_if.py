"""The changes that a reader can try on a record, and the risks that follow. This loads torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from chronotale.app import clinical_names
from chronotale.app.browser import Request, seconds
from chronotale.app.patient.model_events import ModelEvents, latest_result
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import CodedEvent, History
from chronotale.core.risk.data.sequences import EventType
from chronotale.core.risk.predictor import Predictor
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.risk.explain import Edit, known_event_types, what_if


@dataclass(frozen=True)
class WhatIf:
    predictor: Predictor
    history: History
    time: datetime
    present: Mapping[EventType, Sequence[CodedEvent]]  # what the model read at that time
    shown: ModelEvents
    asked: Sequence[Request]

    def choices(self) -> dict[str, object]:
        present = [
            {"event": each.key, "name": self.shown.name(events[-1])}
            | ({"value": last.value, "unit": last.unit} if (last := self._result(events)) else {})
            for each, events in self.present.items()
        ]
        addable = [(each.key, clinical_names.brief(each.description)) for each in self._addable]
        return {"present": present, "addable": sorted(addable, key=lambda pair: pair[1].lower())}

    def risks(self, task: str, times: Sequence[datetime], horizon: int) -> list[float]:
        if not self.asked:
            return []
        edits = [self._edit(each) for each in self.asked if "value" not in each]
        return list(what_if(self.predictor, self._with_values(), edits, task, times)[:, horizon].tolist())

    def places(self) -> list[tuple[str, int]]:
        """Where the moved, added and changed events stand, if the timeline has a row for them."""
        places: list[tuple[str, int] | None] = []
        for asked in self.asked:
            edit = self._edit(asked)
            events = self.present.get(edit.event_type, ())
            if edit.added_at and events and (row := self.shown.row(events[-1])):
                places.append((row, seconds(edit.added_at)))
            elif edit.moved_days:
                places += [self.shown.place(event, edit.moved_days) for event in events]
            elif "value" in asked and (last := self._result(events)):
                places.append(self.shown.place(last))
        return list(filter(None, places))

    @cached_property
    def _addable(self) -> Sequence[EventType]:
        return known_event_types(self.predictor)

    def _result(self, events: Sequence[CodedEvent]) -> CodedEvent | None:
        return None if self.shown.is_withheld(events[-1]) else latest_result(events)

    def _with_values(self) -> History:
        """A new value replaces the test's latest result."""
        values = {
            id(latest_result(self.present.get(self._edit(each).event_type, ()))): float(each["value"])
            for each in self.asked
            if "value" in each
        }

        def changed(event: CodedEvent) -> CodedEvent:
            return replace(event, value=values[id(event)]) if id(event) in values else event

        return replace(self.history, events=tuple(map(changed, self.history.events)))

    def _edit(self, asked: Request) -> Edit:
        known = (*self.present, *self._addable)
        if not (event_type := next((each for each in known if each.key == asked["event"]), None)):
            raise ChronotaleError("The record has changed since this page was opened. Open it again.")
        added = option_date("On", asked.get("on"))
        return Edit(event_type, asked.get("days"), added.start if added else None, known_by=self.time)
