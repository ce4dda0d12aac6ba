from datetime import datetime

import pytest

from chronotale.core.intervals import Interval
from chronotale.core.records import DrugStatus
from chronotale.core.summary.discharge import changes_at, last_discharge
from tests.core.summary.records import coded, order, statuses, stay, summary_of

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
        ("PLAN: She will discontinue the use of warfarin.", "stopped"),
        ("PLAN: The warfarin is a nuisance, so we will discontinue it.", "stopped"),
        ("HPI: Warfarin gave her nosebleeds. It was stopped last week.", "stopped"),
        ("PLAN: Do not go back on warfarin.", "stopped"),
        ("PLAN: Take the aspirin, and stop the warfarin.", "stopped"),
        ("PLAN: Warfarin is too much bother, will stop.", "stopped"),
        ("HPI: The rash was from warfarin, and we stopped the tablets.", "stopped"),
        ("HPI: She could not tolerate warfarin.", "stopped"),
        ("PLAN: She is not to take her warfarin until the wound is dry.", "held"),
        ("MEDICATIONS:\nwarfarin 5 mg daily - Hold (nosebleed)", "held"),
        ("MEDICATIONS:\n1) WARFARIN 5MG TAB DAILY EXPIRED", "stopped"),
        ("MEDICATIONS: Warfarin, metformin, and digoxin, which is on hold.", "current"),
        ("STOP taking:\nmetformin 500 mg\nCHANGE how you take:\nwarfarin 4 mg", "current"),
        ("New Prescriptions: cephalexin 500 mg; ibuprofen 400 mg", "current"),
        (
            "DISCHARGE MEDICATIONS: Senna, Tylenol.\nINSTRUCTIONS: Resume all of her home medications.",
            "current",
        ),
        ("PLAN: It would not be wrong to stop the warfarin.", "current"),
        ("PLAN: Stop fluconazole, as it interacts with the warfarin.", "current"),
        ("PLAN: She is going to be weaned off the warfarin.", "current"),
        ("PLAN: Continue warfarin, and do not take more than prescribed.", "current"),
        ("PLAN: If she bleeds, stop warfarin.", "current"),
        ("HPI: Her husband stopped his warfarin.", "current"),
        ("MEDICATIONS:\n1. Metformin 500 mg twice daily\n2. Lisinopril 10 mg daily", "unclear"),
    ],
)
def test_a_later_note_amends_a_list(later, expected):
    assert statuses(summary_of(("2024-01-10", LIST), later).drugs)["warfarin"] == expected


@pytest.mark.parametrize(
    ("text", "current"),
    [
        (
            "HOSPITAL COURSE: He had heparin. His discharge medications are Lasix and Zocor.",
            "furosemide simvastatin",
        ),
        (
            "HOSPITAL COURSE: He had heparin. He was sent home. He was given Keflex 500 mg q.i.d.",
            "cephalexin",
        ),
        ("HOSPITAL COURSE: She was discharged on p.o. Keflex.", "cephalexin"),
        ("HOSPITAL COURSE: We began Keflex, which she will finish at home.", "cephalexin"),
        ("Discharge summary\nSTARTED: apixaban 5 mg bd", "apixaban"),
        ("PLAN: Tylenol or Motrin for fever.", "acetaminophen ibuprofen"),
        ("PLAN: Gout is quiet, same allopurinol 300.", "allopurinol"),
        ("PLAN: Start prednisolone 15 mg daily, steroid card given.", "prednisolone"),
        ("PLAN: Once she is eating, we will try metoprolol.", ""),
        ("PLAN: She should have a DEXA.", ""),
        ("MENTAL STATUS: He is calm, and takes Effexor 75 mg daily.", "venlafaxine"),
        ("MEDICATIONS: Past trials include Prozac and Paxil. She takes Xanax.", "alprazolam"),
        ("HPI: In 2015 he went back on lithium.\nMEDICATIONS: Keppra.", "levetiracetam"),
        ("DRUG INTOLERANCE: Zocor causes cramps.", ""),
    ],
)
def test_what_is_current_by_one_note(text, current):
    found = statuses(summary_of(text).drugs)
    assert sorted(name for name, status in found.items() if status == "current") == current.split()


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("Prednisone 40 mg for 3 days, then 20 mg for 4 days, then stop.", [7]),
        ("Amiodarone 400 mg for 7 days, then 200 mg daily.", [None]),
        ("Cephalexin 500 mg x 7 days; gabapentin 300 mg at bedtime.", [7, None]),
        ("Taper off ropinirole over one week.", [7]),
    ],
)
def test_the_length_of_a_course(text, days):
    drugs = summary_of(f"PLAN: {text}").drugs
    assert [drug.until and (drug.until - datetime(2024, 3, 13)).days for drug in drugs] == days


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("She was put on diltiazem with a pulse of 40, so it was stopped.", "a pulse of 40"),
        ("We stopped the diltiazem for that reason.", ""),
        ("He has heart failure on diltiazem. Stop diltiazem.", ""),
        ("Diltiazem discontinued, no benefit, son agrees.", "no benefit"),
        ("Diltiazem was stopped once the rate settled.", "the rate settled"),
    ],
)
def test_a_reason_is_the_cause_of_the_stop(text, reason):
    assert [drug.reason for drug in summary_of(f"PLAN: {text}").drugs] == [reason]


