"""Turn a DeBERTa-v3 entailment checkpoint into files that onnxruntime can run, without torch.

The graphs take one text at a time, so there is no padding, and no score depends on a batch.
The encoder is cut in two because screening needs only the lower half. Word vectors stay outside the graphs,
in a file that is mapped into memory: only the rows that are used are ever read.
"""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

Array = NDArray[Any]


class Checkpoint(msgspec.Struct, frozen=True):
    """The part of `config.json` that shapes the graph."""

    model_type: str
    id2label: dict[int, str]
    num_hidden_layers: int
    num_attention_heads: int
    layer_norm_eps: float = 1e-7
    position_buckets: int = 0
    share_att_key: bool = False
    position_biased_input: bool = True
    conv_kernel_size: int = 0

    @property
    def entailment(self) -> int | None:
        return next(
            (number for number, label in self.id2label.items() if label.lower() == "entailment"), None
        )

    @property
    def supported(self) -> bool:
        version_3 = self.share_att_key and not self.position_biased_input and not self.conv_kernel_size
        return self.model_type == "deberta-v2" and version_3 and self.position_buckets == 256


def build(source: Path, target: Path) -> None:
    checkpoint = msgspec.json.decode((source / "config.json").read_bytes(), type=Checkpoint)
    if not checkpoint.supported or checkpoint.entailment is None:
        raise ValueError("not DeBERTa-v3 with an `entailment` label")
    weights = load_file(source / "model.safetensors")
    np.save(target / "words.npy", weights.pop("deberta.embeddings.word_embeddings.weight"))
    weights = {name.removeprefix("deberta."): value.astype(np.float32) for name, value in weights.items()}
    half = checkpoint.num_hidden_layers // 2

    lower = _Graph(checkpoint, weights)
    hidden = lower.layers(lower.normalised("states", "embeddings.LayerNorm"), range(half))
    lower.save(hidden, target / "lower.onnx")

    upper = _Graph(checkpoint, weights)
    hidden = upper.layers("states", range(half, checkpoint.num_hidden_layers))
    upper.save(upper.entailment(hidden), target / "upper.onnx")


class _Graph:
    """Each method adds nodes, and gives the name of their output."""

    def __init__(self, checkpoint: Checkpoint, weights: Mapping[str, Array]) -> None:
        self._checkpoint, self._weights = checkpoint, weights
        self._nodes: list[Any] = []
        self._constants: list[TensorProto] = []
        positions = weights["encoder.rel_embeddings.weight"]
        centred = positions - positions.mean(1, keepdims=True)
        scaled = centred / np.sqrt(centred.var(1, keepdims=True) + checkpoint.layer_norm_eps)
        gain, bias = self._pair("encoder.LayerNorm")
        self._positions = scaled * gain + bias

    def layers(self, states: str, numbers: range) -> str:
        for layer in (f"encoder.layer.{number}" for number in numbers):
            attended = self._attention(states, f"{layer}.attention.self")
            states = self._residual(attended, states, f"{layer}.attention.output")
            widened = self._int8(states, *self._pair(f"{layer}.intermediate.dense"))
            states = self._residual(self._node("Gelu", widened), states, f"{layer}.output")
        return states

    def normalised(self, states: str, name: str) -> str:
        return self._node(
            "LayerNormalization", states, *self._pair(name), epsilon=self._checkpoint.layer_norm_eps
        )

    def entailment(self, states: str) -> str:
        """The log-odds of entailment against all the other labels."""
        first = self._node("Gather", states, np.array([0]))
        pooled = self._node("Gelu", self._node("Gemm", first, *self._pair("pooler.dense"), transB=1))
        logits = self._node("Gemm", pooled, *self._pair("classifier"), transB=1)
        others = [label for label in self._checkpoint.id2label if label != self._checkpoint.entailment]
        against = self._node("ReduceLogSumExp", self._node("Gather", logits, np.array(others), axis=1))
        return self._node(
            "Sub", self._node("Gather", logits, np.array(self._checkpoint.entailment), axis=1), against
        )

    def save(self, output: str, path: Path) -> None:
        inputs = [
            helper.make_tensor_value_info("states", TensorProto.FLOAT, ["tokens", self._positions.shape[1]]),
            helper.make_tensor_value_info("distances", TensorProto.INT64, ["tokens", "tokens"]),
            *(helper.make_tensor_value_info(name, TensorProto.INT64, [1]) for name in ("first", "stop")),
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, path.stem, inputs, outputs, self._constants)
        opsets = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString())

    def _attention(self, states: str, name: str) -> str:
        """Content to content, content to position and position to content, summed."""
        heads, width = self._checkpoint.num_attention_heads, self._positions.shape[1]
        scale = 1 / math.sqrt(3 * width / heads)
        query = [part * scale for part in self._pair(f"{name}.query_proj")]
        key, value = self._pair(f"{name}.key_proj"), self._pair(f"{name}.value_proj")
        projected = self._int8(states, *map(np.concatenate, zip(query, key, value, strict=True)))
        split = self._node("Reshape", projected, np.array([0, 3, heads, -1]))
        split = self._node("Transpose", split, perm=[1, 2, 0, 3])
        queries, keys, values = (self._node("Gather", split, np.array(part)) for part in range(3))

        # onnxruntime merges these repeated nodes across the layers.
        distances = self._node("Expand", "distances", np.array([heads, 1, 1]))
        scores = self._node(
            "Sum",
            self._node("MatMul", queries, self._swapped(keys)),
            self._by_distance(queries, *key, distances),
            self._swapped(self._by_distance(keys, query[0], query[1], self._swapped(distances))),
        )
        mixed = self._node("MatMul", self._node("Softmax", scores), values)
        return self._node("Reshape", self._node("Transpose", mixed, perm=[1, 0, 2]), np.array([0, -1]))

    def _by_distance(self, content: str, weight: Array, bias: Array, distances: str) -> str:
        """Only the distances from `first` to `stop` occur in the text, so only those are multiplied."""
        projected = (self._positions @ weight.T + bias).T
        table = projected.reshape(self._checkpoint.num_attention_heads, -1, len(self._positions))
        used = self._node("Slice", table, "first", "stop", np.array([2]))
        return self._node("GatherElements", self._node("MatMul", content, used), distances, axis=2)

    def _residual(self, change: str, states: str, name: str) -> str:
        summed = self._node("Add", self._int8(change, *self._pair(f"{name}.dense")), states)
        return self.normalised(summed, f"{name}.LayerNorm")

    def _int8(self, states: str, weight: Array, bias: Array) -> str:
        scales = np.maximum(np.abs(weight).max(1), 1e-12) / 127
        rounded = np.round(weight.T / scales).astype(np.int8)
        zeros = np.zeros(len(scales), np.int8)
        return self._node(
            "DynamicQuantizeMatMul", states, rounded, scales, zeros, bias, domain="com.microsoft"
        )

    def _swapped(self, matrices: str) -> str:
        return self._node("Transpose", matrices, perm=[0, 2, 1])

    def _pair(self, name: str) -> tuple[Array, Array]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]

    def _node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, value: Array) -> str:
        self._constants.append(numpy_helper.from_array(value, f"c{len(self._constants)}"))
        return self._constants[-1].name
