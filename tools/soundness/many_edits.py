"""One seeded pair with many edits at once, disguised, and whether its map came out true."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np
from lxml import etree

from certify.align.exact import exact
from certify.core.model.layers import RANKED
from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.verdict.deciding import compare, problem_of
from certify.verdict.request import Request
from soundness.cases import disguised
from soundness.trees import random_robot

#: Edits of a few percent blur a zero that no range pins, by up to this many radians or lengths.
OFFSET_SLACK = 0.1

#: In metres. Bodies that are moved along a slide move its zero with them, by up to this much.
MOVED = 0.01

#: A self-map is a symmetry of a robot if it holds on these layers, to this tolerance.
TWIN_LAYERS, TWIN_TOLERANCE = RANKED[:3], 0.01

HINGE, SLIDE = mujoco.mjtJoint.mjJNT_HINGE, mujoco.mjtJoint.mjJNT_SLIDE
SHAPES = [getattr(mujoco.mjtGeom, f"mjGEOM_{name}") for name in ("SPHERE", "CAPSULE", "BOX")]


def text_of(spec):
    spec.compile()
    spec.compiler.savecompiled = False
    return spec.to_xml()


def plain(spec):
    """The robot with its inertias written out, its joints named, and boxes for its meshes."""
    model = spec.compile()
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE
    spec.compiler.settotalmass = -1
    for body in spec.bodies[1:]:
        own = model.body(body.id)
        body.explicitinertial, body.fullinertia[0] = True, np.nan
        body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
        body.mass, body.ipos, body.iquat = own.mass[0], own.ipos, own.iquat
        body.inertia = own.inertia
    for actuator in spec.actuators:  # A damping ratio would follow the inertias.
        actuator.biasprm = model.actuator_biasprm[actuator.id]
    for joint in spec.joints:
        joint.name = joint.name or f"joint{joint.id}"
    for geom in (geom for geom in spec.geoms if geom.meshname):
        geom.type, geom.meshname = mujoco.mjtGeom.mjGEOM_BOX, ""
        geom.size = model.geom_size[geom.id]
    root = etree.fromstring(text_of(spec))
    for element in root.xpath("asset | keyframe"):
        root.remove(element)
    etree.strip_attributes(root, "material", "mesh")
    return etree.tostring(root, encoding="unicode")


@lru_cache(maxsize=64)
def published(path):
    return plain(mujoco.MjSpec.from_file(str(path)))


def replace_colliders(spec, random):
    for geom in (geom for body in spec.bodies[1:] for geom in body.geoms):
        size = max(geom.size[0], 1e-3)
        geom.type, geom.fromto[0] = SHAPES[random.integers(len(SHAPES))], np.nan
        geom.size = size * random.uniform(0.5, 1.5, 3)
        geom.pos = geom.pos + size * random.normal(size=3)
        geom.alt.type, geom.quat = mujoco.mjtOrientation.mjORIENTATION_QUAT, random.normal(size=4)


def retune_gains(spec, random):
    for actuator in spec.actuators:
        factor = random.uniform(0.3, 3)
        actuator.gainprm, actuator.biasprm = actuator.gainprm * factor, actuator.biasprm * factor
    for joint in spec.joints:
        joint.damping[0] = random.uniform(0.1, 3)


def blur_inertias(spec, random):
    for body in (body for body in spec.bodies[1:] if body.mass):
        radius = np.sqrt(body.inertia.sum() / (2 * body.mass))
        body.mass *= random.uniform(0.95, 1.05)
        body.ipos = body.ipos + 0.02 * radius * random.uniform(-1, 1, 3)
        spreads = (body.inertia.sum() / 2 - body.inertia) * random.uniform(0.95, 1.05, 3)
        body.inertia = spreads.sum() - spreads + 1e-9 * spreads.sum()


def move_joints(spec, random):
    """By up to 3 mm each way; in a link of a few centimetres, by less."""
    for body in (body for body in spec.bodies[1:] if random.random() < 0.5):
        reach = min(3e-3, 0.03 * np.linalg.norm(body.pos))
        body.pos = body.pos + reach * random.uniform(-1, 1, 3)


def add_limb(spec, random):
    body = spec.bodies[random.integers(1, len(spec.bodies))]
    size = max(np.linalg.norm(body.ipos), np.sqrt(body.inertia.sum() / (body.mass or 1)), 0.01)
    mass = 0.2 * body.mass or 0.01
    for number in range(random.integers(1, 4)):
        body = body.add_body(name=f"extra{number}", pos=size * random.normal(size=3))
        body.explicitinertial, body.mass, body.ipos = True, mass, size * random.normal(size=3) / 3
        body.inertia = mass * size**2 * random.uniform(0.1, 0.15, 3)
        joint = body.add_joint(name=f"extra{number}", type=HINGE, axis=random.normal(size=3))
        joint.range = -1, 1


def weld_joint(spec, random):
    """One that no tendon or equality acts on. Its actuators and sensors go with it."""
    bound = {name for equality in spec.equalities for name in (equality.name1, equality.name2)}
    joints = [j for j in spec.joints if j.type in (HINGE, SLIDE) and j.name not in bound]
    if spec.tendons or len(joints) < 2:
        return
    joint = joints[random.integers(len(joints))]
    drives = [actuator for actuator in spec.actuators if actuator.target == joint.name]
    gone = {joint.name, *(actuator.name for actuator in drives)}
    for part in (*(s for s in spec.sensors if s.objname in gone), *drives, joint):
        spec.delete(part)


#: Each edit, its chance, and the layers that it can change. None: any, since the tree changes.
EDITS = (
    (replace_colliders, 0.6, {"contact", "sensors"}),
    (retune_gains, 0.6, {"actuation", "passive"}),
    (blur_inertias, 0.6, {"inertia", "passive"}),
    (move_joints, 0.5, None),
    (add_limb, 0.25, None),
    (weld_joint, 0.25, None),
)


def pair_of(seed, folder, robots):
    """A robot, its edited and disguised copy, the edits, and the true map by A's joints."""
    random, edits = np.random.default_rng([seed, 11]), []
    if robots and seed % 2:
        text = published(robots[seed // 2 % len(robots)])
    else:
        text = plain(mujoco.MjSpec.from_string(random_robot(seed)))
    while len(edits) < 2:
        edits = [edit for edit in EDITS if random.random() < edit[1]]
    spec = mujoco.MjSpec.from_string(text)
    for edit, *_ in edits:
        edit(spec, random)
    Path(folder, "a.xml").write_text(text)
    Path(folder, "edited.xml").write_text(text_of(spec))
    a, edited = load(Path(folder, "a.xml")), load(Path(folder, "edited.xml"))
    b, witness = disguised(edited, seed, Path(folder, "b.xml"))
    truth = {
        link.joint.name: (b.mechanism.links[entry.b].joint.name, entry.sign, entry.offset)
        for index, link in enumerate(edited.mechanism.links)
        if link.is_scalar and not link.joint.name.startswith("extra")
        for entry in [witness.links[index]]
    }
    return a, b, edits, truth


def self_map(report, truth):
    """The reported map followed by the true one backwards; None if they pair other joints."""
    back = {b: (a, sign, offset) for a, (b, sign, offset) in truth.items()}
    if {joint.b for joint in report.joints} != back.keys():
        return None
    entries = []
    for joint in report.joints:
        name, sign, offset = back[joint.b]
        shift = sign * (joint.offset - offset)
        entries.append({"a": joint.a, "b": name, "sign": sign * joint.sign, "offset": shift})
    return entries


def departures(a, entries, reference=None):
    """The joints that a self-map moves, or whose offsets depart from those of `reference`."""
    mechanism = a.mechanism
    slack = {
        link.joint.name: OFFSET_SLACK * scale + MOVED if link.type == "slide" else OFFSET_SLACK
        for link, scale in zip(mechanism.links, mechanism.link_scales, strict=True)
    }
    return [
        entry["a"]
        for entry in entries
        if (reference is None and (entry["b"], entry["sign"]) != (entry["a"], 1))
        or abs(entry["offset"] - (reference or {}).get(entry["a"], 0.0)) > slack[entry["a"]]
    ]


def is_symmetry(a, entries):
    """First with the offsets left open. Then with those that come out otherwise given too."""

    def offsets_if_it_holds(fixed):
        joints = tuple(e if e["a"] in fixed else e | {"offset": None} for e in entries)
        request = Request(TWIN_LAYERS, TWIN_TOLERANCE, "structure", joints=joints)
        attempt = exact(problem_of(paired(a, a, Settings()), request))
        if not (attempt and attempt.holds):
            return None
        links = attempt.pair.witness.links
        return {a.mechanism.links[index].joint.name: links[index].offset for index in links}

    if (offsets := offsets_if_it_holds(())) is None:
        return False
    apart = departures(a, entries, offsets)
    return not apart or offsets_if_it_holds(apart) is not None


def outcome_of(a, report, truth):
    """`true`, `twin`, `guessed` if only joints marked as guesses are wrong, or `wrong`."""
    if (entries := self_map(report, truth)) is None:
        strays = {j.a for j in report.joints if j.a not in truth or truth[j.a][:2] != (j.b, j.sign)}
        is_marked = strays and strays <= report.guesses.keys()
        return "guessed" if is_marked else "wrong", "other joints are paired"
    moved = departures(a, entries)
    if not moved or is_symmetry(a, entries):
        return "twin" if moved else "true", ""
    return "guessed" if set(moved) <= report.guesses.keys() else "wrong", " ".join(moved)


def wrongly_blamed(loaded, request, report, edits):
    """Layers that no edit touched, and a first blamed layer that agrees with those before it."""
    blamed = [layer for layer in RANKED if report.layers[layer] == "different"]
    touched = [layers for *_, layers in edits]
    innocent = set() if None in touched else set(blamed).difference(*touched)
    if blamed:
        prefix = replace(request, layers=RANKED[: RANKED.index(blamed[0]) + 1])
        attempt = exact(problem_of(loaded, prefix))
        innocent |= {blamed[0]} if attempt and attempt.holds else set()
    return sorted(map(str, innocent))


def case(seed, folder, robots=()):
    a, b, edits, truth = pair_of(seed, folder, robots)
    loaded, request = paired(a, b, Settings()), Request(counterexample=False)
    report = compare(loaded, request)
    outcome, detail = outcome_of(a, report, truth)
    return {
        "seed": seed,
        "robot": "published" if robots and seed % 2 else "random",
        "edits": [edit.__name__ for edit, *_ in edits],
        "verdict": report.verdict,
        "outcome": outcome,
        "detail": detail,
        "blamed": wrongly_blamed(loaded, request, report, edits),
    }
