"""Put changes before and after a TorchScript module, and keep its methods and its extra files."""

import io
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from certify.errors import FileError
from certify.transport.layout import Change
from certify.transport.networks.ports import SAMPLES, Plan, Wrapped, gap_between
from certify.transport.networks.torchscript import (
    TorchNetwork,
    action_place,
    tensors_in,
    undeprecated,
)
from certify.transport.policy_layout import PolicyLayout


class _Affine(torch.nn.Module):
    def __init__(self, change: Change) -> None:
        super().__init__()
        self.matrix = torch.nn.Buffer(torch.tensor(change.matrix, dtype=torch.float32))
        self.offset = torch.nn.Buffer(torch.tensor(change.offset, dtype=torch.float32))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return values @ self.matrix + self.offset


class _Transported(torch.nn.Module):
    """Its methods are defined once it is scripted. The original stays at hand as `policy`."""

    def __init__(self, policy: Any, before: Change, after: Mapping[int, Change]) -> None:
        super().__init__()
        self.policy, self.before = policy, _Affine(before)
        for place, change in after.items():
            self.add_module(f"after{place}", _Affine(change))
        for name, buffer in policy.named_buffers(recurse=False):
            if name.endswith("_state"):
                self.register_buffer(name, buffer)


def ports_of(_network: TorchNetwork) -> dict[str, int]:
    """TorchScript names no outputs."""
    return {}


def wrapped(
    network: TorchNetwork, layout: PolicyLayout, plan: Plan
) -> tuple[Wrapped, TorchNetwork]:
    policy, after = network.module(), _changes(network, layout, plan)
    methods = _methods(policy, plan)
    extra_files = _extra_files(network.extra_files, plan)
    stream = io.BytesIO()
    with undeprecated():
        module = torch.jit.script(_Transported(policy, plan.before, after))
        module.define(_forward(policy.forward.schema, after))
        for name in methods:
            parameters, names = _signature(_method(policy, name).schema.arguments[1:])
            call = f"self.policy.{name}({', '.join(names)})"
            module.define(f"def {name}({', '.join(['self', *parameters])}):\n    return {call}\n")
        torch.jit.save(module, stream, extra_files)
    exported = TorchNetwork(stream.getvalue(), plan.policy)
    changed = [name for name, data in extra_files.items() if data != network.extra_files[name]]
    kept = [*methods, *(name for name in extra_files if name not in changed)]
    carried = [*(f"output {place}" for place in layout.ports), *changed]
    gap = _largest_gap(network, exported, plan.before, after)
    return Wrapped(stream.getvalue(), gap, tuple(carried), tuple(kept)), exported


def _changes(network: TorchNetwork, layout: PolicyLayout, plan: Plan) -> dict[int, Change]:
    """By the place of each output that changes."""
    size = len(plan.before.offset)
    takes, gives = network.sizes(layout, size)
    if gives != plan.after.inputs:
        raise plan.wrong_sizes(takes, gives)
    result = network.calls(size)(np.zeros(size, dtype=np.float32))
    results = result if isinstance(result, tuple | list) else (result,)
    after = {action_place(layout, plan.policy): plan.after}
    for name in layout.ports:
        if name not in map(str, range(len(results))):
            raise FileError(plan.policy, f"has no output {name!r}. Its outputs go by number.")
        after[int(name)] = plan.outputs[name]
    for place, value in enumerate(results):
        for tensor in () if place in after else tensors_in(value):
            width = tensor.shape[-1] if tensor.ndim else 1
            plan.require_harmless(str(place), width, False, len(network.arguments) > 1)
    if isinstance(result, list):
        raise FileError(plan.policy, "returns a list. Return a tensor or a tuple.")
    return after


def _method(policy: Any, name: str) -> Any:
    return policy._c._get_method(name)


def _methods(policy: Any, plan: Plan) -> list[str]:
    """Those to hand on. One that takes or gives tensors may do so in A's order."""
    names = [name for name in policy._c._method_names() if not name.startswith("__")]
    names = [name for name in names if name not in ("forward", *plan.dropped)]
    code = "".join(_method(policy, name).code for name in ("forward", *names))
    handed_on = []
    for name in names:
        schema = _method(policy, name).schema
        gives = [str(value.type) for value in schema.returns]
        takes = [str(value.type) for value in schema.arguments[1:]]
        if not any("Tensor" in type_ for type_ in gives + ([] if "reset" in name else takes)):
            handed_on.append(name)
        elif not re.search(rf"\(self\)\.{name}\(", code) and not _repeats_forward(policy, name):
            raise FileError(
                plan.policy,
                f"its method {name} takes or gives tensors, and certify cannot tell what they hold."
                f" Leave it out with --drop {name}; it stays at hand as policy.{name}, for A.",
            )
    return handed_on


def _repeats_forward(policy: Any, name: str) -> bool:
    return bool(_method(policy, name).code.replace(name, "forward", 1) == policy.forward.code)


def _signature(arguments: list[Any]) -> tuple[list[str], list[str]]:
    parameters = []
    for argument in arguments:
        default = f" = {argument.default_value!r}" if argument.has_default_value() else ""
        parameters.append(f"{argument.name}: {argument.type.annotation_str}{default}")
    return parameters, [argument.name for argument in arguments]


def _forward(schema: Any, after: Mapping[int, Change]) -> str:
    parameters, (observation, *others) = _signature(schema.arguments[1:])
    call = f"self.policy({', '.join([f'self.before({observation})', *others])})"
    returned = "self.after0(result)"
    if isinstance(schema.returns[0].type, torch.TupleType):
        parts = [
            f"self.after{place}(result[{place}])" if place in after else f"result[{place}]"
            for place in range(len(schema.returns[0].type.elements()))
        ]
        returned = f"({', '.join(parts)},)"
    return (
        f"def forward(self, {', '.join(parameters)}):\n    result = {call}\n    return {returned}\n"
    )


def _extra_files(contents: Mapping[str, bytes], plan: Plan) -> dict[str, bytes]:
    texts = {name: data.decode(errors="surrogateescape") for name, data in contents.items()}
    carried = plan.annotations.carried(texts)
    return {name: text.encode(errors="surrogateescape") for name, text in carried.items()}


def _largest_gap(
    original: TorchNetwork, exported: TorchNetwork, before: Change, after: Mapping[int, Change]
) -> float:
    on_a, on_b = original.calls(len(before.offset)), exported.calls(before.inputs)
    gaps = []
    for sample in np.random.default_rng(0).normal(size=(SAMPLES, before.inputs)).astype("f"):
        results = [
            x if isinstance(x, tuple) else (x,) for x in (on_a(before(sample)), on_b(sample))
        ]
        for place, change in after.items():
            wanted, found = (result[place].detach().numpy() for result in results)
            gaps.append(gap_between(change(wanted), found))
    return float(np.max(gaps))
