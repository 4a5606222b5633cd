"""Put the hinges or slides of one body in another order."""

from __future__ import annotations

import copy

from certify.core.model.part import Ref
from certify.formats.compiled import UNNAMED
from certify.formats.edit import Reordering, UnwritableError
from certify.formats.mjcf.editing.draft import Draft


def reorder(draft: Draft, step: Reordering) -> None:
    """Keyframes follow, since they list the joints in the order of the file."""
    elements = {link: draft.part(Ref("joint", link)) for link in step.places}
    if len({element.getparent() for element in elements.values()}) > 1:
        raise UnwritableError("the joints are on several bodies")
    for link, place in step.places.items():
        moved = copy.copy(elements[link])
        if UNNAMED in moved.get("name"):
            del moved.attrib["name"]
        elements[place].addnext(moved)
    for element in elements.values():
        element.getparent().remove(element)
    joints = [link.joint for link in draft.mechanism.links]
    for key in draft.root.iterfind("keyframe/key"):
        for array in {"qpos", "qvel"} & set(key.attrib):
            old, new = key.get(array).split(), key.get(array).split()
            for link, place in step.places.items():
                new[getattr(joints[place], array).start] = old[getattr(joints[link], array).start]
            key.set(array, " ".join(new))
