"""The patient, stay, allergies, diagnoses and procedures of an ADT message (HL7 v2, chapters 3 and 6)."""

from collections.abc import Iterator

from chronotale.core.records import Assertion, EncounterKind, EventKind
from chronotale.pipelines.sources.documents.entries import Entry, Fields, allergy, identity
from chronotale.pipelines.sources.documents.hl7.fields import Context, coded, patient_id, time_in
from chronotale.pipelines.sources.documents.hl7.messages import Message, Segment

# Trigger events, of table 0003
_BEGINS = ("A01", "A04")
_DISCHARGE, _CANCELS_DISCHARGE = "A03", "A13"
_CANCELS_VISIT = ("A11", "A23")
_NOT_YET = ("A05", "A14", "A27", "A38")  # a visit that is planned, or no longer planned
_NOT_DISCHARGED = ("A16", "A25", _CANCELS_DISCHARGE)
_MERGES = ("A18", "A30", "A34", "A36", "A39", "A40", "A47")

_CLASSES = {  # table 0004
    "I": EncounterKind.INPATIENT,
    "E": EncounterKind.EMERGENCY,
    "O": EncounterKind.OUTPATIENT,
    "R": EncounterKind.OUTPATIENT,
}
_DIED = ("20", "40", "41", "42")  # table 0112
_DELETE = "D"  # as an action code

Admissions = dict[tuple[str, str], str]  # when each of a feed's visits began, by patient and visit


def patient(pid: Segment, context: Context) -> Iterator[Entry]:
    fields: Fields = {
        "name": " ".join(filter(None, [pid(5, 2), pid(5, 3), pid.subcomponent(5)])),
        "born": (time_in(pid, 7) or "").partition("T")[0],
        "sex": pid(8),
        "died": time_in(pid, 29),
        "complete": pid.is_null(29) and bool(pid(5) and pid(7)),
    }
    yield context.entry("patients", pid, fields)
    if pid(30) == "Y" and not fields["died"]:
        dead: Fields = {"system": "SNOMED", "code": "419099009", "description": "Dead (date not recorded)"}
        yield context.event(
            "problems", pid, dead | {"kind": EventKind.OTHER, "id": identity("dead", context.patient)}
        )


def admission_records(
    group: Message, context: Context, trigger: str, occurred: str | None, admissions: Admissions
) -> Iterator[Entry]:
    for mrg in group.all("MRG") if trigger in _MERGES else ():
        if (earlier := patient_id(mrg, 1) or mrg(4)) != context.patient:
            yield context.entry("patients", mrg, {"patient_id": earlier, "replaced_by": context.patient})
    yield from _visit(group, context, trigger, occurred, admissions)
    for segment in group.all("AL1", "IAM"):
        if fields := _allergy(segment, context):
            yield context.event("allergies", segment, fields)
    for dg1 in group.all("DG1"):
        yield context.event("problems", dg1, _diagnosis(dg1, context, time_in(group["PV1"], 44) or occurred))
    for pr1 in group.all("PR1"):
        code, time = coded(pr1, 3, pr1(4), pr1(2)), time_in(pr1, 5)
        own = identity("PR1", context.patient, context.visit, code["code"], time)
        fields = {"id": own, "kind": EventKind.PROCEDURE, "time": time, "withdrawn": pr1(20) == _DELETE}
        yield context.event("procedures", pr1, code | fields)


def _visit(
    group: Message, context: Context, trigger: str, occurred: str | None, admissions: Admissions
) -> Iterator[Entry]:
    pv1, key = group["PV1"], (context.patient, context.visit)
    if trigger in _NOT_YET or pv1(2) == "P" or not pv1.line:
        return
    start = time_in(pv1, 44) or (occurred if trigger in _BEGINS else admissions.get(key))
    end = (
        None
        if trigger in _NOT_DISCHARGED
        else time_in(pv1, 45) or (occurred if trigger == _DISCHARGE else None)
    )
    if start:
        admissions[key] = start
    if trigger in _CANCELS_VISIT:
        yield context.entry(
            "visits", pv1, {"id": context.visit or identity(context.patient, start), "withdrawn": True}
        )
    elif start or (end and context.visit):
        fields: Fields = {
            "id": context.visit or identity(context.patient, start),
            "kind": _CLASSES.get(pv1(2)[:1].upper()),
            "start": start,
            "end": end,
            "description": group["PV2"](3, 2),
            "ended_in_death": bool(end) and pv1(36) in _DIED,
            "complete": trigger == _CANCELS_DISCHARGE or pv1.is_null(45),
        }
        yield context.entry("visits", pv1, fields)
    elif end or trigger == _CANCELS_DISCHARGE:
        fault = "PV1-44 does not say when the visit began. Import it together with its admission"
        yield Entry("visits", pv1.line, {}, fault)


def _allergy(segment: Segment, context: Context) -> Fields | None:
    """Every message repeats the allergies, so each is identified by its allergen."""
    allergen, is_iam = coded(segment, 3), segment.name == "IAM"
    if not allergen["code"]:
        return None
    allergen["description"] = allergen["description"] or allergen["code"]
    signs = zip(segment.repetitions(5, 2), segment.repetitions(5), strict=True)
    status = segment(17) if is_iam else ""  # table 0438
    return allergy(allergen, to_a_drug=segment(2) == "DA") | {
        "id": identity("allergy", context.patient, str(allergen["code"]).lower()),
        "encounter_id": None,
        "text": ", ".join(filter(None, (words or code for words, code in signs))),
        "time": time_in(segment, *((11, 13) if is_iam else (6,))),
        "end": context.sent if status == "I" else None,
        "withdrawn": is_iam and (segment(6) == _DELETE or status == "E"),
    }


def _diagnosis(dg1: Segment, context: Context, admitted: str | None) -> Fields:
    code = coded(dg1, 3, dg1(4), dg1(2))
    return code | {
        "id": identity("DG1", context.patient, context.visit, code["code"]),
        "kind": EventKind.PROBLEM,
        "time": time_in(dg1, 5) or admitted,
        "assertion": Assertion.POSSIBLE if dg1(6) == "W" else None,  # a working diagnosis
        "principal": dg1(15) == "1" and dg1(6) == "F",
        "withdrawn": dg1(21) == _DELETE,
    }
