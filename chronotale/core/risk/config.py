"""The settings of a risk model, and their presets."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from chronotale.core.errors import ChronotaleError


@dataclass(frozen=True, slots=True, kw_only=True)
class Config:
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"  # embeds the codes' descriptions
    seed: int = 0

    width: int = 32  # d
    hidden: int = 64
    event_attention: bool = False  # whether events attend to one another before they are pooled
    queries: int = 4  # Q_base for each task, each with a w(t) of its own
    time_order: int = 5  # of the polynomial in w(t)
    time_unit_days: float = 1.0  # w(t) takes log(1 + t) in this unit
    longest_gap_days: float = 36_525  # older events weigh as if they were this old
    time_effect: Literal["scale", "log"] = "log"  # w multiplies a score, or log w is added to it
    keep_amount: bool = True  # whether h also says how much there was to attend to
    value_knots: int = 4  # a value's quantile is interpolated between this many vectors; 0 ignores values
    task_layers: int = 1
    task_demographics: bool = True

    max_events: int = 1024  # that one question sees
    pass_events: int = 2048  # that the questions of one pass see together

    pretraining_epochs: int = 2
    pretraining_rate: float = 3e-3
    visits: int = 8  # that pre-training asks about in each record, with as many times between them
    code_weight: float = 1.0  # γ, which balances the two pre-training losses

    epochs: int = 16
    loss: Literal["hazard", "weighted"] = "hazard"
    text_rate: float = 1e-3  # the learning rate of the three MLPs; 0 freezes them
    attention_rate: float = 1e-2  # of Q_base and w(t)
    task_rate: float = 3e-3
    anneal: bool = True
    weight_decay: float = 0.05
    dropout: float = 0.1
    event_dropout: float = 0.1
    batch_size: int = 32  # passes

    def for_gaps_up_to(self, days: float) -> Self:
        """Fit the time axis to a cohort, whose records may span two days or eighty years."""
        return replace(self, longest_gap_days=days, time_unit_days=min(self.time_unit_days, days / 50))


PRESETS = {
    "default": Config(),
    "paper": Config(
        event_attention=True,
        queries=1,
        time_unit_days=7.0,
        time_effect="scale",
        keep_amount=False,
        value_knots=0,
        task_layers=2,
        task_demographics=False,
        pretraining_epochs=10,
        pretraining_rate=1e-4,
        epochs=5,
        loss="weighted",
        text_rate=0.0,
        attention_rate=1e-5,
        task_rate=1e-4,
        anneal=False,
        weight_decay=0.0,
        dropout=0.0,
        event_dropout=0.0,
        batch_size=16,
    ),
}


def find_preset(name: str) -> Config:
    if name not in PRESETS:
        raise ChronotaleError(f"There is no preset named {name}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
