"""The open note, and with it the chosen phrase: how it was read, and the controls that correct it."""

from typing import Literal

import streamlit as st

from chronotale.app import identity, query_params, wording
from chronotale.app.markup import facts, notice, show, tag
from chronotale.app.notes.editor import Editor
from chronotale.app.notes.view import note_view
from chronotale.core.access import Role
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.mentions import EventMention, Mention, Span, Tagging, TimeMention
from chronotale.core.timeline.patient.items import offset_in_words
from chronotale.db.store import Store
from chronotale.pipelines.notes.timeline import TaggedNote


def note_panel(store: Store, note: TaggedNote, layout: Literal["narrow", "wide"] = "narrow") -> None:
    text, span = note.stored.note.text, chosen_span(note.stored.note.text)
    mention = mention_at(note.tagging, span)
    left, right = st.columns([3, 2], gap="medium") if layout == "wide" else (st.container(), st.container())
    with left:
        note_view(text, note.tagging, span, choose, tall=layout == "wide")
    with right:
        if refusal := st.session_state.pop("refusal", None):
            notice(refusal)
        if not note.extracted:
            notice("This note has not been read yet. Choose Read notes on the Load data page.")
            return
        show(tag("h3", _title(text, span, mention)))
        editor = Editor(store, note)
        may_edit = store.role >= Role.ANNOTATOR and bool(span or layout == "wide") and identity.has_a_name()
        if may_edit and span:
            editor.phrase_controls(span, mention)
        show_reading(mention, text)
        if may_edit:
            editor.note_controls(span)
        editor.history()


def choose(span: Span | None) -> None:
    query_params.change(start=span and span.start, end=span and span.end)


def chosen_span(text: str) -> Span | None:
    start, end = query_params.number("start"), query_params.number("end")
    return Span(start, end) if start is not None and end is not None and start < end <= len(text) else None


def mention_at(tagging: Tagging, span: Span | None) -> TimeMention | EventMention | None:
    mentions: list[TimeMention | EventMention] = [*tagging.times, *tagging.events]
    return next((mention for mention in mentions if mention.span == span), None)


def show_reading(mention: TimeMention | EventMention | None, text: str) -> None:
    if mention is None:
        hint = (
            "Times are shaded and events underlined. A dotted line means denied, doubted, planned or "
            "someone else's. Drag over words to mark a new phrase, or to resize one."
        )
        show(tag("p", hint, class_="quiet small"))
        return
    when = wording.stretch(mention.earliest, mention.latest)
    details: dict[str, object] = {"When": offset_in_words(mention.offset) if mention.offset else when}
    if isinstance(mention, TimeMention):
        details["Value"] = " · ".join(filter(None, [mention.value or "none", mention.freq, mention.mod]))
        details["Attended to"] = ", ".join(text[start:end] for start, end in mention.attended)
    else:
        concept = concept_by_id(mention.concept) if mention.concept else None
        details |= {"Concept": concept and concept.name, "Drug": mention.change}
    show(facts(details | {"Why": mention.why, "Read by": _reader(mention)}))


def _title(text: str, span: Span | None, mention: Mention | None) -> str:
    if isinstance(mention, EventMention):
        return wording.sentence_case(mention.label or mention.text)
    return f"“{wording.shortened(text[span.start : span.end], 80)}”" if span else "Click a marked phrase"


def _reader(mention: Mention) -> str:
    return "a person" if mention.corrected else f"the machine, {mention.confidence:.0%} sure"
