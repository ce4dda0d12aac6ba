import pytest

from chronotale.core.records import Assertion
from tests.core.summary.records import coded, summary_of


def active(summary):
    return [each.label.lower() for each in summary.problems if each.status == "active"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PAST MEDICAL HISTORY: Hypothyroidism, sarcoidosis.", ["hypothyroidism", "sarcoidosis"]),
        ("ASSESSMENT:\n1. Cellulitis\n2. Diabetes screening", ["cellulitis"]),
        ("ASSESSMENT: Pulmonary embolism was ruled out.", []),
        ("ASSESSMENT:\n1. Pneumonia, resolved.", []),
        ("HPI: She has a cough and a headache.\nEXAM: Mild edema.", []),
        ("FAMILY HISTORY: Mother had breast cancer.", []),
        ("PLAN: Heparin to prevent deep vein thrombosis.", []),
        (
            "PAST MEDICAL HISTORY: Diabetes, prediabetes.\nASSESSMENT:\n1. Type 2 diabetes",
            ["type 2 diabetes"],
        ),
        ("ASSESSMENT:\n1. Gout, hyperlipidemia.", ["gout", "hyperlipidemia"]),
        ("ASSESSMENT:\n1. CAD/HLD - at goal.\n- RTC 6 months", ["cad", "hld"]),
        ("PROBLEM LIST:\n- Asthma (HCC)\n- History of colon cancer", ["asthma"]),
        ("DISCHARGE DIAGNOSES:\n1. Hypokalemia, corrected.", []),
        ("DIAGNOSES:\n1. Colon cancer 2003, no recurrence", []),
        ("ASSESSMENT:\n1. Kidney transplant, good function.", ["kidney transplant"]),
        ("IMPRESSION: Axis I: Panic disorder. Tourette disorder.", ["panic disorder", "tourette disorder"]),
        ("PAST MEDICAL HISTORY: Myeloma, neurogenic bladder.", ["myeloma", "neurogenic bladder"]),
        (
            "PAST MEDICAL HISTORY: Diverticulitis, depression, type 2 diabetes.",
            ["depression", "type 2 diabetes"],
        ),
        ("HPI: A boy with two weeks of bedwetting, found unresponsive.", []),
        ("ASSESSMENT: Delirium, possibly secondary to a UTI.", ["delirium"]),
        ("HPI: She has never been in heart failure.", []),
        ("HPI: Her familial medical history is notable for asthma.", []),
        ("ASSESSMENT:\nAnemia labs are pending.", []),
        ("PAST MEDICAL HISTORY: Pneumonia in 2015, asthma.", ["asthma"]),
        # A lasting illness in prose
        ("HPI: A 61-year-old baker with psoriasis came in.", ["psoriasis"]),
        ("HPI: Her hypothyroidism is quiet, and glaucoma troubles her most.", ["glaucoma", "hypothyroidism"]),
        ("DISCHARGE MEDICATIONS: Sertraline for depression.", ["depression"]),
        ("HPI: Anxiety kept him from the dentist. There was some spotting.", []),
        ("HPI: Her son thinks it is gout. Multiple sclerosis could explain it.", []),
        ("HPI: He does not meet criteria for bipolar disorder.", []),
        ("PLAN: We went over the natural history of scoliosis.", []),
        ("HOSPITAL COURSE: An echocardiogram showed mitral regurgitation.", []),
        (
            "PAST MEDICAL HISTORY: Asthma, gout, diabetes, heart disease, thyroid disease, kidney disease, "
            "liver disease and other long illnesses were denied.",
            [],
        ),
        # What is over
        ("PAST SURGICAL HISTORY: Cataracts, carpal tunnel.", []),
        ("DIAGNOSES: Gout, glaucoma, remote melanoma with no recurrence.", ["glaucoma", "gout"]),
        ("PAST MEDICAL HISTORY: Hypertension, status post appendectomy.", ["hypertension"]),
        ("PAST MEDICAL HISTORY: Prior stroke and diabetes.", ["diabetes"]),
        ("PAST MEDICAL HISTORY: Previous history of heart failure.", ["heart failure"]),
        ("DIAGNOSES:\n1. History of bladder cancer.\n2. Asthma.", ["asthma"]),
        ("DIAGNOSES:\n1. Hypokalemia from a diuretic, corrected.", []),
        ("PAST MEDICAL HISTORY: ESRD, status post kidney transplant.", ["kidney transplant"]),
        ("PAST MEDICAL HISTORY: ESRD, status post kidney transplant, which failed.", ["esrd"]),
        # Names and lists
        (
            "PAST MEDICAL HISTORY: She is asthmatic, and has Quillon syndrome.",
            ["asthmatic", "quillon syndrome"],
        ),
        ("ASSESSMENT: Viral URI with cough.", ["viral uri"]),
        ("ASSESSMENT: Ankle sprain and knee pain.", ["ankle sprain", "knee pain"]),
        ("ASSESSMENT: She has a cough, most likely bronchitis.", ["bronchitis"]),
        (
            "ASSESSMENT: A man with cellulitis, urinary tract infection, and hypokalemia.",
            ["cellulitis", "hypokalemia", "urinary tract infection"],
        ),
        ("ASSESSMENT: His fever could be due to sinusitis.", []),
        ("ASSESSMENT: A 2-year-old girl with accidental ingestion.", ["accidental ingestion"]),
        ("CHIEF COMPLAINT: Cellulitis.\nEXAM: Afebrile.", ["cellulitis"]),
    ],
)
def test_what_is_an_active_problem(text, expected):
    assert sorted(active(summary_of(text))) == expected


