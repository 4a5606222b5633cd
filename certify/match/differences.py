"""Turn failed obligations into ranked causes: one edit, one finding."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from certify.match import accidents
from certify.mechanism.model import LAYERS, Mechanism, Part, Ref, Source
from certify.report.model import Difference
from certify.verify.comparison import Comparison
from certify.verify.obligations import Finding
from certify.verify.parts import UNSTATED

#: Quantities of one part that a single edit changes together. The first that differs is the cause.
_TOGETHER = (
    ("mass", "centre of mass", "inertia", "inertia orientation"),
    ("joint axis", "joint orientation", "joint position"),
    ("file", "scale", "size", "mesh", "position", "orientation"),
    ("friction", "geometry"),
    ("site size", "site position", "site orientation"),
    ("anchor position", "first anchor position", "relative orientation"),
)
_STRUCTURAL = ("map", "link", "type")


def causes(pair: Comparison, failures: list[Finding]) -> list[Difference]:
    by_part: dict[tuple[Ref | None, Ref | None], list[Finding]] = {}
    for failure in failures:
        by_part.setdefault(failure[:2], []).append(failure)
    context = _Context(pair, failures)
    kept = []
    for findings in by_part.values():
        stated = [f for f in findings if not any(_is(value, UNSTATED) for value in f.gap[3:5])]
        own = {f.gap.quantity: f for f in (stated or findings)[::-1] if not context.explains(f)}
        own = dict(reversed(own.items()))
        also: dict[str, list[str]] = {}
        for family in (*_TOGETHER, *_servo_family(pair, findings[0])):
            first, *rest = [quantity for quantity in family if quantity in own] or [""]
            also[first] = [*also.get(first, []), *(own.pop(q).gap.quantity for q in rest)]
        kept += [_described(pair, f, tuple(also.get(q, ()))) for q, f in own.items()]
    kept = kept or [_described(pair, failures[0], ())]
    largest = max(difference.gap or 0.0 for difference in kept)
    return sorted(kept, key=partial(_rank, min(largest / 2.5, 0.01)))


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _rank(minor: float, difference: Difference) -> tuple[bool, bool, int, float]:
    """Structure first, then by layer.

    A small gap beside a large one may be its echo, and goes last.
    """
    size = math.inf if difference.gap is None else difference.gap
    return (
        difference.quantity not in _STRUCTURAL,
        size < minor,
        LAYERS.index(difference.layer),
        -size,
    )


def _servo_family(pair: Comparison, finding: Finding) -> list[tuple[str, ...]]:
    """A position servo's stiffness stands in its gain and in its bias."""
    if finding.a is None or finding.b is None or finding.a[0] != "actuator":
        return []
    laws = [(p.numbers("gain"), p.numbers("bias")) for p in (pair.a[finding.a], pair.b[finding.b])]
    servos = all(gain and bias[1] == -gain[0] for gain, bias in laws)
    return [("gain", "bias")] if servos else []


class _Context:
    """Knows which findings are only the consequence of another."""

    def __init__(self, pair: Comparison, failures: list[Finding]) -> None:
        self.pair = pair
        self.images = {entry.b: index for index, entry in pair.witness.links.items()}
        self.failed = {(f.a, f.gap.quantity) for f in failures}
        self.firm = {(f.a, f.gap.quantity) for f in failures if not f.gap.fitted}
        self.lost = [{f[side] for f in failures if f[1 - side] is None} for side in (0, 1)]
        self.reweighed = {f.a[1] for f in failures if f.a and f.gap.layer == "inertia"}
        self.reshaped = {
            self._link_of(f)
            for f in failures
            if (f.a or f.b or ("",))[0] == "geom"
            and f.gap.quantity in ("geom", "type", *_TOGETHER[2])
        }
        self.refiltered = any(
            f.gap.quantity in ("contype", "conaffinity", "flag filterparent") for f in failures
        )
        self.kinds = {(f.a or f.b or ("",))[0] for f in failures}

    def _link_of(self, finding: Finding) -> int | None:
        """The link of A that a part's first mount is on."""
        if finding.a:
            return self.pair.a[finding.a].mounts[0].link
        return self.images.get(self.pair.b[finding.b].mounts[0].link) if finding.b else None

    def explains(self, finding: Finding) -> bool:
        pair, quantity = self.pair, finding.gap.quantity
        ref = finding.a or finding.b
        if ref is None or ref[0] == "options":
            return False
        if ref[0] == "link":
            if finding.gap.layer != "inertia" or finding.a is None or finding.b is None:
                return False
            links = pair.a.links[finding.a[1]], pair.b.links[finding.b[1]]
            return ref[1] in self.reshaped and all(link.inertia_from_geoms for link in links)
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
            return _inherits_range(pair.a, part) or _inherits_range(pair.b, pair.b[finding.b])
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
            r[1] for r in part.refs if r[0] == "joint"
        ]
        return any(link not in links for link in involved) or any(
            r in self.lost[in_b] for r in part.refs
        )


def _inherits_range(mechanism: Mechanism, actuator: Part) -> bool:
    own, joint = actuator.numbers("control range"), mechanism[actuator.refs[0]].numbers("range")
    return bool(own and joint and np.allclose(own, joint, rtol=1e-3))


def _described(pair: Comparison, finding: Finding, also: tuple[str, ...]) -> Difference:
    gap = finding.gap
    (a, source_a), (b, source_b) = (
        _located(pair.a, finding.a, gap.layer),
        _located(pair.b, finding.b, gap.layer),
    )
    kind = (finding.a or finding.b or ("map",))[0]
    values = _plain(gap.a), _plain(gap.b)
    written = None
    if finding.a and kind not in ("link", "options") and gap.quantity != "coupling":
        written = _plain(pair.a[finding.a].numbers(gap.quantity) or None)
    return Difference(
        gap.layer,
        kind,
        a,
        b,
        gap.quantity,
        *values,
        unit=gap.unit,
        gap=float(gap.size) if math.isfinite(gap.size) else None,
        written_a=(
            written if written != values[0] and gap.quantity != "relative orientation" else None
        ),
        source_a=source_a,
        source_b=source_b,
        also=also,
        unstated=next(
            (s for s, value in zip("ab", values, strict=True) if _is(value, UNSTATED)), None
        ),
        hint=accidents.hint(pair, finding),
    )


def _located(mechanism: Mechanism, ref: Ref | None, layer: str) -> tuple[str | None, str | None]:
    """A part's name, and its file and line."""
    if ref is None:
        return None, None
    source: Source | None
    if ref[0] == "link":
        link = mechanism.links[ref[1]]
        name = link.name if ref[1] or not mechanism.root_may_float else mechanism.bodies[1].name
        source = (link.inertia_source if layer == "inertia" else None) or link.source
    else:
        part = mechanism.options if ref[0] == "options" else mechanism[ref]
        name, source = part.name, part.source
    return name, f"{source.file}:{source.line}" if source else None


def _plain(value: Any) -> Any:
    """Numbers as JSON holds them, without floating-point noise. One number stands alone."""
    if value is None or isinstance(value, str):
        return value
    array = np.nan_to_num(np.squeeze(np.asarray(value, dtype=float)), posinf=1e299, neginf=-1e299)
    array = np.where(np.abs(array) < 1e-13 * np.abs(array).max(initial=0.0), 0.0, array)
    return np.reshape([float(f"{x:.12g}") for x in array.ravel()], array.shape).tolist()
