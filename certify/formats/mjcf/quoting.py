"""Find the elements of an MJCF that hold a value: the part's own, or a default class's."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

import mujoco
import numpy as np

from certify.core.model.layers import Feature
from certify.formats.description import Description
from certify.formats.mjcf.bindings import BINDINGS, TURNS
from certify.formats.mjcf.defaults import stated, with_defaults
from certify.formats.quotes import Place, Quote, attributes
from certify.formats.xml import Element
from certify.numerals import numbers_in

_ROTATION = ("quat", *TURNS)

#: The attributes that place a shape or a site, by the aspect of its mount.
_PLACING = {"point": ("pos", "fromto"), "vectors": (*_ROTATION, "fromto")}

#: The bodies that hold a robot, down to the first that has a joint.
_MOUNTING = "worldbody//body[.//joint and not(ancestor::body/joint or ancestor::body/freejoint)]"

#: A mass is added at a geom if it is within this share of the geom's radius of its centre.
_AT_A_GEOM = 0.02

_PATHS = {
    "body": "worldbody//body",
    "joint": "worldbody//body/joint | worldbody//body//frame/joint | worldbody//freejoint",
    "geom": "worldbody//geom",
    "site": "worldbody//site",
    "pair": "contact/pair",
    **{kind: f"{kind}/*" for kind in ("actuator", "tendon", "equality", "sensor")},
}


def quotes(description: Description, place: Place) -> Iterator[Quote]:
    robot, kind = description.mechanism, place.ref.kind
    if kind == "options":
        return _of_options(description, place)
    if kind == "link":
        return _of_gravity(description, place) if place.field == "gravity" else iter(())
    name = robot.bodies[place.ref.number].name if kind == "body" else robot[place.ref].name
    element = element_of(description, "body" if kind == "load" else kind, name)
    if element is None:
        return iter(())
    if place.field in ("parent_from_link", "axis"):
        return _of_placing(description, element, place)
    if kind == "body":
        return _of_inertia(description, element, place)
    if place.aspect == "points":
        return _of_mesh(description, element)
    if place.aspect in _PLACING and kind not in ("load", "joint"):
        return _of_mounts(description, element, _PLACING[place.aspect])
    if place.field == "effort" and kind == "joint" and Feature.SERVOS in robot.lacks:
        return _of_effort(description, element, robot.links[place.ref.number].joint.effort)
    return _of_bindings(description, element, place)


def _stated(description: Description, element: Element, names: Iterable[str]) -> Iterator[Quote]:
    """Each of the attributes, from the element itself or from the nearest default that has it."""
    wanted = list(names)
    for holder in with_defaults(element):
        if text := attributes(holder.attrib, wanted):
            above = holder.getparent()
            if above.tag == "default":
                text += f" in the default {above.get('class', 'main')}"
            yield Quote(description.source_of(holder), text)
        overridden = set(holder.attrib)
        if not overridden.isdisjoint(_ROTATION):
            overridden.update(_ROTATION)
        wanted = [name for name in wanted if name not in overridden]


def _of_bindings(description: Description, element: Element, place: Place) -> Iterator[Quote]:
    by_element: dict[Element, list[str]] = {}
    for binding in BINDINGS.of(place.ref.kind, place.field):
        names = [binding.attribute.format(place.key), *binding.rivals]
        if place.aspect == "first":
            names = [binding.attribute]
        if place.field == "gain" and element.tag not in ("velocity", "damper"):
            names = [name for name in names if name != "kv"]
        if binding.switch and stated(element, binding.switch) == "false":
            names = [binding.switch]
        for holder in element.findall(binding.path):
            if place.field != "coefficients" or place.key in (None, holder.get("joint")):
                by_element.setdefault(holder, []).extend(names)
    if place.field == "type":
        by_element[element] = ["type"]
    for holder, names in by_element.items():
        if holder is element:
            yield from _stated(description, holder, names)
        else:
            yield Quote(description.source_of(holder), attributes(holder.attrib, names))


def _of_options(description: Description, place: Place) -> Iterator[Quote]:
    """The last <option> that states a setting prevails. A vector's key ends in its component."""
    name = str(place.key or place.field).partition(" ")[0]
    path = "option/flag" if place.field == "flags" else "option"
    for element in reversed(description.root.findall(path)):
        if name in element.attrib:
            yield Quote(description.source_of(element), attributes(element.attrib, [name]))
            return


