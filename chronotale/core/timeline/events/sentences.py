"""Groups a note's events and times by sentence, with the word positions of each."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

from chronotale.core.mentions import EventGuess, Span, TimeMention, TimeType
from chronotale.core.records import EventKind
from chronotale.core.text.phrases import WORD, plain
from chronotale.core.text.sections import Section, Segmentation

_GAP = re.compile(r"\S[ \t\r]*\n[ \t\r]*\n")
_NEW_PASSAGE = re.compile(r"[ \t\r]*\n[ \t\r]*(?:\n|[-*•#]|\d\d?[.)]\s|[A-Z][\w /&-]{0,30}:)")
_PAST_TENSE = frozenset(["was", "were", "had", "showed", "revealed", "underwent", "received", "did"])
_IRREGULAR = "went|came|fell|took|felt|began|became|saw|got|gave|woke"
_PAST_VERB = re.compile(
    rf"\b(?:he|she|we|they|i|patient|pt) (?:\w+ly |also |then )?(?:\w+[^e]ed|{_IRREGULAR}|put|left)\b"
    rf"|^(?:\w+ly |then )?(?:{_IRREGULAR})\b"
)
_PRESENT_TENSE = frozenset(["is", "are", "has", "have", "does", "denies", "takes", "remains", "continues"])
_PAST_PERFECT = re.compile(
    r"(?<!has )(?<!have )\bhad (?:\w+ly |also |already |first )?(?:been|had|undergone|taken|\w+ed)\b"
)


@dataclass(frozen=True, slots=True)
class EventWords:
    guess: EventGuess
    first: int
    last: int  # exclusive

    @property
    def kind(self) -> EventKind:
        return self.guess.kind


@dataclass(frozen=True, slots=True)
class TimeWords:
    mention: TimeMention
    index: int  # among the note's times
    first: int
    last: int  # exclusive

    @property
    def is_a_point(self) -> bool:
        return self.mention.type in (TimeType.DATE, TimeType.TIME)


@dataclass
class Sentence:
    text: str  # the whole note's
    number: int
    section: Section
    words: list[str]
    spans: list[Span]
    events: list[EventWords] = field(default_factory=list)
    times: list[TimeWords] = field(default_factory=list)
    passage: int = 0  # counts the note's paragraphs, items and labelled lines
    lead_in: "Sentence | None" = None  # what introduces the list that it stands in
    past_tense: bool = field(init=False)
    past_perfect: bool = field(init=False)
    _commas: list[int] = field(init=False)

    def __post_init__(self) -> None:
        self._commas = [0, *accumulate(word == "," for word in self.words)]
        self.past_tense = not _PAST_TENSE.isdisjoint(self.words)
        self.past_perfect = "had" in self.words and bool(_PAST_PERFECT.search(" ".join(self.words)))

    @cached_property
    def narrates(self) -> bool:
        """Whether it tells of something that was done, though perhaps beside a plan: "I advised a scan"."""
        return self.past_tense or bool(_PAST_VERB.search(" ".join(self.words)))

    @property
    def present_tense(self) -> bool:
        return not (_PRESENT_TENSE.isdisjoint(self.words) or self.narrates)

    @property
    def is_heading(self) -> bool:
        return self.spans[0].start < self.section.body

    @property
    def gap(self) -> str:
        """The white space before it."""
        before = self.text[max(0, self.spans[0].start - 200) : self.spans[0].start]
        return before[len(before.rstrip()) :].replace("\r\n", "\n").replace("\r", "\n")

    @property
    def starts_a_line(self) -> bool:
        return self.number == 0 or "\n" in self.gap

    @property
    def follows_a_gap(self) -> bool:
        """Whether a blank line stands between it and earlier text of its section, which it may have left."""
        start = self.spans[0].start
        return bool(_GAP.search(self.text, max(self.section.body, start - 2000), start))

    def locate(self, span: Span) -> tuple[int, int]:
        """The words that a span touches, at least one."""
        first = min(bisect_right(self.spans, span.start, key=lambda word: word.end), len(self.words) - 1)
        return first, max(first + 1, bisect_left(self.spans, (span.end,)))

    def quote(self, first: int, last: int) -> str:
        """Words as they were written, on one line."""
        return " ".join(self.text[self.spans[first].start : self.spans[last - 1].end].split())

    def word(self, at: int) -> str:
        return self.words[at] if 0 <= at < len(self.words) else ""

    def commas(self, first: int, last: int) -> int:
        return max(0, self._commas[last] - self._commas[first])

    def events_within(self, first: int, last: int) -> range:
        """The indexes of the events that start among these words."""
        start = bisect_left(self.events, first, key=lambda event: event.first)
        return range(start, bisect_left(self.events, last, lo=start, key=lambda event: event.first))

    def times_within(self, first: int, last: int) -> list[TimeWords]:
        start = bisect_left(self.times, first, key=lambda time: time.first)
        return self.times[start : bisect_left(self.times, last, lo=start, key=lambda time: time.first)]

    def times_near(self, words: EventWords | TimeWords, reach: int) -> list[TimeWords]:
        start = bisect_left(self.times, words.first - reach, key=lambda time: time.last)
        return self.times[start : bisect_right(self.times, words.last + reach, key=lambda time: time.first)]


def sentences_with_mentions(
    segmentation: Segmentation, guesses: Sequence[EventGuess], times: Sequence[TimeMention]
) -> list[Sentence]:
    """The note's sentences in reading order, each with its events and times."""
    text, sentences = segmentation.text, {}
    for number, bounds in enumerate(segmentation.sentences or [Span(0, len(text))]):
        spans = [Span(*word.span()) for word in WORD.finditer(text, *bounds)] or [bounds]
        words = [plain(text[start:end]) for start, end in spans]
        sentences[bounds] = Sentence(text, number, segmentation.section_at(bounds.start), words, spans)
    for before, sentence in pairwise(sentences.values()):
        is_new = sentence.section != before.section or _NEW_PASSAGE.match(text, before.spans[-1].end)
        sentence.passage = before.passage + bool(is_new)
    for guess in sorted(guesses, key=lambda guess: guess.span):
        sentence = sentences[segmentation.sentence_at(guess.span.start)]
        sentence.events.append(EventWords(guess, *sentence.locate(guess.span)))
    for index, time in enumerate(times):
        sentence = sentences[segmentation.sentence_at(time.start)]
        sentence.times.append(TimeWords(time, index, *sentence.locate(time.span)))
    return list(sentences.values())
