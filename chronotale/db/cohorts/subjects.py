"""Finds which stored codes, and which events from notes, a step means."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase

import sqlalchemy as sa

from chronotale.core.cohorts import Step
from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.lookup import concepts_named, nearest_names
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import EventKind
from chronotale.core.summary.entries import DueState
from chronotale.db.concepts import covered_codes, covered_ids, stored_codes
from chronotale.db.tables.noted import DUE, noted_events

_NOTED = noted_events.c
_RESULTS = (EventKind.TEST, EventKind.OTHER)


@dataclass(frozen=True)
class Subject:
    step: Step
    code_keys: Sequence[int]
    noted: sa.ColumnElement[bool]
    meaning: str  # in words, so that the reader can check it

    def of_values(self, table: sa.Table) -> list[sa.ColumnElement[bool]]:
        step, value = self.step, table.c.value
        limits = [value > step.above] if step.above is not None else []
        limits += [value < step.below] if step.below is not None else []
        return limits + ([sa.func.lower(table.c.unit) == step.unit.lower()] if step.unit else [])


def subject_of(connection: sa.Connection, step: Step) -> Subject:
    """A name that nothing bears is an error that offers the nearest, and never an empty result."""
    happened = _NOTED.assertion.in_(step.assertions)
    if step.stay:
        noted = _NOTED.kind == ("inpatient" if step.stay == "any" else step.stay)
        return Subject(step, [], noted, "coded stays, and those that notes tell of")
    if step.is_death:
        return Subject(step, [], sa.false(), "the date of death that a patient's source gives")
    if step.code:
        return _by_code(connection, step, step.code)
    if step.due:
        labels = _named(step.due, _labels(connection, [DUE]), "due")
        states = [DueState.OVERDUE] if step.overdue else list(DueState)
        return Subject(
            step,
            [],
            (_NOTED.kind == DUE) & _NOTED.label.in_(labels) & _NOTED.assertion.in_(states),
            _listed(labels),
        )
    if concepts := step.concept and concepts_named(step.concept):
        keys = [key for concept in concepts for key in covered_codes(connection, concept)]
        ids = [id_ for concept in concepts for id_ in covered_ids(connection, concept, _NOTED.concept)]
        named = " and ".join(each.name for each in concepts)
        meaning = f"{named} by any name, in notes and in {len(keys):,} of the stored codes"
        return Subject(step, keys, _NOTED.concept.in_(ids) & happened, meaning)
    kinds = (
        [*_RESULTS]
        if step.result
        else [*_RESULTS, EventKind.PROCEDURE, EventKind.PROBLEM, EventKind.MEDICATION]
    )
    coded = {key: code.description for key, code, kind in stored_codes(connection) if kind in kinds}
    name = step.result or step.concept or ""
    names = set(_named(name, {*coded.values(), *_labels(connection, kinds)}, step.subject))
    keys = [key for key, description in coded.items() if description in names]
    return Subject(step, keys, _NOTED.kind.in_(kinds) & _NOTED.label.in_(names) & happened, _listed(names))


def _by_code(connection: sa.Connection, step: Step, pattern: str) -> Subject:
    def plain(code: str) -> str:
        return code.replace(".", "").upper()

    found = {
        key: f"{code.system}/{code.code}"
        for key, code, _ in stored_codes(connection)
        if any(fnmatchcase(plain(each), plain(pattern)) for each in (code.code, f"{code.system}/{code.code}"))
    }
    if not found:
        raise ChronotaleError(
            f"No stored code fits “{pattern}”. End it with * to take in longer codes, as in I48*."
        )
    return Subject(step, list(found), sa.false(), _listed(found.values()))


def _labels(connection: sa.Connection, kinds: Sequence[str]) -> list[str]:
    return list(connection.scalars(sa.select(_NOTED.label).where(_NOTED.kind.in_(kinds)).distinct()))


def _named(name: str, stored: Iterable[str], subject: str) -> list[str]:
    """Those that have all its words. "Creatinine" is not also "Creatinine, urine", if both are stored."""
    names, words = list(stored), set(re.findall(r"\w+", name.lower()))
    exact = [each for each in names if each.lower() == name.lower()] if subject == "result" else []
    if found := exact or [each for each in names if words and words <= set(re.findall(r"\w+", each.lower()))]:
        return found
    by_lower = {each.lower(): each for each in names}
    nearest = [by_lower[each] for each in get_close_matches(name.lower(), by_lower, 3)]
    nearest += [each for domain in Domain if subject == "concept" for each in nearest_names(name, domain)[:3]]
    nearest = list({each.lower(): each for each in nearest}.values())
    advice = f"Did you mean {' or '.join(nearest)}?" if nearest else "Try another name for it."
    what = {"concept": "No concept", "result": "No stored result", "due": "Nothing that is due"}[subject]
    raise ChronotaleError(f"{what} is called “{name}”. {advice}")


def _listed(names: Iterable[str]) -> str:
    shown = sorted(set(names), key=lambda name: (len(name), name))
    return "; ".join(shown[:5]) + f"; and {len(shown) - 5:,} more" * (len(shown) > 5)
