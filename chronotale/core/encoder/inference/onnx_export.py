"""Writes a BERT as an int8 ONNX graph.

The graph is built here, not exported and then quantised, for two reasons. Its scales are fixed, so a
sentence's answer does not depend on what shares its batch, as it does with dynamic quantisation. And it
returns the attention weights, which ONNX Runtime's fused attention does not. Rows are of one length, so
there is no padding and no mask.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from chronotale.core.encoder.data.windows import Float32Array
from chronotale.core.encoder.inference.checkpoint import EncoderConfig
from chronotale.core.encoder.inference.features import LAST_LAYERS

RUNTIME = "com.microsoft"  # ONNX Runtime's own operators
FEATURE_TABLE = "embeddings.feature_embeddings.weight"  # a row for each set of word features
WEIGHT_STEPS = 63  # seven bits, because processors without VNNI overflow on eight


class _Graph:
    def __init__(
        self, weights: Mapping[str, Float32Array], config: EncoderConfig, heads: int, epsilon: float
    ) -> None:
        self.weights, self.config, self.heads, self.epsilon = weights, config, heads, epsilon
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        """Adds a node, and gives its output's name. An input that is no name is a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"{kind}{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def linears(self, x: str, *names: str) -> list[str]:
        """Linear layers that share an input, which is quantised once."""
        low, high = self.config.ranges[names[0]]
        step = np.float32((high - low) / 255)
        zero = np.uint8(np.clip(round(-low / step), 0, 255))
        quantised = self.op("QuantizeLinear", x, step, zero)
        outputs = []
        for name in names:
            weight, bias = self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]
            scales = np.abs(weight).max(0).clip(1e-8) / WEIGHT_STEPS
            steps = (weight / scales).round().astype(np.int8)
            inputs = (quantised, steps, step, scales, zero, "", bias)
            outputs.append(self.op("MatMulIntegerToFloat", *inputs, domain=RUNTIME))
        return outputs

    def add_and_norm(self, x: str, y: str, name: str) -> str:
        scale, shift = self.weights[f"{name}.LayerNorm.weight"], self.weights[f"{name}.LayerNorm.bias"]
        return self.op("LayerNormalization", self.op("Add", x, y), scale, shift, epsilon=self.epsilon)

    def embed(self, ids: str, features: str) -> str:
        words = self.op("Gather", self.weights["embeddings.word_embeddings.weight"], ids)
        described = self.op("Add", words, self.op("Gather", self.weights[FEATURE_TABLE], features))
        positions = self.weights["embeddings.position_embeddings.weight"]
        position_embeddings = self.op("Slice", positions, [0], self.op("Shape", ids, start=1))
        return self.add_and_norm(described, position_embeddings, "embeddings")

    def layer(self, x: str, name: str) -> tuple[str, str]:
        """The layer's output, [rows, tokens, width], and its attention, [rows, heads, tokens, tokens]."""
        projections = self.linears(
            x, *(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        q, k, v = (
            self.op("Transpose", self.op("Reshape", projection, [0, 0, self.heads, -1]), perm=order)
            for projection, order in zip(projections, ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3]), strict=True)
        )
        head_width = len(self.weights[f"{name}.attention.self.query.bias"]) // self.heads
        attention = self.op("Softmax", self.op("FusedMatMul", q, k, alpha=head_width**-0.5, domain=RUNTIME))
        mixed = self.op("Transpose", self.op("MatMul", attention, v), perm=[0, 2, 1, 3])
        [attended] = self.linears(self.op("Reshape", mixed, [0, 0, -1]), f"{name}.attention.output.dense")
        x = self.add_and_norm(x, attended, f"{name}.attention.output")
        [wide] = self.linears(x, f"{name}.intermediate.dense")
        [narrow] = self.linears(self.op("Gelu", wide, domain=RUNTIME), f"{name}.output.dense")
        return self.add_and_norm(x, narrow, f"{name}.output"), attention


def build_graph(
    weights: Mapping[str, Float32Array], config: EncoderConfig, *, layers: int, heads: int, epsilon: float
) -> ModelProto:
    """From `ids` and `features` to the last layers' states, last first, and then each layer's attention."""
    graph = _Graph(weights, config, heads, epsilon)
    inputs = ("ids", "features")
    x, states, attentions = graph.embed(*inputs), [], []
    for layer in range(layers):
        x, attention = graph.layer(x, f"encoder.layer.{layer}")
        states.append(x)
        attentions.append(attention)
    outputs = states[::-1][:LAST_LAYERS] + attentions
    return helper.make_model(
        helper.make_graph(
            graph.nodes,
            "encoder",
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["rows", "tokens"]) for name in inputs],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME, 1)],
        ir_version=8,
    )
