import csv
import io
from datetime import date

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import EventKind
from chronotale.db.patients import record_counts
from chronotale.pipelines.sources.value_parsing import ColumnFormat, moments

HEADER = "Patient ID,Date,Code,Description,Value\n"
CLEAN = HEADER + "007,2024-03-04,E11.9,Diabetes,\n007,2024-03-25,4548-4,HbA1c,7.5\n"
EXPECTED = [
    ("007", "2024-03-04", "ICD10CM", "E119", EventKind.PROBLEM, None),
    ("007", "2024-03-25", "LOINC", "4548-4", EventKind.TEST, 7.5),
]


def facts(load):
    return [(e.patient_id, str(e.time), e.code.system, e.code.code, e.kind, e.value) for e in load.events]


def dated(first, second):
    return CLEAN.replace("2024-03-04", first).replace("2024-03-25", second)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("7.5", "7,5"),
        "Clinic export, March\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("Patient ID", "MRN").replace("Date", "EVENT_DATE"),
        dated("04.03.2024", "25.03.2024"),
        dated("3/4/2024", "3/25/2024 12:00 AM"),
        dated("4 Mar 2024", '"Monday, March 25th, 2024"'),
        dated("20240304", "2024/03/25"),
        dated("45355", "45376"),
    ],
)
def test_how_a_table_was_saved_changes_nothing(load, text):
    load({"events.csv": text})
    assert facts(load) == EXPECTED


def test_a_workbook_and_parquet(load):
    folder = load.folder
    rows = [
        ["007", date(2024, 3, 4), "E11.9", "Diabetes", None],
        ["007", date(2024, 3, 25), "4548-4", "HbA1c", 7.5],
    ]
    with xlsxwriter.Workbook(folder / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        for place, row in enumerate([["Clinic export"], [], HEADER.strip().split(","), *rows]):
            sheet.write_row(place, 1, row)
    pl.DataFrame(rows, HEADER.strip().split(","), orient="row").write_parquet(folder / "b.parquet")
    load(folder / "a.xlsx")
    assert facts(load) == EXPECTED
    assert load(folder / "b.parquet", source="a").repeated["b.parquet"] == 2


@pytest.mark.parametrize(
    ("text", "flag", "hints"),
    [
        (dated("04/03/2024", "03/03/2024"), "--day-first", {"day_first": True}),
        (dated("4-Mar-24", "25-Mar-24"), "--years-until", {"years_until": 2030}),
        (CLEAN.replace("7.5", '"7,500"'), "--decimal-comma", {"decimal_comma": True}),
        (CLEAN.replace("Patient ID", "Fall"), "--column", {"columns": {"patient_id": "Fall"}}),
    ],
)
def test_what_cannot_be_decided_names_its_flag(load, text, flag, hints):
    with pytest.raises(ChronotaleError, match=flag):
        load({"events.csv": text})
    assert load.histories == []
    load({"events.csv": text}, **hints)
    assert EXPECTED[0] in facts(load)
    assert {event.value for event in load.events} == {None, 7.5}


def test_rejected_rows_go_to_a_file_with_their_reasons(load):
    report = load({"e.csv": CLEAN + "007,2024-02-30,I10,,\n,2024-01-01,=1+1,,\n007,2024-01-01,I10,a,1,b\n"})
    rows = list(csv.DictReader(io.StringIO(load.rejects.read_text("utf-8-sig"))))
    assert [(row["row"], row["reason"]) for row in rows] == [
        ("4", "2024-02-30 is not a date from 1800 to 2300"),
        ("5", "it names no patient"),
        ("6", "it has 6 cells, and the header has 5"),
    ]
    assert ("=1+1" in rows[1]["content"], report.stored["e.csv"]) == (True, 2)


def test_equal_rows_are_separate_facts_but_a_second_import_adds_none(load_into_each):
    files = {"e.csv": HEADER + "1,2024-01-01,I10,,\n" * 2}
    load_into_each(files)
    assert (load_into_each(files).repeated["e.csv"], len(load_into_each.events)) == (2, 2)


def test_patients_stays_and_notes_share_a_folder(load):
    report = load(
        {
            "people.csv": "ID,First name,Last name,DOB,Sex\n1,Ada,Example,1950-02-03,F\n",
            "stays.csv": "Patient,Admission date,Discharge date\n1,2024-01-01,2024-01-05\n",
            "notes.csv": 'Patient ID,Date,Note\n1,2024-01-02,"Fever since yesterday.\nNo cough."\n',
            "more.jsonl": '{"id": "n", "patient_id": 1, "text": "Well."}\n',
            "README.txt": "About this export",
            "prices.csv": "Item,Price\nGauze,2\n",
        }
    )
    assert record_counts(load.store) == {"patients": 1, "encounters": 1, "coded_events": 0, "notes": 2}
    assert (load.histories[0].patient.name, report.unread) == ("Ada Example", ["README.txt", "prices.csv"])


@given(
    st.dates(date(1900, 1, 1), date(2300, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%d.%m.%Y", "%d %B %Y", "%b %d, %Y", "%Y%m%d", "%d-%b-%Y"]),
    st.sampled_from(["", " 14:05", " 2:05 PM", "T14:05+01:00"]),
)
def test_every_spelling_of_a_day_reads_back(day, pattern, clock):
    (start,) = moments(pl.Series([day.strftime(pattern) + clock]), ColumnFormat(day_first=True))["start"]
    assert (start.date(), start.hour) == (day, 14 if clock else 0)


@pytest.mark.parametrize(
    ("name", "table", "assertion"),
    [
        ("e.csv", "Drug,Reaction\n1,2024-01-01,Penicillin,Anaphylaxis", "allergy"),
        ("e.csv", "Allergen\n1,2024-01-01,Penicillin", "allergy"),
        ("e.csv", "Diagnosis,Relative\n1,2024-01-01,Breast cancer,Mother", "someone_else"),
        ("e.csv", "Drug,Status\n1,2024-01-01,Heparin,Not given", "negated"),
    ],
)
def test_what_did_not_happen_to_the_patient_is_not_stored_as_if_it_had(load, name, table, assertion):
    load({name: "Patient ID,Date," + table})
    assert [event.assertion for event in load.events] == [assertion]


def test_each_column_of_events_is_read_and_the_others_are_named(load):
    header = "MRN,Admission date,Discharge date,Diagnosis code 1,Diagnosis code 2,Procedure,Ward\n"
    report = load(
        {"e.csv": header + "1,2024-01-01,2024-01-05,38.9,I10,,B\n1,2024-02-01,2024-02-09,,,CABG,B\n"}
    )
    assert {(event.kind, event.code.code) for event in load.events} == {
        ("problem", "0389"),
        ("problem", "I10"),
        ("procedure", "CABG"),
    }
    assert (len(load.histories[0].encounters), report.unread) == (2, ["the columns Ward of e.csv"])


def test_a_clock_time_as_oracle_writes_it(load):
    rows = "1,13-MAR-24 02.05.00.000000 PM,Gout\n1,14-MAR-2024 09.30.15,Gout\n"
    load({"a.csv": f"MRN,Date,Diagnosis\n{rows}"}, years_until=2030)
    assert [str(event.time) for event in load.events] == ["2024-03-13T14:05:00", "2024-03-14T09:30:15"]
