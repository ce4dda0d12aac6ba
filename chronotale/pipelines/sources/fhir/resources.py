"""Converts each type of FHIR resource to records of text fields."""

from collections.abc import Callable, Iterator

from chronotale.core.records import CODE_STATUS, Assertion, DrugStatus, EncounterKind, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import TARGET
from chronotale.pipelines.sources.fhir.values import (
    Fields,
    UnusableError,
    attached_text,
    coded,
    codes_in,
    dose,
    first,
    in_words,
    result,
    target_id,
    timed,
    words_for,
)

FieldRecords = Iterator[tuple[str, Fields]]

_IN_ERROR = "entered-in-error"
_RETRACTED = "This note was entered in error."
_CLASSES = {
    code: kind
    for kind, codes in {
        EncounterKind.INPATIENT: "IMP ACUTE NONAC SS OBSENC",
        EncounterKind.EMERGENCY: "EMER",
        EncounterKind.OUTPATIENT: "AMB VR HH",
    }.items()
    for code in codes.split()
}
_ASSERTIONS = {
    status: assertion
    for assertion, statuses in {
        Assertion.NEGATED: "refuted not-done not-taken cancelled declined",
        Assertion.POSSIBLE: "unconfirmed provisional differential",
        Assertion.PLANNED: "preparation draft intended registered proposal plan",
    }.items()
    for status in statuses.split()
}
_DRUG_STATUSES = {
    "active": DrugStatus.ACTIVE,
    "on-hold": DrugStatus.HELD,
    "stopped": DrugStatus.STOPPED,
    "completed": DrugStatus.STOPPED,
}
_NO_KNOWN_ALLERGY = {"716186003", "409137002", "429625007", "428607008"}
_CODE_STATUSES = {"304251008", "304252001", "304253006", "75320-2"}


def _event(resource: Json, kind: EventKind, concept: Json | None, **fields: object) -> tuple[str, Fields]:
    verified = resource.get("verificationStatus")
    statuses = {resource.get("status"), resource.get("intent"), *codes_in(verified)}
    statuses.add((words_for(verified) or "").lower().replace(" ", "-"))
    common: Fields = {
        "patient_id": _patient_id(resource),
        "encounter_id": target_id(resource.get("encounter"), resource.get("context")),
        "kind": kind,
        "withdrawn": _IN_ERROR in statuses,
        "assertion": next((_ASSERTIONS[status] for status in _ASSERTIONS if status in statuses), None),
    }
    record = common | coded(concept) | fields
    if codes_in(concept) & _CODE_STATUSES:
        status = {"system": CODE_STATUS, "code": "code_status", "description": "Code status"}
        record |= status | {"kind": EventKind.OTHER, "text": record.get("text") or record["description"]}
    return "events", record


def _patient_id(resource: Json) -> str | None:
    return target_id(resource.get("subject"), resource.get("patient"))


def _patient(resource: Json) -> FieldRecords:
    name = first(
        sorted(
            resource.get("name", []), key=lambda each: each.get("use", "usual") not in ("official", "usual")
        )
    )
    parts = [*name.get("given", []), name.get("family")]
    yield (
        "patients",
        {
            "patient_id": resource.get("id"),
            "name": " ".join(filter(None, parts)) or name.get("text"),
            "sex": resource.get("gender"),
            "born": resource.get("birthDate"),
            "died": resource.get("deceasedDateTime"),
            "synthetic": any("synthea" in each.get("system", "") for each in resource.get("identifier", [])),
        },
    )
    if resource.get("deceasedBoolean"):
        code = {"coding": [{"system": "SNOMED", "code": "419099009", "display": "Dead (date not recorded)"}]}
        yield _event({}, EventKind.OTHER, code, patient_id=resource.get("id"))


