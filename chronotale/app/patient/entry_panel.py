"""The chosen entry of a summary: what decided it, and the controls that confirm or strike it."""

from collections.abc import Iterator

import streamlit as st
from markupsafe import Markup

from chronotale.app import identity, query_params, wording
from chronotale.app.failures import attempt
from chronotale.app.markup import facts, show, table, tag
from chronotale.app.patient import entries
from chronotale.app.patient.quotes import quote
from chronotale.app.patient.view import View
from chronotale.core.access import Role
from chronotale.core.records import CodedEvent
from chronotale.core.summary import Summary
from chronotale.core.summary.entries import Allergy, Drug, Entry, Evidence
from chronotale.core.summary.verdicts import LISTS, STATEMENTS, Judgement, Verdict
from chronotale.core.timeline import name_of
from chronotale.db.store import Store
from chronotale.db.verdicts import add_verdict

_STEPS_SHOWN = 30


def entry_panel(store: Store, patient_key: int, view: View) -> None:
    chosen = query_params.text("entry")
    found = next((pair for pair in _entries(view.summary) if entries.entry_id(*pair) == chosen), None)
    if found is None:
        hint = "It opens the sentence or the code that decided it."
        show(tag("h3", "Click an entry"), tag("p", hint, class_="quiet"))
        return
    list_name, entry = found
    about = {
        "Status": entries.drug_status(entry) if isinstance(entry, Drug) else entry.status,
        "Reaction": isinstance(entry, Allergy) and entry.reaction,
        "Concept": entry.concept and entry.concept.name,
        "Confirmed by": entry.confirmed_by,
    }
    show(
        tag("h3", entries.name(entry)),
        *(tag("p", flag, class_="alert") for flag in entry.flags),
        facts(about),
    )
    if (list_name in LISTS or list_name in STATEMENTS) and store.role >= Role.ANNOTATOR and not view.known_on:
        _controls(store, patient_key, list_name, entry, is_struck=found in view.summary.struck)
    show(*_evidence(view, entry))


def _entries(summary: Summary) -> Iterator[tuple[str, Entry]]:
    yield from ((name, each) for name in (*LISTS, "stays", "courses") for each in getattr(summary, name))
    yield from ((name, each) for name in STATEMENTS if (each := getattr(summary, name)))
    yield from summary.struck


def _controls(store: Store, patient_key: int, list_name: str, entry: Entry, *, is_struck: bool) -> None:
    """Each button carries the entry that it was drawn for."""
    if not identity.has_a_name():
        return
    choices = {Judgement.CONFIRMED: "Confirm", Judgement.STRUCK: "Strike"}
    if is_struck or entry.confirmed_by:
        choices = {Judgement.WITHDRAWN: "Put it back" if is_struck else "Take back the confirmation"}
    with st.container(horizontal=True, gap="xsmall"):
        for judgement, words in choices.items():
            verdict = Verdict(list_name, entry.key, judgement, entry.label, entry.status)
            key = f"{judgement} {entries.entry_id(list_name, entry)}"
            st.button(words, key=key, on_click=attempt, args=(add_verdict, store, patient_key, verdict))


def _evidence(view: View, entry: Entry) -> Iterator[Markup]:
    if not entry.evidence:
        yield tag(
            "p", "A person confirmed it. The record as it is read now does not give it.", class_="quiet"
        )
        return
    yield tag("h4", "Decided by") + _grounds(view, entry.evidence[-1])
    if isinstance(entry, Drug) and len(entry.history) > 1:
        rows = (
            [entries.days(step.when), tag("span", entries.step(step), _grounds(view, step.evidence))]
            for step in entry.history[: -_STEPS_SHOWN - 1 : -1]
        )
        yield tag("h4", "History") + table(["When", "What"], rows, "small")
    elif len(entry.evidence) > 1:
        yield tag("h4", "First noted") + _grounds(view, entry.evidence[0])


def _grounds(view: View, evidence: Evidence) -> Markup:
    if evidence.note_id and evidence.span:
        return quote(view.note(evidence.note_id), evidence.span)
    coded, known = evidence.coded, entries.day(evidence.time)
    if isinstance(coded, CodedEvent):
        words = " ".join(filter(None, [name_of(coded.code), coded.text]))
        when = " to ".join(wording.moment(each) for each in (coded.time, coded.end) if each)
        about = [f"{coded.code.system} {coded.code.code}", "billed" * coded.billing, when]
        about.append(f"order {coded.status}".replace("_", " ") if coded.status else "")
    elif coded:
        words = coded.description or wording.words(coded.kind)
        about = [" to ".join(wording.moment(each) for each in (coded.start, coded.end) if each)]
    else:
        words, about = "The patient's own record", []
    about.append(str(coded.provenance or "") if coded else "")
    about.append(known and f"known on {known}")
    return tag("blockquote", words, tag("p", ", ".join(filter(None, about)), class_="quiet"))
