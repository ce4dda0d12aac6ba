"""The loop that pre-training and fine-tuning share."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from chronotale.core.progress import Progress
from chronotale.core.risk.config import Config
from chronotale.core.risk.passes import Batch, Pass, by_length

_WARM_UP = 0.05  # of all steps
_LENGTH_JITTER = 0.15


def optimise(
    rates: Sequence[tuple[nn.Module, float]],
    loss: Callable[[Batch, list[int]], Tensor],
    passes: Sequence[Pass],
    table: Tensor,
    config: Config,
    *,
    epochs: int,
    step_name: str,
    progress: Progress,
) -> Iterator[int]:
    """Train each module at its rate, and pause after each epoch. `loss` is told which passes it has."""
    random = np.random.default_rng(config.seed)
    trained = [(module, rate) for module, rate in rates if rate]
    parameters = [parameter for module, _ in trained for parameter in module.parameters()]
    groups = [{"params": module.parameters(), "lr": rate} for module, rate in trained]
    optimiser = torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)
    for epoch in range(epochs):
        batches = by_length(passes, config, random.lognormal(0, _LENGTH_JITTER, len(passes)))
        random.shuffle(batches)
        for module, _ in rates:
            module.train()
        for step, chosen in enumerate(batches):
            done = (epoch + (step + 0.5) / len(batches)) / epochs
            progress(step_name, int(100 * done), 100)
            pace = _annealed(done) if config.anneal else 1.0
            for group, (_, rate) in zip(optimiser.param_groups, trained, strict=True):
                group["lr"] = rate * pace
            batch = _drop_events(Batch.of([passes[index] for index in chosen], table), config.event_dropout)
            optimiser.zero_grad()
            torch.autograd.backward(loss(batch, chosen) / config.batch_size, inputs=parameters)
            nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
            optimiser.step()
        for module, _ in rates:
            module.eval()
        yield epoch
    progress(step_name, 100, 100)


def _annealed(done: float) -> float:
    return min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def _drop_events(batch: Batch, chance: float) -> Batch:
    kept = torch.rand(batch.code.shape, device=batch.code.device) >= chance
    return replace(batch, mask=batch.mask & kept[:, None])
