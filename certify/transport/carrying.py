"""Write a policy's layout anew, in the names, order, signs and zeros of robot B."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from certify import spatial
from certify.core.gauge.map import Block
from certify.errors import CertifyError
from certify.spatial import Array
from certify.transport import base_terms, terms
from certify.transport.configs.context import one_or_each
from certify.transport.layout import Layout
from certify.transport.policy_layout import MAGNITUDES, Bounds, PolicyLayout, Table
from certify.transport.source import Source
from certify.transport.terms import JointPositions, JointTerm, Reading, Term

#: Poses are rounded to this many decimals, to drop the noise of adding an offset.
_DECIMALS = 12


def for_transport(layout: PolicyLayout, source: Source) -> PolicyLayout:
    """The layout with terms that say, by themselves, what the map does to each entry."""

    def plain(term: Term) -> Term:
        if isinstance(term, base_terms.Command) and base_terms.tilts_the_base(source):
            return terms.Untouched(3)  # B's layout gives the command's axes as `forward` and `up`.
        return term

    action = tuple(_action_term(term, layout) for term in layout.action)
    return replace(layout, action=action).with_terms(plain)


def _has_offsets(term: JointPositions, layout: PolicyLayout) -> bool:
    return term.relative or any(name in layout.action_offset for name in layout.joints_of(term))


def _action_term(term: Term, layout: PolicyLayout) -> Term:
    """A shifted zero goes into the action's offset if it has one, and else into the action."""
    if isinstance(term, terms.Controls) and not term.relative:
        if set(layout.action_scale.values()) - {1.0}:
            raise CertifyError("With an action_scale, give the action as JointPositions.")
        return term
    if not isinstance(term, JointPositions):
        return term
    if _has_offsets(term, layout):
        return replace(term, relative=True)
    joints = layout.joints_of(term)
    factors = np.array([layout.action_scale.get(name) or 1.0 for name in joints])
    return replace(term, scale=one_or_each((term.scales(len(joints)) / factors).tolist()))


def carried(layout: PolicyLayout, source: Source) -> PolicyLayout:
    """What the exported policy takes and gives."""
    return _Carrier(layout, source).layout()


