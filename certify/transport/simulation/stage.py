"""Give a robot what its file lacks for a run: a free base, a floor, and a motor on each joint."""

from __future__ import annotations

from dataclasses import dataclass, replace

import mujoco
import numpy as np
from numpy.typing import NDArray

from certify.core.model.layers import Feature, Layer
from certify.core.model.parts import UNREAD_MESH
from certify.errors import FileError
from certify.files import PathLike
from certify.formats.assembly import specs
from certify.formats.description import Description
from certify.formats.format import Settings
from certify.formats.load import load
from certify.report.wording import counted
from certify.transport.simulation import parts

#: The names of what is added begin with this.
SUPPLIED = "supplied: "

_EVERYTHING = 0x7FFFFFFF


@dataclass(frozen=True, eq=False)
class Stage:
    """A model that can be run. Its bodies keep their numbers, and its geoms need not.

    Attributes:
        supplied: What was added, in words.
        stand_ins: The geoms whose meshes were not found, with the files' names.
        merges_welds: Each link's contacts are to be as soft as if it were one body. That is how
            MuJoCo itself reads a URDF.
    """

    model: mujoco.MjModel
    supplied: tuple[str, ...] = ()
    stand_ins: tuple[tuple[int, str], ...] = ()
    merges_welds: bool = False


def load_floating(path: PathLike, settings: Settings | None = None) -> Description:
    """A legged robot. Its base is free, unless its file says how it is mounted."""
    return load(path, replace(settings or Settings(), base="floating"))


def staged(description: Description, frees_base: bool = True) -> Stage:
    """Without `frees_base`, a robot that is fixed to the world stays so, and gets no floor."""
    if description.spec is None:
        raise FileError(description.label, "cannot be run. Name the file without an engine.")
    if Layer.INERTIA in description.blocked:
        raise description.blocked[Layer.INERTIA]
    model, spec, supplied = description.model, description.spec.copy(), []
    is_free = parts.free_joint(model) is not None
    if frees_base and not is_free:
        _free_the_base(spec, description)
    if (frees_base and not is_free) or (is_free and not description.states_mounting):
        supplied.append("a free base")
    if (frees_base or is_free) and not _has_floor(model):
        _add_floor(spec)
        supplied.append("a flat floor")
    lacks_contacts = Feature.CONTACT_PARAMETERS not in description.format.features
    if lacks_contacts:
        _keep_links_apart(spec, model)
        supplied.append("no collisions between the robot's own links")
    _add_motors(spec, description)
    # Each run copies the model, and textures can be a thousand times the size of its physics.
    # MuJoCo cannot drop them if it must work out every inertia from the shapes.
    if spec.compiler.inertiafromgeom != mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE:
        spec.compiler.discardvisual = True
    completed = specs.compiled(spec, description.path)
    unread = [geom for geom in description.mechanism.geoms if geom.type == UNREAD_MESH]
    if unread:
        supplied.append(f"a point for each of {counted(len(unread), 'collider')} without its mesh")
    stand_ins = [(completed.geom(model.geom(x.id).name).id, str(x.file)) for x in unread]
    return Stage(completed, tuple(supplied), tuple(stand_ins), lacks_contacts)


def _free_the_base(spec: mujoco.MjSpec, description: Description) -> None:
    base = parts.base_body(description.model)
    if description.model.body_jntnum[base]:
        name = description.model.joint(description.model.body_jntadr[base]).name
        raise FileError(
            description.label,
            f"its base hangs on the joint {name!r}. A walking robot needs a free or a fixed base.",
        )
    for key in list(spec.keys):  # Their positions would no longer fit.
        spec.delete(key)
    spec.body(description.model.body(base).name).add_freejoint(name=f"{SUPPLIED}base")


def _moves(model: mujoco.MjModel) -> NDArray[np.bool_]:
    """For each geom, whether it belongs to the robot or to some other loose body."""
    on_robot = model.body_rootid[model.geom_bodyid] == parts.base_body(model)
    return np.asarray(on_robot | (model.body_weldid[model.geom_bodyid] != 0))


def _keep_links_apart(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """A format without contact filters has shapes that overlap, which simulators let pass."""
    for number in np.flatnonzero(_moves(model)).tolist():
        spec.geom(model.geom(number).name).conaffinity = 0


def _has_floor(model: mujoco.MjModel) -> bool:
    collides = parts.colliding_geoms(model)
    return bool((collides & ~_moves(model)).any())


def _add_floor(spec: mujoco.MjSpec) -> None:
    floor = spec.worldbody.add_geom(name=f"{SUPPLIED}floor")
    floor.type, floor.size = mujoco.mjtGeom.mjGEOM_PLANE, [0, 0, 1]
    floor.contype = floor.conaffinity = _EVERYTHING
    floor.condim = max(floor.condim, 3)


def _add_motors(spec: mujoco.MjSpec, description: Description) -> None:
    """One for each joint that has no plain actuator. It does nothing until it is made a servo."""
    model, actuators = description.model, parts.actuators_by_joint(description.model)
    efforts = {link.joint.name: link.joint.effort for link in description.mechanism.links}
    for name, number in parts.scalar_joints(model).items():
        effort = efforts.get(name)
        if effort and effort[0] < effort[1] and not model.jnt_actfrclimited[number]:
            spec.joint(name).actfrcrange = effort
        others = actuators.get(name, [])
        if any(parts.is_plain(model, actuator) for actuator in others):
            continue
        motor = spec.add_actuator(name=f"{SUPPLIED}{name}", target=name)
        motor.set_to_motor()
        motor.trntype, motor.gear[0] = mujoco.mjtTrn.mjTRN_JOINT, 1.0
        motor.inheritrange = 0
        motor.ctrllimited = motor.forcelimited = mujoco.mjtLimited.mjLIMITED_FALSE
        if others and model.actuator_forcelimited[others].all():
            ends = model.actuator_forcerange[others] * model.actuator_gear[others, :1]
            motor.forcerange = np.sort(ends, axis=1).sum(axis=0)
            motor.forcelimited = mujoco.mjtLimited.mjLIMITED_TRUE
