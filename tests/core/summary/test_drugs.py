from datetime import datetime

import pytest

from chronotale.core.intervals import Interval
from chronotale.core.records import DrugStatus
from chronotale.core.summary.discharge import changes_at, last_discharge
from tests.core.summary.records import order, statuses, stay, summary_of

LIST = "MEDICATIONS:\n1. Warfarin 5 mg daily\n2. Metformin 500 mg twice daily\n"
DISCHARGE = """DISCHARGE SUMMARY
Admission date: 03/08/2024
Discharge date: 03/13/2024
HOME MEDICATIONS:
1. Warfarin 5 mg daily
2. Furosemide 20 mg daily
3. Metformin 500 mg twice daily
HOSPITAL COURSE: She received IV ceftriaxone. Warfarin was stopped because of a GI bleed.
DISCHARGE DIAGNOSES:
1. Duodenal ulcer
DISCHARGE MEDICATIONS:
1. Furosemide 40 mg daily
2. Metformin 500 mg twice daily
3. Pantoprazole 40 mg daily (new)
"""


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("PLAN: Continue warfarin.", "current"),
        ("PLAN: Stop Coumadin.", "stopped"),
        ("PLAN: Hold warfarin until the biopsy.", "held"),
        ("PLAN: Switch warfarin to apixaban 5 mg twice daily.", "stopped"),
        ("HPI: She is no longer taking warfarin.", "stopped"),
        ("PLAN:\n- Discontinue warfarin.", "stopped"),
        ("PLAN: She remains off warfarin.", "stopped"),
        ("MEDICATIONS: The sheet lists warfarin, but she went off that in June.", "stopped"),
        ("MEDICATIONS: She was previously on warfarin.", "stopped"),
        ("PLAN: DC warfarin - bruising.", "stopped"),
        ("PLAN: Warfarin stays on hold.", "held"),
        ("HPI: No warfarin since February.", "stopped"),
        ("HPI: She used warfarin until it was stopped for bruising.", "stopped"),
        ("MEDICATIONS:\n- warfarin 5 mg (Patient not taking: reported today)", "stopped"),
        ("Allergies: none\n\nI have stopped her warfarin today.", "stopped"),
        ("PLAN: Continue warfarin, and do not take more than prescribed.", "current"),
        ("PLAN: If she bleeds, stop warfarin.", "current"),
        ("HPI: Her husband stopped his warfarin.", "current"),
        ("MEDICATIONS:\n1. Metformin 500 mg twice daily\n2. Lisinopril 10 mg daily", "unclear"),
    ],
)
def test_a_later_note_amends_a_list(later, expected):
    assert statuses(summary_of(("2024-01-10", LIST), later).drugs)["warfarin"] == expected


def test_a_copied_list_does_not_undo_a_stop():
    notes = ("2024-01-10", LIST), ("2024-02-01", "PLAN: Stop warfarin due to hematuria."), LIST
    warfarin = next(drug for drug in summary_of(*notes).drugs if "arfarin" in drug.label)
    assert (warfarin.status, warfarin.reason, warfarin.since.start) == (
        "stopped",
        "hematuria",
        datetime(2024, 2, 1),
    )
    assert "still lists it" in warfarin.flags[0]


def test_a_discharge_summary_decides_what_is_taken_at_home():
    summary = summary_of(DISCHARGE)
    assert statuses(summary.drugs) == {
        "furosemide": "current",
        "metformin": "current",
        "pantoprazole": "current",
        "warfarin": "stopped",
        "ceftriaxone": "inpatient",
    }
    changes = changes_at(last_discharge(summary.stays), summary.drugs)
    assert {drug.concept.name.lower(): step.action for drug, step in changes} == {
        "warfarin": "stopped",
        "furosemide": "changed",
        "pantoprazole": "started",
    }


@pytest.mark.parametrize(("known_on", "expected"), [("2024-03-15", "current"), ("2024-04-15", "completed")])
def test_a_course_with_a_length_completes(known_on, expected):
    summary = summary_of("PLAN: Start cephalexin 500 mg four times daily for 7 days.", known_on=known_on)
    assert statuses(summary.drugs) == {"cephalexin": expected}


