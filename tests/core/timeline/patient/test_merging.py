"""Which mentions and codes are one item, and which items one series."""

import pytest

from chronotale import tag
from chronotale.core.intervals import Moment
from chronotale.core.mentions import EventMention, Tagging
from chronotale.core.records import Code, CodedEvent, EventKind, History, Note, NoteDates, Patient
from chronotale.core.timeline import SeriesIndex, build_timeline

DAY = Moment.parse("2024-03-13")


def coded(kind, system, code, description, day=DAY, **more):
    code = Code(system, code, description)
    return CodedEvent(patient_id="p", kind=EventKind(kind), code=code, time=day, known=day.known, **more)


def items(text, *events):
    note = Note(patient_id="p", id="1", text=text, dates=NoteDates(note_time=DAY))
    return build_timeline(History(Patient(id="p"), (), events), [(note, tag(text, note_time=str(DAY)))])


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("She takes Keppra. Continue levetiracetam.", 1),
        ("She takes hydralazine and hydroxyzine.", 2),
        ("History of diabetes. She has type 2 diabetes.", 1),
        ("She has hypertension and pulmonary hypertension.", 2),
        ("She has left knee pain and right knee pain.", 2),
    ],
)
def test_names_of_one_thing_are_one_item(text, count):
    assert len(items(text)) == count


def test_a_mention_joins_the_code_for_its_concept():
    (item,) = items("History of CHF.", coded("problem", "ICD10CM", "I509", "Heart failure, unspecified"))
    assert (len(item.coded), len(item.sources)) == (1, 1)


def test_an_illness_does_not_date_its_end_stage():
    (item,) = items("Chronic kidney disease was diagnosed in 2010. She has ESRD.")
    assert (item.label, item.earliest and item.earliest.year) != ("ESRD", 2010)


@pytest.mark.parametrize(("unit", "series"), [("mg/dL", 1), (None, 1), ("umol/L", 2)])
def test_a_result_from_a_note_is_plotted_with_the_coded_ones(unit, series):
    earlier = coded(
        "test", "LOINC", "2160-0", "Creatinine", Moment.parse("2024-01-02"), value=1.1, unit="mg/dL"
    )
    mention = EventMention(
        start=0, end=2, text="Cr", label="Cr 2.1", kind=EventKind.TEST, value=2.1, unit=unit
    )
    note = Note(patient_id="p", id="1", text="Cr 2.1", dates=NoteDates(note_time=DAY))
    found = build_timeline(History(Patient(id="p"), (), (earlier,)), [(note, Tagging(events=(mention,)))])
    assert (len(found), len(SeriesIndex().series(found))) == (2, series)
