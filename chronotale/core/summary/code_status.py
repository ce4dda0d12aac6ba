"""Code status: what each source says of it, and which word holds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import groupby

from chronotale.core.intervals import Interval
from chronotale.core.mentions import Span
from chronotale.core.records import CODE_STATUS, CodedEvent
from chronotale.core.summary.cues import cue
from chronotale.core.summary.entries import CodeStatus, Evidence
from chronotale.core.summary.notes import SegmentedNote, day_of
from chronotale.core.text.sections import SectionKind
from chronotale.core.timeline import name_of

FULL_CODE = "Full code"
# In the order in which they are named.
_LIMITS = {"dnr": "DNR", "dni": "DNI", "comfort": "comfort care"}


def code_statuses(note: SegmentedNote) -> list[CodeStatus]:
    named = (note.sentence(Span(*m.span())) for m in cue("safety.any_status").finditer(note.text))
    sentences = dict.fromkeys(  # a heading's answer is the sentence after it
        note.next_sentence(each) if each.end <= note.section(each).body else each for each in named
    )
    found: list[CodeStatus] = []
    for sentence in sentences:
        words = note.quote(sentence)
        if note.section(sentence).kind is not SectionKind.FAMILY_HISTORY and (label := _code_status(words)):
            if label == FULL_CODE and any(
                cue(f"safety.{how}").search(words) for how in ("lifted", "full_again")
            ):
                found.clear()  # prose may lift a limit told before it, and a template's field may not
            found.append(_entry(label, note.evidence(sentence), note.day_in(sentence) or day_of(note.time)))
    return found


def _code_status(words: str) -> str:
    if cue("safety.undecided").search(words):
        return ""
    is_lifted = cue("safety.lifted").search(words)
    words = cue("safety.former").sub(" ", cue("safety.reversed").split(words)[-1])
    limits = [name for key, name in _LIMITS.items() if cue(f"safety.{key}").search(words)]
    if limits:
        return (
            "/".join(limits)
            .replace("/comfort", ", comfort")
            .replace("comfort", "Comfort", limits[0] == "comfort care")
        )
    return FULL_CODE if is_lifted or cue("safety.full").search(words) else ""


def coded_code_statuses(events: Sequence[CodedEvent], now: datetime) -> Iterator[CodeStatus]:
    for event in events:
        if event.end and event.end.known < now and event.end != event.time:
            continue  # it has lapsed
        if event.assertion.happened and (
            event.code.system == CODE_STATUS or event.code.code in ("Z66", "V4986", "304253006")
        ):
            words = event.text or name_of(event.code)
            evidence = Evidence(event.known or datetime.min, coded=event)
            if label := _code_status(words):
                yield _entry(label, evidence, event.time.interval if event.time else None)


def _entry(label: str, evidence: Evidence, since: Interval | None) -> CodeStatus:
    return CodeStatus(key="code status", label=label, status="", evidence=(evidence,), since=since)


def latest_code_status(statuses: Sequence[CodeStatus]) -> CodeStatus | None:
    """Its first evidence is where the present status began. Within a note, a limit outranks "full code"."""
    in_order = sorted(statuses, key=lambda each: (each.evidence[0].time, each.label != FULL_CODE))
    if not in_order:
        return None
    run = [in_order.pop()]
    while in_order and (in_order[-1].label == FULL_CODE) == (run[0].label == FULL_CODE):
        run.append(in_order.pop())
    last = max(run, key=lambda each: (each.evidence[0].time, len(each.label)))
    # "DNR" is no start of a later "DNR, comfort care".
    same = [
        each for each in run if each.label == last.label or each.evidence[0].time == last.evidence[0].time
    ]
    first = min(same, key=lambda each: each.since.start if each.since else datetime.max)
    return replace(last, evidence=tuple(dict.fromkeys(first.evidence + last.evidence)), since=first.since)


def code_status_changes(statuses: Sequence[CodeStatus]) -> list[CodeStatus]:
    """Each status that the notes give, where it began, from the first limit on."""
    changes: list[CodeStatus] = []
    in_order = sorted(statuses, key=lambda each: each.evidence[0].time)
    for _, together in groupby(in_order, key=lambda each: each.evidence[0].time):
        status = latest_code_status(list(together))
        if status and status.label != (changes[-1].label if changes else FULL_CODE):
            changes.append(status)
    return changes
