from dataclasses import replace

import pytest
import torch

from chronotale.core.records import CodedEvent, Encounter, History, Patient
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import random_embeddings
from chronotale.core.risk.data.cohort import CohortStore
from chronotale.core.risk.data.tasks import find_tasks
from chronotale.core.risk.runtime import Run
from chronotale.core.risk.training.training import train_predictor
from chronotale.pipelines.demo.simulate import simulated_patients


@pytest.fixture(scope="session")
def lives():
    records = {}
    for record in simulated_patients(150):
        records.setdefault(record.id if isinstance(record, Patient) else record.patient_id, []).append(record)
    return [
        History(
            next(each for each in own if isinstance(each, Patient)),
            *(tuple(each for each in own if isinstance(each, kind)) for kind in (Encounter, CodedEvent)),
        )
        for own in records.values()
    ]


@pytest.fixture(scope="session")
def tasks():
    return find_tasks(["hypertension", "readmission"])


@pytest.fixture(scope="session")
def cohort(lives, tasks):
    store = CohortStore(tasks)
    return [store.add(history) for history in lives]


@pytest.fixture(scope="session")
def trained(cohort, tasks):
    """Trains a small model with some settings changed."""

    def train(config=None, run=None, pretrained=None, **settings):
        small = {
            "members": 1,
            "epochs": 1,
            "samples_a_patient": 4,
            "regularisation": "dropout",
            "pretrained_weights": "trained",
        }
        config, run = replace(config or RiskConfig(), **small | settings), run or Run(torch.device("cpu"))
        return train_predictor(cohort, tasks, config, random_embeddings, run, pretrained=pretrained)

    return train


@pytest.fixture(scope="session")
def predictor(trained):
    return trained(members=2, epochs=2)
