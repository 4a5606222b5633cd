"""Write a canonical form as MJCF. Visuals and keyframes are no part of it, and are left out."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
from lxml import etree

from certify import spatial
from certify.core.gauge.witness import Witness
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part
from certify.core.model.parts import Actuator, Equality
from certify.errors import FileError
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, exactly, unrounded
from certify.formats.compiled import options
from certify.formats.description import Description
from certify.formats.mjcf import elements
from certify.formats.mjcf.bindings import OPTION_SPELLINGS
from certify.formats.mjcf.canonical.bodies import Bodies
from certify.formats.mjcf.document import relocate_assets
from certify.formats.xml import Element

MAY_TURN = True

#: The group of the actuators that are switched off.
_DISABLED = "1"


def written(description: Description, form: Form, folder: Path) -> tuple[Element, Witness]:
    root, mechanism = etree.Element("mujoco", model="canonical"), form.mechanism
    for _, part in mechanism.all_parts():
        if why := _obstacle(part, mechanism):
            cause = f"has no canonical form: {part.kind} {part.name!r} {why}."
            raise FileError(description.path, cause)
    add(root, "compiler", angle="radian", inertiafromgeom="false")
    _add_options(root, mechanism)
    bodies = Bodies(root, form, description)
    sections = {kind: add(root, tag) for kind, tag in elements.SECTION_OF.items()}
    for first, second in bodies.excludes:
        add(sections["pair"], "exclude", body1=first, body2=second)
    for kind, section in sections.items():
        for number, part in enumerate(mechanism.parts(kind)):
            name = None if kind == "pair" else f"{kind}{number}"
            element = elements.add_part(section, part, name, bodies)
            if isinstance(part, Actuator) and not part.enabled:
                element.set("group", _DISABLED)
    for section in list(root):
        if not len(section) and not section.attrib:
            root.remove(section)
    relocate_assets(root, folder)
    return root, bodies.witness()


def _obstacle(part: Part, mechanism: Mechanism) -> str | None:
    if isinstance(part, Equality) and any(mechanism[ref].type == "spatial" for ref in part.refs):
        return "couples a spatial tendon"
    return elements.obstacle(part)


def _add_options(root: Element, mechanism: Mechanism) -> None:
    stated, down = mechanism.options, mechanism.gravity
    values: dict[str, Any] = {name: exactly(number) for name, number in stated.numbers.items()}
    values["timestep"] = unrounded(stated.numbers["timestep"])
    values |= {name: OPTION_SPELLINGS.get(x, x) for name, x in stated.choices.items()}
    values |= stated.overrides
    values["gravity"] = spatial.ORIGIN if down is None else stated.gravity * down
    values |= {mount.label: mount.vectors for mount in stated.mounts}
    if not all(actuator.enabled for actuator in mechanism.actuators):
        values["actuatorgroupdisable"] = _DISABLED
    option = add(root, "option", **values)
    usual = options.flags(mujoco.MjOption())
    changed = [name for name, is_on in usual.items() if is_on != (stated.flags[name] == "on")]
    if changed:
        add(option, "flag", **{name: "disable" if usual[name] else "enable" for name in changed})
    if stated.memory is not None:
        add(root, "size", memory=str(stated.memory))
