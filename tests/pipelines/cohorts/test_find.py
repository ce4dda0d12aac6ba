"""Finding patients. The records are fictional."""

import csv
import random
from datetime import date, timedelta
from itertools import product

import pytest

from chronotale.core.access import Role
from chronotale.core.cohorts import read_query
from chronotale.core.corrections import Correction, Field
from chronotale.core.errors import ChronotaleError
from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span
from chronotale.core.progress import silent
from chronotale.core.records import (
    Assertion,
    Code,
    CodedEvent,
    Encounter,
    EncounterKind,
    EventKind,
    Note,
    NoteDates,
    Patient,
)
from chronotale.core.times import Settings
from chronotale.db.audit import entries
from chronotale.db.cohorts.results import found_by
from chronotale.db.corrections import add_correction
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients
from chronotale.pipelines.cohorts.find import query_in, write_labels, write_matches
from chronotale.pipelines.cohorts.noted_events import update_noted_events
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.risk.risk_tables import read_labels

at = Moment.parse
WARFARIN = EventKind.MEDICATION, Code("LOCAL", "w", "Coumadin 5 mg")
BLEED = EventKind.PROBLEM, Code("ICD10CM", "K922", "Gastrointestinal hemorrhage, unspecified")
CREATININE = EventKind.TEST, Code("LOINC", "2160-0", "Creatinine")
BLED = [{"concept": "anticoagulant"}, {"concept": "gastrointestinal bleeding", "within_days_after": 90}]


def event(patient, what, day, **more):
    return CodedEvent(
        patient_id=patient, kind=what[0], code=what[1], time=at(day), known=at(day).known, **more
    )


def found(store, *steps, **filters):
    update_noted_events(store)
    matches = found_by(store, read_query({"steps": steps, **filters}))
    return {match.patient.patient.id: "certain" if match.is_certain else "possible" for match in matches}


@pytest.fixture
def ward(store):
    bleeds = {
        "soon": "2020-03-31",
        "late": "2020-04-01",
        "earlier": "2019-12-01",
        "same day": "2020-01-01",
        "vague": "2020",
    }
    people = [Patient(id=name, sex="female", born=at("1950-06-01")) for name in [*bleeds, "denied", "lost"]]
    load_records(
        store,
        "ward",
        [
            *people,
            *(event(each.id, WARFARIN, "2020-01-01") for each in people),
            *(event(name, BLEED, day) for name, day in bleeds.items()),
            event("denied", BLEED, "2020-02-01", assertion=Assertion.NEGATED),
            event("denied", CREATININE, "2021-01-01", value=2.5),
            event("late", CREATININE, "2021-01-01", value=1.0),
        ],
    )
    return store


def test_vague_dates_make_a_match_only_possible(ward):
    assert found(ward, *BLED) == {"soon": "certain", "same day": "possible", "vague": "possible"}


def test_other_steps_and_filters(ward):
    assert list(found(ward, {"result": "creatinine", "above": 2})) == ["denied"]
    assert list(found(ward, {"code": "K92.*", "assertions": ["negated"]})) == ["denied"]
    assert list(found(ward, *BLED, min_age=70)) == list(found(ward, *BLED, sex="male")) == []
    assert len(found(ward, *BLED, min_age=69, max_age=69, sex="female")) == 3


@pytest.mark.parametrize(
    ("code", "name"), [("K264", "Chronic or unspecified duodenal ulcer with hemorrhage"), ("K921", "Melena")]
)
def test_a_bleed_is_found_under_its_cause_and_its_sign(store, code, name):
    bleed = EventKind.PROBLEM, Code("ICD10CM", code, name)
    load_records(store, "ward", [event("p", WARFARIN, "2020-01-01"), event("p", bleed, "2020-01-09")])
    assert found(store, *BLED) == {"p": "certain"}


def test_death_is_a_step_and_an_outcome(store, tmp_path):
    deaths = {"soon": "2020-01-20", "same day": "2020-01-01", "late": "2021-01-01", "lost": None}
    people = [Patient(id=name, died=day and at(day)) for name, day in deaths.items()]
    load_records(store, "ward", [*people, *(event(name, BLEED, "2020-01-01") for name in deaths)])
    steps = {"code": "K922"}, {"concept": "Death", "within_days_after": 30}
    assert found(store, *steps) == {"soon": "certain", "same day": "certain"}
    report = write_labels(store, read_query({"steps": steps}), tmp_path / "labels.csv", silent)
    assert report[0] == "Labels: 1 with the outcome, and 1 without."
    assert "1 who had the outcome" in report[1]


def test_what_follows_a_stay_counts_from_its_end(store):
    days = [("2020-01-01", "2020-02-20"), ("2020-03-10", "2020-03-12")]
    kind = EncounterKind.INPATIENT
    load_records(
        store, "ward", [Encounter(patient_id="p", id=a, kind=kind, start=at(a), end=at(b)) for a, b in days]
    )
    assert found(store, {"stay": "inpatient"}, {"stay": "any", "within_days_after": 30}) == {"p": "certain"}
    assert found(store, {"stay": "inpatient"}, {"stay": "any", "within_days_after": 10}) == {}


