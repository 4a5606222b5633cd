"""Write a canonical form as MJCF. Visuals and keyframes are no part of the mechanism, and are left
out.
"""

from __future__ import annotations

from typing import Any

import mujoco
import numpy as np
from lxml import etree

from certify import spatial
from certify.errors import FileError
from certify.formats.compiled import options
from certify.formats.compiled.skeleton import word
from certify.formats.description import Description
from certify.formats.xml import Element
from certify.gauge.canon.form import Form
from certify.gauge.canon.markup import add, exactly, placed, shape_of
from certify.gauge.canon.mjcf_bodies import Bodies, compliance, stated
from certify.gauge.witness import Witness
from certify.mechanism.model import Mechanism, Part, Ref

_SPELLINGS = {"euler": "Euler", "rk4": "RK4", "pgs": "PGS", "cg": "CG", "newton": "Newton"}
_SENSOR_TAGS = {"jointactfrc": "jointactuatorfrc", "tendonactfrc": "tendonactuatorfrc"}
_AT_SITE = ("accelerometer", "velocimeter", "gyro", "force", "torque", "magnetometer")


def written(description: Description, form: Form) -> tuple[Element, Witness]:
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
    for pair in mechanism.parts["pair"]:
        add(
            contact,
            "pair",
            geom1=_name(pair.refs[0]),
            geom2=_name(pair.refs[1]),
            **{q: v.data for q, v in pair.values.items()},
        )
    for kind, write in (
        ("tendon", _tendon),
        ("equality", _equality),
        ("actuator", _actuator),
        ("sensor", _sensor),
    ):
        section = add(root, kind)
        for number, part in enumerate(mechanism.parts[kind]):
            tag, attributes = write(bodies, part, number)
            element = add(section, tag, name=f"{kind}{number}", **attributes)
            if kind == "tendon":
                _path(bodies, part, element)
    for section in list(root):
        if not len(section) and not section.attrib:
            root.remove(section)
    return root, bodies.witness()


def _obstacle(part: Part, mechanism: Mechanism) -> str | None:
    sees_shapes = part.type in ("contact", "rangefinder", "geomdist", "geomnormal", "geomfromto")
    if sees_shapes or (part.kind, part.type) == ("load", "ellipsoid"):
        return "depends on geoms that the canonical form leaves out"
    off_centre = part.type == "gravcomp" and not np.allclose(
        np.asarray(part.mounts[0].point), mechanism.links[part.mounts[0].link].inertia.com
    )
    if off_centre or ("covers" in part.values and part.values["covers"].data != "the whole link"):
        return "covers only part of a rigid link"
    if part.kind == "actuator" and (part.values["model"].data == "pid" or "so3" in part.type):
        return "takes several inputs"
    return None


def _name(ref: Ref) -> str:
    return f"{ref[0]}{ref[1]}"


def _option(root: Element, form: Form) -> None:
    mechanism, plain = form.mechanism, options.flags(mujoco.MjOption())
    values: dict[str, Any] = {name: value.data for name, value in mechanism.options.values.items()}
    flags = {name: values.pop(f"flag {name}") == "on" for name in plain}
    values["gravity"] = values["gravity"][0] * (
        spatial.ORIGIN if mechanism.gravity is None else mechanism.gravity
    )
    values |= {name: _SPELLINGS.get(str(values[name]), values[name]) for name in options.CHOICES}
    values |= {name: exactly(values[name]) for name in options.NUMBERS}
    values |= {mount.label: mount.vectors for mount in mechanism.options.mounts}
    if any(part.values["enabled"].data == "false" for part in mechanism.parts["actuator"]):
        values["actuatorgroupdisable"] = "1"
    option = add(root, "option", **values)
    if changed := {
        name: "enable" if on else "disable" for name, on in flags.items() if on != plain[name]
    }:
        add(option, "flag", **changed)


def _tendon(_: Bodies, part: Part, number: int) -> tuple[str, dict[str, Any]]:
    own = compliance(part) | stated(part, {"spring rest": "springlength"})
    if reference := part.values.get("tension reference"):
        own["tensionref"] = word(mujoco.mjtTendonRef, int(str(reference.data)))
    return part.type, own


def _path(bodies: Bodies, part: Part, tendon: Element) -> None:
    for ref, weight in zip(part.refs, part.numbers("coefficients"), strict=True):
        add(tendon, "joint", joint=_name(ref), coef=weight)
    mounts = {mount.label: mount for mount in part.mounts}
    for number, step in enumerate(str(part.values["path"].data).split() if mounts else (), 1):
        label = f"step {number}"
        capstan = part.numbers(f"{label} capstan")[0] or None
        if step == "pulley":
            add(tendon, "pulley", divisor=part.numbers(f"{label} divisor"))
        elif step == "site":
            add(tendon, "site", site=bodies.site(mounts[label]), capstan=capstan)
        else:
            name, size = (
                f"{tendon.get('name')}_wrap{number}",
                (*part.numbers(f"{label} radius"),) * 2,
            )
            pose = placed(shape_of(mounts[label], ())[0])
            add(
                bodies.of_link[mounts[label].link][0],
                "geom",
                name=name,
                type=step,
                size=size,
                contype="0",
                conaffinity="0",
                **pose,
            )
            side = bodies.site(mounts[f"{label} side"]) if f"{label} side" in mounts else None
            add(tendon, "geom", geom=name, sidesite=side, capstan=capstan)


