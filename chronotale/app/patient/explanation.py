"""What raised and lowered a risk, and what it would be if the record were different. This loads torch."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from math import log

from chronotale.app import clinical_names, wording
from chronotale.app.browser import Request, seconds
from chronotale.app.models_page import loaded_model
from chronotale.app.patient.opening import OpenPatient
from chronotale.app.patient.risks import risks_of
from chronotale.app.patient.view import View
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import CodedEvent, EventKind
from chronotale.core.risk.data.sequences import EventType
from chronotale.core.timeline import item_concept
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.risk.explain import Edit, explained, fading_of, known_event_types, what_if
from chronotale.pipelines.risk.note_events import model_input

_RAISED, _LOWERED = 6, 3
_SMALLEST_EFFECT, _FAINTEST_SHARE = 0.0005, 0.003
_ARCS, _SMALLEST_PAIR = 4, 0.005
_TELLING_RATIO = 1.2  # how long a weaker effect lasts is noise


def explanation(store: Store, patient: OpenPatient, request: Request) -> dict[str, object]:
    view, stored = patient.view(store), patient.stored(store)
    if not (risk := risks_of(store, patient)[0].get(request["risk"])):
        raise ChronotaleError("That risk is no longer stored. Open this patient again.")
    predictor, curve, horizon = loaded_model(store, risk.model.name), risk.curve, risk.horizon
    time, rows = curve.times[request["point"]], _rows_by_code(view)
    history = model_input(store, stored, view.history, predictor.config)
    events, found = explained(predictor, history, curve.task, time, each_event=False)
    concepts = sorted(found.concepts, key=lambda concept: -concept.effect[horizon])
    raised = [each for each in concepts if each.effect[horizon] > _SMALLEST_EFFECT][:_RAISED]
    lowered = [each for each in concepts if each.effect[horizon] < -_SMALLEST_EFFECT][-_LOWERED:]
    present, addable = [each.event_type for each in concepts], known_event_types(predictor)
    edits = [_edit(each, [*present, *addable], time) for each in request["edits"]]
    reasons = raised + lowered
    fading = fading_of(predictor, history, curve.task, time, [each.event_type for each in reasons])
    lasting = {
        each.key: f"; {each.counts_for}" for each in fading if abs(log(each.ratio)) > log(_TELLING_RATIO)
    }
    pairs = [pair for pair in found.pairs if pair.effect[horizon] > _SMALLEST_PAIR][:_ARCS]
    ends = [[_place(events[index], rows) for index in pair.events] for pair in pairs]
    usual = risk.task.time_weights.counts_for
    halos: dict[tuple[str, int], float] = defaultdict(float)
    for index, share in zip(found.events.tolist(), found.shares.tolist(), strict=True):
        if place := _place(events[index], rows):
            halos[place] += share
    return {
        "reasons": [
            {
                "event": each.event_type.key,
                "name": clinical_names.brief(each.event_type.description),
                "timing": _timing([events[index] for index in each.events], time)
                + lasting.get(each.event_type.key, ""),
                "effect": float(each.effect[horizon]),
                "rows": list({place[0] for index in each.events if (place := _place(events[index], rows))}),
            }
            for each in reasons
        ],
        "halos": [(*place, share) for place, share in halos.items() if share >= _FAINTEST_SHARE],
        "arcs": [(*first, *second) for first, second in ends if first and second],
        "pairs": [_together([events[index] for index in pair.events], pair.days_apart) for pair in pairs],
        "fading": f"Across the cohort, a typical cause {usual}." if usual else "",
        "whatIf": what_if(predictor, history, edits, curve.task, curve.times)[:, horizon].tolist()
        if edits
        else [],
        "present": _named(present),
        "addable": sorted(_named(addable), key=lambda pair: pair[1]),
    }


def _edit(asked: Request, known: Sequence[EventType], time: datetime) -> Edit:
    event_type = next(each for each in known if each.key == asked["event"])
    added = option_date("On", asked.get("on"))
    return Edit(event_type, asked.get("days"), added.start if added else None, known_by=time)


def _named(event_types: Sequence[EventType]) -> list[tuple[str, str]]:
    return [(each.key, clinical_names.brief(each.description)) for each in event_types]


def _timing(events: Sequence[CodedEvent], time: datetime) -> str:
    last = max((event.time.start for event in events if event.time), default=None)
    before = f"{wording.length(time - last)} before" if last else "undated"
    return f"{len(events):,} times, last {before}" if len(events) > 1 else before


def _together(events: Sequence[CodedEvent], days_apart: float) -> str:
    first, second = (clinical_names.brief(event.code.description) for event in events)
    return f"{first} and {second}, {wording.length(timedelta(abs(days_apart)))} apart"


def _place(event: CodedEvent, rows: Mapping[object, str]) -> tuple[str, int] | None:
    code = event.code.code if event.code.system == "NOTE" else event.code
    row = rows.get(event.encounter_id if event.kind is EventKind.ENCOUNTER else code)
    return (row, seconds(event.time.start)) if row and event.time else None


def _rows_by_code(view: View) -> dict[object, str]:
    """Also by a stay's id and, for what a model takes from notes, by a concept's."""
    rows: dict[object, str] = {}
    for series in view.series:
        if concept := item_concept(series.items[-1]).concept:
            rows[concept.id] = series.id
        for item in series.items:
            rows |= (
                {item.stay.id: series.id} if item.stay else {event.code: series.id for event in item.coded}
            )
    return rows
