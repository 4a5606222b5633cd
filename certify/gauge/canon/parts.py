"""Parts restated in canonical frames and coordinates, with their own directions made canonical."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from certify import spatial
from certify.gauge.canon.order import OBLIQUE, compare, side
from certify.gauge.laws import affine_law, coupling_law
from certify.gauge.witness import LinkMap
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Mount, Part, Ref, Value

Coordinate = tuple[int, float]


@dataclass
class Restating:
    """Restates parts, each after those it refers to.

    Attributes:
        links: Each link's canonical number, frame, sign and offset.
        numbers: The canonical numbers of the parts that have one so far.
        may_turn: Whether a part may be written from its other end.
    """

    mechanism: Mechanism
    links: Mapping[int, LinkMap]
    numbers: dict[Ref, int] = field(default_factory=dict)
    may_turn: bool = True
    _coordinates: dict[Ref, Coordinate] = field(default_factory=dict)

    def part(self, ref: Ref) -> Part:
        part = self.mechanism[ref]
        if ref[0] == "joint":
            return self._restated(part, self._coordinate(ref), (1, 0.0))
        forms = [
            self._directed(ref, form) for form in (part, self.may_turn and part.turned) if form
        ]
        return forms[-1] if compare(lambda: key(forms[0]), lambda: key(forms[-1])) > 0 else forms[0]

    def _coordinate(self, ref: Ref) -> Coordinate:
        if ref[0] == "joint":
            return self.links[ref[1]][2:] if self.mechanism[ref].type in SCALAR_JOINTS else (1, 0.0)
        return self._coordinates.get(ref, (1, 0.0))

    def _number(self, ref: Ref) -> Ref:
        return ref[0], self.links[ref[1]].b if ref[0] == "joint" else self.numbers.get(ref, 0)

    def _directed(self, ref: Ref, part: Part) -> Part:
        """Gears, leading coefficients and gains become positive, and a servo's bias zero."""
        length, control, laws = (1, 0.0), (1, 0.0), {}
        coordinates = list(map(self._coordinate, part.refs))
        if part.type == "fixed":
            weights = [
                w * sign
                for w, (sign, _) in zip(part.numbers("coefficients"), coordinates, strict=True)
            ]
            order = sorted(range(len(weights)), key=lambda n: self._number(part.refs[n]))
            sign = _sign_of([weights[n] for n in order])
            length = (
                sign,
                sum(sign * w * offset for w, (_, offset) in zip(weights, coordinates, strict=True)),
            )
            laws["coefficients"] = tuple(sign * weights[n] for n in order)
            part = replace(part, refs=tuple(part.refs[n] for n in order))
        elif part.kind == "actuator":
            length, control, laws = self._actuator(part, coordinates)
        elif "coupling" in part.values:
            y, x = [*coordinates, (1, 0.0)][:2]
            laws["coupling"] = (*coupling_law(part.numbers("coupling"), y, x, 0.0), 0.0)
        elif "relative orientation" in part.values:
            first, second = (self.links[mount.link].b_from_a[:3, :3] for mount in part.mounts)
            held = first @ np.reshape(part.numbers("relative orientation"), (3, 3)) @ second.T
            laws["relative orientation"] = tuple(held.ravel().tolist())
        self._coordinates[ref] = length
        values = {q: v._replace(data=laws[q]) if q in laws else v for q, v in part.values.items()}
        return self._restated(replace(part, values=values), length, control)

    def _actuator(
        self, part: Part, coordinates: list[Coordinate]
    ) -> tuple[Coordinate, Coordinate, dict[str, tuple[float, ...]]]:
        model, shift = part.values["model"].data, 0.0
        laws: dict[str, tuple[float, ...]] = {}
        directions = [
            x
            for m in part.mounts
            if m.shape == "signed"
            for x in (self._moved(m, 1).vectors @ OBLIQUE).tolist()
        ]
        directions += [
            v.data[0] for q, v in part.values.items() if q.startswith("gear") and v.rule == "signed"
        ]
        sign = 1 if model == "rigid" else _sign_of(directions)
        if part.refs and (gear := part.numbers("gear")):
            turned = coordinates[0][0] * gear[0]
            sign = 1 if model == "rigid" else _sign_of([turned])
            laws["gear"], shift = (sign * turned,), sign * turned * coordinates[0][1]
        if model != "affine":
            return (sign, shift), (sign, shift if model == "pid" else 0.0), laws
        law = part.numbers("gain"), part.numbers("bias"), (sign, shift)
        turn = _sign_of(list(affine_law(*law, (1, 0.0))[0])[::-1])
        gain, bias = affine_law(*law, (turn, 0.0))
        offset = next((b / g for g, b in zip(gain[::-1], bias[::-1], strict=True) if g), 0.0)
        laws["gain"], laws["bias"] = affine_law(*law, (turn, offset))
        return (sign, shift), (turn, offset), laws

    def _restated(self, part: Part, length: Coordinate, control: Coordinate) -> Part:
        rules = {
            "position": length,
            "signed": (length[0], 0.0),
            "control": control,
            "rate": (control[0], 0.0),
        }

        def moved(value: Value) -> Value:
            if isinstance(value.data, str) or value.rule not in rules:
                return value
            sign, offset = rules[value.rule]
            return value._replace(data=tuple(sorted(sign * x + offset for x in value.data)))

        return replace(
            part,
            values={quantity: moved(value) for quantity, value in part.values.items()},
            mounts=tuple(
                self._moved(mount, length[0]) for mount in part.mounts if mount.link in self.links
            ),
            refs=tuple(map(self._number, part.refs)),
            groups={role: frozenset(map(self._number, refs)) for role, refs in part.groups.items()},
            turned=None,
        )

    def _moved(self, mount: Mount, sign: int) -> Mount:
        number, frame = self.links[mount.link][:2]
        turn = frame[:3, :3]
        vectors = mount.vectors @ turn.T * (sign if mount.shape == "signed" else 1)
        point = None if mount.point is None else spatial.apply(frame, mount.point)
        if mount.shape == "tensor":
            vectors = turn @ vectors
        elif mount.shape in ("hull", "cloud"):
            vectors = vectors + frame[:3, 3]
        elif mount.shape == "plane":
            point = vectors[0] * (vectors[0] @ point)
        elif mount.shape == "lines":
            vectors = np.array([side(vector) * vector for vector in vectors]).reshape(-1, 3)
        return replace(mount, link=number, point=point, vectors=vectors)


def _sign_of(numbers: list[float]) -> int:
    return next((1 if number > 0 else -1 for number in numbers if abs(number) > 1e-12), 1)


def key(part: Part) -> Iterator[str | float]:
    """Everything about a restated part but its name."""
    yield from (part.kind, part.type)
    yield from (-float(number) for _, number in part.refs)
    for mount in part.mounts:
        yield mount.label
        yield from [-float(mount.link), *(() if mount.point is None else mount.point.tolist())]
        if mount.shape in ("hull", "cloud"):
            yield from np.max(
                mount.vectors @ np.array([OBLIQUE, np.roll(OBLIQUE, 1), -np.roll(OBLIQUE, 2)]).T,
                axis=0,
            ).tolist()
        else:
            rows = (
                sorted(mount.vectors.tolist(), key=OBLIQUE.dot)
                if mount.shape == "lines"
                else mount.vectors
            )
            yield from np.ravel(rows).tolist()
    for quantity in sorted(part.values):
        data = part.values[quantity].data
        yield from (quantity, *([data] if isinstance(data, str) else data))
    for role in sorted(part.groups):
        yield role
        yield from sorted(float(number) for _, number in part.groups[role])