class _Carrier:
    def __init__(self, layout: PolicyLayout, source: Source) -> None:
        self._a, self._source = layout, source
        self._pairs = {block.a: block for block in source.entries("joints").blocks}
        self._action = terms.joined(for_transport(layout, source).action, source, None)

    def layout(self) -> PolicyLayout:
        a, source = self._a, self._source
        b = a.with_terms(self._term)
        is_open = any(isinstance(term, JointTerm) and term.joints is None for term in self._all())
        joints = terms.names_on_b(source, "joints", None if is_open else a.joints)
        extras = {name: extra.default for name, extra in source.entries("joints").only_b}
        extras = {name: extras[name] for name in joints if name in extras}
        tables: dict[str, Any] = {key: self._magnitudes(getattr(a, key)) for key in MAGNITUDES}
        tables["default_pose"] = self._pose(a.default_pose) | (extras if a.default_pose else {})
        if a.action_scale:
            tables["action_scale"] |= {name: 0.0 for name in extras if name in b.driven}
        tables |= self._targets()
        rank = {name: place for place, name in enumerate(terms.names_on_b(source, "joints", None))}
        for key, table in tables.items():
            tables[key] = dict(sorted(table.items(), key=lambda item: rank[item[0]]))
        return replace(b, joints=joints, defaults={}, notes=(), **tables, **self._directions())

    def _all(self) -> list[Reading]:
        return list(terms.readings(self._a.observation + self._a.action))

    def _image(self, name: str, value: float, is_position: bool) -> float:
        pair = self._pairs[name]
        offset = pair.offset[0] if is_position else 0.0
        return round(float(pair.matrix[0, 0] * value + offset), _DECIMALS) + 0.0

    def _pose(self, pose: Table) -> dict[str, float]:
        shared = {name: value for name, value in pose.items() if name in self._pairs}
        return {self._pairs[x].b: self._image(x, value, True) for x, value in shared.items()}

    def _magnitudes(self, table: Table) -> dict[str, float]:
        return {self._pairs[name].b: value for name, value in table.items() if name in self._pairs}

    def _targets(self) -> dict[str, Mapping[str, Any]]:
        """The offsets and bounds of the action's targets, and the bounds of the action."""
        a, offsets, shifts, positions = self._a, {}, {}, set[str]()
        for term in a.action:
            if not isinstance(term, JointTerm):
                continue
            joints = [name for name in a.joints_of(term) if name in self._pairs]
            stated = {name: a.action_offset[name] for name in joints if name in a.action_offset}
            if isinstance(term, JointPositions):
                positions.update(joints)
                if not _has_offsets(term, a):
                    for name in joints:
                        shifts[name] = self._pairs[name].offset[0] / (a.action_scale.get(name) or 1)
                elif not term.relative:
                    stated = dict.fromkeys(joints, 0.0) | stated
            for name, offset in stated.items():
                offsets[self._pairs[name].b] = self._image(name, offset, name in positions)
        target_shifts = {name: self._pairs[name].offset[0] for name in positions}
        if not a.driven:
            target_shifts = {name: pair.offset[0] for name, pair in self._pairs.items()}
        return {
            "action_offset": offsets,
            "action_clip": self._bounds(a.action_clip, shifts),
            "target_clip": self._bounds(a.target_clip, target_shifts),
        }

    def _bounds(self, bounds: Bounds, shifts: Table) -> dict[str, tuple[float, float]]:
        found = {}
        for name, ends in bounds.items():
            if name in self._pairs:
                shift = float(shifts.get(name, 0.0))
                low, high = sorted(self._image(name, end, False) + shift for end in ends)
                found[self._pairs[name].b] = low, high
        return found

    def _directions(self) -> dict[str, Any]:
        """Where the command is turned along with the base, the directions stay as they are."""
        a, source = self._a, self._source
        commands = [term for term in self._all() if isinstance(term, base_terms.Command)]
        if source.root is None or source.is_self_map:
            return {}
        if commands and not base_terms.tilts_the_base(source):
            return {}
        return {"forward": _plain(source.root @ a.forward), "up": _plain(source.root @ a.up)}

    def _term(self, term: Term) -> Term:
        source = self._source
        if isinstance(term, JointTerm):
            term_b = replace(term, joints=terms.names_on_b(source, "joints", term.joints))
            return _moved(term_b, term.layout(source, None))
        if isinstance(term, terms.Controls):
            names = terms.names_on_b(source, "controls", term.actuators)
            return _moved(replace(term, actuators=names), term.layout(source, None))
        if isinstance(term, terms.PreviousAction):
            return _moved(term, term.layout(source, self._action))
        if isinstance(term, terms.Sensor) and term.name is not None:
            return replace(term, name=terms.names_on_b(source, "sensors", [term.name])[0])
        if isinstance(term, base_terms.RootQuaternion):
            return replace(term, order=term.order_b or term.order, order_b=None)
        if isinstance(term, base_terms.LinearVelocity | base_terms.Height):
            term = self._with_point(term)
        if isinstance(term, base_terms.BaseVector) and term.axes and not source.is_self_map:
            axes = base_terms.root_of(source) @ spatial.rotation_of(np.array(term.axes, float))
            return replace(term, axes=_plain(spatial.quaternion_of(axes)))
        return term

    def _with_point(self, term: base_terms.LinearVelocity | base_terms.Height) -> Term:
        """A site or a centre of mass that is still named is taken to be B's own."""
        if isinstance(term.at, str) or getattr(term, "site", None):
            return term
        on_a = np.array(term.at or spatial.ORIGIN, dtype=float)
        on_b = _plain(base_terms.root_of(self._source) @ on_a + self._source.root_shift)
        return replace(term, at=on_b if any(on_b) else None)


def _plain(values: Array) -> tuple[float, ...]:
    return tuple((values.round(_DECIMALS) + 0.0).tolist())


def _moved(term: Reading, entries: Layout) -> Term:
    """With each entry's scale and bounds in its new place. `entries` are single numbers."""
    size_a, size_b = entries.sizes
    scales_a, bounds_a = term.scales(size_a), term.bounds(size_a)
    scales, bounds = np.full(size_b, scales_a[0]), np.tile(bounds_a[0], (size_b, 1))
    for block in entries.blocks:
        scales[block.in_b] = scales_a[block.in_a]
        bounds[block.in_b] = _shifted(bounds_a[block.start_a], block, scales_a[block.start_a])
    changes: dict[str, Any] = {"scale": one_or_each(scales.tolist())}
    if term.clip is not None:
        changes["clip"] = _one_or_each_pair(bounds.tolist())
    return replace(term, **changes)


def _shifted(ends: Array, block: Block, scale: float) -> Array:
    """Bounds hold before the scale, and the block's offset after it."""
    return np.sort(block.matrix[0, 0] * ends + block.offset[0] / (scale or 1.0))


def _one_or_each_pair(rows: Sequence[Sequence[float]]) -> terms.Clip:
    pairs = tuple(tuple(row) for row in rows)
    return pairs[0] if len(set(pairs)) == 1 else pairs
