"""The encoder as a torch module: slimmed for training, saved to its folder and loaded from it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from typing import cast

import torch
from safetensors.torch import load, save
from tokenizers import Regex, Tokenizer, normalizers, processors
from torch import Tensor, nn
from transformers import PreTrainedModel

from chronotale.core.encoder.data.windows import Float32Array, Ints, Window
from chronotale.core.encoder.data.word_features import WordFeature
from chronotale.core.encoder.inference.checkpoint import LAYERS, EncoderConfig, checksum, read_checked
from chronotale.core.encoder.inference.features import LAST_LAYERS
from chronotale.core.errors import ChronotaleError
from chronotale.core.pretrained import load_pretrained

# Of each layer. The keys and the values read what the queries read.
MEASURED_INPUTS = ("attention.self.query", "attention.output.dense", "intermediate.dense", "output.dense")
_FEATURES = "features"  # their name in the file of the layers


class FeatureEmbeddings(nn.Module):
    """Takes the place of BERT's segment embeddings, and adds to the first a vector for each word feature.

    The vectors start at zero, where the model is the pretrained one.
    """

    segment: Tensor

    def __init__(self, segment: Tensor) -> None:
        super().__init__()
        self.register_buffer("segment", segment.detach())
        self.weight = nn.Parameter(torch.zeros(len(WordFeature), len(segment)))

    def forward(self, features: Tensor) -> Tensor:
        bits = (features[..., None] >> torch.arange(len(self.weight), device=features.device)) & 1
        return self.segment + bits.to(self.weight.dtype) @ self.weight

    def table(self) -> Tensor:
        """The embedding of every set of features."""
        return self.forward(torch.arange(2 ** len(self.weight)))


def feature_embeddings(bert: PreTrainedModel) -> FeatureEmbeddings:
    return cast(FeatureEmbeddings, bert.get_submodule("embeddings.token_type_embeddings"))


def best_device() -> str:
    return "cuda" if torch.cuda.is_available() else "cpu"


def load_base(name: str) -> tuple[Tokenizer, PreTrainedModel]:
    wrapper, bert = load_pretrained(name, attention="eager")
    if bert.config.model_type != "bert":
        raise ChronotaleError(
            f"{name} is a {bert.config.model_type} model, and the encoder needs a BERT. "
            "MiniLM, bert-base and Bio_ClinicalBERT are."
        )
    tokenizer: Tokenizer = wrapper.backend_tokenizer
    tokenizer.no_padding()
    tokenizer.no_truncation()
    segments = bert.get_parameter("embeddings.token_type_embeddings.weight")
    bert.set_submodule("embeddings.token_type_embeddings", FeatureEmbeddings(segments[0]))
    return tokenizer, bert


def shorten(tokenizer: Tokenizer) -> None:
    """Drops [SEP] and the last full stop, which tell a tuned model nothing and are a tenth of a note."""
    opening = ("[CLS]", tokenizer.token_to_id("[CLS]"))
    tokenizer.post_processor = processors.TemplateProcessing(single="[CLS] $A", special_tokens=[opening])
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(Regex(r"\.\z"), ""), tokenizer.normalizer]
    )


def slim(bert: PreTrainedModel, neurons: int, sample: Sequence[Window]) -> None:
    """Keeps, in each layer, the feed-forward neurons that matter most on the sample.

    What the other neurons added to the output is made up by least squares from those that stay.
    """
    if neurons >= bert.config.intermediate_size:
        return
    names = [f"encoder.layer.{layer}.output.dense" for layer in range(len(_layers(bert)))]
    for name, active in _inputs(bert, names, sample).items():
        up, down = _linear(bert, name.replace("output", "intermediate")), _linear(bert, name)
        with torch.no_grad():
            kept = (active.std(0) * down.weight.norm(dim=0)).topk(neurons).indices.sort().values
            known = torch.cat([active[:, kept], torch.ones_like(active[:, :1])], 1).double()
            start = torch.cat([down.weight[:, kept].T, down.bias[None]]).double()
            ridge = torch.eye(neurons + 1, device=known.device)
            missing = down(active).double() - known @ start
            fitted = (start + torch.linalg.solve(known.T @ known + ridge, known.T @ missing)).float()
            _replace(up, up.weight[kept], up.bias[kept])
            _replace(down, fitted[:-1].T, fitted[-1])
    bert.config.intermediate_size = neurons


def save_network(
    bert: PreTrainedModel, base: str, sample: Sequence[Window], folder: Path, *, shortened: bool
) -> EncoderConfig:
    names = [f"encoder.layer.{n}.{part}" for n in range(len(_layers(bert))) for part in MEASURED_INPUTS]
    # A few tokens reach far beyond the rest, and would leave int8 few steps for the others.
    ranges = {
        name: [round(float(seen.amin(1).quantile(0.002)), 3), round(float(seen.amax(1).quantile(0.998)), 3)]
        for name, seen in _inputs(bert, names, sample).items()
    }
    trained = _layers(bert).state_dict() | {_FEATURES: feature_embeddings(bert).weight.detach()}
    layers = save({name: weights.half().cpu() for name, weights in trained.items()})
    config = EncoderConfig(
        base=str(Path(base).resolve()) if Path(base).is_dir() else base,
        embeddings_sha256=_embeddings_checksum(bert),
        layers_sha256=checksum(layers),
        neurons=bert.config.intermediate_size,
        ranges=ranges,
        shortened=shortened,
    )
    (folder / LAYERS).write_bytes(layers)
    config.write(folder)
    return config


def load_network(folder: Path) -> tuple[Tokenizer, PreTrainedModel]:
    config = EncoderConfig.read(folder)
    layers = read_checked(folder / LAYERS, config.layers_sha256)
    tokenizer, bert = load_base(config.base)
    if _embeddings_checksum(bert) != config.embeddings_sha256:
        raise ChronotaleError(
            f"{config.base} is not the model that the encoder in {folder} was trained from. "
            "Restore that model, or train the encoder again."
        )
    if config.shortened:
        shorten(tokenizer)
    bert.config.intermediate_size = config.neurons
    bert.encoder = type(bert.encoder)(bert.config)
    trained = load(layers)
    if _FEATURES in trained:  # an encoder of format 1 reads none
        feature_embeddings(bert).weight.data = trained.pop(_FEATURES).float()
    _layers(bert).load_state_dict(trained)
    return tokenizer, bert.eval()


class TorchRuntime:
    """Runs the encoder in fp32, on a GPU as a rule."""

    batch = 16_384

    def __init__(self, tokenizer: Tokenizer, bert: PreTrainedModel) -> None:
        self.tokenizer, self._bert = tokenizer, bert
        self.width: int = bert.config.hidden_size

    @torch.inference_mode()
    def run(self, ids: Ints, features: Ints) -> tuple[Sequence[Float32Array], Sequence[Float32Array]]:
        result = self._bert(
            input_ids=torch.from_numpy(ids).to(self._bert.device),
            token_type_ids=torch.from_numpy(features).to(self._bert.device),
            output_hidden_states=True,
            output_attentions=True,
        )
        states = result.hidden_states[:0:-1][:LAST_LAYERS]
        return [layer.cpu().numpy() for layer in states], [layer.cpu().numpy() for layer in result.attentions]


def _layers(bert: PreTrainedModel) -> nn.ModuleList:
    return cast(nn.ModuleList, bert.get_submodule("encoder.layer"))


def _linear(bert: PreTrainedModel, name: str) -> nn.Linear:
    return cast(nn.Linear, bert.get_submodule(name))


def _replace(linear: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.clone())
    linear.out_features, linear.in_features = weight.shape


def _embeddings_checksum(bert: PreTrainedModel) -> str:
    weights = bert.get_parameter("embeddings.word_embeddings.weight")
    return checksum(weights.detach().cpu().numpy().tobytes())


@torch.no_grad()
def _inputs(bert: PreTrainedModel, names: Sequence[str], sample: Sequence[Window]) -> dict[str, Tensor]:
    """What enters each named module, as [tokens of the sample, width]."""
    seen: dict[str, list[Tensor]] = {name: [] for name in names}
    with _recording(bert, seen):
        for _, batch in groupby(sorted(sample, key=_length), key=_length):
            inputs = torch.tensor([(window.ids, window.features) for window in batch], device=bert.device)
            bert(input_ids=inputs[:, 0], token_type_ids=inputs[:, 1])
    return {name: torch.cat(inputs) for name, inputs in seen.items()}


def _length(window: Window) -> int:
    return len(window.ids)


@contextmanager
def _recording(bert: PreTrainedModel, seen: dict[str, list[Tensor]]) -> Iterator[None]:
    hooks = [
        bert.get_submodule(name).register_forward_pre_hook(
            lambda _, arguments, inputs=inputs: inputs.append(arguments[0].flatten(0, 1))
        )
        for name, inputs in seen.items()
    ]
    yield
    for hook in hooks:
        hook.remove()