def test_a_restart_that_is_told_later_ends_a_hold():
    held = "2024-02-01", "PLAN: Hold warfarin."
    summary = summary_of(("2024-01-10", LIST), held, "HPI: She went back on warfarin last week.")
    assert statuses(summary.drugs)["warfarin"] == "current"


def test_a_stop_that_is_told_later_outranks_a_list_that_leaves_the_drug_out():
    later = "HPI: She stopped warfarin on 2/20/2024.\nMEDICATIONS:\n1. Metformin 500 mg\n2. Digoxin 125 mcg"
    assert statuses(summary_of(("2024-01-10", LIST), later).drugs)["warfarin"] == "stopped"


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
        ("PLAN: Tiotropium is not covered by her insurer.", []),
        ("PLAN: She asks whether she can take ibuprofen.", []),
        ("PLAN:\nLab: vitamin B12", []),
        ("TECHNIQUE: Images were taken with Omnipaque 80 mL.", []),
        ("ANESTHESIA: Propofol 120 mg and midazolam 2 mg.", []),
        ("PLAN: Given her allergy, she is given doxycycline 100 mg twice a day.", ["doxycycline"]),
        ("DISCHARGE INSTRUCTIONS: She would be discharged on atenolol 25 mg daily.", ["atenolol"]),
        ("MEDICATIONS: Zocor 20 mg (not taking), atenolol 25 mg daily.", ["atenolol"]),
        ("DISCHARGE MEDICATIONS: Aspirin 81 mg daily. She was not taking aspirin before.", ["aspirin"]),
        ("MEDICATIONS: Spiriva 18 mcg inh daily, naproxen 250 mg bd.", ["naproxen", "tiotropium"]),
        ("HPI: She takes a baby aspirin.", ["aspirin"]),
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
        ("PLAN: Hold lisinopril until the creatinine falls.", "until the creatinine falls"),
        ("PLAN: The atenolol for tremor was stopped because of wheezing.", "wheezing"),
        ("PLAN: Stop ramipril for cough, which has kept her awake.", "cough"),
        ("HPI: She was given amoxicillin in May.\nALLERGIES: Amoxicillin (hives).", "allergy: hives"),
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


@pytest.mark.parametrize(
    ("later", "expected"),
    [("PLAN: The PPI was stopped.", "stopped"), ("PLAN: Stop the other antiulcer agents.", "current")],
)
def test_a_class_stands_for_the_member_that_is_taken(later, expected):
    summary = summary_of(("2024-01-10", "PLAN: Start omeprazole 20 mg daily."), later)
    assert statuses(summary.drugs)["omeprazole"] == expected


def test_a_plan_that_starts_a_drug_and_stops_its_class_means_the_others():
    summary = summary_of("PLAN: Start meloxicam 15 mg daily. Stop all NSAIDs that he has at home.")
    assert statuses(summary.drugs) == {"meloxicam": "current"}


def test_a_reminder_neither_resumes_a_stopped_drug_nor_makes_it_held():
    stop = "2024-01-10", "PLAN: Stop metformin because of acidosis."
    (drug,) = summary_of(stop, "PLAN: The pharmacy refilled metformin. Do not restart metformin.").drugs
    assert (drug.status, drug.reason) == ("stopped", "acidosis")


def test_a_short_name_takes_its_sense_from_the_record():
    start = "2024-01-10", "PLAN: Start prednisolone 15 mg daily."
    assert statuses(summary_of(start, "PLAN: Reduce pred to 10 mg daily.").drugs) == {
        "prednisolone": "current"
    }


def test_a_course_in_hospital_completes():
    text = "HOSPITAL COURSE: She received five days of ceftriaxone."
    assert statuses(summary_of(text).drugs) == {"ceftriaxone": "completed"}


def test_a_stop_may_be_the_last_fact_of_a_record():
    (drug,) = summary_of(order("Warfarin", "2024-01-05", DrugStatus.STOPPED, "2024-02-20")).drugs
    assert drug.status == "stopped"


@pytest.mark.parametrize(
    "directions, label",
    [
        ("daily", "Lisinopril 10 mg daily"),
        ("10 mg daily", "Lisinopril 10 mg daily"),
        (None, "Lisinopril 10 mg"),
    ],
)
def test_an_order_keeps_a_dose_that_came_as_a_number(directions, label):
    dosed = coded("medication", "NAME", "x", "Lisinopril", "2024-01-05", value=10, unit="mg", text=directions)
    assert [drug.label for drug in summary_of(dosed).drugs] == [label]
