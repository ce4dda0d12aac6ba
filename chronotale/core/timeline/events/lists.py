"""Finds the lists in a note, and the lead-in of each: a heading, a title, or a line that ends in a colon."""

import re
from collections.abc import Iterable

from chronotale.core.timeline.events.cues import cue_words, is_title
from chronotale.core.timeline.events.sentences import Sentence

_BULLET = re.compile(r"[-*•·–▪◦#>]|\(?(?:\d\d?|[a-z])[.)]\s")
_LABEL = re.compile(r"[A-Z][\w /&-]{0,30}:")


def find_lead_ins(sentences: Iterable[Sentence]) -> None:
    """Give each sentence of a list its `lead_in`."""
    lead_in: Sentence | None = None
    first_item: Sentence | None = None
    for sentence in sentences:
        if _leads_in(sentence):
            lead_in, first_item = sentence, None
            continue
        if first_item and sentence.starts_a_line and not _goes_on(first_item, sentence):
            lead_in = None
        sentence.lead_in, first_item = lead_in, first_item or sentence


def _leads_in(sentence: Sentence) -> bool:
    if sentence.is_heading or sentence.words[-1] == ":":
        return True
    return sentence.starts_a_line and (is_title(sentence) or _is_a_row_of_dates(sentence))


def _is_a_row_of_dates(sentence: Sentence) -> bool:
    """The head of a table's columns, or a date over that day's entries."""
    timed = {at for time in sentence.times for at in range(time.first, time.last)}
    others = [word for at, word in enumerate(sentence.words) if at not in timed and word[0].isalnum()]
    is_dated = any(time.is_a_point for time in sentence.times)
    return is_dated and sentence.words[-1] != "." and cue_words("columns").issuperset(others)


def _is_bulleted(sentence: Sentence) -> bool:
    return bool(_BULLET.match(sentence.text, sentence.spans[0].start))


def _is_labelled(sentence: Sentence) -> bool:
    return bool(_LABEL.match(sentence.text, sentence.spans[0].start))


def _goes_on(first_item: Sentence, line: Sentence) -> bool:
    """A list's items are written alike. One that starts on its lead-in's line ends with that line."""
    if _is_bulleted(first_item):
        return _is_bulleted(line)
    if not first_item.starts_a_line or line.gap.count("\n") > 1:
        return False
    return _is_labelled(first_item) or not _is_labelled(line)
