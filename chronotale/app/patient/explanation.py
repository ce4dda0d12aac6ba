"""What raised and lowered a risk, and what it would be if the record were different. This loads torch."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from math import log

from chronotale.app import wording
from chronotale.app.browser import Request
from chronotale.app.models_page import loaded_model
from chronotale.app.patient.model_events import WITHHELD, ModelEvents, latest_result
from chronotale.app.patient.opening import OpenPatient
from chronotale.app.patient.risks import risks_of
from chronotale.app.patient.what_if import WhatIf
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import CodedEvent
from chronotale.core.risk.data.sequences import known_from
from chronotale.db.store import Store
from chronotale.pipelines.risk.explain import explained, fading_of
from chronotale.pipelines.risk.note_events import model_input

_RAISED, _LOWERED = 6, 3
_SMALLEST_EFFECT, _FAINTEST_SHARE = 0.0005, 0.003
_ARCS, _SMALLEST_PAIR = 4, 0.005
_TELLING_RATIO = 1.2  # how long a weaker effect lasts is noise


def explanation(store: Store, patient: OpenPatient, request: Request) -> dict[str, object]:
    view, stored = patient.view(store), patient.stored(store)
    if not (risk := risks_of(store, patient, view.history)[0].get(request["risk"])):
        raise ChronotaleError("That risk is no longer stored. Open this patient again.")
    predictor, curve, horizon = loaded_model(store, risk.model.name), risk.curve, risk.horizon
    time, shown = curve.times[request["point"]], ModelEvents(view)
    history = model_input(store, stored, view.history, predictor.config)
    events, found = explained(predictor, history, curve.task, time, each_event=False)
    concepts = sorted(found.concepts, key=lambda concept: -concept.effect[horizon])
    own = {each.event_type: [events[index] for index in each.events] for each in concepts}
    raised = [each for each in concepts if each.effect[horizon] > _SMALLEST_EFFECT][:_RAISED]
    lowered = [each for each in concepts if each.effect[horizon] < -_SMALLEST_EFFECT][-_LOWERED:]
    reasons = raised + lowered
    fading = fading_of(predictor, history, curve.task, time, [each.event_type for each in reasons])
    lasting = {
        each.key: f"; {each.counts_for}" for each in fading if abs(log(each.ratio)) > log(_TELLING_RATIO)
    }
    pairs = [pair for pair in found.pairs if pair.effect[horizon] > _SMALLEST_PAIR][:_ARCS]
    ends = [[shown.place(events[index]) for index in pair.events] for pair in pairs]
    halos: dict[tuple[str, int], float] = defaultdict(float)
    for index, share in zip(found.events.tolist(), found.shares.tolist(), strict=True):
        if place := shown.place(events[index]):
            halos[place] += share
    what_if = WhatIf(predictor, history, time, own, shown, request["edits"])
    return {
        "reasons": [
            {
                "name": shown.name(last := own[each.event_type][-1]),
                "result": "" if shown.is_withheld(last) else _result(own[each.event_type]),
                "timing": _timing(own[each.event_type], time) + lasting.get(each.event_type.key, ""),
                "effect": float(each.effect[horizon]),
                "row": shown.row(last),
            }
            for each in reasons
        ],
        "halos": [(*place, share) for place, share in halos.items() if share >= _FAINTEST_SHARE],
        "arcs": [(*first, *second) for first, second in ends if first and second],
        "pairs": [
            _together([shown.name(events[index]) for index in pair.events], pair.days_apart) for pair in pairs
        ],
        "remarks": [
            *_unread(len(found.events), sum(known_from(event) <= time for event in events)),
            *[f"Across the cohort, a typical cause {risk.task.time_weights.counts_for}."]
            * bool(risk.task.causes),
        ],
        "whatIf": what_if.risks(curve.task, curve.times, horizon),
        "changes": what_if.places(),
        **what_if.choices(),
    }


def _result(events: Sequence[CodedEvent]) -> str:
    last = latest_result(events)
    return f"last {last.value:g} {last.unit or ''}".strip() if last else ""


def _timing(events: Sequence[CodedEvent], time: datetime) -> str:
    last = max((event.time.start for event in events if event.time), default=None)
    before = f"{wording.length(time - last)} before" if last else "undated"
    return f"{before} ({len(events):,} in all)" if len(events) > 1 else before


def _together(names: Sequence[str], days_apart: float) -> str:
    first, second = names
    both = f"{first} twice" if first == second != WITHHELD else f"“{first}” and “{second}”"
    return f"{both}, {wording.length(timedelta(abs(days_apart)))} apart"


def _unread(read: int, known: int) -> list[str]:
    words = f"The model read {read:,} of the {known:,} events known by then. The counts are of those."
    return [words] if read < known else []
