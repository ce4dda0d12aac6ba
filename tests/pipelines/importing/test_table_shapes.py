"""Tables whose rows are not one record each, and cells that show more than they hold."""

from datetime import date, time

import pytest
import xlsxwriter

from chronotale.pipelines.sources import sheets
from chronotale.pipelines.sources.files import files_at
from chronotale.pipelines.sources.workbooks import worksheets

pytestmark = pytest.mark.slow  # in all


def results(load):
    return {(e.code.description, e.value if e.text is None else e.text, e.unit) for e in load.events}


@pytest.mark.parametrize(
    ("headings", "cells", "expected"),
    [
        (
            "Sodium [mmol/L],Troponin (ng/mL)",
            "138,<0.01",
            {("Sodium", 138, "mmol/L"), ("Troponin", "<0.01", "ng/mL")},
        ),
        (
            "weight_kg,glucose_mg_dl,SpO2 %",
            "71.5,99,94",
            {("weight", 71.5, "kg"), ("glucose", 99, "mg/dl"), ("SpO2", 94, "%")},
        ),
        (
            "Na,BP,HIV,Age,Room,Nurse",
            "138,120/80,Negative,70,12,Kim",
            {("Na", 138, None), ("BP", "120/80", None), ("HIV", "Negative", None)},
        ),
        ("Sodium,Sodium unit,Sodium flag,Urea", "138,mmol/L,H,N/A", {("Sodium", 138, "mmol/L")}),
        (
            "Glucose (fasting),Vitamin D,HbA1c",
            "5,60,7.2%",
            {("Glucose (fasting)", 5, None), ("Vitamin D", 60, None), ("HbA1c", 7.2, "%")},
        ),
        ("Visit ID,Sex,Pulse,Comments", "V1,F,72,", {("Pulse", 72, None)}),
        ("Diagnosis,Score,Temp (°C)", "Gout,3,37.2", {("Gout", None, None), ("Temp", 37.2, "°C")}),
        ("Test,Value (mg/dL)", "Urea,30", {("Urea", 30, "mg/dL")}),
    ],
)
def test_a_column_for_each_test(load, headings, cells, expected):
    load({"a.csv": f"Patient ID,Date,{headings}\n1,2024-03-13,{cells}\n"})
    assert results(load) == expected


def test_units_in_a_second_row_and_decimal_commas(load):
    report = load({"a.csv": "MRN;Date;Sodium;Urea\n;;mmol/L;mg/dL\n1;13.03.2024;138;7,5\n"})
    assert (results(load), report.rejected.total()) == (
        {("Sodium", 138, "mmol/L"), ("Urea", 7.5, "mg/dL")},
        0,
    )


def test_yes_and_no_under_a_condition_are_no_results(load):
    load({"a.csv": "MRN,Date,Asthma,Hypertension,Warfarin,Digoxin\n1,2024-03-13,1,No,Yes,1\n"})
    assert {(e.code.description, e.kind, e.assertion) for e in load.events} == {
        ("Asthma", "problem", "present"),
        ("Hypertension", "problem", "negated"),
        ("Warfarin", "medication", "present"),
        ("Digoxin", "test", "present"),
    }


def test_a_row_of_totals_is_no_patient(load):
    report = load({"a.csv": "MRN,Date,Sodium\n1,2024-03-13,138\nTotal,,138\n"})
    assert (len(load.histories), report.first_reject.reason) == (1, "it names no patient")


def test_a_column_for_each_date(load):
    load({"a.csv": "MRN,Test,Unit,03/04/2024,03/25/2024 08:00\n1,Sodium,mmol/L,138,140\n1,Urea,mg/dL,,30\n"})
    assert {(e.code.description, str(e.time), e.value) for e in load.events} == {
        ("Sodium", "2024-03-04", 138),
        ("Sodium", "2024-03-25T08:00", 140),
        ("Urea", "2024-03-25T08:00", 30),
    }


@pytest.mark.parametrize("rows_a_chunk", [2, 1000])
@pytest.mark.parametrize(
    ("headings", "rows"),
    [
        ("Note ID,Line", ["A,10,c", "B,1,d", "A,1,a", "A,2,b", "A,2,b"]),
        ("Report ID,Row count,TEXT_SEQ_NBR", ["A,1,2,b", "A,2,1,a", "A,3,3,c", "B,4,1,d"]),
        ("Accession,Part", ["A,1,a", "A,2,b", "B,1,d", "A,3,c"]),
        ("Note ID,Author", ["A,Kim,a", "A,Kim,b", "A,Kim,c", "B,Kim,d"]),
        ("Line", ["1,d", "1,a", "2,b", "3,c"]),
    ],
)
def test_the_lines_of_a_note_are_joined_in_order(load, monkeypatch, rows_a_chunk, headings, rows):
    monkeypatch.setattr(sheets, "ROWS_A_CHUNK", rows_a_chunk)
    load({"a.csv": f"MRN,Date,{headings},Text\n" + "".join(f"1,2024-03-13,{row}\n" for row in rows)})
    assert sorted(note.text for note in load.notes) == ["a\nb\nc", "d"]


def test_a_blank_line_stays_and_a_word_that_a_database_cut_is_whole(load):
    start = "x " * 124 + "no"
    rows = f"1,A,1,2024-03-13,{start}\n1,A,2,,rmal\n1,A,3,,\n1,A,4,,Plan\n"
    load({"a.csv": "MRN,Note ID,Line,Date,Text\n" + rows})
    assert [(note.text, str(note.dates.note_time)) for note in load.notes] == [
        (f"{start}rmal\n\nPlan", "2024-03-13")
    ]


