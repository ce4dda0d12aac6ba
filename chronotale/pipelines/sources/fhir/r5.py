"""Gives the elements that FHIR R5 renamed or reshaped their R4 form, which the readers know.

A resource does not say which release it is in, so each element is told by its own name and shape.
"""

from collections.abc import Callable
from typing import Any

from chronotale.pipelines.common.json_types import Json

_NOT_IN_FORCE = ("entered-in-error", "draft")
_ADHERENCE = {  # by how the code starts, as in "stopped-as-directed"
    "taking": "active",
    "not-taking": "not-taken",
    "on-hold": "on-hold",
    "stopped": "stopped",
}


def as_r4(resource: Json) -> Json:
    """The resource itself is left as it is."""
    changes: Json = {}
    try:
        for name, convert in _ELEMENTS.get(resource["resourceType"], {}).items():
            if name in resource:
                changes |= convert(resource[name])
        if "contained" in resource:
            changes["contained"] = [as_r4(each) for each in resource["contained"]]
        if resource.get("status") in _NOT_IN_FORCE:  # whatever it says of adherence
            changes.pop("status", None)
    except (AttributeError, TypeError, KeyError, IndexError, RecursionError):
        return resource  # its reader will say that it is misshapen
    return resource | changes if changes else resource


def _named(name: str) -> Callable[[Any], Json]:
    return lambda element: {name: element}


def _choice(r5: str, r4: str) -> dict[str, Callable[[Any], Json]]:
    return {r5 + type_: _named(r4 + type_) for type_ in ("DateTime", "Period", "String", "Age", "Range")}


def _concept(element: Json) -> Json:
    """Of a CodeableReference. A CodeableConcept is its own."""
    if "reference" in element and "concept" not in element:
        return {"text": element["reference"].get("display")}
    concept: Json = element.get("concept", element)
    return concept


def _reference(element: Json) -> Json:
    """Of a CodeableReference, named by its concept."""
    concept = element.get("concept", {})
    words = concept.get("text") or concept.get("coding", [{}])[0].get("display")
    return {**element.get("reference", {}), **({"display": words} if words else {})}


def _class(concepts: Json | list[Json]) -> Json:
    if not isinstance(concepts, list):
        return {}
    codings = [
        {"display": concept.get("text")} | coding
        for concept in concepts
        for coding in concept.get("coding") or [{}]
    ]
    return {"class": min(codings, key=lambda each: "hl7.org" not in each.get("system", ""), default={})}


def _reasons(reasons: list[Json]) -> Json:
    values = [value for reason in reasons for value in reason.get("value", [])]
    return {
        "reasonCode": [each["concept"] for each in values if "concept" in each],
        "reasonReference": [each["reference"] for each in values if "reference" in each],
    }


def _diagnoses(diagnoses: list[Json]) -> Json:
    if not any(isinstance(each.get("condition"), list) for each in diagnoses):
        return {}
    return {
        "diagnosis": [
            {
                "condition": _reference(condition),
                "use": {
                    "coding": [coding for use in each.get("use", []) for coding in use.get("coding", [])]
                },
            }
            for each in diagnoses
            for condition in each.get("condition", [])
        ]
    }


def _medication(drug: Json) -> Json:
    return {
        "medicationCodeableConcept": drug.get("concept"),
        "medicationReference": drug.get("reference", {}),
    }


def _adherence(adherence: Json) -> Json:
    codes = [coding.get("code", "") for coding in adherence["code"].get("coding", [])]
    found = [status for start, status in _ADHERENCE.items() if any(code.startswith(start) for code in codes)]
    return {"status": found[0], "statusReason": adherence.get("reason")} if found else {}


def _ingredients(parts: list[Json]) -> Json:
    return {
        "ingredient": [
            each | {"itemCodeableConcept": _concept(each["item"])} if "item" in each else each
            for each in parts
        ]
    }


def _reactions(reactions: list[Json]) -> Json:
    return {
        "reaction": [
            each | {"manifestation": list(map(_concept, each.get("manifestation", [])))} for each in reactions
        ]
    }


def _context(context: Json | list[Json]) -> Json:
    return {"context": {"encounter": context}} if isinstance(context, list) else {}


def _only_subject(subjects: Json | list[Json]) -> Json:
    """What is about several people is nobody's."""
    return {"subject": subjects[0] if len(subjects) == 1 else None} if isinstance(subjects, list) else {}


def _relations(relations: list[Json]) -> Json:
    return {
        "relatesTo": [
            each | {"code": each["code"].get("coding", [{}])[0].get("code")}
            if isinstance(each.get("code"), dict)
            else each
            for each in relations
        ]
    }


_ELEMENTS: dict[str, dict[str, Callable[[Any], Json]]] = {
    "Encounter": {
        "class": _class,
        "actualPeriod": _named("period"),
        "admission": _named("hospitalization"),
        "reason": _reasons,
        "diagnosis": _diagnoses,
    },
    "Procedure": _choice("occurrence", "performed"),
    "AllergyIntolerance": {"reaction": _reactions},
    "Medication": {"ingredient": _ingredients},
    "MedicationRequest": {
        "medication": _medication,
        "reported": _named("reportedBoolean"),
        "status": lambda status: {"status": "stopped"} if status == "ended" else {},
    },
    "MedicationStatement": {"medication": _medication, "adherence": _adherence},
    "MedicationAdministration": {"medication": _medication}
    | _choice("occurence", "effective"),  # R5's spelling
    "MedicationDispense": {"medication": _medication},
    "ServiceRequest": {"code": lambda code: {"code": _concept(code)}},
    "Consent": {"date": _named("dateTime")},
    "DocumentReference": {"context": _context, "relatesTo": _relations},
    "Composition": {"subject": _only_subject},
    "List": {"subject": _only_subject},
}
