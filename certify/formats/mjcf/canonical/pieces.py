"""The welded bodies that a canonical link must keep apart.

A link is one body, unless a sensor covers only a part of it, or a medium drags on its bodies one by
one. Its mass is then split as the original file splits it, and no further.
"""

from __future__ import annotations

import mujoco
import numpy as np

from certify import spatial
from certify.core.model.link import Inertia
from certify.formats.canonical import order
from certify.formats.canonical.form import Form
from certify.formats.canonical.markup import add, exactly, placed, shape_of
from certify.formats.compiled.sensors import WHOLE_LINK
from certify.formats.compiled.skeleton import Skeleton
from certify.formats.xml import Element
from certify.spatial import Array


class Pieces:
    """Bodies go by their ids in the original, and links by their canonical numbers.

    Attributes:
        covers: For each sensor that covers part of a link, the body at which that part begins.
        massive: By link, the elements that hold its mass.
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
        self.massive: dict[int, list[Element]] = {}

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
        if not heads and not self._dragged.keys() & set(members):
            if whole.moves:
                self._weigh(link, element, whole.inertia)
            return
        for head in (members[0], *heads):
            self._share_out(link, head, [body for body in members if self._head(body) == head])

    def _share_out(self, link: int, head: int, bodies: list[int]) -> None:
        """Each dragged body keeps its own inertia, which gives its box. The rest are merged."""
        element, dragged = self._elements[head], [body for body in self._dragged if body in bodies]
        rest = Inertia.total([self._inertia(body) for body in bodies if body not in dragged])
        if rest.mass and (link or head):
            self._weigh(link, element, rest)
        for body in dragged:
            own = element
            if element.find("inertial") is not None:
                own = add(element, "body", name=f"link{link}_dragged{len(self.massive[link])}")
            axes = shape_of(self._dragged[body], ())[0][:3, :3]
            self._weigh(link, own, self._inertia(body), axes)

    def _inertia(self, body: int) -> Inertia:
        frame = self.form.links[self.skeleton.bodies[body].link].b_from_a
        return self.skeleton.inertia(body).moved(frame)

    def _weigh(
        self, link: int, element: Element, inertia: Inertia, axes: Array | None = None
    ) -> None:
        if axes is None:
            moments, axes = order.principal(inertia.tensor)
        else:
            moments = np.diag(axes.T @ inertia.tensor @ axes)
        frame = placed(spatial.pose(axes, inertia.com))
        sizes = {"mass": exactly(inertia.mass), "diaginertia": exactly(moments)}
        element.insert(0, add(element, "inertial", **frame, **sizes))
        self.massive[link].append(element)
