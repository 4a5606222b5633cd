"""Where SDFormat holds each quantity, and new values in its words."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.mechanism import Body
from certify.core.model.part import Part
from certify.core.model.parts import Equality, Geom
from certify.core.model.quantities import Numbers
from certify.formats.advice import Seat, numbers
from certify.formats.bindings import Bindings, bind
from certify.formats.description import Description
from certify.formats.edit import UnwritableError
from certify.formats.urdf.bindings import VALUES as OF_URDF
from certify.spatial import Array

_LIMIT, _DYNAMICS = "axis/limit", "axis/dynamics"


def _as_in_urdf(kind: str, attribute: str) -> object:
    return next(x.spell for x in OF_URDF.by_kind[kind] if x.attribute == attribute)


#: An `attribute` is here the tag of the element whose text is the value.
VALUES = Bindings(
    {
        "link": (
            bind("mass", "mass", path="inertial"),
            *(binding for binding in OF_URDF.by_kind["link"] if "tensor" in binding.fields),
        ),
        "joint": (
            bind("lower", "range", path=_LIMIT, spell=_as_in_urdf("joint", "lower")),
            bind("upper", "range", path=_LIMIT, spell=_as_in_urdf("joint", "upper")),
            bind("effort", "effort", path=_LIMIT, spell=_as_in_urdf("joint", "effort")),
            bind("velocity", "velocity_limit", path=_LIMIT),
            bind("damping", "damping", path=_DYNAMICS),
            bind("friction", "friction_loss", path=_DYNAMICS),
            bind("spring_stiffness", "stiffness", path=_DYNAMICS),
            bind("spring_reference", "spring_rest", path=_DYNAMICS),
        ),
    }
)


def _pose(pose: Array) -> str:
    return f"{numbers(pose[:3, 3])} {numbers(spatial.rpy_of(spatial.tidy(pose[:3, :3])))}"


class Adviser:
    def __init__(self, description: Description) -> None:
        self.mechanism = description.mechanism

    def inertia(self, body: Body, inertia: Inertia) -> Iterator[str]:
        yield f"inertial/pose = {_pose(spatial.pose(position=inertia.com))}"
        is_noise = abs(inertia.tensor) < 1e-9 * inertia.tensor.trace()
        tidied = replace(inertia, tensor=np.where(is_noise, 0.0, inertia.tensor))
        for binding, value in VALUES.stated("link", tidied):
            yield f"{binding.path}/{binding.attribute} = {numbers(value)}"

    def seat(self, joint: Part, seat: Seat) -> Iterator[str]:
        pose = _pose(seat.parent_from_child)
        yield f"pose of the link {seat.child}, relative to {seat.parent} = {pose}"
        yield f"pose, relative to {seat.child} = {_pose(spatial.pose(position=seat.anchor))}"
        if seat.axis.any():
            yield f"axis/xyz, expressed in {seat.child} = {numbers(seat.axis)}"

    def value(self, part: Part, field: str) -> Iterator[str]:
        if (
            isinstance(part, Equality)
            and len(part.refs) == 2
            and not any((part.coupling or ())[2:5])
        ):
            follower, leader = (self.mechanism[ref].name for ref in part.refs)
            yield f'in the joint {follower}: axis/mimic joint="{leader}", with reference = 0'
            for binding, value in OF_URDF.stated("equality", part):
                yield f"axis/mimic/{binding.attribute} = {numbers(value)}"
            return
        bindings = VALUES.of(part.kind, field)
        if not bindings:
            raise UnwritableError("SDFormat cannot state it")
        for binding in bindings:
            new, path = binding.value(part), f"{binding.path}/{binding.attribute}"
            yield f"remove {path}" if new is None else f"{path} = {numbers(new)}"

    def shape(self, body: Body, geom: Geom, pose: Array, size: Numbers) -> Iterator[str]:
        yield f"pose, relative to {body.name} = {_pose(pose)}"
        path = f"geometry/{geom.type}"
        if geom.type == "box":
            yield f"{path}/size = {numbers([2 * side for side in size])}"
        elif geom.type == "ellipsoid":
            yield f"{path}/radii = {numbers(size)}"
        else:
            yield f"{path}/radius = {numbers(size[0])}"
        if geom.type in ("capsule", "cylinder"):
            yield f"{path}/length = {numbers(2 * size[1])}"
