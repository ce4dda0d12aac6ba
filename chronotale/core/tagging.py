"""Tags one note: parses its times, runs the encoder, applies corrections and describes its events."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from chronotale.core.concepts import vocabulary
from chronotale.core.concepts.note_linking import linked
from chronotale.core.corrections import NO_LINK, Correction, Field, corrected_dates, latest_values, pointed_at
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventGuess, EventMention, Reading, Span, Tagging, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.text import phrases
from chronotale.core.timeline import describe_events
from chronotale.core.timeline.events.cues import cue_words
from chronotale.core.timeline.events.guesses import checked_by_vocabulary, missed_drugs
from chronotale.core.times import ParsedNote, Settings, parse, resolve, retyped, stated_dates
from chronotale.core.times.normaliser.overrides import Overrides
from chronotale.core.times.parser.context import words

if TYPE_CHECKING:
    from chronotale.core.encoder import Encoder

# Raise it when a change to the rules should make `extract` read every note again.
RULES_VERSION = 4

_A_WORD = re.compile(r"[^\W\d_]")


@dataclass(frozen=True)
class Tagger:
    """With no encoder, the rules choose the types and no events are found."""

    settings: Settings = field(default_factory=Settings)
    encoder: "Encoder | None" = None

    @classmethod
    def load(
        cls,
        settings: Settings,
        *,
        rules_only: bool = False,
        encoder_folder: Path | None = None,
        heads: bytes | None = None,
    ) -> Self:
        if rules_only:
            return cls(settings)
        from chronotale.core.encoder import Encoder

        return cls(settings, Encoder.load(encoder_folder, heads=heads))

    @property
    def fingerprint(self) -> str:
        encoder = self.encoder.fingerprint if self.encoder else "rules only"
        assets = f"{self.settings.fingerprint} {vocabulary.fingerprint()} {phrases.fingerprint()}"
        return f"{RULES_VERSION} {assets} {encoder}"

    def tag(self, text: str, dates: NoteDates) -> Tagging:
        return self.tag_many([(text, dates)])[0]

    def tag_many(self, notes: Sequence[tuple[str, NoteDates]]) -> list[Tagging]:
        return [tagging for _, tagging in self.read_many(notes)]

    def read_many(self, notes: Sequence[tuple[str, NoteDates]]) -> list[tuple[Reading, Tagging]]:
        """Each tagging with the encoder's reading, from which `interpret` can make it again."""
        parsed = [parse(text, self.settings) for text, _ in notes]
        readings = self.encoder.read(parsed) if self.encoder else [Reading()] * len(parsed)
        return [
            (reading, interpret(note, dates, reading, self.settings))
            for note, (_, dates), reading in zip(parsed, notes, readings, strict=True)
        ]

    def read_each(self, notes: Sequence[tuple[str, NoteDates]]) -> list[tuple[Reading, Tagging] | str]:
        """As `read_many`, but a note that cannot be read gives the reason, and spares the others."""
        try:
            return list(self.read_many(notes))
        except Exception as error:
            if len(notes) > 1:
                return [result for note in notes for result in self.read_each([note])]
            # The words of an error that is not ours may quote the note.
            fault = f"Chronotale failed on it with a {type(error).__name__}. Please report this."
            return [str(error) if isinstance(error, ChronotaleError) else fault]


def interpret(
    note: ParsedNote,
    dates: NoteDates,
    reading: Reading,
    settings: Settings,
    corrections: Sequence[Correction] = (),
) -> Tagging:
    """All that follows the encoder. It is pure and cheap, so a correction moves what hung on it at once."""
    dates = corrected_dates(dates, corrections)
    times = _times(note, dates, reading, settings, corrections)
    return Tagging(tuple(times), tuple(_events(note, dates, reading, times, corrections)))


