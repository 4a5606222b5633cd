"""MJCF's default classes: where an element gets the attributes that it does not state."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from certify.formats.edit import UnwritableError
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


def share_defaults(copies: Mapping[Element, Element], root: Element) -> None:
    """Move a new value into the default that it overrides, if all that default's users got it.

    `copies` gives the edited copy of each element, and `root` is the top of those.
    """
    originals = {copy: element for element, copy in copies.items()}
    parts = root.xpath("worldbody//* | actuator/* | tendon/* | equality/* | contact/pair")

    def is_new(part: Element, attribute: str) -> bool:
        return part in originals and attribute not in originals[part].attrib

    attributes = {(part.tag, x) for part in parts for x in part.attrib if is_new(part, x)}
    for tag, attribute in sorted(attributes):
        family = ACTUATOR_TAGS if tag in ACTUATOR_TAGS else (tag,)
        users: dict[Element, list[Element]] = {}
        for part in parts:
            if part.tag in family and (attribute not in part.attrib or is_new(part, attribute)):
                defaults = [x for x in list(with_defaults(part))[1:] if attribute in x.attrib]
                if defaults:
                    users.setdefault(defaults[0], []).append(part)
        for default, members in users.items():
            values = {member.get(attribute) for member in members}
            if len(values) == 1 and None not in values:
                default.set(attribute, values.pop())
                for member in members:
                    del member.attrib[attribute]


def leave_class(element: Element, unwanted: tuple[str, ...]) -> None:
    """Stop an element from inheriting some attributes, which nothing can override.

    It gets the nearest class without them, and states what else the classes between gave it.
    """
    while holders := [x for x in list(with_defaults(element))[1:] if set(x.attrib) & {*unwanted}]:
        above = holders[-1].getparent().getparent()
        if above.tag != "default":
            raise UnwritableError(f"the main default gives every geom its {' or '.join(unwanted)}")
        inherited = list(with_defaults(element))
        for default in inherited[1 : inherited.index(holders[-1]) + 1]:
            for name, value in default.items():
                if name not in unwanted and name not in element.attrib:
                    element.set(name, value)
        element.set("class", above.get("class", "main"))
