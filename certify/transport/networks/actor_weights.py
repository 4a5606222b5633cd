"""The state of an rsl_rl actor, saved as `.npz`: `actor.0.weight` and so on, after any LSTM."""

from __future__ import annotations

import io
import re
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from certify import files
from certify.errors import FileError
from certify.report.wording import some

ASSUMPTION = "the weights are those of an rsl_rl actor with its default activation, ELU"

_LSTM = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")

#: What a memory held when it was saved. A run starts from zeros.
_SAVED_STATE = ("hidden_state", "cell_state")


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.inputs: list[Any] = []
        self.outputs: list[Any] = []

    def constant(self, values: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(values, f"weight{len(self.constants)}"))
        return str(self.constants[-1].name)

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output


def _port(name: str, *shape: int) -> Any:
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def as_onnx(path: Path) -> onnx.ModelProto:
    weights, graph, value = _arrays(path), _Graph(), "obs"
    layers = sorted(int(x[1]) for key in weights if (x := re.fullmatch(r"actor\.(\d+)\.bias", key)))
    memory = [f"memory.{name}_l0" for name in _LSTM if "memory.weight_ih_l0" in weights]
    used = [*memory, *(f"actor.{layer}.{part}" for layer in layers for part in ("weight", "bias"))]
    if strays := sorted(set(used).symmetric_difference(weights.keys() - set(_SAVED_STATE))):
        raise FileError(
            path,
            f"is not the state of an rsl_rl actor, because of {some(strays)}. Export the policy as"
            " ONNX or TorchScript.",
        )
    if not layers or any(weights[key].ndim != (2 if "weight" in key else 1) for key in used):
        raise FileError(path, "is not the state of an rsl_rl actor. Export the policy as ONNX.")
    graph.inputs.append(_port("obs", 1, weights[used[0]].shape[1]))
    graph.outputs.append(_port("actions", 1, len(weights[used[-1]])))
    if memory:
        value = _lstm(graph, [weights[key] for key in memory])
    for layer in layers:
        matrix, bias = (graph.constant(weights[f"actor.{layer}.{x}"]) for x in ("weight", "bias"))
        value = graph.add("Gemm", value, matrix, bias, transB=1)
        if layer != layers[-1]:
            value = graph.add("Elu", value)
    graph.nodes[-1].output[0] = "actions"
    made = helper.make_graph(graph.nodes, "actor", graph.inputs, graph.outputs, graph.constants)
    return helper.make_model(made, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def _arrays(path: Path) -> dict[str, NDArray[Any]]:
    data = io.BytesIO(files.read_bytes(path, files.MAX_ASSET_BYTES))
    try:
        with zipfile.ZipFile(data) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > files.MAX_ASSET_BYTES:
                raise FileError(path, "unpacks to more than the limit of 256 MB.")
        data.seek(0)
        with np.load(data) as arrays:
            return {key: np.asarray(arrays[key], dtype=np.float32) for key in arrays}
    except (zipfile.BadZipFile, ValueError) as error:
        raise FileError(path, "is not an archive of NumPy's arrays of numbers.") from error


def _lstm(graph: _Graph, weights: list[NDArray[Any]]) -> str:
    """PyTorch orders the gates as input, forget, cell, output. ONNX puts the output second."""
    width = weights[1].shape[1]
    order = np.arange(4 * width).reshape(4, width)[[0, 3, 1, 2]].ravel()
    seen, kept, *biases = (values.take(order, axis=0, mode="clip")[None] for values in weights)
    constants = [graph.constant(x) for x in (seen, kept, np.concatenate(biases, axis=1))]
    first_axis = graph.constant(np.array([0], dtype=np.int64))
    inputs = [graph.add("Unsqueeze", "obs", first_axis), *constants, "", "h_in", "c_in"]
    graph.nodes.append(helper.make_node("LSTM", inputs, ["", "h_out", "c_out"], hidden_size=width))
    graph.inputs += [_port(name, 1, 1, width) for name in ("h_in", "c_in")]
    graph.outputs += [_port(name, 1, 1, width) for name in ("h_out", "c_out")]
    return graph.add("Squeeze", "h_out", first_axis)
