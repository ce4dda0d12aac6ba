"""Turns people's corrections into training examples for the heads."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chronotale.core.corrections import Correction, Field, latest_values
from chronotale.core.encoder.data.tasks import KINDS
from chronotale.core.encoder.inference.encoder import Encoder, rules_vote
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Scan
from chronotale.core.mentions import Span, TimeType
from chronotale.core.records import Assertion
from chronotale.core.times import ParsedNote

HELD_ONE_IN = 4


@dataclass(frozen=True, slots=True)
class Case:
    text: str  # of the note
    sentences: tuple[Span]
    field: Field
    span: Span
    answer: str | None
    vote: float = 0.0  # the rules' log odds of a stretch
    neighbours: tuple[Span, ...] = ()  # what is corrected in this field and sentence, this span too

    @property
    def held(self) -> bool:
        """Kept to score on. It goes by the sentence, so that no copy of it is trained on."""
        [(start, end)] = self.sentences
        return zlib.crc32(self.text[start:end].encode(errors="replace")) % HELD_ONE_IN == 0

    @property
    def yes(self) -> bool:
        return self.answer in (TimeType.DURATION, Assertion.NEGATED)

    def odds(self, encoder: Encoder, phrase: PhraseStates) -> float:
        """Of `yes`, for a time's type or an assertion."""
        if self.field is Field.TIME_TYPE:
            return encoder.stretch_odds(phrase) + self.vote
        return encoder.heads.denial_odds(phrase.mean)

    def is_met(self, encoder: Encoder, seen: Scan[PhraseStates]) -> bool:
        if self.field is not Field.EVENT_KIND:
            return (self.odds(encoder, seen.phrases[self.span]) > 0) == self.yes
        guesses = encoder.heads.events(seen.words, encoder.heads.logits(seen.words.vectors))
        kinds = [guess.kind for guess in guesses if guess.span.overlaps(self.span)]
        return self.answer in kinds if self.answer else not kinds


def cases_of(note: ParsedNote, log: Sequence[Correction]) -> Iterator[Case | None]:
    """None for a correction that no head decides, such as a time that the grammar missed."""
    for field in (Field.TIME_TYPE, Field.EVENT_KIND, Field.ASSERTION):
        answers = latest_values(log, field)
        for span, answer in answers.items():
            sentence = note.segmentation.sentence_at(span.start)
            where = note.segmentation.text, (sentence,), field
            if field is Field.TIME_TYPE:
                phrase = next((p for p in note.phrases if p.ambiguous and p.span.overlaps(span)), None)
                known = phrase and answer in (TimeType.DATE, TimeType.TIME, TimeType.DURATION)
                yield Case(*where, phrase.span, answer, rules_vote(phrase)) if phrase and known else None
            elif field is Field.ASSERTION or answer in (*KINDS, None):
                yield Case(*where, span, answer, neighbours=tuple(filter(sentence.overlaps, answers)))
            else:
                yield None