def _of_gravity(description: Description, place: Place) -> Iterator[Quote]:
    """Which way is down for the robot: gravity's vector, and how the robot is mounted."""
    yield from _of_options(description, place)
    for body in description.root.xpath(_MOUNTING):
        yield Quote(description.source_of(body), attributes(body.attrib, _ROTATION))


def _of_placing(description: Description, element: Element, place: Place) -> Iterator[Quote]:
    """A joint is placed by its body, by the frames around that, and by its own attributes."""
    body = element if element.tag == "body" else next(element.iterancestors("body"))
    is_turn = place.field == "axis"
    if place.aspect == "joint" and element is not body:
        yield from _stated(description, element, ["axis" if is_turn else "pos"])
        return
    holder = body
    while holder is body or holder.tag == "frame":
        text = attributes(holder.attrib, _ROTATION if is_turn else ["pos"])
        yield Quote(description.source_of(holder), text)
        holder = holder.getparent()
    if element is not body:
        is_slide = stated(element, "type") == "slide"
        names = [] if is_turn else ["pos"]
        if is_turn != is_slide:
            names.append("ref")
        yield from _stated(description, element, names)


def _of_inertia(description: Description, body: Element, place: Place) -> Iterator[Quote]:
    inertial = body.find("inertial")
    if place.field not in ("mass", "com", "tensor"):
        return
    if inertial is None:
        yield from _of_weights(description, body, place)
        return
    bindings = BINDINGS.of("link", place.field)
    names = [name for binding in bindings for name in (binding.attribute, *binding.rivals)]
    yield Quote(description.source_of(inertial), attributes(inertial.attrib, names))


def _of_weights(description: Description, body: Element, place: Place) -> Iterator[Quote]:
    """The geoms that give a body its inertia. One that alone accounts for the gap stands alone."""
    geoms = body.xpath("geom | frame/geom")
    compiled = {geom: description.model.geom(geom.get("name")) for geom in geoms}
    if place.key is not None:
        centre = np.array(place.key)
        at_the_centre = [
            geom
            for geom in geoms
            if np.linalg.norm(compiled[geom].pos - centre) < _AT_A_GEOM * compiled[geom].rbound[0]
        ]
        geoms = at_the_centre or geoms
    weights = {geom: list(_stated(description, geom, ["mass", "density"])) for geom in geoms}
    is_weightless = {
        geom: any(numbers_in(quote.text) == [0] for quote in weights[geom]) for geom in geoms
    }
    for geom in geoms:
        # A collider that moves or grows is a finding of its own. Any other shape shows only here.
        collides = compiled[geom].contype[0] or compiled[geom].conaffinity[0]
        is_by_volume = stated(geom, "mass") is None
        if not (collides or is_weightless[geom]) and (place.key is None or is_by_volume):
            yield from _stated(description, geom, ["size", "pos", "fromto", *_ROTATION])
    for geom in sorted(geoms, key=is_weightless.__getitem__):
        yield from weights[geom]


def _of_mesh(description: Description, geom: Element) -> Iterator[Quote]:
    for mesh in description.root.iterfind("asset/mesh"):
        if _mesh_name(mesh) == stated(geom, "mesh"):
            file = mesh.get("file", "").rpartition("/")[2]  # The reader has made its path absolute.
            words = [f'file="{file}"'] if file else [attributes(mesh.attrib, ["name"])]
            words.append(attributes(mesh.attrib, ["scale"]))
            yield Quote(description.source_of(mesh), " ".join(words).strip())
            if "scale" not in mesh.attrib:
                yield from _stated(description, mesh, ["scale"])


