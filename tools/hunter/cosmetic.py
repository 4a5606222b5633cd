"""The values that may change while a robot stays equivalent, each with the reason.

This list is kept apart from the readers' own, so that it can contradict them.
"""

import re

from lxml import etree

_MOVED_AS_A_WHOLE = "a convention: it moves or names the robot as a whole"

#: By format and reason, XPath expressions for attributes, or for elements with all that they hold.
_XML = {
    "urdf": {
        "appearance": "//visual | //material",
        "a name": "/robot/@name | //collision/@name | /robot/joint/@name",
    },
    "sdf": {
        "appearance": "//visual",
        "a name": "/sdf/model/@name | //collision/@name | //joint/@name",
    },
    "mjcf": {
        "appearance": (
            "//visual | //texture | //material | //light | //camera | //statistic"
            " | //@rgba | //@material | //@group | //@width"
        ),
        "a name": "//@name | /mujoco/@model",
        "the start pose": "//keyframe",
        "data for users' own code": "//custom | //@user",
    },
}

_USD = {
    "appearance": (
        r"primvars:.*|inputs:.*|outputs:.*|info:.*|material:binding|ui:.*|extent|extentsHint"
        r"|visibility|purpose|doubleSided|normals|subdivisionScheme"
    ),
}


def in_xml(root, format_):
    """The reason for each listed value, by its element and its attribute, or "" for its text."""
    excuses = {}
    for reason, expression in _XML[format_].items():
        for found in root.xpath(expression):
            if isinstance(found, str):
                excuses.setdefault((found.getparent(), found.attrname), reason)
                continue
            for element in found.iter(etree.Element):
                for name in (*element.attrib, ""):
                    excuses.setdefault((element, name), reason)
    return excuses


def in_usd(prim, name):
    """The reason why a property or a schema of a prim is listed, if it is."""
    return next((why for why, names in _USD.items() if re.fullmatch(names, name)), None)
