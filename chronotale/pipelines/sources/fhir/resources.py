"""Converts each type of FHIR resource to records of text fields."""

import html
from collections.abc import Callable, Iterator
from contextlib import suppress

from chronotale.core.concepts.absences import is_absence
from chronotale.core.records import UNDATED_DEATH, Assertion, EncounterKind, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir import drugs
from chronotale.pipelines.sources.fhir.directives import code_status
from chronotale.pipelines.sources.fhir.entries import DELETED, TARGET
from chronotale.pipelines.sources.fhir.extensions import exported_fields, is_ours, with_exported_fields
from chronotale.pipelines.sources.fhir.statements import (
    IN_ERROR,
    FieldRecords,
    event,
    identity,
    is_complete,
    is_withdrawn,
    patient_id,
    statuses,
    statuses_in,
    version,
)
from chronotale.pipelines.sources.fhir.values import (
    Fields,
    UnusableError,
    attached_text,
    coded,
    codes_in,
    first,
    in_words,
    listed,
    narrative,
    result,
    target_id,
    timed,
    words_for,
)

_CLASSES = {
    EncounterKind.INPATIENT: "IMP ACUTE NONAC SS OBSENC I IP",
    EncounterKind.EMERGENCY: "EMER E ED ER",
    EncounterKind.OUTPATIENT: "AMB VR HH FLD O OP",
}
# A site's own classes, by their words. The first that fits is taken.
_CLASS_WORDS = {
    EncounterKind.INTENSIVE_CARE: ("intensive care", "critical care", "icu"),
    EncounterKind.INPATIENT: (
        "inpatient",
        "in-patient",
        "hospital admission",
        "hospitalization",
        "observation",
    ),
    EncounterKind.EMERGENCY: ("emergency", "a&e"),
    EncounterKind.OUTPATIENT: (
        "outpatient",
        "out-patient",
        "ambulatory",
        "office",
        "clinic",
        "virtual",
        "tele",
    ),
}
_FINAL_DIAGNOSES = {"DD", "billing", "final"}
_ANY_ALLERGEN = {"416098002", "419199007", "414285001", "420134006", "418038007", "419511003", "609328004"}
_ALLERGY_LISTS = {"48765-2", "52472-8", "allergies"}
_OVER = {"resolved", "inactive", "remission"}
_KINDS_OF_RECORD = {
    "Encounter": ["encounters"],
    "DocumentReference": ["notes"],
    "Composition": ["notes"],
    "DiagnosticReport": ["events", "notes"],
}


def is_read(resource: Json) -> bool:
    """Of some types, only the resources about code status or allergies are."""
    kind = resource.get("resourceType", "")
    if kind not in _WANTED or is_withdrawn(resource):
        return kind in _READERS and not (kind == "Patient" and DELETED in resource)
    return bool(_WANTED[kind](resource))


def records_of(resource: Json) -> list[tuple[str, Fields]]:
    if resource.get("modifierExtension"):
        url = first(resource["modifierExtension"]).get("url")
        raise UnusableError(f"its meaning is changed by an extension that Chronotale does not know, {url}")
    read: Callable[[Json], FieldRecords] = (
        _retractions if is_withdrawn(resource) else _READERS[resource["resourceType"]]
    )
    if resource["resourceType"] == "Encounter" and "code" in exported_fields(resource):
        read = _basic  # an event that tells of a visit, and no stay
    records = [(kind, version(resource) | fields) for kind, fields in read(resource)]
    return with_exported_fields(resource, records) if is_ours(resource) else records


def _retractions(resource: Json) -> FieldRecords:
    """With what content is left, by which a copy that was stored without its id is found."""
    content: dict[str, Fields] = {}
    if DELETED not in resource:
        with suppress(UnusableError):
            content = dict(reversed(list(_READERS[resource["resourceType"]](resource))))
    for kind in _KINDS_OF_RECORD.get(resource["resourceType"], ["events"]):
        named = content.get(kind, {}) | identity(resource) if kind == "events" else {"id": _own_id(resource)}
        yield kind, named | {"patient_id": patient_id(resource), "withdrawn": True}


def _own_id(resource: Json) -> str | None:
    """A Composition may have the id of its DocumentReference, and a report the number of an unrelated one."""
    id_: str | None = resource.get("id")
    kind = resource["resourceType"]
    may_clash = kind == "Composition" or (kind == "DiagnosticReport" and str(id_).isdigit())
    return f"{kind}/{id_}" if id_ and may_clash else id_


