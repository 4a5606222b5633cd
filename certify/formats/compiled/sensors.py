"""Sensors, and the visible surfaces that rangefinders make physical."""

from __future__ import annotations

from dataclasses import replace

import mujoco

from certify.core.model.layers import Layer
from certify.core.model.link import Inertia
from certify.core.model.part import Mount, Ref
from certify.core.model.parts import Sensor, Target
from certify.formats.compiled.constraints import attached_bodies
from certify.formats.compiled.shapes import frame_mount, point_mount, shape
from certify.formats.compiled.skeleton import Skeleton, word

LAYER = Layer.SENSORS
WHOLE_LINK = "the whole link"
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


#: Among a contact sensor's settings: the reduction that sums the contacts, and the bits of the
#: fields that turn with a contact's normal.
_NET_FORCE = 3
_DIRECTED_FIELDS = 0b111100110


def sensors(skeleton: Skeleton) -> tuple[Sensor, ...]:
    return tuple(_sensor(skeleton, index) for index in range(skeleton.model.nsensor))


def _sensor(skeleton: Skeleton, index: int) -> Sensor:
    start, size = skeleton["sensor_adr"][index], skeleton["sensor_dim"][index]
    part = Sensor(
        name=skeleton.name("sensor", index),
        source=skeleton.source("sensor", index),
        type=word(mujoco.mjtSensor, skeleton["sensor_type"][index]),
        data=range(start, start + size),
        buffer=skeleton.buffer("sensor", index, size),
        readout=("same",) * size,
        cutoff=skeleton["sensor_cutoff"][index],
        noise=skeleton["sensor_noise"][index],
        delay=skeleton["sensor_delay"][index],
        history=skeleton.numbers("sensor_history", index),
        interval=skeleton.numbers("sensor_interval", index),
        settings=skeleton.numbers("sensor_intprm", index),
        outputs=size,
    )
    subject, reference = _object(skeleton, "obj", index), _object(skeleton, "ref", index)
    uses_camera = "camera" in (subject.kind, reference.kind)
    aimed = None if uses_camera else _aimed(skeleton, part, subject, reference)
    if aimed is None:
        skeleton.cannot_compare(LAYER, f"sensor {part.name!r} ({part.type}) has no comparison")
    return aimed or part


def _object(skeleton: Skeleton, role: str, index: int) -> Ref:
    """A sensor's `obj` or `ref`, by MuJoCo's type and id. The kind is empty if it has none."""
    number = skeleton[f"sensor_{role}id"][index]
    kind = word(mujoco.mjtObj, skeleton[f"sensor_{role}type"][index]) if number >= 0 else ""
    return Ref(kind, number)


def _aimed(skeleton: Skeleton, part: Sensor, subject: Ref, reference: Ref) -> Sensor | None:
    """Add what the sensor reads; None if that cannot be described."""
    type_, (kind, index) = part.type, subject
    if kind in ("joint", "tendon", "actuator"):
        ref = Ref(kind, skeleton.link_of_joint[index] if kind == "joint" else index)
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
        return _on_body_of(skeleton, _with_shape(skeleton, part, subject, "site"), index)
    if type_ == "rangefinder":
        link, site = skeleton.frame(*subject)
        ray = Mount(LAYER, "ray", link, site[:3, 3], site[:3, 2][None])
        body, seen = skeleton["site_bodyid"][index], _visible(skeleton)
        on_body = [n for n, geom in enumerate(seen) if skeleton["geom_bodyid"][geom] == body]
        groups = {"ignored surfaces": frozenset(Ref("target", number) for number in on_body)}
        return replace(part, mounts=(ray,), groups=groups, readout=_fields(part, _RAY_DATA))
    if type_ == "insidesite" and not part.settings[0]:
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


def _fields(part: Sensor, table: tuple[str, ...]) -> tuple[str, ...]:
    """The readout of a sensor whose first setting selects data fields, repeated per slot."""
    chosen = part.settings[0]
    fields = [field for bit, field in enumerate(table) if chosen >> bit & 1]
    slots = len(part.readout) // sum(1 if field == "same" else 3 for field in fields)
    return tuple(w for f in fields for w in (["same"] * 3 if f == "3 same" else [f])) * slots


def _with_shape(skeleton: Skeleton, part: Sensor, target: Ref, label: str) -> Sensor:
    solid = shape(skeleton, target.kind, target.number, LAYER, label)
    if solid.heights is not None:
        skeleton.cannot_compare(LAYER, f"sensor {part.name!r} measures a height field")
    return replace(
        part,
        mounts=(*part.mounts, solid.mount),
        shapes={**part.shapes, label: solid.type},
        sizes={**part.sizes, label: solid.size} if solid.size else part.sizes,
    )