@pytest.mark.parametrize(
    ("text", "since"),
    [
        (
            "HPI: She has been taking metformin since 2019.",
            Interval(datetime(2019, 1, 1), datetime(2020, 1, 1)),
        ),
        ("PLAN: Start metformin 500 mg daily.", Interval(datetime(2024, 3, 13), datetime(2024, 3, 14))),
        ("PLAN: Continue metformin 500 mg daily.", None),
    ],
)
def test_a_start_is_no_more_exact_than_the_note(text, since):
    assert [drug.since for drug in summary_of(text).drugs] == [since]


@pytest.mark.parametrize(
    ("status", "end", "expected"),
    [
        (DrugStatus.ACTIVE, None, "current"),
        (DrugStatus.ACTIVE, "2024-02-01", "stopped"),
        (DrugStatus.ACTIVE, "2024-06-01", "current"),
        (DrugStatus.UNKNOWN, None, "unclear"),
        (DrugStatus.HELD, None, "held"),
        (DrugStatus.INPATIENT_ONLY, "2024-01-12", "inpatient"),
    ],
)
def test_an_order_is_current_only_if_its_source_says_so(status, end, expected):
    summary = summary_of(order("Warfarin", "2024-01-10", status, end), "Seen today.")
    assert statuses(summary.drugs) == {"warfarin": expected}


def test_a_list_does_not_override_an_order_that_ended():
    warfarin = summary_of(order("Warfarin", "2023-01-10", DrugStatus.ACTIVE, "2024-02-01"), LIST).drugs[-1]
    assert (warfarin.status, len(warfarin.flags)) == ("stopped", 1)


def test_a_note_that_contradicts_an_order_is_flagged():
    (drug,) = summary_of(order("Warfarin", "2023-01-10", DrugStatus.ACTIVE), "PLAN: Stop warfarin.").drugs
    assert drug.flags == ("A note has it as stopped, but an order for it stands.",)


@pytest.mark.parametrize(
    ("name", "is_flagged"), [("amoxicillin", True), ("Augmentin", True), ("doxycycline", False)]
)
def test_a_drug_of_an_allergens_class_is_flagged(name, is_flagged):
    (drug,) = summary_of(f"ALLERGIES: Penicillin (hives).\nPLAN: Start {name} twice daily.").drugs
    assert (drug.status, bool(drug.flags)) == ("current", is_flagged)


def test_a_drug_started_on_the_ward_is_not_taken_at_home():
    ward = "2024-03-10", "Hospital day 3\nPLAN: Start enoxaparin 40 mg daily."
    assert (
        statuses(summary_of(stay("2024-03-08", "2024-03-13"), ward, DISCHARGE).drugs)["enoxaparin"]
        == "inpatient"
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("DISCHARGE MEDICATIONS: Tramadol if needed, and senna at night.", ["sennosides", "tramadol"]),
        ("MEDICATIONS AT TRANSFER: Senna at night. Alendronate can be considered later.", ["sennosides"]),
        (
            "ALLERGIES: CODEINE\n\n   Active Outpatient Medications     Status\n1) GABAPENTIN 300MG  ACTIVE",
            ["gabapentin"],
        ),
        ("MEDICATIONS: amoxicillin 500 mg / clavulanate 125 mg tablet", ["amoxicillin / clavulanate"]),
        ("PLAN: Vitamin K and erythromycin ointment given.", []),
        ("Medicines: Midazolam 3 mg IV, fentanyl 50 mcg IV", []),
        ("PLAN: Roflumilast would be unwise.", []),
    ],
)
def test_what_is_current(text, expected):
    found = statuses(summary_of(text).drugs)
    assert sorted(name for name, status in found.items() if status == "current") == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("PLAN: Low magnesium: stop omeprazole.", "Low magnesium"),
        ("HPI: She quit the sertraline after three weeks because of nausea.", "nausea"),
        ("PLAN: His heart rate is 44, so we stopped the atenolol.", "His heart rate is 44"),
        ("PLAN: Stop ramipril - dry cough.", "dry cough"),
        ("PLAN: Because he is dizzy, I am stopping the doxazosin.", "he is dizzy"),
    ],
)
def test_a_stop_keeps_its_reason(text, reason):
    assert [drug.reason for drug in summary_of(text).drugs] == [reason]


def test_the_bag_that_a_drug_comes_in_is_no_drug():
    orders = (
        order(name, "2024-01-10", DrugStatus.INPATIENT_ONLY) for name in ("Bag", "5% Dextrose", "Heparin")
    )
    assert statuses(summary_of(*orders).drugs) == {"heparin": "inpatient"}
