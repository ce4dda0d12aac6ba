"""The shipped encoder reads the same in int8 as in torch, and the same in any company."""

import random
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chronotale.core.encoder import Encoder
from chronotale.core.encoder.data.windows import OVERLAP, WINDOW, cut_windows
from chronotale.core.encoder.data.word_features import WordFeature
from chronotale.core.encoder.inference.checkpoint import SHIPPED
from chronotale.core.encoder.inference.network import TorchRuntime, load_network
from chronotale.core.mentions import Span
from chronotale.core.times import Settings, parse

pytestmark = pytest.mark.slow

SENTENCES = [
    "She developed pneumonia three weeks ago and took amoxicillin for ten days.",
    "He denies chest pain.",
    "He reports chest pain.",
    "He reports back pain.",
    "An echocardiogram two days later showed aortic stenosis.",
    "Warfarin was stopped, and she underwent colonoscopy.",
    "The headache lasted two hours, with no fever or vomiting.",
    "He was admitted with sepsis and will return in six weeks.",
]
LONG = "She has had " + ", ".join(["nausea for two days", "a dry cough", "no rash"] * 30) + "."


@pytest.fixture(scope="module")
def int8():
    return Encoder.load(device="cpu")


@pytest.fixture(scope="module")
def fp32(int8):
    return replace(int8, runtime=TorchRuntime(*load_network(SHIPPED)))


def read(encoder, texts):
    return encoder.read([parse(text, Settings()) for text in texts])


@pytest.mark.parametrize("text", [*SENTENCES, pytest.param(LONG, id="long")])
def test_states_and_attention_are_close_to_torchs(int8, fp32, text):
    ours, theirs = (cut_windows(each.runtime.tokenizer, text, [Span(0, len(text))]) for each in (int8, fp32))
    assert [window.ids for window in ours] == [window.ids for window in theirs]
    inputs = np.array([ours[0].ids]), np.array([ours[0].features])
    (states, attention), (true_states, true_attention) = (each.runtime.run(*inputs) for each in (int8, fp32))
    assert states and attention
    for layer, truth in zip(states, true_states, strict=True):
        assert np.linalg.norm(layer - truth) / np.linalg.norm(truth) < 0.15
    for layer, truth in zip(attention, true_attention, strict=True):
        assert np.abs(layer - truth).sum(-1).mean() / 2 < 0.1  # the share of attention that moved


def test_events_and_types_are_torchs(int8, fp32):
    def decisions(encoder):
        readings = read(encoder, SENTENCES)
        events = [[(each.span, each.kind, each.negation > 0.5) for each in one.events] for one in readings]
        return events, [[(each.span, each.type) for each in one.types] for one in readings]

    events, types = decisions(int8)
    assert all(events) and any(types)
    assert (events, types) == decisions(fp32)


def test_a_reading_does_not_depend_on_its_batch(int8):
    # Sentences of one length share a run, and these are enough to fill several.
    alike = [f"He reports {side} pain for {n} days." for side in ("hip", "neck") for n in range(2, 30)]
    texts = [*SENTENCES, *alike, LONG, "", " ".join(SENTENCES), SENTENCES[0]]
    random.Random(0).shuffle(texts)
    assert read(int8, texts) == [read(int8, [text])[0] for text in texts]


def test_a_rows_states_do_not_depend_on_the_other_rows(int8):
    # Exactly so: ranges measured on the batch, as dynamic quantisation has them, would break this.
    chance = np.random.default_rng(0)
    ids, features = chance.integers(1000, 20_000, (5, 12)), chance.integers(0, 2 ** len(WordFeature), (5, 12))
    together, _ = int8.runtime.run(ids, features)
    for row in range(len(ids)):
        alone, _ = int8.runtime.run(ids[row : row + 1], features[row : row + 1])
        np.testing.assert_array_equal(alone[0][0], together[0][row])


# One sub-word, several, and nearly a window of them.
WORDS = ["pain", "of", "hydrochlorothiazide", "12500", "qzxj" * 24]
RUNS = st.lists(st.tuples(st.sampled_from(WORDS), st.integers(1, 70)), min_size=1, max_size=5)


@given(sentences=st.lists(RUNS, min_size=1, max_size=3))
@example(sentences=[[("pain", WINDOW)], [("pain", WINDOW + 1)]])
def test_every_word_is_owned_once(int8, sentences):
    text, spans, words = "", [], []
    for runs in sentences:
        start = len(text)
        for word in (word for word, count in runs for _ in range(count)):
            words.append([len(text), len(text) + len(word)])
            text += word + " "
        spans.append(Span(start, len(text) - 1))
    windows = cut_windows(int8.runtime.tokenizer, text, spans)
    assert [word for window in windows for word in window.words[window.owned].tolist()] == words
    assert [w.words[0, 0] for w in windows if w.opens_sentence] == [span.start for span in spans]
    assert max(window.bounds[-1] - window.bounds[0] for window in windows) <= WINDOW


def test_a_word_at_a_cut_is_seen_with_its_neighbours(int8):
    text = " ".join(["pain"] * (WINDOW + 1))
    first, second = cut_windows(int8.runtime.tokenizer, text, [Span(0, len(text))])
    assert len(first.words) - first.owned.stop == second.owned.start == OVERLAP
