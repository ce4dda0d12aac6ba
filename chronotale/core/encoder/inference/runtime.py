"""Where the encoder runs: int8 in ONNX Runtime on a CPU, or torch on a GPU."""

import os
from collections.abc import Sequence
from contextlib import suppress
from ctypes import CDLL
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from chronotale.core.encoder.data.windows import Float32Array, Ints
from chronotale.core.encoder.inference.checkpoint import EncoderConfig, checksum
from chronotale.core.encoder.inference.forward_pass import Runtime
from chronotale.core.errors import ChronotaleError

GRAPH_VERSION = 3  # raise it when onnx_export.py or the tokenizer changes, so that caches are rebuilt


def open_runtime(folder: Path, device: str) -> Runtime:
    if device not in ("auto", "cpu", "cuda"):
        raise ChronotaleError(f"There is no device {device!r}. Choose auto, cpu or cuda.")
    if device != "cpu" and _has_gpu():
        from chronotale.core.encoder.inference.network import TorchRuntime, load_network

        tokenizer, bert = load_network(folder)
        return TorchRuntime(tokenizer, bert.cuda())
    if device == "cuda":
        raise ChronotaleError("torch finds no CUDA GPU here. Use the device cpu.")
    return OnnxRuntime(folder)


def _has_gpu() -> bool:
    """Asks for the driver first, since importing torch takes longer than tagging many notes."""
    try:
        CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


class OnnxRuntime:
    """The int8 graph and its tokenizer are one file in the user's cache, built on first use."""

    batch = 256  # more would spill out of the processor's cache

    def __init__(self, folder: Path) -> None:
        config = EncoderConfig.read(folder)
        layers = checksum(replace(config, classifier_sha256=None).as_json().encode())
        name = f"encoder-{GRAPH_VERSION}-{layers[:16]}.onnx"
        cached = Path(os.environ.get("CHRONOTALE_CACHE") or user_cache_path("chronotale")) / name
        try:
            self._session = _session(cached.read_bytes())
        except Exception:  # absent, or damaged in a way for which ONNX Runtime has a type of its own
            model = _build(folder, config)
            with suppress(OSError):  # without a cache it is only slower to start
                _write_whole(cached, model)
            self._session = _session(model)
        metadata = self._session.get_modelmeta().custom_metadata_map
        self.tokenizer, self.width = Tokenizer.from_str(metadata["tokenizer"]), int(metadata["width"])

    def run(self, ids: Ints, features: Ints) -> tuple[Sequence[Float32Array], Sequence[Float32Array]]:
        outputs = self._session.run(None, {"ids": ids, "features": features})
        return [out for out in outputs if out.ndim == 3], [out for out in outputs if out.ndim == 4]


def _session(model: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The graph is fused already, and the runtime's own fusion of Add with LayerNorm is slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it plans for each shape, and ours seldom repeat
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdecimal() else min(4, os.cpu_count() or 1)
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _build(folder: Path, config: EncoderConfig) -> bytes:
    from chronotale.core.encoder.inference.network import feature_embeddings, load_network
    from chronotale.core.encoder.inference.onnx_export import FEATURE_TABLE, build_graph

    tokenizer, bert = load_network(folder)
    weights = {name: tensor.numpy() for name, tensor in bert.state_dict().items()}
    weights[FEATURE_TABLE] = feature_embeddings(bert).table().detach().numpy()
    shape = bert.config
    model = build_graph(
        weights,
        config,
        layers=shape.num_hidden_layers,
        heads=shape.num_attention_heads,
        epsilon=shape.layer_norm_eps,
    )
    model.metadata_props.add(key="tokenizer", value=tokenizer.to_str())
    model.metadata_props.add(key="width", value=str(shape.hidden_size))
    return bytes(model.SerializeToString())


def _write_whole(path: Path, content: bytes) -> None:
    """Workers that start together each write their own copy, and no one sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch, path.name)
        draft.write_bytes(content)
        draft.replace(path)
