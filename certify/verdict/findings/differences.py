"""Turn failed obligations into ranked causes: one edit, one finding."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import RANKED, Layer
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Ref, Source
from certify.core.model.parts import Coordinate
from certify.core.model.quantities import UNLIMITED, UNSTATED
from certify.report.model import Difference
from certify.verdict.findings import accidents

#: Quantities of one part that a single edit changes together. The first that differs is the cause.
_TOGETHER = (
    ("mass", "centre of mass", "inertia", "inertia orientation", "inertia about the axis"),
    ("joint axis", "joint orientation", "joint position"),
    ("file", "scale", "size", "mesh", "position", "orientation"),
    ("friction", "geometry"),
    ("site size", "site position", "site orientation"),
    ("anchor position", "first anchor position", "relative orientation"),
)
_STRUCTURAL = ("map", "link", "type")

#: The model holds these in another form than files do, so it cannot show them as written.
_REWRITTEN = ("coupling", "relative orientation", "rest pose", "limit centre", "heights")


#: A gap is minor beside one this many times larger, if it is also below this size.
_DWARFED, _MINOR = 2.5, 0.01


def causes(pair: Comparison, failures: list[Finding], across: bool) -> list[Difference]:
    """`across`: the files are of two formats."""
    if not failures:
        return []
    by_part: dict[tuple[Ref | None, Ref | None], list[Finding]] = {}
    for failure in failures:
        by_part.setdefault(failure[:2], []).append(failure)
    context = _Context(pair, failures)
    kept = []
    for findings in by_part.values():
        stated = {f.gap.layer for f in findings if not _is_unstated(f)}
        shown = [f for f in findings if not (_is_unstated(f) and f.gap.layer in stated)]
        own = {f.gap.quantity: f for f in shown[::-1] if not context.explains(f)}
        own = dict(reversed(own.items()))
        also: dict[str, list[str]] = {}
        for family in (*_inertia_first(own), *_TOGETHER, *_servo_family(pair, findings[0])):
            first, *rest = [quantity for quantity in family if quantity in own] or [""]
            also[first] = [*also.get(first, []), *(own.pop(q).gap.quantity for q in rest)]
        kept += [_described(pair, f, tuple(also.get(q, ()))) for q, f in own.items()]
    kept = kept or [_described(pair, failures[0], ())]
    largest = max(difference.gap or 0.0 for difference in kept)
    kept = list(map(_marked, kept)) if across else kept
    return sorted(kept, key=partial(_rank, min(largest / _DWARFED, _MINOR)))


def mirror_image(pair: Comparison, tolerance: float) -> list[Difference]:
    """The one finding that B is A's mirror image, if it is."""
    if not accidents.is_mirror_image(pair.a, pair.b, tolerance):
        return []
    hint = "B is a mirror image of A, and no rigid motion turns one into the other"
    values = "as written", "mirrored"
    return [Difference("kinematics", "link", "world", "world", "handedness", *values, hint=hint)]


def _marked(difference: Difference) -> Difference:
    """Across formats, a zero or an unlimited effort is what a file says by saying nothing."""
    if difference.layer in (Layer.PASSIVE, Layer.ACTUATION):
        for side, value in (("a", difference.value_a), ("b", difference.value_b)):
            if value in (0.0, [0.0, 0.0], UNLIMITED):
                return replace(difference, unstated=side)
    return difference


def _is_unstated(finding: Finding) -> bool:
    return _is(finding.gap.a, UNSTATED) or _is(finding.gap.b, UNSTATED)


def _inertia_first(findings: dict[str, Finding]) -> list[tuple[str, ...]]:
    """Moments lead their family if they are off by far more than the mass accounts for."""
    if "inertia" not in findings:
        return []
    moments_kept = 1 - findings["inertia"].gap.size
    mass_kept = 1 - findings["mass"].gap.size if "mass" in findings else 1.0
    others = [quantity for quantity in _TOGETHER[0] if quantity != "inertia"]
    return [("inertia", *others)] if _DWARFED * moments_kept < mass_kept**2 else []


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _rank(minor: float, difference: Difference) -> tuple[bool, bool, int, float]:
    """Structure first, then by layer.

    A small gap beside a large one may be its echo, and goes last.
    """
    size = math.inf if difference.gap is None else difference.gap
    return (
        difference.quantity not in _STRUCTURAL or difference.layer != Layer.KINEMATICS,
        size < minor,
        RANKED.index(Layer(difference.layer)),
        -size,
    )


def _servo_family(pair: Comparison, finding: Finding) -> list[tuple[str, ...]]:
    """A position servo's stiffness stands in its gain and in its bias."""
    if finding.a is None or finding.b is None or finding.a.kind != "actuator":
        return []
    actuators = pair.a.actuators[finding.a.number], pair.b.actuators[finding.b.number]
    servos = all(own.gain and own.bias and own.bias[1] == -own.gain[0] for own in actuators)
    if accidents.is_servo(actuators[0]) != accidents.is_servo(actuators[1]):
        return [("bias", "gain", "gear", "control range", "force range")]
    return [("gain", "bias")] if servos else []


