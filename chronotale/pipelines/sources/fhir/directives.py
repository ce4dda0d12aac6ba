"""Code status, which FHIR servers give as a Consent, an Observation, a ServiceRequest or a Flag."""

import re

from chronotale.core.records import CODE_STATUS, Assertion, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.values import Fields, codes_in, first, listed, words_for

_DNR, _FULL = "Do not resuscitate", "Full code"
_ORDERS = {"304253006": _DNR, "dnr": _DNR, "Z66": _DNR, "81351-9": _DNR, "304252001": _FULL}
_QUESTIONS = {"304251008"}
_CPR = {"89666000", "439569004", "75779-9", "100822-6"}
_ASKS = re.compile(r"(?i)\b(code|resuscitation) status\b")
_NAMES_CPR = re.compile(r"(?i)(attempt(ed)? )?(cpr|(cardio-?pulmonary )?resuscitation)( \(\w+\))?")
_SAYS = re.compile(
    r"(?i)\b(dn(a?r|i|acpr)|full code|no cpr|(not|for) (\w+ ){0,2}(resuscitat|intubat|cpr)\w*)\b"
)
_NOT_IN_FORCE = ("inactive", "revoked", "rejected", "completed", "on-hold")


def code_status(resource: Json) -> Fields | None:
    """None for what speaks of no resuscitation, such as a health care proxy or a consent to share data."""
    words = (_consent if resource["resourceType"] == "Consent" else _stated)(resource)
    if not words:
        return None
    fields: Fields = {
        "system": CODE_STATUS,
        "code": "code_status",
        "description": "Code status",
        "text": words,
    }
    if (status := resource.get("status")) in _NOT_IN_FORCE:
        fields |= {"assertion": Assertion.NEGATED, "text": f"{words} ({status})"}
    return fields | {"kind": EventKind.OTHER}


def _order_in(*concepts: Json | None) -> str | None:
    for concept in concepts:
        words = words_for(concept) or ""
        if _SAYS.search(words) and not _ASKS.fullmatch(words):
            return words
        if known := [order for code, order in _ORDERS.items() if code in codes_in(concept)]:
            return known[0]
    return None


def _is_cpr(concept: Json | None) -> bool:
    return bool(codes_in(concept) & _CPR or _NAMES_CPR.fullmatch(words_for(concept) or ""))


def _stated(resource: Json) -> str | None:
    concept = resource.get("code")
    answer = resource.get("valueCodeableConcept") or first(resource.get("orderDetail"))
    answer = answer or {"text": resource.get("valueString")}
    said = (words_for(answer) or "").lower()
    is_no = resource.get("valueBoolean") is False or resource.get("doNotPerform") or said in ("no", "false")
    if order := _order_in(answer):
        return order
    if order := _order_in(concept):
        return None if is_no else order  # that there is no such order says nothing of what is wanted
    if _is_cpr(concept) and resource.get("doNotPerform"):
        return _DNR
    if codes_in(concept) & _QUESTIONS or _ASKS.search(words_for(concept) or ""):
        return words_for(answer)
    if any(_ASKS.fullmatch(words_for(each) or "") for each in listed(resource.get("category"))):
        return words_for(answer) or words_for(concept)
    return None


def _consent(resource: Json) -> str | None:
    rule = resource.get("provision") or {}
    for each in (rule, *rule.get("provision", [])):
        about = [*each.get("code", []), *each.get("action", [])]
        if any(map(_is_cpr, about)) and each.get("type") in ("deny", "permit"):
            return _DNR if each["type"] == "deny" else _FULL
    return _order_in(*rule.get("code", []), *resource.get("category", []))