def _patient(resource: Json) -> FieldRecords:
    id_, links = resource.get("id"), resource.get("link", [])
    name: Json = min(resource.get("name") or [{}], key=_by_use)
    parts = [*name.get("given", []), name.get("family")]
    identifiers = sorted(resource.get("identifier", []), key=_by_use)
    labels = {each.get("code") for each in resource.get("meta", {}).get("security", [])}
    yield (
        "patients",
        {
            "patient_id": id_,
            "name": " ".join(filter(None, parts)) or name.get("text"),
            "sex": resource.get("gender"),
            "born": resource.get("birthDate"),
            "died": resource.get("deceasedDateTime"),
            "synthetic": "HTEST" in labels
            or any("synthea" in each.get("system", "") for each in identifiers),
            "mrn": next((each.get("value") for each in identifiers if _is_mrn(each)), None),
            "replaced_by": target_id(*(each["other"] for each in links if each.get("type") == "replaced-by")),
            "complete": is_complete(resource),
        },
    )
    for link in (each for each in links if each.get("type") == "replaces"):
        yield "patients", {"patient_id": target_id(link["other"]), "replaced_by": id_, "changed": None}
    death = {"patient_id": id_, "id": f"Patient/{id_}"}
    if resource.get("deceasedBoolean"):
        code = {
            "system": UNDATED_DEATH.system,
            "code": UNDATED_DEATH.code,
            "description": UNDATED_DEATH.description,
        }
        yield "events", death | code | {"kind": EventKind.OTHER, "known": version(resource)["changed"]}
    elif "deceasedBoolean" in resource or _was_revised(resource):
        yield "events", death | {"withdrawn": True}


def _was_revised(resource: Json) -> bool:
    return version(resource)["revision"] not in (None, "1")


def _by_use(name_or_identifier: Json) -> tuple[bool, bool]:
    use = name_or_identifier.get("use", "usual")
    return use in ("old", "maiden"), use not in ("official", "usual")


def _is_mrn(identifier: Json) -> bool:
    words = (words_for(identifier.get("type")) or "").lower()
    return "MR" in codes_in(identifier.get("type")) or words in ("mrn", "medical record number")


def _encounter(resource: Json) -> FieldRecords:
    own = {"patient_id": patient_id(resource), "id": resource.get("id")}
    if (status := resource.get("status")) == "planned":
        raise UnusableError("its status is planned")
    if status == "cancelled":
        yield "encounters", own | {"withdrawn": True}
        return
    period, outcome = (
        resource.get("period", {}),
        resource.get("hospitalization", {}).get("dischargeDisposition"),
    )
    about = [words_for(first(resource.get(name))) for name in ("type", "reasonCode")]
    died = codes_in(outcome) & {"exp", "20"} or (words_for(outcome) or "").lower() in (
        "expired",
        "died",
        "deceased",
    )
    yield (
        "encounters",
        own
        | {
            "part_of": target_id(resource.get("partOf")),
            "kind": _class(resource),
            "start": period.get("start"),
            "end": period.get("end"),
            "description": _diagnosis(resource) or ": ".join(filter(None, about)),
            "ended_in_death": bool(died),
            "complete": is_complete(resource),
        },
    )


def _class(resource: Json) -> EncounterKind:
    coding = resource.get("class") or {}
    is_hl7s = "hl7.org" in coding.get("system", "hl7.org")
    if is_hl7s and (kinds := [k for k, codes in _CLASSES.items() if coding.get("code") in codes.split()]):
        return kinds[0]
    for words in (coding.get("display"), coding.get("code"), *map(words_for, resource.get("type", []))):
        for kind, codes in _CLASSES.items():
            if any(len(word) > 1 and word in codes.split() for word in (words or "").split()):
                return kind
        for kind, names in _CLASS_WORDS.items():
            if any(f" {name}" in f" {words}".lower() for name in names):
                return kind
    return EncounterKind.OTHER


def _diagnosis(resource: Json) -> str | None:
    """What the stay was for: the first in rank, and what was found rather than suspected or a comorbidity."""
    ranked = sorted(
        resource.get("diagnosis", []),
        key=lambda each: (
            each.get("rank", float("inf")),
            not codes_in(each.get("use")) & _FINAL_DIAGNOSES,
            "CM" in codes_in(each.get("use")),
        ),
    )
    for reference in (*(each.get("condition", {}) for each in ranked), *resource.get("reasonReference", [])):
        condition = reference.get(TARGET, {})
        name = coded(condition.get("code"))["description"] or reference.get("display")
        if name and not statuses(condition) & {IN_ERROR, "refuted"}:
            return str(name)
    return None


