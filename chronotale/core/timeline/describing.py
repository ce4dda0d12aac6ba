"""From the encoder's guesses to events with a label, an assertion, a time and a place in the order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from chronotale.core.layout import Layout
from chronotale.core.mentions import EventGuess, EventMention, Span, TimeMention
from chronotale.core.records import Assertion, NoteDates
from chronotale.core.timeline.assertions import Claim, claims
from chronotale.core.timeline.labels import labels
from chronotale.core.timeline.links import links
from chronotale.core.timeline.sentences import gather


def describe_events(
    layout: Layout,
    guesses: Sequence[EventGuess],
    times: Sequence[TimeMention],
    dates: NoteDates,
    assertions: Mapping[Span, Assertion],
) -> list[EventMention]:
    """One event for each guess, in reading order. `assertions` are people's corrections, and win."""
    sentences = gather(layout, guesses, times)
    events: list[EventMention] = []
    for sentence, its_links in zip(sentences, links(sentences), strict=True):
        said = [
            Claim(assertions[event.guess.span], "a person said so")
            if event.guess.span in assertions
            else claim
            for event, claim in zip(sentence.events, claims(sentence), strict=True)
        ]
        for event, claim, label, link in zip(
            sentence.events, said, labels(sentence, said), its_links, strict=True
        ):
            start, end = event.guess.span
            mention = EventMention(
                start=start,
                end=end,
                text=layout.text[start:end],
                kind=event.kind,
                confidence=event.guess.confidence,
                label=label,
                assertion=claim.assertion,
                change=claim.change,
                why=claim.reason,
                order=len(events),
            )
            if link:
                time = link.time.mention
                mention = replace(
                    mention,
                    time=link.time.index,
                    earliest=time.earliest,
                    latest=time.latest,
                    offset=time.offset,
                )
            elif dates.note_time and claim.assertion.happened:
                mention = replace(mention, latest=dates.note_time.end)
            events.append(mention)
    return events
