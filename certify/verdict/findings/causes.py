"""Sort the kernel's failures by cause. Each failure belongs to exactly one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref
from certify.core.model.parts import Coordinate
from certify.core.model.quantities import UNSTATED, Value, numbers_of
from certify.formats.quotes import Place
from certify.verdict.findings.accidents import is_servo

#: A field and its aspect, as a `Gap` gives them.
Topic = tuple[str, str]

_MASS, _MOMENTS = ("mass", ""), ("tensor", "moments")
_TENSOR = tuple(("tensor", aspect) for aspect in ("moments", "least", "axes", "about axis"))
_INERTIAL = (_MASS, ("com", ""), *_TENSOR)
_GEOMETRY = (("mounts", "points"), ("mounts", "point"), ("mounts", "vectors"))
_SHAPE = (("file", ""), ("scale", ""), ("size", ""), ("sizes", ""), *_GEOMETRY)
_GAIN, _BIAS = ("gain", ""), ("bias", "")

#: Values of one part that a single edit changes together. The first that differs leads.
_FAMILIES = (
    _INERTIAL,
    (("axis", ""), ("axis", "frame"), ("parent_from_link", "")),
    (*_SHAPE, ("relative_orientation", "")),
    (("friction", ""), ("mounts", "outline")),
)

#: Moments lead their family if they are off by this many times what the mass accounts for.
_BEYOND_THE_MASS = 2.5


@dataclass
class Cause:
    """Failures that one edit accounts for.

    Attributes:
        direct: Failures of one part that belong together. The first names the cause.
        consequences: Failures that merely follow from those, on this part or on others.
        hint: The edit, if it is known to lie elsewhere than the first failure does.
        places: Where each file states what that edit changed.
    """

    direct: list[Finding]
    consequences: list[Finding] = field(default_factory=list)
    hint: str | None = None
    places: tuple[Place, Place] | None = None

    @property
    def failures(self) -> list[Finding]:
        return [*self.direct, *self.consequences]


def causes_of(pair: Comparison, failures: Sequence[Finding]) -> list[Cause]:
    roots = _Explanations(pair, failures).roots()
    by_part: dict[tuple[Ref | None, Ref | None], list[Finding]] = defaultdict(list)
    for failure, root in zip(failures, roots, strict=True):
        if root is failure:
            by_part[failure.a, failure.b].append(failure)
    causes = [Cause(family) for of_part in by_part.values() for family in _families(pair, of_part)]
    holders = {id(failure): cause for cause in causes for failure in cause.direct}
    for failure, root in zip(failures, roots, strict=True):
        if root is not failure:
            holders[id(root)].consequences.append(failure)
    return causes


def _topic(failure: Finding) -> Topic:
    return failure.gap.field, failure.gap.aspect


def _families(pair: Comparison, failures: list[Finding]) -> list[list[Finding]]:
    """The failures of one part, in the groups that one edit changes together."""
    families = (*_moments_first(failures), *_FAMILIES, *_servo_family(pair, failures[0]))
    groups: dict[Hashable, list[Finding]] = defaultdict(list)
    for failure in failures:
        family = next((family for family in families if _topic(failure) in family), None)
        groups[family or (_topic(failure), failure.gap.key)].append(failure)
    for family in families:
        if family in groups:
            groups[family].sort(key=lambda failure: family.index(_topic(failure)))
    return list(groups.values())


def _moments_first(failures: list[Finding]) -> list[tuple[Topic, ...]]:
    sizes = {_topic(failure): failure.gap.size for failure in failures}
    moments_kept, mass_kept = 1 - sizes.get(_MOMENTS, 0.0), 1 - sizes.get(_MASS, 0.0)
    if _BEYOND_THE_MASS * moments_kept >= mass_kept**2:
        return []
    return [(_MOMENTS, *(topic for topic in _INERTIAL if topic != _MOMENTS))]


def _servo_family(pair: Comparison, failure: Finding) -> list[tuple[Topic, ...]]:
    """A position servo's stiffness stands in its gain and in its bias."""
    if failure.a is None or failure.b is None or failure.a.kind != "actuator":
        return []
    actuators = pair.a.actuators[failure.a.number], pair.b.actuators[failure.b.number]
    if is_servo(actuators[0]) != is_servo(actuators[1]):
        return [(_BIAS, _GAIN, ("gear", ""), ("control_range", ""), ("force_range", ""))]
    if all(side.gain and side.bias and side.bias[1] == -side.gain[0] for side in actuators):
        return [(_GAIN, _BIAS)]
    return []


def kind_of(failure: Finding) -> str:
    ref = failure.a or failure.b
    return ref.kind if ref else "map"


