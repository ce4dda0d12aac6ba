"""What FHIR, OMOP and MEDS records mean, as the summary shows it. The cases are model-written."""

from datetime import datetime

import polars as pl
import pytest
from fhir.resources import get_fhir_model_class

from chronotale.db.notes import patient_notes
from chronotale.db.patients import find_patient
from chronotale.pipelines.notes.timeline import OpenRecord
from tests.pipelines.importing.fhir_resources import (
    LOINC,
    coded,
    condition,
    document,
    ndjson,
    patient,
    resource,
    sodium,
    to,
)

DNR, CPR = coded("304253006", "Not for resuscitation"), coded("89666000", "Cardiopulmonary resuscitation")
DIRECTIVE = coded("75320-2", "Advance directive", LOINC)
PENICILLIN = {"text": "Penicillin"}


def fhir(load, *resources):
    return load({"export.ndjson": ndjson(patient(), *resources)})


def summary(load, who="p"):
    record = OpenRecord(load.store, find_patient(load.store, who))
    return record.summary([], record.items([]), [])


def observed(code, **fields):
    return resource("Observation", code=code, effectiveDateTime="2023-02-01", **fields)


def consent(**fields):
    return resource("Consent", **{"status": "active", "dateTime": "2023-02-01"} | fields)


@pytest.mark.parametrize(
    ("given", "status"),
    [
        (observed(DIRECTIVE, valueCodeableConcept={"text": "Health care proxy"}), None),
        (observed(DIRECTIVE, valueString="Do not resuscitate"), "DNR"),
        (observed({"text": "Code Status"}, valueString="Full Code"), "Full code"),
        (observed({"text": "Code Status"}, valueString="Comfort measures only"), "Comfort care"),
        (observed(DNR, valueBoolean=True), "DNR"),
        (observed(DNR, valueBoolean=False), None),
        (observed(DNR, valueCodeableConcept={"text": "No"}), None),
        (observed(coded("304251008"), valueCodeableConcept=coded("304252001")), "Full code"),
        (consent(provision={"type": "deny", "code": [CPR]}), "DNR"),
        (consent(provision={"type": "permit", "code": [CPR]}), "Full code"),
        (consent(category=[coded("dnr")], provision={"period": {"end": "2023-06-01"}}), None),
        (consent(category=[coded("dnr")], status="proposed"), None),
        (consent(category=[coded("hcd", "Health Care Directive")]), None),
        (resource("ServiceRequest", status="active", code={"text": "DNR/DNI"}), "DNR/DNI"),
        (resource("ServiceRequest", status="revoked", code=DNR), None),
        (resource("ServiceRequest", status="active", code=CPR, doNotPerform=True), "DNR"),
        (resource("Flag", status="active", code=DNR), "DNR"),
        (condition("", code=DNR, clinicalStatus=coded("resolved")), None),
    ],
)
def test_code_status(load, given, status):
    assert not fhir(load, given, sodium(140)).rejected
    found = summary(load).code_status
    assert (found and found.label) == status


def allergy(code, **fields):
    return resource("AllergyIntolerance", code=code, recordedDate="2023-02-01", **fields)


@pytest.mark.parametrize(
    ("given", "allergens", "none_known"),
    [
        (allergy(PENICILLIN, verificationStatus=coded("unconfirmed")), ["Penicillin"], False),
        (allergy(PENICILLIN, clinicalStatus=coded("resolved"), category=["medication"]), [], False),
        (
            allergy(coded("416098002", "Drug allergy"), reaction=[{"substance": PENICILLIN}]),
            ["Penicillin"],
            False,
        ),
        (allergy(coded("416098002", "Drug allergy") | PENICILLIN), ["Penicillin"], False),
        (allergy(coded("409137002")), [], True),
        (allergy({"text": "NKDA"}), [], True),
        (allergy(coded("409137002"), verificationStatus=coded("refuted")), [], False),
        (allergy(coded("no-allergy-info")), [], False),
        (allergy(coded("1631000175102")), [], False),
        (resource("List", code=coded("48765-2"), emptyReason=coded("nilknown")), [], True),
        (resource("List", code=coded("48765-2"), emptyReason=coded("notasked")), [], False),
    ],
)
def test_allergies(load, given, allergens, none_known):
    fhir(load, given)
    found = summary(load)
    assert ([each.label for each in found.allergies], bool(found.no_known_allergies)) == (
        allergens,
        none_known,
    )
    assert (list(found.drugs), list(found.problems)) == ([], [])


