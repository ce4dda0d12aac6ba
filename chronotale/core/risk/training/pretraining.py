"""Learns from records without labels, and gives what it learned to the networks of a later task."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

from torch import Tensor, nn

from chronotale.core.risk import stored
from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.code_embeddings import Embed
from chronotale.core.risk.data.cohort import CohortPatient
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.model import NextVisitHead, TaleEhr
from chronotale.core.risk.models.network import Rate
from chronotale.core.risk.runtime import Run, seeded
from chronotale.core.risk.training.forecasting import ForecastHead, forecast_examples, forecast_loss
from chronotale.core.risk.training.loop import Loss, optimise
from chronotale.core.risk.training.next_visits import first_logits, next_visit_loss, visit_examples

_TRAINED_RATE = 0.35  # of the usual rates, at which forecasting's weights would soon be lost
_PROBE_RATE = 0.5  # of `task_rate`, for the layers that learn when the rest is frozen


@dataclass(frozen=True, slots=True)
class Pretrained:
    """The event encoder, one attention and, after forecasting, the first layer of a readout."""

    config: RiskConfig
    codebook: Codebook
    weights: dict[str, Tensor]

    def dump(self) -> tuple[str, bytes]:
        return stored.dump(stored.Parts(self.config, self.codebook, self.weights, (), {}))

    @classmethod
    def load(cls, settings_json: str, weights: bytes, embed: Embed | None = None) -> Self:
        return cls(*stored.load(settings_json, weights, embed)[:3])

    def start(self, network: TaleEhr, config: RiskConfig) -> list[Rate]:
        """Sets the network's weights, each task's alike, and returns its rates for fine-tuning."""
        shared = {"events": network.events, "pairs": network.pairs}
        for attention, head in zip(network.attention_of, network.heads, strict=True):
            own = {"attention": attention, "readout.history": head.history, "readout.person": head.person}
            for part, module in (shared | own).items():
                prefix = f"{part}."
                weights = {n.removeprefix(prefix): w for n, w in self.weights.items() if n.startswith(prefix)}
                if module is not None and weights:
                    module.load_state_dict(weights)
        if config.pretrained_weights == "trained":
            slower = _TRAINED_RATE if config.pretraining == "forecast" else 1
            return network.rates(
                replace(config, text_rate=config.text_rate * slower, task_rate=config.task_rate * slower)
            )
        layers = [layer for head in network.heads for layer in head.children() if layer is not head.history]
        for head in network.heads:
            nn.init.zeros_(head.layers[-1].get_parameter("weight"))
        return [Rate(network, 0), *(Rate(layer, config.task_rate * _PROBE_RATE) for layer in layers)]


def pretrain(
    patients: Sequence[CohortPatient], codebook: Codebook, config: RiskConfig, epochs: int, run: Run
) -> Pretrained | None:
    """Gives nothing if no record is long enough to have a future."""
    make_examples = visit_examples if config.pretraining == "paper" else forecast_examples
    if not (examples := make_examples(patients, codebook, config, run)):
        return None
    # A raised rate would saturate the paper's softmax, which fine-tuning leaves frozen.
    own = replace(config.with_lighter_dropout(), rates_for_steps=0)
    with seeded(config.seed):
        model, codes = TaleEhr(own, codebook, []).to(run.device), len(codebook.embeddings)
        head: NextVisitHead | ForecastHead
        loss: Loss
        if config.pretraining == "paper":
            head = NextVisitHead(own, codes).to(run.device)
            head.f.start_at(first_logits(examples, codes))
            loss = partial(next_visit_loss, model, head, config)
        else:
            head = ForecastHead(own, codebook).to(run.device)
            loss = partial(forecast_loss, model, head, config)
        shared = nn.ModuleDict({"events": model.events} | ({"pairs": model.pairs} if model.pairs else {}))
        rates = [Rate(shared, config.pretraining_rate), Rate(head, config.pretraining_rate)]
        optimise(rates, loss, examples, own, run, stage="Pre-training", epochs=epochs)
    kept = ("events.", "pairs.", "attention.", "readout.history.", "readout.person.")
    weights = shared.state_dict() | head.state_dict()
    return Pretrained(
        config, codebook, {name: each for name, each in weights.items() if name.startswith(kept)}
    )
