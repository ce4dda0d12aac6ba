"""What the encoder is told about a word."""

import re

import pytest

from chronotale.core.encoder.data.word_features import WordFeature, word_features


def having(feature, sentence):
    words = list(re.finditer(r"\w+|\S", sentence))
    features = word_features(sentence, [word.span() for word in words])
    return " ".join(word[0] for word, own in zip(words, features, strict=True) if own & feature)


@pytest.mark.parametrize(
    ("feature", "sentence", "words"),
    [
        (WordFeature.DRUG, "Aetna covers Eliquis and folic acid", "Eliquis folic acid"),
        (WordFeature.DRUG, "takes HCTZ", "HCTZ"),
        (WordFeature.CONDITION, "treated for atrial fibrillation and COPD", "atrial fibrillation COPD"),
        (WordFeature.CONTINUES, "has non-small cell lung cancer", "cell lung cancer"),
        (WordFeature.CONTINUES, "has iron-deficiency anaemia", "- deficiency anaemia"),
        (WordFeature.CONTINUES, "heart, failure", ""),
        (WordFeature.CONTINUES, "amlodipine\nvalsartan", ""),
        (WordFeature.CAPITALS, "Known ALL, all well", "ALL"),
        (WordFeature.CAPITALISED, "Known ALL, all well", "Known"),
        (WordFeature.ATTACHED, "x-ray - clear", "- ray"),
        (WordFeature.SET_APART, "gout\nasthma   2019 mild", "asthma 2019"),
    ],
)
def test_the_words_that_have_a_feature(feature, sentence, words):
    assert having(feature, sentence) == words