class _Context:
    """Knows which findings are only the consequence of another."""

    def __init__(self, pair: Comparison, failures: list[Finding]) -> None:
        self.pair = pair
        self.images = {entry.b: index for index, entry in pair.witness.links.items()}
        self.failed = {(f.a, f.gap.quantity) for f in failures}
        self.firm = {(f.a, f.gap.quantity) for f in failures if not f.gap.fitted}
        self.lost = [{f[side] for f in failures if f[1 - side] is None} for side in (0, 1)]
        self.reweighed = {f.a.number for f in failures if f.a and f.gap.layer == Layer.INERTIA}
        self.reshaped = {
            self._link_of(f)
            for f in failures
            if _kind(f) == "geom" and f.gap.quantity in ("geom", "type", *_TOGETHER[2])
        }
        self.refiltered = any(
            f.gap.quantity in ("contype", "conaffinity", "flag filterparent") for f in failures
        )
        self.kinds = {_kind(f) for f in failures}

    def _link_of(self, finding: Finding) -> int | None:
        """The link of A that a part's first mount is on."""
        if finding.a:
            return self.pair.a[finding.a].mounts[0].link
        return self.images.get(self.pair.b[finding.b].mounts[0].link) if finding.b else None

    def explains(self, finding: Finding) -> bool:
        pair, quantity = self.pair, finding.gap.quantity
        ref = finding.a or finding.b
        if ref is None or ref.kind == "options":
            return False
        if ref.kind == "link":
            if finding.gap.layer != Layer.INERTIA or finding.a is None or finding.b is None:
                return False
            links = pair.a.links[finding.a.number], pair.b.links[finding.b.number]
            return ref.number in self.reshaped and all(link.inertia_from_geoms for link in links)
        if finding.a is None or finding.b is None:
            return self._hangs_on_a_lost_part(ref, finding.a is None)
        part = pair.a[finding.a]
        if (
            finding.gap.fitted
            and part.kind in ("tendon", "equality", "actuator")
            and self._is_rescaled(finding.a)
        ):
            return True
        if quantity == "collision filter":
            return self.refiltered or "pair" in self.kinds
        if quantity in part.groups:
            return any(self.lost)
        if part.kind == "load" or quantity.startswith("covered mass"):
            return any(mount.link in self.reweighed for mount in part.mounts)
        if part.kind == "target":
            return self._link_of(finding) in self.reshaped
        if (
            quantity == "spring rest" and part.kind == "tendon"
        ):  # By default it follows the joints'.
            return any((joint, quantity) in self.failed for joint in part.refs)
        if quantity == "control range" and part.refs and (part.refs[0], "range") in self.failed:
            return _inherits_range(pair.a, finding.a) or _inherits_range(pair.b, finding.b)
        return False

    def _is_rescaled(self, ref: Ref) -> bool:
        """Whether a factor differs that the zero of this part's length or control depends on."""
        own = any(
            (ref, quantity) in self.firm for quantity in ("gear", "gain", "bias", "coefficients")
        )
        return own or any(map(self._is_rescaled, self.pair.a[ref].refs))

    def _hangs_on_a_lost_part(self, ref: Ref, in_b: bool) -> bool:
        part = (self.pair.b if in_b else self.pair.a)[ref]
        links = self.images if in_b else self.pair.witness.links
        involved = [mount.link for mount in part.mounts] + [
            r.number for r in part.refs if r.kind == "joint"
        ]
        return any(link not in links for link in involved) or any(
            r in self.lost[in_b] for r in part.refs
        )


def _kind(finding: Finding) -> str:
    ref = finding.a or finding.b
    return ref.kind if ref else "map"


def _inherits_range(mechanism: Mechanism, ref: Ref) -> bool:
    actuator = mechanism.actuators[ref.number]
    target = mechanism[actuator.refs[0]]
    own, joint = actuator.control_range, target.range if isinstance(target, Coordinate) else None
    return bool(own and joint and np.allclose(own, joint, rtol=1e-3))


def _described(pair: Comparison, finding: Finding, also: tuple[str, ...]) -> Difference:
    gap = finding.gap
    (a, source_a), (b, source_b) = (
        _located(pair.a, finding.a, gap.layer),
        _located(pair.b, finding.b, gap.layer),
    )
    kind = _kind(finding)
    values = _plain(gap.a), _plain(gap.b)
    written = None
    if finding.a and kind not in ("link", "options") and gap.quantity not in _REWRITTEN:
        written = _plain(pair.a[finding.a].numbers_named(gap.quantity) or None)
    return Difference(
        str(gap.layer),
        kind,
        a,
        b,
        gap.quantity,
        *values,
        unit=gap.unit,
        gap=float(gap.size) if math.isfinite(gap.size) else None,
        written_a=written if written != values[0] and not isinstance(values[0], str) else None,
        source_a=source_a,
        source_b=source_b,
        also=also,
        unstated=next(
            (s for s, value in zip("ab", values, strict=True) if _is(value, UNSTATED)), None
        ),
        hint=accidents.hint(pair, finding),
    )


def _located(mechanism: Mechanism, ref: Ref | None, layer: Layer) -> tuple[str | None, str | None]:
    """A part's name, and its file and line."""
    if ref is None:
        return None, None
    source: Source | None
    if ref.kind == "link":
        link = mechanism.links[ref.number]
        name = link.name if ref.number or not mechanism.root_may_float else mechanism.bodies[1].name
        source = (link.inertia_source if layer == Layer.INERTIA else None) or link.source
    else:
        part = mechanism[ref]
        name, source = part.name, part.source
    return name, str(source) if source else None


def _plain(value: Any) -> Any:
    """Numbers as JSON holds them, without floating-point noise. One number stands alone."""
    if value is None or isinstance(value, str):
        return value
    array = np.nan_to_num(np.squeeze(np.asarray(value, dtype=float)), posinf=1e299, neginf=-1e299)
    array = np.where(np.abs(array) < 1e-13 * np.abs(array).max(initial=0.0), 0.0, array)
    return np.reshape([float(f"{x:.12g}") for x in array.ravel()], array.shape).tolist()