def _times(
    note: ParsedNote, dates: NoteDates, reading: Reading, settings: Settings, log: Sequence[Correction]
) -> list[TimeMention]:
    guesses = {guess.span: guess for guess in reading.types}
    phrases = {phrase.span: phrase for phrase in note.phrases}
    chosen = _snapped(log, Field.TIME_TYPE, list(phrases))
    for span in guesses.keys() & phrases.keys():
        if guessed := guesses[span].type:
            phrases[span] = retyped(note, span, guessed, guesses[span].confidence)
        else:
            del phrases[span]
    for span, chosen_type in chosen.items():
        phrases = {other: phrase for other, phrase in phrases.items() if not other.overlaps(span)}
        if chosen_type:
            phrases[span] = retyped(note, span, TimeType(chosen_type), 1.0)
    spans = sorted(phrases)
    overrides = Overrides(_snapped(log, Field.TIME_VALUE, spans), _snapped(log, Field.TIME_ANCHOR, spans))
    times = resolve(replace(note, phrases=tuple(phrases[span] for span in spans)), dates, settings, overrides)
    for index, time in enumerate(times):
        guess, span = guesses.get(time.span), time.span
        corrected = bool(span in chosen or overrides.values.get(span) or overrides.anchors.get(span))
        if guess or corrected:
            times[index] = replace(time, attended=guess.attended if guess else (), corrected=corrected)
    return times


def _events(
    note: ParsedNote, dates: NoteDates, reading: Reading, times: list[TimeMention], log: Sequence[Correction]
) -> list[EventMention]:
    text = note.segmentation.text
    missed = missed_drugs(reading.events, note.segmentation) if reading.events else ()  # no model, no events
    found = (guess for guess in (*reading.events, *missed) if not _is_furniture(guess, note, times))
    guesses = {guess.span: guess for guess in checked_by_vocabulary(found, note.segmentation)}
    kinds = _snapped(log, Field.EVENT_KIND, list(guesses))
    for span, kind in kinds.items():
        negation = guesses[span].negation if span in guesses else 0.0
        guesses = {other: guess for other, guess in guesses.items() if not other.overlaps(span)}
        if kind:
            guesses[span] = EventGuess(span, EventKind(kind), 1.0, negation)
    if not guesses:
        return []
    spans = sorted(guesses)
    assertions = {
        span: Assertion(said) for span, said in _snapped(log, Field.ASSERTION, spans).items() if said
    }
    links = {span: pointed_at(to) for span, to in _snapped(log, Field.EVENT_LINK, spans).items() if to}
    in_order = [guesses[span] for span in spans]
    events = describe_events(note.segmentation, in_order, times, stated_dates(note, dates), assertions, links)
    concepts = {span: id_ for span, id_ in _snapped(log, Field.CONCEPT, spans).items() if id_}
    events = [
        replace(event, concept=None if id_ == NO_LINK else id_)
        if (id_ := concepts.get(event.span))
        else event
        for event in linked(text, events)
    ]
    touched = {*kinds, *assertions, *links, *concepts}
    return [replace(event, corrected=True) if event.span in touched else event for event in events]


def _is_furniture(guess: EventGuess, note: ParsedNote, times: list[TimeMention]) -> bool:
    """A heading is no event, and neither is a stray "of" or the "b.i.d." of a dose."""
    start, end = guess.span
    said = note.segmentation.text[start:end].lower()
    if (
        end <= note.segmentation.section_at(start).body
        or said in words("Function Preposition")
        or note.segmentation.text[start:end] in cue_words("routes")
        or not _A_WORD.search(said)
    ):
        return True
    time = times[at - 1] if (at := bisect_right(times, start, key=lambda each: each.start)) else None
    return bool(time and end <= time.end) and guess.kind not in (EventKind.ENCOUNTER, EventKind.PROCEDURE)


def _snapped(log: Sequence[Correction], field: Field, found: list[Span]) -> dict[Span, str | None]:
    """Move each value onto the found span that it overlaps, for a newer tagger may draw it a word wider.

    A span that a person drew stays as it is.
    """
    drawn = {each.span for each in log if each.field is not field and each.field.decides is field}
    snapped = {}
    for span, value in latest_values(log, field).items():
        index = bisect_right(found, span.start, key=lambda other: other.end)
        moves = span not in drawn and index < len(found) and found[index].overlaps(span)
        snapped[found[index] if moves else span] = value
    return snapped
