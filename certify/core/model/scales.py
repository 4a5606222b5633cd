"""The length that each link's position tolerances are relative to."""

from __future__ import annotations

import math
from collections.abc import Sequence

from certify import spatial
from certify.core.model.link import Link
from certify.core.model.parts import Geom

#: A file with 6 digits blurs an offset by up to 1e-5 of its length. At the default tolerance of
#: 1e-4, that much is allowed for by adding this share of the offset to the scale.
ROUNDING_SHARE = 0.1

#: Far-off scenery may widen a scale to this many times that of the largest moving link, no more.
_WIDEST = 10.0

#: In metres. A long offset may always widen a scale by this much, however slight the links are.
_ORDINARY_BLUR = 1.0

#: In metres. A link that is a bare point still has a scale.
_SMALLEST = 1e-6


def link_scales(
    links: Sequence[Link],
    children: Sequence[Sequence[int]],
    geoms: Sequence[Geom],
    weighed: Sequence[bool],
) -> tuple[float, ...]:
    """Each link's radius of gyration, plus a share of the longest offset written for it.

    Placeholder inertias can have any radius, so that is capped by the link's geometry. A massless
    link takes its children's scale, or else a share of its geometry's size.
    """
    reach = [
        _reach(link, [links[child] for child in children[index]], weighed[index])
        for index, link in enumerate(links)
    ]
    longest = max(reach[1:], default=0.0)
    bulk = [max(own, ROUNDING_SHARE * longest) for own in reach]
    mesh_radii = [0.0] * len(links)
    for geom in geoms:
        mount = geom.mounts[0]
        bulk[mount.link] = max([bulk[mount.link], *(geom.size or ())])
        if mount.form == "hull":
            radius = float(spatial.norms(mount.vectors - mount.point).max())
            mesh_radii[mount.link] = max(mesh_radii[mount.link], radius)
    radii = {
        index: _radius_of_gyration(link, bulk[index])
        for index, link in enumerate(links)
        if link.inertia.mass > 0 and weighed[index]
    }
    stoutest = max((radii[index] for index in radii if links[index].moves), default=0.0)
    most_blur = max(_ORDINARY_BLUR, _WIDEST * stoutest)
    scales = [0.0] * len(links)
    for index in reversed(range(len(links))):
        blur = min(ROUNDING_SHARE * reach[index], most_blur)
        if index in radii:
            scales[index] = radii[index] + blur
        else:
            inherited = max((scales[child] for child in children[index]), default=0.0)
            from_geometry = ROUNDING_SHARE * (bulk[index] or mesh_radii[index])
            scales[index] = max(inherited, blur) or min(from_geometry, most_blur)
    widest = widest_scale(links, scales)
    return tuple(max(min(scale, widest), _SMALLEST) for scale in scales)


def widest_scale(links: Sequence[Link], scales: Sequence[float]) -> float:
    moving = [scale for link, scale in zip(links, scales, strict=True) if link.moves]
    return _WIDEST * max(moving, default=0.0) or math.inf


def _radius_of_gyration(link: Link, bulk: float) -> float:
    radius = math.sqrt(abs(link.inertia.tensor.trace()) / (2 * link.inertia.mass))
    return min(radius, bulk or radius)


def _reach(link: Link, children: list[Link], weighed: bool) -> float:
    """The longest offset that is written in a link's frame."""
    offsets = [link.anchor_in_body]
    offsets += [child.parent_from_link[:3, 3] for child in children if child.type != "free"]
    if weighed:
        offsets.append(link.inertia.com)
    return max(map(spatial.norm, offsets))