def test_the_gravest_comes_first():
    text = "PROBLEM LIST:\n1. Acne\n2. Hypertension\n3. Acute myeloid leukemia\n4. Heart failure"
    assert active(summary_of(text)) == ["acute myeloid leukemia", "heart failure", "hypertension", "acne"]


def test_a_problem_keeps_its_first_and_last_evidence():
    notes = [(day, "ASSESSMENT:\n1. Asthma") for day in ("2020-01-05", "2021-01-05", "2022-01-05")]
    (problem,) = summary_of(*notes).problems
    assert [each.time.year for each in problem.evidence] == [2020, 2022]


@pytest.mark.parametrize(
    ("code", "name", "day", "more", "expected"),
    [
        ("J189", "Pneumonia", "2024-03-01", {"billing": True}, ["active"]),
        ("J189", "Pneumonia", "2023-03-01", {"billing": True}, ["past"]),
        ("I10", "Essential hypertension", "2015-03-01", {"billing": True}, ["active"]),
        ("I10", "Essential hypertension", "2015-03-01", {"end": "2020-01-01"}, ["past"]),
        ("R059", "Cough", "2024-03-01", {"billing": True}, []),
        ("Z131", "Encounter for screening for diabetes mellitus", "2024-03-01", {"billing": True}, []),
        (
            "Z833",
            "Family history of diabetes mellitus",
            "2024-03-01",
            {"assertion": Assertion.SOMEONE_ELSE},
            [],
        ),
    ],
)
def test_what_a_code_says(code, name, day, more, expected):
    summary = summary_of(coded("problem", "ICD10CM", code, name, day, **more), known_on="2024-03-13")
    assert [each.status for each in summary.problems] == expected


def test_operations_and_the_family_stand_apart():
    summary = summary_of(
        "PAST SURGICAL HISTORY: Appendectomy in 1998.\nFAMILY HISTORY: Father had colon cancer."
    )
    assert [(each.label, each.when.start.year) for each in summary.operations] == [("Appendectomy", 1998)]
    assert ["colon cancer" in each.label for each in summary.family_history] == [True]
    assert summary.problems == []


def test_a_later_note_is_unknown_on_an_earlier_day():
    notes = ("2020-01-05", "ASSESSMENT:\n1. Prediabetes"), ("2022-01-05", "ASSESSMENT:\n1. Type 2 diabetes")
    assert active(summary_of(*notes, known_on="2020-02-01")) == ["prediabetes"]


def test_a_lasting_illness_billed_under_several_codes_is_one_problem():
    bills = [
        (
            "ICD9CM",
            "25012",
            "Diabetes with ketoacidosis, type II or unspecified type, uncontrolled",
            "2014-01-10",
        ),
        ("ICD10CM", "E1165", "Type 2 diabetes mellitus with hyperglycemia", "2022-01-10"),
        ("ICD10CM", "E119", "Type 2 diabetes mellitus without complications", "2023-01-10"),
    ]
    summary = summary_of(*(coded("problem", *bill, billing=True) for bill in bills))
    assert active(summary) == ["type 2 diabetes mellitus without complications"]


def test_a_name_that_the_vocabulary_lacks_joins_its_code():
    code = coded("problem", "SNOMED", "444814009", "Viral sinusitis (disorder)", "2024-03-13")
    assert len(summary_of(code, "ASSESSMENT:\n1. Viral sinusitis").problems) == 1


@pytest.mark.parametrize(
    ("later", "expected"),
    [("Kidney transplant, good function.", False), ("Kidney transplant: he is on the waiting list.", True)],
)
def test_a_transplant_ends_end_stage_renal_disease(later, expected):
    summary = summary_of(("2022-05-01", "ASSESSMENT:\n1. ESRD"), f"ASSESSMENT:\n1. {later}")
    assert ("esrd" in active(summary)) is expected


def test_a_plan_of_care_is_no_diagnosis():
    assert active(summary_of("PLAN:\n- diabetes self-management plan")) == []


def test_a_copied_list_does_not_bring_back_what_resolved():
    resolved = "2023-05-01", "DIAGNOSES:\n1. Bacterial pneumonia, resolved"
    assert active(summary_of(resolved, "PROBLEM LIST:\n- Gout\n- Pneumonia")) == ["gout"]


def test_smoking_ends_when_the_patient_quits():
    smokes = "2022-05-01", "ASSESSMENT:\n1. Tobacco dependence"
    assert active(summary_of(smokes, "PLAN: Advised to quit smoking.")) == ["tobacco dependence"]
    assert active(summary_of(smokes, "HPI: He quit smoking in June.")) == []
    assert summary_of("HPI: He quit smoking in June.").problems == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PROCEDURE: Laparoscopic gastric bypass.\nHPI: She wanted, and had, a gastric bypass.", 1),
        ("SURGICAL HISTORY: Hernia repair in 2001. Hernia repair in 2015.", 2),
        ("BIRTH HISTORY: He was the product of a cesarean delivery.", 0),
    ],
)
def test_each_operation_is_listed_once(text, expected):
    assert len(summary_of(text).operations) == expected


def test_a_denial_with_its_verb_covers_the_whole_list():
    text = "PAST MEDICAL HISTORY: The course was not complicated by gout, diabetes, or asthma."
    assert summary_of(text).problems == []
