from datetime import datetime

from tests.core.summary.records import stay, summary_of

SUMMARY = """DISCHARGE SUMMARY
Admission date: 03/08/2024
Discharge date: 03/13/2024
DISCHARGE DIAGNOSES:
1. Acute pancreatitis
2. Hypertension
"""
NAMED = [("Acute pancreatitis", datetime(2024, 3, 8), datetime(2024, 3, 14))]


def stays(*facts):
    return [(each.label, each.start, each.end) for each in summary_of(*facts).stays]


def test_a_discharge_summary_makes_a_stay():
    assert stays(SUMMARY) == NAMED


def test_it_joins_the_coded_stay_and_names_it():
    assert stays(stay("2024-03-08", "2024-03-13"), SUMMARY) == NAMED


def test_an_admission_has_no_end_until_its_summary_comes():
    admission = "2024-03-08", "ASSESSMENT:\n1. Pancreatitis\nPLAN: Admit to medicine."
    assert stays(admission) == [("Pancreatitis", datetime(2024, 3, 8), None)]
    assert stays(admission, SUMMARY) == NAMED
