"""Find the element of a URDF that holds a quantity."""

from __future__ import annotations

from certify.core.model.part import Source
from certify.formats.description import Description
from certify.formats.quotes import Quote, attributes
from certify.formats.xml import Element

_MOMENTS = "inertial/inertia", "ixx iyy izz ixy ixz iyz"

#: By quantity, the path from the part's own element, and the attributes there.
_PLACES = {
    "mass": ("inertial/mass", "value"),
    "centre of mass": ("inertial/origin", "xyz"),
    **dict.fromkeys(("inertia", "inertia orientation", "inertia about the axis"), _MOMENTS),
    "joint position": ("origin", "xyz"),
    "joint orientation": ("origin", "rpy"),
    "joint axis": ("origin", "rpy"),
    "range": ("limit", "lower upper"),
    "effort": ("limit", "effort"),
    "velocity limit": ("limit", "velocity"),
    "damping": ("dynamics", "damping"),
    "friction loss": ("dynamics", "friction"),
    "mesh": ("geometry/mesh", "filename scale"),
    "size": ("geometry/*", "size radius length"),
    "position": ("origin", "xyz"),
    "orientation": ("origin", "rpy"),
}


def quote(description: Description, kind: str, name: str, quantity: str) -> Quote | None:
    owner = _element(description.root, kind, name, quantity)
    if owner is None or quantity not in _PLACES:
        return None
    path, names = _PLACES[quantity]
    element, axis = owner.find(path), owner.find("axis")
    words = [] if element is None else [attributes(element, names.split())]
    if quantity == "joint axis" and axis is not None:
        words.append(f"axis {attributes(axis, ['xyz'])}")
        element = axis if element is None else element
    if not any(words):
        return None
    file = next(iter(description.origins.sources.values())).file
    return Quote(Source(file, element.sourceline or 0), " ".join(filter(None, words)))


def _element(root: Element, kind: str, name: str, quantity: str) -> Element | None:
    """A link's placing is written in the joint that carries it."""
    if kind == "geom":
        link, _, number = name.rpartition(" collision ")
        found = root.xpath("link[@name=$name]/collision[$n]", name=link, n=int(number))
    elif kind == "link" and quantity.startswith("joint"):
        found = root.xpath("joint[child/@link=$name]", name=name)
    else:
        found = root.xpath("*[name()=$kind and @name=$name]", kind=kind, name=name)
    return found[0] if found else None
