"""Scores Chronotale, or another tagger's files, on an annotated corpus."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from graphlib import CycleError
from pathlib import Path

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent
from chronotale.core.tagging import Tagger
from chronotale.pipelines.evaluation.scoring.annotations import score_events, score_times
from chronotale.pipelines.evaluation.scoring.scate import score_scate
from chronotale.pipelines.evaluation.scoring.tally import Tally
from chronotale.pipelines.formats import Document, read_corpus
from chronotale.pipelines.formats.documents import unannotated
from chronotale.pipelines.formats.notes import Fault
from chronotale.pipelines.notes.tag import tag_documents

Warn = Callable[[str], None]


def evaluate_times(
    path: Path,
    load_tagger: Callable[[], Tagger],
    *,
    predicted: Path | None = None,
    day_first: bool = False,
    warn: Warn,
    progress: Progress = silent,
) -> Tally:
    """A note for which there is no answer counts as one in which nothing was found."""
    corpus = list(read_corpus(path, day_first=day_first))
    if predicted:
        answers = _read_answers(corpus, predicted, day_first, warn)
    else:
        answers = _find_answers(corpus, load_tagger(), warn)
    pairs = []
    for pair in zip(corpus, answers, strict=True):
        pairs.append(pair)
        progress("Tagging", len(pairs), len(corpus))
    tally = Tally()
    finds_events = any(found.events for _, found in pairs)  # a tagger of times alone is not scored on them
    for gold, found in pairs:
        _score(gold, found, tally, warn, events=finds_events)
    if not tally.figures():
        raise ChronotaleError(
            f"Nothing can be scored, for {path} marks no times, and either it or the tagger has no events.\n"
            "Check the gold, or leave out --rules-only."
        )
    return tally


def _score(gold: Document, found: Document, tally: Tally, warn: Warn, *, events: bool) -> None:
    first = len(tally.mistakes)
    tally.notes += 1
    if gold.times is not None:
        score_times(gold, found, tally)
    if gold.events is not None and events:
        score_events(gold, found, tally)
    if gold.scate is not None:
        try:
            score_scate(gold, found, tally)
        except CycleError:
            warn(f"note {gold.id} is not scored, for its SCATE entities link in a circle. Mend its links.")
    tally.mistakes[first:] = sorted(tally.mistakes[first:], key=lambda mistake: mistake.start)


def _find_answers(corpus: Sequence[Document], tagger: Tagger, warn: Warn) -> Iterator[Document]:
    scate = any(gold.scate is not None for gold in corpus)
    for gold, found in zip(corpus, tag_documents(map(unannotated, corpus), tagger, scate=scate), strict=True):
        if isinstance(found, Fault):
            warn(str(found))
        yield unannotated(gold) if isinstance(found, Fault) else found


def _read_answers(corpus: Sequence[Document], path: Path, day_first: bool, warn: Warn) -> Iterator[Document]:
    answers: dict[str, deque[Document]] = {}  # two patients' notes may share an id, and pair in order
    for found in read_corpus(path, day_first=day_first, needs_text=False):
        answers.setdefault(found.id, deque()).append(found)
    missing = [gold.id for gold in corpus if gold.id not in answers]
    if len(missing) == len(corpus):
        raise ChronotaleError(
            f"{path} has none of the gold's ids, such as {missing[0]!r}. Give each note its id in the gold."
        )
    if missing:
        warn(
            f"{path} lacks {len(missing)} of the gold's notes, such as {missing[0]!r}. They count as missed."
        )
    for gold in corpus:
        found = answers[gold.id].popleft() if answers.get(gold.id) else unannotated(gold)
        if found.text and found.text.rstrip() != gold.text.rstrip():
            raise ChronotaleError(
                f"{path}: note {gold.id} has another text than the gold's, so their offsets do not compare. "
                "Tag the gold's own text."
            )
        yield found
