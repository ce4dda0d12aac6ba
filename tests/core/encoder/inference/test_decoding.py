"""Events from the chances of made-up heads, which mark the words in brackets as problems."""

import re

import numpy as np
import pytest

from chronotale.core.encoder.data.tasks import EVENTS, KINDS, begin_inside
from chronotale.core.encoder.data.windows import Words
from chronotale.core.encoder.data.word_features import word_features
from chronotale.core.encoder.inference.decoding import event_runs
from chronotale.core.records import EventKind


def decoded(marked, chance=0.95):
    text = re.sub(r"[\[\]]", "", marked)
    spans = [word.span() for word in re.finditer(r"\w+|\S", text)]
    chances = np.eye(EVENTS.classes)[[0] * len(spans)]
    for mark in re.finditer(r"\[(.*?)\]", marked):
        first, count = (len(re.findall(r"\w+|[^\s\[\]]", part)) for part in (marked[: mark.start()], mark[1]))
        rows = range(first, first + count)
        chances[rows, 0] = 1 - chance
        chances[rows, begin_inside(KINDS.index(EventKind.PROBLEM), count)] = chance
    words = Words(text, np.array(spans), np.array(word_features(text, spans)), np.array([0]), chances)
    return [text[spans[run.start][0] : spans[run.stop - 1][1]] for run, _ in event_runs(words, chances)]


@pytest.mark.parametrize(
    ("marked", "events"),
    [
        ("has non-small cell [lung cancer] now", ["non-small cell lung cancer"]),
        ("has [iron] deficiency [anemia]", ["iron deficiency anemia"]),
        ("has [diabetes] insipidus", ["diabetes insipidus"]),
        ("a non-[bloody flux]", ["non-bloody flux"]),
        ("a non [bloody flux]", ["non bloody flux"]),
        ("[cough] [wheeze]", ["cough", "wheeze"]),
        ("[swelling of the] shin", ["swelling"]),
        ("[/ of] nothing", []),
        ("[hepatitis a] and [AS]", ["hepatitis a", "AS"]),
        ("no heart failure here", []),
    ],
)
def test_a_name_is_whole_and_has_no_loose_end(marked, events):
    assert decoded(marked) == events


def test_a_doubtful_word_is_an_event_only_if_the_vocabulary_has_it():
    assert decoded("[marble] and [gout]", chance=0.45) == ["gout"]