def drug(kind="MedicationRequest", **fields):
    usual = {
        "status": "active",
        "medicationCodeableConcept": {"text": "warfarin"},
        "authoredOn": "2023-02-01",
    }
    return resource(kind, **usual | fields)


def lasting(days):
    return [{"timing": {"repeat": {"boundsDuration": {"value": days, "code": "d"}}}}]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (drug(intent="plan"), []),
        (drug(intent="option"), []),
        (drug(intent="plan", requester=to("Patient/p")), [("current", "")]),
        (drug(doNotPerform=True), []),
        (drug(status="on-hold", statusReason={"text": "Surgery"}), [("held", "Surgery")]),
        (
            drug("MedicationStatement", status="stopped", statusReason=[{"text": "Bleed"}]),
            [("stopped", "Bleed")],
        ),
        (drug(status="completed", dosageInstruction=lasting(7)), [("completed", "")]),
        (drug(dosageInstruction=lasting(700)), [("current", "")]),
        (
            drug("MedicationAdministration", status="completed", effectiveDateTime="2023-02-01"),
            [("inpatient", "")],
        ),
        (drug(medicationCodeableConcept=coded("no-medication-info")), []),
    ],
)
def test_drugs(load, given, expected):
    fhir(load, given, sodium(140))
    assert [(each.status, each.reason) for each in summary(load).drugs] == expected


@pytest.mark.parametrize(
    ("given", "assertion"),
    [
        (condition("Asthma", abatementString="in childhood"), "historical"),
        (condition("Asthma", abatementAge={"value": 12, "unit": "a"}), "historical"),
        (condition("Asthma", clinicalStatus=coded("relapse")), "present"),
        (condition("Asthma", verificationStatus="refuted"), "negated"),
        (resource("FamilyMemberHistory", condition=[{"code": {"text": "Asthma"}}]), "someone_else"),
        (sodium(140, focus=[to("Patient/fetus")]), "someone_else"),
    ],
)
def test_assertions(load, given, assertion):
    fhir(load, given)
    assert [event.assertion for event in load.events] == [assertion]


def test_a_resource_whose_meaning_an_unknown_extension_changes_is_refused(load):
    report = fhir(
        load, condition("Asthma", modifierExtension=[{"url": "urn:example:not", "valueBoolean": True}])
    )
    assert (load.events, "urn:example:not" in report.first_reject.reason) == ([], True)


def test_a_superseded_note_stands_only_if_nothing_else_tells_of_its_visit(load):
    def note(text, visit, status):
        return document(text, text, status=status, context={"encounter": [to(f"Encounter/{visit}")]})

    fhir(
        load,
        note("alone", "a", "superseded"),
        note("draft", "b", "superseded"),
        note("final", "b", "current"),
    )
    stored = patient_notes(load.store, find_patient(load.store, "p").key)
    assert [each.note.text for each in stored] == ["alone", "final"]


def test_a_death_with_no_date_is_a_death(load):
    load({"export.ndjson": ndjson(patient(deceasedBoolean=True))})
    assert summary(load).death


def test_a_reports_contained_results_are_read(load):
    fhir(
        load, resource("DiagnosticReport", code={"text": "Panel"}, contained=[sodium(140), sodium(141, "x")])
    )
    assert [event.value for event in load.events] == [None, 140, 141]


