"""Gathers the doses and cycles of a treatment into courses, and cancer treatment into lines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from chronotale.core.records import EventKind
from chronotale.core.summary.cues import cue
from chronotale.core.summary.drug_classes import is_cancer_treatment
from chronotale.core.summary.entries import Course, Drug, DrugState
from chronotale.core.summary.histories import evidence_of
from chronotale.core.timeline import Item, Timing, item_concept, name_of

_BETWEEN_CYCLES = timedelta(days=120)  # at most, since notes tell of few of them
_BETWEEN_SESSIONS = timedelta(days=21)
_ONE_REGIMEN = timedelta(days=28)  # drugs that start within this time are one line
_FEWEST_SESSIONS = 3


def courses(series: Iterable[Sequence[Item]]) -> list[Course]:
    """In order of time."""
    doses: dict[str, list[Item]] = defaultdict(list)
    for own in series:
        if _is_treatment(own[-1]):
            doses[item_concept(own[-1]).identity[0]] += (
                i for i in own if i.timing in (Timing.AT, Timing.LASTED)
            )
    found = sorted(
        (course for key, own in doses.items() if own for course in _runs(key, own)), key=lambda c: c.start
    )
    return _in_lines(found)


def _is_treatment(item: Item) -> bool:
    if item.kind is EventKind.MEDICATION:
        concept = item_concept(item).concept
        return bool(concept and is_cancer_treatment(concept) and not concept.is_a_class)
    return item.kind is EventKind.PROCEDURE and bool(cue("courses.sessions").search(item.label))


def _runs(key: str, doses: list[Item]) -> Iterator[Course]:
    is_drug = doses[0].kind is EventKind.MEDICATION
    runs: list[list[tuple[datetime, datetime, Item]]] = []
    dated = ((item.earliest, item.latest or item.earliest, item) for item in doses if item.earliest)
    for dose in sorted(dated, key=lambda dose: dose[0]):
        gap = _BETWEEN_CYCLES if is_drug else _BETWEEN_SESSIONS
        if not runs or dose[0] - max(end for _, end, _ in runs[-1][-8:]) > gap:
            runs.append([])
        runs[-1].append(dose)
    for run in runs:
        first, count = run[0][2], len({start.date() for start, *_ in run})
        if is_drug or count >= _FEWEST_SESSIONS:
            yield Course(
                key=key,
                label=name_of(first.coded[0].code) if first.coded else first.sources[0].mention.text,
                concept=item_concept(first).concept,
                status="",
                evidence=tuple(dict.fromkeys([evidence_of(first)[0], evidence_of(run[-1][2])[-1]])),
                start=run[0][0],
                end=max(end for _, end, _ in run),
                count=count,
            )


def _in_lines(found: Sequence[Course]) -> list[Course]:
    """A new line starts with a drug that the line before it did not have."""
    numbered, line, began = [], 0, datetime.min
    ingredients: set[str] = set()
    for course in found:
        if not course.concept:
            numbered.append(course)
            continue
        own = set(course.key.split("+"))
        if not own <= ingredients and course.start - began > _ONE_REGIMEN:
            line, began, ingredients = line + 1, course.start, set()
        ingredients |= own
        numbered.append(replace(course, line=line))
    return numbered


def ended_by_later_treatment(drugs: Sequence[Drug]) -> list[Drug]:
    """A regimen's stop is that of its drugs, and the stop of one of its drugs is the regimen's."""
    cycled = [drug for drug in drugs if is_cancer_treatment(drug.concept)]
    ended = [drug for drug in cycled if drug.status in (DrugState.STOPPED, DrugState.COMPLETED)]

    def settled(drug: Drug) -> Drug:
        own = set(drug.key.split("+"))
        for other in sorted(ended, key=lambda each: each.evidence[-1].time, reverse=True):
            its = set(other.key.split("+"))
            if (own < its or its < own) and other.evidence[-1].time >= drug.evidence[-1].time:
                reason = other.reason if own < its else f"{other.label} was {other.status}"
                evidence = (drug.evidence[0], other.evidence[-1])
                return replace(drug, status=other.status, since=other.since, reason=reason, evidence=evidence)
        return drug

    return [settled(drug) if drug in cycled and drug not in ended else drug for drug in drugs]
