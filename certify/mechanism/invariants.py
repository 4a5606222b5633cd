"""Sums over a mechanism that no change of convention alters, each as an interval."""

from __future__ import annotations

from collections.abc import Collection

from certify import spatial
from certify.mechanism.model import SCALAR_JOINTS, Mechanism, Part

Interval = tuple[float, float]


def invariants(
    mechanism: Mechanism, layers: Collection[str], tolerance: float
) -> dict[str, Interval]:
    """Equivalent mechanisms have overlapping intervals under every name; an absent name is zero.

    Names that start with `any` hold across formats too, where a root may be attached differently.
    """
    sums: dict[str, list[float]] = {}

    def add(name: str, value: float, scale: float) -> None:
        total = sums.setdefault(name, [0.0, 0.0])
        total[0], total[1] = total[0] + value, total[1] + 3 * tolerance * scale

    depths = [0]
    for index, link in enumerate(mechanism.links[1:], 1):
        scalar, length = link.type in SCALAR_JOINTS, mechanism.link_scales[index]
        depths.append(depths[link.parent] + scalar)
        prefix = f"any {link.type}" if scalar else link.type
        add(f"{prefix} depths", 1 + depths[-1] ** 1.5, 1e-6)
        add(
            f"{prefix} bends",
            abs(link.parent_from_link[:3, :3] @ link.axis @ mechanism.links[link.parent].axis),
            1,
        )
        if "limits" in layers and scalar and (bounds := link.joint.numbers("range")):
            add(f"{prefix} travel", bounds[1] - bounds[0], bounds[1] - bounds[0])
        if "inertia" in layers and link.inertia.mass and link.type != "mocap":
            moments = abs(link.inertia.tensor.trace())
            add(
                f"{prefix} mass at depth {min(depths[-1], 8)}",
                abs(link.inertia.mass),
                abs(link.inertia.mass),
            )
            add(
                f"{prefix} moments",
                moments,
                2 * moments + 1e-8 * abs(link.inertia.mass) * length**2,
            )
            if link.type == "hinge":
                arm = spatial.norm(spatial.cross(link.axis, link.inertia.com))
                add("any hinge arms", arm, arm + length + mechanism.link_scales[link.parent])
    for part in (*(part for _, part in mechanism.all_parts()), mechanism.options):
        if part.layer in layers:
            add(f"{part.kind} {part.type.removeprefix('unread ')}", 1, 0)
        for quantity, value in part.values.items():
            if value.layer in layers and quantity != "scale" and not quantity.startswith("step"):
                size = sum(map(abs, _steady(part, quantity)))
                add(f"{part.kind} {quantity}", size, size)
    return {
        name: (value - slack, value + slack)
        for name, (value, slack) in sums.items()
        if value or slack
    }


def _steady(part: Part, quantity: str) -> tuple[float, ...]:
    """Those of a quantity's numbers whose size no sign or offset changes."""
    numbers, rule = part.numbers(quantity), part.values[quantity].rule
    if rule in ("position", "control"):
        return (numbers[-1] - numbers[0],) if numbers else ()
    if quantity == "gain":
        return numbers[1:] if numbers[1] else numbers
    if quantity == "bias":
        return () if any(part.numbers("gain")[1:]) else numbers[1:]
    if quantity == "coupling":
        return tuple(term for term in numbers[1:5] if term)[-1:]
    return () if quantity == "relative orientation" else numbers


def must_differ(a: Mechanism, b: Mechanism, layers: Collection[str], tolerance: float) -> bool:
    """Whether some invariant rules out every map between two mechanisms."""
    own, theirs = (invariants(side, layers, tolerance) for side in (a, b))
    pairs = ((own.get(name, (0.0, 0.0)), theirs.get(name, (0.0, 0.0))) for name in own | theirs)
    return any(first[0] > second[1] or second[0] > first[1] for first, second in pairs)
