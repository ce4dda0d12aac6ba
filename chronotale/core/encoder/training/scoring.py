"""Scores the heads against labelled text, and calibrates their confidence on it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from chronotale.core.encoder.data.labelled import LabelledEvent, LabelledText
from chronotale.core.encoder.data.tasks import EVENTS, HEADS, NEGATION, TIME_TYPES
from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.encoder import Encoder
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Runtime, Scan, scan_whole
from chronotale.core.encoder.inference.heads import Heads, log_odds, sigmoid
from chronotale.core.mentions import EventGuess

# A probability that the heads gave, and whether the thing was so.
ScoredGuess = tuple[float, bool]


@dataclass(slots=True)
class Outcomes:
    claims: dict[str, list[ScoredGuess]] = field(default_factory=lambda: {task.name: [] for task in HEADS})
    events: int = 0  # in the labels

    def figures(self) -> dict[str, float]:
        """Each figure that the labels can give."""
        events, negation, types = (self.claims[task.name] for task in HEADS)
        figures = {}
        if self.events:
            figures["event_f1"] = 2 * sum(right for _, right in events) / (len(events) + self.events)
        if any(denied for _, denied in negation):
            figures["negation_f1"] = f1((chance >= 0.5, denied) for chance, denied in negation)
        if types:
            figures["relative_f1"] = weighted_f1([(chance > 0.5, stretch) for chance, stretch in types])
        return figures

    def calibration_errors(self) -> dict[str, float]:
        return {name: calibration_error(claims) for name, claims in self.claims.items() if claims}


def scan_labelled(runtime: Runtime, texts: Sequence[LabelledText]) -> list[Scan[PhraseStates]]:
    return scan_whole(runtime, texts, [list(text.relative().stretches) for text in texts])


def score_texts(
    encoder: Encoder, texts: Sequence[LabelledText], scans: Sequence[Scan[PhraseStates]]
) -> Outcomes:
    """An event is right if it overlaps a labelled one of its kind, one to one. Times keep their spans."""
    outcomes, heads = Outcomes(), encoder.heads
    for text, seen in zip(texts, scans, strict=True):
        for span, phrase in seen.phrases.items():
            chance = float(sigmoid(encoder.stretch_odds(phrase)))
            outcomes.claims[TIME_TYPES.name].append((chance, text.stretches[span]))
        waiting = [event for event in text.events if event.kind]
        outcomes.events += len(waiting)
        for guess in heads.events(seen.words, heads.logits(seen.words.vectors)):
            if event := _best_match(guess, waiting):
                waiting.remove(event)
                outcomes.claims[EVENTS.name].append((guess.confidence, guess.kind is event.kind))
                outcomes.claims[NEGATION.name].append((guess.negation, event.negated))
            elif text.all_events and not any(not e.kind and e.span.overlaps(guess.span) for e in text.events):
                outcomes.claims[EVENTS.name].append((guess.confidence, False))
    return outcomes


def _best_match(guess: EventGuess, events: Sequence[LabelledEvent]) -> LabelledEvent | None:
    return max(
        (event for event in events if event.span.overlaps(guess.span)),
        key=lambda event: min(event.span.end, guess.span.end) - max(event.span.start, guess.span.start),
        default=None,
    )


def f1(pairs: Iterable[tuple[bool, bool]]) -> float:
    """Of the true class, from pairs of a guess and the truth."""
    count = Counter(pairs)
    return 2 * count[True, True] / max(1, 2 * count[True, True] + count[True, False] + count[False, True])


def weighted_f1(pairs: Sequence[tuple[bool, bool]]) -> float:
    share = sum(truth for _, truth in pairs) / len(pairs)
    return share * f1(pairs) + (1 - share) * f1((not guess, not truth) for guess, truth in pairs)


def calibration_error(claims: Sequence[ScoredGuess]) -> float:
    """The mean gap between stated probability and observed rate, over ten bins of equal width."""
    chances, truths = np.array(claims, float).T
    gaps = np.bincount(np.minimum(chances * 10, 9).astype(int), weights=chances - truths)
    return float(np.abs(gaps).sum() / len(claims))


def calibrate(heads: Heads, outcomes: Outcomes) -> Heads:
    """Platt scaling of uncalibrated heads. Only an event's confidence is shifted, so no decision changes."""
    fitted = dict(heads.calibration)
    for name, claims in outcomes.claims.items():
        if len({truth for _, truth in claims}) == 2:
            chances, truths = np.array(claims, np.float32).T
            fitted[name] = platt(log_odds(chances), truths, shift=name == EVENTS.name)
    return replace(heads, calibration=fitted)


def platt(scores: Float32Array, truths: np.ndarray, *, shift: bool) -> Float32Array:
    """The slope and the intercept that turn scores into log odds."""
    # Platt's softened targets keep the slope finite where every claim is right.
    yes = truths.sum()
    targets = np.where(truths, (yes + 1) / (yes + 2), 1 / (len(truths) - yes + 2))
    line = LogisticRegression(C=100, fit_intercept=shift).fit(
        np.tile(scores, 2)[:, None],
        np.repeat([1, 0], len(scores)),
        sample_weight=np.concatenate([targets, 1 - targets]),
    )
    return np.array([max(line.coef_[0, 0], 0.05), line.intercept_[0]], np.float32)
