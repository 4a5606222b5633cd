"""Run an ONNX policy. A memory is an input that one of the outputs feeds on the next step."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from certify import files
from certify.errors import FileError, UnknownNameError, needing
from certify.transport.networks import Act
from certify.transport.policy_layout import PolicyLayout

with needing("onnx"):
    import onnx
    import onnxruntime
    from google.protobuf.message import DecodeError
    from onnx import external_data_helper, helper
    from onnxruntime.capi import onnxruntime_pybind11_state as runtime

#: What an unusable network raises.
FAULTS = (
    runtime.Fail,
    runtime.InvalidArgument,
    runtime.InvalidGraph,
    runtime.InvalidProtobuf,
    runtime.NotImplemented,
    runtime.RuntimeException,
    ValueError,
)


def load(path: Path) -> OnnxNetwork:
    if path.suffix.lower() == ".npz":
        from certify.transport.networks import actor_weights

        return OnnxNetwork(actor_weights.as_onnx(path), [path], (actor_weights.ASSUMPTION,))
    try:
        model = onnx.load_from_string(files.read_bytes(path, files.MAX_ASSET_BYTES))
    except DecodeError as error:
        raise FileError(path, "is not a policy in ONNX.") from error
    return OnnxNetwork(model, [path, *_take_in_weights(model, path)])


def nodes_of(graph: Any) -> Iterator[Any]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from nodes_of(attribute.g)


def _take_in_weights(model: onnx.ModelProto, path: Path) -> list[Path]:
    """Load the weights that lie in other files, and return those files."""
    constants = [attribute.t for node in nodes_of(model.graph) for attribute in node.attribute]
    names = {
        entry.value
        for tensor in (*model.graph.initializer, *constants)
        for entry in tensor.external_data
        if entry.key == "location"
    }
    for name in sorted(names):
        if not (path.parent / name).is_file():
            raise FileError(path, f"keeps its weights in {name}. Put that file beside it.")
    try:
        external_data_helper.load_external_data_for_model(model, str(path.parent.resolve()))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise FileError(path, f"its weights cannot be read: {last_line(error)}") from error
    return [path.parent / name for name in sorted(names)]


def last_line(error: Exception) -> str:
    return " ".join(str(error).split())[-200:]


def shape_of(port: Any) -> list[int]:
    """A size that the file leaves open, by a name or as -1, is taken as 1."""
    return [max(dimension.dim_value, 1) for dimension in port.type.tensor_type.shape.dim]


def width_of(port: Any) -> int | None:
    """How many entries one sample has, if the file says."""
    dimensions = port.type.tensor_type.shape.dim
    if not dimensions or dimensions[-1].dim_value < 1:
        return None
    return int(np.prod(shape_of(port)[1:] or shape_of(port)))


def zeros_for(port: Any) -> NDArray[Any]:
    return np.zeros(
        shape_of(port), helper.tensor_dtype_to_np_dtype(port.type.tensor_type.elem_type)
    )


class OnnxNetwork:
    """`model` holds all its weights. `inputs` leaves out those that are weights too."""

    def __init__(
        self, model: onnx.ModelProto, paths: list[Path], notes: tuple[str, ...] = ()
    ) -> None:
        self.model, self.paths, self.notes = model, paths, notes
        self.metadata = {entry.key: entry.value for entry in model.metadata_props}
        options = onnxruntime.SessionOptions()
        options.log_severity_level, options.intra_op_num_threads = 4, 1
        try:
            self.session = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"]
            )
        except FAULTS as error:
            raise FileError(paths[0], f"is not a policy in ONNX: {last_line(error)}") from error
        needed = {port.name for port in self.session.get_inputs()}
        self.inputs = [port for port in model.graph.input if port.name in needed]
        self.outputs = list(model.graph.output)

    def ports(self, layout: PolicyLayout) -> tuple[Any, Any]:
        """The observation's and the action's: those that the layout names, or else the first."""
        return _chosen(self.inputs, layout.input, "input"), _chosen(
            self.outputs, layout.output, "output"
        )

    def memory(self, layout: PolicyLayout) -> dict[str, str]:
        """For each input that is a memory, the output that feeds it."""
        observed, action = self.ports(layout)
        free = [port for port in self.outputs if port.name not in (action.name, *layout.ports)]
        found = {}
        for port in self.inputs:
            alike = [other for other in free if shape_of(other) == shape_of(port)]
            if port.name in (observed.name, *layout.ports) or not alike:
                continue
            namesakes = [other for other in alike if _stem(other.name) == _stem(port.name)]
            found[port.name] = (namesakes or alike)[0].name
            free = [other for other in free if other.name != found[port.name]]
        return found

    def run(self, outputs: list[str] | None, feed: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        try:
            results: list[NDArray[Any]] = self.session.run(outputs, feed)
        except FAULTS as error:
            raise FileError(self.paths[0], f"cannot be run: {last_line(error)}") from error
        return results

    def start(self, layout: PolicyLayout) -> Act:
        (observed, action), memory = self.ports(layout), self.memory(layout)
        for port in self.inputs:
            if port.name not in (observed.name, *memory):
                raise FileError(
                    self.paths[0],
                    f"has the input {port.name!r}, which is neither the observation nor a memory."
                    ' If it is the observation, say so in a --config file: {"input": "NAME"}.',
                )
        return _Bound(self, observed, action.name, memory)

    def sizes(self, layout: PolicyLayout, observed: int) -> tuple[int, int]:
        takes, gives = (width_of(port) for port in self.ports(layout))
        takes = takes or observed
        return takes, gives or len(self.start(layout)(np.zeros(takes, dtype=np.float32)))


class _Bound:
    """Calls a session on arrays that stay in place, which is faster than handing them over."""

    def __init__(
        self, network: OnnxNetwork, observed: Any, action: str, memory: dict[str, str]
    ) -> None:
        self._network, self._observed, self._memory = network, observed, memory
        self._wanted = [action, *memory.values()]
        self._binding: Any = None

    def __call__(self, observation: NDArray[Any]) -> NDArray[Any]:
        try:
            if self._binding is None:
                self._bind(len(observation))
            self._seen[:] = observation
            self._network.session.run_with_iobinding(self._binding)
        except (*FAULTS, RuntimeError) as error:
            raise FileError(self._network.paths[0], f"cannot be run: {last_line(error)}") from error
        for kept, new in self._feedback:
            kept[...] = new
        return self._action

    def _bind(self, size: int) -> None:
        """One plain run shows the outputs' shapes. Each row of a batch gets the observation."""
        feed = {port.name: zeros_for(port) for port in self._network.inputs}
        blank = feed[self._observed.name]
        if width_of(self._observed) is None:
            shape = blank.shape[:-1] if blank.ndim else (1,)
            blank = feed[self._observed.name] = np.zeros((*shape, size), blank.dtype)
        results = dict(zip(self._wanted, self._network.run(self._wanted, feed), strict=True))
        self._binding, self._arrays = self._network.session.io_binding(), (feed, results)
        for arrays, bind in (
            (feed, self._binding.bind_input),
            (results, self._binding.bind_output),
        ):
            for name, array in arrays.items():
                bind(name, "cpu", 0, array.dtype, array.shape, array.ctypes.data)
        batch = len(blank) if blank.ndim > 1 else 1
        self._seen = blank.reshape(batch, -1)
        self._action: NDArray[Any] = results[self._wanted[0]].reshape(batch, -1)[0]
        self._feedback = [(feed[name], results[output]) for name, output in self._memory.items()]


def _chosen(ports: Sequence[Any], name: str | None, role: str) -> Any:
    names = [port.name for port in ports]
    if (name is not None and name not in names) or not names:
        raise UnknownNameError(f"{role} named", name or "", names)
    return ports[0 if name is None else names.index(name)]


def _stem(name: str) -> str:
    """`h_in`, `h_out` and `next_h` all give `h`."""
    words = re.split(r"[_.\W]+", name.lower())
    return "".join(x for x in words if x not in ("in", "out", "input", "output", "next", "new"))
