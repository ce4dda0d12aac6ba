"""What TALE-EHR is measured against, on the same samples."""

from collections.abc import Sequence

from chronotale.core.risk.baselines.cehr_bert import CehrBert
from chronotale.core.risk.baselines.visits import Dipole, HiTaNet, Lstm, Retain, RetainEx
from chronotale.core.risk.config import Config
from chronotale.core.risk.model import TaleEhr
from chronotale.core.risk.network import Network
from chronotale.core.risk.vocabulary import Codebook

__all__ = ["CehrBert", "new_network"]

_NETWORKS = {
    "lstm": Lstm,
    "retain": Retain,
    "retainex": RetainEx,
    "dipole": Dipole,
    "hitanet": HiTaNet,
    "cehr-bert": CehrBert,
}


def new_network(config: Config, codebook: Codebook, outputs: Sequence[int]) -> Network:
    codes, text_width = codebook.embeddings.shape
    if config.network == "tale-ehr":
        return TaleEhr(config, text_width, outputs)
    network: Network = _NETWORKS[config.network](config, codes, outputs)
    return network
