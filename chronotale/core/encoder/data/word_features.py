"""What the encoder is told about each word besides its sub-words: its shape, and its place in the vocabulary.

An uncased tokenizer drops capitals and white space, which carry the layout of a form. And no small model can
learn every drug's name, so it is told which words the vocabulary knows, and learns when to believe it.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntFlag, auto
from functools import lru_cache
from itertools import pairwise

from chronotale.core.concepts.abbreviations import expansions
from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.normalising import key_of, key_words
from chronotale.core.concepts.vocabulary import concept_by_key, known_words
from chronotale.core.mentions import Span


class WordFeature(IntFlag):
    """Trained weights hang on this order."""

    DRUG = auto()  # in a drug's name
    CONDITION = auto()  # in a condition's name
    CONTINUES = auto()  # in such a name, after its first word
    MEDICAL = auto()  # some condition's name has this word
    ABBREVIATION = auto()
    CAPITALS = auto()
    CAPITALISED = auto()
    ATTACHED = auto()  # no white space before it
    SET_APART = auto()  # a line break or a column's gap before it


_F = WordFeature
FROM_VOCABULARY = int(_F.DRUG | _F.CONDITION | _F.CONTINUES | _F.MEDICAL | _F.ABBREVIATION)
_OF_DOMAIN = {Domain.DRUG: int(_F.DRUG), Domain.CONDITION: int(_F.CONDITION)}
_LONGEST_NAME = 7  # words
_LONGEST_ABBREVIATION = 6  # letters
_WORD = re.compile(r"(?i)(?:non-|anti-|post-|pre-|co-)?[^\W_]+(?:['’]s\b)?")
_WITHIN_A_NAME = re.compile(r"[- ]?")


def word_features(sentence: str, words: Sequence[Sequence[int]]) -> list[int]:
    """For each word, given by its offsets in the sentence."""
    by_character = [0] * len(sentence)
    for (start, end), features in _looked_up(sentence):
        by_character[start:end] = [features] * (end - start)
    ends = [0, *(end for _, end in words)]
    return [
        by_character[start] | _case(sentence[start:end]) | (previous and _spacing(sentence[previous:start]))
        for (start, end), previous in zip(words, ends, strict=False)
    ]


def _looked_up(sentence: str) -> Iterator[tuple[Span, int]]:
    """The longest name wins, from left to right."""
    words = list(_WORD.finditer(sentence))
    at = 0
    while at < len(words):
        length, named = _longest_name(sentence, words[at : at + _LONGEST_NAME])
        yield Span(*words[at].span()), _alone(words[at][0]) | named
        for previous, word in pairwise(words[at : at + length]):
            yield Span(previous.end(), word.end()), _alone(word[0]) | named | _F.CONTINUES.value
        at += length


def _longest_name(sentence: str, words: Sequence[re.Match[str]]) -> tuple[int, int]:
    """The number of words in the name that opens them, and its features. One word is left to `_alone`."""
    found, stems = (1, 0), key_words(words[0][0])
    for length in range(2, len(words) + 1 if stems else 0):
        previous, word = words[length - 2 : length]
        more = key_words(word[0])
        if not (
            _WITHIN_A_NAME.fullmatch(sentence, previous.end(), word.start()) and _are_known(stems + more)
        ):
            break
        stems += more
        if more and (named := _named(key_of(stems))):
            found = length, named
    return found


@lru_cache(maxsize=1 << 16)
def _are_known(stems: tuple[str, ...]) -> bool:
    return any(known_words(domain).issuperset(stems) for domain in _OF_DOMAIN)


@lru_cache(maxsize=1 << 16)
def _named(key: str) -> int:
    return sum(feature for domain, feature in _OF_DOMAIN.items() if concept_by_key(key, domain))


@lru_cache(maxsize=1 << 16)
def _alone(word: str) -> int:
    stems = key_words(word)
    if not stems or word.isdecimal():
        return 0
    features = _named(key_of(stems))
    if known_words(Domain.CONDITION).issuperset(stems):
        features |= _F.MEDICAL
    if len(word) <= _LONGEST_ABBREVIATION and (senses := expansions(word)):
        commonest, _ = max(senses, key=lambda sense: sense[1])
        features |= _F.ABBREVIATION | _named(key_of(commonest))
    return int(features)


@lru_cache(maxsize=1 << 16)
def _case(word: str) -> int:
    if not word[:1].isupper():
        return 0
    return (_F.CAPITALS if word.isupper() else _F.CAPITALISED).value


@lru_cache(maxsize=256)
def _spacing(gap: str) -> int:
    if gap in (" ", "\xa0"):
        return 0
    return (_F.SET_APART if gap else _F.ATTACHED).value