@pytest.mark.slow
def test_notes_count_as_people_have_corrected_them(store):
    text = "HPI: She had a GI bleed on 2 February 2020.\nPLAN: Repeat chest CT in 3 months."
    texts = {"p": text, "q": "HPI: Her mother had a GI bleed on 2 February 2020."}
    notes = [
        Note(patient_id=name, id="n", text=each, dates=NoteDates(note_time=at("2020-02-05")))
        for name, each in texts.items()
    ]
    load_records(store, "ward", [*notes, *(event(name, WARFARIN, "2020-01-01") for name in texts)])
    extract(store, Settings())
    assert (found(store, *BLED), found(store, {"due": "CT", "overdue": True})) == ({"p": "certain"}, {})
    load_records(store, "ward", [event("p", CREATININE, "2021-01-01", value=1.0)])
    assert found(store, {"due": "CT", "overdue": True}) == {"p": "certain"}
    words = Span(start := text.index("GI bleed"), start + 8)
    add_correction(store, 1, Correction(words, Field.ASSERTION, "present", "negated"), seen=0)
    assert found(store, *BLED) == {}


def test_the_table_of_matches_needs_an_admin_and_is_audited(ward, tmp_path):
    query, out = read_query({"steps": BLED}), tmp_path / "matches.csv"
    with pytest.raises(ChronotaleError, match="admin"):
        write_matches(ward.as_user("Vic", Role.VIEWER), query, out, silent)
    report = write_matches(ward, query, out, silent)
    first = next(csv.DictReader(out.read_text().splitlines()))
    assert (first["patient_id"], first["match"], first["step_2_earliest"]) == (
        "soon",
        "certain",
        "2020-03-31T00:00:00",
    )
    assert "7 certain, 0 possible" in report[0] and "1 certain, 2 possible" in report[1]
    assert sum(entry.action == "exported" for entry in entries(ward)) == 3


@pytest.mark.parametrize("name", ["labels.csv", "labels.parquet"])
def test_labels_are_what_train_reads(ward, tmp_path, name):
    report = write_labels(ward, read_query({"steps": BLED}), tmp_path / name, silent)
    labels = {
        who.patient.id: own.labels for who, own in read_labels(tmp_path / name, all_patients(ward)).items()
    }
    known = at("2020-01-01").known
    assert labels == {"soon": {known: True}, "late": {known: False}, "denied": {known: False}}
    assert report[1:] == [
        "Left out: 2 who possibly had the outcome.",
        "Left out: 2 who were not followed for the whole window.",
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('[[steps]]\nconcept = "warfrin tabs x"', "Did you mean .*warfarin|Try another"),
        ('[[steps]]\nresult = "creatinin"', "Did you mean Creatinine"),
        ('[[steps]]\ncode = "Z99"', "No stored code fits"),
        (
            '[[steps]]\nconcept = "gout"\n[[steps]]\nconcept = "gout"\nwithin = 3',
            "step 2: within: no such key",
        ),
        ('[[steps]]\nconcept = "gout"\nabsent = true', "first step cannot be absent"),
        ("[[steps]]\nconcept = gout", "line 2"),
    ],
)
def test_a_mistake_is_named(ward, tmp_path, text, words):
    (file := tmp_path / "query.toml").write_text(text, "utf-8-sig")
    with pytest.raises(ChronotaleError, match=words):
        write_matches(ward, query_in(file), tmp_path / "out.csv", silent)


def plainly(steps, events):
    """Tries every choice of events. Each is its code and the hours that it may have been at."""

    def holds(step, anchor, other):
        def one(first, second):
            days = second // 24 - first // 24
            in_order = {"after": second > first, "before": second < first, None: True}[step.side]
            return in_order and (step.days is None or abs(days) <= step.days)

        # Two events within the same hour may have come in either order.
        results = {
            one(a + x, b + y) for a, b in product(anchor[1], other[1]) for x, y in ((0, 0.5), (0.5, 0))
        }
        return 0 if True not in results else 1 if False in results else 2

    def sureness(anchor, rest):
        if not rest:
            return 2
        others = [each for each in events if each[0] == rest[0].code and each is not anchor]
        if rest[0].absent:
            return min(
                2 - max((holds(rest[0], anchor, each) for each in others), default=0),
                sureness(anchor, rest[1:]),
            )
        return max(
            (min(holds(rest[0], anchor, each), sureness(each, rest[1:])) for each in others), default=0
        )

    best = max((sureness(each, steps[1:]) for each in events if each[0] == steps[0].code), default=0)
    return [None, "possible", "certain"][best]


@pytest.mark.slow
def test_the_sql_agrees_with_plain_python(store):
    chance, start, people, records = random.Random(7), date(1969, 12, 27), {}, []
    for name in map(str, range(25)):
        people[name] = []
        for _ in range(chance.randrange(1, 7)):
            code, day, hour = chance.choice("ABC"), chance.randrange(9), chance.choice([None, 0, 12, 23])
            when = f"{start + timedelta(day)}" + ("" if hour is None else f"T{hour:02}")
            people[name].append((code, range(24 * day, 24 * day + 24) if hour is None else [24 * day + hour]))
            records.append(event(name, (EventKind.PROBLEM, Code("X", code, code)), when))
    load_records(store, "random", records)
    relations = [{}, {"after": True}, {"before": True}]
    relations += [
        {name: days} for name in ("within_days", "within_days_after", "within_days_before") for days in (0, 2)
    ]
    for _ in range(40):
        later = (
            {"absent": chance.random() < 0.3, **chance.choice(relations)}
            for _ in range(chance.randrange(1, 4))
        )
        steps = [{"code": chance.choice("ABC"), **step} for step in ({}, *later)]
        expected = {name: plainly(read_query({"steps": steps}).steps, own) for name, own in people.items()}
        assert found(store, *steps) == {name: sure for name, sure in expected.items() if sure}, steps
