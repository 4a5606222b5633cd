"""Write the shorthands of a URDF's <gazebo> elements, such as <mu1> and <springReference>."""

from __future__ import annotations

from lxml import etree

from certify.formats.xml import Element


def _found(root: Element, reference: str, tag: str) -> list[Element]:
    elements: list[Element] = root.xpath(f"gazebo[@reference=$name]/{tag}", name=reference)
    return elements


def value_of(root: Element, reference: str, tag: str) -> str | None:
    """A shorthand has its value in an attribute, or else in its text."""
    found = _found(root, reference, tag)
    return str(found[0].get("value", found[0].text)) if found else None


def put_shorthand(root: Element, reference: str, tag: str, value: str | None) -> None:
    """Give a link or a joint this value. None leaves it to Gazebo's default."""
    found = _found(root, reference, tag)
    if not found and value is not None:
        holders = root.xpath("gazebo[@reference=$name]", name=reference)
        holder = holders[-1] if holders else etree.SubElement(root, "gazebo", reference=reference)
        found = [etree.SubElement(holder, tag)]
    for element in found:
        if value is None:
            element.getparent().remove(element)
        elif "value" in element.attrib:
            element.set("value", value)
        else:
            element.text = value
