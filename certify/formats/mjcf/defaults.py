"""MJCF's default classes: where an element gets the attributes that it does not state."""

from __future__ import annotations

from collections.abc import Iterator

from certify.formats.xml import Element

#: A default for any of these is a default for all.
ACTUATOR_TAGS = (
    *("general", "motor", "position", "velocity", "intvelocity"),
    *("damper", "cylinder", "muscle", "adhesion", "pid"),
)

#: By section, the tags of the defaults for everything in it.
_TAGS = {"actuator": ACTUATOR_TAGS, "tendon": ("tendon",), "equality": ("equality",)}


def class_of(element: Element) -> str:
    """Its own class, or the one that a body or a frame above it hands down."""
    inherited = (above.get("childclass") for above in element.iterancestors())
    return str(element.get("class") or next(filter(None, inherited), "main"))


def with_defaults(element: Element) -> Iterator[Element]:
    """An element, and then each default that it inherits from, the nearest first."""
    yield element
    root = element.getroottree().getroot()
    tags = _TAGS.get(element.getparent().tag, (element.tag,))
    classes = root.xpath("default//default[@class=$name]", name=class_of(element))[:1]
    if classes:
        classes += list(classes[0].iterancestors("default"))[:-1]
    for default in (*classes, *root.findall("default")[::-1]):
        yield from default.iterchildren(*tags, reversed=True)


def holder_of(element: Element, *attributes: str) -> Element | None:
    """The nearest of an element and its defaults that states one of these attributes."""
    for holder in with_defaults(element):
        if any(name in holder.attrib for name in attributes):
            return holder
    return None


def stated(element: Element, attribute: str) -> str | None:
    """The value that an element states or inherits."""
    holder = holder_of(element, attribute)
    return None if holder is None else str(holder.get(attribute))