def _condition(resource: Json) -> FieldRecords:
    recorded, ended = (
        resource.get("recordedDate") or resource.get("assertedDate"),
        timed(resource, "abatement"),
    )
    onset = in_words(resource, "onset")  # which says that it did not begin when it was recorded
    kind, fields = event(
        resource,
        EventKind.PROBLEM,
        resource.get("code"),
        time=timed(resource, "onset")["time"] or (None if onset else recorded),
        text=onset and f"onset {onset}",
        end=ended["end"] or ended["time"],
        known=recorded,
    )
    is_over = statuses_in(resource.get("clinicalStatus")) & _OVER or in_words(resource, "abatement")
    if is_over and not fields["end"]:
        over = Assertion.NEGATED if code_status(resource) else Assertion.HISTORICAL  # an order is lifted
        fields["assertion"] = fields["assertion"] or over
    yield kind, fields


def _family_history(resource: Json) -> FieldRecords:
    for condition in resource["condition"]:
        yield event(
            resource,
            EventKind.PROBLEM,
            condition.get("code"),
            assertion=Assertion.SOMEONE_ELSE,
            known=resource.get("date"),
            text=", ".join(
                filter(None, [words_for(resource.get("relationship")), in_words(condition, "onset")])
            ),
        )


def _procedure(resource: Json) -> FieldRecords:
    times = timed(resource, "performed")
    yield event(
        resource, EventKind.PROCEDURE, resource.get("code"), **times, text=in_words(resource, "performed")
    )


def _immunization(resource: Json) -> FieldRecords:
    times = timed(resource, "occurrence") | {"known": resource.get("recorded")}
    yield event(
        resource,
        EventKind.PROCEDURE,
        resource.get("vaccineCode"),
        **times,
        text=in_words(resource, "occurrence"),
    )


def _allergy(resource: Json) -> FieldRecords:
    """One that is only suspected still warns. One that is inactive or resolved is no longer a risk."""
    recorded, reactions = resource.get("recordedDate"), resource.get("reaction", [])
    concept, substances = (
        resource.get("code"),
        [each["substance"] for each in reactions if "substance" in each],
    )
    if codes_in(concept) & _ANY_ALLERGEN and not substances:
        concept = {"text": concept["text"]} if concept and concept.get("text") else concept
    allergens = substances if substances and (not concept or codes_in(concept) & _ANY_ALLERGEN) else [concept]
    signs = [words_for(sign) for each in reactions for sign in each.get("manifestation", [])]
    signs = list(filter(None, signs)) or [each.get("description") for each in reactions]
    if onset := in_words(resource, "onset"):
        signs.append(f"onset {onset}")
    over = sorted(statuses_in(resource.get("clinicalStatus")) & _OVER)
    for allergen in allergens:
        kind, fields = event(
            resource,
            EventKind.MEDICATION if "medication" in resource.get("category", []) else EventKind.PROBLEM,
            allergen,
            time=timed(resource, "onset")["time"] or recorded,
            known=recorded,
            text=", ".join(dict.fromkeys(filter(None, signs))),
        )
        is_refuted = fields["assertion"] is Assertion.NEGATED
        if is_absence(fields["code"], fields["description"]):
            fields["withdrawn"] = is_refuted or bool(over)
        elif is_refuted or over:  # neither says anything of whether the drug is taken
            words = ", ".join(filter(None, ["allergy", fields["text"], "refuted" if is_refuted else over[0]]))
            fields |= {
                "kind": EventKind.OTHER,
                "assertion": fields["assertion"] if is_refuted else Assertion.HISTORICAL,
                "text": words,
            }
        else:
            fields["assertion"] = Assertion.ALLERGY
        yield kind, fields


def _says_no_allergies(resource: Json) -> bool:
    is_empty = "nilknown" in codes_in(resource.get("emptyReason")) and resource.get("status") != "retired"
    return is_empty and bool(codes_in(resource.get("code")) & _ALLERGY_LISTS)


def _empty_list(resource: Json) -> FieldRecords:
    yield event(resource, EventKind.OTHER, {"text": "No known allergies"}, time=resource.get("date"))


def _observation(resource: Json) -> FieldRecords:
    times = timed(resource, "effective") | {"known": resource.get("issued")}
    times["time"] = times["time"] or times["known"]
    if directive := code_status(resource):
        yield event(resource, EventKind.OTHER, None, **times | directive)
        return
    # A focus that is a person, such as a fetus or a relative, is whom it was observed in.
    others = [
        each
        for each in resource.get("focus", [])
        if each.get("reference") != resource["subject"].get("reference")
    ]
    if any(name in each.get("reference", "") for each in others for name in ("Patient/", "RelatedPerson/")):
        times["assertion"] = Assertion.SOMEONE_ELSE
    parts = resource.get("component", [])
    has_value = any(key.startswith("value") for key in resource)
    for part in [resource, *parts] if has_value or not parts else parts:
        yield event(resource, EventKind.TEST, part.get("code"), **times, **result(part))


