"""What raised and lowered a risk, and what it would be if the record were different. This loads torch."""

from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta

import streamlit as st

from chronotale.app import wording
from chronotale.app.chart.risk import RiskLayer
from chronotale.app.markup import notice, show, table, tag
from chronotale.app.models_page import loaded_model
from chronotale.app.patient.risks import Risk
from chronotale.core.risk.explaining import ConceptEffect
from chronotale.core.risk.predictor import Predictor
from chronotale.db.store import Store
from chronotale.pipelines.risk.explain import Edit, Explained, explained, known_event_types, what_if

_RAISED, _LOWERED = 6, 3
_BAR_PIXELS = 60
_SMALLEST_EFFECT = 0.0005


@dataclass(frozen=True)
class Why:
    risk: Risk
    predictor: Predictor
    found: Explained
    edits: list[Edit]
    what_if: list[float]

    @classmethod
    def of(cls, store: Store, risk: Risk) -> "Why":
        predictor, curve, history = loaded_model(store, risk.model.name), risk.curve, risk.view.history
        edits = st.session_state.setdefault(f"edits {history.patient.id}", [])
        other = (
            what_if(predictor, history, edits, curve.task, curve.times)[:, risk.horizon].tolist()
            if edits
            else []
        )
        found = explained(predictor, history, curve.task, curve.times[risk.point], each_event=False)
        return cls(risk, predictor, found, edits, other)

    @property
    def time(self) -> datetime:
        return self.risk.curve.times[self.risk.point]

    @property
    def layer(self) -> RiskLayer:
        events, found = self.found
        shares = [
            (events[index], share)
            for index, share in zip(found.events.tolist(), found.shares.tolist(), strict=True)
        ]
        return replace(self.risk.layer, what_if=self.what_if, explained=self.time, shares=shares)

    def panel(self) -> None:
        horizon, found = self.risk.horizon, self.found.explanation
        show(tag("h3", f"{wording.percent(found.risk[horizon])} on {wording.day(self.time)}"))
        concepts = sorted(found.concepts, key=lambda concept: -concept.effect[horizon])
        raised = [each for each in concepts if each.effect[horizon] > _SMALLEST_EFFECT][:_RAISED]
        lowered = [each for each in concepts if each.effect[horizon] < -_SMALLEST_EFFECT][-_LOWERED:]
        if rows := [self._row(each, raised + lowered) for each in raised + lowered]:
            show(table(["What moved it", "Attention", "Points"], rows, "small effects"))
        else:
            notice("Nothing on record by then moves this risk, so it rests on age and sex.")
        about = (
            "Points are the risk less what it would be without those events. "
            "This explains the model, not the disease."
        )
        show(tag("p", about, class_="quiet small"))
        self._what_if(concepts)

    def _row(self, concept: ConceptEffect, shown: list[ConceptEffect]) -> list[object]:
        horizon, count = self.risk.horizon, len(concept.events)
        effect, largest = concept.effect[horizon], max(abs(each.effect[horizon]) for each in shown)
        width = f"width: {_BAR_PIXELS * abs(effect) / largest:.0f}px"
        return [
            wording.brief(concept.event_type.description) + f" ×{count:,}" * (count > 1),
            wording.percent(concept.share),
            tag("span", class_="effect" + " lowers" * bool(effect < 0), style=width) + wording.points(effect),
        ]

    def _what_if(self, concepts: list[ConceptEffect]) -> None:
        show(tag("h3", "What if"))
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            action = st.selectbox(
                "Change", ["Remove", "Move", "Add"], label_visibility="collapsed", width=110
            )
            event_types = (
                known_event_types(self.predictor)
                if action == "Add"
                else [each.event_type for each in concepts]
            )
            names = {wording.brief(event_type.description): event_type for event_type in event_types}
            name = st.selectbox("Event", names, label_visibility="collapsed")
        if not name:
            return
        edit = Edit(names[name], known_by=self.time)
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            if action == "Move":
                edit = replace(
                    edit, moved_days=st.number_input("By days", -36_500, 36_500, -365, 30, width=150)
                )
            elif action == "Add":
                first, last = self.time - timedelta(days=36_500), self.time
                day = st.date_input(
                    "On", last - timedelta(days=30), first, last, format="YYYY-MM-DD", width=150
                )
                edit = replace(edit, added_at=datetime.combine(day, time.min))
            st.button("Apply", on_click=self.edits.append, args=(edit,))
            st.button("Start again", on_click=self.edits.clear, disabled=not self.edits, type="tertiary")
        if self.what_if:
            then = wording.percent(self.what_if[self.risk.point])
            show(tag("p", "; ".join(map(_in_words, self.edits)), ": ", tag("b", then), class_="what-if"))


def _in_words(edit: Edit) -> str:
    name = wording.brief(edit.event_type.description)
    if edit.added_at:
        return f"{name} added on {wording.day(edit.added_at)}"
    if edit.moved_days is None:
        return f"{name} removed"
    way = "earlier" if edit.moved_days < 0 else "later"
    return f"{name} {wording.counted(abs(edit.moved_days), 'day')} {way}"
