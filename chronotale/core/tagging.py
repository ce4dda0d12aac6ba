"""A note's way from text to times and events."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from chronotale.core.corrections import Correction, Field, standing
from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import EventGuess, EventMention, Reading, Span, Tagging, TimeMention, TimeType
from chronotale.core.records import Assertion, EventKind, NoteDates
from chronotale.core.timeline import describe_events
from chronotale.core.times import ParsedNote, Settings, parse, resolve, retyped, stated_dates

if TYPE_CHECKING:
    from chronotale.core.encoder import Encoder

# Raise it when a change to the rules should make `extract` read every note again.
RULES_VERSION = 1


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
        return f"{RULES_VERSION} {self.settings.fingerprint} {encoder}"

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
    times = _times(note, dates, reading, settings, standing(corrections, Field.TIME_TYPE))
    return Tagging(tuple(times), tuple(_events(note, dates, reading, times, corrections)))


def _times(
    note: ParsedNote, dates: NoteDates, reading: Reading, settings: Settings, chosen: dict[Span, str | None]
) -> list[TimeMention]:
    guesses = {guess.span: guess for guess in reading.types}
    phrases = {phrase.span: phrase for phrase in note.phrases}
    chosen = _snapped(chosen, list(phrases))
    for span in guesses.keys() & phrases.keys():
        phrases[span] = retyped(note, span, guesses[span].type, guesses[span].confidence)
    for span, chosen_type in chosen.items():
        phrases = {other: phrase for other, phrase in phrases.items() if not other.overlaps(span)}
        if chosen_type:
            phrases[span] = retyped(note, span, TimeType(chosen_type), 1.0)
    times = resolve(replace(note, phrases=tuple(phrases[span] for span in sorted(phrases))), dates, settings)
    for index, time in enumerate(times):
        guess = guesses.get(time.span)
        if guess or time.span in chosen:
            times[index] = replace(
                time, attended=guess.attended if guess else (), corrected=time.span in chosen
            )
    return times


def _events(
    note: ParsedNote,
    dates: NoteDates,
    reading: Reading,
    times: list[TimeMention],
    corrections: Sequence[Correction],
) -> list[EventMention]:
    guesses = {guess.span: guess for guess in reading.events}
    kinds = _snapped(standing(corrections, Field.EVENT_KIND), list(guesses))
    for span, kind in kinds.items():
        negation = guesses[span].negation if span in guesses else 0.0
        guesses = {other: guess for other, guess in guesses.items() if not other.overlaps(span)}
        if kind:
            guesses[span] = EventGuess(span, EventKind(kind), 1.0, negation)
    if not guesses:
        return []
    spans = sorted(guesses)
    said = _snapped(standing(corrections, Field.ASSERTION), spans)
    assertions = {span: Assertion(value) for span, value in said.items() if value}
    in_order = [guesses[span] for span in spans]
    events = describe_events(note.layout, in_order, times, stated_dates(note, dates), assertions)
    return [replace(e, corrected=True) if e.span in kinds or e.span in said else e for e in events]


def _snapped(values: dict[Span, str | None], found: list[Span]) -> dict[Span, str | None]:
    """Move each value onto the found span that it overlaps, for a newer tagger may draw it a word wider."""
    snapped = {}
    for span, value in values.items():
        index = bisect_right(found, span.start, key=lambda other: other.end)
        snapped[found[index] if index < len(found) and found[index].overlaps(span) else span] = value
    return snapped