def _directive(resource: Json) -> FieldRecords:
    written = resource.get("dateTime") or resource.get("authoredOn")
    period = resource.get("provision", {}).get("period") or resource.get("period") or {}
    times = timed(resource, "occurrence")
    times = {
        "time": period.get("start") or times["time"] or written,
        "end": period.get("end") or times["end"],
    }
    yield event(resource, EventKind.OTHER, None, **times, known=written, **code_status(resource) or {})


def _note(resource: Json, **fields: object) -> tuple[str, Fields]:
    return "notes", {"patient_id": patient_id(resource), "id": _own_id(resource), **fields}


def _document(resource: Json) -> FieldRecords:
    attachments = [each["attachment"] for each in resource.get("content", [])]
    context = resource.get("context", {})
    is_superseded, stay = resource.get("status") == "superseded", target_id(*listed(context.get("encounter")))
    if is_withdrawn(resource) or (is_superseded and (_was_revised(resource) or not stay)):
        yield _note(resource, withdrawn=True)
        return
    yield _note(
        resource,
        text=attached_text(attachments),
        title=words_for(resource.get("type")) or resource.get("description"),
        withdrawn=is_superseded,  # but see `notes.py`
        encounter_id=stay,
        note_time=resource.get("date")
        or first(attachments).get("creation")
        or (context.get("period") or resource.get("period", {})).get("start"),
    )
    for relation in resource.get("relatesTo", []):
        replaced = target_id(relation.get("target"))
        if relation.get("code") == "replaces" and replaced not in (None, resource.get("id")):
            # Said twice: from when it was replaced, and whatever else this export says of it.
            for changed in {version(resource)["changed"] or resource.get("date"), None}:
                yield _note(resource, id=replaced, withdrawn=True, changed=changed, revision=None)


def _composition(resource: Json) -> FieldRecords:
    yield _note(
        resource,
        text=narrative("".join(_sections(resource)) or resource.get("text", {}).get("div", "")),
        title=resource.get("title") or words_for(resource.get("type")),
        encounter_id=target_id(resource.get("encounter")),
        note_time=resource.get("date"),
    )


def _sections(holder: Json) -> Iterator[str]:
    for section in holder.get("section", []):
        if body := section.get("text", {}).get("div", "") + "".join(_sections(section)):
            yield f"<h2>{html.escape(section.get('title', ''))}</h2>{body}"


def _report(resource: Json) -> FieldRecords:
    """A note if it has words. A bare panel is a test, whose results are Observations of their own."""
    times = timed(resource, "effective") | {"known": resource.get("issued")}
    try:
        text = attached_text(resource.get("presentedForm", []))
    except UnusableError:
        if not (text := resource.get("conclusion", "")) and resource.get("presentedForm"):
            raise
    if text:
        title, stay = words_for(resource.get("code")), target_id(resource.get("encounter"))
        yield _note(
            resource, text=text, title=title, encounter_id=stay, note_time=times["known"] or times["time"]
        )
    else:
        found = ", ".join(filter(None, map(words_for, resource.get("conclusionCode", []))))
        yield event(resource, EventKind.TEST, resource.get("code"), **times, text=found)
    inherited = {
        name: value
        for name, value in resource.items()
        if name.startswith(("effective", "issued", "encounter"))
    }
    for each in resource.get("contained", []):
        if each.get("resourceType") == "Observation" and not is_withdrawn(each):
            results = _observation(inherited | each | {"subject": resource.get("subject")})
            yield from ((kind, fields | identity(resource)) for kind, fields in results)


def _basic(resource: Json) -> FieldRecords:
    yield event(resource, EventKind.OTHER, resource.get("code"))


_READERS: dict[str, Callable[[Json], FieldRecords]] = {
    "Patient": _patient,
    "Encounter": _encounter,
    "Condition": _condition,
    "FamilyMemberHistory": _family_history,
    "Procedure": _procedure,
    "Immunization": _immunization,
    "AllergyIntolerance": _allergy,
    "List": _empty_list,
    "Observation": _observation,
    "Consent": _directive,
    "ServiceRequest": _directive,
    "Flag": _directive,
    "MedicationRequest": drugs.request,
    "MedicationStatement": drugs.statement,
    "MedicationAdministration": drugs.administration,
    "MedicationDispense": drugs.dispense,
    "DocumentReference": _document,
    "Composition": _composition,
    "DiagnosticReport": _report,
    "Basic": _basic,
}
_WANTED: dict[str, Callable[[Json], object]] = {
    "FamilyMemberHistory": lambda resource: resource.get("condition"),
    "List": _says_no_allergies,
    "Consent": code_status,
    "ServiceRequest": code_status,
    "Flag": code_status,
    "Basic": exported_fields,
}
