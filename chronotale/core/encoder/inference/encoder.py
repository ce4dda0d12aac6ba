"""Runs the encoder on parsed notes, and predicts their events, negation and time types."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from chronotale.core.encoder.inference.checkpoint import (
    CLASSIFIER,
    HEADS,
    SHIPPED,
    EncoderConfig,
    checksum,
    read_checked,
)
from chronotale.core.encoder.inference.classifiers import Classifier, classifier_from
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Runtime, scan
from chronotale.core.encoder.inference.heads import Heads, log_odds, sigmoid
from chronotale.core.encoder.inference.runtime import open_runtime
from chronotale.core.mentions import Reading, Span, TimeType, TypeGuess

if TYPE_CHECKING:
    from chronotale.core.times import ParsedNote, Phrase


@dataclass(frozen=True)
class Encoder:
    runtime: Runtime
    heads: Heads
    classifier: Classifier | None = None  # with one, the types head only adds what `learn` taught it
    weights_sha256: str = ""

    @classmethod
    def load(
        cls, folder: Path | None = None, *, heads: bytes | None = None, device: str = "auto"
    ) -> "Encoder":
        """The shipped encoder or the one in `folder`, with its own heads or with learned ones."""
        folder = folder or SHIPPED
        config = EncoderConfig.read(folder)
        loaded = Heads.from_bytes(
            heads or (folder / HEADS).read_bytes(), "" if heads else str(folder / HEADS)
        )
        loaded.check_fit(config.layers_sha256)
        classifier = None
        if config.classifier_sha256:
            classifier = classifier_from(read_checked(folder / CLASSIFIER, config.classifier_sha256))
        return cls(open_runtime(folder, device), loaded, classifier, checksum(config.as_json().encode()))

    @staticmethod
    def can_use(heads: bytes, folder: Path | None = None) -> bool:
        """Whether the heads were learned on the shipped encoder's layers, or on those in `folder`."""
        return Heads.from_bytes(heads).layers_sha256 == EncoderConfig.read(folder or SHIPPED).layers_sha256

    @property
    def fingerprint(self) -> str:
        """Changes whenever the weights do."""
        return checksum(self.weights_sha256.encode(), self.heads.as_bytes())[:16]

    def read(self, notes: Sequence["ParsedNote"]) -> list[Reading]:
        """A note's reading is the same whichever notes come with it. Many at once are faster."""
        ambiguous = [{phrase.span: phrase for phrase in note.phrases if phrase.ambiguous} for note in notes]
        scans = scan(
            self.runtime,
            [note.segmentation for note in notes],
            [list(phrases) for phrases in ambiguous],
            self.heads.logits,
            lambda states: (self.stretch_odds(states), states.attended_spans),
        )
        return [
            Reading(
                types=tuple(_guess(phrases[span], *seen.phrases[span]) for span in sorted(seen.phrases)),
                events=tuple(self.heads.events(seen.words, seen.words.vectors)),
            )
            for phrases, seen in zip(ambiguous, scans, strict=True)
        ]

    def stretch_odds(self, phrase: PhraseStates) -> float:
        """The log odds that a phrase measures a stretch, against locating a point."""
        return self.heads.stretch_odds(phrase.mean) + (
            self.classifier.stretch_odds(phrase) if self.classifier else 0
        )


def rules_vote(phrase: "Phrase") -> float:
    """The rules' choice as log odds of a stretch. The encoder overrules it only where it is surer."""
    return float(log_odds(phrase.confidence)) * (1 if phrase.type is TimeType.DURATION else -1)


def _guess(phrase: "Phrase", odds: float, attended: tuple[Span, ...]) -> TypeGuess:
    odds += rules_vote(phrase)
    point = TimeType.TIME if phrase.type is TimeType.TIME else TimeType.DATE
    confidence = round(float(sigmoid(abs(odds))), 3)
    return TypeGuess(phrase.span, TimeType.DURATION if odds > 0 else point, confidence, attended)
