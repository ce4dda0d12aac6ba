from chronotale.core.summary.drug_spans import drug_spans
from tests.core.summary.records import summary_of


def spans_of(*notes):
    (drug,) = summary_of(*notes).drugs
    return [
        (
            str(span.start.date()),
            span.end and str(span.end.date()),
            "held" if span.is_held else span.dose,
            span.ended_by,
        )
        for span in drug_spans(drug)
    ]


def test_each_dose_and_hold_is_a_span():
    assert spans_of(
        ("2024-01-01", "PLAN: Start warfarin 5 mg daily."),
        ("2024-02-01", "PLAN: Reduce warfarin to 3 mg daily."),
        ("2024-03-01", "PLAN: Hold warfarin."),
        ("2024-04-01", "PLAN: Stop warfarin due to falls."),
    ) == [
        ("2024-01-01", "2024-02-01", "5 mg daily", "changed"),
        ("2024-02-01", "2024-03-01", "3 mg daily", "held"),
        ("2024-03-01", "2024-04-01", "held", "stopped: falls"),
    ]


def test_a_current_drug_has_no_end():
    assert spans_of(("2024-01-01", "PLAN: Start warfarin 5 mg daily.")) == [
        ("2024-01-01", None, "5 mg daily", "")
    ]