def _of_mounts(description: Description, part: Element, names: Iterable[str]) -> Iterator[Quote]:
    """A geom places itself. Other parts are placed by the sites that they name."""
    if part.tag == "geom":
        yield from _stated(description, part, names)
        return
    yield from _stated(description, part, ["anchor", "relpose", "gear"])
    for element in part.iter("*"):
        for role in ("site", "site1", "site2", "refsite", "objname", "refname"):
            if (site := element_of(description, "site", element.get(role, ""))) is not None:
                yield from _stated(description, site, names)


def _of_effort(
    description: Description, joint: Element, effort: tuple[float, float] | None
) -> Iterator[Quote]:
    """Against a format without actuators, an effort is the most that they can exert."""
    model, name = description.model, joint.get("name")
    if effort is None:
        return
    cap = model.jnt_actfrcrange[mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_JOINT, name)]
    if np.allclose(cap, effort):
        yield from _stated(description, joint, ["actuatorfrcrange"])
        return
    tendons = description.root.xpath("tendon/fixed[joint/@joint=$name]", name=name)
    targets = {("joint", name), ("jointinparent", name)}
    targets |= {("tendon", tendon.get("name")) for tendon in tendons}
    for actuator in description.root.xpath(_PATHS["actuator"]):
        if not targets.isdisjoint(actuator.items()):
            yield from _stated(description, actuator, _limiting(model, actuator))
            yield from _stated(description, actuator, ["gear"])
    for tendon in tendons:
        yield from _stated(description, tendon, ["actuatorfrcrange"])
        for term in tendon.xpath("joint[@joint=$name]", name=name):
            yield Quote(description.source_of(term), attributes(term.attrib, ["coef"]))
    yield from _stated(description, joint, ["actuatorfrcrange"] if any(cap == effort) else [])


def _limiting(model: mujoco.MjModel, actuator: Element) -> list[str]:
    """The attributes that bound an actuator's force: a motor's control range, if it is tighter."""
    number = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR, actuator.get("name"))
    is_motor = not model.actuator_biasprm[number].any()
    if not (is_motor and model.actuator_ctrllimited[number]):
        return ["forcerange"]
    by_control = np.abs(model.actuator_gainprm[number, 0] * model.actuator_ctrlrange[number]).max()
    by_force = np.abs(model.actuator_forcerange[number]).max()
    if model.actuator_forcelimited[number] and by_force <= by_control:
        return ["forcerange"]
    return ["ctrlrange", "gainprm"]


def _mesh_name(mesh: Element) -> str:
    return str(mesh.get("name") or mesh.get("file", "").rpartition("/")[2].rpartition(".")[0])


def element_of(description: Description, kind: str, name: str) -> Element | None:
    """By its name in a report. None if a directive such as <replicate> generates it."""
    if unnamed := re.fullmatch(rf"{kind}#(\d+)", name):
        type_ = getattr(mujoco.mjtObj, f"mjOBJ_{kind.upper()}")
        name = mujoco.mj_id2name(description.model, type_, int(unnamed[1]))
    elements = description.root.xpath(_PATHS[kind]) if kind in _PATHS else []
    return next((element for element in elements if element.get("name") == name), None)


def setting(description: Description, name: str) -> Quote | None:
    """An attribute of <compiler>."""
    for element in description.root.findall(f"compiler[@{name}]")[-1:]:
        return Quote(
            description.source_of(element), f"<compiler {attributes(element.attrib, [name])}>"
        )
    return None


def exclusion(description: Description, geoms: tuple[str, str]) -> Quote | None:
    """The <exclude> that keeps two geoms apart."""
    elements = [element_of(description, "geom", name) for name in geoms]
    owners = (next(x.iterancestors("body"), None) for x in elements if x is not None)
    bodies = {"world" if owner is None else owner.get("name") for owner in owners}
    for element in description.root.iterfind("contact/exclude"):
        if {element.get("body1"), element.get("body2")} == bodies:
            text = f"<exclude {attributes(element.attrib, ['body1', 'body2'])}>"
            return Quote(description.source_of(element), text)
    return None
