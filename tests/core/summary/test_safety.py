import pytest

from chronotale.core.records import History, Patient
from chronotale.core.summary import Summariser
from tests.core.summary.records import at, statuses, summary_of


@pytest.mark.parametrize(
    ("text", "allergies", "none_known"),
    [
        ("ALLERGIES: Penicillin (hives), latex.", {"Penicillin": "hives", "latex": ""}, False),
        ("She is allergic to codeine, which causes vomiting.", {"codeine": "vomiting"}, False),
        ("Allergy: codeine. Started amoxicillin today.", {"codeine": ""}, False),
        ("ALLERGIES: NKDA.", {}, True),
        ("ALLERGIES: None.", {}, True),
        ("ALLERGIES: Unable to obtain.", {}, False),
        ("She takes aspirin.", {}, False),
        ("He does not have any drug allergies.", {}, True),
        ("ALLERGIES: Sulfa. Also aspirin.", {"Sulfa": "", "aspirin": ""}, False),
        ("ALLERGIES: Latex. Keflex gave her a rash.", {"Latex": "", "Keflex": "rash"}, False),
        (
            "Allergies\n• Penicillins Hives\n• Lisinopril Cough",
            {"Penicillins": "hives", "Lisinopril": "cough"},
            False,
        ),
        ("HPI: Codeine gives him hives.", {"Codeine": "hives"}, False),
    ],
)
def test_allergies(text, allergies, none_known):
    summary = summary_of(text)
    assert {each.label: each.reaction for each in summary.allergies} == allergies
    assert bool(summary.no_known_allergies) is none_known


def test_a_template_that_says_none_removes_no_allergy():
    summary = summary_of(("2023-01-05", "ALLERGIES: Penicillin."), "ALLERGIES: No known drug allergies.")
    assert ([len(each.flags) for each in summary.allergies], summary.no_known_allergies) == ([1], None)


@pytest.mark.parametrize(
    "removed",
    [
        "PLAN: Penicillin allergy removed after a negative challenge.",
        "Her penicillin label was reviewed. She passed a challenge, and has been de-labelled.",
    ],
)
def test_an_allergy_that_was_removed_stays_so(removed):
    listed = "ALLERGIES: Penicillin."
    assert summary_of(("2023-01-05", listed), ("2023-06-05", removed), listed).allergies == []


@pytest.mark.parametrize(
    ("text", "label", "since"),
    [
        ("CODE STATUS: Full code.", "Full code", "2024-03-13"),
        ("She was made DNR/DNI on 3/10/2024.", "DNR/DNI", "2024-03-10"),
        ("Code status was changed from full code to DNR.", "DNR", "2024-03-13"),
        ("He revoked his DNR and is now full code.", "Full code", "2024-03-13"),
        ("We will discuss whether she wants to be DNR.", None, None),
        ("Her mother was DNR.", None, None),
        ("He does not want to be resuscitated or intubated.", "DNR/DNI", "2024-03-13"),
        ("Her son asked about a DNR order.", None, None),
        ("# Code: full", "Full code", "2024-03-13"),
    ],
)
def test_code_status(text, label, since):
    status = summary_of(text).code_status
    assert (status and status.label, status and str(status.since.start.date())) == (label, since)


@pytest.mark.parametrize(
    ("text", "died"),
    [
        ("The patient expired at 4:10 on 3/12/2024.", True),
        ("Her husband died last year.", False),
        ("Her prescription expired.", False),
    ],
)
def test_death_ends_every_drug(text, died):
    summary = summary_of(("2024-01-05", "PLAN: Start digoxin 125 mcg daily."), text)
    assert (bool(summary.death), statuses(summary.drugs)) == (
        died,
        {"digoxin": "stopped" if died else "current"},
    )


def test_what_is_given_after_a_line_of_allergies_is_no_allergy():
    summary = summary_of(
        "Allergies: NKDA\nBSA 1.74\n\n09:50 palonosetron 0.25 mg IV\n09:55 atropine 0.25 mg SC"
    )
    assert (summary.allergies, bool(summary.no_known_allergies)) == ([], True)


def test_a_class_takes_in_the_member_that_bears_its_name():
    summary = summary_of(("2023-01-05", "ALLERGIES: Penicillin G (hives)."), "ALLERGIES: Penicillins.")
    assert [(each.label, each.reaction) for each in summary.allergies] == [("Penicillins", "hives")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("HPI: He has no drug allergies, but is allergic to peanuts.", ["peanuts"]),
        ("HPI: His sister is allergic to peanuts.", []),
        ("ALLERGIES: His aunt is allergic to eggs, but he eats eggs.", []),
        ("HPI: Ramipril made her lips swell, and is now recorded as an allergy.", ["Ramipril"]),
        ("PLAN: Ramipril was the cause. She is allergic to it.", ["Ramipril"]),
        ("PLAN: Rituximab made her flush. Do not list it as an allergy.", []),
        ("HPI: She needed Benadryl. Latex entered in the allergy list.", ["Latex"]),
        ("Allergies: heparin\nAt home: fish oil, sumatriptan", ["heparin"]),
        ("PLAN: Heparin has been entered as an allergy.", ["Heparin"]),
    ],
)
def test_an_allergy_in_prose(text, expected):
    assert [each.label for each in summary_of(text).allergies] == expected


def test_the_last_wish_in_a_sentence_stands():
    text = "He asked to be DNR at first, but later changed his mind and wishes to be a full code."
    assert summary_of(text).code_status.label == "Full code"


def test_the_record_ends_at_a_death():
    patient = Patient(id="p", died=at("2020-03-01"), followed_until=at("2021-03-01").start)
    assert Summariser(History(patient, (), ())).summary([], []).now == at("2020-03-01").known
