"""What a robot must be after an edit, worked out on the model alone.

The kernel holds the edited files against this. So a fault in an editor, or a value that the file
derives from an edited one, cannot slip through.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import cast

from certify import spatial
from certify.align import parts as pairing
from certify.align.problem import Problem
from certify.core.gauge.apply import apply
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding, audit
from certify.core.model.layers import LAYERS, Feature, Layer
from certify.core.model.link import Link
from certify.core.model.mechanism import OPTIONS, PART_KINDS, Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.parts import Joint
from certify.core.model.quantities import UNSTATED
from certify.formats.edit import (
    Addition,
    Edit,
    Placing,
    Removal,
    Replacement,
    Reshaping,
    Setting,
    Step,
    Tilt,
    Weighing,
    after,
)

#: An editor keeps these in their order, and adds at the end. So their controls are compared as is.
_IN_ORDER = ("tendon", "actuator", "sensor")

#: These are no values of their own. They follow from the masses, geoms and poses.
_FOLLOWING_KINDS = ("load", "target")
_FOLLOWING_FIELDS = ("groups", "covered_mass", "sleep_length", "rest_pose", "limit_centre")

_SHAPE = ("type", "mounts", "size", "file", "digest", "scale")


@dataclass(frozen=True, eq=False)
class Expectation:
    """The robot after an edit, without its contact filters.

    Attributes:
        frames: For each link, its new frame from its old one.
        steps: By each link and part that the edit touches, the steps that do.
        postponed: Those of the steps that were not made.
        lacks: The features that added parts come without, so that the file decides them.
    """

    mechanism: Mechanism
    frames: dict[int, spatial.Array]
    steps: dict[Ref, list[Step]]
    postponed: Collection[Step]
    lacks: Collection[Feature]

    def departures(
        self, actual: Mechanism, layers: Collection[Layer], tolerance: float
    ) -> tuple[Comparison, list[Finding]]:
        """Where a robot that was read back is not the expected one."""
        witness = Witness({index: LinkMap(index, spatial.EYE4) for index in self.frames})
        for kind in _IN_ORDER:
            count = min(len(side.parts(kind)) for side in (self.mechanism, actual))
            witness.parts.update({Ref(kind, n): PartMap(n) for n in range(count)})
        layers = tuple(layer for layer in LAYERS if layer in layers)
        pair, _ = pairing.completed(Problem(self.mechanism, actual, layers, tolerance), witness)
        failures = audit(pair, tolerance).failures
        return pair, [failure for failure in failures if not self._is_open(pair, failure)]

    def _is_open(self, pair: Comparison, failure: Finding) -> bool:
        """Whether the edit leaves a value to the file."""
        ref, field = failure.a or failure.b, failure.gap.field
        if ref is None:
            return False
        if ref.kind in _FOLLOWING_KINDS or field in _FOLLOWING_FIELDS:
            return True
        if failure.a is None or failure.b is None:
            return False
        steps = self.steps.get(failure.a, [])
        for step in steps:
            if step in self.postponed and (not isinstance(step, Setting) or step.field == field):
                return True
        if ref.kind == "link":
            return False
        expected, actual = pair.a[failure.a], pair.b[failure.b]
        if field == "mounts":  # A joint's follow from its damping, and a subtree's from its masses.
            return ref.kind == "joint" or getattr(expected, "covered_mass", None) is not None
        declared = next((x for x in expected.quantities if x.field == field), None)
        if declared is None:
            return False
        is_new = any(isinstance(step, Addition | Replacement) for step in steps)
        if is_new and declared.feature in self.lacks:
            return True
        is_absent = getattr(expected, field) is None or getattr(actual, field) is None
        is_asked = any(isinstance(step, Setting) and step.field == field for step in steps)
        # A limit brings its softness with it, and a spring its rest position.
        return bool(steps) and is_absent and declared.absent == UNSTATED and not is_asked


def expectation(
    mechanism: Mechanism, edit: Edit, postponed: Collection[Step], lacks: Collection[Feature]
) -> Expectation:
    links, touched = _links(mechanism, edit), dict[Ref, list[Step]]()
    parts: dict[Ref, Part] = {**dict(mechanism.all_parts()), OPTIONS: mechanism.options}
    for ref, settings in edit.settings_by_part().items():
        parts[ref] = after(parts[ref], settings)
    counts = {kind: len(mechanism.parts(kind)) for kind in PART_KINDS}
    for step in edit.steps:
        if isinstance(step, Addition):
            ref = Ref(step.part.kind, counts[step.part.kind])
            parts[ref], counts[ref.kind] = step.part, ref.number + 1
        elif isinstance(step, Placing | Weighing):
            ref = Ref("joint" if isinstance(step, Placing) else "link", step.link)
        elif isinstance(step, Setting | Reshaping | Replacement | Removal):
            ref = step.ref
        else:
            continue
        touched.setdefault(ref, []).append(step)
        if isinstance(step, Reshaping):
            parts[ref] = parts[ref].changed(**{name: getattr(step.geom, name) for name in _SHAPE})
        elif isinstance(step, Replacement):
            parts[ref] = step.part

    frames = _new_frames(mechanism, links, edit)
    witness = Witness({index: LinkMap(index, frame) for index, frame in frames.items()})
    removed, kept = {step.ref for step in edit.of(Removal)}, {}
    for ref, part in parts.items():
        groups = {role: members - removed for role, members in part.groups.items()}
        parts[ref] = part.changed(groups=groups)
    for kind in PART_KINDS:
        refs = [Ref(kind, number) for number in range(counts[kind])]
        refs.sort(key=removed.__contains__)  # The removed ones go last, and are then cut off.
        witness.parts.update({ref: PartMap(number) for number, ref in enumerate(refs)})
        kept[kind] = sum(ref not in removed for ref in refs)
    joints = [cast(Joint, parts[Ref("joint", index)]) for index in range(len(links))]
    edited = mechanism.with_parts(
        {kind: [parts[Ref(kind, n)] for n in range(counts[kind])] for kind in PART_KINDS},
        links=tuple(replace(link, joint=joint) for link, joint in zip(links, joints, strict=True)),
        options=parts[OPTIONS],
        gravity=next((step.down for step in edit.of(Tilt)), mechanism.gravity),
        collides=None,
    )
    moved = apply(witness, edited)
    expected = moved.with_parts({kind: moved.parts(kind)[:n] for kind, n in kept.items()})
    steps = {witness.image(ref) or ref: made for ref, made in touched.items()}
    return Expectation(expected, frames, steps, postponed, lacks)


def _links(mechanism: Mechanism, edit: Edit) -> list[Link]:
    links = list(mechanism.links)
    for placing in edit.of(Placing):
        links[placing.link] = replace(
            links[placing.link], parent_from_link=placing.parent_from_link, axis=placing.axis
        )
    for weighing in edit.of(Weighing):
        links[weighing.link] = replace(links[weighing.link], inertia=weighing.inertia)
    return links


def _new_frames(mechanism: Mechanism, links: list[Link], edit: Edit) -> dict[int, spatial.Array]:
    """A link's origin is its joint's anchor, and the joints of one body have that body's axes."""
    anchors = {step.link: step.anchor for step in edit.of(Placing)}
    with_bodies = {body.link for body in mechanism.bodies}
    frames: dict[int, spatial.Array] = {}
    for index in reversed(range(len(links))):
        turn = spatial.EYE3
        if index not in with_bodies:
            child = mechanism.children[index][0]
            turn = frames[child][:3, :3] @ links[child].parent_from_link[:3, :3].T
        frames[index] = spatial.pose(turn, -turn @ anchors.get(index, spatial.ORIGIN))
    return dict(sorted(frames.items()))
