"""Make each step of an edit in an MJCF."""

from __future__ import annotations

from dataclasses import replace

from certify import spatial
from certify.core.model.mechanism import OPTIONS
from certify.core.model.part import Ref
from certify.core.model.parts import Geom, Load
from certify.formats.description import Description
from certify.formats.edit import (
    Addition,
    Edit,
    Filtering,
    Placing,
    Removal,
    Reordering,
    Replacement,
    Reshaping,
    Setting,
    Step,
    Tilt,
    UnwritableError,
    Weighing,
    after,
)
from certify.formats.editor import Edited
from certify.formats.mjcf.defaults import stated
from certify.formats.mjcf.editing import links, loads, options, order, parts
from certify.formats.mjcf.editing.colliders import Colliders
from certify.formats.mjcf.editing.draft import Draft


def edited(description: Description, edit: Edit) -> Edited:
    draft = Draft(description, edit)
    postponed = tuple(step for step in edit.steps if _is_derived(draft, step))
    draft.edit = replace(edit, steps=[step for step in edit.steps if step not in postponed])
    for reordering in edit.of(Reordering):
        with draft.refused.of(reordering):
            order.reorder(draft, reordering)
    _place_joints(draft)
    reshaped_bodies = _edit_colliders(draft)
    left_to_geoms = {step.link for step in postponed if isinstance(step, Weighing)}
    _weigh_links(draft, reshaped_bodies, left_to_geoms)
    _set_options(draft)
    _edit_parts(draft)
    return Edited(draft.patches(), draft.refused, postponed)


def _is_derived(draft: Draft, step: Step) -> bool:
    """Whether the compiler works a value out from others that this edit changes."""
    edit = draft.edit
    if isinstance(step, Weighing):
        bodies = [n for n, body in enumerate(draft.mechanism.bodies) if body.link == step.link]
        is_inferred = any(links.is_inferred(draft, body) for body in bodies)
        return is_inferred and step.link in _reshaped_links(draft)
    if isinstance(step, Replacement | Setting) and step.ref.kind == "load":
        return bool(edit.of(Weighing) or edit.of(Placing) or _reshaped_links(draft))
    if isinstance(step, Replacement):
        is_moved = bool(edit.of(Placing) or edit.of(Weighing) or _reshaped_links(draft))
        return step.ref.kind in ("equality", "sensor", "target") and is_moved
    if not isinstance(step, Setting) or step.ref.kind in ("options", "geom"):
        return False
    try:
        element = draft.part(step.ref)
    except UnwritableError:
        return False
    asked = {(setting.ref, setting.field) for setting in edit.of(Setting)}
    if step.field in ("control_range", "activation_range"):
        targets = [(ref, "range") for ref in draft.mechanism[step.ref].refs]
        return bool(float(stated(element, "inheritrange") or 0) and asked & set(targets))
    fields = {field for _, field in asked}
    is_reweighed = bool(edit.of(Placing) or edit.of(Weighing)) or "armature" in fields
    if step.field == "bias" and (step.ref, "gain") not in asked:
        return is_reweighed and stated(element, "dampratio") is not None
    if step.field == "spring_rest" and step.ref.kind == "tendon":
        return bool(edit.of(Placing)) and stated(element, "springlength") is None
    return False


def _reshaped_links(draft: Draft) -> set[int]:
    edit, mechanism = draft.edit, draft.mechanism
    changed = [mechanism[step.ref] for step in edit.of(Reshaping)]
    changed += [mechanism[step.ref] for step in edit.of(Removal)]
    changed += [step.part for step in edit.of(Addition)]
    return {part.mounts[0].link for part in changed if part.kind == "geom"}


def _place_joints(draft: Draft) -> None:
    by_body: dict[int, dict[int, Placing]] = {}
    for step in draft.edit.of(Placing):
        by_body.setdefault(draft.skeleton.holders[step.link][0], {})[step.link] = step
    for body, placings in by_body.items():
        with draft.refused.of(*placings.values()):
            links.place(draft, body, placings)


def _edit_colliders(draft: Draft) -> set[int]:
    """Returns the bodies whose shapes changed."""
    colliders = Colliders(draft)
    for step in draft.edit.steps:
        with draft.refused.of(step):
            if isinstance(step, Reshaping):
                colliders.reshape(step)
            elif isinstance(step, Addition) and isinstance(step.part, Geom):
                colliders.add(step, step.part)
            elif isinstance(step, Filtering):
                colliders.filter(step)
    for step in draft.edit.of(Removal):
        if step.ref.kind == "geom":
            with draft.refused.of(step):
                _require_unused(draft, step.ref)
                colliders.remove(step)
    return colliders.reshaped_bodies


def _weigh_links(draft: Draft, reshaped_bodies: set[int], left_to_geoms: set[int]) -> None:
    """A body whose geoms change keeps its inertia, unless that was asked to change too."""
    for body in sorted(reshaped_bodies):
        if draft.mechanism.bodies[body].link not in left_to_geoms:
            with draft.refused.of():
                links.write_out(draft, body)
    for step in draft.edit.of(Weighing):
        with draft.refused.of(step):
            links.weigh(draft, step)


def _set_options(draft: Draft) -> None:
    settings = draft.edit.settings_by_part().get(OPTIONS, [])
    wanted = after(draft.mechanism.options, settings)
    for setting in settings:
        if setting.field != "gravity":
            with draft.refused.of(setting):
                options.set_option(draft, setting, wanted)
    tilts = draft.edit.of(Tilt)
    if tilts or wanted.gravity != draft.mechanism.options.gravity:
        down = tilts[0].down if tilts else draft.mechanism.gravity
        options.put_gravity(draft, wanted.gravity * (-spatial.EYE3[2] if down is None else down))


def _edit_parts(draft: Draft) -> None:
    mechanism = draft.mechanism
    for ref, settings in draft.edit.settings_by_part().items():
        part = after(mechanism[ref], settings)
        with draft.refused.of(*settings):
            if isinstance(part, Load):
                loads.compensate(draft, part.mounts[0].link, part)
            elif ref != OPTIONS:
                parts.set_values(draft, ref, settings)
    for step in draft.edit.steps:
        with draft.refused.of(step):
            if isinstance(step, Addition | Replacement) and isinstance(step.part, Load):
                loads.compensate(draft, step.part.mounts[0].link, step.part)
            elif isinstance(step, Replacement):
                parts.replace(draft, step)
            elif isinstance(step, Addition) and step.part.kind != "geom":
                parts.add(draft, step.part)
    for step in draft.edit.of(Removal):
        with draft.refused.of(step):
            if mechanism[step.ref].type == "gravcomp":
                loads.compensate(draft, mechanism[step.ref].mounts[0].link, None)
            elif step.ref.kind != "geom":
                _require_unused(draft, step.ref)
                parts.remove(draft, step)


def _require_unused(draft: Draft, ref: Ref) -> None:
    removed = {step.ref for step in draft.edit.of(Removal)}
    for user, part in draft.mechanism.all_parts():
        if ref in part.refs and user not in removed:
            raise UnwritableError(f"the {part.kind} {part.name} refers to it")
