"""What a row of a user's own table claims, and which earlier row it corrects."""

import pytest

from chronotale.core.errors import ChronotaleError

pytestmark = pytest.mark.slow  # in all

DRUGS = "MRN,Date,Drug\n1,2024-03-13,Penicillin\n"


@pytest.mark.parametrize(
    ("headings", "cells", "assertions"),
    [
        ("Status", "Deleted - wrong patient", []),
        ("Record status", "ENTERED_IN_ERROR", []),
        ("Is deleted", "Y", []),
        ("Is deleted", "N", ["present"]),
        ("Clinical status,Verification status", "Active,Refuted", ["negated"]),
        ("Clinical status,Verification status", "Resolved,Confirmed", ["historical"]),
        ("PROBLEM_STATUS", "Inactive", ["historical"]),
        ("Active", "No", ["historical"]),
        ("Status", "R/O", ["possible"]),
        ("Status", "Not ruled out", ["possible"]),
        ("Status", "Ruled-out", ["negated"]),
        ("State", "Entered-in-error", []),
        ("Diagnosis type", "Rule out", ["possible"]),
        ("Who", "Maternal aunt", ["someone_else"]),
        ("Family history", "Yes", ["someone_else"]),
        ("Family history", "No", ["present"]),
        ("Reason", "Referred for a suspected flare of the knee", ["present"]),
        ("Smoking status", "Past", ["present"]),
        ("Relative,Status", "Mother,Resolved", ["someone_else"]),
        ("Reaction,Status", "Hives,Unconfirmed", ["allergy"]),
    ],
)
def test_a_status(load, headings, cells, assertions):
    report = load({"a.csv": f"MRN,Date,Diagnosis,{headings}\n1,2024-03-13,Gout,{cells}\n"})
    assert ([event.assertion for event in load.events], report.cautions()) == (assertions, [])


def test_a_drug_with_an_end_and_a_reason_for_it_is_over(load):
    endings = ["2024-04-20,Cough", "2024-04-20,Therapy completed", "2024-04-20,NULL", ",None"]
    rows = "".join(f"1,2024-03-1{day},Lisinopril,{each}\n" for day, each in enumerate(endings))
    load({"a.csv": f"MRN,Date,Drug,End date,Discontinue reason\n{rows}"})
    assert [event.status for event in load.events] == ["stopped", "completed", None, None]


def test_a_status_that_is_not_understood_is_named(load):
    report = load({"a.csv": "MRN,Date,Diagnosis,Status\n1,2024-03-13,Gout,Code 9\n"})
    assert "“Code 9” is not understood" in report.cautions()[0]


@pytest.mark.parametrize(
    ("name", "assertion"),
    [
        ("allergies", "allergy"),
        ("clinic_allergy_list", "allergy"),
        ("FamilyHistory", "someone_else"),
        ("fhx", "someone_else"),
        ("ruled_out", "negated"),
    ],
)
def test_a_name_that_is_the_only_hint_is_asked_about(load, name, assertion):
    with pytest.raises(ChronotaleError, match="--trust-names"):
        load({f"{name}.csv": DRUGS})
    load({f"{name}.csv": DRUGS}, source="a", trust_names=True)
    load({f"{name}.csv": DRUGS}, source="b", trust_names=False)
    assert [event.assertion for event in load.events] == [assertion, "present"]


@pytest.mark.parametrize("name", ["family_practice_drugs", "Allergy Clinic 2024", "allergy_and_asthma_meds"])
def test_a_specialty_in_a_name_is_no_hint(load, name):
    load({f"{name}.csv": DRUGS})
    assert [event.assertion for event in load.events] == ["present"]


def test_a_list_of_allergies_needs_no_dates_and_may_say_that_there_are_none(load):
    load({"allergies.csv": "MRN,Substance,Reaction\n1,Latex,\n2,NKDA,\n"})
    assert [(e.code.description, e.assertion) for e in load.events] == [
        ("Latex", "allergy"),
        ("NKDA", "present"),
    ]


@pytest.mark.parametrize(
    ("heading", "later", "values"),
    [
        ("Result ID", "7,1,2024-03-13,Urea,3,Corrected", [3, 138]),
        ("Result ID", "7,1,2024-03-13,Urea,30,Deleted", [138]),
        ("Result ID", "7,1,,,,Deleted", [138]),
        ("Order ID", "7,1,2024-03-13,Creatinine,1,Final", [1, 30, 138]),
        ("ID", "7,1,2024-04-20,Creatinine,1,Final", [1, 30, 138]),
    ],
)
def test_a_later_row_with_an_earlier_id(load, heading, later, values):
    header = f"{heading},MRN,Date,Test,Value,Status\n"
    load(
        {"a.csv": header + "7,1,2024-03-13,Urea,30,Final\n8,1,2024-03-13,Sodium,138,Final\n"}, "a", source="s"
    )
    load({"b.csv": header + later}, "b", source="s")
    assert sorted(event.value for event in load.events) == values


def test_the_tests_of_a_panel_may_share_an_id_and_the_newest_row_wins(load):
    rows = ["Urea,3,2024-03-15", "Urea,30,2024-03-13", "Sodium,138,2024-03-13"]
    load(
        {
            "a.csv": "Result ID,MRN,Date,Test,Value,Last updated\n"
            + "".join(f"7,1,2024-03-13,{row}\n" for row in rows)
        }
    )
    assert sorted(event.value for event in load.events) == [3, 138]


def test_an_mrn_may_be_another_patients_id(load):
    load({"people.csv": "Patient ID,MRN\n1,2\n2,3\n", "drugs.csv": DRUGS.replace("\n1,", "\n2,")})
    assert [event.patient_id for event in load.events] == ["1"]


@pytest.mark.parametrize("headings", ["Patient ID,MRN", "PAT_ID,PAT_MRN_ID", "ID,MRN"])
def test_either_id_of_a_patient_finds_them(load, headings):
    labs = "Patient,Date,Test,Value\nZ1,2024-03-13,Urea,3\n447,2024-03-14,Urea,4\n"
    load({"people.csv": f"{headings},Sex\nZ1,447,F\n", "labs.csv": labs})
    assert [len(history.events) for history in load.histories] == [2]
