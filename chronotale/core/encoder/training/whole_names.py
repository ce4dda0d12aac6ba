"""Widens a corpus's events to their whole names.

MACCROBAT marks "hypertrophy" in "left ventricular hypertrophy". An encoder that learned this would cut names,
and a cut can change the meaning.
"""

import re
from collections import Counter
from dataclasses import replace
from functools import cache

from chronotale.core.concepts.concept import Domain
from chronotale.core.concepts.normalising import key_of, key_words, without
from chronotale.core.concepts.tables import table
from chronotale.core.concepts.vocabulary import concept_by_key
from chronotale.core.encoder.data.labelled import LabelledText
from chronotale.core.mentions import Span
from chronotale.core.records import EventKind
from chronotale.core.times.parser.context import words

_LONGEST_LEAD = 32  # characters
_LAST_WORD = re.compile(r"(?<![\w'’./-])([^\W\d_][\w'’-]*)[ -]\Z")
_IS_A_VERDICT = re.compile(r"no|not|normal|absent|negative|positive|patient's|\w+ed")


def with_whole_names(text: LabelledText) -> LabelledText:
    ends = [0, *(event.span.end for event in text.events), *(time.span.end for time in text.times)]
    events = []
    for event in text.events:
        start, end = event.span
        if event.kind in (EventKind.PROBLEM, EventKind.PROCEDURE):
            limit = max(start - _LONGEST_LEAD, *(other for other in ends if other <= start))
            start = _name_start(text.text, event.span, limit)
        events.append(replace(event, span=Span(start, end)))
    return replace(text, events=tuple(events))


def _name_start(text: str, span: Span, limit: int) -> int:
    """Back over modifiers and hyphens, or as far as makes a name that the vocabulary has."""
    start = at = span.start
    while (word := _LAST_WORD.search(text, limit, at)) and word[1].lower() not in words("Function"):
        joins = start == at and (word[1].lower() in _modifiers() or word[0].endswith("-"))
        at = word.start()
        if joins or concept_by_key(key_of(text[at : span.end]), Domain.CONDITION):
            start = at
    return start


@cache
def _modifiers() -> frozenset[str]:
    """The words that open the names of several conditions, but for those of severity and course."""
    rows = table("concepts").starting_with("")
    names = (name.lower().split() for _, name, domain, *_ in rows if domain == Domain.CONDITION)
    openers = Counter(name[0] for name in names if len(name) > 1)
    return frozenset(
        word
        for word, count in openers.items()
        if count > 1 and without(key_words(word), "severity", "course") and not _IS_A_VERDICT.fullmatch(word)
    )
