"""The text that the encoder is trained on keeps its labels on the right words."""

import random
import re
from itertools import islice

import pytest

from chronotale.core.encoder.training import augmentation
from chronotale.core.encoder.training.templates import model_labelled, unmark
from chronotale.core.encoder.training.whole_names import with_whole_names
from chronotale.core.records import EventKind

SENTENCE = unmark("No [rash|problem-] after [aspirin|medication] [for two days|DURATION].")


def marked(text):
    return [text.text[slice(*each.span)] for each in (*text.events, *text.times)]


def test_every_template_is_filled():
    texts = [each.text for each in islice(model_labelled(), 3000)]
    assert [text for text in texts if re.search(r"[{}~^¶→]|\|\w+-?\]", text)] == []


@pytest.mark.parametrize(
    ("sentence", "names"),
    [
        ("It showed left ventricular [hypertrophy|problem].", ["left ventricular hypertrophy"]),
        ("He has non-small cell [lung cancer|problem].", ["non-small cell lung cancer"]),
        ("She has chronic kidney [disease|problem].", ["chronic kidney disease"]),
        ("She reported worsening [nausea|problem].", ["nausea"]),
        ("There was no [rash|problem-].", ["rash"]),
        ("A [liver|test] [abscess|problem].", ["liver", "abscess"]),
    ],
)
def test_a_corpus_names_are_made_whole(sentence, names):
    assert marked(with_whole_names(unmark(sentence))) == names


def test_a_swapped_name_moves_the_labels_after_it(monkeypatch):
    monkeypatch.setattr(augmentation, "SWAPPED", 1)
    swapped = augmentation.with_other_names(
        SENTENCE, {EventKind.PROBLEM: ["ankle swelling"]}, random.Random(0)
    )
    assert marked(swapped) == ["ankle swelling", "aspirin", "for two days"]
    assert swapped.events[0].negated and swapped.sentences == ((0, len(swapped.text)),)


def test_a_decoy_is_no_event(monkeypatch):
    monkeypatch.setattr(augmentation, "DECOYS", 1)
    ordinary = augmentation.ordinary_words(["harbour", "rashes", "gout", "heparin", "##ing"], [SENTENCE])
    decoyed = augmentation.with_decoys(SENTENCE, ordinary, random.Random(0))
    assert (decoyed.text, marked(decoyed)) == ("No harbour after harbour for two days.", ["for two days"])


def test_another_style_changes_no_word():
    chance = random.Random(0)
    for text in islice(model_labelled(), 300):
        ours, theirs = (
            " ".join(marked(each)).lower().split() for each in (text, augmentation.restyled(text, chance))
        )
        assert ours == theirs
