"""Turns a note that people have corrected into examples for each head."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from chronotale.core.corrections import Correction, Field
from chronotale.core.encoder.data.labelled import LabelledEvent, LabelledText
from chronotale.core.encoder.data.tasks import EVENTS, KINDS, NEGATION, TIME_TYPES, UNKNOWN, HeadTask
from chronotale.core.encoder.data.windows import Float32Array, Ints, covering
from chronotale.core.encoder.inference.conventions import (
    ANSWERS,
    PHRASE_FEATURES,
    phrase_buckets,
    phrase_state,
    prior_logits,
    word_buckets,
)
from chronotale.core.encoder.inference.encoder import Encoder, ambiguous_odds
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Scan
from chronotale.core.encoder.inference.heads import COLUMNS, softmax
from chronotale.core.mentions import Span, Tagging
from chronotale.core.records import NoteDates
from chronotale.core.times import ParsedNote

TAUGHT_BY = {TIME_TYPES: Field.TIME_TYPE, EVENTS: Field.EVENT_KIND, NEGATION: Field.ASSERTION}
UNCHECKED_WEIGHT = 0.3  # of a reading that nobody is known to have looked at, where a checked one has 1
REHEARSAL_WEIGHT = 0.05


@dataclass(frozen=True, slots=True)
class CorrectedNote:
    parsed: ParsedNote
    dates: NoteDates
    right: Tagging  # as people left it
    corrections: Sequence[Correction]
    is_signed: bool
    showed_events: bool  # which a note that the rules alone have read does not

    def teaches(self, task: HeadTask) -> bool:
        return task is TIME_TYPES or self.showed_events or (self.is_signed and bool(self.right.events))

    def checked(self, task: HeadTask) -> list[Span]:
        """The sentences that a person has read for this head: those corrected, or all once signed."""
        spans = [each.span for each in self.corrections if each.field.decides is TAUGHT_BY[task]]
        sentences = self.parsed.segmentation.sentences
        return [sentence for sentence in sentences if self.is_signed or any(map(sentence.overlaps, spans))]


@dataclass(frozen=True, slots=True)
class Examples:
    """A row for each phrase, word or event."""

    states: Float32Array
    buckets: Ints
    logits: Float32Array  # of the encoder's own heads
    targets: Float32Array  # chances
    weights: Float32Array


def corrected_examples(
    own: Encoder, task: HeadTask, note: CorrectedNote, seen: Scan[PhraseStates]
) -> Examples:
    """What people left alone counts too. Corrections alone would teach "the opposite of what you said"."""
    events = [each for each in note.right.events if each.kind in KINDS]
    spans, states, buckets, logits = _inputs(own, task, note.parsed, seen, [each.span for each in events])
    if task is TIME_TYPES:
        times = note.right.times
        answers = [
            ANSWERS.index(next((t.type for t in times if t.span.overlaps(span)), None)) for span in spans
        ]
    else:
        labelled = tuple(LabelledEvent(each.span, each.kind, each.negated) for each in events)
        text = LabelledText(id="", text="", sentences=(), events=labelled, all_events=True)
        of_words = task.answers(text, seen.words.spans)
        answers = [max(of_words[covering(seen.words.spans, span)], default=UNKNOWN) for span in spans]
    checked = np.zeros(len(seen.words.text) + 1, bool)
    for start, end in note.checked(task):
        checked[start:end] = True
    weights = np.where(checked[[span.start for span in spans]], 1, UNCHECKED_WEIGHT)
    targets = np.eye(logits.shape[1], dtype=np.float32)[np.array(answers, int)]
    return Examples(states, buckets, logits, targets, weights.astype(np.float32))


def rehearsed_examples(
    own: Encoder, task: HeadTask, note: ParsedNote, seen: Scan[PhraseStates], events: Sequence[Span]
) -> Examples:
    """The encoder's own answers, which hold it in place wherever a site's notes say nothing."""
    _, states, buckets, logits = _inputs(own, task, note, seen, events)
    return Examples(
        states, buckets, logits, softmax(logits), np.full(len(states), REHEARSAL_WEIGHT, np.float32)
    )


def _inputs(
    own: Encoder, task: HeadTask, note: ParsedNote, seen: Scan[PhraseStates], events: Sequence[Span]
) -> tuple[list[Span], Float32Array, Ints, Float32Array]:
    words, heads = seen.words, own.heads
    if task is EVENTS:
        logits = heads.logits(words.vectors)[:, COLUMNS[EVENTS]]
        return [Span(*each) for each in words.spans.tolist()], words.vectors, word_buckets(words), logits
    if task is TIME_TYPES:
        phrases = [each for each in note.phrases if each.span in seen.phrases]
        spans = [each.span for each in phrases]
        states = [phrase_state(each, seen.phrases[each.span].mean) for each in phrases]
        buckets = [phrase_buckets(note, each) for each in phrases]
        rows = [
            prior_logits(each, ambiguous_odds(each, own.stretch_odds(seen.phrases[each.span])))
            for each in phrases
        ]
        return (
            spans,
            _rows(states, len(heads.weight)),
            _rows(buckets, PHRASE_FEATURES).astype(np.int64),
            _rows(rows, len(ANSWERS)),
        )
    found = {span: vectors for span in events if len(vectors := words.vectors[covering(words.spans, span)])}
    states = [vectors.mean(0) for vectors in found.values()]
    rows = [np.array([0, heads.denial_odds(state)]) for state in states]
    return list(found), _rows(states, len(heads.weight)), np.zeros((len(states), 0), np.int64), _rows(rows, 2)


def _rows(rows: Sequence[np.ndarray], width: int) -> Float32Array:
    return np.array(rows, np.float32).reshape(-1, width)
