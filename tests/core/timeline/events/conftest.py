"""Reads passages whose events are marked inline, so that no encoder takes part. All are model-labelled.

A mark is `{words → answer}`, and may leave the answer out. An event is a problem unless its kind comes
first, as in `{test: CT → Monday}`.
"""

import re

import pytest

from chronotale.core.intervals import Moment
from chronotale.core.mentions import EventGuess, Reading, Span
from chronotale.core.records import EventKind, NoteDates
from chronotale.core.tagging import interpret
from chronotale.core.times import Settings, parse

MARK = re.compile(r"\{(?:(\w+): )?([^{}]+?)(?: ([→~] [^{}]+))?\}")
KINDS = {"": EventKind.PROBLEM, "drug": EventKind.MEDICATION} | {kind.value: kind for kind in EventKind}


class Passage:
    """Its note is written on Wednesday 13 March 2024. `denial` is the encoder's for every event."""

    def __init__(self, marked, denial=0.0, **dates):
        self.text, self.guesses, self.answers = MARK.sub(r"\2", marked), [], []
        for mark in MARK.finditer(marked):
            start = len(MARK.sub(r"\2", marked[: mark.start()]))
            self.guesses.append(
                EventGuess(Span(start, start + len(mark[2])), KINDS[mark[1] or ""], 1.0, denial)
            )
            self.answers.append(mark[3] or "")
        dates = {"note_time": "2024-03-13"} | dates
        self.dates = NoteDates(**{name: Moment.parse(day) for name, day in dates.items()})

    def events(self):
        reading = Reading(events=tuple(self.guesses))
        return interpret(parse(self.text, Settings()), self.dates, reading, Settings()).events

    def check(self, describe):
        """Each mark's answer describes its event. Several occurrences of one event are parted by " | "."""
        events = self.events()
        found = [" | ".join(describe(each) for each in events if each.span == g.span) for g in self.guesses]
        assert found == [answer.removeprefix("→ ") for answer in self.answers]


@pytest.fixture
def passage():
    return Passage
