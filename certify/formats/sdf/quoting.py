"""Find the elements of an SDFormat file that hold a value."""

from __future__ import annotations

from collections.abc import Iterator

from certify.formats.description import Description
from certify.formats.quotes import Place, Quote, attributes, shortened
from certify.formats.sdf.advice import VALUES
from certify.formats.xml import Element

#: The paths of what is written as a part's place and shape, by field and aspect.
_GEOMETRY = {
    ("com", ""): ("inertial/pose",),
    ("tensor", "axes"): ("inertial/pose",),
    ("parent_from_link", "frame"): ("pose",),
    ("parent_from_link", "joint"): ("pose",),
    ("axis", "frame"): ("pose",),
    ("axis", "joint"): ("axis/xyz",),
    ("size", ""): ("geometry/*/size", "geometry/*/radius", "geometry/*/length"),
    ("mounts", "point"): ("pose",),
    ("mounts", "vectors"): ("pose",),
    ("mounts", "points"): ("geometry/mesh/uri", "geometry/mesh/scale"),
}


def quotes(description: Description, place: Place) -> Iterator[Quote]:
    """The leaves of one element, such as the ends of a <limit>, make one quotation."""
    owner = _owner(description, place)
    if owner is None:
        return
    if place.field == "range" and owner.get("type") == "continuous":
        yield Quote(description.source_of(owner), attributes(owner.attrib, ["type"]))
        return
    bindings = VALUES.of("link" if place.ref.kind == "body" else place.ref.kind, place.field)
    paths = [f"{binding.path}/{binding.attribute}" for binding in bindings]
    paths += _GEOMETRY.get((place.field, place.aspect), ())
    if owner.tag == "joint" and description.mechanism[place.ref].name.endswith(":axis2"):
        paths = [path.replace("axis/", "axis2/") for path in paths]
    by_parent: dict[Element, list[Element]] = {}
    for path in paths:
        for leaf in owner.findall(path):
            by_parent.setdefault(leaf.getparent(), []).append(leaf)
    for leaves in by_parent.values():
        text = " ".join(_leaf(description, leaf) for leaf in leaves)
        yield Quote(description.source_of(leaves[0]), shortened(text))


def _leaf(description: Description, leaf: Element) -> str:
    template = description.templates.get(leaf)
    text = (template.text if template else leaf.text) or ""
    opening = f"{leaf.tag} {attributes(leaf.attrib, leaf.attrib)}".strip()
    return f"<{opening}>{text.strip()}</{leaf.tag}>"


def _owner(description: Description, place: Place) -> Element | None:
    """The <link>, <joint> or <collision>, unless it is in an included file or is not unique."""
    robot, (kind, number) = description.mechanism, place.ref
    tag = {"body": "link", "joint": "joint", "geom": "collision"}.get(kind)
    if tag is None or description.root is None:
        return None
    part = robot.bodies[number] if kind == "body" else robot[place.ref]
    found = [x for x in description.root.iter(tag) if description.source_of(x) == part.source]
    if len(found) > 1:
        found = [x for x in found if part.name.removesuffix(":axis2").endswith(x.get("name", ""))]
    return found[0] if len(found) == 1 else None
