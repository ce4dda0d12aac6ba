"""Parses a note's text into time phrases, each with a SCATE tree. Nothing here knows a date."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace

from chronotale.core.errors import ChronotaleError
from chronotale.core.mentions import Span, TimeType
from chronotale.core.text.sections import Segmentation, segment
from chronotale.core.times.parser.chart_parser import Match
from chronotale.core.times.parser.context import Context
from chronotale.core.times.parser.date_lists import with_listed_dates
from chronotale.core.times.parser.disambiguation import disambiguate
from chronotale.core.times.parser.false_friends import is_false_friend
from chronotale.core.times.parser.grammar import GRAMMAR, PHRASES
from chronotale.core.times.parser.retyping import fit
from chronotale.core.times.parser.settings import Settings
from chronotale.core.times.parser.tokens import Tokenizer, plain
from chronotale.core.times.scate.operators import TwoDigitYear, Unknown
from chronotale.core.times.scate.periods import Node, TimeList
from chronotale.core.times.scate.trees import POINTS, type_of

MAX_NOTE_BYTES = 5_000_000
DEFAULTS = Settings()

# The rules' confidence is a rank, not a calibrated probability.
_SURE, _AMBIGUOUS = 0.97, 0.85
_FULL_DATE = re.compile(r"\b(\d\d?)/(\d\d?)/(?:\d\d){1,2}\b(?!/)")
_WANTED = frozenset(PHRASES)


@dataclass(frozen=True, slots=True)
class Phrase:
    start: int
    end: int
    tree: Node
    type: TimeType
    confidence: float = _SURE
    ambiguous: bool = False  # DATE against DURATION depends on the context

    @property
    def span(self) -> Span:
        return Span(self.start, self.end)


@dataclass(frozen=True, slots=True)
class ParsedNote:
    segmentation: Segmentation
    phrases: tuple[Phrase, ...]
    settings: Settings = DEFAULTS


def parse(text: str, settings: Settings = DEFAULTS) -> ParsedNote:
    if len(text) > MAX_NOTE_BYTES or len(text.encode(errors="replace")) > MAX_NOTE_BYTES:
        raise ChronotaleError(
            f"The note is over the limit of {MAX_NOTE_BYTES // 10**6} MB. Split it into shorter notes."
        )
    if _proves_day_first(text):
        settings = replace(settings, day_first=True)
    segmentation = segment(text, settings.headings)
    readable, tokenize = _readable(text, settings), _tokenizer(settings)
    taken = bytearray(len(text))
    phrases: list[Phrase] = []
    for sentence in segmentation.sentences:
        if matches := list(GRAMMAR.matches(tokenize(readable, sentence), _WANTED)):
            phrases += _phrases(_longest(matches, segmentation, taken), segmentation)
    return ParsedNote(segmentation, tuple(phrases), settings)


def _proves_day_first(text: str) -> bool:
    """By two dates that can be read no other way, since one may be a slip, and by none to the contrary."""
    dates = {(int(first), int(second)) for first, second in _FULL_DATE.findall(text)}
    proofs = sum(second <= 12 < first <= 31 for first, second in dates)
    return proofs > 1 and not any(first <= 12 < second for first, second in dates)


def retyped(note: ParsedNote, span: Span, type: TimeType, confidence: float) -> Phrase:
    """The phrase at a span, read as the given type. The span need not be one that the grammar found."""
    span = Span(*span)
    index = bisect_left(note.phrases, span, key=lambda phrase: phrase.span)
    if index < len(note.phrases) and note.phrases[index].span == span:
        phrase = note.phrases[index]
    else:
        phrase = Phrase(*span, _best_tree(note, span, type), type)
    return replace(
        phrase,
        tree=fit(phrase.tree, type, Context(note.segmentation, span)),
        type=type,
        confidence=confidence,
    )


def _best_tree(note: ParsedNote, span: Span, wanted: TimeType) -> Node:
    """Someone says that these words are a time, so a false friend is taken at its word."""
    tokens = _tokenizer(note.settings)(plain(note.segmentation.text), span)
    matches = sorted(GRAMMAR.matches(tokens, _WANTED - {"List"}), key=_rank)
    longest = [match for match in matches if _rank(match)[0] == _rank(matches[0])[0]]
    if not longest:
        return Unknown(span, "the grammar cannot read these words")
    # Of equal readings, a day is likelier than a month with a two-digit year, and a year than a clock time.
    longest.sort(key=lambda match: isinstance(match.value, TwoDigitYear))
    trees = [
        disambiguate(match.value, Context(note.segmentation, Span(match.start, match.end)))[0]
        for match in longest
    ]
    return next((tree for tree in trees if type_of(tree) is wanted), trees[0])


def _tokenizer(settings: Settings) -> Tokenizer:
    return Tokenizer(GRAMMAR.literals, dict(settings.words), settings.day_first)


def _readable(text: str, settings: Settings) -> str:
    """The text with the names that a site ignores struck out."""
    text = plain(text)
    if not settings.ignore:
        return text
    names = "|".join(r"\s+".join(map(re.escape, plain(name).split())) for name in settings.ignore)
    return re.sub(rf"(?<!\w)(?:{names})(?!\w)", lambda name: "_" * len(name[0]), text, flags=re.IGNORECASE)


def _rank(match: Match) -> tuple[int, int, int]:
    return match.start - match.end, match.start, PHRASES.index(match.category)


def _longest(matches: list[Match], segmentation: Segmentation, taken: bytearray) -> list[Match]:
    """The longest matches that do not overlap and are no false friends, in reading order."""
    found, doubted = [], []
    for match in sorted(matches, key=_rank):
        _, start, end, value = match
        if taken.find(1, start, end) >= 0:
            continue
        if is_false_friend(Context(segmentation, Span(start, end)), value):
            doubted.append(match)
        else:
            taken[start:end] = b"\1" * (end - start)
            found.append(match)
    return with_listed_dates(found, doubted, segmentation) if found else []


def _phrases(matches: list[Match], segmentation: Segmentation) -> Iterator[Phrase]:
    dated = False  # whether the sentence has named a point in time
    for _, start, end, value in matches:
        context = Context(segmentation, Span(start, end))
        for span, member in _members(context.span, value):
            tree, ambiguous = disambiguate(member, context, dated=dated)
            dated = dated or type_of(tree) in POINTS
            yield Phrase(*span, tree, type_of(tree), _AMBIGUOUS if ambiguous else _SURE, ambiguous)


def _members(span: Span, value: Node) -> list[tuple[Span, Node]]:
    """The words that a list's members share go with the first or the last of them."""
    if not isinstance(value, TimeList):
        return [(span, value)]
    (first, head), *middle, (last, tail) = value.members
    return [(Span(span.start, first.end), head), *middle, (Span(last.start, span.end), tail)]
