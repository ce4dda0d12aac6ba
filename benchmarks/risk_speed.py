"""The one-pass form against the paper's literal equations, with 1,024 events and d = 128, on one core.

python -m benchmarks.risk_speed
"""

import time
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import torch
from torch.nn import functional

from benchmarks.literal import representations
from chronotale.core.intervals import Moment, Precision
from chronotale.core.records import Code, CodedEvent, EventKind, History, Patient
from chronotale.core.risk.config import PRESETS
from chronotale.core.risk.data.batches import Batch, make_passes
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.cohort import CohortStore
from chronotale.core.risk.data.vocabulary import Codebook, Vocabulary
from chronotale.core.risk.models.losses import focal_loss, point_process_loss
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.next_visits import next_visit_loss, visit_examples, visit_targets

EVENTS, VISITS, CODES, PATIENTS = 1024, 128, 400, 4
CONFIG = replace(PRESETS["paper"], width=128, hidden=64)


def record(seed, codes=CODES, count=EVENTS):
    random, start = np.random.default_rng(seed), datetime(2000, 1, 1)
    days = np.sort(random.choice(random.choice(7000, VISITS, replace=False), count))
    events = (
        CodedEvent(
            patient_id="p",
            kind=EventKind.PROBLEM,
            code=Code("X", str(code), f"code {code}"),
            time=Moment(start + timedelta(int(day)), Precision.SECOND),
            known=start + timedelta(int(day)),
        )
        for day, code in zip(days, random.integers(codes, size=count), strict=True)
    )
    return History(Patient(id=str(seed)), (), tuple(events))


def timed(work, repeats=1):
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        result = work()
        seconds.append(time.process_time() - started)
    return min(seconds), result


def compare(name, target, one_pass, literal):
    (quick, ours), (slow, theirs) = timed(one_pass, 3), timed(literal)
    gap = float((ours - theirs).abs().max() / theirs.abs().max())
    print(f"{name:20}{slow / quick:4.0f} times (target {target}), {quick:.3f} s, equal within {gap:.0e}")


def main():
    torch.set_num_threads(1)
    torch.manual_seed(0)
    store = CohortStore([])
    patients = [store.add(record(seed)) for seed in range(PATIENTS)]
    vocabulary = Vocabulary.of(patient.sequence for patient in patients)
    book = Codebook(vocabulary, random_embeddings(list(vocabulary.descriptions.values())), random_embeddings)
    model, head = TaleEhr(CONFIG, book, [2]).eval(), NextVisitHead(CONFIG, len(book.table))
    attention, first = model.attention_of[0], patients[0].sequence
    (curve,) = make_passes(first, np.linspace(first.known[0], first.known[-1], 100).astype(int), book, CONFIG)
    (last,) = make_passes(first, first.known[-1:], book, CONFIG)
    with torch.no_grad():
        for name, target, asked in (
            ("100-point curve", 30, curve),
            ("leave-one-out", 100, replace(last, mask=~np.eye(EVENTS, dtype=bool))),
        ):
            compare(
                name,
                target,
                lambda asked=asked: model.represent(Batch.of([asked], book.table, CONFIG))[0][0],
                lambda asked=asked: representations(
                    model.events, attention, Batch.of([asked], book.table, CONFIG)
                ),
            )
    batches = list(visit_examples(patients, book, replace(CONFIG, batch_size=1), Run(torch.device("cpu"))))

    def one_pass_loss(batch):
        return next_visit_loss(model, head, CONFIG, batch)

    def literal_loss(batch):
        h, Z = representations(model.events, head.attention, batch)[None], batch.demographics
        is_visit, present = visit_targets(batch, len(book.table))
        weights = (batch.targets[name][..., 0] for name in ("between", "at_visit"))
        timing = point_process_loss(functional.softplus(head.g(h, Z)[..., 0]), *weights)
        return timing + focal_loss(head.f(h, Z)[is_visit], present[is_visit]) / CONFIG.visits

    def epoch(loss_of):
        return torch.stack([(loss := loss_of(batch), loss.backward())[0].detach() for batch in batches])

    compare("pre-training epoch", 10, lambda: epoch(one_pass_loss), lambda: epoch(literal_loss))


if __name__ == "__main__":
    main()
