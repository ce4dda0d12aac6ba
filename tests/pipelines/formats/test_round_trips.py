"""Whatever is written in a format is read back from it."""

import tempfile
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chronotale.core.intervals import Moment
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import Assertion, NoteDates
from chronotale.core.times import Entity
from chronotale.pipelines.formats import (
    Document,
    EventAnnotation,
    Format,
    TimeAnnotation,
    read_corpus,
    write_documents,
)
from chronotale.pipelines.formats.documents import ANNOTATED_KINDS

pytestmark = pytest.mark.slow

AWKWARD = ["]]>", "&amp;", "<a>", "?>", '"', "\r\n", "\r", "\n", "\t", " ", "\f", "\0", "\x85", "\u2028"]
AWKWARD += ["\ufeff", "😀", "é", "../", ".", "%", "\\", "none", "|", "=", ".txt", ".gz", ".json", ".xml"]
pieces = st.sampled_from(AWKWARD) | st.text("ab1", min_size=1, max_size=4) | st.characters(codec="utf-8")
texts = st.lists(pieces, min_size=1, max_size=14).map("".join)
labels = texts.filter(str.strip)
moments = st.builds(
    lambda instant, width: Moment.parse(instant.isoformat()[:width]),
    st.datetimes(datetime(1900, 1, 1), datetime(2300, 1, 1)),
    st.sampled_from([4, 7, 10, 13, 16, 19]),
)
dates = st.builds(
    NoteDates, **dict.fromkeys(["note_time", "admitted", "discharged", "born"], st.none() | moments)
)
values = st.sampled_from([None, "2024-03-13", "2024-03-13T15:30", "XXXX-XX-XX", "P1D", "PT8H", "PAST_REF"])
kinds = st.sampled_from(sorted(ANNOTATED_KINDS))


def spans_in(text):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True)
    return st.lists(ends.map(lambda pair: Span(*sorted(pair))), max_size=4, unique=True).map(sorted)


def some_indexes(count):
    return (
        st.sets(st.integers(0, count - 1)).map(lambda found: tuple(sorted(found))) if count else st.just(())
    )


@st.composite
def notes(draw):
    optional_labels = st.none() | labels
    return Document(
        id=draw(labels),
        text=draw(texts),
        dates=draw(dates),
        patient_id=draw(optional_labels),
        title=draw(optional_labels),
    )


@st.composite
def marked_documents(draw):
    note = draw(notes())
    times = tuple(
        TimeAnnotation(
            start=start,
            end=end,
            type=draw(st.none() | st.sampled_from(TimeType)),
            values=tuple(draw(st.lists(values, max_size=2))),
            mod=draw(st.sampled_from([None, "APPROX", "MID", "EQUAL_OR_MORE", "BEFORE"])),
            freq=draw(st.sampled_from([None, "2X", "3X"])),
            optional=draw(st.booleans()),
            relative=draw(st.booleans()),
        )
        for start, end in draw(spans_in(note.text))
    )
    events = tuple(
        EventAnnotation(
            start=start,
            end=end,
            kind=draw(st.none() | kinds),
            assertion=draw(st.sampled_from(Assertion)),
            times=draw(some_indexes(len(times))),
            order=draw(st.none() | st.integers(0, 5)),
            optional=draw(st.booleans()),
        )
        for start, end in draw(spans_in(note.text))
    )
    chain = draw(st.permutations(draw(some_indexes(len(events)))))
    if not events and draw(st.booleans()):
        return replace(note, times=times)
    before = tuple(sorted(pairwise(chain)))
    if not times and draw(st.booleans()):
        times = None
    return replace(note, times=times, events=events, before=before, event_kinds=draw(st.frozensets(kinds)))


@st.composite
def scate_documents(draw):
    note = draw(notes())
    entities = []
    for span in draw(spans_in(note.text)):
        link = entities[-1].id if entities else ""
        properties = (("Value", str(draw(st.integers(0, 3)))), ("Sub-Interval", link))
        entities.append(Entity(id=str(len(entities)), spans=(span,), type="Year", properties=properties))
    return replace(note, scate=tuple(entities))


def round_trip(documents, to):
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "out.jsonl" if to is Format.JSONL else "out")
        assert write_documents(documents, to, out) == len(documents)
        return list(read_corpus(out))


@pytest.mark.parametrize("to", [to for to in Format if to is not Format.SCATE])
@given(document=marked_documents())
def test_times_and_events_come_back(to, document):
    assert round_trip([document], to) == [document]


@given(document=scate_documents())
def test_scate_trees_come_back(document):
    def shape(entities):
        places = {entity.id: place for place, entity in enumerate(entities)}
        return [
            (e.spans, e.type, dict(e.properties)["Value"], places.get(dict(e.properties)["Sub-Interval"]))
            for e in entities
        ]

    [back] = round_trip([document], Format.SCATE)
    assert replace(back, scate=None) == replace(document, scate=None)
    assert shape(back.scate) == shape(document.scate)


@pytest.mark.parametrize("to", Format)
def test_ids_that_are_no_file_names_lose_no_note(to):
    ids = [
        "a",
        "A",
        "a",
        "../up",
        "/root",
        "con",
        ".hidden",
        "x" * 400,
        "n.txt",
        "n.gz",
        "n.xml",
        "n.ann",
        "n",
    ]
    ids += ["annotation.conf", "a.b.c.completed"]
    marks = {"scate": ()} if to is Format.SCATE else {"times": ()}
    documents = [Document(id=name, text=f"note {place}", **marks) for place, name in enumerate(ids)]
    assert set(round_trip(documents, to)) == set(documents)