@pytest.mark.parametrize(
    ("fields", "kind"),
    [
        (
            {"class": {"system": "urn:site", "code": "7", "display": "Hospital Outpatient Visit"}},
            "outpatient",
        ),
        ({"class": {"system": "urn:site", "code": "inpatient"}}, "inpatient"),
        ({"class": {"system": "http://terminology.hl7.org/CodeSystem/v2-0004", "code": "E"}}, "emergency"),
        ({"class": {"code": "UNK"}, "type": [{"text": "Emergency room admission"}]}, "emergency"),
        ({"class": {"system": "urn:site", "code": "E"}}, "other"),
    ],
)
def test_kinds_of_stay(load, fields, kind):
    fhir(load, resource("Encounter", period={"start": "2024"}, **fields))
    assert load.histories[0].encounters[0].kind == kind


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["2024-01-10T08:00:00-05:00", "2024-07-10T08:00:00-04:00"], ["08:00", "08:00"]),
        (
            ["2024-01-10T08:00:00-05:00", "2024-07-10T08:00:00-04:00", "2024-07-11T13:00:00Z"],
            ["08:00", "08:00", "09:00"],
        ),
        (
            ["2024-01-10T08:00:00Z", "2024-07-10T08:00:00+01:00", "2024-07-10T08:30:00Z"],
            ["08:00", "08:00", "09:30"],
        ),
        (
            ["2024-01-10T08:00:00+05:30", "2024-01-10T08:30:00+05:30", "2024-01-10T04:30:00+01:00"],
            ["08:00", "08:30", "09:00"],
        ),
        (
            ["2150-01-10T08:00:00-05:00", "2150-07-10T08:00:00-04:00", "2150-07-11T13:00:00Z"],
            ["08:00", "08:00", "09:00"],
        ),
        (["2024-01-10T08:00:00Z"], ["08:00"]),
    ],
)
def test_times_are_on_the_sites_clock(load, written, expected):
    fhir(load, *(sodium(number, str(number), time=time) for number, time in enumerate(written)))
    assert [str(event.time)[11:16] for event in load.events] == expected


def test_a_later_export_in_utc_is_on_the_sources_clock_and_a_patient_elsewhere_on_their_own(load):
    here = [sodium(1, name, time="2024-01-10T08:00:00-05:00") for name in "ab"]
    fhir(load, *here, sodium(1, "c", of="q", time="2024-01-10T08:00:00+09:00"))
    fhir(load, sodium(1, "d", time="2024-01-11T13:00:00Z"))
    assert {str(event.time)[11:16] for event in load.events} == {"08:00"}


CONCEPTS = """concept_id,concept_name,domain_id,vocabulary_id,concept_code
1,Asthma,Condition,SNOMED,195967001
2,warfarin,Drug,RxNorm,11289
3,Allergy to substance,Observation,SNOMED,419199007
4,Resuscitation status,Observation,SNOMED,304251008
5,Not for resuscitation,Observation,SNOMED,304253006
"""


def omop(load, table, **row):
    row = {"person_id": 1} | row
    tables = {
        "concept.csv": CONCEPTS,
        "person.csv": "person_id,year_of_birth\n1,1950\n",
        "observation_period.csv": "person_id,observation_period_end_date\n1,2023-12-31\n",
        f"{table}.csv": f"{','.join(row)}\n{','.join(map(str, row.values()))}\n",
    }
    assert not load(tables).rejected


@pytest.mark.parametrize(
    ("row", "assertions"),
    [
        ({"condition_status_concept_id": 32906}, ["historical"]),
        ({"condition_status_concept_id": 4033240}, ["possible"]),
        ({"condition_status_source_value": "Rule out"}, ["possible"]),
        ({"condition_status_source_value": "Ruled out"}, ["negated"]),
        ({"stop_reason": "Resolved"}, ["historical"]),
        ({"condition_status_source_value": "Entered in error"}, []),
    ],
)
def test_an_omop_conditions_status(load, row, assertions):
    omop(load, "condition_occurrence", condition_concept_id=1, condition_start_date="2023-01-01", **row)
    assert [event.assertion for event in load.events] == assertions


@pytest.mark.parametrize(
    ("row", "status", "reason"),
    [
        ({"days_supply": 30}, "completed", ""),
        ({"days_supply": 400}, "current", ""),
        ({"drug_exposure_end_date": "2023-02-01", "stop_reason": "Bleed"}, "stopped", "Bleed"),
        ({"drug_type_concept_id": 32818}, "inpatient", ""),
    ],
)
def test_an_omop_drugs_status(load, row, status, reason):
    omop(load, "drug_exposure", drug_concept_id=2, drug_exposure_start_date="2023-01-01", **row)
    assert [(each.status, each.reason) for each in summary(load, "1").drugs] == [(status, reason)]


@pytest.mark.parametrize(
    ("concept", "row", "expected"),
    [
        (4167217, {"value_as_concept_id": 1}, ("Asthma", "problem", "someone_else")),
        (1340204, {"value_as_concept_id": 1}, ("Asthma", "problem", "historical")),
        (3, {"value_as_concept_id": 2}, ("warfarin", "medication", "allergy")),
        (439224, {"value_as_string": "Sulfa"}, ("Sulfa", "other", "allergy")),
        (439224, {"observation_source_value": "Latex"}, ("Latex", "other", "allergy")),
        (4, {"value_as_concept_id": 5}, ("Code status", "other", "present")),
    ],
)
def test_an_omop_observation_about_its_value(load, concept, row, expected):
    omop(load, "observation", observation_concept_id=concept, observation_date="2023-01-01", **row)
    assert [(event.code.description, event.kind, event.assertion) for event in load.events] == [expected]