def _on_body_of(skeleton: Skeleton, part: Sensor, site: int) -> Sensor:
    body = skeleton["site_bodyid"][site]
    return replace(part, groups={"geoms": skeleton.colliders_on(range(body, body + 1))})


def _of_frame(skeleton: Skeleton, part: Sensor, subject: Ref, reference: Ref) -> Sensor:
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


def _over_subtree(skeleton: Skeleton, part: Sensor, root: int) -> Sensor:
    """A subtree may begin inside a link, at a welded body, so say how much of the link it holds."""
    bodies, link = skeleton.subtree(root), skeleton.bodies[root].link
    below = {skeleton.bodies[body].link for body in bodies} - {link}
    groups = {"links": frozenset(Ref("joint", child) for child in below)}
    if part.type in ("force", "torque"):
        groups["geoms"] = skeleton.colliders_on(bodies)
        groups |= _equalities_across(skeleton, bodies)
    mounts = (*part.mounts, Mount(LAYER, "subtree", link, None))
    if link > 0 and skeleton.holders[link][0] == root:
        return replace(part, mounts=mounts, groups=groups, covers=WHOLE_LINK)
    share = [body for body in bodies if skeleton.bodies[body].link == link]
    inertia = Inertia.total([skeleton.inertia(body) for body in share])
    if inertia.mass:
        mounts += (Mount(LAYER, "covered mass", link, inertia.com, inertia.tensor, "tensor"),)
    covers = "part of the link"
    return replace(part, mounts=mounts, groups=groups, covers=covers, covered_mass=inertia.mass)


def _equalities_across(skeleton: Skeleton, bodies: range) -> dict[str, frozenset[Ref]]:
    """A force sensor feels the connects and welds that hold the bodies below it."""
    held: dict[str, set[Ref]] = {}
    for index in range(skeleton.model.neq):
        if ends := sum(body in bodies for body in attached_bodies(skeleton, index)):
            role = "equalities that hold it" if ends == 1 else "equalities within it"
            held.setdefault(role, set()).add(Ref("equality", index))
    return {role: frozenset(members) for role, members in held.items()}


def _of_contacts(skeleton: Skeleton, part: Sensor, subject: Ref, reference: Ref) -> Sensor:
    groups = {}
    for label, target in (("first", subject), ("second", reference)):
        kind, index = target
        if kind == "site":
            part = _with_shape(skeleton, part, target, "site")
        elif kind == "geom":
            touching = [skeleton.colliders[index]] if index in skeleton.colliders else []
            groups[f"{label} geoms"] = frozenset(Ref("geom", geom) for geom in touching)
        elif kind:
            bodies = skeleton.subtree(index) if kind == "xbody" else range(index, index + 1)
            groups[f"{label} geoms"] = skeleton.colliders_on(bodies)
    if part.settings[1] == _NET_FORCE:  # Given in the world's axes.
        table: tuple[str, ...] = ("same", "vector", "vector", "same", "hit point", *["3 same"] * 4)
    else:
        table = _CONTACT_DATA
    refs = tuple(sorted(_geoms_in_order(skeleton, part, groups)))
    return replace(part, refs=refs, groups=groups, readout=_fields(part, table))


def _geoms_in_order(
    skeleton: Skeleton, part: Sensor, groups: dict[str, frozenset[Ref]]
) -> frozenset[Ref]:
    """The geoms whose order in the file a contact sensor can tell.

    Unless just one of two geoms is on the sensor's first side, the normal between them points from
    the earlier to the later.
    """
    if not part.settings[0] & _DIRECTED_FIELDS:
        return frozenset()
    every = skeleton.colliders_on(range(len(skeleton.bodies)))
    either = groups.get("first geoms", every) & groups.get("second geoms", every)
    ids = list(skeleton.colliders)
    links = {skeleton.frame("geom", ids[geom.number])[0] for geom in either}
    return either if len(links) > 1 else frozenset()


def _visible(skeleton: Skeleton) -> list[int]:
    if int(mujoco.mjtSensor.mjSENS_RANGEFINDER) not in skeleton["sensor_type"]:
        return []
    return [
        geom
        for geom, material in enumerate(skeleton["geom_matid"])
        if (skeleton["mat_rgba"][material] if material >= 0 else skeleton["geom_rgba"][geom])[3]
    ]


def ray_targets(skeleton: Skeleton) -> tuple[Target, ...]:
    parts = []
    for geom in _visible(skeleton):
        solid = shape(skeleton, "geom", geom, LAYER, surface=True)
        parts.append(
            Target(
                name=skeleton.name("geom", geom),
                source=skeleton.source("geom", geom),
                type=solid.type,
                mounts=(solid.mount,),
                size=solid.size,
                grid=solid.grid,
                heights=solid.heights,
            )
        )
    return tuple(parts)
