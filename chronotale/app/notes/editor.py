"""The controls that correct a note. Each choice is one key, and is saved at once."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import streamlit as st

from chronotale.app import controls, query_params, wording
from chronotale.app.markup import show, table
from chronotale.core.concepts.concept import domain_of
from chronotale.core.concepts.lookup import concept_named
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.corrections import (
    DATE_FIELDS,
    NAMED_ANCHORS,
    NO_LINK,
    WHOLE_NOTE,
    Correction,
    Field,
    latest_values,
    pointed_at,
    pointer,
)
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventMention, Span, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind
from chronotale.core.times.normaliser.overrides import checked_value
from chronotale.db.corrections import add_correction, in_force, undo
from chronotale.db.store import Store
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.notes.timeline import TaggedNote

# For each answer, its name and its key.
_Choices = Mapping[str | None, tuple[str, str]]
_TYPES: _Choices = {
    kind: (name, key) for (kind, name), key in zip(wording.TYPE_NAMES.items(), "DTUF", strict=True)
}
_KINDS: _Choices = {kind: (wording.words(kind), key) for kind, key in zip(EventKind, "12345", strict=False)}
_ASSERTIONS: _Choices = {
    each: (wording.words(each), key) for each, key in zip(Assertion, "PNOILHEG", strict=True)
}
_DATE_NAMES = dict(zip(DATE_FIELDS, ("Written", "Admitted", "Discharged", "Born"), strict=True))
_NEAREST_OFFERED = 40
_HISTORY_SHOWN = 30


@contextmanager
def saving() -> Iterator[None]:
    try:
        yield
    except ChronotaleError as error:
        st.session_state["refusal"] = f"Not saved. {error}"


@dataclass(frozen=True)
class Editor:
    store: Store
    note: TaggedNote

    def phrase_controls(self, span: Span, mention: TimeMention | EventMention | None) -> None:
        if isinstance(mention, TimeMention):
            self._choices(span, Field.TIME_TYPE, {**_TYPES, None: ("Not a time", "X")}, mention.type)
            with st.container(horizontal=True, vertical_alignment="center"):
                self._value(mention)
                self._anchor(mention)
        elif mention:
            self._choices(span, Field.EVENT_KIND, {**_KINDS, None: ("Not an event", "X")}, mention.kind)
            self._choices(span, Field.ASSERTION, _ASSERTIONS, mention.assertion)
            with st.container(horizontal=True, vertical_alignment="center"):
                self._link(mention)
                self._concept(mention)
        else:
            self._choices(span, Field.TIME_SPAN, _TYPES, None)
            self._choices(span, Field.EVENT_SPAN, _KINDS, None)

    def note_controls(self, span: Span | None) -> None:
        spans = sorted({each.span for each in (*self.note.tagging.times, *self.note.tagging.events)})
        before = [each for each in spans if not span or each < span]
        after = [each for each in spans if not span or each > span]
        doubts = [time for time in self.note.tagging.times if not time.corrected and time.span != span]
        least_sure = [time.span for time in sorted(doubts, key=lambda time: time.confidence)]
        can_undo = any(each.who == self.store.user and not each.undone_at for each in self.note.log)
        with st.container(horizontal=True, gap="xsmall", key="note-keys"):
            for label, key, to in (
                ("Back", "K", before[-1:]),
                ("Next", "J", after),
                ("Least sure", "Q", least_sure),
            ):
                moves = partial(query_params.change, **to[0]._asdict()) if to else None
                st.button(label, shortcut=key, on_click=moves, disabled=not to, type="tertiary")
            st.button("Undo", shortcut="Z", on_click=self._undo, disabled=not can_undo, type="tertiary")
            with st.popover("Note's dates", type="tertiary"):
                for field in DATE_FIELDS:
                    self._date(field)

    def accept_the_rest(self) -> None:
        """Confirms the type of each time that nobody has corrected."""
        times = (time for time in self.note.tagging.times if not time.corrected)
        self.save(*(Correction(time.span, Field.TIME_TYPE, time.type, time.type) for time in times))

    def save(self, *changes: Correction) -> None:
        with saving():
            note = self.note
            add_correction(self.store, note.stored.key, *changes, seen=note.revision, layer=note.layer)

    def history(self) -> None:
        rows = [
            [
                _DATE_NAMES.get(each.correction.field) or self._words(each.correction.span),
                self._change(each.correction) + " (undone)" * bool(each.undone_at),
                f"{each.who}, {wording.day(each.at)}",
            ]
            for each in self.note.log[: -_HISTORY_SHOWN - 1 : -1]
        ]
        if rows:
            show(table(["Corrected", "Change", "By"], rows, "small history"))

    def _choices(self, span: Span, field: Field, choices: _Choices, value: str | None) -> None:
        with st.container(horizontal=True, gap="xsmall", key=f"choices-{field}"):
            for answer, (name, key) in choices.items():
                st.button(
                    name,
                    key=f"{field} {answer}",
                    shortcut=key,
                    type="primary" if answer and answer == value else "secondary",
                    on_click=self.save,
                    args=(Correction(span, field, value, answer),),
                )

    def _typed(
        self,
        label: str,
        value: str,
        on_change: Callable[[str], None],
        *,
        bare: bool = False,
        longest: int = 40,
    ) -> None:
        def changed() -> None:
            with saving():
                on_change(st.session_state[key].strip())

        st.session_state[key := f"typed {label}"] = value
        st.text_input(
            label,
            key=key,
            on_change=changed,
            max_chars=longest,
            placeholder=label,
            label_visibility="collapsed" if bare else "visible",
        )

    def _value(self, time: TimeMention) -> None:
        def save(text: str) -> None:
            self.save(
                Correction(
                    time.span, Field.TIME_VALUE, time.value, checked_value(text, time.type) if text else None
                )
            )

        self._typed("Value", time.value or "", save, bare=True)

    def _concept(self, event: EventMention) -> None:
        if not (domain := domain_of(event.kind, event.assertion)):
            return

        def save(name: str) -> None:
            chosen = concept_named(name, domain).id if name else NO_LINK
            self.save(Correction(event.span, Field.CONCEPT, event.concept, chosen))

        concept = concept_by_id(event.concept) if event.concept else None
        self._typed("Concept", concept.name if concept else "", save, bare=True, longest=200)

    def _date(self, field: Field) -> None:
        old = str(getattr(self.note.stored.note.dates, field) or "")

        def save(text: str) -> None:
            new = str(option_date(_DATE_NAMES[field], text)) if text else None
            self.save(Correction(WHOLE_NOTE, field, old or None, new))

        self._typed(_DATE_NAMES[field], old, save)

    def _anchor(self, time: TimeMention) -> None:
        points = (TimeType.DATE, TimeType.TIME)
        earlier = [each for each in self.note.tagging.times if each.end <= time.start and each.type in points]
        options = {"": "Anchor: as read"} | {name: f"From the {name}" for name in NAMED_ANCHORS}
        options |= {pointer(each.span): f"From “{each.text}”" for each in earlier[:-_NEAREST_OFFERED:-1]}
        old = latest_values(in_force(self.note.log), Field.TIME_ANCHOR).get(time.span)
        self._pick("Anchor", options, old if old in options else "", time.span, Field.TIME_ANCHOR)

    def _link(self, event: EventMention) -> None:
        times = self.note.tagging.times
        linked = [] if event.time is None else [times[event.time]]
        nearest = sorted(times, key=lambda time: abs(time.start - event.start))[:_NEAREST_OFFERED]
        options = {pointer(time.span): f"At “{time.text}”" for time in (*linked, *nearest)}
        old = pointer(linked[0].span) if linked else NO_LINK
        self._pick("Time", {NO_LINK: "At no stated time"} | options, old, event.span, Field.EVENT_LINK)

    def _pick(self, label: str, options: Mapping[str, str], old: str, span: Span, field: Field) -> None:
        controls.pick(
            label, options, old, lambda new: self.save(Correction(span, field, old or None, new or None))
        )

    def _undo(self) -> None:
        with saving():
            undo(self.store, self.note.stored.key, self.note.log, self.note.layer)

    def _words(self, span: Span) -> str:
        return wording.shortened(self.note.stored.note.text[span.start : span.end], 50)

    def _change(self, change: Correction) -> str:
        def name(value: str | None) -> str:
            if change.field is Field.CONCEPT and (concept := concept_by_id(value or "")):
                return concept.name
            if target := pointed_at(value):
                return f"“{self._words(target)}”"
            return {**_TYPES, **_KINDS, **_ASSERTIONS}.get(value, (value or "nothing",))[0]

        if change.before == change.after:
            return f"{name(change.after)}, confirmed"
        return f"{name(change.before)} → {name(change.after)}"
