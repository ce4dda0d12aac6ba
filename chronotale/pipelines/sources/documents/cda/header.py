"""Turns a CDA document into records: its patient, its visit, its note and its coded entries."""

from collections import defaultdict
from collections.abc import Iterator

from chronotale.core.records import EncounterKind
from chronotale.pipelines.sources.documents.attachments import cda_text
from chronotale.pipelines.sources.documents.cda.fields import Narrative, attribute, id_at, time_at
from chronotale.pipelines.sources.documents.cda.narrative import words_in
from chronotale.pipelines.sources.documents.cda.statements import statements, visit_fields
from chronotale.pipelines.sources.documents.entries import Entry, Fields, identity
from chronotale.pipelines.sources.documents.limits import Element, UnreadableError

_SOCIAL_SECURITY = "2.16.840.1.113883.4.1"
_DISCHARGE_SUMMARY = "18842-5"


def document_records(document: Element, name: str) -> Iterator[Entry]:
    """`name` stands in for an id that the document lacks."""
    roles = document.findall("recordTarget/patientRole")
    if len(roles) > 1:
        raise UnreadableError("it is about several patients. Export a document for each")
    if not roles or not (patient := _patient_id(roles[0])):
        raise UnreadableError("it names no patient in recordTarget")
    narrative, written = Narrative(document), time_at(document, "effectiveTime")
    stay = document.find("componentOf/encompassingEncounter")
    usual = EncounterKind.INPATIENT if attribute(document, "code", "code") == _DISCHARGE_SUMMARY else None
    visit = None if stay is None else visit_fields(stay, narrative, usual)
    visit = visit and _named(visit, patient)
    entries = [
        Entry("patients", roles[0].sourceline, _patient(roles[0])),
        *([Entry("visits", stay.sourceline, visit)] if visit and stay is not None else []),
        *_notes(document, name, written, visit or {}),
        *_identified(list(statements(document, narrative, written)), patient),
    ]
    for entry in entries:
        yield entry._replace(fields={"patient_id": patient, "changed": written} | entry.fields)


def _patient_id(role: Element) -> str | None:
    ids = [each for each in role.iterfind("id") if not each.get("nullFlavor")]
    ids.sort(key=lambda each: (each.get("root") == _SOCIAL_SECURITY, not each.get("extension")))
    return (ids[0].get("extension") or ids[0].get("root")) if ids else None


def _patient(role: Element) -> Fields:
    name = role.find("patient/name")
    parts = [] if name is None else [*name.iterfind("given"), *name.iterfind("family")] or [name]
    return {
        "name": " ".join(part.text or "" for part in parts if part.get("qualifier") not in ("BR", "CL")),
        "sex": attribute(role, "patient/administrativeGenderCode", "code"),
        "born": (time_at(role, "patient/birthTime") or "").partition("T")[0],
        "died": time_at(role, "patient/deceasedTime"),
    }


def _notes(document: Element, name: str, written: str | None, visit: Fields) -> Iterator[Entry]:
    """The versions of a document share its set's id, and so are the versions of one note."""
    is_addendum = document.find("relatedDocument[@typeCode='APND']") is not None
    own = (None if is_addendum else id_at(document, "setId")) or id_at(document) or name
    for parent in document.iterfind("relatedDocument[@typeCode='RPLC']/parentDocument"):
        if (earlier := id_at(parent, "setId") or id_at(parent)) not in (None, own):
            yield Entry("notes", parent.sourceline, {"id": earlier, "withdrawn": True})
    is_stay = visit.get("kind") == EncounterKind.INPATIENT
    fields: Fields = {
        "id": own,
        "revision": attribute(document, "versionNumber", "value"),
        "title": words_in(document.find("title")) or attribute(document, "code", "displayName"),
        "note_time": written,
        "encounter_id": visit.get("id"),
        "admitted": visit["start"] if is_stay else None,
        "discharged": visit["end"] if is_stay else None,
    }
    try:
        yield Entry("notes", document.sourceline, fields | {"text": cda_text(document)})
    except UnreadableError as error:
        yield Entry("notes", document.sourceline, {}, str(error))


def _named(visit: Fields, patient: str) -> Fields:
    return visit | {"id": visit["id"] or identity(patient, visit["start"])}


def _identified(entries: list[Entry], patient: str) -> Iterator[Entry]:
    """Each summary repeats the last. An event with no id of its own is known by its code and its time."""
    named = defaultdict(set)
    for entry in entries:
        named[entry.tally, entry.fields["id"]].add((entry.fields.get("code"), entry.fields.get("time")))
    for entry in entries:
        own, fields = entry.fields["id"], entry.fields
        if entry.tally == "visits":
            fields = _named(fields, patient)
        else:
            is_sound = own and len(named[entry.tally, own]) == 1
            content = [] if is_sound else [fields.get(name) for name in ("code", "time", "value")]
            fields = fields | {"id": identity(entry.tally, patient, own, *content)}
        yield entry._replace(fields=fields)
