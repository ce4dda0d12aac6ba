"""Scores a note's times and events."""

from chronotale.core.mentions import Span
from chronotale.pipelines.evaluation.scoring.alignment import align, shared
from chronotale.pipelines.evaluation.scoring.tally import Tally
from chronotale.pipelines.evaluation.scoring.values import agrees
from chronotale.pipelines.formats import Document, EventAnnotation, TimeAnnotation


def score_times(gold: Document, found: Document, tally: Tally) -> None:
    counts, mistakes_before = tally.counts, len(tally.mistakes)
    hits, false_alarms = align(gold.times or (), found.times or ())
    for alarm in false_alarms:
        counts["span"].found += 1
        tally.note(gold, alarm.span, "false alarm", found=_said(alarm))
    for index, time in enumerate(gold.times or ()):
        if time.optional:
            continue
        hit = hits.get(index)
        counts["span"].add(found=bool(hit), right=bool(hit))
        checks = {}
        if time.type:
            checks["type"] = hit is not None and hit.type is time.type
            if time.relative:
                counts[time.type].add(found=False, right=checks["type"])
                if hit and hit.type:
                    counts[hit.type].found += 1
        if time.values:
            checks["value"] = hit is not None and any(agrees(value, hit) for value in time.values)
        for name, right in checks.items():
            counts[name].add(right=right)
        if not hit:
            tally.note(gold, time.span, "missed", _said(time))
        elif wrong := [name for name, right in checks.items() if not right]:
            tally.note(gold, time.span, f"wrong {' and '.join(wrong)}", _said(time), _said(hit))
    counts["cases"].add(right=len(tally.mistakes) == mistakes_before)


def score_events(gold: Document, found: Document, tally: Tally) -> None:
    """A found event is a false alarm only if the gold marks every event of its kind."""
    counts = tally.counts
    marked: dict[Span, EventAnnotation] = {}
    for event in found.events or ():  # an event with several dates or results is marked once
        marked.setdefault(event.span, event)
    hits, false_alarms = align(gold.events or (), list(marked.values()))
    for alarm in false_alarms:
        if alarm.kind in gold.event_kinds:
            counts["event"].found += 1
            tally.note(gold, alarm.span, "false event", found=alarm.kind)
    for index, event in enumerate(gold.events or ()):
        if event.optional:
            continue
        hit = hits.get(index)
        counts["event span"].add(right=bool(hit))
        if gold.event_kinds:
            right = hit is not None and event.kind in (hit.kind, None)
            counts["event"].add(found=bool(hit), right=right)
            if hit and not right:
                tally.note(gold, event.span, "wrong kind", event.kind, hit.kind)
        if hit:
            _score_found_event(gold, event, found, hit, tally)
        else:
            tally.note(gold, event.span, "missed event", event.kind)
    for first, second in gold.before:
        if first in hits and second in hits:
            counts["order"].add(right=(hits[first].order or 0) < (hits[second].order or 0))


def _score_found_event(
    gold: Document, event: EventAnnotation, found: Document, hit: EventAnnotation, tally: Tally
) -> None:
    tally.counts["negation"].add(gold=event.negated, found=hit.negated, right=event.negated and hit.negated)
    if event.negated != hit.negated:
        tally.note(gold, event.span, "wrong negation", event.assertion, hit.assertion)
    if wanted := _times_of(event, gold):
        given = _times_of(hit, found)[:1]
        right = any(shared(time, other) for time in wanted for other in given)
        tally.counts["link"].add(right=right)
        if not right:
            tally.note(gold, event.span, "wrong link", _quoted(wanted, gold.text), _quoted(given, gold.text))


def _times_of(event: EventAnnotation, document: Document) -> list[TimeAnnotation]:
    return [(document.times or ())[index] for index in event.times]


def _quoted(times: list[TimeAnnotation], text: str) -> str:
    return " or ".join(repr(text[time.start : time.end]) for time in times) or "no time"


def _said(time: TimeAnnotation) -> str:
    return f"{time.type or ''} {' or '.join(value or 'no value' for value in time.values)}".strip()
