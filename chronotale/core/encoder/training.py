"""Trains an encoder of the kind that ships, on a corpus and on the model-labelled sentences."""

import random
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch

from chronotale.core.encoder import folder as files
from chronotale.core.encoder.finetuning import Tagger, fine_tune, lessons
from chronotale.core.encoder.heads import Heads, uncalibrated
from chronotale.core.encoder.labelled import Splits
from chronotale.core.encoder.network import best_device, load_base, save_network, shorten, slim
from chronotale.core.encoder.reader import Encoder
from chronotale.core.encoder.runtime import open_runtime
from chronotale.core.encoder.scoring import Outcomes, calibrate, judge
from chronotale.core.encoder.sentences import model_labelled, shipped_checks
from chronotale.core.encoder.tasks import HEADS
from chronotale.core.progress import Progress, silent

SAMPLE = 800  # windows from which neurons are chosen and int8's ranges measured


@dataclass(frozen=True, slots=True, kw_only=True)
class Recipe:
    base: str
    layers: int
    neurons: int
    epochs: int
    sentences: int = 3000  # model-labelled ones, drawn afresh for each epoch
    rate: float = 3e-4


def train(splits: Splits, recipe: Recipe, folder: Path, progress: Progress = silent) -> dict[str, Outcomes]:
    """Writes the encoder to `folder`, and returns how it does on the test split and on the shipped checks."""
    tokenizer, bert = load_base(recipe.base)
    shorten(tokenizer)
    corpus, written = lessons(tokenizer, splits.training, HEADS), model_labelled()
    epochs = [
        corpus + lessons(tokenizer, islice(written, recipe.sentences), HEADS) for _ in range(recipe.epochs)
    ]
    sample = [lesson.window for lesson in random.Random(0).sample(epochs[0], min(SAMPLE, len(epochs[0])))]

    slim(bert.to(best_device()), recipe.layers, recipe.neurons, sample)  # type: ignore[arg-type]
    mask_id = tokenizer.token_to_id("[MASK]")
    tagger = fine_tune(bert, HEADS, epochs, unknown_id=mask_id, rate=recipe.rate, progress=progress)
    save_network(bert, recipe.base, sample, folder)

    # Calibrated and scored as users will run it: from its files, and in int8 on a CPU.
    encoder = Encoder(open_runtime(folder, "auto"), _heads(tagger, files.Config.read(folder)))
    heads = calibrate(encoder.heads, judge(encoder.heads, splits.tuning, encoder.states(splits.tuning)))
    (folder / files.HEADS).write_bytes(heads.as_bytes())
    tests = {"test split": splits.test, "shipped checks": shipped_checks()}
    return {name: judge(heads, texts, encoder.states(texts)) for name, texts in tests.items() if texts}


def _heads(tagger: Tagger, config: files.Config) -> Heads:
    weight, bias = (
        torch.cat([head.get_parameter(name) for head in tagger.heads]).detach().cpu().numpy()
        for name in ("weight", "bias")
    )
    return uncalibrated(weight.T, bias, config.layers_sha256)
