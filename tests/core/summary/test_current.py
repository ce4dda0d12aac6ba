from datetime import datetime

import pytest

from chronotale.core.intervals import Moment
from chronotale.core.mentions import DrugChange, EventMention
from chronotale.core.records import (
    CODE_STATUS,
    Assertion,
    Code,
    CodedEvent,
    DrugStatus,
    Encounter,
    EncounterKind,
    EventKind,
    History,
    Patient,
)
from chronotale.core.summary.current import code_status, is_current_problem, may_be_taken
from chronotale.core.timeline.patient.items import Item, NoteSource, Timing

NOW = datetime(2024, 6, 1)
at = Moment.parse
STAY = Encounter(
    patient_id="p", id="s", kind=EncounterKind.INPATIENT, start=at("2024-05-01"), end=at("2024-05-05")
)


def coded(name, day, system="SNOMED", kind=EventKind.PROBLEM, **more):
    code = Code(system, name, name)
    return CodedEvent(patient_id="p", kind=kind, code=code, time=at(day), known=at(day).known, **more)


@pytest.mark.parametrize(
    ("name", "day", "more", "is_current"),
    [
        ("Pneumonia", "2024-05-01", {"billing": True}, True),
        ("Pneumonia", "2023-05-01", {"billing": True}, False),
        ("Pneumonia", "2023-05-01", {}, False),
        ("Hypertension", "2015-05-01", {"billing": True}, True),
        ("Hypertension", "2015-05-01", {"end": at("2020")}, False),
        ("Hypertension", "2015-05-01", {"end": at("2025")}, True),
        ("Trigger finger", "2015-05-01", {}, True),
        ("Trigger finger", "2015-05-01", {"billing": True}, False),
        ("Trigger finger", "2024-05-01", {"assertion": Assertion.HISTORICAL}, False),
    ],
)
def test_a_coded_problem_is_current(name, day, more, is_current):
    event = coded(name, day, **more)
    assert (
        is_current_problem(Item(event.kind, name, event.assertion, Timing.AT, coded=(event,)), NOW)
        is is_current
    )


@pytest.mark.parametrize("status", DrugStatus)
def test_an_order_decides_whether_a_drug_may_be_taken(status):
    order = coded("Warfarin", "2020-01-01", kind=EventKind.MEDICATION)
    item = Item(order.kind, "Warfarin", order.assertion, Timing.LASTED, coded=(order,), status=status)
    assert may_be_taken(item, NOW, []) is (status in ("active", "held", "unknown"))


@pytest.mark.parametrize(
    ("written", "change", "is_taken"),
    [
        ("2024-04-01", None, True),
        ("2022-04-01", None, False),
        ("2024-04-01", DrugChange.STOPPED, False),
        ("2024-05-02", None, False),
        ("2024-05-02", DrugChange.STARTED, True),
    ],
)
def test_a_drug_from_a_note_may_be_taken(written, change, is_taken):
    mention = EventMention(start=0, end=8, text="warfarin", kind=EventKind.MEDICATION)
    sources = (NoteSource("n", at(written), mention),)
    item = Item(mention.kind, "warfarin", mention.assertion, Timing.AT, sources=sources, change=change)
    assert may_be_taken(item, NOW, [STAY]) is is_taken


def test_the_code_status_is_the_latest_order_that_was_given():
    events = (
        coded("Full code", "2024-01-01", CODE_STATUS),
        coded("DNR", "2024-02-01", CODE_STATUS),
        coded("Comfort care", "2024-03-01", CODE_STATUS, assertion=Assertion.PLANNED),
        coded("Asthma", "2024-04-01"),
    )
    assert code_status(History(Patient(id="p"), (), events)) == events[1]
    assert code_status(History(Patient(id="p"), (), events[2:])) is None
