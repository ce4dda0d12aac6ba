"""A training run's device, its distributed processes, and the checkpoints from which it resumes."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import safetensors.torch
import torch
from torch import Tensor, distributed

from chronotale.core.errors import ChronotaleError
from chronotale.core.progress import Progress, silent


def choose_device(name: str = "auto") -> torch.device:
    """Under torchrun, each process takes the GPU of its local rank."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cuda":
        name = f"cuda:{os.environ.get('LOCAL_RANK', 0)}"
    if name not in ["cpu", *(f"cuda:{number}" for number in range(torch.cuda.device_count()))]:
        raise ChronotaleError(f"There is no device {name} here. Give --device auto, or cpu.")
    return torch.device(name)


@dataclass(frozen=True, slots=True)
class Run:
    device: torch.device = field(default_factory=choose_device)
    progress: Progress = silent
    checkpoints: Path | None = None
    name: str = "model"  # of this part of the work, for its checkpoints
    rank: int = 0
    processes: int = 1

    def part(self, name: str, done: int = 0, of: int = 1) -> Self:
        """Its steps count as one of several in the progress bar."""

        def progress(step: str, within: int, total: int | None) -> None:
            self.progress(step, (done * total + within) // of if total else within, total)

        return replace(self, name=f"{self.name}-{name}", progress=progress)

    def precision(self) -> AbstractContextManager[object]:
        """bf16 where a GPU has it."""
        wanted = self.device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.autocast(self.device.type, torch.bfloat16, enabled=wanted)

    def average(self, gradients: Sequence[Tensor]) -> None:
        """Over the processes, in one exchange."""
        if self.processes > 1:
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            distributed.all_reduce(flat)
            for gradient, total in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
                gradient.copy_(total.view_as(gradient) / self.processes)

    def save(self, stage: str, tensors: dict[str, Tensor]) -> None:
        if file := self._file(stage):
            part = file.with_suffix(".part")
            part.write_bytes(
                safetensors.torch.save({name: t.cpu().contiguous() for name, t in tensors.items()})
            )
            part.replace(file)

    def saved(self, stage: str) -> dict[str, Tensor]:
        """Nothing, unless every process has got as far."""
        file = self._file(stage)
        tensors = safetensors.torch.load(file.read_bytes()) if file and file.exists() else {}
        if self.processes > 1:
            epoch = tensors.get("epochs", torch.tensor(0)).to(self.device)
            extremes = torch.stack([epoch, -epoch])
            distributed.all_reduce(extremes, distributed.ReduceOp.MAX)
            return {} if extremes.sum() else tensors
        return tensors

    def _file(self, stage: str) -> Path | None:
        return self.checkpoints / f"{self.name}-{stage}.safetensors" if self.checkpoints else None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        yield


@contextmanager
def joined(device: str, progress: Progress) -> Iterator[Run]:
    """Joins the other processes if torchrun started this one."""
    chosen = choose_device(device)
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield Run(chosen, progress)
        return
    if chosen.type == "cuda":
        torch.cuda.set_device(chosen)
    distributed.init_process_group("nccl" if chosen.type == "cuda" else "gloo")
    try:
        rank = distributed.get_rank()
        yield Run(chosen, silent if rank else progress, rank=rank, processes=distributed.get_world_size())
    finally:
        distributed.destroy_process_group()
