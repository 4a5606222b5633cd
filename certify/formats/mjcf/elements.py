"""Write a pair, a tendon, an equality, an actuator or a sensor as an element of its own."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np

from certify import spatial
from certify.core.gauge.apply import expanded_about
from certify.core.model.part import Mount, Part, Ref
from certify.core.model.parts import Actuator, Equality, Sensor, Tendon
from certify.core.model.quantities import Numbers
from certify.formats.canonical.markup import add, shape_of, unrounded
from certify.formats.mjcf.bindings import VALUES
from certify.formats.xml import Element
from certify.spatial import Array

#: By kind, the section that holds it, in the order that the canonical form has them.
SECTION_OF = {
    "pair": "contact",
    **{kind: kind for kind in ("tendon", "equality", "actuator", "sensor")},
}

_SENSOR_TAGS = {"jointactfrc": "jointactuatorfrc", "tendonactfrc": "tendonactuatorfrc"}
_AT_SITE = ("accelerometer", "velocimeter", "gyro", "force", "torque", "magnetometer")


class Scene(Protocol):
    """The bodies of the file that is being written, to which a part refers."""

    def name(self, ref: Ref) -> str:
        """The name of a joint or of another part."""

    def written_at(self, ref: Ref) -> float:
        """A joint's position, or a tendon's length, in the pose as written."""

    def body(self, link: int) -> Element:
        """The body that holds a link's joint."""

    def holder(self, part: Part) -> Element:
        """The body that holds exactly the geoms that a part feels, grips with or ignores."""

    def covered(self, sensor: Sensor) -> Element | None:
        """The body at which a sensor's subtree begins, if that is inside a link."""

    def site(
        self,
        mount: Mount,
        part: Sensor | None = None,
        body: Element | None = None,
        pose: Array | None = None,
    ) -> str:
        """The name of a site at a mount. With a part, it has the shape that the part gives it."""

    def pulley(self, mount: Mount, name: str, type_: str, radius: float) -> None:
        """Add a geom for a tendon to wrap around, and for nothing else."""


def obstacle(part: Part) -> str | None:
    """Why a part cannot be written anew, as what follows its name."""
    if part.type in ("contact", "geomdist", "geomnormal", "geomfromto"):
        return "depends on particular geoms of its file"
    if isinstance(part, Actuator) and (part.model == "pid" or "so3" in part.type):
        return "takes several inputs"
    return None


def attributes(part: Part) -> dict[str, Any]:
    """What a part must state in a file with radians and without defaults."""
    values: dict[str, Any] = {}
    for binding, value in VALUES.stated(part.kind, part):
        values[binding.attribute] = unrounded(value) if binding.is_exact else value
        if binding.switch and not any(value):  # MuJoCo takes a range of zeros for none.
            values[binding.switch] = "true"
    return values


def add_part(section: Element, part: Part, name: str | None, scene: Scene) -> Element:
    values = attributes(part)
    if isinstance(part, Tendon):
        element = add(section, part.type, name=name, **values)
        _add_path(element, part, scene)
        return element
    if isinstance(part, Equality):
        return add(section, part.type, name=name, **values, **_ties(part, scene))
    if isinstance(part, Actuator):
        return add(section, "general", name=name, **(_transmission(part, scene) | values))
    if isinstance(part, Sensor):
        tag = _SENSOR_TAGS.get(part.type, part.type)
        return add(section, tag, name=name, **values, **_subject(part, scene))
    first, second = map(scene.name, part.refs)
    return add(section, "pair", name=name, geom1=first, geom2=second, **values)


def polycoef(part: Equality, scene: Scene) -> Numbers:
    """MuJoCo counts both coordinates of a coupling from the pose as written."""
    follower, *leader = map(scene.written_at, part.refs)
    constant, *terms, _ = expanded_about(part.coupling or (), leader[0] if leader else 0.0)
    return (constant - follower, *terms)


