"""The open note, and beside it the chosen phrase with the controls that correct it."""

from collections.abc import Mapping, Sequence

import streamlit as st

from chronotale.app import address, wording
from chronotale.app.markup import facts, notice, show, table, tag
from chronotale.app.note_view import note_view
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventMention, Mention, Span, TimeMention
from chronotale.core.records import Assertion, EventKind
from chronotale.db.corrections import add_correction
from chronotale.db.store import Store
from chronotale.pipelines.timeline import TaggedNote

_NONE = ""  # the option that stands for a correction to None
_TYPES = {**{str(kind): name for kind, name in wording.TYPE_NAMES.items()}, _NONE: "Not a time"}
_KINDS = {**{str(k): wording.words(k) for k in EventKind if k is not EventKind.OTHER}, _NONE: "Not an event"}
_ASSERTIONS = {str(assertion): wording.words(assertion) for assertion in Assertion}


def open_note(key: int, span: Span | None = None) -> None:
    st.query_params["note"] = str(key)
    st.session_state["phrase"] = span


def opened_note(notes: Sequence[TaggedNote]) -> TaggedNote | None:
    """The note that the URL names, else the last."""
    key = address.number("note")
    return next((note for note in notes if note.stored.key == key), notes[-1] if notes else None)


def note_panel(store: Store, notes: Sequence[TaggedNote], note: TaggedNote) -> None:
    span = st.session_state.get("phrase")
    mentions: list[TimeMention | EventMention] = [*note.tagging.times, *note.tagging.events]
    selected = next((mention for mention in mentions if mention.span == span), None)
    _note_picker(notes, note)
    note_view(note.stored.note.text, note.tagging, selected, lambda at: open_note(note.stored.key, at))
    if refusal := st.session_state.pop("refusal", None):
        notice(refusal)
    if not note.extracted:
        notice("This note has not been read yet. Run “chronotale extract”, then reload the page.")
    elif isinstance(selected, TimeMention):
        show(tag("h3", f"“{selected.text}”"))
        _corrector(store, note, selected.span, "Type", Field.TIME_TYPE, _TYPES, selected.type)
        _time_details(selected, note.stored.note.text)
    elif selected:
        show(tag("h3", wording.sentence_case(selected.label or selected.text)))
        _corrector(store, note, selected.span, "Kind", Field.EVENT_KIND, _KINDS, selected.kind)
        _corrector(store, note, selected.span, "Assertion", Field.ASSERTION, _ASSERTIONS, selected.assertion)
        _event_details(selected)
    else:
        _hint()
    _history(store, note)


def _note_picker(notes: Sequence[TaggedNote], note: TaggedNote) -> None:
    names = {
        each.stored.key: f"{n}. {wording.note_name(each.stored.note)}" for n, each in enumerate(notes, 1)
    }
    st.session_state["note"] = note.stored.key
    st.selectbox(
        "Note",
        names,
        format_func=names.__getitem__,
        key="note",
        on_change=lambda: open_note(st.session_state["note"]),
        label_visibility="collapsed",
    )


def _hint() -> None:
    show(
        tag("h3", "Click a marked phrase"),
        tag(
            "p",
            "You will see how it was read, and can correct it. Times are shaded and events underlined. "
            "A dotted line means that the event is denied, doubted, planned or someone else's.",
            class_="quiet",
        ),
    )


def _time_details(time: TimeMention, text: str) -> None:
    details = {
        "Value": " · ".join(filter(None, [time.value or "none", time.freq, time.mod])),
        "On the axis": wording.stretch(time.earliest, time.latest),
        "Why": time.why,
        "Read by": _reader(time),
        "Attended to": ", ".join(text[start:end] for start, end in time.attended),
    }
    show(facts(details))


def _event_details(event: EventMention) -> None:
    details = {
        "When": wording.stretch(event.earliest, event.latest),
        "Drug": event.change,
        "Why": event.why,
        "Read by": _reader(event),
    }
    show(facts(details))


def _reader(mention: Mention) -> str:
    return "a person" if mention.corrected else f"the machine, {mention.confidence:.0%} sure"


def _corrector(
    store: Store, note: TaggedNote, span: Span, label: str, field: Field, names: Mapping[str, str], value: str
) -> None:
    key = f"correct {field}"
    st.session_state[key] = str(value)  # the store decides what is shown, not the last click
    st.pills(
        label,
        names,
        format_func=names.__getitem__,
        required=True,
        label_visibility="collapsed",
        key=key,
        on_change=lambda: _save(store, note, Correction(span, field, value, st.session_state[key] or None)),
    )


def _history(store: Store, note: TaggedNote) -> None:
    if not note.log:
        return
    text, names = note.stored.note.text, _TYPES | _KINDS | _ASSERTIONS | {_NONE: "Unmarked"}
    rows = [
        [
            text[slice(*entry.correction.span)],
            f"{names[entry.correction.before or _NONE]} → {names[entry.correction.after or _NONE]}",
            f"{entry.who}, {wording.day(entry.at)}",
        ]
        for entry in reversed(note.log)
    ]
    show(table(["Corrected", "Change", "By"], rows, "small"))
    last = note.log[-1].correction
    st.button(
        "Undo the last change",
        on_click=lambda: _save(store, note, Correction(last.span, last.field, last.after, last.before)),
    )


def _save(store: Store, note: TaggedNote, correction: Correction) -> None:
    try:
        add_correction(store, note.stored.key, correction, seen=note.revision)
    except ChronotaleError as error:
        st.session_state["refusal"] = f"Not saved. {error}"
