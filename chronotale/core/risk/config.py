"""The settings of a risk model, and their presets."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields, replace
from typing import Annotated, Literal, Self

from pydantic import Field, TypeAdapter, ValidationError

from chronotale.core.errors import ChronotaleError

PositiveCount = Annotated[int, Field(ge=1, le=100_000)]
SmallCount = Annotated[int, Field(ge=0, le=1000)]
Rate = Annotated[float, Field(ge=0, le=10)]
Probability = Annotated[float, Field(ge=0, lt=1)]

PRETRAINING_EPOCHS = 10
_FEW_CASES = 200  # with fewer, training pre-trained weights further does more harm than good
_PRETRAINED_DROPOUT = 0.4  # of `code_dropout`
_FIXED_BY_PRETRAINING = (
    "network", "encoder", "embeddings", "notes", "width", "hidden", "text_layers", "value_terms", "attention",
    "pair_heads", "pair_width", "queries", "time_form", "time_order", "task_demographics", "time_unit_days",
    "longest_gap_days", "usual_codes", "encoder_revision", "pretraining", "age_steps",
)  # fmt: skip


@dataclass(frozen=True, slots=True, kw_only=True)
class RiskConfig:
    network: Literal["tale-ehr", "lstm", "retain", "retainex", "dipole", "hitanet", "cehr-bert"] = "tale-ehr"
    seed: int = 0
    # The networks of the ensemble, from different seeds and averaged in log hazard. See `members_for`.
    members: PositiveCount | None = None

    # The input
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"  # embeds the codes' descriptions
    # "text" pools as the encoder's makers do, and "mean" takes the mean of its last layer.
    embeddings: Literal["text", "mean", "random"] = "text"
    notes: bool = False  # whether the events in notes are read too
    max_events: PositiveCount = 1024  # that one prediction sees
    pass_events: PositiveCount = 2048  # that the predictions of one forward pass see together

    # The network
    width: PositiveCount = 32  # d. See `widened`, for this and the next.
    hidden: PositiveCount = 128
    text_layers: PositiveCount = 1  # of each MLP that reads a description's embedding
    value_terms: SmallCount = 3  # cosine terms by which V depends on a value's rank; 0 ignores values
    attention: Literal["by_code", "paper"] = "by_code"
    pair_heads: SmallCount = 4  # of the attention between events that precedes pooling by code
    pair_width: PositiveCount = 4  # of each such head's Q and K
    code_gates: bool = True  # whether each task learns how much to attend to each code
    half_lives: bool = True  # whether each code has a direct effect, with a half-life of its own
    queries: PositiveCount = 4  # Q_base for each task, each with a w(t) of its own
    time_form: Literal["polynomial", "mlp", "piecewise", "none"] = "polynomial"
    time_order: PositiveCount = 5
    task_layers: PositiveCount = 1
    task_demographics: bool = True
    age_steps: SmallCount = 8  # soft steps in age, which the heads see beside age itself

    # Training sets these from the cohort and the encoder.
    time_unit_days: Annotated[float, Field(gt=0)] = 1.0  # w(t) takes log(1 + t) in this unit
    longest_gap_days: float = 36_525  # older events are treated as this old
    usual_codes: float = 1.0  # the mean number of distinct codes in a record, by which h is scaled
    encoder_revision: str = ""  # the encoder's commit on the hub

    # Pre-training
    pretraining: Literal["forecast", "paper"] = "forecast"
    pretraining_epochs: SmallCount | None = None  # by default, see `pretraining_epochs_for`
    pretraining_rate: Rate = 3e-3
    visits: PositiveCount = 16  # the times in each record at which pre-training predicts
    code_weight: Rate = 1.0  # γ, which balances the two losses of either kind of pre-training
    pretrained_weights: Literal["tuned", "frozen", "trained", "unused"] = "tuned"  # "tuned" tries each

    # Fine-tuning
    epochs: PositiveCount | None = None  # by default, see `epochs_for`
    samples_a_patient: PositiveCount = 32  # on average. An onset's other samples are dropped at random.
    samples_a_step: PositiveCount = 6  # of each patient, on average. Each epoch takes other ones.
    batch_size: PositiveCount = 64  # forward passes, which is one for most patients
    loss: Literal["hazard", "weighted"] = "hazard"
    text_rate: Rate = 8e-4  # the learning rate of the MLPs on the embeddings; 0 freezes them
    attention_rate: Rate = 1e-2  # of Q_base and w(t)
    code_rate: Rate = 0.2  # of each code's gate, effect and half-life
    task_rate: Rate = 3e-3
    rates_for_steps: Annotated[int, Field(ge=0)] = 0  # an epoch with fewer steps gets higher rates
    anneal: bool = True
    weight_decay: Rate = 0.05
    dropout: Probability = 0.0
    compiled: bool = False  # whether training steps go through torch.compile, which is meant for a GPU

    # The lasso suits an outcome with a few causes, and dropout one with many. "tuned" tries both.
    regularisation: Literal["tuned", "lasso", "dropout"] = "tuned"
    lasso: Rate = 1.0  # its strength, in standard errors of a code's effect
    event_dropout: Probability = 0.15  # of each event but the first of its code
    code_dropout: Probability = 0.25  # of all of a code's events at once

    @property
    def has_pairs(self) -> bool:
        return self.attention == "by_code" and self.pair_heads > 0

    def fitted(self, longest_gap_days: float, usual_codes: float) -> Self:
        """Scales time to the cohort, whose records may span two days or eighty years."""
        unit = min(self.time_unit_days, longest_gap_days / 50)
        return replace(self, longest_gap_days=longest_gap_days, time_unit_days=unit, usual_codes=usual_codes)

    def widened(self) -> Self:
        """For records that are mostly measurements, whose V holds several terms. Other sizes stay as set."""
        usual = RiskConfig()
        if (self.network, self.width, self.hidden) != (usual.network, usual.width, usual.hidden):
            return self
        return replace(self, width=2 * self.width, hidden=2 * self.hidden)

    def continuing(self, pretrained: "RiskConfig") -> Self:
        """With the input and the network of a pre-trained model."""
        usual = RiskConfig()
        for name in _FIXED_BY_PRETRAINING:
            if getattr(self, name) not in (getattr(pretrained, name), getattr(usual, name)):
                raise ChronotaleError(
                    f"The pre-trained model has {name}={getattr(pretrained, name)}, which cannot be changed."
                )
        return replace(self, **{name: getattr(pretrained, name) for name in _FIXED_BY_PRETRAINING})

    def with_lighter_dropout(self) -> Self:
        """For pre-training and the networks that start from it, which overfit less."""
        return replace(self, code_dropout=_PRETRAINED_DROPOUT * self.code_dropout)

    def candidates(self, *, is_pretrained: bool, cases: int) -> list[Self]:
        """A config for each way of settling what is "tuned", in the order of preference in a tie."""
        lasso = replace(self, regularisation="lasso", event_dropout=0.0, code_dropout=0.0)
        dropout = replace(self, regularisation="dropout")
        if self.network != "tale-ehr":
            return [dropout]
        found = [each for each in (lasso, dropout) if self.regularisation in (each.regularisation, "tuned")]
        if not is_pretrained:
            return found
        uses = [self.pretrained_weights]
        if uses == ["tuned"]:
            uses = ["frozen", "trained", "unused"] if cases < _FEW_CASES else ["trained", "unused"]
        return [
            replace(each, pretrained_weights=use)
            for use in uses
            for each in (found if use == "unused" else [found[-1].with_lighter_dropout()])
        ]

    def epochs_for(self, samples: int, events: int) -> int:
        """From 3 to 15, and enough to show 1.5 million samples of all tasks or 35 million events.

        Pre-trained weights are trained for at most 8.
        """
        enough = min(1_500_000 / max(samples, 1), 35_000_000 / max(events, 1))
        return self.epochs or min(8 if self.pretrained_weights == "trained" else 15, max(3, round(enough)))

    def members_for(self, tasks: int) -> int:
        """Five, or as few as two for many tasks, each of which makes every network slower."""
        return self.members or min(5, max(2, 20 // tasks))

    def pretraining_epochs_for(self, labelled: int, unlabelled: int, *, mostly_values: bool) -> int:
        """By default, only where it has paid: most patients have no label, or there are many values."""
        if self.pretraining_epochs is not None:
            return self.pretraining_epochs
        has_values = mostly_values and labelled >= 1000 and self.network == "tale-ehr"
        if not (unlabelled > 2 * labelled or has_values):
            return 0
        return min(PRETRAINING_EPOCHS, max(2, 200_000 // (labelled + unlabelled)))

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
        width=256,  # V is frozen in fine-tuning, so h must have room for the codes as they come
        hidden=256,
        text_layers=2,
        value_terms=0,
        attention="paper",
        code_gates=False,
        half_lives=False,
        queries=1,
        task_layers=2,
        time_unit_days=7.0,
        pretraining="paper",
        pretraining_epochs=10,
        pretraining_rate=1e-4,
        visits=32,
        pretrained_weights="trained",
        epochs=5,
        batch_size=16,
        loss="weighted",
        text_rate=0.0,
        attention_rate=1e-5,
        task_rate=1e-4,
        rates_for_steps=15_000,  # an epoch of the paper's 240,000 training patients
        anneal=False,
        weight_decay=0.0,
        regularisation="dropout",
        lasso=0.0,
        event_dropout=0.0,
        code_dropout=0.0,
    ),
}


def find_preset(name: str) -> RiskConfig:
    if name not in PRESETS:
        raise ChronotaleError(f"There is no preset named {name}. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name]
