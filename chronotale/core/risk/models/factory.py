"""Builds the network that a config names: TALE-EHR or a neural baseline."""

from collections.abc import Sequence

from chronotale.core.risk.config import RiskConfig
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
    codes, text_width = codebook.embeddings.shape
    if config.network == "tale-ehr":
        return TaleEhr(config, text_width, outputs)
    network: Network = _NETWORKS[config.network](config, codes, outputs)
    return network
