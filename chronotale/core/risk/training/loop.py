"""The loop that every stage of training shares."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch
from chronotale.core.risk.models.network import Rate
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.loading import BatchLoader

_WARM_UP = 0.05  # of all steps
_PENALTY_WARM_UP = 0.25  # so that a cause can show itself before the penalty silences it
_LARGEST_GRADIENT = 5.0

Loss = Callable[[Batch], Tensor]


def optimise(
    rates: Sequence[Rate],
    loss: Loss,
    examples: BatchLoader,
    config: RiskConfig,
    run: Run,
    *,
    stage: str,
    epochs: int,
    validation: BatchLoader | None = None,
    penalty: Callable[[], Tensor] | None = None,
    stop_early: bool = True,
) -> float:
    """Trains each module at its rate, and returns the loss on `validation`.

    With `stop_early` it keeps the epoch where that is least. `penalty` is added to the sum of an epoch's
    losses. Each epoch has a seed of its own, so a run that resumes ends as an unbroken one does. No step
    reads a value from the device, which would make it wait.
    """
    whole = nn.ModuleList(each.module for each in rates)
    trained = [each for each in rates if each.rate and list(each.module.parameters())]
    parameters = [parameter for each in trained for parameter in each.module.parameters()]
    groups = [
        {"params": each.module.parameters(), "weight_decay": config.weight_decay * each.decays}
        for each in trained
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    done, least, best = _resumed(run.saved(stage), whole, optimiser)
    steps = math.ceil(len(examples) / run.processes)
    faster = math.sqrt(max(1, config.rates_for_steps / max(steps, 1)))
    step_loss = torch.compile(loss, dynamic=True) if config.compiled else loss
    for epoch in range(done, epochs):
        seed = zlib.crc32(f"{config.seed} {stage} {epoch}".encode())
        torch.manual_seed(seed + run.rank)
        order = np.resize(np.random.default_rng(seed).permutation(len(examples)), (steps, run.processes))
        whole.train()
        for step, batch in enumerate(examples.batches(order[:, run.rank].tolist(), config.seed + epoch)):
            part = (epoch + (step + 0.5) / steps) / epochs
            run.progress(stage, int(100 * part), 100)
            for group, each in zip(optimiser.param_groups, trained, strict=True):
                group["lr"] = each.rate * faster * (_annealed(part) if config.anneal else 1)
            with run.precision():
                total = step_loss(_with_dropout(batch, config)) * examples.stride
            if penalty:
                total = total + penalty() * min(1, part / _PENALTY_WARM_UP) / len(examples)
            gradients = torch.autograd.grad(total / config.batch_size, parameters, materialize_grads=True)
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient.contiguous()
            run.average([p.grad for p in parameters if p.grad is not None])
            nn.utils.clip_grad_norm_(parameters, _LARGEST_GRADIENT, foreach=True)
            optimiser.step()
        whole.eval()
        if stop_early or epoch == epochs - 1:
            with torch.no_grad():
                now = float(sum(loss(batch).double() for batch in validation or ()))
            if now <= least:
                least, best = now, {name: weights.clone() for name, weights in whole.state_dict().items()}
        run.save(stage, _checkpoint(epoch + 1, least, best, whole, optimiser))
    whole.load_state_dict(best or whole.state_dict())
    whole.eval()
    run.progress(stage, 100, 100)
    return least


def _annealed(done: float) -> float:
    return min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def _with_dropout(batch: Batch, config: RiskConfig) -> Batch:
    if not (config.event_dropout or config.code_dropout):
        return batch
    device = batch.code.device
    kept = batch.is_first | (torch.rand(batch.code.shape, device=device) >= config.event_dropout)
    codes = torch.rand(len(kept), batch.codes, device=device) >= config.code_dropout
    return replace(batch, mask=batch.mask & (kept & codes.gather(1, batch.code))[:, None])


def _checkpoint(
    epochs: int, least: float, best: dict[str, Tensor], whole: nn.Module, optimiser: torch.optim.Optimizer
) -> dict[str, Tensor]:
    moments = optimiser.state_dict()["state"]
    parts = {"best": best, "now": whole.state_dict()} | {str(number): own for number, own in moments.items()}
    tensors = {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}
    return tensors | {"epochs": torch.tensor(epochs), "least": torch.tensor(least, dtype=torch.float64)}


def _resumed(
    saved: dict[str, Tensor], whole: nn.Module, optimiser: torch.optim.Optimizer
) -> tuple[int, float, dict[str, Tensor]]:
    if not saved:
        return 0, math.inf, {}
    epochs, least = int(saved.pop("epochs")), float(saved.pop("least"))
    parts: dict[str, dict[str, Tensor]] = {}
    for key, tensor in saved.items():
        part, _, name = key.partition("/")
        parts.setdefault(part, {})[name] = tensor.clone()
    whole.load_state_dict(parts.pop("now"))
    best = parts.pop("best", {})
    optimiser.load_state_dict(optimiser.state_dict() | {"state": {int(n): own for n, own in parts.items()}})
    return epochs, least, best
