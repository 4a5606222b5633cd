"""Find the element of an MJCF that holds a quantity: the part's own, or a default class's."""

from __future__ import annotations

import re

import mujoco

from certify.formats.description import Description
from certify.formats.mjcf.defaults import with_defaults
from certify.formats.quotes import Quote, attributes
from certify.formats.xml import Element

_TURNS = "quat euler axisangle xyaxes zaxis"

#: The attributes behind each quantity that is not named after its attribute.
_ATTRIBUTES = {
    "centre of mass": "pos",
    **dict.fromkeys(
        ("inertia", "inertia orientation", "inertia about the axis"),
        f"diaginertia fullinertia {_TURNS}",
    ),
    "joint position": "pos",
    "joint orientation": _TURNS,
    "joint axis": _TURNS,
    "limit margin": "margin",
    "limit solref": "solreflimit",
    "limit solimp": "solimplimit",
    "spring rest": "springref springlength",
    "effort": "actuatorfrcrange",
    "control range": "ctrlrange inheritrange",
    "activation range": "actrange",
    "gain": "kp kv gainprm",
    "bias": "kv dampratio biasprm",
    "coupling": "polycoef",
    "mesh": "scale",
    "size": "size fromto",
    "position": "pos fromto",
    "orientation": f"{_TURNS} fromto",
}
_PATHS = {
    "body": "worldbody//body",
    "joint": "worldbody//body/joint | worldbody//body//frame/joint",
    "geom": "worldbody//geom",
    "pair": "contact/pair",
    **{kind: f"{kind}/*" for kind in ("actuator", "tendon", "equality", "sensor")},
}


def quote(description: Description, kind: str, name: str, quantity: str) -> Quote | None:
    names = _ATTRIBUTES.get(quantity, quantity.replace(" ", "")).split()
    for element in _holders(description, kind, name, quantity):
        words = [attributes(element, names)]
        if quantity == "joint axis" and (joint := element.find("joint")) is not None:
            axis = next((x for x in with_defaults(joint) if "axis" in x.attrib), joint)
            words.append(attributes(axis, ["axis"]))
            element = element if words[0] else axis
        if any(words):
            above = element.getparent()
            of_class = f"in the default {above.get('class', 'main')}" * (above.tag == "default")
            return Quote(
                description.places[element].source, " ".join(filter(None, [*words, of_class]))
            )
    return None


def _holders(description: Description, kind: str, name: str, quantity: str) -> list[Element]:
    """The elements that may state a quantity, the one that prevails first."""
    root = description.root
    if kind == "options":
        return [*root.findall("option"), *root.findall("option/flag")][::-1]
    element = element_of(description, "body" if kind == "link" else kind, name)
    if element is None:
        return []
    if kind == "joint" and quantity.startswith("joint "):  # Its body places it.
        return [next(element.iterancestors("body"))]
    if kind == "link":
        return [element] if quantity.startswith("joint") else element.findall("inertial")
    holders = list(with_defaults(element))
    if quantity != "mesh":
        return holders
    asset = next((x.get("mesh") for x in holders if x.get("mesh")), "")
    meshes = [x for x in root.iterfind("asset/mesh") if _mesh_name(x) == asset]
    scaled = [x for mesh in meshes for x in with_defaults(mesh) if "scale" in x.attrib]
    return scaled[:1]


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
            description.places[element].source, f"<compiler {attributes(element, [name])}>"
        )
    return None


def exclusion(description: Description, geoms: tuple[str, str]) -> Quote | None:
    """The <exclude> that keeps two geoms apart."""
    elements = [element_of(description, "geom", name) for name in geoms]
    owners = (next(x.iterancestors("body"), None) for x in elements if x is not None)
    bodies = {"world" if owner is None else owner.get("name") for owner in owners}
    for element in description.root.iterfind("contact/exclude"):
        if {element.get("body1"), element.get("body2")} == bodies:
            text = f"<exclude {attributes(element, ['body1', 'body2'])}>"
            return Quote(description.places[element].source, text)
    return None
