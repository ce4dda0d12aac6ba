"""Says which of a patient's events a stored model attends to."""

from datetime import datetime
from typing import NamedTuple

from chronotale.core.errors import ChronotaleError
from chronotale.core.records import CodedEvent, History
from chronotale.core.risk.charts import Chart, chart_events
from chronotale.core.risk.predictor import Predictor
from chronotale.db.models import load_model
from chronotale.db.store import Store


class Share(NamedTuple):
    event: CodedEvent
    share: float


def load_predictor(store: Store, name: str) -> Predictor:
    model = load_model(store, name)
    return Predictor.load(model.settings, model.weights)


def attention_shares(predictor: Predictor, history: History, task: str, time: datetime) -> list[Share]:
    """Each event that the model sees at `time`, the largest share first. The shares sum to 1.

    The events are the history's own, and one of the kind ENCOUNTER for each stay's start and end.
    """
    tasks = {its.name: its for its in predictor.tasks}
    if task not in tasks:
        raise ChronotaleError(f"This model has no task named {task}. Choose from {', '.join(tasks)}.")
    events, shares = chart_events(history), predictor.shares(Chart.of(history), tasks[task], time)
    return [Share(events[index], shares[index]) for index in sorted(shares, key=lambda index: -shares[index])]
