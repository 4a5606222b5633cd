"""Elements with rounded numbers, and the canonical pose of a shape."""

from __future__ import annotations

from typing import Any

import numpy as np
from lxml import etree

from certify import spatial
from certify.core.model.part import Mount
from certify.formats.canonical import order
from certify.formats.xml import Element
from certify.numerals import CLEAN_DIGITS, written
from certify.spatial import Array


def text_of(value: Any) -> str:
    """Twelve digits, and zero for what is only noise."""
    if isinstance(value, str):
        return value
    numbers = np.ravel(np.asarray(value, dtype=float))
    noise = 1e-12 * max(np.abs(numbers).max(initial=0.0), 1.0)
    return written(np.where(np.abs(numbers) > noise, numbers, 0.0), CLEAN_DIGITS)


def exactly(value: Any) -> str:
    """For masses and moments, which are small without being noise."""
    return written(value, CLEAN_DIGITS)


def unrounded(value: Any) -> str:
    """For times that snap to steps, where the last digit can move a sample."""
    return written(value)


def add(parent: Element, tag: str, /, **attributes: Any) -> Element:
    """Add an element, leaving out the attributes that are None."""
    return etree.SubElement(
        parent, tag, {k: text_of(v) for k, v in attributes.items() if v is not None}
    )


def placed(pose: Array) -> dict[str, Array]:
    """A half turn has two quaternions with equal claims, so an oblique rule picks the sign."""
    quaternion = spatial.quaternion_of(pose[:3, :3])
    sign = 1 if quaternion @ [1.0, *(0.01 * order.OBLIQUE)] > 0 else -1
    return {"pos": pose[:3, 3], "quat": sign * quaternion}


def shape_of(mount: Mount, size: Any) -> tuple[Array, Any]:
    """A pose and sizes for a mount, the same however its shape's symmetries were written."""
    vectors, rotation = mount.vectors, spatial.EYE3
    if mount.form == "tensor":
        size, rotation = order.principal(vectors)
    elif mount.form == "lines" and len(vectors) == 3:
        rotation = order.squared_up((vectors / spatial.norms(vectors)[:, None]).T)
        size = tuple(spatial.norms((vectors @ rotation).T).tolist())
    elif mount.form == "vectors" and len(vectors) == 3:
        rotation = vectors.T
    elif len(vectors) == 1:
        rotation = order.along(vectors[0])
    return spatial.pose(rotation, spatial.ORIGIN if mount.point is None else mount.point), size
