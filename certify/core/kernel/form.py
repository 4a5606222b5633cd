"""The first obligation: the witness changes conventions, and nothing else."""

from __future__ import annotations

import math

from certify import spatial
from certify.core.gauge.witness import LinkMap, PartMap
from certify.core.kernel.comparison import Comparison
from certify.core.model.mechanism import PART_KINDS
from certify.core.model.part import Ref
from certify.core.model.parts import Actuator

#: How far a frame may be from a rotation. `bounds.py` allows for this much.
_RIGID = 1e-11

#: Past this, adding an offset would round a difference away.
LARGEST_OFFSET = 1e6


def malformation(pair: Comparison) -> str | None:
    """Why the witness is no gauge map at all, or None."""
    links, parts = pair.witness.links, pair.witness.parts
    if 0 not in links or links[0].b != 0:
        return "the world is not paired with the world"
    images = [Ref("joint", entry.b) for entry in links.values()]
    images += [Ref(ref.kind, entry.b) for ref, entry in parts.items()]
    if len(set(images)) != len(images):
        return "two parts share a counterpart"
    faults = [_link_fault(pair, index, entry) for index, entry in links.items()]
    faults += [_part_fault(pair, Ref(*ref), entry) for ref, entry in parts.items()]
    return next(filter(None, faults), None)


def _link_fault(pair: Comparison, index: int, entry: LinkMap) -> str | None:
    if not (0 <= index < len(pair.a.links) and 0 <= entry.b < len(pair.b.links)):
        return "a link does not exist"
    link = pair.a.links[index]
    parent = pair.witness.links.get(link.parent)
    if index and (parent is None or parent.b != pair.b.links[entry.b].parent):
        return f"the parent of {link.name!r} is not kept"
    if not _is_rigid(entry.b_from_a):
        return f"the frame of {link.name!r} is stretched or mirrored"
    is_affine = entry.sign in (1, -1) and abs(entry.offset) <= LARGEST_OFFSET
    if not (is_affine if link.is_scalar else entry.position == (1, 0)):
        return f"the joint of {link.name!r} is rescaled"
    return None


def _part_fault(pair: Comparison, ref: Ref, entry: PartMap) -> str | None:
    if ref.kind not in PART_KINDS or not (
        0 <= ref.number < len(pair.a.parts(ref.kind)) and 0 <= entry.b < len(pair.b.parts(ref.kind))
    ):
        return f"a {ref.kind} does not exist"
    part = pair.a[ref]
    is_directed = part.is_directed if isinstance(part, Actuator) else part.type == "fixed"
    signs = (1, -1) if is_directed else (1,)
    is_affine = entry.control_sign in (1, -1) and abs(entry.control_offset) <= LARGEST_OFFSET
    if entry.sign not in signs or not is_affine:
        return f"the {ref.kind} {part.name!r} is rescaled or reversed"
    return None


def _is_rigid(frame: spatial.Array) -> bool:
    rotation = frame[:3, :3]
    return bool(
        spatial.norm(rotation @ rotation.T - spatial.EYE3) < _RIGID
        and spatial.cross(rotation[0], rotation[1]) @ rotation[2] > 0
        and math.isfinite(spatial.norm(frame))
    )
