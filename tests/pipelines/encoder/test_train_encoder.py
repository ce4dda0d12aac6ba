"""`train-encoder` and `evaluate classifiers`, from a tiny random BERT on a tiny model-labelled corpus."""

import json
import re
from itertools import product

import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizerFast
from typer.testing import CliRunner

from chronotale.cli import commands
from chronotale.core.encoder import Encoder
from chronotale.core.encoder.inference.classifiers import Cnn, Svm
from chronotale.core.encoder.training import grid_search
from chronotale.core.errors import ChronotaleError
from chronotale.core.records import NoteDates
from chronotale.core.tagging import Tagger
from chronotale.core.times import Settings, parse

pytestmark = pytest.mark.slow

PROBLEMS, DRUGS = ("fever", "cough", "nausea"), ("aspirin", "heparin")
NUMBERS, UNITS = ("two", "three", "four", "five"), ("days", "weeks")


def record(problem, drug, number, unit):
    length = f"{number} {unit}"
    text = f"She had {problem} {length} ago. She took {drug} for {length}. She denies rash."

    def at(words):
        return {"start": text.rindex(words), "end": text.rindex(words) + len(words)}

    return {
        "id": f"{problem} {drug} {length}",
        "text": text,
        "times": [
            at(f"{length} ago") | {"type": "DATE", "relative": True},
            at(length) | {"type": "DURATION", "relative": True},
        ],
        "events": [
            at(problem) | {"kind": "problem"},
            at(drug) | {"kind": "medication"},
            at("rash") | {"kind": "problem", "negated": True},
        ],
        "event_kinds": ["problem", "medication", "procedure", "test", "encounter"],
    }


RECORDS = [record(*choice) for choice in product(PROBLEMS, DRUGS, NUMBERS, UNITS)]
UNSEEN = "She had cough two weeks ago. She took heparin for five days. She denies rash."


def write_corpus(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records), "utf-8")
    return path


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    words = sorted({word for each in RECORDS for word in re.findall(r"\w+|\.", each["text"].lower())})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]
    (folder / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "intermediate_size": 48}
    BertModel(BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(folder)
    return folder


@pytest.fixture
def run(base, tmp_path, monkeypatch):
    """Runs a command in this process, which has torch loaded already."""
    monkeypatch.setenv("CHRONOTALE_CACHE", str(tmp_path / "cache"))
    # The SVM's whole grid is 500 fits. One kernel of each kind takes the same paths.
    monkeypatch.setattr(
        grid_search, "KERNELS", tuple({each.name: each for each in grid_search.KERNELS}.values())
    )
    monkeypatch.setattr(grid_search, "COSTS", (1,))

    def invoke(*arguments, records=RECORDS):
        corpus = write_corpus(tmp_path / "corpus.jsonl", records)
        words = map(str, [*arguments, corpus, "--base", base, "--trials", 1])
        result = CliRunner().invoke(commands, list(words), catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return invoke


def test_a_trained_encoder_loads_and_tags_as_it_was_taught(run, tmp_path):
    card = run("train-encoder", "--out", tmp_path / "mine", "--epochs", 30, "--sentences", 0)
    assert (tmp_path / "mine" / "README.md").read_text("utf-8").strip() == card.strip()
    assert float(re.search(r"event_f1\W+([\d.]+)", card)[1]) > 0.9

    tagging = Tagger.load(Settings(), encoder_folder=tmp_path / "mine").tag(UNSEEN, NoteDates())
    assert [(event.text, event.kind, event.assertion) for event in tagging.events] == [
        ("cough", "problem", "present"),
        ("heparin", "medication", "present"),
        ("rash", "problem", "negated"),
    ]
    assert [time.type for time in tagging.times] == ["DATE", "DURATION"]


@pytest.mark.parametrize(("kind", "features", "saved"), [("svm", "context", Svm), ("cnn", "attention", Cnn)])
def test_a_classifier_is_saved_and_tells_a_date_from_a_duration(run, tmp_path, kind, features, saved):
    choices = ["--fine-tune", "ttype", "--classifier", kind, "--features", features]
    card = run("train-encoder", "--out", tmp_path / "mine", "--epochs", 8, "--sentences", 10, *choices)
    # The card scores the classifier alone, so the rules cannot answer for it.
    assert float(re.search(r"relative_f1\W+([\d.]+)", card)[1]) > 0.9

    encoder = Encoder.load(tmp_path / "mine")
    assert isinstance(encoder.classifier, saved) and encoder.classifier.features == features
    [reading] = encoder.read([parse(UNSEEN, Settings())])
    assert [guess.type for guess in reading.types] == ["DURATION"]  # "ago" leaves nothing to ask


def test_too_few_phrases_for_a_classifier_leave_nothing_behind(run, tmp_path):
    choices = ["--out", tmp_path / "mine", "--classifier", "svm", "--sentences", 0]
    with pytest.raises(ChronotaleError, match="at least 5 of each"):
        run("train-encoder", *choices, records=RECORDS[:4])
    assert [path.name for path in tmp_path.iterdir()] == ["corpus.jsonl"]


def test_a_folder_of_other_files_is_not_overwritten(run, tmp_path):
    with pytest.raises(ChronotaleError, match="something other than an encoder"):
        run("train-encoder", "--out", tmp_path)
    assert (tmp_path / "corpus.jsonl").exists()


def test_classifiers_are_compared_on_each_test_set(run, tmp_path, monkeypatch):
    monkeypatch.delenv("CHRONOTALE_CACHE")
    swapped = [
        each
        | {"times": [one | {"type": other["type"]} for one, other in zip(times, times[::-1], strict=True)]}
        for each in RECORDS[:5]
        for times in [each["times"]]
    ]
    also = write_corpus(tmp_path / "swapped.jsonl", swapped)
    table = run("evaluate", "classifiers", "--also", also, "--epochs", 1)
    assert "swapped.jsonl (10)" in table
    rows = re.findall(r"(?m)^(.+?)\W+(\d\.\d+)\W+(\d\.\d+)\W*$", table)
    # Six tunings by two classifiers by three features, four tunings' own labels, and the shipped encoder.
    assert len({name for name, _, _ in rows}) == 6 * 2 * 3 + 4 + 1
    # What is right on the test split must be wrong where the labels are swapped.
    svms = [(float(right), float(wrong)) for name, right, wrong in rows if "svm" in name]
    assert len(svms) == 18
    assert all(right > 0.8 and wrong < 0.2 for right, wrong in svms)
