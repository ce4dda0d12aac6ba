"""Text to the tokens that the grammar can use."""

import re
from collections.abc import Iterator, Set
from functools import lru_cache

from chronotale.core.mentions import Span
from chronotale.core.times.parser.chart_parser import Token
from chronotale.core.times.parser.numerals import TokenReading, read_numeral, read_range
from chronotale.core.times.scate.operators import Unknown

_PLAIN = str.maketrans("‐‑‒–—−’‘′×∼≈\u200b\ufeff", "------'''x~~  ")
_TOKEN = r"""(?P<word>[^\W\d_½¼¾]+)
    | (?<=[0-9]T)(?P<stamp>[0-9]{2}:[0-9:]{2,5})(?:\.[0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?
    | (?P<numeral>[0-9]{1,2}[ ]/[ ][0-9]{1,2}[ ]/[ ][0-9]{2,4}+
        |[0-9]++(?:[/.:-][0-9]++|,[0-9]{3}(?![0-9]))*+)
    | \[\*\*(?P<mask>[^\]\n]{0,60})\*\*\]
    | \S"""
_TOKEN_PATTERN = re.compile(_TOKEN, re.VERBOSE)
_MASKED_DATE = re.compile(r"\s*(?:Date|Month|Year|Day|Holiday)\b")
_DOTTED = re.compile(r"\.[^\W\d]\.$")


def plain(text: str) -> str:
    """The text with one kind of dash and apostrophe, and every offset unchanged."""
    return text if text.isascii() else text.translate(_PLAIN)


def split(words: str) -> tuple[str, ...]:
    return tuple(match[0].lower() for match in _TOKEN_PATTERN.finditer(plain(words)))


@lru_cache(maxsize=8)
def _with_own_words(words: tuple[str, ...]) -> re.Pattern[str]:
    forms = [r"\s+".join(map(re.escape, word.split())) for word in sorted(words, key=len, reverse=True)]
    own = rf"(?<![^\W\d])(?P<own>(?i:{'|'.join(forms)}))(?![^\W\d])"
    return re.compile(f"{own} | {_TOKEN}", re.VERBOSE)


class Tokenizer:
    """Passes over all that the grammar has no use for. `own` maps a site's words to those that they mean."""

    def __init__(self, known: Set[str], own: dict[str, str], day_first: bool) -> None:
        self._known, self._own, self._day_first = known, own, day_first
        self._pattern = _with_own_words(tuple(own)) if own else _TOKEN_PATTERN

    def __call__(self, text: str, sentence: Span) -> Iterator[Token]:
        start, end = sentence
        if text[end - 1 : end] == "." and not _DOTTED.search(text, max(start, end - 3), end):
            end -= 1  # the full stop is no part of "x 10 d."
        known, extra = self._known, 0
        for index, match in enumerate(self._pattern.finditer(text, start, end)):
            kind = match.lastgroup
            if kind == "word" or kind is None:
                if (word := match[0].lower()) in known:
                    yield Token(index + extra, *match.span(), ((word, None),))
                elif word[-1] == "x" and word[:-1] in known and text[match.end() : match.end() + 1].isdigit():
                    yield Token(
                        index + extra, match.start(), match.end() - 1, ((word[:-1], None),)
                    )  # BIDx10d
                    extra += 1
            elif kind == "own":
                for word in split(self._own.get(" ".join(match[0].lower().split()), "")):
                    yield Token(index + extra, *match.span(), self._meant(word, match))
                    extra += 1
                extra -= 1
            elif kind == "mask":
                yield Token(index + extra, *match.span(), self._mask(match))
            elif readings := self._numeral(match[kind], match.start()):
                yield Token(index + extra, *match.span(), readings)

    def _meant(self, word: str, match: re.Match[str]) -> list[TokenReading]:
        return self._numeral(word, match.start()) if word[0] in "0123456789" else [(word, None)]

    def _numeral(self, text: str, start: int) -> list[TokenReading]:
        readings = read_numeral(text, start, self._day_first)
        if not readings and text.count("-") == 1 and ("/" in text or ":" in text):
            first, last = text.split("-")
            starts = read_numeral(first, start, self._day_first)
            return read_range(starts, read_numeral(last, start + len(first) + 1, self._day_first))
        return readings

    def _mask(self, match: re.Match[str]) -> list[TokenReading]:
        """MIMIC shifts a date inside its brackets, or names what it has taken out."""
        inner = match["mask"].replace("-/", "/")
        if re.fullmatch(r"[0-9]+(?:[/-][0-9]+)*", inner):
            readings = read_numeral(inner, match.start("mask"), day_first=False)
            return [reading for reading in readings if reading[0] in ("Point", "MonthDay", "YearNumber")]
        if _MASKED_DATE.match(inner):
            return [("Point", Unknown(Span(*match.span()), "the date was masked"))]
        return []