def _add_path(tendon: Element, part: Tendon, scene: Scene) -> None:
    for ref, weight in zip(part.refs, part.coefficients or (), strict=True):
        add(tendon, "joint", joint=scene.name(ref), coef=weight)
    mounts = {mount.label: mount for mount in part.mounts}
    for number, step in enumerate((part.path or "").split(), 1):
        label, capstan = f"step {number}", part.capstans[number] or None
        if step == "pulley":
            add(tendon, "pulley", divisor=part.divisors[number])
        elif step == "site":
            add(tendon, "site", site=scene.site(mounts[label]), capstan=capstan)
        else:
            name = f"{tendon.get('name')}_wrap{number}"
            scene.pulley(mounts[label], name, step, part.radii[number])
            side = scene.site(mounts[f"{label} side"]) if f"{label} side" in mounts else None
            add(tendon, "geom", geom=name, sidesite=side, capstan=capstan)


def _ties(part: Equality, scene: Scene) -> dict[str, Any]:
    if part.coupling:
        ends = {f"{part.type}{n}": scene.name(ref) for n, ref in enumerate(part.refs, 1)}
        return {**ends, "polycoef": polycoef(part, scene)}
    first, second = part.mounts
    turn = np.reshape(part.relative_orientation or spatial.EYE3, (3, 3))
    pose = shape_of(first, ())[0] @ spatial.pose(turn)
    return {"site1": scene.site(first, pose=pose), "site2": scene.site(second)}


def _transmission(part: Actuator, scene: Scene) -> dict[str, Any]:
    mounts = {mount.label: mount for mount in part.mounts}
    if part.type == "body":
        return {"body": scene.holder(part).get("name")}
    if part.type == "slidercrank":
        crank, slider = scene.site(mounts["crank"]), scene.site(mounts["slider"])
        return {"cranksite": crank, "slidersite": slider}
    if "reference site" in mounts:
        site, reference = scene.site(mounts["site"]), scene.site(mounts["reference site"])
        return {"site": site, "refsite": reference, "gear": list(part.site_gears.values())}
    if part.type == "site":
        return {"site": scene.site(mounts["gear"]), "gear": mounts["gear"].vectors}
    if not mounts:
        return {part.type: scene.name(part.refs[0])}
    joint, frame = part.type.split()
    gear = [mounts["gear"].vectors]
    if joint == "free":
        gear.insert(0, mounts["force"].vectors if "force" in mounts else np.zeros((1, 3)))
    return {frame: scene.name(part.refs[0]), "gear": gear}


def _subject(part: Sensor, scene: Scene) -> dict[str, Any]:
    """The attributes that say what a sensor reads."""
    mounts = {mount.label: mount for mount in part.mounts}
    if part.refs:
        return {part.refs[0].kind: scene.name(part.refs[0])}
    if part.type in _AT_SITE:
        return {"site": scene.site(mounts["site"], body=scene.covered(part))}
    if part.type == "rangefinder":
        return {"site": scene.site(mounts["ray"], body=scene.holder(part))}
    if part.type == "touch":
        return {"site": scene.site(mounts["site"], part, scene.holder(part))}
    if part.type.startswith("subtree"):
        body = scene.covered(part)
        if body is None:
            body = scene.body(mounts["subtree"].link)
        return {"body": body.get("name", "world")}
    if part.type == "insidesite":
        site = scene.site(mounts["site"], part)
        return {"site": site, "objtype": "site", "objname": scene.site(mounts["object"])}
    if part.type.startswith("frame"):
        return _frames(part, mounts, scene)
    return {}


def _frames(part: Sensor, mounts: dict[str, Mount], scene: Scene) -> dict[str, Any]:
    pose = shape_of(mounts["frame"], ())[0]
    if part.type.endswith("axis"):
        axis = part.type.removeprefix("frame")[0]
        pose = spatial.pose(np.roll(pose[:3, :3], "zxy".index(axis), axis=1))
    frames = {"objtype": "site", "objname": scene.site(mounts["frame"], pose=pose)}
    if "reference" in mounts:
        frames |= {"reftype": "site", "refname": scene.site(mounts["reference"])}
    return frames
