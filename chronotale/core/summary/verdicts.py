"""People's word on a summary's entries. It goes by list and concept, so it outlives an import or extraction."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

from chronotale.core.concepts.terms import is_sensitive
from chronotale.core.concepts.vocabulary import concept_by_id
from chronotale.core.summary.entries import (
    Allergy,
    Drug,
    DrugState,
    Due,
    DueState,
    Entry,
    Problem,
    ProblemStatus,
    Summary,
)

# The lists that a person can judge, each with the type of its entries and of their statuses.
LISTS: dict[str, tuple[type[Entry], type[str]]] = {
    "problems": (Problem, ProblemStatus),
    "operations": (Problem, ProblemStatus),
    "family_history": (Problem, ProblemStatus),
    "drugs": (Drug, DrugState),
    "allergies": (Allergy, str),
    "due": (Due, DueState),
}
STATEMENTS = ("no_known_allergies", "code_status", "death")


class Judgement(StrEnum):
    CONFIRMED = "confirmed"
    STRUCK = "struck"
    WITHDRAWN = "withdrawn"  # takes back an earlier one


@dataclass(frozen=True, slots=True)
class Verdict:
    """With the entry as the person saw it."""

    list: str
    key: str
    judgement: Judgement
    label: str
    status: str
    who: str = ""


def with_verdicts(summary: Summary, verdicts: Iterable[Verdict]) -> Summary:
    """The last on each entry counts."""
    latest = {(each.list, each.key): each for each in verdicts}
    for verdict in latest.values():
        if verdict.judgement is not Judgement.WITHDRAWN:
            summary = (_on_a_list if verdict.list in LISTS else _on_a_statement)(summary, verdict)
    return summary


def _on_a_list(summary: Summary, verdict: Verdict) -> Summary:
    entries: list[Entry] = list(getattr(summary, verdict.list))
    named = [entry for entry in entries if _is_about(verdict, entry)]
    if verdict.judgement is Judgement.STRUCK:
        entries = [entry for entry in entries if entry not in named]
        struck = [*summary.struck, *((verdict.list, _as_struck(entry, verdict)) for entry in named)]
        return _with(replace(summary, struck=struck), verdict.list, entries)
    if not named:  # a later extraction no longer finds it
        entries.insert(0, _from_verdict(verdict))
    # A later stop or recovery is news, which nobody has confirmed.
    confirmed = [
        replace(each, confirmed_by=verdict.who) if each in named and each.status == verdict.status else each
        for each in entries
    ]
    return _with(summary, verdict.list, confirmed)


def _on_a_statement(summary: Summary, verdict: Verdict) -> Summary:
    entry: Entry | None = getattr(summary, verdict.list)
    if not entry or entry.label != verdict.label:
        return summary
    if verdict.judgement is Judgement.CONFIRMED:
        return _with(summary, verdict.list, replace(entry, confirmed_by=verdict.who))
    summary = replace(summary, struck=[*summary.struck, (verdict.list, _as_struck(entry, verdict))])
    return _with(replace(summary, died=None) if verdict.list == "death" else summary, verdict.list, None)


def _is_about(verdict: Verdict, entry: Entry) -> bool:
    """A confirmed "diabetes" is not lost when a later note says which type."""
    is_narrower = entry.concept and verdict.key in entry.concept.broader and verdict.list == "problems"
    return entry.key == verdict.key or bool(is_narrower and verdict.judgement is Judgement.CONFIRMED)


def _as_struck(entry: Entry, verdict: Verdict) -> Entry:
    has_changed = (entry.label, entry.status) != (verdict.label, verdict.status)
    flags = (f"Struck by {verdict.who}.", *["The record has said more of it since."] * has_changed)
    return replace(entry, flags=flags)


def _from_verdict(verdict: Verdict) -> Entry:
    kind, status = LISTS[verdict.list]
    return kind(
        key=verdict.key,
        label=verdict.label,
        status=status(verdict.status),
        evidence=(),
        concept=concept_by_id(verdict.key),
        sensitive=verdict.list != "allergies" and is_sensitive(verdict.label),
        confirmed_by=verdict.who,
    )


def _with(summary: Summary, name: str, value: Any) -> Summary:
    return replace(summary, **{name: value})
