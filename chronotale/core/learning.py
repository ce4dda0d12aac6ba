"""Tries out each retrained head: counts the whole tagger's errors before and after, in notes kept aside."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from chronotale.core.agreement import Pair, paired
from chronotale.core.encoder import Encoder
from chronotale.core.encoder.data.tasks import EVENTS, TIME_TYPES, HeadTask
from chronotale.core.encoder.inference.features import PhraseStates
from chronotale.core.encoder.inference.forward_pass import Scan, scan
from chronotale.core.encoder.inference.heads import Heads
from chronotale.core.encoder.training.correction_examples import (
    TAUGHT_BY,
    CorrectedNote,
    corrected_examples,
    rehearsed_examples,
)
from chronotale.core.encoder.training.head_retraining import retrained
from chronotale.core.encoder.training.templates import model_labelled
from chronotale.core.mentions import EventMention
from chronotale.core.progress import Progress
from chronotale.core.tagging import interpret
from chronotale.core.times import ParsedNote, parse

FOLDS = 4
REHEARSED = 400  # model-labelled sentences


@dataclass(frozen=True, slots=True)
class Trial:
    task: HeadTask
    heads: Heads  # with this task's head retrained on every note
    before: Sequence[Pair]  # the errors: what the tagger said, and what people did
    after: Sequence[Pair]

    @property
    def is_better(self) -> bool:
        return len(self.after) < len(self.before)


def trials(
    own: Encoder,
    rival: Heads,
    notes: Mapping[int, CorrectedNote],
    judges: Collection[int],
    progress: Progress,
) -> list[Trial]:
    """For each head that a correction speaks to. Each of the `judges` is read by a head new to it."""
    progress("Reading the corrected notes", 0, None)
    scans = dict(zip(notes, _scans(own, [note.parsed for note in notes.values()]), strict=True))
    written = list(islice(model_labelled(), REHEARSED))
    sentences = [parse(each.text) for each in written]
    rehearsed = list(zip(sentences, _scans(own, sentences), written, strict=True))

    def trial(task: HeadTask) -> Trial:
        rehearsal = [
            rehearsed_examples(own, task, note, seen, [event.span for event in text.events])
            for note, seen, text in rehearsed
        ]
        examples = {
            key: corrected_examples(own, task, note, scans[key])
            for key, note in notes.items()
            if note.teaches(task)
        }

        def trained(without: Collection[int]) -> Heads:
            kept = [each for key, each in examples.items() if key not in without]
            return retrained(own.heads, task, [*kept, *rehearsal])

        def errors(heads: Heads, keys: Sequence[int]) -> list[Pair]:
            encoder = replace(own, heads=heads)
            return [pair for key in keys for pair in _errors(encoder, task, notes[key], scans[key])]

        judging = [key for key in examples if key in judges and notes[key].checked(task)]
        folds = filter(None, (judging[first::FOLDS] for first in range(FOLDS)))
        after = [pair for fold in folds for pair in errors(rival.taking(task, trained(fold)), fold)]
        return Trial(task, trained(()), errors(rival, judging), after)

    fields = {each.field.decides for note in notes.values() for each in note.corrections}
    tasks, tried = [task for task, field in TAUGHT_BY.items() if field in fields], []
    for done, task in enumerate(tasks):
        progress("Training heads", done, len(tasks))
        tried.append(trial(task))
    return tried


def _scans(encoder: Encoder, notes: Sequence[ParsedNote]) -> list[Scan[PhraseStates]]:
    """A phrase's whole window is large, and only a classifier reads it."""
    return scan(
        encoder.runtime,
        [note.segmentation for note in notes],
        [[phrase.span for phrase in note.phrases] for note in notes],
        lambda states: states,
        lambda phrase: phrase if encoder.classifier else replace(phrase, words=phrase.words[:0].copy()),
    )


def _errors(encoder: Encoder, task: HeadTask, note: CorrectedNote, seen: Scan[PhraseStates]) -> list[Pair]:
    reading = encoder.reread(note.parsed, seen)
    reading = replace(reading, events=()) if task is TIME_TYPES else reading
    found, checked = interpret(note.parsed, note.dates, reading, note.parsed.settings), note.checked(task)
    pairs = paired(found, note.right)
    return [pair for pair in pairs if _is_an_error(pair, task) and any(map(pair.span.overlaps, checked))]


def _is_an_error(pair: Pair, task: HeadTask) -> bool:
    if task in (TIME_TYPES, EVENTS):
        return pair.is_time is (task is TIME_TYPES) and pair.kinds[0] != pair.kinds[1]
    first, second = pair
    return (
        isinstance(first, EventMention)
        and isinstance(second, EventMention)
        and first.negated != second.negated
    )