def meds(load, rows):
    columns = {"subject_id": pl.Int64, "time": pl.Datetime, "code": pl.String, "numeric_value": pl.Float32}
    pl.DataFrame(rows, columns, orient="row").write_parquet(file := load.folder / "m.parquet")
    load(file)


@pytest.mark.parametrize(
    ("codes", "stays"),
    [
        (
            "ADMISSION DISCHARGE ADMISSION//CARDIAC DISCHARGE//HOME",
            [("inpatient", 1, 2), ("inpatient", 3, 4)],
        ),
        ("HOSPITAL_ADMISSION ADMISSION//WARD DISCHARGE//WARD HOSPITAL_DISCHARGE", [("inpatient", 1, 4)]),
        (
            "ED_ADMISSION ED_DISCHARGE INPATIENT_ADMISSION DISCHARGE",
            [("emergency", 1, 2), ("inpatient", 3, 4)],
        ),
    ],
)
def test_other_meds_codes_for_stays(load, codes, stays):
    meds(load, [(1, datetime(2024, 1, day, 8), code, None) for day, code in enumerate(codes.split(), 1)])
    assert [
        (each.kind, each.start.start.day, each.end.start.day) for each in load.histories[0].encounters
    ] == stays


def test_meds_stays(load):
    codes = "ED_REGISTRATION ED_OUT HOSPITAL_ADMISSION//URGENT ICU_ADMISSION ICU_DISCHARGE "
    codes += "HOSPITAL_DISCHARGE//DIED"
    rows = [(1, datetime(2024, 1, day, 8), code, None) for day, code in enumerate(codes.split(), 1)]
    rows += [
        (2, datetime(2024, 1, 1, 8), "HOSPITAL_ADMISSION", None),
        (3, datetime(2024, 1, 1, 8), "ICU_ADMISSION", None),
    ]
    for _ in range(2):
        meds(load, rows)
    first, second, third = (each.encounters for each in load.histories)
    assert [(stay.kind, stay.start.start.day, stay.end.start.day, stay.ended_in_death) for stay in first] == [
        ("emergency", 1, 2, False),
        ("inpatient", 3, 6, True),
        ("intensive_care", 4, 5, False),
    ]
    assert (first[2].part_of, [stay.end for stay in second], third) == (first[1].id, [None], ())


def test_a_documents_composition_is_a_note_until_it_is_withdrawn(load):
    inner = {"title": "Plan <1>", "text": {"div": "<div>Rest &amp; fluids</div>"}}
    composition = resource(
        "Composition", date="2024-01-01", section=[{"title": "Course", "section": [inner]}]
    )
    fhir(load, composition)
    assert [note.text.split() for note in load.notes] == [["Course", "Plan", "<1>", "Rest", "&", "fluids"]]
    fhir(load, composition | {"status": "entered-in-error"})
    assert not load.notes


def test_a_coding_that_says_the_code_is_unknown_gives_way_to_the_text(load):
    unknown = coded("unknown", "Unknown", "http://terminology.hl7.org/CodeSystem/data-absent-reason")
    fhir(load, resource("AllergyIntolerance", code=unknown | PENICILLIN))
    assert [each.code.description for each in load.events] == ["Penicillin"]


def test_a_code_status_that_only_words_give(load):
    order = resource("ServiceRequest", category=[{"text": "Code Status"}], code={"text": "Comfort care"})
    fhir(load, order, resource("Consent", provision={"type": "deny", "code": [{"text": "CPR"}]}))
    assert {each.text for each in load.events} == {"Comfort care", "Do not resuscitate"}


def test_a_visit_with_a_shortened_class_is_not_named_for_its_comorbidity(load):
    uses = [
        {"condition": {"display": name}, "use": coded(use)}
        for name, use in (("Gout", "CM"), ("Sepsis", "AD"))
    ]
    visit = resource("Encounter", period={"start": "2024-01-01"}, diagnosis=uses)
    fhir(load, visit | {"class": {"system": "urn:site", "code": "7", "display": "ED Visit"}})
    assert [(each.kind, each.description) for each in load.histories[0].encounters] == [
        ("emergency", "Sepsis")
    ]


