"""Find the elements of a URDF that hold a value."""

from __future__ import annotations

from collections.abc import Iterator

from certify.formats.bindings import Binding
from certify.formats.description import Description
from certify.formats.quotes import Place, Quote, attributes
from certify.formats.urdf.bindings import BINDINGS
from certify.formats.xml import Element, tag_of

#: The attributes behind each aspect of a field, where only some of its bindings are.
_OF_ASPECT = {
    "point": ("xyz",),
    "vectors": ("rpy",),
    "points": ("filename", "scale"),
    "axes": ("rpy",),
    "moments": ("ixx", "ixy", "ixz", "iyy", "iyz", "izz"),
}

#: The fields of a link that the <joint> above it states.
_PLACING = ("parent_from_link", "axis")


def quotes(description: Description, place: Place) -> Iterator[Quote]:
    owner = _owner(description, place)
    if owner is None:
        return
    is_continuous = place.field == "range" and owner.get("type") == "continuous"
    if is_continuous or (place.field == "type" and owner.tag == "joint"):
        yield _quote(description, owner, ["type"])
        return
    if place.field == "type" and (shape := owner.find("geometry/*")) is not None:
        yield _quote(description, shape, [])._replace(text=f"<{tag_of(shape)}>")
    by_element: dict[Element, list[str]] = {}
    for binding in _bindings(place):
        if (element := owner.find(binding.path)) is not None:
            by_element.setdefault(element, []).extend((binding.attribute, *binding.rivals))
    for element, names in by_element.items():
        yield _quote(description, element, names)
    if place.aspect == "axes":  # A tensor is turned by its products, too.
        yield from quotes(description, place._replace(aspect="moments"))


def _bindings(place: Place) -> list[Binding]:
    is_of_link = place.ref.kind == "body" or place.field in _PLACING
    bindings = BINDINGS.of("link" if is_of_link else place.ref.kind, place.field)
    if place.field == "axis" and place.aspect:
        path = "axis" if place.aspect == "joint" else "origin"
        return [binding for binding in bindings if binding.path == path]
    if place.aspect not in _OF_ASPECT:
        return bindings
    return [binding for binding in bindings if binding.attribute in _OF_ASPECT[place.aspect]]


def _quote(description: Description, element: Element, names: list[str]) -> Quote:
    """For a xacro file, as its source writes it."""
    template = description.templates.get(element)
    text = attributes(template.attributes if template else element.attrib, names)
    if text and element.tag == "axis":
        text = f"axis {text}"
    return Quote(description.source_of(element), text)


def _owner(description: Description, place: Place) -> Element | None:
    """The <link>, <joint> or <collision> that the bindings' paths start from."""
    robot, (kind, number) = description.mechanism, place.ref
    path, name = "joint[@name=$name]", ""
    if kind == "body":
        is_of_joint = place.field in (*_PLACING, "type")
        path = "joint[child/@link=$name]" if is_of_joint else "link[@name=$name]"
        name = robot.bodies[number].name
    elif kind == "geom":
        name, _, count = robot[place.ref].name.rpartition(" collision ")
        path = f"link[@name=$name]/collision[{int(count)}]"
    elif kind == "equality":
        name = robot[robot[place.ref].refs[0]].name
    elif kind == "joint":
        name = robot[place.ref].name
    return next(iter(description.root.xpath(path, name=name)), None)
