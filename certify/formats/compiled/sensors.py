"""Sensors, and the visible surfaces that rangefinders make physical."""

from __future__ import annotations

from dataclasses import replace

import mujoco

from certify.formats.compiled.shapes import frame_mount, point_mount, shape
from certify.formats.compiled.skeleton import Skeleton, word
from certify.mechanism.model import Inertia, Mount, Part, Ref, Value

LAYER = "sensors"
SENSOR_FIELDS = (
    ("cutoff", "sensor_cutoff", ""),
    ("noise", "sensor_noise", ""),
    ("delay", "sensor_delay", "s"),
    ("history", "sensor_history", ""),
    ("interval", "sensor_interval", "s"),
    ("settings", "sensor_intprm", ""),
    ("outputs", "sensor_dim", ""),
)
_OF_COORDINATE = {
    **dict.fromkeys(("jointpos", "tendonpos", "actuatorpos"), "coordinate"),
    **dict.fromkeys(("jointvel", "tendonvel", "actuatorvel"), "rate"),
    **dict.fromkeys(("jointactfrc", "tendonactfrc", "actuatorfrc"), "rate"),
    "ballquat": "ball quaternion",
    "ballangvel": "ball velocity",
}
_AT_SITE = ("accelerometer", "velocimeter", "gyro", "force", "torque", "magnetometer")
_CONTACT_DATA = (
    "same",
    "3 same",
    "3 same",
    "same",
    "hit point",
    "vector",
    "vector",
    *["3 same"] * 2,
)
_RAY_DATA = ("same", "vector", "point", "hit point", "vector", "same")