def test_a_rejected_resource_is_given_back_as_it_was_written(load):
    fhir(load, sodium(140, time="soon"), resource("Procedure", code=CPR, occurrenceDateTime="soon"))
    assert "Patient/p" in (rejected := load.rejects.read_text("utf-8")) and "#target" not in rejected
    assert "occurrenceDateTime" in rejected and "performed" not in rejected


def test_refills_lengthen_an_omop_supply(load):
    omop(
        load,
        "drug_exposure",
        drug_concept_id=2,
        drug_exposure_start_date="2023-01-01",
        days_supply=10,
        refills=2,
    )
    assert str(load.events[0].end) == "2023-01-30"


def test_an_unmapped_omop_allergy_is_named_by_its_value(load):
    row = {"observation_source_value": "Allergy", "value_as_string": "Latex"}
    omop(load, "observation", observation_concept_id=0, observation_date="2023-01-01", **row)
    assert [(each.code.code, each.assertion) for each in load.events] == [("Latex", "allergy")]


def test_an_omop_allergy_that_is_answered_with_no_is_negated(load):
    tables = {
        "person.csv": "person_id,year_of_birth\n1,1950",
        "concept.csv": "concept_id,concept_name,domain_id,vocabulary_id,concept_code\n"
        "5,Allergy to penicillin,Observation,SNOMED,91936005",
        "observation.csv": "person_id,observation_concept_id,observation_date,value_as_string\n"
        "1,5,2023-01-01,No",
    }
    load(tables)
    assert [each.assertion for each in load.events] == ["negated"]


def test_a_reference_may_name_a_version(load):
    drug = {"resourceType": "Medication", "id": "m", "code": {"text": "warfarin"}}
    address = "https://fhir.example/Medication/m/_history/2"
    fhir(load, drug, resource("MedicationRequest", medicationReference=to(address)))
    assert [each.code.code for each in load.events] == ["warfarin"]


def test_an_age_keeps_its_unit_and_an_allergy_its_age(load):
    months = {"value": 6, "system": "http://unitsofmeasure.org", "code": "mo"}
    fhir(
        load,
        condition("Eczema", onsetAge=months),
        resource("Procedure", code={"text": "Repair"}, performedRange={"high": months}),
        resource("AllergyIntolerance", code=PENICILLIN, onsetAge={"value": 6, "code": "a"}),
    )
    assert {each.code.code: each.text for each in load.events} == {
        "Eczema": "onset at age 6 months",
        "Repair": "at age ? to 6 months",
        "Penicillin": "onset at age 6 years",
    }


@pytest.mark.parametrize(("value", "dose"), [("7", "7 mg"), (None, None), (float("nan"), None)])
def test_a_number_that_is_quoted_or_missing(load, value, dose):
    dosage = {
        "doseAndRate": [{"doseQuantity": {"value": value, "unit": "mg"}}],
        "timing": {"repeat": {"boundsDuration": {"value": value, "code": "d"}}},
    }
    order = {"medication": WARFARIN, "authoredOn": DAY, "dosageInstruction": [dosage]}
    fhir(load, resource("MedicationRequest", **order))
    assert [(each.text, each.end and str(each.end)) for each in load.events] == [
        (dose, dose and "2023-02-07")
    ]


def test_a_contained_patient_is_known_by_identifier_and_not_by_local_id(load):
    def of(value, *identifiers):
        someone = {"resourceType": "Patient", "id": "p", "identifier": list(identifiers)}
        return sodium(value, str(value), contained=[someone], subject=to("#p"))

    mrn = {"type": coded("MR"), "value": "17"}
    report = fhir(load, of(130, {"value": "999-00-1111"}, mrn), of(140, {"value": "18"}), of(150))
    found = {each.patient.id: [event.value for event in each.events] for each in load.histories}
    assert (found, report.first_reject.reason) == ({"p": [], "17": [130], "18": [140]}, "it names no patient")


def test_a_range_keeps_its_unit_and_a_report_its_coded_conclusion(load):
    mg = {"system": "http://unitsofmeasure.org", "code": "mg"}
    ends = {"low": mg | {"value": 5}, "high": mg | {"value": 10}}
    dosages = [{"doseAndRate": [{"doseRange": ends}]}]
    fhir(
        load,
        resource("MedicationRequest", medication=WARFARIN, dosageInstruction=dosages),
        observed({"text": "Protein"}, valueRange=ends),
        resource("DiagnosticReport", code={"text": "Biopsy"}, conclusionCode=[{"text": "Adenoma"}]),
    )
    assert {each.code.code: (each.text, each.unit) for each in load.events} == {
        "warfarin": ("5 to 10 mg", None),
        "Protein": ("5 to 10", "mg"),
        "Biopsy": ("Adenoma", None),
    }