def _equality(bodies: Bodies, part: Part, _: int) -> tuple[str, dict[str, Any]]:
    own = stated(part, {"solref": "solref", "solimp": "solimp", "torque scale": "torquescale"})
    own["active"] = "true" if part.values["active"].data == "1" else "false"
    if part.refs:
        own |= {f"{part.type}{n}": _name(ref) for n, ref in enumerate(part.refs, 1)}
        return part.type, own | {"polycoef": _about_rest(bodies, part)}
    first, second = part.mounts
    turn = np.reshape(part.numbers("relative orientation") or spatial.EYE3, (3, 3))
    ends = bodies.site(first, pose=shape_of(first, ())[0] @ spatial.pose(turn)), bodies.site(second)
    return part.type, own | {"site1": ends[0], "site2": ends[1]}


def _about_rest(bodies: Bodies, part: Part) -> list[float]:
    """MuJoCo counts from the pose as written, where joints and fixed tendons are at zero."""
    if any(bodies.mechanism[ref].type == "spatial" for ref in part.refs):
        cause = f"has no canonical form: equality {part.name!r} couples a spatial tendon."
        raise FileError(bodies.description.path, cause)
    return list(part.numbers("coupling")[:5])


def _actuator(bodies: Bodies, part: Part, number: int) -> tuple[str, dict[str, Any]]:
    names = {
        "control range": "ctrlrange",
        "range of input 1": "ctrlrange",
        "force range": "forcerange",
        "activation range": "actrange",
        "length range": "lengthrange",
        "dynamics": "dyntype",
        "gain": "gainprm",
        "bias": "biasprm",
        "time constant": "dynprm",
        "gain parameters": "gainprm",
        "bias parameters": "biasprm",
        "dynamics parameters": "dynprm",
        "gear": "gear",
        "crank length": "cranklength",
    }
    own = _transmission(bodies, part) | stated(part, names) | _timing(part)
    if part.values["model"].data == "affine":
        own["gaintype"] = "affine" if any(part.numbers("gain")[1:]) else "fixed"
        own["biastype"] = "affine" if np.abs(part.numbers("bias")).max() > 1e-12 else "none"
    else:
        model, old = bodies.description.model, bodies.form.sources["actuator"][number]
        own["gaintype"] = word(mujoco.mjtGain, int(model.actuator_gaintype[old]))
        own["biastype"] = word(mujoco.mjtBias, int(model.actuator_biastype[old]))
    damping = part.numbers("damping") + part.numbers("damping polynomial")
    own |= {
        name: value
        for name, value in (("damping", damping), ("armature", part.numbers("armature")))
        if any(value)
    }
    early = "early activation" in part.values and part.values["early activation"].data == "1"
    off = part.values["enabled"].data == "false"
    return "general", own | {"actearly": "true" if early else None, "group": "1" if off else None}


def _timing(part: Part) -> dict[str, Any]:
    samples, interpolation = map(int, str(part.values["history"].data).split())
    own = (
        {"nsample": str(samples), "interp": ("zoh", "linear", "cubic")[interpolation]}
        if samples
        else {}
    )
    return own | {
        name: part.numbers(name)
        for name in ("delay", "interval", "cutoff", "noise")
        if any(part.numbers(name))
    }


def _transmission(bodies: Bodies, part: Part) -> dict[str, Any]:
    mounts = {mount.label: mount for mount in part.mounts}
    if part.type == "body":
        return {"body": _holder(bodies, part).get("name")}
    if part.type == "slidercrank":
        return {
            "cranksite": bodies.site(mounts["crank"]),
            "slidersite": bodies.site(mounts["slider"]),
        }
    if "reference site" in mounts:
        gear = [part.numbers(f"gear {n}")[0] for n in range(1, 7)]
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
    """The body that holds exactly the geoms that a part feels or grips with."""
    if part.groups["geoms"]:
        return bodies.of_geom[min(part.groups["geoms"])[1]]
    link = part.mounts[0].link if part.mounts else 0
    return add(
        bodies.of_link[link][0], "body", name=f"link{link}_bare{len(bodies.of_link[link][0])}"
    )


def _sensor(bodies: Bodies, part: Part, _: int) -> tuple[str, dict[str, Any]]:
    own, mounts = _timing(part), {mount.label: mount for mount in part.mounts}
    if part.refs:
        own[part.refs[0][0]] = _name(part.refs[0])
    elif part.type in _AT_SITE:
        own["site"] = bodies.site(mounts["site"])
    elif part.type == "touch":
        own["site"] = bodies.site(mounts["site"], part, _holder(bodies, part))
    elif part.type.startswith("subtree"):
        own["body"] = bodies.of_link[mounts["subtree"].link][0].get("name")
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
    return _SENSOR_TAGS.get(part.type, part.type), own
