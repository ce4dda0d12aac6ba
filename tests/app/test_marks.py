"""What a mark says of itself. The records are fictional."""

from dataclasses import replace

from chronotale.app.timeline.axis import CALENDAR
from chronotale.app.timeline.details import details_of
from chronotale.app.timeline.marks import marks_of
from chronotale.core.records import DrugStatus, History, Patient
from chronotale.core.timeline import build_timeline
from tests.core.summary.records import coded, order


def marks(*events):
    return marks_of(build_timeline(History(Patient(id="p"), (), events), []), None, CALENDAR)


def test_each_mark_of_a_diagnosis_names_its_own_record():
    first, second = (
        coded("problem", "ICD10CM", code, "Gout", day)
        for code, day in (("M109", "2020-01-01"), ("M100", "2021-01-01"))
    )
    shown = marks(first, second)
    both = shown[0].grounds._replace(coded=(first, second))
    codes = [details_of(mark._replace(grounds=both), None)["facts"]["Code"] for mark in shown]
    assert codes == ["ICD10CM M109", "ICD10CM M100"]


def test_a_dose_of_nothing_is_not_written_on_a_bar():
    insulin = order("Insulin", "2021-03-02", DrugStatus.INPATIENT_ONLY, "2021-03-05")
    captions = [marks(replace(insulin, text=dose))[0].look.caption for dose in ("0 UNIT SC", "0.5 UNIT SC")]
    assert captions == ["", "0.5 UNIT SC"]