def _encounter(resource: Json) -> FieldRecords:
    if (status := resource.get("status")) in ("cancelled", "planned"):
        raise UnusableError(f"its status is {status}")
    period, outcome = (
        resource.get("period", {}),
        resource.get("hospitalization", {}).get("dischargeDisposition"),
    )
    about = [words_for(first(resource.get(name))) for name in ("type", "reasonCode")]
    yield (
        "encounters",
        {
            "patient_id": _patient_id(resource),
            "id": resource.get("id"),
            "withdrawn": status == _IN_ERROR,
            "part_of": target_id(resource.get("partOf")),
            "kind": _CLASSES.get(resource.get("class", {}).get("code"), EncounterKind.OTHER),
            "start": period.get("start"),
            "end": period.get("end"),
            "description": ": ".join(filter(None, about)),
            "ended_in_death": bool(codes_in(outcome) & {"exp", "20"}),
        },
    )


def _condition(resource: Json) -> FieldRecords:
    recorded, ended = resource.get("recordedDate"), timed(resource, "abatement")
    onset = in_words(resource, "onset")  # which says that it did not begin when it was recorded
    event = _event(
        resource,
        EventKind.PROBLEM,
        resource.get("code"),
        time=timed(resource, "onset")["time"] or (None if onset else recorded),
        text=onset and f"onset {onset}",
        end=ended["end"] or ended["time"],
        known=recorded,
    )
    if (
        codes_in(resource.get("clinicalStatus")) & {"resolved", "inactive", "remission"}
        and not event[1]["end"]
    ):
        event[1]["assertion"] = event[1]["assertion"] or Assertion.HISTORICAL
    yield event


def _procedure(resource: Json) -> FieldRecords:
    yield _event(
        resource,
        EventKind.PROCEDURE,
        resource.get("code"),
        **timed(resource, "performed"),
        text=in_words(resource, "performed"),
    )


def _immunization(resource: Json) -> FieldRecords:
    times = timed(resource, "occurrence") | {"known": resource.get("recorded")}
    yield _event(resource, EventKind.PROCEDURE, resource.get("vaccineCode"), **times)


def _allergy(resource: Json) -> FieldRecords:
    recorded, concept = resource.get("recordedDate"), resource.get("code")
    signs = [
        words_for(sign) for each in resource.get("reaction", []) for sign in each.get("manifestation", [])
    ]
    kind, fields = _event(
        resource,
        EventKind.MEDICATION if "medication" in resource.get("category", []) else EventKind.PROBLEM,
        concept or first(resource.get("reaction")).get("substance"),
        time=timed(resource, "onset")["time"] or recorded,
        known=recorded,
        text=", ".join(filter(None, signs)),
    )
    if over := codes_in(resource.get("clinicalStatus")) & {"resolved", "inactive"}:
        fields["text"] = ", ".join(filter(None, [fields["text"], *over]))
    if codes_in(concept) & _NO_KNOWN_ALLERGY:
        fields["kind"] = EventKind.OTHER
    elif fields["assertion"] is not Assertion.NEGATED:  # one that is only suspected still warns
        fields["assertion"] = Assertion.ALLERGY
    yield kind, fields


def _observation(resource: Json) -> FieldRecords:
    times = timed(resource, "effective") | {"known": resource.get("issued")}
    times["time"] = times["time"] or times["known"]
    parts = resource.get("component", [])
    has_value = any(key.startswith("value") for key in resource)
    for part in [resource, *parts] if has_value or not parts else parts:
        yield _event(resource, EventKind.TEST, part.get("code"), **times, **result(part))


def _drug(resource: Json, status: DrugStatus | None, dosage: Json, **times: object) -> tuple[str, Fields]:
    reference = resource.get("medicationReference", {})
    concept = resource.get("medicationCodeableConcept") or reference.get(TARGET, {}).get("code")
    concept = concept or first(reference.get(TARGET, {}).get("ingredient")).get("itemCodeableConcept")
    if not concept and not reference.get("display"):
        raise UnusableError("the Medication that it refers to is not in the input, or names no drug")
    categories = resource.get("category", [])
    if "inpatient" in codes_in(*(categories if isinstance(categories, list) else [categories])):
        status = DrugStatus.INPATIENT_ONLY
    kind, fields = _event(
        resource, EventKind.MEDICATION, concept or {"text": reference["display"]}, text=dose(dosage), **times
    )
    if resource.get("doNotPerform"):
        fields["assertion"] = Assertion.NEGATED
    return kind, fields | {"status": status}


