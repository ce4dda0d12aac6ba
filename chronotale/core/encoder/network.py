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

from chronotale.core.encoder.folder import CONFIG, LAYERS, Config, checksum
from chronotale.core.encoder.windows import Floats, Ints, Window
from chronotale.core.errors import ChronotaleError
from chronotale.core.pretrained import load_pretrained

# Of each layer. The keys and the values read what the queries read.
MEASURED_INPUTS = ("attention.self.query", "attention.output.dense", "intermediate.dense", "output.dense")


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
    return tokenizer, bert


def shorten(tokenizer: Tokenizer) -> None:
    """Drops [SEP] and the last full stop, which tell a tuned model nothing and are a tenth of a note."""
    opening = ("[CLS]", tokenizer.token_to_id("[CLS]"))
    tokenizer.post_processor = processors.TemplateProcessing(single="[CLS] $A", special_tokens=[opening])
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Replace(Regex(r"\.\z"), ""), tokenizer.normalizer]
    )


def slim(bert: PreTrainedModel, layers: int, neurons: int, sample: Sequence[Window]) -> None:
    """Keeps the lowest layers, and in each the feed-forward neurons that matter most on the sample.

    What the other neurons added to the output is made up by least squares from those that stay.
    """
    bert.encoder.layer = _layers(bert)[:layers]  # type: ignore[union-attr]
    bert.config.num_hidden_layers = len(_layers(bert))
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


def save_network(bert: PreTrainedModel, base: str, sample: Sequence[Window], folder: Path) -> None:
    names = [f"encoder.layer.{n}.{part}" for n in range(len(_layers(bert))) for part in MEASURED_INPUTS]
    # A few tokens reach far beyond the rest, and would leave int8 few steps for the others.
    ranges = {
        name: [round(float(seen.amin(1).quantile(0.002)), 3), round(float(seen.amax(1).quantile(0.998)), 3)]
        for name, seen in _inputs(bert, names, sample).items()
    }
    layers = save({name: weights.half().cpu() for name, weights in _layers(bert).state_dict().items()})
    config = Config(
        base=base,
        embeddings_sha256=_embeddings_checksum(bert),
        layers_sha256=checksum(layers),
        layers=len(_layers(bert)),
        neurons=bert.config.intermediate_size,
        ranges=ranges,
    )
    (folder / LAYERS).write_bytes(layers)
    (folder / CONFIG).write_text(config.as_json(), "utf-8")


def load_network(folder: Path) -> tuple[Tokenizer, PreTrainedModel]:
    config = Config.read(folder)
    layers = (folder / LAYERS).read_bytes()
    if checksum(layers) != config.layers_sha256:
        raise ChronotaleError(f"{folder / LAYERS} is damaged. Copy it again, or train the encoder again.")
    tokenizer, bert = load_base(config.base)
    if _embeddings_checksum(bert) != config.embeddings_sha256:
        raise ChronotaleError(
            f"{config.base} is not the model that the encoder in {folder} was trained from. "
            "Restore that model, or train the encoder again."
        )
    shorten(tokenizer)
    bert.config.num_hidden_layers, bert.config.intermediate_size = config.layers, config.neurons
    bert.encoder = type(bert.encoder)(bert.config)
    _layers(bert).load_state_dict(load(layers))
    return tokenizer, bert.eval()


class TorchRuntime:
    """Runs the encoder in fp32, on a GPU as a rule."""

    batch = 16_384

    def __init__(self, folder: Path, device: str) -> None:
        self.tokenizer, bert = load_network(folder)
        self._bert = bert.to(device)  # type: ignore[arg-type]

    @torch.inference_mode()
    def run(self, ids: Ints) -> tuple[Floats, Sequence[Floats]]:
        result = self._bert(input_ids=torch.from_numpy(ids).to(self._bert.device), output_attentions=True)
        return result.last_hidden_state.cpu().numpy(), [layer.cpu().numpy() for layer in result.attentions]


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
        for _, batch in groupby(sorted((window.ids for window in sample), key=len), key=len):
            bert(input_ids=torch.tensor(list(batch), device=bert.device))
    return {name: torch.cat(inputs) for name, inputs in seen.items()}


@contextmanager
def _recording(bert: PreTrainedModel, seen: dict[str, list[Tensor]]) -> Iterator[None]:
    hooks = [
        bert.get_submodule(name).register_forward_pre_hook(
            lambda _, arguments, inputs=inputs: inputs.append(arguments[0].flatten(0, 1))  # type: ignore[misc]
        )
        for name, inputs in seen.items()
    ]
    yield
    for hook in hooks:
        hook.remove()
