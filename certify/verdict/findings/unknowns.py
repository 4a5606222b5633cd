"""Failures that are no evidence of a difference."""

from __future__ import annotations

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.parts import UNREAD_MESH, Joint


def why_unknowable(pair: Comparison, failure: Finding) -> str | None:
    """Why a failure shows nothing, or None if it shows a difference."""
    sides = zip((pair.a, pair.b), (failure.a, failure.b), strict=True)
    parts = [side[ref] for side, ref in sides if ref and ref.kind in ("geom", "joint")]
    types, gap = {part.type for part in parts}, failure.gap
    is_about_the_shape = gap.field in ("type", "file", "digest")
    if UNREAD_MESH in types and is_about_the_shape and types <= {"mesh", UNREAD_MESH}:
        return (
            f"the mesh of {parts[0].name} was not found or has no volume, so its shape is unknown. "
            "Give its package with --package, or leave out the layer contact with --only"
        )
    is_piece = any(isinstance(part, Joint) and part.is_piece for part in parts)
    if is_piece and (gap.field, gap.aspect) == ("axis", ""):
        return (
            f"the coordinates of {parts[0].name} are turned, which a sign and an offset cannot"
            " express"
        )
    return None