def r5(kind, id="r", **fields):
    given = resource(kind, id) | fields
    if kind == "AllergyIntolerance":
        given["patient"] = given.pop("subject")
    get_fhir_model_class(kind).model_validate(given)
    return given


WARFARIN, DAY = {"concept": {"text": "warfarin"}}, "2023-02-01"


def taken(adherence, status="recorded"):
    said = {"code": coded(adherence)}
    return r5("MedicationStatement", status=status, medication=WARFARIN, dateAsserted=DAY, adherence=said)


def test_r5_events(load):
    order = {"intent": "order", "authoredOn": DAY}
    course = {"effectiveDosePeriod": {"start": DAY, "end": "2023-02-09"}}
    mixture = {"resourceType": "Medication", "id": "m", "ingredient": [{"item": WARFARIN}]}
    cases = [
        (r5("MedicationRequest", status="ended", medication=WARFARIN, **order), "status", "stopped"),
        (
            r5(
                "MedicationRequest",
                status="active",
                medication={"reference": to("#m")},
                contained=[mixture],
                **order,
            ),
            "code",
            "warfarin",
        ),
        (r5("MedicationRequest", status="active", medication=WARFARIN, **order | course), "end", "02-09"),
        (taken("taking-as-directed"), "status", "active"),
        (taken("not-taking"), "assertion", "negated"),
        (taken("taking", "draft"), "assertion", "planned"),
        (
            r5("MedicationAdministration", status="completed", medication=WARFARIN, occurenceDateTime=DAY),
            "time",
            DAY,
        ),
        (r5("Procedure", status="completed", code=CPR, occurrenceDateTime=DAY), "time", DAY),
        (
            r5("ServiceRequest", status="active", code={"concept": DNR}, **order),
            "text",
            "Not for resuscitation",
        ),
        (
            r5(
                "AllergyIntolerance",
                code=PENICILLIN,
                reaction=[{"manifestation": [{"concept": {"text": "Hives"}}]}],
            ),
            "text",
            "Hives",
        ),
    ]
    given = [each | {"id": str(number)} for number, (each, _, _) in enumerate(cases)]
    whose = [{"patient" if "patient" in each else "subject": to(f"Patient/{each['id']}")} for each in given]
    withdrawn = taken("taking", "entered-in-error")
    load({"export.ndjson": ndjson(withdrawn, *(each | own for each, own in zip(given, whose, strict=True)))})
    events = {each.patient.id: each.events for each in load.histories}
    for number, (_, field, expected) in enumerate(cases):
        assert expected in str(getattr(events[str(number)][0], field)), number
    assert not events["p"]


def test_an_r5_consent_with_exceptions_is_not_guessed_at(load):
    report = fhir(load, r5("Consent", status="active", decision="deny", provision=[{"code": [CPR]}]))
    assert (report.rejected.total(), load.events) == (1, [])


def test_an_r5_stay_and_its_notes(load):
    stay = r5(
        "Encounter",
        "e",
        status="completed",
        actualPeriod={"start": DAY, "end": "2023-02-05"},
        admission={"dischargeDisposition": coded("exp")},
        diagnosis=[
            {"condition": [{"concept": {"text": "Fever"}}], "use": [coded("working")]},
            {"condition": [{"reference": to("Condition/c")}], "use": [coded("final")]},
        ],
        **{
            "class": [
                {"text": "Ward 4"},
                coded("IMP", system="http://terminology.hl7.org/CodeSystem/v3-ActCode"),
            ]
        },
    )
    replaces = [{"code": coded("replaces"), "target": to("DocumentReference/old")}]
    final = document("Final", status="current", context=[to("Encounter/e")], relatesTo=replaces)
    fhir(load, stay, condition("Sepsis"), document("Draft", "old"), r5("DocumentReference", **final))
    (found,) = load.histories[0].encounters
    assert (found.kind, str(found.end), found.description, found.ended_in_death) == (
        "inpatient",
        "2023-02-05",
        "Sepsis",
        True,
    )
    assert [(note.text, note.encounter_id) for note in load.notes] == [("Final", "e")]
