"""Turns the encoder's predictions into events with a label, an assertion, a time and a rank."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chronotale.core.mentions import EventGuess, EventMention, Span, TimeMention
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.text.sections import Segmentation
from chronotale.core.timeline.events.assertions import Claim, claims
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.event_dates import EventDater
from chronotale.core.timeline.events.labels import labels
from chronotale.core.timeline.events.links import Link, Linker, is_ahead
from chronotale.core.timeline.events.ordering import phase, ranks
from chronotale.core.timeline.events.sentences import Sentence, sentences_with_mentions


def describe_events(
    segmentation: Segmentation,
    guesses: Sequence[EventGuess],
    times: Sequence[TimeMention],
    dates: NoteDates,
    assertions: Mapping[Span, Assertion],
    chosen_times: Mapping[Span, Span | None],
) -> list[EventMention]:
    """One event for each guess, in reading order. The two mappings are people's corrections, and win."""
    linker, dater = Linker(dates), EventDater(segmentation, dates)
    events, phases = [], []
    sentences = sentences_with_mentions(segmentation, guesses, times)
    for sentence in sentences:
        timing, sequence = Scopes(sentence, "timing"), Scopes(sentence, "sequence")
        said = [
            claim.corrected_to(assertions.get(event.guess.span))
            for event, claim in zip(sentence.events, claims(sentence), strict=True)
        ]
        links = linker.links(sentence, said, timing)
        for event, claim, label, link in zip(
            sentence.events, said, labels(sentence, said), links, strict=True
        ):
            if event.guess.span in chosen_times:
                link = _link_to(chosen_times[event.guess.span], sentences)
            if event.guess.span not in assertions:
                claim = _in_the_light_of(claim, link, dates)
            when = dater.event_time(sentence, event, claim, link, timing)
            start, end = event.guess.span
            grounds = claim.reason and f"{claim.assertion.replace('_', ' ')}, as {claim.reason}"
            mention = EventMention(
                start=start,
                end=end,
                text=segmentation.text[start:end],
                kind=EventKind.PROBLEM if claim.reaction else event.kind,
                confidence=event.guess.confidence,
                label=label,
                assertion=claim.assertion,
                change=claim.change,
                time=link.time.index if link else None,
                earliest=when.earliest,
                latest=when.latest,
                offset=when.offset,
                why="; ".join(filter(None, [grounds, when.why])),
            )
            events.append(mention)
            phases.append(phase(sentence, event, mention, sequence))
    return [replace(event, order=rank) for event, rank in zip(events, ranks(events, phases), strict=True)]


def _link_to(span: Span | None, sentences: Sequence[Sentence]) -> Link | None:
    links = (Link(time, sentence, dates_it=True) for sentence in sentences for time in sentence.times)
    return next((link for link in links if span and link.time.mention.span.overlaps(span)), None)


def _in_the_light_of(claim: Claim, link: Link | None, dates: NoteDates) -> Claim:
    """ "Clinic in two weeks" has not happened, and what was done today is no history."""
    if not (claim.assertion.happened and link and link.dates_it) or link.is_an_end:
        return claim
    time, written = link.time.mention, dates.note_time
    if is_ahead(link.time, dates) and not link.sentence.past_tense:
        return replace(claim, assertion=Assertion.PLANNED, reason=f"“{time.text}” is after the note")
    if written and time.earliest and time.earliest.date() == written.start.date() and time.anchor == "note":
        return replace(claim, assertion=Assertion.PRESENT, reason="")
    return claim
