"""Fine-tunes a BERT's layers, with a linear head for each task. The words' embeddings stay as they are."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel

from chronotale.core.encoder.data.labelled import LabelledText
from chronotale.core.encoder.data.tasks import EVENTS, UNKNOWN, HeadTask
from chronotale.core.encoder.data.windows import Float32Array, Window, cut_windows
from chronotale.core.encoder.data.word_features import FROM_VOCABULARY
from chronotale.core.encoder.inference.network import feature_embeddings
from chronotale.core.progress import Progress, silent

BATCH = 448  # sub-words a step
WARM_UP = 0.06  # of the steps
HIDDEN_WORDS = 0.06  # the share of words shown as unknown, so that the context must carry the answer
UNLISTED = 0.2  # the share of windows read without the vocabulary, which lacks many a name


@dataclass(frozen=True, slots=True)
class LabelledWindow:
    window: Window
    answers: Tensor  # [1 + words, tasks]; row 0 is the [CLS] token, which stands for the sentence


def labelled_windows(
    tokenizer: Tokenizer, texts: Iterable[LabelledText], tasks: Sequence[HeadTask]
) -> list[LabelledWindow]:
    """The windows of the texts that have an answer to some task."""
    found = []
    for text in texts:
        for window in cut_windows(tokenizer, text.text, text.sentences):
            answers = np.full((1 + len(window.words), len(tasks)), UNKNOWN)
            for column, task in enumerate(tasks):
                by_word = task.answers(text, window.words)
                if not task.of_sentence:
                    answers[1:, column] = by_word
                elif by_word.max() > 0 or by_word.min() == 0:
                    answers[0, column] = by_word.max() > 0
            if (answers != UNKNOWN).any():
                found.append(LabelledWindow(window, torch.from_numpy(answers)))
    return found


class TokenClassifier(nn.Module):
    def __init__(self, bert: PreTrainedModel, tasks: Sequence[HeadTask]) -> None:
        super().__init__()
        self.bert = bert
        self.tasks = tasks
        self.heads = nn.ModuleList(nn.Linear(bert.config.hidden_size, task.classes) for task in tasks)

    def forward(self, windows: Sequence[Window], hidden: tuple[int, float] = (0, 0.0)) -> list[Tensor]:
        """Each task's logits, [windows, 1 + words, classes]. `hidden` is an id, and the share shown as it."""
        ids = pad_sequence([torch.tensor(window.ids) for window in windows], batch_first=True)
        features = pad_sequence([torch.tensor(window.features) for window in windows], batch_first=True)
        if self.training:
            features[torch.rand(len(windows)) < UNLISTED] &= ~FROM_VOCABULARY
        lengths = torch.tensor([len(window.ids) for window in windows])
        # pooling[b, w, t] is token t's share in word w.
        pooling = torch.zeros(len(windows), 1 + max(len(window.words) for window in windows), ids.shape[1])
        for row, window in enumerate(windows):
            sizes = torch.from_numpy(np.diff(window.bounds, prepend=0))
            word = torch.arange(len(sizes)).repeat_interleave(sizes)
            pooling[row, word, torch.arange(len(word))] = 1 / sizes[word]
            ids[row, 1 : len(word)][(torch.rand(len(sizes)) < hidden[1])[word[1:]]] = hidden[0]
        device = self.bert.device
        mask = torch.arange(ids.shape[1]) < lengths[:, None]
        states = self.bert(
            input_ids=ids.to(device), token_type_ids=features.to(device), attention_mask=mask.to(device)
        ).last_hidden_state
        words = functional.dropout(pooling.to(device) @ states, 0.1, self.training)
        return [head(words) for head in self.heads]

    def joined_heads(self) -> tuple[Float32Array, Float32Array]:
        """The weights [width, classes of all tasks] and the biases."""
        weight, bias = (
            torch.cat([head.get_parameter(name) for head in self.heads]).detach().cpu().numpy()
            for name in ("weight", "bias")
        )
        return weight.T, bias

    def loss(self, batch: Sequence[LabelledWindow], unknown_id: int) -> Tensor:
        """Summed over words, so that a word counts the same in a batch of long windows as in one of short."""
        logits = self([example.window for example in batch], (unknown_id, HIDDEN_WORDS))
        answers = pad_sequence(
            [example.answers for example in batch], batch_first=True, padding_value=UNKNOWN
        )
        answers = answers.to(self.bert.device).flatten(0, 1)
        losses = [
            task.weight
            * functional.cross_entropy(
                logits[column].flatten(0, 1), answers[:, column], ignore_index=UNKNOWN, reduction="sum"
            )
            for column, task in enumerate(self.tasks)
        ]
        return torch.stack(losses).sum() / BATCH


def batches(epoch: Sequence[LabelledWindow], chance: random.Random) -> Iterator[list[LabelledWindow]]:
    """Windows of about one length go together, so that little is spent on padding."""
    batch: list[LabelledWindow] = []
    for example in sorted(epoch, key=lambda example: len(example.window.ids) + 2 * chance.random()):
        if batch and (len(batch) + 1) * len(example.window.ids) > BATCH:
            yield batch
            batch = []
        batch.append(example)
    if batch:
        yield batch


def fine_tune(
    bert: PreTrainedModel,
    tasks: Sequence[HeadTask],
    epochs: Sequence[Sequence[LabelledWindow]],
    *,
    unknown_id: int,
    rate: float,
    frozen: bool = False,
    progress: Progress = silent,
) -> TokenClassifier:
    """Changes `bert` in place, unless it is `frozen`. Each epoch brings its own examples."""
    torch.manual_seed(0)
    chance = random.Random(0)
    steps: list[list[LabelledWindow]] = []
    for epoch in epochs:
        ordered = list(batches(epoch, chance))
        steps += chance.sample(ordered, len(ordered))

    tagger = TokenClassifier(bert, tasks).to(bert.device)
    bert.requires_grad_(not frozen).get_submodule("embeddings").requires_grad_(False)
    layers = [weights for weights in bert.parameters() if weights.requires_grad]
    # The paper's stages know no word features.
    features = feature_embeddings(bert).weight.requires_grad_(EVENTS in tasks and not frozen)
    groups: list[dict[str, Any]] = [
        {"params": [weights for weights in layers if weights.ndim > 1]},
        {"params": [weights for weights in layers if weights.ndim == 1], "weight_decay": 0.0},
        {"params": list(tagger.heads.parameters()), "lr": 10 * rate},
        {"params": [features], "lr": 2 * rate},
    ]
    optimiser = torch.optim.AdamW(
        groups,
        lr=rate,
        eps=1e-6,
        weight_decay=0.01,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (WARM_UP * len(steps) + 1), 1 - step / len(steps))
    )
    tagger.train()
    for done, batch in enumerate(steps, start=1):
        with torch.autocast(bert.device.type, torch.bfloat16, enabled=_has_bfloat16(bert.device)):
            loss = tagger.loss(batch, unknown_id)
        loss.backward()
        nn.utils.clip_grad_norm_(tagger.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        progress(f"Fine-tuning ({', '.join(task.name for task in tasks)})", done, len(steps))
    return tagger.eval()


def _has_bfloat16(device: torch.device) -> bool:
    """Where the hardware has it, training is three times as fast. Elsewhere it is slower than fp32."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
