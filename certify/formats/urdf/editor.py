"""Everything that writes URDF, as an `Editor`."""

from certify.formats.urdf.canonical import MAY_TURN
from certify.formats.urdf.canonical import written as canonical
from certify.formats.urdf.editing import edited, mesh_of
from certify.formats.urdf.rewriting import changed_in_place, moved, rewritten

__all__ = ["MAY_TURN", "canonical", "changed_in_place", "edited", "mesh_of", "moved", "rewritten"]
