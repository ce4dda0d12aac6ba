from chronotale.core.records import DrugStatus
from chronotale.core.summary import opening_rows, sensitive_entries, without_sensitive
from tests.core.summary.records import coded, order, summary_of

NOTE = """HPI: Acute myeloid leukemia was diagnosed in January 2024. She had a splenectomy on 2/2/2024
and a blood transfusion on 3/1/2024. She took an overdose in 2019.
EXAM: Afebrile. Neck supple. Lungs clear.
ASSESSMENT:
1. Acute myeloid leukemia
2. Bipolar disorder
"""


def rows(summary, **options):
    return [row.items[0].label.lower() for row in opening_rows(summary.series, **options)]


def test_the_opening_rows_are_what_a_colleague_would_tell():
    fluids = (
        order(name, "2024-03-01", DrugStatus.INPATIENT_ONLY) for name in ("Sodium Chloride 0.9%", "Solution")
    )
    assert rows(summary_of(NOTE, *fluids)) == ["acute myeloid leukemia", "splenectomy", "blood transfusion"]


def test_sensitive_findings_are_shown_only_when_asked_for():
    summary = summary_of(NOTE)
    assert "overdose" in rows(summary, sensitive=True)
    assert "Bipolar disorder" in [each.label for _, each in sensitive_entries(summary)]
    assert [each.label for each in without_sensitive(summary).problems] == ["Acute myeloid leukemia"]


def test_there_are_at_most_25():
    orders = (order(f"Drug {'x' * number}", "2024-03-01", DrugStatus.ACTIVE) for number in range(3, 43))
    assert len(rows(summary_of(*orders))) == 25


def test_one_illness_takes_one_row():
    code = coded("problem", "ICD10CM", "J189", "Pneumonia, unspecified organism", "2024-01-05")
    (row,) = opening_rows(summary_of(code, "ASSESSMENT:\n1. Bacterial pneumonia").series)
    assert len(row.items) == 2


def test_the_steps_of_an_operation_take_no_rows():
    text = (
        "PROCEDURE: Tonsillectomy. The mouth was prepped, suctioned and irrigated. A liquid diet was begun."
    )
    assert rows(summary_of(text)) == ["tonsillectomy"]


def test_a_dated_study_takes_a_row_wherever_it_is_told():
    assert rows(summary_of("REVIEW OF SYSTEMS: He had a colonoscopy in May 2021.")) == ["colonoscopy"]


def test_symptoms_take_few_rows_and_none_in_a_long_record():
    text = "HPI: Thirst, nausea, cough, dizziness and fatigue began on 3/10/2024."
    assert len(rows(summary_of(text))) == 3
    assert rows(summary_of(("2023-01-05", "Seen."), ("2023-06-05", "Seen."), text)) == []


def test_a_dated_operation_takes_a_row_whatever_its_kind():
    assert rows(summary_of("HPI: Status post CABG in May 2019.")) == ["cabg"]