def test_lines_may_have_times_of_their_own(load):
    load({"a.csv": "MRN,Note ID,Seq,Date,Text\n1,A,2,2024-03-13 08:01,b\n1,A,1,2024-03-13 08:00,a\n"})
    assert [(note.text, str(note.dates.note_time)) for note in load.notes] == [("a\nb", "2024-03-13T08:00")]


@pytest.mark.parametrize("clock", ["08:15", "2024-03-13 08:15"])
def test_a_date_takes_the_time_of_the_same_name(load, clock):
    load({"a.csv": f'MRN,Collection date,Collection time,Sodium\n="007",2024-03-13,{clock},138\n'})
    assert [(event.patient_id, str(event.time)) for event in load.events] == [("007", "2024-03-13T08:15")]


def test_versions_of_a_note_are_not_its_lines(load):
    load({"a.csv": "MRN,Note ID,Version,Date,Text\n1,A,2,2024-03-13,Right hip\n1,A,1,2024-03-13,Left hip\n"})
    assert [note.text for note in load.notes] == ["Right hip"]


def test_a_note_in_a_cell_may_be_rtf_or_html(load):
    load({"a.csv": 'MRN,Text\n1,{\\rtf1 Seen\\par Well}\n2,"<p>5 &micro;g</p>"\n3,<5 mm\n'})
    assert [note.text for note in load.notes] == ["Seen\nWell", "5 µg", "<5 mm"]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("1.055E+02", (105.5, None, None)),
        ("1,055e2", (105.5, None, None)),
        ("2.310E-01", (0.231, None, None)),
        ("5.9 mmol/L (H)", (5.9, None, "mmol/L")),
        ("5.9 H", (5.9, None, None)),
        ("2.5 L", (2.5, None, "L")),
        ("\x00141\0", (141, None, None)),
        ("８８．５", (88.5, None, None)),
        ("2+", (None, "2+", None)),
        ("3 to 5", (None, "3 to 5", None)),
    ],
)
def test_a_results_cell(load, cell, expected):
    load({"a.csv": f'MRN;Date;Test;Value\n"1"\0\0;2024-03-13;Urea;{cell}\n\0\0\0\x1a'})
    assert [(e.value, e.text, e.unit) for e in load.events] == [expected]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_first_accent_may_come_late(load, encoding):
    text = "MRN\tDate\tDiagnosis\n" + "\n" * 200_000 + "1\t2024-03-13\tMénière’s\n"
    report = load({"a.txt": text.encode(encoding)})
    assert [event.code.description for event in load.events] == ["Ménière’s"]
    assert any("1252" in each for each in report.cautions()) == (encoding == "cp1252")


def workbook(path, rows, **options):
    """A cell may be a value and its format."""
    with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"} | options) as book:
        sheet = book.add_worksheet()
        for down, row in enumerate(rows):
            for across, cell in enumerate(row):
                value, style = cell if isinstance(cell, tuple) else (cell, None)
                style = {"num_format": style} if isinstance(style, str) else style
                sheet.write(down, across, value, *[book.add_format(style)] * bool(style))
    return path


@pytest.mark.parametrize(
    ("value", "number_format", "text"),
    [
        (0.072, "0.0%", "7.2%"),
        (0.0725, "0%", "7.25%"),
        (94, '0"%"', "94%"),
        (4521, "0000000", "0004521"),
        (12345678, "000-00-0000", "012-34-5678"),
        (4521, '"H"00000', "H04521"),
        (250, "0.00", "250.00"),
        (1.256, "0.0", "1.256"),
        (-1234.5, "#,##0.00_);[Red](#,##0.00)", "-1234.50"),
        (5, '0.0 "mg"', "5.0 mg"),
        (105.5, "0.00E+00", "105.5"),
        (0.1 + 0.2, "General", "0.3"),
        (123456789012345, "General", "123456789012345"),
        (date(2024, 3, 1), "mmm-yy", "2024-03"),
        (date(2024, 3, 13), "mmm-yy", "2024-03-13"),
        (time(8, 5), "h:mm AM/PM", "08:05"),
    ],
)
def test_a_cell_reads_as_its_format_shows_it(tmp_path, value, number_format, text):
    (file,) = files_at(workbook(tmp_path / "a.xlsx", [[(value, number_format)]]))
    assert worksheets(file)[0].rows == [(1, [text])]


def test_a_workbook_of_1904_with_a_clock_column_and_a_struck_row(load):
    day = (date(2024, 3, 13), "dd/mm/yy")
    rows = [
        ["MRN", "Date", "Time", "Test", "Value"],
        [1, day, (time(8, 5), "hh:mm"), "Urea", 1.234],
        [1, day, None, ("Sodium", {"font_strikeout": True}), 99],
    ]
    report = load(workbook(load.folder / "a.xlsx", rows, date_1904=True), decimal_comma=True)
    assert [(str(e.time), e.value) for e in load.events] == [("2024-03-13T08:05", 1.234)]
    assert "struck through" in report.first_reject.reason


def test_a_merged_cell_holds_for_each_of_its_rows(load):
    with xlsxwriter.Workbook(load.folder / "a.xlsx") as book:
        sheet = book.add_worksheet("Allergies")
        sheet.write_row(0, 0, ["MRN", "Date", "Drug"])
        sheet.merge_range("A2:A3", "7", book.add_format())
        sheet.merge_range("B2:B3", "2024-03-13", book.add_format())
        sheet.write_column("C2", ["Codeine", "Aspirin"])
    load(load.folder / "a.xlsx")
    assert [(e.patient_id, str(e.time), e.assertion) for e in load.events] == [
        ("7", "2024-03-13", "allergy")
    ] * 2
