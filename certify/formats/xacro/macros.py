"""Find xacro's constructs in a file that was not expanded. xacro goes by the prefix."""

from __future__ import annotations

from lxml import etree

from certify.formats.xml import Element

#: A robot's own elements, in URDF and in SDFormat.
_MECHANISM = ("link", "joint", "model", "world")


def first_in_mechanism(root: Element) -> Element | None:
    """The first construct that may change links or joints.

    One within a URDF's extension is left to the account of unread content.
    """
    is_declared = "xacro" in root.nsmap
    for top in root.iterchildren(etree.Element):
        if top.tag not in _MECHANISM:
            if _is_call(top):
                return top
            continue
        for element in top.iter(etree.Element):
            # Elsewhere, `${...}` may well be a plugin's own placeholder.
            may_substitute = is_declared or (root.tag == "robot" and element.attrib)
            if _is_call(element) or (may_substitute and _substitutes(element)):
                return element
    return None


def unused_definitions(root: Element) -> list[Element]:
    """All the definitions at the top of a file, if nothing else in it could use one."""
    tops = list(root.iterchildren(etree.Element))
    definitions = [top for top in tops if top.prefix == "xacro" and not _is_call(top)]
    if not definitions:
        return []
    others = (x for top in tops if top not in definitions for x in top.iter(etree.Element))
    return [] if any(_is_call(x) or _substitutes(x) for x in others) else definitions


def _is_call(element: Element) -> bool:
    is_definition = etree.QName(element).localname in ("property", "arg", "macro")
    return element.prefix == "xacro" and not is_definition


def _substitutes(element: Element) -> bool:
    texts = *element.values(), element.text or ""
    return any("${" in text or "$(arg" in text for text in texts)
