"""The settings of a risk model, and their presets."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from chronotale.core.errors import ChronotaleError

PositiveCount = Annotated[int, Field(ge=1, le=100_000)]
Few = Annotated[int, Field(ge=0, le=1000)]
Rate = Annotated[float, Field(ge=0, le=10)]
Chance = Annotated[float, Field(ge=0, lt=1)]


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskConfig:
    network: Literal["tale-ehr", "lstm", "retain", "retainex", "dipole", "hitanet", "cehr-bert"] = "tale-ehr"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"  # embeds the codes' descriptions
    embeddings: Literal["text", "random"] = "text"
    seed: int = 0
    members: PositiveCount = 5  # networks from different seeds, whose log hazards are averaged

    width: PositiveCount = 32  # d
    hidden: PositiveCount = 128
    text_layers: PositiveCount = 1  # of each MLP that reads a description's embedding
    value_terms: Few = 3  # cosines of a value's rank that bend its event's V; 0 ignores values
    attention: Literal["by_code", "paper"] = "by_code"
    queries: PositiveCount = 4  # Q_base for each task, each with a w(t) of its own
    time_form: Literal["polynomial", "mlp", "piecewise", "none"] = "polynomial"
    time_order: PositiveCount = 5
    task_layers: PositiveCount = 1
    task_demographics: bool = True

    # These three are fitted to the cohort.
    time_unit_days: Annotated[float, Field(gt=0)] = 1.0  # w(t) takes log(1 + t) in this unit
    longest_gap_days: float = 36_525  # older events weigh as if they were this old
    usual_codes: float = 1.0  # in a record, which sets the size of h

    max_events: PositiveCount = 1024  # that one question sees
    pass_events: PositiveCount = 2048  # that the questions of one pass see together
    samples_a_patient: PositiveCount = (
        32  # on average; more are thinned, for neighbours in time are much alike
    )

    pretraining_epochs: Few = 0
    pretraining_rate: Rate = 1e-3
    visits: PositiveCount = 8  # that pre-training asks about in each record, with as many times between them
    code_weight: Rate = 1.0  # γ, which balances the two pre-training losses

    epochs: PositiveCount | None = None  # by default, as `epochs_for` says
    loss: Literal["hazard", "weighted"] = "hazard"
    text_rate: Rate = 8e-4  # the learning rate of the MLPs on the embeddings; 0 freezes them
    attention_rate: Rate = 1e-2  # of Q_base and w(t)
    task_rate: Rate = 3e-3
    anneal: bool = True
    weight_decay: Rate = 0.05
    dropout: Chance = 0.0
    event_dropout: Chance = 0.15  # of a code's later events
    code_dropout: Chance = 0.25  # of all of a code's events at once
    batch_size: PositiveCount = 64  # passes

    def fitted(self, longest_gap_days: float, usual_codes: float) -> Self:
        """A cohort's records may span two days or eighty years."""
        unit = min(self.time_unit_days, longest_gap_days / 50)
        return replace(self, longest_gap_days=longest_gap_days, time_unit_days=unit, usual_codes=usual_codes)

    def epochs_for(self, samples: int) -> int:
        """Enough to show about 600,000 samples, in 4 to 15 epochs."""
        return self.epochs or min(15, max(4, round(600_000 / max(samples, 1))))

    def with_settings(self, settings: Iterable[str]) -> "RiskConfig":
        """Each is written NAME=VALUE."""
        given = {name.strip(): value.strip() for name, _, value in (each.partition("=") for each in settings)}
        names = [field.name for field in fields(self)]
        if unknown := given.keys() - names:
            raise ChronotaleError(f"There is no setting {min(unknown)}. Choose from {', '.join(names)}.")
        try:
            return TypeAdapter(RiskConfig).validate_python(asdict(self) | given)
        except ValidationError as error:
            first = error.errors()[0]
            raise ChronotaleError(f"--set {first['loc'][0]}: {first['msg']}.") from None


PRESETS = {
    "default": RiskConfig(),
    "paper": RiskConfig(
        members=1,
        hidden=64,
        text_layers=2,
        value_terms=0,
        attention="paper",
        queries=1,
        task_layers=2,
        task_demographics=False,
        time_unit_days=7.0,
        pretraining_epochs=10,
        pretraining_rate=1e-4,
        visits=32,
        epochs=5,
        loss="weighted",
        text_rate=0.0,
        attention_rate=1e-5,
        task_rate=1e-4,
        anneal=False,
        weight_decay=0.0,
        event_dropout=0.0,
        code_dropout=0.0,
        batch_size=16,
    ),
}


def find_preset(name: str) -> RiskConfig:
    if name not in PRESETS:
        raise ChronotaleError(f"There is no preset named {name}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