def _request(resource: Json) -> FieldRecords:
    dosage, written = first(resource.get("dosageInstruction")), resource.get("authoredOn")
    bounds = timed(dosage.get("timing", {}).get("repeat", {}), "bounds")
    status = _DRUG_STATUSES.get(resource.get("status", ""), DrugStatus.UNKNOWN)
    yield _drug(resource, status, dosage, time=bounds["time"] or written, end=bounds["end"], known=written)


def _statement(resource: Json) -> FieldRecords:
    times, said = timed(resource, "effective"), resource.get("dateAsserted")
    status = _DRUG_STATUSES.get(resource.get("status", ""), DrugStatus.UNKNOWN)
    yield _drug(
        resource,
        status,
        first(resource.get("dosage")),
        time=times["time"] or said,
        end=times["end"],
        known=said,
    )


def _administration(resource: Json) -> FieldRecords:
    """A dose that was given says nothing of the next, and neither does a dispense."""
    times = timed(resource, "effective")
    end = times["end"] or (times["time"] if resource.get("status") == "completed" else None)
    yield _drug(resource, DrugStatus.UNKNOWN, resource.get("dosage", {}), time=times["time"], end=end)


def _dispense(resource: Json) -> FieldRecords:
    time = resource.get("whenHandedOver") or resource.get("whenPrepared")
    yield _drug(resource, DrugStatus.UNKNOWN, first(resource.get("dosageInstruction")), time=time)


def _note(resource: Json, text: str, **fields: object) -> tuple[str, Fields]:
    return "notes", {"patient_id": _patient_id(resource), "id": resource.get("id"), "text": text, **fields}


def _document(resource: Json) -> FieldRecords:
    if _IN_ERROR in (resource.get("status"), resource.get("docStatus")):
        yield _note(resource, _RETRACTED, withdrawn=True)
        return
    attachments, context = (
        [each["attachment"] for each in resource.get("content", [])],
        resource.get("context", {}),
    )
    yield _note(
        resource,
        attached_text(attachments),
        title=words_for(resource.get("type")) or resource.get("description"),
        encounter_id=target_id(*context.get("encounter", [])),
        note_time=resource.get("date")
        or first(attachments).get("creation")
        or context.get("period", {}).get("start"),
    )


def _report(resource: Json) -> FieldRecords:
    """A note if it has words. A bare panel is a test, whose results are Observations of their own."""
    times = timed(resource, "effective") | {"known": resource.get("issued")}
    try:
        text = attached_text(resource.get("presentedForm", []))
    except UnusableError:
        if not (text := resource.get("conclusion", "")) and resource.get("presentedForm"):
            raise
    if not text:
        yield _event(resource, EventKind.TEST, resource.get("code"), **times)
    elif resource.get("status") == _IN_ERROR:
        yield _note(resource, _RETRACTED, withdrawn=True)
    else:
        title, stay = words_for(resource.get("code")), target_id(resource.get("encounter"))
        yield _note(resource, text, title=title, encounter_id=stay, note_time=times["known"] or times["time"])


READERS: dict[str, Callable[[Json], FieldRecords]] = {
    "Patient": _patient,
    "Encounter": _encounter,
    "Condition": _condition,
    "Procedure": _procedure,
    "Immunization": _immunization,
    "AllergyIntolerance": _allergy,
    "Observation": _observation,
    "MedicationRequest": _request,
    "MedicationStatement": _statement,
    "MedicationAdministration": _administration,
    "MedicationDispense": _dispense,
    "DocumentReference": _document,
    "DiagnosticReport": _report,
}
