"""Everything that writes MJCF, as an `Editor`."""

from certify.formats.mjcf.canonical.document import MAY_TURN
from certify.formats.mjcf.canonical.document import written as canonical
from certify.formats.mjcf.editing.meshes import mesh_of
from certify.formats.mjcf.editing.steps import edited
from certify.formats.mjcf.moving import moved
from certify.formats.mjcf.rewriting import changed_in_place, rewritten

__all__ = ["MAY_TURN", "canonical", "changed_in_place", "edited", "mesh_of", "moved", "rewritten"]
