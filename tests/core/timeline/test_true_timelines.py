"""The eight demo patients' timelines, against what their notes truly say. The truth is model-labelled.

`notes` is how many notes say just this, which must all be on one item. A blank cell is not checked.
"""

import csv
from datetime import datetime
from pathlib import Path

import pytest

from chronotale.core.intervals import Moment
from chronotale.core.times import Settings
from chronotale.db.loading import load_records
from chronotale.db.patients import all_patients
from chronotale.db.store import Store
from chronotale.pipelines.demo.demo_patients import fictional_patients
from chronotale.pipelines.notes.extract import extract
from chronotale.pipelines.notes.timeline import patient_timeline

pytestmark = pytest.mark.slow

with (Path(__file__).parent / "true_timelines.csv").open(encoding="utf-8") as file:
    TRUTHS = list(csv.DictReader(file))


@pytest.fixture(scope="module")
def timeline_of(tmp_path_factory):
    with Store.open(tmp_path_factory.mktemp("eight") / "eight.db", create=True) as store:
        load_records(store, "eight", fictional_patients())
        extract(store, Settings())
        people = {person.patient.id: person for person in all_patients(store)}
        yield lambda name, known=None: patient_timeline(store, people[name], known).items


def naming(items, truth):
    def names(item):
        return " ".join([item.label, *(source.mention.label for source in item.sources)]).lower()

    return [
        item for item in items if item.sources and all(word in names(item) for word in truth["words"].split())
    ]


def claim(item):
    return "happened" if item.assertion.happened else item.assertion


def is_on_time(item, when):
    if not when:
        return True
    if when == "conflict":
        return bool(item.conflict)
    first, _, last = when.partition("/")
    start, end = Moment.parse(first).start, Moment.parse(last or first).end
    places = [(item.earliest, item.latest), *((s.mention.earliest, s.mention.latest) for s in item.sources)]
    return any(earliest and start <= earliest < end for earliest, _ in places)


def is_whole(item, truth):
    return (
        claim(item) == truth["assertion"]
        and truth["kind"] in ("", *(source.mention.kind for source in item.sources))
        and is_on_time(item, truth["when"])
        and truth["change"] in ("", item.change, *(source.mention.change for source in item.sources))
        and len({source.note_id for source in item.sources}) >= int(truth["notes"])
        and truth["code"] in ("", *(event.code.code for event in item.coded))
    )


def test_most_true_items_are_on_the_timeline_with_every_detail(timeline_of):
    items = {name: timeline_of(name) for name in {truth["patient"] for truth in TRUTHS}}
    wrong = [
        truth
        for truth in TRUTHS
        if not any(is_whole(each, truth) for each in naming(items[truth["patient"]], truth))
    ]
    assert len(wrong) <= 0.1 * len(TRUTHS), wrong


@pytest.mark.parametrize(
    "truth",
    [truth for truth in TRUTHS if truth["assertion"] in ("someone_else", "allergy")],
    ids=lambda truth: f"{truth['patient']}-{truth['words']}",
)
def test_every_allergy_and_every_relatives_illness_is_set_apart(timeline_of, truth):
    assert truth["assertion"] in map(claim, naming(timeline_of(truth["patient"]), truth))


def test_two_falls_stay_two(timeline_of):
    falls = [
        item
        for item in timeline_of("cordelia")
        if item.label.lower().startswith(("fall", "unspecified fall"))
    ]
    assert [str(fall.earliest)[:7] for fall in falls if fall.coded] == ["2023-02", "2023-10"]


def test_rewinding_hides_what_was_not_yet_known(timeline_of):
    def problems(known):
        return " ".join(item.label for item in timeline_of("ada", known) if item.kind == "problem")

    assert ("Type 2" in problems(datetime(2019, 1, 1)), "Type 2" in problems(datetime(2020, 1, 1))) == (
        False,
        True,
    )