class _Explanations:
    """Finds the failure that another is only the consequence of."""

    def __init__(self, pair: Comparison, failures: Sequence[Finding]) -> None:
        self.pair, self.failures = pair, failures
        self.link_in_a = {entry.b: index for index, entry in pair.witness.links.items()}
        self.of_part: dict[Ref, list[Finding]] = defaultdict(list)
        self.lost: tuple[dict[Ref, Finding], dict[Ref, Finding]] = {}, {}
        self.reshaped: dict[int | None, Finding] = {}
        self.refiltered: Finding | None = None
        for failure in failures:
            self._note(failure)

    def _note(self, failure: Finding) -> None:
        kind, gap = kind_of(failure), failure.gap
        if failure.a and failure.b:
            self.of_part[failure.a].append(failure)
        elif failure.a:
            self.lost[0][failure.a] = failure
        elif failure.b:
            self.lost[1][failure.b] = failure
        if kind == "geom" and (gap.field in ("", "type") or _topic(failure) in _SHAPE):
            self.reshaped.setdefault(self._link_of(failure), failure)
        if kind == "pair" or gap.field in ("contype", "conaffinity") or gap.key == "filterparent":
            self.refiltered = self.refiltered or failure

    def roots(self) -> list[Finding]:
        """For each failure, the one at the end of its chain of causes. That may be itself."""
        direct = {id(failure): self._cause_of(failure) for failure in self.failures}
        roots = []
        for failure in self.failures:
            root = failure
            while (cause := direct[id(root)]) is not None:
                root = cause
            roots.append(root)
        return roots

    def _link_of(self, failure: Finding) -> int | None:
        """The link of A that a part's first mount is on."""
        if failure.a:
            return self.pair.a[failure.a].mounts[0].link
        return self.link_in_a.get(self.pair.b[failure.b].mounts[0].link) if failure.b else None

    def _failed(self, refs: Iterable[Ref], *fields: str) -> Finding | None:
        found = (failure for ref in refs for failure in self.of_part.get(ref, ()))
        return next((failure for failure in found if failure.gap.field in fields), None)

    def _cause_of(self, failure: Finding) -> Finding | None:
        ref = failure.a or failure.b
        if ref is None:
            return None
        if failure.a is None or failure.b is None:
            return None if ref.kind == "link" else self._lost_holder(ref, failure.a is None)
        if ref.kind == "link":
            links = self.pair.a.links[failure.a.number], self.pair.b.links[failure.b.number]
            is_derived = all(link.inertia_from_geoms for link in links)
            if failure.gap.layer == Layer.INERTIA and is_derived:
                return self.reshaped.get(ref.number)
            return None
        if ref.kind == "options":
            return self._switch_of(failure, ref)
        return self._switch_of(failure, ref) or self._cause_elsewhere(failure, ref, failure.b)

    def _switch_of(self, failure: Finding, ref: Ref) -> Finding | None:
        """A joint without a range states no softness for it, and one without a spring no rest."""
        for side, value in enumerate((failure.gap.a, failure.gap.b)):
            if not _is_unstated(value):
                continue
            for other in self.of_part[ref]:
                values = other.gap.a, other.gap.b
                if other.gap.layer != failure.gap.layer or other.gap.fitted:
                    continue
                if not any(map(_is_unstated, values)) and not any(numbers_of(values[side])):
                    return other
        return None

    def _cause_elsewhere(self, failure: Finding, ref: Ref, image: Ref) -> Finding | None:
        part, field_ = self.pair.a[ref], failure.gap.field
        if part.kind == "joint" and failure.gap.aspect == "outline":  # Where its forces act.
            of_layer = (f for f in self.of_part[ref] if f.gap.layer == failure.gap.layer)
            return next((f for f in of_layer if numbers_of(f.gap.a) and numbers_of(f.gap.b)), None)
        has_zero = failure.gap.fitted and part.kind in ("tendon", "equality", "actuator")
        if has_zero and (factor := self._changed_factor(ref)):
            same_field = (other for other in self.of_part[ref] if other.gap.field == field_)
            return next((other for other in same_field if not other.gap.fitted), factor)
        if field_ == "collides":
            return self.refiltered
        if field_ == "groups":
            return self._lost_member(ref, image, str(failure.gap.key))
        if part.kind == "load" or field_ == "covered_mass":
            return self._failed(
                (Ref("link", mount.link) for mount in part.mounts), "mass", "com", "tensor"
            )
        if part.kind == "target":
            return self.reshaped.get(self._link_of(failure))
        if field_ == "spring_rest" and part.kind == "tendon":  # It follows the joints'.
            return self._failed(part.refs, field_)
        if field_ == "control_range" and (
            _inherits_range(self.pair.a, ref) or _inherits_range(self.pair.b, image)
        ):
            return self._failed(part.refs[:1], "range")
        return None

    def _changed_factor(self, ref: Ref) -> Finding | None:
        """A factor that the zero of this part's length or control depends on."""
        for failure in self.of_part.get(ref, ()):
            is_factor = failure.gap.field in ("gear", "gain", "bias", "coefficients")
            if is_factor and not failure.gap.fitted:
                return failure
        return next(filter(None, map(self._changed_factor, self.pair.a[ref].refs)), None)

    def _lost_member(self, ref: Ref, image: Ref, role: str) -> Finding | None:
        for lost, part in zip(self.lost, (self.pair.a[ref], self.pair.b[image]), strict=True):
            for member in sorted(part.groups.get(role, ())):
                if member in lost:
                    return lost[member]
        return None

    def _lost_holder(self, ref: Ref, in_b: bool) -> Finding | None:
        """The part or link that this one hangs on, if the other file lacks that too."""
        robot, lost = (self.pair.b if in_b else self.pair.a), self.lost[in_b]
        part = robot[ref]
        links = [mount.link for mount in part.mounts]
        links += [target.number for target in part.refs if target.kind == "joint"]
        for link in links:
            while link and Ref("link", link) not in lost:
                link = robot.links[link].parent
            if link:
                return lost[Ref("link", link)]
        return next((lost[target] for target in part.refs if target in lost), None)


def _is_unstated(value: Value) -> bool:
    return isinstance(value, str) and value == UNSTATED


def _inherits_range(mechanism: Mechanism, ref: Ref) -> bool:
    actuator = mechanism.actuators[ref.number]
    target = mechanism[actuator.refs[0]] if actuator.refs else None
    if not (isinstance(target, Coordinate) and target.range and actuator.control_range):
        return False
    return np.allclose(actuator.control_range, target.range, rtol=1e-3)
