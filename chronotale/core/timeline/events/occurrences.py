"""The times that one event happened: once as a rule, but once for each of its listed dates or results."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chronotale.core.records import Assertion, EventKind
from chronotale.core.timeline.events.assertions import Claim
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.directions import directions
from chronotale.core.timeline.events.labels import Name
from chronotale.core.timeline.events.links import Link
from chronotale.core.timeline.events.results import Result, results
from chronotale.core.timeline.events.sentences import EventWords, Sentence, TimeWords

_JOINS_DATES = re.compile(r"(?:,|and|&|, and)(?: again)?(?: on| in)?")
_AFTER_A_LIST = frozenset(["", ".", ",", ";", ")", "(", "and", "with", "without", "for", "at", "but"])
_SAYS_ALLERGY = re.compile(r"(?i)allerg|^nk|^none")


@dataclass(frozen=True, slots=True)
class Occurrence:
    sentence: Sentence
    event: EventWords
    claim: Claim
    label: str
    link: Link | None
    stage: str | None  # such as "at admission" or "after discharge"
    result: Result | None = None

    @property
    def name(self) -> str:
        return " ".join(self.sentence.words[self.event.first : self.event.last])

    @property
    def dating_link(self) -> Link | None:
        return self.link if self.link and self.link.dates_it else None


def occurrences(
    sentence: Sentence, event: EventWords, name: Name, claim: Claim, link: Link | None, timing: Scopes
) -> list[Occurrence]:
    """In the order in which the note names them."""
    stages = {means: cue for means, cue in timing.over(event).items() if _is_a_stage(means)}
    stage = min(stages, key=lambda means: stages[means].distance, default=None)
    once = Occurrence(sentence, event, claim, name.text, link, stage)
    found = results(sentence, name) if event.kind is EventKind.TEST else []
    if found:
        each = list(_with_results(once, found, timing))
    else:
        is_given = event.kind is EventKind.MEDICATION and claim.assertion is not Assertion.ALLERGY
        label = f"{name.text} {directions(sentence, name) if is_given else ''}".rstrip()
        each = [replace(once, label=label, link=one) for one in _listed(link, event, sentence)]
    if claim.remark and not (claim.remark == "allergy" and _SAYS_ALLERGY.search(name.text)):
        return [replace(one, label=f"{one.label} ({claim.remark})") for one in each]
    return each


def _is_a_stage(means: str) -> bool:
    return means.endswith(("admission", "discharge"))


def _with_results(once: Occurrence, found: list[Result], timing: Scopes) -> Iterator[Occurrence]:
    """A time that stands with one result is not another's."""
    sentence = once.sentence
    columns = _column_dates(sentence, len(found))
    own = [columns[index] if columns else _own_time(sentence, result) for index, result in enumerate(found)]
    stages = [next(filter(_is_a_stage, timing.between(result.first, result.last)), None) for result in found]
    spare_link = (
        None if once.link and any(link and link.time == once.link.time for link in own) else once.link
    )
    spare_stage = None if once.stage in stages else once.stage
    for result, link, stage in zip(found, own, stages, strict=True):
        if len(found) == 1 and not (link or stage):
            link, stage = once.link, once.stage
        elif not (link or stage or result.is_former):
            link, stage = spare_link, spare_stage
        link = link or (once.link and replace(once.link, dates_it=False))
        yield replace(once, label=f"{once.label} {result.text}", link=link, stage=stage, result=result)


def _own_time(sentence: Sentence, result: Result) -> Link | None:
    times = sentence.times_within(result.first, result.last)
    return next((Link(time, sentence, dates_it=True) for time in times if time.is_a_point), None)


def _column_dates(row: Sentence, count: int) -> list[Link]:
    """The dates over a table's columns, if it has one for each of the row's results."""
    head = row.lead_in
    times = [time for time in head.times if time.is_a_point] if head and not row.times else []
    return [Link(time, head, dates_it=True) for time in times] if head and len(times) == count else []


def _listed(link: Link | None, event: EventWords, sentence: Sentence) -> list[Link | None]:
    """A link to each date of "on 3/1, 3/15 and 3/29"."""
    if not (link and link.dates_it and link.sentence is sentence) or "respectively" in sentence.words:
        return [link]
    first = last = sentence.times.index(link.time)
    times = sentence.times
    while (
        first > 0 and _are_listed(sentence, times[first - 1], times[first]) and event.first > link.time.first
    ):
        first -= 1
    while last + 1 < len(times) and _are_listed(sentence, times[last], times[last + 1]):
        last += 1
    if event.first < link.time.first:  # "… on 3/1, and on 3/5 she fell" is no list
        last -= last > first and sentence.word(times[last].last) not in _AFTER_A_LIST | {"showed", "were"}
        last -= last > first and _heads_a_clause(sentence, times[last])
    elif sentence.events_within(0, times[first].first):  # the first dates are an earlier event's
        return [link]
    return [replace(link, time=time) for time in times[first : last + 1]]


def _heads_a_clause(sentence: Sentence, time: TimeWords) -> bool:
    return sentence.word(time.last) == "," and sentence.word(time.last + 1) in ("he", "she", "the", "we", "a")


def _are_listed(sentence: Sentence, left: TimeWords, right: TimeWords) -> bool:
    """Two dates of one sort, and not two names for one day, as in "POD 2, 5 March"."""
    a, b = left.mention, right.mention
    return (
        a.type is b.type
        and left.is_a_point
        and a.anchor in (b.anchor, "calendar", "note")
        and bool(_JOINS_DATES.fullmatch(" ".join(sentence.words[left.last : right.first])))
        and bool(
            (a.latest and b.earliest and a.latest <= b.earliest)
            or (b.latest and a.earliest and b.latest <= a.earliest)
            or a.offset != b.offset
        )
    )
