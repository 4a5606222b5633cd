"""The welded bodies that a canonical link must keep apart.

A link is one body, unless a sensor or gravity compensation covers only a part of it, or a medium
drags on its bodies one by one. Its mass is then split as the original file splits it, and no
further.
"""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.parts import Load
from certify.formats.canonical import order
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, exactly, placed, shape_of
from certify.formats.compiled.sensors import WHOLE_LINK
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.xml import Element
from certify.spatial import Array


def _is_uneven(load: Load, form: Form) -> bool:
    """Whether it is a gravity compensation that does not act at its link's centre of mass."""
    if load.type != "gravcomp":
        return False
    mount = load.mounts[0]
    centre = form.mechanism.links[mount.link].inertia.com
    return mount.point is None or not np.allclose(mount.point, centre)


class Pieces:
    """Bodies go by their ids in the original, and links by their canonical numbers.

    Attributes:
        covers: For each sensor that covers part of a link, the body at which that part begins.
    """

    def __init__(self, form: Form, skeleton: Skeleton) -> None:
        self.form, self.skeleton, sensors = form, skeleton, form.mechanism.sensors
        self.covers = {
            number: self._root_of(form.sources["sensor"][number])
            for number, sensor in enumerate(sensors)
            if sensor.covers not in (None, WHOLE_LINK)
        }
        ids = {body.name: number for number, body in enumerate(skeleton.bodies)}
        loads = form.mechanism.loads
        self._dragged = {ids[load.name]: load.mounts[0] for load in loads if load.type == "drag"}
        self._members: dict[int, list[int]] = {}
        for body in range(len(skeleton.bodies)):
            self._members.setdefault(self._link(body), []).append(body)
        self._elements: dict[int, Element] = {}
        self._uneven = {load.mounts[0].link for load in loads if _is_uneven(load, form)}

        #: By link, each element that holds mass, and the original's share of gravity compensation.
        self.massive: dict[int, list[tuple[Element, float]]] = {}

    def _root_of(self, sensor: int) -> int:
        target: int = self.skeleton["sensor_objid"][sensor]
        is_site = self.skeleton["sensor_objtype"][sensor] == int(mujoco.mjtObj.mjOBJ_SITE)
        return self.skeleton["site_bodyid"][target] if is_site else target

    def _link(self, body: int) -> int:
        return self.form.links[self.skeleton.bodies[body].link].b

    def _head(self, body: int) -> int:
        """The nearest body at or above this one that begins a cover or its link."""
        first = self._members[self._link(body)][0]
        while body != first and body not in self.covers.values():
            body = self.skeleton["body_parentid"][body]
        return body

    def holder(self, body: int) -> Element:
        """The element that takes what the original has on this body."""
        return self._elements[self._head(body)]

    def place(self, link: int, element: Element) -> None:
        """Give a link's body its welded bodies, and each its share of the inertia."""
        members = self._members.get(link, [])
        heads = [body for body in dict.fromkeys(self.covers.values()) if body in members[1:]]
        self._elements.update(dict.fromkeys(members[:1], element))
        for number, head in enumerate(heads):
            self._elements[head] = add(element, "body", name=f"link{link}_covered{number}")
        for head in heads:
            self.holder(self.skeleton["body_parentid"][head]).append(self._elements[head])
        self.massive[link], whole = [], self.form.mechanism.links[link]
        is_dragged = bool(self._dragged.keys() & set(members))
        if not (heads or is_dragged or link in self._uneven):
            if whole.moves:
                self._weigh(link, element, whole.inertia)
            return
        for head in (members[0], *heads):
            self._share_out(link, head, [body for body in members if self._head(body) == head])

    def _share_out(self, link: int, head: int, bodies: list[int]) -> None:
        """Each dragged body keeps its inertia, which gives its box.

        The rest are merged, as far as they have the same gravity compensation.
        """
        element, dragged = self._elements[head], [body for body in self._dragged if body in bodies]
        by_share: dict[float, list[Inertia]] = {}
        for body in bodies:
            if body not in dragged:
                by_share.setdefault(self._share(link, body), []).append(self._inertia(body))
        for share, inertias in sorted(by_share.items()):
            merged = Inertia.total(inertias)
            if merged.mass and (link or head):
                self._weigh(link, self._apart(link, element), merged, share)
        for body in dragged:
            axes = shape_of(self._dragged[body], ())[0][:3, :3]
            holder = self._apart(link, element)
            self._weigh(link, holder, self._inertia(body), self._share(link, body), axes)

    def _apart(self, link: int, element: Element) -> Element:
        """An element without mass: this one, or a new body in it."""
        if element.find("inertial") is None:
            return element
        return add(element, "body", name=f"link{link}_piece{len(self.massive[link])}")

    def _share(self, link: int, body: int) -> float:
        """A body's gravity compensation, where that sets it apart from the rest of its link."""
        return float(self.skeleton["body_gravcomp"][body]) if link in self._uneven else 0.0

    def compensate(self, link: int, mass: float) -> None:
        even_share = mass / self.form.mechanism.links[link].inertia.mass
        for element, share in self.massive[link]:
            element.set("gravcomp", exactly(share if link in self._uneven else even_share))

    def _inertia(self, body: int) -> Inertia:
        frame = self.form.links[self.skeleton.bodies[body].link].b_from_a
        return self.skeleton.inertia(body).moved(frame)

    def _weigh(
        self,
        link: int,
        element: Element,
        inertia: Inertia,
        share: float = 0.0,
        axes: Array | None = None,
    ) -> None:
        if axes is None:
            moments, axes = order.principal(inertia.tensor)
        else:
            moments = np.diag(axes.T @ inertia.tensor @ axes)
        frame = placed(spatial.pose(axes, inertia.com))
        sizes = {"mass": exactly(inertia.mass), "diaginertia": exactly(moments)}
        element.insert(0, add(element, "inertial", **frame, **sizes))
        self.massive[link].append((element, share))
