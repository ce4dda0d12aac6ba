"""Builds the network that a config names: TALE-EHR or a neural baseline."""

from collections.abc import Sequence
from itertools import pairwise

from chronotale.core.risk.config import RiskConfig
from chronotale.core.risk.data.tasks import Task
from chronotale.core.risk.data.vocabulary import Codebook
from chronotale.core.risk.models.baselines.cehr_bert import CehrBert
from chronotale.core.risk.models.baselines.visits import Dipole, HiTaNet, Lstm, Retain, RetainEx
from chronotale.core.risk.models.model import TaleEhr
from chronotale.core.risk.models.network import Network

_NETWORKS = {
    "lstm": Lstm,
    "retain": Retain,
    "retainex": RetainEx,
    "dipole": Dipole,
    "hitanet": HiTaNet,
    "cehr-bert": CehrBert,
}


def new_network(config: RiskConfig, codebook: Codebook, outputs: Sequence[int]) -> Network:
    if config.network == "tale-ehr":
        return TaleEhr(config, codebook, outputs)
    network: Network = _NETWORKS[config.network](config, len(codebook.embeddings), outputs)
    return network


def network_for(tasks: Sequence[Task], config: RiskConfig, codebook: Codebook) -> Network:
    """It has two outputs for each horizon: the log hazards of the outcome and of death."""
    outputs = [2 * len(task.output_days) for task in tasks]
    if config.network != "tale-ehr":
        return new_network(config, codebook, outputs)
    middles = ([(start + end) / 2 for start, end in pairwise((0, *task.output_days))] for task in tasks)
    return TaleEhr(config, codebook, outputs, [[middle - own[0] for middle in own] for own in middles])
