"""A timeline as a FHIR R4 bundle.

A reader must not take a guess for a fact. So what was read from a note is tagged and unconfirmed, and a
claim that its kind of resource cannot make, such as a relative's illness, goes into a Basic resource.
Each coded event is a resource of its own, and an extension keeps whatever `import` would not read from it.
"""

import re
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import time
from html import escape
from typing import Any

from chronotale.core.records import (
    Assertion,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    Patient,
)
from chronotale.core.timeline import Basis, Item, Timing
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.export.fhir_extension import with_extension
from chronotale.pipelines.export.fhir_values import (
    coding,
    concept,
    date,
    date_time,
    instant,
    our_uri,
    period,
    quantity,
    stated,
    term,
    when,
)
from chronotale.pipelines.formats.xmltext import blanked

_END_OF_DAY = time(23, 59, 59)
_CLASSES = {
    EncounterKind.INPATIENT: "IMP",
    EncounterKind.INTENSIVE_CARE: "ACUTE",
    EncounterKind.EMERGENCY: "EMER",
    EncounterKind.OUTPATIENT: "AMB",
}
_DRUG_STATUSES = {
    DrugStatus.ACTIVE: "active",
    DrugStatus.HELD: "on-hold",
    DrugStatus.STOPPED: "stopped",
    DrugStatus.COMPLETED: "completed",
    DrugStatus.INPATIENT_ONLY: "completed",
    DrugStatus.UNKNOWN: "unknown",
}
# What each kind of resource can say of a thing that did not simply happen.
_DOUBTS = {
    EventKind.PROBLEM: {Assertion.NEGATED: "refuted", Assertion.POSSIBLE: "provisional"},
    EventKind.MEDICATION: {Assertion.NEGATED: "not-taken", Assertion.PLANNED: "intended"},
    EventKind.PROCEDURE: {Assertion.NEGATED: "not-done"},
}


def bundle(source: str, patient: Patient, items: Sequence[Item]) -> Json:
    """The same timeline always gives the same bundle."""

    def address(*names: str) -> str:
        return uuid.uuid5(uuid.NAMESPACE_URL, our_uri(source, patient.id, *names)).urn

    subject = {"reference": address()}
    stays = {item.stay.id: {"reference": address("stay", item.stay.id)} for item in items if item.stay}
    entries = [_entry(address(), patient.id, _patient(source, patient), patient)]
    seen: Counter[tuple[str, ...]] = Counter()
    for item in _one_by_one(items):
        resource = _resource(item, subject)
        if item.stay:
            resource["identifier"] = [{"system": our_uri("source", source), "value": item.stay.id}]
            resource["partOf"] = stays.get(item.stay.part_of or "")
        elif item.coded and resource["resourceType"] not in ("Basic", "Encounter"):
            name = "context" if resource["resourceType"] == "MedicationStatement" else "encounter"
            resource[name] = stays.get(item.coded[0].encounter_id or "")
        resource |= {"meta": _meta(item, patient), "text": _narrative(item)}
        # A fact keeps its address from one export to the next, even if its value is corrected.
        names = (item.coded[0].code.code if item.coded else item.label, str(item.earliest))
        seen[names] += 1
        url = address("stay", item.stay.id) if item.stay else address("item", *names, str(seen[names]))
        entries.append(
            _entry(
                url, item.stay.id if item.stay else "", resource, item.stay or next(iter(item.coded), None)
            )
        )
    return {"resourceType": "Bundle", "type": "collection", "entry": entries}


def _one_by_one(items: Sequence[Item]) -> Iterator[Item]:
    """A diagnosis that was billed three times is one item, and three facts."""
    for item in items:
        if len(item.coded) < 2:
            yield item
        else:
            for event in item.coded:
                yield item._replace(coded=(event,), earliest=event.time.start if event.time else None)


def _entry(url: str, source_id: str, resource: Json, record: Patient | Encounter | CodedEvent | None) -> Json:
    fits = re.fullmatch(r"[A-Za-z0-9.-]{1,64}", source_id)
    head = {"resourceType": resource["resourceType"], "id": source_id if fits else url.rpartition(":")[2]}
    pruned = _without_blanks(head | resource)
    return {"fullUrl": url, "resource": with_extension(pruned, record) if record else pruned}


def _patient(source: str, patient: Patient) -> Json:
    return {
        "resourceType": "Patient",
        "meta": {
            "security": _test_label(patient),
            "tag": [{"system": our_uri("basis"), "code": Basis.CODED}],
        },
        "identifier": [
            {"system": our_uri("source", source), "value": patient.id},
            patient.mrn and {"type": concept("v2-0203", "MR"), "value": patient.mrn},
        ],
        "name": [{"text": patient.name}],
        "gender": patient.sex,
        "birthDate": date(patient.born),
        "deceasedDateTime": date_time(patient.died),
    }


def _resource(item: Item, subject: Json) -> Json:
    if item.assertion is Assertion.ALLERGY:
        return _allergy(item) | {"patient": subject}
    doubt = _DOUBTS.get(item.kind, {}).get(item.assertion)
    if not (item.assertion.happened or doubt):
        claim = f"{item.assertion.replace('_', ' ')} {item.kind}: {item.label}"
        return {"resourceType": "Basic", "code": {"text": claim}, "subject": subject}
    match item.kind:
        case EventKind.PROBLEM:
            resource = _condition(item, doubt)
        case EventKind.MEDICATION:
            resource = _medication(item, doubt)
        case EventKind.PROCEDURE:
            resource = _procedure(item, doubt)
        case EventKind.ENCOUNTER:
            resource = _encounter(item)
        case _:
            resource = _observation(item)
    return resource | {"subject": subject}


