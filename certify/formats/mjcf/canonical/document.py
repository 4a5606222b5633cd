"""Write a canonical form as MJCF. Visuals and keyframes are no part of the mechanism, and are left
out.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from lxml import etree

from certify import spatial
from certify.core.gauge.witness import Witness
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Actuator, Buffered, Equality, Sensor, Tendon
from certify.errors import FileError
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, exactly, placed, shape_of, unrounded
from certify.formats.compiled import options
from certify.formats.compiled.skeleton import word
from certify.formats.description import Description
from certify.formats.mjcf.canonical.bodies import Bodies, compliance, surface
from certify.formats.mjcf.document import relocate_assets
from certify.formats.xml import Element

MAY_TURN = True

_SPELLINGS = {"euler": "Euler", "rk4": "RK4", "pgs": "PGS", "cg": "CG", "newton": "Newton"}
_SENSOR_TAGS = {"jointactfrc": "jointactuatorfrc", "tendonactfrc": "tendonactuatorfrc"}
_RAY_DATA = ("dist", "dir", "origin", "point", "normal", "depth")
_AT_SITE = ("accelerometer", "velocimeter", "gyro", "force", "torque", "magnetometer")


def written(description: Description, form: Form, folder: Path) -> tuple[Element, Witness]:
    root, mechanism = etree.Element("mujoco", model="canonical"), form.mechanism
    for _, part in mechanism.all_parts():
        if why := _obstacle(part, mechanism):
            raise FileError(
                description.path, f"has no canonical form: {part.kind} {part.name!r} {why}."
            )
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    _option(root, form)
    bodies = Bodies(root, form, description)
    contact = add(root, "contact")
    for first, second in bodies.excludes:
        add(contact, "exclude", body1=first, body2=second)
    for pair in mechanism.pairs:
        ends = {"geom1": _name(pair.refs[0]), "geom2": _name(pair.refs[1])}
        stated = surface(pair)
        first = {key: stated.pop(key) for key in ("condim", "friction", "solref")}
        add(contact, "pair", **ends, **first, solreffriction=pair.friction_solref, **stated)
    section = add(root, "tendon")
    for number, tendon in enumerate(mechanism.tendons):
        _path(bodies, tendon, add(section, tendon.type, name=f"tendon{number}", **_tendon(tendon)))
    section = add(root, "equality")
    for number, equality in enumerate(mechanism.equalities):
        add(section, equality.type, name=f"equality{number}", **_equality(bodies, equality))
    section = add(root, "actuator")
    for number, actuator in enumerate(mechanism.actuators):
        add(section, "general", name=f"actuator{number}", **_actuator(bodies, actuator, number))
    section = add(root, "sensor")
    for number, sensor in enumerate(mechanism.sensors):
        tag = _SENSOR_TAGS.get(sensor.type, sensor.type)
        add(section, tag, name=f"sensor{number}", **_sensor(bodies, sensor, number))
    for section in list(root):
        if not len(section) and not section.attrib:
            root.remove(section)
    relocate_assets(root, folder)
    return root, bodies.witness()


def _obstacle(part: Part, mechanism: Mechanism) -> str | None:
    if part.type in ("contact", "geomdist", "geomnormal", "geomfromto"):
        return "depends on geoms that the canonical form leaves out"
    off_centre = part.type == "gravcomp" and not np.allclose(
        np.asarray(part.mounts[0].point), mechanism.links[part.mounts[0].link].inertia.com
    )
    if off_centre:
        return "covers only part of a rigid link"
    if isinstance(part, Actuator) and (part.model == "pid" or "so3" in part.type):
        return "takes several inputs"
    return None


def _name(ref: Ref) -> str:
    return f"{ref.kind}{ref.number}"


def _option(root: Element, form: Form) -> None:
    mechanism, plain = form.mechanism, options.flags(mujoco.MjOption())
    own = mechanism.options
    values: dict[str, Any] = {name: exactly(number) for name, number in own.numbers.items()}
    values["timestep"] = unrounded(own.numbers["timestep"])
    values |= {name: _SPELLINGS.get(choice, choice) for name, choice in own.choices.items()}
    values |= own.overrides
    values["gravity"] = (
        spatial.ORIGIN if mechanism.gravity is None else own.gravity * mechanism.gravity
    )
    values |= {mount.label: mount.vectors for mount in own.mounts}
    if not all(actuator.enabled for actuator in mechanism.actuators):
        values["actuatorgroupdisable"] = "1"
    option = add(root, "option", **values)
    changed = [name for name, is_on in plain.items() if is_on != (own.flags[name] == "on")]
    if changed:
        add(option, "flag", **{name: "disable" if plain[name] else "enable" for name in changed})
    if own.memory is not None:
        add(root, "size", memory=str(own.memory))


def _tendon(part: Tendon) -> dict[str, Any]:
    own = compliance(part) | {"springlength": part.spring_rest}
    if part.tension_reference is not None:
        own["tensionref"] = word(mujoco.mjtTendonRef, part.tension_reference)
    return own


def _path(bodies: Bodies, part: Tendon, tendon: Element) -> None:
    for ref, weight in zip(part.refs, part.coefficients or (), strict=True):
        add(tendon, "joint", joint=_name(ref), coef=weight)
    mounts = {mount.label: mount for mount in part.mounts}
    for number, step in enumerate((part.path or "").split(), 1):
        label, capstan = f"step {number}", part.capstans[number] or None
        if step == "pulley":
            add(tendon, "pulley", divisor=part.divisors[number])
        elif step == "site":
            add(tendon, "site", site=bodies.site(mounts[label]), capstan=capstan)
        else:
            name, size = f"{tendon.get('name')}_wrap{number}", (part.radii[number],) * 2
            pose = placed(shape_of(mounts[label], ())[0])
            body = bodies.of_link[mounts[label].link][0]
            own = {"contype": "0", "conaffinity": "0", **pose, **bodies.unseen}
            add(body, "geom", name=name, type=step, size=size, **own)
            side = bodies.site(mounts[f"{label} side"]) if f"{label} side" in mounts else None
            add(tendon, "geom", geom=name, sidesite=side, capstan=capstan)


def _equality(bodies: Bodies, part: Equality) -> dict[str, Any]:
    own: dict[str, Any] = {
        "solref": part.solref,
        "solimp": part.solimp,
        "torquescale": part.torque_scale,
        "active": "true" if part.active else "false",
    }
    if any(bodies.mechanism[ref].type == "spatial" for ref in part.refs):
        cause = f"has no canonical form: equality {part.name!r} couples a spatial tendon."
        raise FileError(bodies.description.path, cause)
    if part.coupling:
        # MuJoCo counts from the pose as written, where joints and fixed tendons are at zero.
        own |= {f"{part.type}{n}": _name(ref) for n, ref in enumerate(part.refs, 1)}
        return own | {"polycoef": part.coupling[:5]}
    first, second = part.mounts
    turn = np.reshape(part.relative_orientation or spatial.EYE3, (3, 3))
    pose = shape_of(first, ())[0] @ spatial.pose(turn)
    return own | {"site1": bodies.site(first, pose=pose), "site2": bodies.site(second)}


def _actuator(bodies: Bodies, part: Actuator, number: int) -> dict[str, Any]:
    stated = {
        "ctrlrange": part.control_range or part.input_ranges.get(1),
        "forcerange": part.force_range,
        "actrange": part.activation_range,
        "lengthrange": part.length_range,
        "dyntype": part.dynamics,
        "gainprm": part.gain or part.gain_parameters,
        "biasprm": part.bias or part.bias_parameters,
        "dynprm": part.dynamics_parameters or part.time_constant,
        "gear": part.gear,
        "cranklength": part.crank_length,
    }
    own = _transmission(bodies, part)
    own |= {name: value for name, value in stated.items() if value is not None} | _timing(part)
    if part.gain and part.bias:
        own["gaintype"] = "affine" if any(part.gain[1:]) else "fixed"
        own["biastype"] = "affine" if np.abs(part.bias).max() > 1e-12 else "none"
    else:
        model, old = bodies.description.model, bodies.form.sources["actuator"][number]
        own["gaintype"] = word(mujoco.mjtGain, int(model.actuator_gaintype[old]))
        own["biastype"] = word(mujoco.mjtBias, int(model.actuator_biastype[old]))
    damping = (part.damping, *part.damping_polynomial)
    return own | {
        "damping": damping if any(damping) else None,
        "armature": part.armature or None,
        "actearly": "true" if part.early_activation else None,
        "group": None if part.enabled else "1",
    }


def _timing(part: Buffered) -> dict[str, Any]:
    samples, interpolation = part.history
    if not samples:
        return {}
    order = ("zoh", "linear", "cubic")[interpolation]
    delay = unrounded(part.delay) if part.delay else None
    return {"nsample": str(samples), "interp": order, "delay": delay}


def _transmission(bodies: Bodies, part: Actuator) -> dict[str, Any]:
    mounts = {mount.label: mount for mount in part.mounts}
    if part.type == "body":
        return {"body": _holder(bodies, part).get("name")}
    if part.type == "slidercrank":
        return {
            "cranksite": bodies.site(mounts["crank"]),
            "slidersite": bodies.site(mounts["slider"]),
        }
    if "reference site" in mounts:
        gear = list(part.site_gears.values())
        return {
            "site": bodies.site(mounts["site"]),
            "refsite": bodies.site(mounts["reference site"]),
            "gear": gear,
        }
    if part.type == "site":
        return {"site": bodies.site(mounts["gear"]), "gear": mounts["gear"].vectors}
    if not mounts:
        return {part.type: _name(part.refs[0])}
    joint, frame = part.type.split()
    force = mounts["force"].vectors if "force" in mounts else np.zeros((1, 3))
    return {
        frame: _name(part.refs[0]),
        "gear": [force, mounts["gear"].vectors] if joint == "free" else mounts["gear"].vectors,
    }


def _holder(bodies: Bodies, part: Part) -> Element:
    """The body that holds exactly the geoms that a part feels, grips with or ignores."""
    (group,) = part.groups.values()
    if group:
        kind, number = min(group)
        return (bodies.of_geom if kind == "geom" else bodies.of_target)[number]
    link = part.mounts[0].link if part.mounts else 0
    return add(
        bodies.of_link[link][0], "body", name=f"link{link}_bare{len(bodies.of_link[link][0])}"
    )


def _sensor(bodies: Bodies, part: Sensor, number: int) -> dict[str, Any]:
    own, mounts = _timing(part), {mount.label: mount for mount in part.mounts}
    own["interval"] = unrounded(part.interval) if any(part.interval) else None
    own |= {"cutoff": part.cutoff or None, "noise": part.noise or None}
    root = bodies.pieces.covers.get(number)
    covered = None if root is None else bodies.pieces.holder(root)
    if part.refs:
        own[part.refs[0].kind] = _name(part.refs[0])
    elif part.type in _AT_SITE:
        own["site"] = bodies.site(mounts["site"], body=covered)
    elif part.type == "rangefinder":
        own["site"] = bodies.site(mounts["ray"], body=_holder(bodies, part))
        own["data"] = " ".join(x for bit, x in enumerate(_RAY_DATA) if part.settings[0] >> bit & 1)
    elif part.type == "touch":
        own["site"] = bodies.site(mounts["site"], part, _holder(bodies, part))
    elif part.type.startswith("subtree"):
        body = bodies.of_link[mounts["subtree"].link][0] if covered is None else covered
        own["body"] = body.get("name", "world")
    elif part.type == "insidesite":
        own |= {
            "site": bodies.site(mounts["site"], part),
            "objtype": "site",
            "objname": bodies.site(mounts["object"]),
        }
    elif part.type.startswith("frame"):
        pose = shape_of(mounts["frame"], ())[0]
        if part.type.endswith("axis"):
            pose = spatial.pose(np.roll(pose[:3, :3], "zxy".index(part.type[5]), axis=1))
        own |= {"objtype": "site", "objname": bodies.site(mounts["frame"], pose=pose)}
        if "reference" in mounts:
            own |= {"reftype": "site", "refname": bodies.site(mounts["reference"])}
    return own
