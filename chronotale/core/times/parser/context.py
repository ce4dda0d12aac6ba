"""The words around a phrase."""

import re
import tomllib
from functools import cache, cached_property
from importlib.resources import files

from chronotale.core.mentions import Span
from chronotale.core.text.sections import Section, Segmentation
from chronotale.core.times.parser.tokens import plain

_CUES: dict[str, str] = tomllib.loads((files("chronotale") / "assets/lexicon/cues.toml").read_text("utf-8"))
_REACH = 160  # characters each way, so that a sentence of any length costs the same
_WORD = re.compile(r"[a-z]+(?:[/'][a-z]+)*|[0-9]+(?:[./:][0-9]+)*|[^\s\w]")
_FILLERS = (":", ".", "-", "(", "of", "was", "is", "at", "to", "were")


@cache
def words(listed: str) -> frozenset[str]:
    """A set of words. One with a capital names a list in cues.toml."""
    return frozenset().union(
        *(words(_CUES[word]) if word[0].isupper() else {word} for word in listed.split())
    )


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def is_noun(word: str) -> bool:
    """Whether it could be a noun, or an adjective before one."""
    verb = word.endswith("ed") and word not in words("NotDone")
    return word.isalpha() and not verb and word not in words("Function Did Adverb")


class Context:
    """`before` and `after` are the lower-case words of the sentence, each with the nearest first."""

    def __init__(self, segmentation: Segmentation, span: Span) -> None:
        self.segmentation, self.span = segmentation, span
        self.sentence = segmentation.sentence_at(span.start)
        self.text = " ".join(plain(segmentation.text[span.start : span.end]).split())
        self.said = self.text.lower()

    def follows(self, listed: str, within: int = 1) -> bool:
        return not words(listed).isdisjoint(self.before[:within])

    def precedes(self, listed: str, within: int = 1) -> bool:
        return not words(listed).isdisjoint(self.after[:within])

    def near(self, listed: str, before: int, after: int) -> bool:
        return self.follows(listed, before) or self.precedes(listed, after)

    def labelled(self, listed: str) -> bool:
        """Whether the word before it, past any colon, "of" or "was", is listed."""
        return next((word for word in self.before[:4] if word not in _FILLERS), "") in words(listed)

    @property
    def precedes_noun(self) -> bool:
        return is_noun(self.next)

    @property
    def in_history(self) -> bool:
        return self.section.kind.endswith("history")

    @cached_property
    def left(self) -> str:
        return plain(
            self.segmentation.text[max(self.sentence.start, self.span.start - _REACH) : self.span.start]
        )

    @cached_property
    def right(self) -> str:
        return plain(self.segmentation.text[self.span.end : min(self.sentence.end, self.span.end + _REACH)])

    @cached_property
    def before(self) -> list[str]:
        return words_in(self.left)[::-1]

    @cached_property
    def after(self) -> list[str]:
        return words_in(self.right)

    @property
    def previous(self) -> str:
        return self.before[0] if self.before else ""

    @property
    def next(self) -> str:
        return self.after[0] if self.after else ""

    @cached_property
    def section(self) -> Section:
        return self.segmentation.section_at(self.span.start)
