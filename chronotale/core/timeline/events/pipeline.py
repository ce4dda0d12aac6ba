"""Turns the encoder's predictions into events with a label, an assertion, a time and a rank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from chronotale.core.mentions import EventGuess, EventMention, Span, TimeMention
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.text.sections import Segmentation
from chronotale.core.timeline.events.assertions import Claim, claims
from chronotale.core.timeline.events.bounds import EventTime
from chronotale.core.timeline.events.cues import Scopes
from chronotale.core.timeline.events.event_dates import event_times
from chronotale.core.timeline.events.labels import names
from chronotale.core.timeline.events.links import Link, Linker, is_ahead
from chronotale.core.timeline.events.lists import find_lead_ins
from chronotale.core.timeline.events.occurrences import Occurrence, occurrences
from chronotale.core.timeline.events.ordering import ranks
from chronotale.core.timeline.events.sentences import Sentence, sentences_with_mentions
from chronotale.core.timeline.events.setting import setting_of
from chronotale.core.timeline.events.subjects import Subjects


def describe_events(
    segmentation: Segmentation,
    guesses: Sequence[EventGuess],
    times: Sequence[TimeMention],
    dates: NoteDates,
    assertions: Mapping[Span, Assertion],
    chosen_times: Mapping[Span, Span | None],
) -> list[EventMention]:
    """An event for each guess, or for each of its listed dates or results, in reading order.

    The two mappings are people's corrections, and win.
    """
    sentences = sentences_with_mentions(segmentation, guesses, times)
    find_lead_ins(sentences)
    told = list(_occurrences(sentences, dates, assertions, chosen_times))
    events = list(map(_mention, told, event_times(setting_of(segmentation, dates, told), told)))
    return [replace(event, order=rank) for event, rank in zip(events, ranks(events, told), strict=True)]


def _occurrences(
    sentences: Sequence[Sentence],
    dates: NoteDates,
    assertions: Mapping[Span, Assertion],
    chosen_times: Mapping[Span, Span | None],
) -> Iterator[Occurrence]:
    linker, subjects = Linker(dates), Subjects(sentences[0].text, dates)
    for sentence in sentences:
        timing = Scopes(sentence, "timing")
        said = [
            claim.corrected_to(assertions.get(event.guess.span))
            for event, claim in zip(sentence.events, claims(sentence, subjects.others(sentence)), strict=True)
        ]
        links = linker.links(sentence, said, timing)
        for event, name, claim, link in zip(sentence.events, names(sentence), said, links, strict=True):
            span = event.guess.span
            each = occurrences(sentence, event, name, claim, link, timing)
            if span in chosen_times:  # it stands for all the listed dates, or for the first result's
                chosen = replace(each[0], link=_link_to(chosen_times[span], sentences))
                each = [chosen, *(other for other in each[1:] if other.result)]
            for one in each:
                yield (
                    one
                    if span in assertions
                    else replace(one, claim=_in_the_light_of(claim, one.link, dates))
                )


def _mention(occurrence: Occurrence, when: EventTime) -> EventMention:
    claim, guess, result = occurrence.claim, occurrence.event.guess, occurrence.result
    start, end = guess.span
    grounds = claim.reason and f"{claim.assertion.replace('_', ' ')}, as {claim.reason}"
    return EventMention(
        start=start,
        end=end,
        text=occurrence.sentence.text[start:end],
        kind=EventKind.PROBLEM if claim.reaction else guess.kind,
        confidence=guess.confidence,
        label=occurrence.label,
        assertion=claim.assertion,
        change=claim.change,
        resolved=claim.resolved,
        value=result.value if result else None,
        unit=result.unit if result else None,
        time=occurrence.link.time.index if occurrence.link else None,
        earliest=when.earliest,
        latest=when.latest,
        offset=when.offset,
        why="; ".join(filter(None, [grounds, when.why])),
    )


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
