"""Write joints' places and links' inertias into an MJCF."""

from __future__ import annotations

import numpy as np
from lxml import etree

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import Ref
from certify.formats.edit import Placing, UnwritableError, Weighing
from certify.formats.mjcf.editing.draft import Draft
from certify.formats.weighing import nearest_axes, shared_out
from certify.formats.xml import Element
from certify.spatial import Array

#: Rounding may take this many slacks off the margin by which MuJoCo finds an inertia possible.
_MARGIN = 4


def place(draft: Draft, body: int, placings: dict[int, Placing]) -> None:
    """Place a body and its joints. `placings` go by link."""
    mechanism, skeleton = draft.mechanism, draft.skeleton
    element = draft.numbered("body", body)
    links = [link for link, (holder, _) in enumerate(skeleton.holders) if holder == body]
    above_from_link, poses = spatial.EYE4, {}
    for index in links:
        step = placings.get(index) or mechanism.links[index]
        above_from_link = poses[index] = above_from_link @ step.parent_from_link
    above_from_body = above_from_link @ mechanism.bodies[body].link_from_body
    above_from_parent = mechanism.bodies[skeleton["body_parentid"][body]].link_from_body
    parent_from_body = spatial.inverse(above_from_parent) @ above_from_body

    length = mechanism.link_scales[links[-1]]
    old = skeleton.local_pose("body_pos", "body_quat", body)
    written = draft.frame_from_body(element) @ parent_from_body
    draft.put_position(element, written[:3, 3], length)
    if spatial.angle_between(old, parent_from_body) > draft.slack:
        draft.put_rotation(element, written[:3, :3])
    for index in links:
        if mechanism.links[index].moves:
            body_from_link = spatial.inverse(above_from_body) @ poses[index]
            _place_joint(draft, index, body_from_link, placings.get(index), length)


def _place_joint(
    draft: Draft, index: int, body_from_link: Array, placing: Placing | None, length: float
) -> None:
    link, element = draft.mechanism.links[index], draft.part(Ref("joint", index))
    frame_from_link = draft.frame_from_body(element) @ body_from_link
    anchor, axis = (placing.anchor, placing.axis) if placing else (spatial.ORIGIN, link.axis)
    draft.put_position(element, spatial.apply(frame_from_link, anchor), length)
    if spatial.norm(body_from_link[:3, :3] @ axis - link.axis) > draft.slack:
        draft.put(element, "axis", frame_from_link[:3, :3] @ axis, 1.0, "0 0 1")


def weigh(draft: Draft, step: Weighing) -> None:
    if not step.inertia.mass:
        raise UnwritableError("MuJoCo cannot move a link without mass")
    shares = shared_out(draft.mechanism, step, draft.edit.tolerance)
    possible = {body: _possible(inertia, draft.slack) for body, inertia in shares.items()}
    elements = [draft.numbered("body", body) for body in possible]
    for element, (body, inertia) in zip(elements, possible.items(), strict=True):
        _put_inertia(draft, element, body, inertia)


def write_out(draft: Draft, body: int) -> None:
    """State a body's inertia, if it comes from its geoms."""
    inertia = draft.mechanism.bodies[body].inertia
    if body and inertia and is_inferred(draft, body):
        _put_inertia(draft, draft.numbered("body", body), body, _possible(inertia, draft.slack))


def is_inferred(draft: Draft, body: int) -> bool:
    settings = [compiler.get("inertiafromgeom") for compiler in draft.compilers("inertiafromgeom")]
    if settings[-1:] == ["false"] or not draft.mechanism.has_inertia(
        draft.skeleton.bodies[body].link
    ):
        return False
    return settings[-1:] == ["true"] or body in draft.description.origins.inferred


def _possible(inertia: Inertia, slack: float) -> Inertia:
    """An inertia that MuJoCo accepts after rounding. A flat body's is at the very limit."""
    if not inertia.mass:
        return inertia
    (low, middle, high), axes = inertia.principal
    lack = _MARGIN * slack * high - (low + middle - high)
    if inertia.mass < 0 or low <= 0 or lack > 2 * _MARGIN * slack * high:
        raise UnwritableError("no real body has this inertia, and MuJoCo rejects it")
    tensor = inertia.tensor + max(lack, 0.0) * np.outer(axes[:, 1], axes[:, 1])
    return Inertia(inertia.mass, inertia.com, tensor)


def _put_inertia(draft: Draft, holder: Element, body: int, inertia: Inertia) -> None:
    _let_inertials_count(draft, inertia)
    element = next(iter(holder.xpath("inertial | frame/inertial")), None)
    if element is None:
        holder.insert(0, element := etree.Element("inertial"))
    frame = draft.frame_from_body(element)
    inertia = inertia.moved(frame)
    length = draft.mechanism.link_scales[draft.mechanism.bodies[body].link]
    draft.put(element, "pos", inertia.com, length)
    if "fullinertia" in element.attrib and inertia.mass:
        entries = inertia.tensor[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]]
        draft.put(element, "mass", inertia.mass)
        draft.put(element, "fullinertia", entries, inertia.principal[0][0])
        return
    old_axes = spatial.EYE3
    if "diaginertia" in element.attrib:
        old_axes = (frame @ draft.skeleton.local_pose("body_ipos", "body_iquat", body))[:3, :3]
    moments, axes = _principal(inertia.tensor, old_axes, draft.slack)
    if spatial.angle_between(axes, old_axes) > draft.slack:
        draft.put_rotation(element, axes)
    element.attrib.pop("fullinertia", None)
    draft.put(element, "mass", inertia.mass)
    draft.put(element, "diaginertia", moments)


def _principal(tensor: Array, old_axes: Array, slack: float) -> tuple[Array, Array]:
    """The moments and their axes: the old axes, if those still do."""
    in_old_axes = old_axes.T @ tensor @ old_axes
    moments = in_old_axes.diagonal()
    if spatial.norm(in_old_axes - np.diag(moments)) <= slack * spatial.norm(tensor):
        return moments, old_axes
    return nearest_axes(tensor, old_axes)


def _let_inertials_count(draft: Draft, inertia: Inertia) -> None:
    """Take out the compiler's settings that would overrule this inertia."""
    for compiler in draft.compilers("inertiafromgeom"):
        if compiler.get("inertiafromgeom") == "true":
            compiler.set("inertiafromgeom", "auto")
    floors = {
        "settotalmass": 0.0,
        "boundmass": inertia.mass,
        "boundinertia": inertia.principal[0][0],
    }
    for name, floor in floors.items():
        for compiler in draft.compilers(name):
            if float(compiler.get(name, "0")) > floor * (1 + draft.slack):
                del compiler.attrib[name]
