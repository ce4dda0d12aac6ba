"""The one grammar that every module here adds its rules to, with the lexicon's words in it."""

import tomllib
from importlib.resources import files

from chronotale.core.mentions import Span
from chronotale.core.times.parser.chart_parser import Grammar
from chronotale.core.times.parser.tokens import split
from chronotale.core.times.scate.operators import UNSAID, Anchor, Origin
from chronotale.core.times.scate.periods import Mod, Modifier, Node, Word


def _with_lexicon() -> Grammar:
    grammar = Grammar()
    lexicon = tomllib.loads((files("chronotale") / "assets/lexicon/words.toml").read_text("utf-8"))
    for category, meanings in lexicon.items():
        for meaning, forms in meanings.items():
            for form in forms.split(", "):
                grammar.word(category, split(form), meaning)
    return grammar


GRAMMAR = _with_lexicon()
rule, alias = GRAMMAR.rule, GRAMMAR.alias


def cover(first: Node | Word, last: Node | Word) -> Span:
    return Span(first.span.start, last.span.end)


def implied(word: Word) -> Anchor:
    """The anchor that a word such as "ago" or "later" counts from."""
    return Anchor(UNSAID, Origin[word.meaning])


def modifier(word: Word) -> Modifier:
    return Modifier(word.span, Mod(word.meaning))
