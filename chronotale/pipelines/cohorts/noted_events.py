"""Works out the rows of `noted_events` for the patients who are queued."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from chronotale.core.mentions import DrugChange
from chronotale.core.progress import Progress, silent
from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.core.summary import Summary
from chronotale.core.summary.entries import DueState, Evidence
from chronotale.core.timeline import Item, Timing, item_concept
from chronotale.db.noted_events import queued_patients, replace_events
from chronotale.db.patient_search import patient_by_key
from chronotale.db.store import Store
from chronotale.db.tables.noted import DUE, noted_events
from chronotale.db.verdicts import verdicts_on
from chronotale.pipelines.notes.timeline import OpenRecord

_Row = dict[str, object]
_BLANK: _Row = dict.fromkeys(column.name for column in noted_events.c if column.nullable)
_DAY = timedelta(days=1)


def update_noted_events(store: Store, progress: Progress = silent) -> None:
    store = replace(store, is_reader=False)  # the rows are everyone's, whoever happens to ask first
    queued = queued_patients(store)
    for done, (key, entries) in enumerate(queued.items(), 1):
        if patient := patient_by_key(store, key):
            record = OpenRecord(store, patient)
            notes = record.notes(store)
            items = record.items(notes)
            summary = record.summary(notes, items, verdicts_on(store, key))
            note_keys = {note.stored.note.id: note.stored.key for note in notes}
            rows = [*_events(items, summary, note_keys), *_entries(summary, note_keys)]
            replace_events(store, key, entries, [_BLANK | row for row in rows])
        progress("Indexing notes", done, len(queued))


def _events(items: Sequence[Item], summary: Summary, note_keys: Mapping[str, int]) -> Iterator[_Row]:
    """What joins a coded fact is found as that. What a person struck from the summary is not found."""
    struck = {
        entry.concept.id for name, entry in summary.struck if entry.concept and name in ("problems", "drugs")
    }
    # The summary adds the starts that a plan orders.
    told = {id(item): item for item in (*items, *(item for one in summary.series for item in one.items))}
    for item in told.values():
        if item.coded or not item.sources or item.kind is EventKind.ENCOUNTER:
            continue
        concept, source = (
            item_concept(item).concept,
            next((s for s in item.sources if s.mention.time is not None), item.sources[0]),
        )
        if concept and concept.id in struck:
            continue
        concept_id = concept and (concept.broader[0] if concept.id.startswith("NAME:") else concept.id)
        yield {
            "kind": item.kind,
            "concept": concept_id,
            "label": item.label if item.value is None else source.mention.text,
            "assertion": item.assertion,
            **dict(zip(("earliest", "latest"), _start_of(item), strict=True)),
            "known": item.known,
            "value": item.value,
            "unit": item.unit,
            "note_key": note_keys[source.note_id],
            **source.mention.span._asdict(),
        }


def _start_of(item: Item) -> tuple[datetime | None, datetime | None]:
    if item.change in (DrugChange.STOPPED, DrugChange.HELD):
        return None, item.latest  # it was taken until then
    if item.timing is Timing.LASTED and item.earliest:
        return item.earliest, min(item.earliest + _DAY, item.latest or datetime.max)
    return item.earliest, item.latest


def _entries(summary: Summary, note_keys: Mapping[str, int]) -> Iterator[_Row]:
    def said(evidence: Evidence) -> _Row:
        assert evidence.note_id and evidence.span
        known = None if evidence.time == datetime.min else evidence.time
        return {"known": known, "note_key": note_keys[evidence.note_id], **evidence.span._asdict()}

    for stay in summary.stays:
        if stay.evidence[-1].note_id:
            times = {"earliest": stay.start, "latest": stay.start + _DAY if stay.start else stay.end}
            named = {"kind": EncounterKind.INPATIENT, "label": stay.label, "assertion": Assertion.PRESENT}
            yield {**named, **times, "ended": stay.end and stay.end - _DAY, **said(stay.evidence[-1])}
    for due in summary.due:
        if due.status is not DueState.DONE and due.evidence:
            times = {"earliest": due.when.start, "latest": due.when.end} if due.when else {}
            yield {
                "kind": DUE,
                "label": due.label,
                "assertion": due.status,
                **times,
                **said(due.evidence[-1]),
            }
