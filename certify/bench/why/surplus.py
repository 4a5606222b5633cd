"""What only one side has, and no edit can give to the other. It is swapped by taking it away.

That is extra joints, what the other side's format cannot state, and bodies that are split off a
link.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import mujoco
import numpy as np

from certify.bench.why.pieces import Letter, Piece, Suspect, Value, side_with_extra_joints
from certify.core.alignment import Alignment, View
from certify.core.model.layers import Feature, Layer
from certify.formats.description import Description
from certify.formats.pairing import Loaded
from certify.report.model import Report
from certify.report.wording import some
from certify.transport.simulation import parts, softness

#: In kg m^2 or kg. No robot's forces move so much in a run. Unlike a weld, it keeps every number
#: of the model, and unlike an equality it does not give way.
_IMMOVABLE = 1e8

#: What is left of the mass of a body that is taken away. MuJoCo needs some.
_WEIGHTLESS = 1e-6

_CONTACT_FIELDS = ("priority", "margin", "gap", "condim", "friction", "solref", "solimp")


@dataclass(frozen=True, eq=False)
class Surplus:
    """`remove` takes it out of a model of that side, in place."""

    side: Letter
    suspect: Suspect
    remove: Callable[[mujoco.MjModel], None]


def extra_joints(report: Report, findings: Iterable[Suspect]) -> Iterator[Surplus]:
    for suspect in findings:
        difference = suspect.pieces[0].difference
        if difference and report.alignment and (side := side_with_extra_joints(difference)):
            view = report.alignment.a if side == "A" else report.alignment.b
            links = set(view.cut_off)
            cut_off = [n for n, body in enumerate(view.read.bodies) if body.link in links]
            remove = partial(_hold_still, joints=list(held_positions(view)), cut_off=cut_off)
            yield Surplus(side, suspect, remove)


def unstated(loaded: Loaded) -> Iterator[Surplus]:
    """What only one of the two formats can state. `check` does not compare it."""
    features = (
        (Feature.SOLVER, Layer.OPTIONS, _reset_options),
        (Feature.CONTACT_PARAMETERS, Layer.CONTACT, _reset_contacts),
    )
    for feature, layer, remove in features:
        if feature not in loaded.unshared:
            continue
        side: Letter = "A" if feature in loaded.a.format.features else "B"
        values = [Value("as in the file"), Value("MuJoCo's defaults")]
        piece = Piece("", (), *(values if side == "A" else reversed(values)))
        suspect = Suspect(str(layer), feature.value, (piece,), by_hand="one format cannot state it")
        yield Surplus(side, suspect, remove)


def split_links(loaded: Loaded, alignment: Alignment) -> Iterator[Surplus]:
    """Colliders that only one side has on welded bodies. That is no finding, but MuJoCo minds."""
    in_a, in_b = _split_off(loaded.a), _split_off(loaded.b)
    partners = {link: entry.b for link, entry in alignment.witness.links.items()}
    only_a = [x for a, b in partners.items() if b not in in_b for x in in_a.get(a, ())]
    only_b = [x for a, b in partners.items() if a not in in_a for x in in_b.get(b, ())]
    if only_a:
        yield _split("A", loaded.a, only_a)
    if only_b:
        yield _split("B", loaded.b, only_b)


def _split_off(description: Description) -> dict[int, list[int]]:
    """By link, the bodies whose contacts are unlike the link's. Other formats are run merged."""
    by_link: dict[int, list[int]] = {}
    if Feature.CONTACT_PARAMETERS in description.format.features:
        for body in softness.set_apart(description.model):
            by_link.setdefault(description.mechanism.bodies[body].link, []).append(body)
    return by_link


def _split(side: Letter, description: Description, numbers: list[int]) -> Surplus:
    bodies = [description.mechanism.bodies[number] for number in numbers]
    names = tuple(body.name for body in bodies)
    source = str(bodies[0].source) if bodies[0].source else None
    values = [Value("a welded body", source), Value("one body with its link")]
    piece = Piece(some(names, 1), names, *(values if side == "A" else reversed(values)))
    by_hand = (
        "MuJoCo softens contacts body by body; put these shapes on the same body in both files"
    )
    suspect = Suspect(str(Layer.CONTACT), "softness", (piece,), by_hand=by_hand)
    return Surplus(side, suspect, partial(softness.merge, bodies=numbers))


def held_positions(view: View) -> dict[str, float]:
    """Where the extra hinges and slides stand when the two robots line up."""
    links = {index: view.read.links[index] for index in view.extra}
    return {x.joint.name: view.held.get(n, x.ref) for n, x in links.items() if x.is_scalar}


def _hold_still(model: mujoco.MjModel, joints: list[str], cut_off: list[int]) -> None:
    """These joints stay wherever a run starts them. The bodies that the other file lacks go."""
    model.body_mass[cut_off] *= _WEIGHTLESS
    model.body_inertia[cut_off] *= _WEIGHTLESS
    is_gone = np.isin(model.geom_bodyid, cut_off)
    model.geom_contype[is_gone] = model.geom_conaffinity[is_gone] = 0
    freeze(model, [int(model.joint(name).dofadr[0]) for name in joints])


def freeze(model: mujoco.MjModel, freedoms: list[int]) -> None:
    scale_of_solver = model.stat.meaninertia
    model.dof_armature[freedoms] = _IMMOVABLE
    mujoco.mj_setConst(model, mujoco.MjData(model))
    model.stat.meaninertia = scale_of_solver


def _reset_options(model: mujoco.MjModel) -> None:
    """But for gravity, which is compared, and for what a trial has set for its servos."""
    option = model.opt
    kept = {name: getattr(option, name) for name in ("timestep", "disableactuator")}
    gravity = option.gravity.copy()
    mujoco.mj_defaultOption(option)
    option.gravity, option.integrator = gravity, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    for name, value in kept.items():
        setattr(option, name, value)


def _reset_contacts(model: mujoco.MjModel) -> None:
    """As on a stage for a format without them: the robot's links do not touch each other."""
    plain = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><geom size="1"/></worldbody></mujoco>'
    )
    for name in _CONTACT_FIELDS:
        getattr(model, f"geom_{name}")[:] = getattr(plain, f"geom_{name}")[0]
    collides = parts.colliding_geoms(model)
    on_robot = model.body_rootid[model.geom_bodyid] == parts.base_body(model)
    model.geom_contype[:] = collides
    model.geom_conaffinity[:] = collides & ~on_robot
    for name in ("contype", "conaffinity"):
        by_body = getattr(model, f"body_{name}")
        by_body[:] = 0
        np.maximum.at(by_body, model.geom_bodyid, getattr(model, f"geom_{name}"))
