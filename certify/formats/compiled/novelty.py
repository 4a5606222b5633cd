"""Run on a MuJoCo that is newer than we know, without overlooking what it has added.

A new field of the model can only hold something new if a file uses a new word of MJCF. Otherwise
it is a default, or is worked out from numbers that we compare. `vocabulary.json` lists the words
of the newest version whose fields are classed. `python -m certify.formats.compiled.novelty` prints
that list for the installed version.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from functools import cache
from importlib import resources
from operator import attrgetter
from typing import NamedTuple

import mujoco
import numpy as np
from lxml import etree

from certify.formats.compiled import fields
from certify.formats.xml import Element

#: A line of MuJoCo's printed schema that starts an element, such as `   geom (*)   class name`.
_ELEMENT = re.compile(r"( *)(\S+) \(.\)(.*)")
_INDENT = 3

#: The elements that MuJoCo's schema lists under the name of another.
_LISTED_AS = dict.fromkeys(("worldbody", "frame", "replicate"), "body")


class Word(NamedTuple):
    """An attribute of an element or, without `attribute`, the element itself."""

    tag: str
    attribute: str = ""

    def __str__(self) -> str:
        return f"<{self.tag} {self.attribute}>" if self.attribute else f"<{self.tag}>"


def vocabulary() -> dict[str, str]:
    """The attributes of each element of the installed version, by the element's path."""
    attributes: dict[str, list[str]] = {}
    path: list[str] = []
    for line in mujoco.mj_printSchema(False, False).splitlines():
        names = line
        if element := _ELEMENT.fullmatch(line):
            indent, tag, names = element.groups()
            path[len(indent) // _INDENT :] = [tag.removeprefix("(world)")]
        attributes.setdefault("/".join(path), []).extend(names.split())
    return {path: " ".join(sorted(names)) for path, names in attributes.items()}


def known_vocabulary() -> dict[str, str]:
    text = resources.files(__package__).joinpath("vocabulary.json").read_text()
    known: dict[str, str] = json.loads(text)
    return known


def new_words() -> set[Word]:
    known, words = known_vocabulary(), set()
    for path, attributes in vocabulary().items():
        tag = path.rpartition("/")[2]
        if path not in known:
            words.add(Word(tag))
        added = set(attributes.split()) - set(known.get(path, "").split())
        words.update(Word(tag, attribute) for attribute in added)
    return words


@cache
def _every_field() -> tuple[str, ...]:
    names = [
        prefix + name
        for struct, prefix in ((mujoco.MjModel, ""), (mujoco.MjOption, "opt."))
        for name, member in vars(struct).items()
        if isinstance(member, property) and not name.startswith("_")
    ]
    return tuple(name for name in names if name != "opt")


def unclassed_fields() -> list[str]:
    """The fields of the installed version's model and options that `fields` does not list."""
    classed = {name for members in fields.CLASSES.values() for name in members}
    return [name for name in _every_field() if name not in classed]


def objection(a: mujoco.MjModel, b: mujoco.MjModel, documents: Iterable[Element]) -> str | None:
    """Why a field that is not classed might tell two models apart. `documents` are their XML."""
    unclassed = unclassed_fields()
    if not unclassed:
        return None
    used = _words_in(documents) & new_words()
    if not used:
        return None
    # Equal rows only belong to paired parts, in equal frames, if all else is equal too.
    are_copies = all(_equal(a, b, name) for name in fields.COMPARED if name in _every_field())
    for name in unclassed:
        values = np.asarray(attrgetter(name)(a))
        is_placeless = values.ndim == 0 or not values.any()
        if not (_equal(a, b, name) and (is_placeless or are_copies)):
            return (
                f"{min(used)} is new in MuJoCo {mujoco.__version__}, and the field {name}, which"
                " this release of certify does not know, may differ. Upgrade certify"
            )
    return None


def _equal(a: mujoco.MjModel, b: mujoco.MjModel, name: str) -> bool:
    read = attrgetter(name)
    return bool(np.array_equal(read(a), read(b)))


def _words_in(documents: Iterable[Element]) -> set[Word]:
    words = set()
    for document in documents:
        for element in document.iter(etree.Element):
            for tag in {element.tag, _LISTED_AS.get(element.tag, element.tag)}:
                words.add(Word(tag))
                words.update(Word(tag, attribute) for attribute in element.attrib)
    return words


if __name__ == "__main__":
    print(json.dumps(vocabulary(), indent=0))
