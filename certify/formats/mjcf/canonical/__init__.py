"""Write a canonical form as MJCF."""

from certify.formats.mjcf.canonical.document import MAY_TURN, written

__all__ = ["MAY_TURN", "written"]
