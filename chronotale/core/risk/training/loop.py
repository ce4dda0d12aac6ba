"""The loop that every stage of training shares."""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, replace
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.batches import Batch, Pass, by_length
from chronotale.core.risk.models.network import Rates
from chronotale.core.risk.runtime import Run

_WARM_UP = 0.05  # of all steps
_LENGTH_JITTER = 0.3
_FEWEST_STEPS, _SMALLEST_BATCH = 24, 8  # a small cohort gets small batches, so that an epoch still has steps
_KEPT_BYTES = 2**29  # of batches, in a CPU's memory


class _HasPass(Protocol):
    @property
    def inputs(self) -> Pass: ...


ExampleT = TypeVar("ExampleT", bound=_HasPass)
Loss = Callable[[Batch, Sequence[Any]], Tensor]


class BatchLoader(Generic[ExampleT]):
    """Batches of like length. They stay on the device while there is room, and else are made on demand."""

    def __init__(self, examples: Sequence[ExampleT], table: Tensor, config: RiskConfig, run: Run) -> None:
        size = min(config.batch_size, max(_SMALLEST_BATCH, len(examples) // _FEWEST_STEPS))
        jitter = np.random.default_rng(config.seed).lognormal(0, _LENGTH_JITTER, len(examples))
        chosen = by_length([example.inputs for example in examples], replace(config, batch_size=size), jitter)
        self.all, self._groups = examples, [[examples[index] for index in group] for group in chosen]
        self.questions = sum(len(example.inputs.times) for example in examples)
        self._table = table.to(run.device)
        self._room = torch.cuda.mem_get_info(run.device)[0] // 4 if run.device.type == "cuda" else _KEPT_BYTES
        self._kept: dict[int, Batch] = {}

    def __len__(self) -> int:
        return len(self._groups)

    def __iter__(self) -> Iterator[tuple[Batch, list[ExampleT]]]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: int) -> tuple[Batch, list[ExampleT]]:
        group = self._groups[index]
        if not (batch := self._kept.get(index)):
            batch = Batch.of([example.inputs for example in group], self._table)
            parts = (getattr(batch, each.name) for each in fields(batch))
            self._room -= sum(
                part.nbytes for part in parts if isinstance(part, Tensor) and part is not self._table
            )
            if self._room > 0:
                self._kept[index] = batch
        return batch, group


def optimise(
    rates: Rates,
    loss: Loss,
    examples: BatchLoader[Any],
    config: RiskConfig,
    run: Run,
    *,
    stage: str,
    epochs: int,
    validation: BatchLoader[Any] | None = None,
) -> None:
    """Trains each module at its rate, and keeps the epoch whose loss on `validation` is least.

    Each epoch has a seed of its own, so a run that resumes ends as an unbroken one does.
    """
    whole = nn.ModuleList(module for module, _ in rates)
    trained = [(module, rate) for module, rate in rates if rate]
    parameters = [parameter for module, _ in trained for parameter in module.parameters()]
    groups = [{"params": module.parameters(), "lr": rate} for module, rate in trained]
    optimiser = torch.optim.AdamW(groups, weight_decay=config.weight_decay, fused=True)
    done, least, best = _resumed(run.saved(stage), whole, optimiser)
    steps = math.ceil(len(examples) / run.processes)
    for epoch in range(done, epochs):
        seed = zlib.crc32(f"{config.seed} {stage} {epoch}".encode())
        torch.manual_seed(seed + run.rank)
        order = np.resize(np.random.default_rng(seed).permutation(len(examples)), (steps, run.processes))
        whole.train()
        for step, index in enumerate(order[:, run.rank].tolist()):
            part = (epoch + (step + 0.5) / steps) / epochs
            run.progress(stage, int(100 * part), 100)
            for group, (_, rate) in zip(optimiser.param_groups, trained, strict=True):
                group["lr"] = rate * (_annealed(part) if config.anneal else 1)
            batch, some = examples[index]
            with run.precision():
                total = loss(_with_dropout(batch, config), some) / config.batch_size
            gradients = torch.autograd.grad(total, parameters, materialize_grads=True)
            for parameter, gradient in zip(parameters, gradients, strict=True):
                parameter.grad = gradient.contiguous()
            run.average([p.grad for p in parameters if p.grad is not None])
            nn.utils.clip_grad_norm_(parameters, 5.0, foreach=True)
            optimiser.step()
        whole.eval()
        with torch.no_grad():
            now = sum(float(loss(*each)) for each in validation or ())
        if now <= least:
            least, best = now, {name: weights.clone() for name, weights in whole.state_dict().items()}
        run.save(stage, _checkpoint(epoch + 1, least, best, whole, optimiser))
    whole.load_state_dict(best or whole.state_dict())
    whole.eval()
    run.progress(stage, 100, 100)


def _annealed(done: float) -> float:
    return min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def _with_dropout(batch: Batch, config: RiskConfig) -> Batch:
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
