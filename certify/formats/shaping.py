"""What the editors of all formats need to write a collider."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from certify import spatial
from certify.core.gauge.apply import moved_mount
from certify.core.model.parts import Geom
from certify.core.model.quantities import Numbers
from certify.formats.canonical.markup import shape_of
from certify.spatial import Array


def nearest_shape(geom: Geom, link_from_old: Array) -> tuple[Array, Numbers]:
    """A primitive's pose in its link, and its sizes.

    Of the poses that its symmetries allow, it is the one that is turned least from an old one.
    """
    mount = moved_mount(geom.mounts[0], 0, spatial.inverse(link_from_old))
    if mount.form == "lines" and len(mount.vectors) == 1 and mount.vectors[0, 2] < 0:
        mount = replace(mount, vectors=-mount.vectors)
    if mount.form == "plane":
        mount = replace(mount, point=mount.vectors[0] * (mount.vectors[0] @ mount.point))
    old_from_new, size = shape_of(mount, geom.size or ())
    return link_from_old @ old_from_new, tuple(np.ravel(size).tolist())


def is_plain_name(name: str) -> bool:
    """Whether an author gave it. Readers make up names such as `geom#3` and `foot collision 1`."""
    return not any(mark in name for mark in "# /:")
