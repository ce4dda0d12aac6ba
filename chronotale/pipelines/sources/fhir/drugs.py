"""Converts the resources about drugs to records of text fields."""

from contextlib import suppress

from dateutil.relativedelta import relativedelta

from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Assertion, DrugStatus, EventKind
from chronotale.pipelines.common.json_types import Json
from chronotale.pipelines.sources.fhir.entries import TARGET
from chronotale.pipelines.sources.fhir.statements import FieldRecords, event
from chronotale.pipelines.sources.fhir.values import (
    UNITS_OF_TIME,
    Fields,
    UnusableError,
    codes_in,
    first,
    has_value,
    listed,
    quantity_in,
    timed,
    words_for,
)

_UCUM = "http://unitsofmeasure.org"
_STATUSES = {
    "active": DrugStatus.ACTIVE,
    "on-hold": DrugStatus.HELD,
    "stopped": DrugStatus.STOPPED,
    "completed": DrugStatus.COMPLETED,
}


def request(resource: Json) -> FieldRecords:
    dosages, written = resource.get("dosageInstruction", []), resource.get("authoredOn")
    repeats = [each.get("timing", {}).get("repeat", {}) for each in dosages] or [{}]
    whole = timed(resource, "effectiveDose")  # new in R5
    start = whole["time"] or timed(repeats[0], "bounds")["time"] or written
    end = whole["end"] or timed(repeats[-1], "bounds")["end"] or _after(start, repeats)
    # US Core records a drug that the patient says they take as a plan.
    is_reported = resource.get("reportedBoolean") or "reportedReference" in resource
    is_reported |= "Patient/" in resource.get("requester", {}).get("reference", "")
    if is_reported and resource.get("intent") == "plan":
        resource = resource | {"intent": "order"}
    yield _drug(
        resource, _STATUSES.get(resource.get("status", "")), dosages, time=start, end=end, known=written
    )


def statement(resource: Json) -> FieldRecords:
    times, said = timed(resource, "effective"), resource.get("dateAsserted")
    times = {"time": times["time"] or said, "end": times["end"], "known": said}
    yield _drug(resource, _STATUSES.get(resource.get("status", "")), resource.get("dosage", []), **times)


def administration(resource: Json) -> FieldRecords:
    """A dose that was given says nothing of the next, and neither does a dispense."""
    times, was_given = timed(resource, "effective"), resource.get("status") == "completed"
    end = times["end"] or (times["time"] if was_given else None)
    status = DrugStatus.INPATIENT_ONLY if was_given or resource.get("status") == "in-progress" else None
    yield _drug(resource, status, listed(resource.get("dosage")), time=times["time"], end=end)


def dispense(resource: Json) -> FieldRecords:
    time = resource.get("whenHandedOver") or resource.get("whenPrepared")
    yield _drug(resource, None, resource.get("dosageInstruction", []), time=time)


def _drug(
    resource: Json, status: DrugStatus | None, dosages: list[Json], **times: object
) -> tuple[str, Fields]:
    if "inpatient" in codes_in(*listed(resource.get("category"))):
        status = DrugStatus.INPATIENT_ONLY
    reasons = listed(resource.get("statusReason") or resource.get("statusReasonCodeableConcept"))
    kind, fields = event(
        resource,
        EventKind.MEDICATION,
        _medication(resource),
        text="; ".join(dict.fromkeys(filter(None, map(_dose, dosages)))),
        status=status or DrugStatus.UNKNOWN,
        reason=", ".join(filter(None, map(words_for, reasons))),
        **times,
    )
    if resource.get("doNotPerform") or resource.get("taken") == "n":
        fields["assertion"] = Assertion.NEGATED
    return kind, fields


def _medication(resource: Json) -> Json:
    reference = resource.get("medicationReference", {})
    target = reference.get(TARGET, {})
    parts = [
        each.get("itemCodeableConcept") for each in target.get("ingredient", []) if each.get("isActive", True)
    ]
    names = " / ".join(filter(None, map(words_for, parts)))
    concept: Json | None = resource.get("medicationCodeableConcept") or target.get("code")
    concept = concept or (parts[0] if len(parts) == 1 else None)
    if not (concept or names or reference.get("display")):
        raise UnusableError("the Medication that it refers to is not in the input, or names no drug")
    return concept or {"text": names or reference["display"]}


def _dose(dosage: Json) -> str | None:
    if text := dosage.get("text"):
        return str(text)
    amount = quantity_in(first(dosage.get("doseAndRate")), "dose") or dosage.get("dose") or {}
    unit = amount.get("unit") or (amount.get("code") if amount.get("system") == _UCUM else None)
    return f"{amount['value']} {unit}" if unit and has_value(amount) else None


def _after(start: str | None, repeats: list[Json]) -> str | None:
    """The last day of a course whose every step has a length."""
    with suppress(KeyError, ValueError, TypeError, OverflowError):
        begins = Moment.parse(start or "")
        end = begins.start - relativedelta(seconds=1)
        for length in (each["boundsDuration"] for each in repeats):
            unit = length.get("code") or length["unit"]
            step: Json = {UNITS_OF_TIME.get(unit, unit.rstrip("s") + "s"): float(length["value"])}
            end += relativedelta(**step)
        if begins.has_clock or begins.precision is Precision.DAY:
            return end.date().isoformat()
    return None
