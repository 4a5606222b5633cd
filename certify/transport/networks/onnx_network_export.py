"""Put changes before and after an ONNX graph. The result is one file, with all its weights."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from certify.errors import FileError, UnknownNameError
from certify.transport.layout import Change
from certify.transport.networks.onnx_network import OnnxNetwork, nodes_of, shape_of, zeros_for
from certify.transport.networks.ports import SAMPLES, Plan, Wrapped, gap_between, is_identity
from certify.transport.policy_layout import PolicyLayout


def ports_of(network: OnnxNetwork) -> dict[str, int]:
    """The size of each input and output along its last axis."""
    return {port.name: (shape_of(port) or [1])[-1] for port in (*network.inputs, *network.outputs)}


def wrapped(network: OnnxNetwork, layout: PolicyLayout, plan: Plan) -> tuple[Wrapped, OnnxNetwork]:
    changes = _changes(network, layout, plan)
    model = onnx.ModelProto()
    model.CopyFrom(network.model)
    _wrap(model.graph, changes)
    metadata = plan.annotations.carried(network.metadata)
    del model.metadata_props[:]
    for key, value in metadata.items():
        model.metadata_props.add(key=key, value=value)
    exported = OnnxNetwork(model, [plan.policy])
    main = [port.name for port in network.ports(layout)]
    carried = [name for name in changes if name not in main]
    carried += [key for key, value in metadata.items() if value != network.metadata[key]]
    kept = [name for name in ports_of(network) if name not in changes]
    gap = _largest_gap(network, exported, changes, network.memory(layout))
    return Wrapped(model.SerializeToString(), gap, tuple(carried), tuple(kept)), exported


def _changes(network: OnnxNetwork, layout: PolicyLayout, plan: Plan) -> dict[str, Change]:
    """For an input, from B to A. For an output, from A to B."""
    (observed, action), memory = network.ports(layout), network.memory(layout)
    if not (_fits(observed, len(plan.before.offset)) and _fits(action, plan.after.inputs)):
        raise plan.wrong_sizes(*network.sizes(layout, len(plan.before.offset)))
    for name in layout.ports:
        if name not in ports_of(network):
            raise UnknownNameError("input or output named", name, list(ports_of(network)))
    changes = {observed.name: plan.before, action.name: plan.after}
    for ports, is_input in ((network.inputs, True), (network.outputs, False)):
        for port in ports:
            if port.name in changes:
                continue
            change = (plan.inputs if is_input else plan.outputs).get(port.name)
            if change is None:
                is_memory = port.name in (*memory, *memory.values())
                plan.require_harmless(port.name, ports_of(network)[port.name], is_input, is_memory)
            elif not _fits(port, len(change.offset) if is_input else change.inputs):
                cause = f"its port {port.name!r} has the shape {shape_of(port)}"
                raise FileError(plan.policy, f"{cause}, which its terms do not add up to.")
            elif not is_identity(change):
                changes[port.name] = change
    return changes


def _is_flat(port: Any, size: int) -> bool:
    """Whether the entries lie along the last axis, or the file does not say."""
    dimensions = port.type.tensor_type.shape.dim
    return not dimensions or dimensions[-1].dim_value < 1 or dimensions[-1].dim_value == size


def _fits(port: Any, size: int) -> bool:
    return _is_flat(port, size) or np.prod(shape_of(port)[1:]) == size


def _wrap(graph: Any, changes: Mapping[str, Change]) -> None:
    prefix = f"certify{len(graph.node)}"
    inner = {name: f"{prefix}/{name}" for name in changes}
    for node in nodes_of(graph):
        node.input[:] = [inner.get(name, name) for name in node.input]
        node.output[:] = [inner.get(name, name) for name in node.output]
    for port in graph.input:
        if port.name in changes:
            change = changes[port.name]
            nodes = _affine(graph, change, port, port.name, inner[port.name], len(change.offset))
            for node in reversed(nodes):
                graph.node.insert(0, node)
    for port in graph.output:
        if port.name in changes:
            change = changes[port.name]
            graph.node.extend(
                _affine(graph, change, port, inner[port.name], port.name, change.inputs)
            )
    del graph.value_info[:]


def _affine(graph: Any, change: Change, port: Any, start: str, end: str, size_a: int) -> list[Any]:
    """The nodes that lead from `start` to `end`. The port gets its size on B."""

    def constant(what: str, values: NDArray[Any]) -> str:
        graph.initializer.append(numpy_helper.from_array(values, f"{start}/{end}/{what}"))
        return str(graph.initializer[-1].name)

    type_ = zeros_for(port).dtype
    steps = [
        ("MatMul", constant("matrix", change.matrix.astype(type_))),
        ("Add", constant("offset", change.offset.astype(type_))),
    ]
    if _is_flat(port, size_a):
        for dimension in port.type.tensor_type.shape.dim[-1:]:
            dimension.dim_value = change.inputs + len(change.offset) - size_a
    else:
        steps.insert(0, ("Reshape", constant("flat", np.array([-1, change.inputs]))))
        steps.append(("Reshape", constant("shape", np.array([-1, *shape_of(port)[1:]]))))
    values = [start, *(f"{start}/{end}/{number}" for number in range(1, len(steps))), end]
    return [
        helper.make_node(operator, [values[number], operand], [values[number + 1]])
        for number, (operator, operand) in enumerate(steps)
    ]


def _applied(change: Change | None, values: NDArray[Any]) -> NDArray[Any]:
    if change is None:
        return values
    if values.shape[-1] == change.inputs:
        return np.asarray(change(values))
    return np.asarray(change(values.reshape(-1, change.inputs))).reshape(values.shape)


def _largest_gap(
    original: OnnxNetwork,
    exported: OnnxNetwork,
    changes: Mapping[str, Change],
    memory: Mapping[str, str],
) -> float:
    """Over every output. Inputs that no change touches are zeros, or what the memory holds."""
    random, gaps = np.random.default_rng(0), []
    feed = {port.name: zeros_for(port) for port in exported.inputs}
    names = [port.name for port in original.outputs]
    for _ in range(SAMPLES):
        for name in feed:
            if name in changes:
                shape = feed[name].shape or (1, changes[name].inputs)
                feed[name] = random.normal(size=shape).astype(feed[name].dtype)
        on_a = {name: _applied(changes.get(name), values) for name, values in feed.items()}
        wanted = dict(zip(names, original.run(names, on_a), strict=True))
        for name, found in zip(names, exported.run(names, feed), strict=True):
            gaps.append(gap_between(_applied(changes.get(name), wanted[name]), found))
        feed |= {name: wanted[output] for name, output in memory.items()}
    return float(np.max(gaps))