def _condition(item: Item, doubt: str | None) -> Json:
    start, end = stated(item)
    if start:
        times = {"onsetDateTime": date_time(start), "abatementDateTime": date_time(end)}
    elif item.timing is Timing.AT and not item.conflict:
        times = when(item, "onset")
    else:
        times = {}
    return {
        "resourceType": "Condition",
        "clinicalStatus": concept("condition-clinical", "resolved" if end and start else None),
        "verificationStatus": concept("condition-ver-status", doubt or _verification(item)),
        "category": [
            concept("condition-category", "encounter-diagnosis" if item.timing is Timing.CODED else None)
        ],
        "code": _code(item),
        "recordedDate": _recorded(item),
        **times,
    }


def _allergy(item: Item) -> Json:
    has_ended = item.coded and item.coded[-1].end
    return {
        "resourceType": "AllergyIntolerance",
        "clinicalStatus": concept("allergyintolerance-clinical", "inactive" if has_ended else "active"),
        "verificationStatus": concept("allergyintolerance-verification", _verification(item)),
        "code": _code(item),
        "onsetDateTime": date_time(item.coded[0].time) if item.coded else None,
        "recordedDate": _recorded(item),
        "reaction": [{"manifestation": [{"text": event.text}]} for event in item.coded],
    }


def _medication(item: Item, doubt: str | None) -> Json:
    ran_out = item.status is DrugStatus.STOPPED and any(e.status is DrugStatus.COMPLETED for e in item.coded)
    return {
        "resourceType": "MedicationStatement",
        "status": doubt
        or _DRUG_STATUSES[DrugStatus.COMPLETED if ran_out else item.status or DrugStatus.UNKNOWN],
        "statusReason": [{"text": event.reason} for event in item.coded],
        "dateAsserted": _recorded(item),
        "medicationCodeableConcept": _code(item),
        "dosage": [{"text": event.text} for event in item.coded[-1:]],
        **when(item, "effective"),
    }


def _procedure(item: Item, doubt: str | None) -> Json:
    status = doubt or ("unknown" if item.basis is Basis.READ else "completed")
    return {"resourceType": "Procedure", "status": status, "code": _code(item), **when(item, "performed")}


def _encounter(item: Item) -> Json:
    kind = _CLASSES.get(item.stay.kind) if item.stay else None
    died = item.stay and item.stay.ended_in_death
    return {
        "resourceType": "Encounter",
        "status": "finished" if item.stay and item.stay.end else "unknown",
        "class": term("v3-ActCode", kind) if kind else term("v3-NullFlavor", "UNK"),
        "type": [_code(item)],
        "period": period(item),
        "hospitalization": {
            "dischargeDisposition": concept("discharge-disposition", "exp" if died else None)
        },
    }


def _observation(item: Item) -> Json:
    resource = {
        "resourceType": "Observation",
        "status": "unknown",
        "code": _code(item),
        **when(item, "effective"),
    }
    if not item.coded:
        return resource
    result = item.coded[-1]
    return resource | {
        "status": "final",
        "issued": instant(result.known_since),
        "valueQuantity": quantity(result.value, result.unit),
        "valueString": result.text if result.value is None else None,
        "referenceRange": [
            {"low": quantity(result.low, result.unit), "high": quantity(result.high, result.unit)}
        ],
    }


def _code(item: Item) -> Json:
    codes = dict.fromkeys(event.code for event in item.coded)
    return {
        "coding": list(map(coding, codes)),
        "text": next((c.description for c in codes), "") or item.label,
    }


def _verification(item: Item) -> str | None:
    return {Basis.READ: "unconfirmed", Basis.CONFIRMED: "confirmed"}.get(item.basis)


def _recorded(item: Item) -> str | None:
    """When it became known. One that is known as a day ends was recorded on that day."""
    known = item.coded[0].known_since if item.coded else None
    return known.date().isoformat() if known and known.time() == _END_OF_DAY else instant(known)


def _meta(item: Item, patient: Patient) -> Json:
    restricted = [term("v3-Confidentiality", "R")] if item.sensitive else []
    tags = {"basis": item.basis, "assertion": item.assertion}
    return {
        "security": restricted + _test_label(patient),
        "tag": [{"system": our_uri(name), "code": code} for name, code in tags.items()],
    }


def _test_label(patient: Patient) -> list[Json]:
    return [term("v3-ActReason", "HTEST")] if patient.synthetic else []


def _narrative(item: Item) -> Json:
    """All that the timeline shows, for the times and the grounds that no element can hold."""
    claims = [claim.replace("_", " ") for claim in (item.assertion, item.status, item.change) if claim]
    lines = [f"{item.label} ({', '.join(claims)}): {item.when}"]
    lines += [
        f'Note {source.note_id}: "{source.mention.text}", {source.mention.why}' for source in item.sources
    ]
    paragraphs = "".join(f"<p>{escape(blanked(line), quote=False)}</p>" for line in lines)
    return {"status": "generated", "div": f'<div xmlns="http://www.w3.org/1999/xhtml">{paragraphs}</div>'}


def _without_blanks(value: Any) -> Any:
    """FHIR allows no null, and no empty text, list or object."""
    if isinstance(value, dict):
        return {
            key: kept for key, part in value.items() if (kept := _without_blanks(part)) is not None
        } or None
    if isinstance(value, list):
        return [kept for part in value if (kept := _without_blanks(part)) is not None] or None
    return blanked(value).strip() or None if isinstance(value, str) else value
