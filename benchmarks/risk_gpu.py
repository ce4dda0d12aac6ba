"""Checks a device's results against the CPU's, and times pre-training there at the paper's size.

The time is set beside that of a bare compiled loop of the same equations, on tensors that are already on
the device. The target is twice that loop's time. `--small` shrinks it all, so that a CPU can check it.

python -m benchmarks.risk_gpu [--device cuda] [--small]
"""

import argparse
import copy
import math
import sys
import time
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from benchmarks.risk_speed import record
from chronotale.core.errors import ChronotaleError
from chronotale.core.risk.config import PRESETS, RiskConfig
from chronotale.core.risk.data.batches import Batch, make_passes
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.cohort import CohortStore
from chronotale.core.risk.data.tasks import find_tasks
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.models.factory import network_for
from chronotale.core.risk.models.losses import focal_loss, point_process_loss
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.models.network import Rate
from chronotale.core.risk.runtime import Run, choose_device
from chronotale.core.risk.training.loop import optimise
from chronotale.core.risk.training.next_visits import next_visit_loss, visit_examples, visit_targets

PAPER = replace(PRESETS["paper"], width=128, hidden=64, rates_for_steps=0)
CHECKED = {"default": RiskConfig(), "paper": PAPER}
PAPER_SIZE = {"patients": 512, "events": 1024, "codes": 12_232}
SMALL_SIZE = {"patients": 192, "events": 128, "codes": 300}
TIMED_EPOCHS = 3
TOLERANCES = {"float32": 1e-3, "mixed precision": 5e-2}  # of the largest value


def cohort(patients, events, codes):
    store = CohortStore([])
    people = [store.add(record(seed, codes, events)) for seed in range(patients)]
    vocabulary = Vocabulary.of(person.sequence for person in people)
    embeddings = random_embeddings(list(vocabulary.descriptions.values()))
    return people, Codebook(vocabulary, embeddings, random_embeddings)


def agrees(name, config, people, book, run):
    """The outputs and gradients of one batch, with many questions for each patient and with one."""
    network, fine = network_for(find_tasks(["hypertension"]), config, book), True
    for parameter in network.parameters():  # so that no part starts at zero and goes unchecked
        parameter.data += 0.02 * torch.randn_like(parameter)

    def results(passes, device, mixed):
        there = copy.deepcopy(network).to(device)
        with run.precision() if mixed else torch.autocast(device.type, enabled=False):
            (outputs,) = there(Batch.of(passes, book.table.to(device), config))
        gradients = torch.autograd.grad(
            outputs.square().sum(), list(there.parameters()), materialize_grads=True
        )
        return outputs.detach().cpu(), torch.cat([each.flatten() for each in gradients]).cpu()

    for questions in (32, 1):
        sequences = [person.sequence for person in people[:4]]
        passes = [
            make_passes(one, np.linspace(one.known[-1], one.known[0], questions).astype(int), book, config)[0]
            for one in sequences
        ]
        expected = results(passes, torch.device("cpu"), mixed=False)
        for precision, tolerance in TOLERANCES.items():
            found = results(passes, run.device, mixed=precision != "float32")
            gap = max(
                float((a - b).abs().max() / b.abs().max()) for a, b in zip(found, expected, strict=True)
            )
            print(f"{name}, {questions} at a time, {precision}: within {gap:.0e} (at most {tolerance})")
            fine &= gap <= tolerance
    return fine


def seconds_an_epoch(train, device):
    """`train` is called with a number of epochs. A first call compiles, and fills the loader."""
    times = []
    for epochs in (1, TIMED_EPOCHS):
        started = time.perf_counter()
        train(epochs)
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        times.append((time.perf_counter() - started) / epochs)
    return times[-1]


def bare_loss(model, head, embeddings, code, times, asked, Z, M, between, at_visit, present):
    """The one-pass equations, with nothing shared between the events of a time and no guard."""
    encoder, attention, M = model.events, head.attention, M.float()

    def w(gaps):
        x = 2 * torch.log1p(gaps.abs().float().clamp(max=attention.w.longest) / attention.w.unit)
        x = x / math.log1p(attention.w.longest / attention.w.unit) - 1
        return torch.sigmoid(sum(a * x**power for power, a in enumerate(attention.w.a[0])))

    Q, K, V = (functional.embedding(code, each(embeddings)) for each in (encoder.Q, encoder.K, encoder.V))
    V = V * encoder.curves[0, 0]
    P = (Q @ K.mT / math.sqrt(Q.shape[-1]) * w(times[:, :, None] - times[:, None])).softmax(-1)
    total = (M @ P.mT).clamp(min=1e-12)
    s = (M * (V @ attention.Q_base[0])[:, None]) @ P.mT / total
    alpha = torch.where(M > 0, s * w(asked[:, :, None] - times[:, None]), -1e30).softmax(-1)
    h = ((alpha / total) @ P * M) @ V
    timing = point_process_loss(functional.softplus(head.g(h, Z)[..., 0]), between, at_visit)
    return timing + focal_loss(head.f(h, Z), present, at_visit[..., None] > 0) / PAPER.visits


def bare_tensors(batch):
    return (
        batch.table,
        batch.rows[batch.token_code[batch.token]],
        batch.distinct_times.gather(1, batch.time),
        batch.question_times,
        batch.demographics,
        batch.mask,
        *(batch.targets[name][..., 0] for name in ("between", "at_visit")),
        visit_targets(batch, len(batch.table))[1],
    )


def speeds(people, book, run):
    examples = visit_examples(people, book, PAPER, run)
    model, head = (
        TaleEhr(PAPER, book, []).to(run.device),
        NextVisitHead(PAPER, len(book.table)).to(run.device),
    )
    loss, batches = partial(next_visit_loss, model, head, PAPER), list(examples)
    ready = [bare_tensors(batch) for batch in batches]
    with torch.no_grad():
        torch.testing.assert_close(bare_loss(model, head, *ready[0]), loss(batches[0]), rtol=1e-3, atol=0)
    optimiser = torch.optim.Adam(
        nn.ModuleList([model, head]).parameters(), PAPER.pretraining_rate, fused=True
    )
    compiled = torch.compile(partial(bare_loss, model, head))

    def bare(epochs):
        for tensors in ready * epochs:
            with run.precision():
                total = compiled(*tensors)
            optimiser.zero_grad()
            total.backward()
            optimiser.step()

    least = seconds_an_epoch(bare, run.device)
    print(
        f"The bare loop: {len(people) / least:,.0f} patients a second, {len(people) // len(examples)} a batch"
    )
    rates = [Rate(part, PAPER.pretraining_rate) for part in (model, head)]
    for name, config in (
        ("Pre-training", PAPER),
        ("With --set compiled=true", replace(PAPER, compiled=True)),
    ):
        train = partial(optimise, rates, loss, examples, config, run, stage=name)
        ours = seconds_an_epoch(lambda epochs, train=train: train(epochs=epochs), run.device)
        print(f"{name}: {ours / least:.1f} times as long (target 2)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--small", action="store_true")
    arguments = parser.parse_args()
    try:
        run = Run(choose_device(arguments.device))
    except ChronotaleError as error:
        sys.exit(str(error))
    torch.manual_seed(0)
    people, book = cohort(**SMALL_SIZE if arguments.small else PAPER_SIZE)
    print(torch.cuda.get_device_name(run.device) if run.device.type == "cuda" else "On the CPU")
    verdicts = [agrees(name, config, people, book, run) for name, config in CHECKED.items()]
    if not all(verdicts):
        sys.exit("The device does not agree with the CPU.")
    speeds(people, book, run)


if __name__ == "__main__":
    main()
