"""`take`: the edit that gives B A's values where the kernel found a gap, in B's conventions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from certify import spatial
from certify.core.alignment import Alignment
from certify.core.gauge.apply import UNPAIRED, link_of
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Feature, Layer
from certify.core.model.link import Inertia, Link
from certify.core.model.mechanism import OPTIONS, Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import UNREAD_MESH, Actuator, Geom, Joint
from certify.edit import controls
from certify.formats.edit import (
    Addition,
    Filtering,
    Mesh,
    Placing,
    Removal,
    Reordering,
    Replacement,
    Reshaping,
    Setting,
    Step,
    Tilt,
    UnwritableError,
    Weighing,
)

_PLACE = ("parent_from_link", "axis", "rest_pose", "limit_centre")
_SHAPE = ("type", "mounts", "size", "file", "digest", "scale", "grid", "heights")

#: A part that differs in one of these is written anew.
_STRUCTURE = (
    *("type", "refs", "groups", "mounts", "model", "law", "states", "path", "capstans"),
    *("divisors", "radii", "site_gears", "relative_orientation", "shapes", "sizes", "outputs"),
)

#: What is within this share of the tolerance is not touched, although its neighbour changes.
_KEPT = 0.5


@dataclass
class Taken:
    """Each step with the failures that it mends, and the failures that no step can."""

    steps: dict[Step, list[Finding]]
    left: list[tuple[Finding, str]]


def take(
    alignment: Alignment,
    failures: Iterable[Finding],
    whole_b: Mechanism,
    tolerance: float,
    mesh_of: Callable[[Geom], Mesh | None] = lambda _: None,
) -> Taken:
    """The steps are in the numbers of `whole_b`.

    Args:
        whole_b: B with all that its format states. The alignment's B may lack what A's cannot.
        mesh_of: Gives the file behind one of A's meshes.
    """
    taker, taken = _Taker(alignment, whole_b, tolerance, mesh_of), Taken({}, [])
    by_subject: dict[tuple[Ref | None, Ref | None, str], list[Finding]] = {}
    for failure in failures:
        by_subject.setdefault((failure.a, failure.b, _subject(failure)), []).append(failure)
    for (_, _, subject), group in by_subject.items():
        try:
            taken.steps.update(dict.fromkeys(list(taker.steps(subject, group)), group))
        except UnwritableError as error:
            taken.left += [(failure, str(error)) for failure in group]
    return taken


def reordering(alignment: Alignment) -> Reordering | None:
    """The step that gives B's joints A's order, if nothing else about its tree differs."""
    view = alignment.b
    places = {link: place for link, place in view.joints.items() if link != place}
    are_scalar = all(view.read.links[link].is_scalar for link in places)
    return Reordering(places) if places and are_scalar and not view.extra else None


def _subject(failure: Finding) -> str:
    """Which failures of one part are mended together."""
    ref, field = failure.a or failure.b, failure.gap.field
    if ref is None or not field:
        return "presence"
    if ref.kind == "link":
        return "inertia" if failure.gap.layer == Layer.INERTIA else "gravity"
    if ref.kind == "joint" and field in _PLACE:
        return "place"
    if field == "collides":
        return f"filter {failure.gap.key}"
    return "shape" if ref.kind == "geom" and field in _SHAPE else "values"


@dataclass(frozen=True)
class _Taker:
    alignment: Alignment
    whole_b: Mechanism
    tolerance: float
    mesh_of: Callable[[Geom], Mesh | None]

    def steps(self, subject: str, failures: list[Finding]) -> Iterator[Step]:
        alignment, (compared_a, compared_b, _) = self.alignment, failures[0]
        ref_a = compared_a and alignment.a.as_read(compared_a)
        ref_b = compared_b and alignment.b.as_read(compared_b)
        if ref_a is None or ref_b is None or compared_a is None or compared_b is None:
            yield self._presence(ref_a, ref_b)
        elif subject == "gravity":
            yield self._tilt()
        elif subject == "inertia":
            yield self._weighing(compared_a.number, compared_b.number, failures)
        elif subject == "place":
            yield self._placing(compared_a.number, ref_b.number, failures)
        elif subject.startswith("filter"):
            yield self._filtering(compared_a.number, failures[0])
        elif subject == "shape":
            geom = self._part(ref_a)
            if isinstance(geom, Geom):
                yield Reshaping(self._in_whole(ref_b), geom, self._mesh(ref_a, geom))
        else:
            yield from self._values(ref_a, ref_b, failures)

    def _in_whole(self, ref_b: Ref) -> Ref:
        if ref_b.kind in ("joint", "options"):
            return ref_b
        names = [part.name for part in self.whole_b.parts(ref_b.kind)]
        if len(names) == len(self.alignment.b.read.parts(ref_b.kind)):
            return ref_b
        return Ref(ref_b.kind, names.index(self.alignment.b.read[ref_b].name))

    def _part(self, ref_a: Ref) -> Part:
        part = self.alignment.part_for_b(ref_a)
        if any(ref.number == UNPAIRED for ref in part.dependencies()):
            raise UnwritableError("it refers to a part that B lacks")
        return part

    def _mesh(self, ref_a: Ref, for_b: Part) -> Mesh | None:
        """A mesh's file, placed on the link of B that its geom goes to."""
        alignment, geom = self.alignment, self.alignment.a.read[ref_a]
        if not isinstance(geom, Geom) or geom.type not in ("mesh", UNREAD_MESH):
            return None
        if (mesh := self.mesh_of(geom)) is None:
            return None
        in_a = alignment.a.placing.links[geom.mounts[0].link]
        in_b = alignment.b.placing.links[for_b.mounts[0].link]
        b_from_a = alignment.pair.witness.links[in_a.b].b_from_a
        pose = spatial.inverse(in_b.b_from_a) @ b_from_a @ in_a.b_from_a @ mesh.link_from_file
        return replace(mesh, link_from_file=pose)

    def _presence(self, ref_a: Ref | None, ref_b: Ref | None) -> Step:
        if ref_a and ref_a.kind != "link":
            part = self._part(ref_a)
            if isinstance(part, Actuator):
                part = controls.with_plain_zero(part)
            return Addition(part, self._mesh(ref_a, part))
        if ref_b and ref_b.kind != "link":
            return Removal(self._in_whole(ref_b))
        raise UnwritableError("joints are neither added nor removed")

    def _tilt(self) -> Tilt:
        pair = self.alignment.pair
        return Tilt(pair.witness.links[0].rotation @ np.asarray(pair.a.gravity))

    def _carried(self, link_a: int) -> Link:
        """A link of A in the frames of B as compared."""
        pair = self.alignment.pair
        return link_of(pair.witness, pair.a, link_a)

    def _weighing(self, link_a: int, link_b: int, failures: list[Finding]) -> Weighing:
        """Both links are numbered as compared. Links on extra joints keep their inertia."""
        view = self.alignment.b
        wanted, old = self._carried(link_a).inertia, view.compared.links[link_b].inertia
        (head, link_from_head), *held = view.members(link_b).items()
        bodies = [body for body in self.whole_b.bodies if body.link == head]
        is_one_body = sum(bool(body.inertia and body.inertia.mass) for body in bodies) == 1
        if is_one_body and not held and not any(failure.gap.blurred for failure in failures):
            fields = {failure.gap.field for failure in failures}
            wanted = replace(old, **{field: getattr(wanted, field) for field in fields})
        if held:
            others = [view.read.links[link].inertia.moved(pose) for link, pose in held]
            wanted = wanted.without(Inertia.total(others))
            if not wanted.is_physical:
                raise UnwritableError(
                    "B's links on extra joints would leave no real inertia for it"
                )
        return Weighing(head, wanted.moved(spatial.inverse(link_from_head)))

    def _placing(self, link_a: int, link_b: int, failures: list[Finding]) -> Placing:
        """A's link is numbered as compared, and B's as read."""
        view, new = self.alignment.b, self._carried(link_a)
        old = view.read.links[link_b]
        above = view.placing.links[old.parent]
        if above.b != new.parent or view.joints[link_b] != view.placing.links[link_b].b:
            raise UnwritableError(f"the joint has another parent, since {view.rearranged}")
        anchor = self.alignment.pair.witness.links[link_a].b_from_a[:3, 3]
        if new.type == "hinge":
            anchor = anchor - (anchor @ new.axis) * new.axis
        elif new.type != "ball":
            anchor = spatial.ORIGIN
        about_anchor = spatial.pose(position=anchor)
        motion = about_anchor @ new.motion(old.ref) @ spatial.inverse(about_anchor)
        pose = spatial.inverse(above.b_from_a) @ new.parent_from_link @ motion

        is_rest_physical = any(failure.gap.layer != Layer.KINEMATICS for failure in failures)
        room, rotation = _KEPT * self.tolerance, pose[:3, :3]
        is_turn_free = new.type == "ball" and not is_rest_physical
        if is_turn_free or spatial.angle_between(pose, old.parent_from_link) < room:
            rotation = old.parent_from_link[:3, :3]
        length = self.whole_b.link_scales[link_b]
        position = spatial.apply(pose, anchor) - rotation @ anchor
        return Placing(
            link_b,
            spatial.pose(rotation, _kept(position, old.parent_from_link[:3, 3], room * length)),
            _kept(new.axis, old.axis, room),
            _kept(anchor, spatial.ORIGIN, room * length),
        )

    def _filtering(self, geom_a: int, failure: Finding) -> Filtering:
        """The kernel names one pair of geoms for each two links. This takes all of them."""
        pair, view = self.alignment.pair, self.alignment.b
        in_a, in_b = np.asarray(pair.a.collides), np.asarray(pair.b.collides)
        images = {ref.number: x.b for ref, x in pair.witness.parts.items() if ref.kind == "geom"}
        links = [geom.mounts[0].link for geom in pair.a.geoms]
        partner = failure.gap.key
        collides = {}
        for first in (geom for geom in images if links[geom] == links[geom_a]):
            for second in (geom for geom in images if links[geom] == partner):
                if in_a[first, second] != in_b[images[first], images[second]]:
                    ends = [view.as_read(Ref("geom", images[geom])) for geom in (first, second)]
                    numbers = self._in_whole(ends[0]).number, self._in_whole(ends[1]).number
                    collides[numbers] = bool(in_a[first, second])
        return Filtering(collides)

    def _values(self, ref_a: Ref, ref_b: Ref, failures: list[Finding]) -> Iterator[Step]:
        part, ref = self._part(ref_a), self._in_whole(ref_b)
        fields = dict.fromkeys((failure.gap.field, failure.gap.key) for failure in failures)
        old = self.whole_b[ref]
        if isinstance(part, Joint):
            yield from self._of_joint(ref, part, list(fields))
        elif ref != OPTIONS and any(field in _STRUCTURE for field, _ in fields):
            yield Replacement(ref, part)
        elif isinstance(part, Actuator) and isinstance(old, Actuator):
            yield from controls.settings(ref, old, part, [field for field, _ in fields])
        else:
            yield from (Setting(ref, part, field, key) for field, key in fields)

    def _of_joint(self, ref: Ref, joint: Joint, fields: list[tuple[str, object]]) -> Iterator[Step]:
        compared = self.alignment.b.read
        for field, key in fields:
            if field in ("type", "refs"):
                raise UnwritableError("a joint keeps its type")
            if field == "mounts":  # They follow from the joint's damping and friction.
                continue
            if Feature.SERVOS in compared.lacks and field in controls.FOLDED:
                yield from controls.unfolded(self.whole_b, compared, ref, joint, field)
            else:
                yield Setting(ref, joint, field, key)


def _kept(new: spatial.Array, old: spatial.Array, room: float) -> spatial.Array:
    return old if spatial.norm(new - old) < room else new
