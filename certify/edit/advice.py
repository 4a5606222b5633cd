"""An edit as values to write by hand: for xacro, SDFormat and USD, whose files are not edited."""

from __future__ import annotations

from collections.abc import Iterator

from lxml import etree

from certify import spatial
from certify.core.kernel.obligations import Finding
from certify.core.model.mechanism import Body
from certify.core.model.part import Source
from certify.core.model.parts import Equality, Geom
from certify.edit.editors import editor_of
from certify.edit.taking import Taken
from certify.formats import edit as steps
from certify.formats.advice import Advice, Adviser, seat_of
from certify.formats.description import Description
from certify.formats.edit import Edit, Refusals, Step, UnwritableError
from certify.formats.patching import Patch
from certify.formats.shaping import nearest_shape
from certify.formats.weighing import shared_out
from certify.formats.xml import Element

_PRIMITIVES = ("sphere", "box", "ellipsoid", "capsule", "cylinder")


def for_steps(
    description: Description, taken: Taken, tolerance: float
) -> tuple[list[Advice], list[tuple[Finding, str]]]:
    """The values to write, and the failures that none mends, each with the reason."""
    edit, advice = Edit(tolerance, list(taken.steps)), list[Advice]()
    if description.format.adviser is None:
        patches, refused, _ = editor_of(description).edited(description, edit)
        advice = [x for item in patches.items() for x in _of_patch(description, *item)]
    else:
        adviser, refused = description.format.adviser()(description), Refusals()
        for step in edit.steps:
            with refused.of(step):
                advice += list(_of_step(description, adviser, edit, step))
    left = [(failure, reason) for step, reason in refused.items() for failure in taken.steps[step]]
    return list(dict.fromkeys(advice)), taken.left + left


def _of_patch(description: Description, element: Element, patch: Patch) -> Iterator[Advice]:
    """A change to the URDF that a xacro file expands to."""
    named = (x for x in (element, *element.iterancestors()) if x.tag in ("link", "joint"))
    part = next((f"{x.tag} {x.get('name')}" for x in named), "the robot")
    place = str(description.source_of(element))
    if patch.is_removed:
        yield Advice(place, part, f"remove this <{element.tag}>")
    for name, value in patch.values.items():
        text = f"remove {name} of" if value is None else f'{name}="{value}" in'
        yield Advice(place, part, f"{text} <{element.tag}>")
    for where, added in (("in", patch.children), ("after", patch.followers)):
        for new in added:
            markup = etree.tostring(new, encoding="unicode", with_tail=False)
            yield Advice(place, part, f"{where} this <{element.tag}>, add {markup}")


def _of_step(
    description: Description, adviser: Adviser, edit: Edit, step: Step
) -> Iterator[Advice]:
    mechanism = description.mechanism

    def at(source: Source | None, part: str, lines: Iterator[str]) -> list[Advice]:
        return [Advice(str(source or description.path), part, line) for line in lines]

    if isinstance(step, steps.Weighing):
        for number, inertia in shared_out(mechanism, step, edit.tolerance).items():
            body = mechanism.bodies[number]
            yield from at(body.source, body.name, adviser.inertia(body, inertia))
    elif isinstance(step, steps.Placing):
        joint = mechanism.links[step.link].joint
        seat = seat_of(mechanism, step, description.model.body_parentid.tolist())
        yield from at(joint.source, joint.name, adviser.seat(joint, seat))
    elif isinstance(step, steps.Setting):
        part = steps.after(mechanism[step.ref], edit.settings_by_part()[step.ref])
        yield from at(part.source, part.name, adviser.value(part, step.field))
    elif isinstance(step, steps.Removal):
        part = mechanism[step.ref]
        yield from at(part.source, part.name, iter([f"remove this {part.kind}"]))
    elif isinstance(step, steps.Reshaping):
        old = mechanism.geoms[step.ref.number]
        body = mechanism.bodies[description.model.geom_bodyid[old.id]]
        yield from at(old.source, old.name, _shape(adviser, body, step.geom))
    elif isinstance(step, steps.Addition) and isinstance(step.part, Geom):
        link = step.part.mounts[0].link
        body = next((x for x in mechanism.bodies[1:] if x.link == link), mechanism.bodies[0])
        name = f"new collider of {body.name}, for {step.part.name}"
        yield from at(body.source, name, _shape(adviser, body, step.part))
    elif isinstance(step, steps.Addition | steps.Replacement) and isinstance(step.part, Equality):
        follower = mechanism[step.part.refs[0]] if step.part.refs else step.part
        yield from at(follower.source, follower.name, adviser.value(step.part, "coupling"))
    else:
        raise UnwritableError("certify has no advice on it for this format")


def _shape(adviser: Adviser, body: Body, geom: Geom) -> Iterator[str]:
    if geom.type not in _PRIMITIVES:
        raise UnwritableError(f"it takes the {geom.type} of {geom.name} in A")
    pose, size = nearest_shape(geom, body.link_from_body)
    return adviser.shape(body, geom, spatial.inverse(body.link_from_body) @ pose, size)
