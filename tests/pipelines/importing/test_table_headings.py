"""Headings as record systems word them, and columns that qualify another. The cases are model-written."""

import pytest

from chronotale.core.errors import ChronotaleError

pytestmark = pytest.mark.slow  # in all


def read(load, headings, *rows):
    load({"t.csv": "\n".join([headings, *rows])})
    return {(e.code.description, e.value if e.text is None else e.text, str(e.time)) for e in load.events}


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("PERSON_ID,EVENT_CD_DISP,RESULT_VAL,EVENT_END_DT_TM", ""),
        ("Patient Nbr,Test Description,Result Numeric,Performed On", ""),
        ("MRN,Assay,Reading,SPECIMN_TAKEN_TIME,RESULT_TIME", ",2024-03-15"),
        ("MRN,Flowsheet Row,Meas Value,Start Dt,Printed Date", ",2024-03-15"),
    ],
)
def test_shortened_and_compound_headings(load, headings, cells):
    assert read(load, headings, "1,Sodium,140,2024-03-13" + cells) == {("Sodium", 140, "2024-03-13")}


@pytest.mark.parametrize(
    "headings", ["MRN,Date,Whatever,Reading,Nurse", "MRN,Entry Date,Test,Value,Sent Date"]
)
def test_a_result_with_no_name_or_with_two_dates_is_asked_about(load, headings):
    with pytest.raises(ChronotaleError, match="has no column for"):
        read(load, headings, "1,2024-03-13,Sodium,140,2024-03-14")


@pytest.mark.parametrize("headings", ["Primary Diagnosis,Secondary Diagnosis", "ICD10_1,ICD10_2"])
def test_ranked_diagnoses(load, headings):
    read(load, f"MRN,Date,{headings}", "1,2024-03-13,I10,J45")
    assert {(e.code.code, e.kind) for e in load.events} == {("I10", "problem"), ("J45", "problem")}


@pytest.mark.parametrize(
    ("headings", "cells", "result"),
    [
        ("Operator,Value", "<,0.01", "<0.01"),
        ("Operator,Value", "=,0.01", 0.01),
        ("Numeric Value,Text Value", ",Negative", "Negative"),
        ("Numeric Value,Text Value", "0.01,<0.01", "<0.01"),
        ("Value", "#DIV/0!", None),
    ],
)
def test_a_result_in_two_columns(load, headings, cells, result):
    assert read(load, f"MRN,Date,Test,{headings}", f"1,2024-03-13,TnI,{cells}") == {
        ("TnI", result, "2024-03-13")
    }


@pytest.mark.parametrize(
    ("heading", "kept", "lost"),
    [
        ("ERROR_YN", "N", "Y"),
        ("Deleted Date", "9999-12-31", "3/15/2024"),
        ("Ruled Out", "No", "Yes"),
        ("MAR Action", "Given", "Missed"),
    ],
)
def test_a_column_that_takes_its_row_back(load, heading, kept, lost):
    rows = f"1,2024-03-13,Heparin,5,{kept}", f"1,2024-03-13,Insulin,4,{lost}"
    read(load, f"MRN,Date,Drug,Dose,{heading}", *rows)
    assert [e.code.description for e in load.events if e.assertion == "present"] == ["Heparin"]


@pytest.mark.parametrize(("heading", "cell"), [("Visit Date", "2024-06-01"), ("Sex", "F")])
def test_tests_with_their_own_dates(load, heading, cell):
    found = read(
        load, f"MRN,{heading},LDL Result,LDL Date,HDL,HDL Date", f"1,{cell},101,2024-01-20,50,2024-02-21"
    )
    assert found == {("LDL", 101, "2024-01-20"), ("HDL", 50, "2024-02-21")}


def test_subheadings_and_results_in_words(load):
    found = read(
        load,
        "MRN,Date,BP,,Urine culture,Code Status",
        ",,Systolic,Diastolic,,",
        "1,2024-03-13,148,86,No growth,DNR",
    )
    assert {each[:2] for each in found} == {
        ("BP Systolic", 148),
        ("BP Diastolic", 86),
        ("Urine culture", "No growth"),
        ("Code status", "DNR"),
    }
