"""Runs the encoder on parsed notes, and predicts their events, negation and time types."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from chronotale.core.encoder.data.tasks import TIME_TYPES
from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.checkpoint import (
    CLASSIFIER,
    HEADS,
    SHIPPED,
    EncoderConfig,
    checksum,
    read_checked,
)
from chronotale.core.encoder.inference.classifiers import Classifier, classifier_from
from chronotale.core.encoder.inference.conventions import (
    BUCKETS,
    likeliest,
    phrase_buckets,
    phrase_state,
    point_type,
    prior_logits,
)
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Runtime, Scan, scan
from chronotale.core.encoder.inference.heads import Heads, log_odds, sigmoid, softmax
from chronotale.core.encoder.inference.runtime import open_runtime
from chronotale.core.mentions import Reading, Span, TimeType, TypeGuess

if TYPE_CHECKING:
    from chronotale.core.times import ParsedNote, Phrase


class _Noted(NamedTuple):
    """What is kept of a phrase's states."""

    odds: float
    state: Float32Array
    attended: tuple[Span, ...]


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
        # A site may have retyped any phrase. The encoder's own heads speak only where the rules are in doubt.
        is_taught = TIME_TYPES.name in self.heads.site
        scans = scan(
            self.runtime,
            [note.segmentation for note in notes],
            [[phrase.span for phrase in note.phrases if phrase.ambiguous or is_taught] for note in notes],
            self.heads.logits,
            self._noted,
        )
        return list(map(self._reading, notes, scans))

    def reread(self, note: "ParsedNote", kept: Scan[PhraseStates]) -> Reading:
        """As `read`, from the states that were kept of every phrase and word."""
        words = replace(kept.words, vectors=self.heads.logits(kept.words.vectors))
        return self._reading(
            note, Scan(words, {span: self._noted(each) for span, each in kept.phrases.items()})
        )

    def _noted(self, states: PhraseStates) -> _Noted:
        return _Noted(self.stretch_odds(states), states.mean, states.attended_spans)

    def _reading(self, note: "ParsedNote", seen: Scan[_Noted]) -> Reading:
        phrases = sorted(
            (each for each in note.phrases if each.span in seen.phrases), key=lambda each: each.span
        )
        guesses = (self._guess(note, each, seen.phrases[each.span]) for each in phrases)
        return Reading(tuple(filter(None, guesses)), tuple(self.heads.events(seen.words, seen.words.vectors)))

    def _guess(self, note: "ParsedNote", phrase: "Phrase", noted: _Noted) -> TypeGuess | None:
        odds = ambiguous_odds(phrase, noted.odds)
        if (site := self.heads.site.get(TIME_TYPES.name)) is not None:
            taught = (
                site[phrase_buckets(note, phrase)].sum(0) + phrase_state(phrase, noted.state) @ site[BUCKETS:]
            )
            chances = softmax(prior_logits(phrase, odds) + taught)
            return TypeGuess(phrase.span, *likeliest(chances), noted.attended)
        if odds is None:
            return None
        chosen = TimeType.DURATION if odds > 0 else point_type(phrase)
        return TypeGuess(phrase.span, chosen, round(float(sigmoid(abs(odds))), 3), noted.attended)

    def stretch_odds(self, phrase: PhraseStates) -> float:
        """The log odds that a phrase measures a stretch, against locating a point."""
        return self.heads.stretch_odds(phrase.mean) + (
            self.classifier.stretch_odds(phrase) if self.classifier else 0
        )


def _rules_vote(phrase: "Phrase") -> float:
    """The rules' choice as log odds of a stretch. The encoder overrules it only where it is surer."""
    return float(log_odds(phrase.confidence)) * (1 if phrase.type is TimeType.DURATION else -1)


def ambiguous_odds(phrase: "Phrase", stretch_odds: float) -> float | None:
    """The encoder's and the rules' together, or None where the rules are in no doubt."""
    return stretch_odds + _rules_vote(phrase) if phrase.ambiguous else None
