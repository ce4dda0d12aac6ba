"""Patients' summaries as JSON Lines."""

import json
from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from pathlib import Path

from chronotale.core.intervals import Interval
from chronotale.core.progress import Progress
from chronotale.core.records import CodedEvent
from chronotale.core.summary import Summary, opening_rows
from chronotale.core.summary.discharge import changes_at, last_discharge
from chronotale.core.summary.entries import Drug, DrugStep, Due, DueState, Entry, Evidence, Problem
from chronotale.db.audit import Action, record
from chronotale.db.patients import StoredPatient, all_patients, find_patient
from chronotale.db.store import Store
from chronotale.db.verdicts import verdicts_on
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.formats.dates import option_date
from chronotale.pipelines.formats.output import text_output
from chronotale.pipelines.notes.timeline import OpenRecord

_LISTS = ("allergies", "problems", "operations", "family_history", "drugs", "stays", "courses")
_NOT_AS_THEY_ARE = ("key", "concept", "evidence", "when", "since", "history")


def export_summaries(
    store: Store,
    out: Path | None,
    *,
    patient_id: str | None,
    source: str | None,
    as_known_on: str | None,
    sensitive: bool,
    warn: Callable[[str], None],
    progress: Progress,
) -> int:
    """Returns the number of patients."""
    moment = option_date("--as-known-on", as_known_on)
    people = [find_patient(store, patient_id, source)] if patient_id else all_patients(store, source)
    record(store, Action.EXPORTED, [person.key for person in people], "summary")
    unread = 0
    with text_output(out, "utf-8") as stream:
        for done, person in enumerate(people, 1):
            line = _patient_record(store, person, moment.known if moment else None, sensitive)
            unread += line["notes_not_read"]
            stream.write(json.dumps(line, default=lambda time: time.isoformat(timespec="seconds")) + "\n")
            progress("Summarising", done, len(people))
    if unread:
        warn(f"Notes left out, for they have not been read yet: {unread:,}. Run `chronotale extract`.")
    return len(people)


def _patient_record(store: Store, person: StoredPatient, cut: datetime | None, sensitive: bool) -> Json:
    opened = OpenRecord(store, person)
    notes = opened.notes(store, cut)
    items = opened.items(notes, cut)
    summary = opened.summary(notes, items, verdicts_on(store, person.key), cut)
    rows = opening_rows(summary.series, sensitive=sensitive)
    return {
        "patient_id": person.patient.id,
        "source": person.source,
        **summary_record(summary),
        "events": [
            {
                "label": item.label,
                "kind": item.kind,
                "earliest": item.earliest,
                "latest": item.latest,
                "row": row,
            }
            for row, series in enumerate(rows)
            for item in series.items
        ],
        "notes_not_read": sum(not note.extracted for note in notes),
    }


def summary_record(summary: Summary) -> Json:
    status, stay = summary.code_status, last_discharge(summary.stays)
    return {
        "as_of": _known(summary.now),
        "no_known_allergies": bool(summary.no_known_allergies),
        "code_status": status and status.label,
        "code_status_since": status and status.since and status.since.start,
        "died": bool(summary.death),
        "died_on": summary.died and str(summary.died),
        **{name: list(map(_entry, getattr(summary, name))) for name in _LISTS},
        "due": [_entry(each) for each in summary.due if each.status is not DueState.DONE],
        "done": [_entry(each) for each in summary.due if each.status is DueState.DONE],
        "changed_at_discharge": [
            {"label": drug.label, **_step(step)}
            for drug, step in (changes_at(stay, summary.drugs) if stay else ())
        ],
    }


def _entry(entry: Entry) -> Json:
    own = {
        each.name: getattr(entry, each.name) for each in fields(entry) if each.name not in _NOT_AS_THEY_ARE
    }
    if isinstance(entry, Problem | Due):
        own |= _bounds(entry.when)
    elif isinstance(entry, Drug):
        own |= {"since": entry.since and _bounds(entry.since), "history": list(map(_step, entry.history))}
    evidence = list(map(_evidence, entry.evidence))
    return own | {"concept": entry.concept and entry.concept.id, "basis": entry.basis, "evidence": evidence}


def _step(step: DrugStep) -> Json:
    said = {name: getattr(step, name) for name in ("action", "dose", "reason")}
    return said | _bounds(step.when) | {"evidence": _evidence(step.evidence)}


def _bounds(when: Interval | None) -> Json:
    return {"earliest": when and when.start, "latest": when and when.end}


def _evidence(evidence: Evidence) -> Json:
    found: Json = {"known": _known(evidence.time)}
    if evidence.span:
        return found | {"note": evidence.note_id, "start": evidence.span.start, "end": evidence.span.end}
    if isinstance(evidence.coded, CodedEvent):
        return found | {"system": evidence.coded.code.system, "code": evidence.coded.code.code}
    return found | ({"encounter": evidence.coded.id} if evidence.coded else {})


def _known(time: datetime) -> datetime | None:
    return None if time == datetime.min else time