def sensors(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for index in range(skeleton.model.nsensor):
        type_ = word(mujoco.mjtSensor, skeleton["sensor_type"][index])
        start, size = skeleton["sensor_adr"][index], skeleton["sensor_dim"][index]
        name, source = skeleton.name("sensor", index), skeleton.source("sensor", index)
        part = Part(
            "sensor",
            name,
            LAYER,
            type_,
            skeleton.values(LAYER, index, SENSOR_FIELDS),
            address={"sensordata": range(start, start + size)},
            readout=("same",) * size,
            source=source,
        )
        subject, reference = (
            (
                (word(mujoco.mjtObj, skeleton[f"sensor_{key}type"][index]), at)
                if (at := skeleton[f"sensor_{key}id"][index]) >= 0
                else ("", -1)
            )
            for key in ("obj", "ref")
        )
        aimed = None
        if "camera" not in (subject[0], reference[0]):
            aimed = _aimed(skeleton, part, subject, reference)
        if aimed is None:
            skeleton.unsupported.append((LAYER, f"sensor {name!r} ({type_}) has no comparison"))
        parts.append(aimed or part)
    return tuple(parts)


def _aimed(skeleton: Skeleton, part: Part, subject: Ref, reference: Ref) -> Part | None:
    """Add what the sensor reads; None if that cannot be described."""
    type_, (kind, index) = part.type, subject
    if kind in ("joint", "tendon", "actuator"):
        ref = (kind, skeleton.link_of_joint[index] if kind == "joint" else index)
        if type_ in _OF_COORDINATE:
            blocks = len(part.readout) if kind == "actuator" else 1
            part = replace(part, readout=(_OF_COORDINATE[type_],) * blocks)
        return replace(part, refs=(ref,))
    if type_ in ("clock", "e_kinetic"):
        return part
    if type_ in _AT_SITE:
        mount = frame_mount(LAYER, "site", *skeleton.frame(*subject))
        anywhere = type_ in ("gyro", "magnetometer")
        part = replace(part, mounts=(replace(mount, point=None) if anywhere else mount,))
        if type_ in ("force", "torque"):
            return _over_subtree(skeleton, part, skeleton["site_bodyid"][index])
        return part
    if type_.startswith("frame"):
        return _of_frame(skeleton, part, subject, reference)
    if type_.startswith("subtree"):
        readout = ("point" if type_ == "subtreecom" else "vector",)
        return _over_subtree(skeleton, replace(part, readout=readout), index)
    if type_ == "touch":
        return _on_own_body(skeleton, _with_shape(skeleton, part, subject, "site"), index)
    if type_ == "rangefinder":
        link, site = skeleton.frame(*subject)
        ray = Mount(LAYER, "ray", link, site[:3, 3], site[:3, 2][None])
        body, seen = skeleton["site_bodyid"][index], _visible(skeleton)
        own = {("target", n) for n, g in enumerate(seen) if skeleton["geom_bodyid"][g] == body}
        groups = {"ignored surfaces": frozenset(own)}
        return replace(part, mounts=(ray,), groups=groups, readout=_fields(part, _RAY_DATA))
    if type_ == "insidesite" and str(part.values["settings"].data).startswith("0"):
        part = replace(part, mounts=(point_mount(LAYER, "object", *skeleton.frame(*subject)),))
        return _with_shape(skeleton, part, reference, "site")
    if type_ in ("geomdist", "geomnormal", "geomfromto"):
        if "body" in (kind, reference[0]):
            return None
        words = {"geomnormal": ["vector"], "geomfromto": ["hit point"] * 2}.get(type_, ["same"])
        part = _with_shape(skeleton, replace(part, readout=tuple(words)), subject, "first")
        return _with_shape(skeleton, part, reference, "second")
    if type_ == "contact":
        return _of_contacts(skeleton, part, subject, reference)
    return None


def _fields(part: Part, table: tuple[str, ...]) -> tuple[str, ...]:
    """The readout of a sensor whose first setting selects data fields, repeated per slot."""
    chosen = int(str(part.values["settings"].data).split()[0])
    fields = [field for bit, field in enumerate(table) if chosen >> bit & 1]
    slots = len(part.readout) // sum(1 if field == "same" else 3 for field in fields)
    return tuple(w for f in fields for w in (["same"] * 3 if f == "3 same" else [f])) * slots


def _with_shape(skeleton: Skeleton, part: Part, target: Ref, label: str) -> Part:
    values, mount = shape(skeleton, *target, LAYER, label)
    return replace(part, values={**part.values, **values}, mounts=(*part.mounts, mount))


def _on_own_body(skeleton: Skeleton, part: Part, site: int) -> Part:
    body = skeleton["site_bodyid"][site]
    return replace(part, groups={"geoms": skeleton.colliders_on(range(body, body + 1))})


def _of_frame(skeleton: Skeleton, part: Part, subject: Ref, reference: Ref) -> Part:
    link, frame = skeleton.frame(*subject)
    reading = part.type.removeprefix("frame")
    if reading == "quat":
        mount = Mount(LAYER, "frame", link, None, frame[:3, :3].T)
    elif reading.endswith("axis"):
        mount = Mount(LAYER, "frame", link, None, frame[:3, "xyz".index(reading[0])][None])
    else:
        mount = Mount(LAYER, "frame", link, None if reading.startswith("ang") else frame[:3, 3])
    if reference[0]:
        relative_to = frame_mount(LAYER, "reference", *skeleton.frame(*reference))
        readout = ("own quaternion",) if reading == "quat" else part.readout
        return replace(part, mounts=(mount, relative_to), readout=readout)
    readout = ({"pos": "point", "quat": "quaternion"}.get(reading, "vector"),)
    return replace(part, mounts=(mount,), readout=readout)


def _over_subtree(skeleton: Skeleton, part: Part, root: int) -> Part:
    """A subtree may begin inside a link, at a welded body, so say how much of the link it holds."""
    bodies, link = skeleton.subtree(root), skeleton.bodies[root].link
    below = {skeleton.bodies[body].link for body in bodies} - {link}
    groups = {"links": frozenset(("joint", child) for child in below)}
    if part.type in ("force", "torque"):
        groups["geoms"] = skeleton.colliders_on(bodies)
    mounts, values = [*part.mounts, Mount(LAYER, "subtree", link, None)], dict(part.values)
    share = [body for body in bodies if skeleton.bodies[body].link == link]
    whole = link > 0 and skeleton.holders[link][0] == root
    values["covers"] = Value(LAYER, "the whole link" if whole else "part of the link")
    if not whole:
        inertia = Inertia.total([skeleton.inertia(body) for body in share])
        values["covered mass"] = Value(LAYER, (inertia.mass,), "kg")
        if inertia.mass:
            mounts.append(Mount(LAYER, "covered mass", link, inertia.com, inertia.tensor, "tensor"))
    return replace(part, values=values, mounts=tuple(mounts), groups=groups)


def _of_contacts(skeleton: Skeleton, part: Part, subject: Ref, reference: Ref) -> Part:
    groups = {}
    for label, (kind, index) in (("first", subject), ("second", reference)):
        if kind == "site":
            part = _with_shape(skeleton, part, (kind, index), "site")
        elif kind == "geom":
            touching = [("geom", skeleton.colliders[index])] if index in skeleton.colliders else []
            groups[f"{label} geoms"] = frozenset(touching)
        elif kind:
            bodies = skeleton.subtree(index) if kind == "xbody" else range(index, index + 1)
            groups[f"{label} geoms"] = skeleton.colliders_on(bodies)
    net_force = str(part.values["settings"].data).split()[1] == "3"  # Given in the world's axes.
    table = ("same", "vector", "vector", "same", "hit point") if net_force else ()
    readout = _fields(part, table + (("3 same",) * 4 if net_force else _CONTACT_DATA))
    return replace(part, groups=groups, readout=readout)


def _visible(skeleton: Skeleton) -> list[int]:
    if int(mujoco.mjtSensor.mjSENS_RANGEFINDER) not in skeleton["sensor_type"]:
        return []
    return [
        geom
        for geom, material in enumerate(skeleton["geom_matid"])
        if (skeleton["mat_rgba"][material] if material >= 0 else skeleton["geom_rgba"][geom])[3]
    ]


def ray_targets(skeleton: Skeleton) -> tuple[Part, ...]:
    parts = []
    for geom in _visible(skeleton):
        values, mount = shape(skeleton, "geom", geom, LAYER, surface=True)
        name, source = skeleton.name("geom", geom), skeleton.source("geom", geom)
        type_ = str(values.pop("shape").data)
        parts.append(Part("target", name, LAYER, type_, values, (mount,), source=source))
    return tuple(parts)
