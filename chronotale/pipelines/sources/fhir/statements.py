"""What any resource says of itself: whose it is, its identity and version, and whether it still stands."""

from collections.abc import Iterator

from chronotale.core.records import Assertion, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import DELETED, UNNAMED
from chronotale.pipelines.sources.fhir.values import Fields, coded, codes_in, target_id, words_for

FieldRecords = Iterator[tuple[str, Fields]]

IN_ERROR = "entered-in-error"

_ASSERTIONS = {
    status: assertion
    for assertion, statuses in {
        Assertion.NEGATED: "refuted not-done not-taken cancelled declined",
        Assertion.POSSIBLE: "unconfirmed provisional differential",
        Assertion.PLANNED: "preparation draft intended registered proposed proposal plan option",
    }.items()
    for status in statuses.split()
}


def statuses(resource: Json) -> set[str | None]:
    verified = resource.get("verificationStatus")
    found = {resource.get("status"), resource.get("docStatus"), resource.get("intent")}
    return found | statuses_in(verified)


def statuses_in(concept: Json | str | None) -> set[str]:
    """Releases before R4 gave a bare code."""
    if isinstance(concept, str):
        return {concept}
    return codes_in(concept) | {(words_for(concept) or "").lower().replace(" ", "-")}


def is_withdrawn(resource: Json) -> bool:
    return DELETED in resource or IN_ERROR in statuses(resource)


def patient_id(resource: Json) -> str | None:
    return target_id(resource.get("subject"), resource.get("patient"))


def version(resource: Json) -> Fields:
    """A result's `issued` is when that version of it was made available."""
    meta = resource.get("meta") or {}
    issued = None if is_withdrawn(resource) else resource.get("issued")
    return {
        "changed": meta.get("lastUpdated") or issued,
        "revision": meta.get("versionId"),
        "corrects": bool(statuses(resource) & {"corrected", "amended"}),
    }


def is_complete(resource: Json) -> bool:
    """A server's version holds all that it knows, unless it says that it left some out."""
    meta = resource.get("meta") or {}
    is_part = any(tag.get("code") == "SUBSETTED" for tag in meta.get("tag", []))
    return bool(meta.get("lastUpdated") or meta.get("versionId")) and not is_part


def identity(resource: Json) -> Fields:
    """Of its events. An address that a bundle made up for it may be another in the next export."""
    id_ = resource.get("id")
    return {"id": id_ and f"{resource['resourceType']}/{id_}", "counter": UNNAMED in resource}


def event(resource: Json, kind: EventKind, concept: Json | None, /, **fields: object) -> tuple[str, Fields]:
    said = statuses(resource)
    common: Fields = {
        "patient_id": patient_id(resource),
        "encounter_id": target_id(resource.get("encounter"), resource.get("context")),
        "kind": kind,
        "assertion": next((_ASSERTIONS[status] for status in _ASSERTIONS if status in said), None),
    }
    return "events", common | identity(resource) | coded(concept) | fields
