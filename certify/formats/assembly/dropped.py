"""What a reader put into an axis, less what the joint that was built from it holds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import MISSING, fields

from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.parts import SCALAR_JOINTS, Joint
from certify.core.model.unread import Anchor, Effect
from certify.formats.account.catalogue import physical
from certify.formats.account.leftover import Leftover, remark
from certify.formats.assembly.parts import Assembly, Axis

#: For each field of an axis, its layer, and the fields of a joint of which one must then be set.
_HOMES = {
    "range": (Layer.LIMITS, "range crossed_range"),
    "damping": (Layer.PASSIVE, "damping"),
    "friction": (Layer.PASSIVE, "friction_loss"),
    "load_friction": (Layer.PASSIVE, "load_friction"),
    "armature": (Layer.PASSIVE, "armature"),
    "stiffness": (Layer.PASSIVE, "stiffness"),
    "spring_rest": (Layer.PASSIVE, "spring_rest"),
    "effort": (Layer.ACTUATION, "effort"),
    "velocity": (Layer.LIMITS, "velocity_limit"),
    "safety_gains": (Layer.LIMITS, "safety_gains"),
    "safety_range": (Layer.LIMITS, "safety_range"),
    "reductions": (Layer.ACTUATION, "reductions"),
    "spellings": (Layer.ACTUATION, "spellings"),
}

#: Fields that the builder hands to MuJoCo for every hinge and slide of the tree.
_OF_SCALAR_JOINTS = ("ref", "follows", "in_mujoco", "coupling_in_mujoco")

#: Fields that say nothing of the physics.
_BOOKKEEPING = ("is_piece", "coupling_source")


def leftovers(assembly: Assembly, mechanism: Mechanism) -> Iterator[Leftover]:
    """A field that is added to `Axis` and given no home is left over, wherever it is set."""
    joints = {link.joint.name: link.joint for link in mechanism.links[1:]}
    axes = [(joint.name, axis) for joint in assembly.connections for axis in joint.axes]
    axes += [(body.free.name, body.free) for body in assembly.bodies if body.free]
    for owner, axis in axes:
        joint = joints.get(axis.name)
        for name in _stated(axis):
            if joint is not None and _has_reached(name, joint):
                continue
            effect = physical(_HOMES[name][0]) if name in _HOMES else Effect()
            what = "a joint that closes a loop" if joint is None else f"a {joint.type} joint"
            why = f"certify has no {name.replace('_', ' ')} on {what}"
            text = repr(getattr(axis, name)).replace(" ", "")
            yield remark(f"joint@{name}", text, effect, Anchor("joint", owner), axis.source, why)


def _stated(axis: Axis) -> Iterator[str]:
    """The optional fields that are set. A rest position means nothing without a spring."""
    for field in fields(Axis):
        value = getattr(axis, field.name)
        is_required = field.default is MISSING and field.default_factory is MISSING
        if is_required or field.name in _BOOKKEEPING or value in (field.default, {}):
            continue
        if field.name != "spring_rest" or axis.stiffness:
            yield field.name


def _has_reached(name: str, joint: Joint) -> bool:
    if name in _OF_SCALAR_JOINTS:
        return joint.type in SCALAR_JOINTS
    if name not in _HOMES:
        return False
    blank = Joint(name="", type=joint.type)
    return any(getattr(joint, home) != getattr(blank, home) for home in _HOMES[name][1].split())
