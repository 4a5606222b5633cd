"""Maps and symmetries as text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from certify.numerals import shown
from certify.report.terminal import formula
from certify.report.wording import some

if TYPE_CHECKING:
    from certify.core.gauge.correspondence import Correspondence
    from certify.core.gauge.symmetry import Symmetry


def _aligned(rows: list[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  " + "  ".join(map(str.ljust, row, widths)).rstrip()


def of_map(found: Correspondence) -> Iterator[str]:
    yield f"MAP (not a certificate): {found.a.path} to {found.b.path}; B = sign * A + offset"
    for what, pairs in (("joint", found.joints), ("actuator", found.actuators)):
        names_a, names_b = (list(getattr(side, f"{what}s")) for side in (found.a, found.b))
        rows: list[tuple[str, ...]] = [
            ("#", f"{what} of A", "#", f"{what} of B", "sign", "offset", "")
        ]
        for a, b, sign, offset in sorted(pairs, key=lambda pair: names_a.index(pair.a)):
            guessed = found.guesses.get(a, ()) if what == "joint" else ()
            doubt = f"{' and '.join(guessed)} guessed" if guessed else ""
            places = str(names_a.index(a)), a, str(names_b.index(b)), b
            rows.append((*places, f"{sign:+}", f"{offset:.6g}", doubt))
        if pairs:
            yield from _aligned(rows)
    for letter, side in (("a", found.a), ("b", found.b)):
        shared = {getattr(joint, letter) for joint in found.joints}
        if lone := [name for name in side.joints if name not in shared]:
            yield f"  only in {letter.upper()}    {some(lone, 8)}"
    for letter, side in (("a", found.a), ("b", found.b)):
        shared = {getattr(control, letter) for control in found.actuators}
        lone = [f"{name} (#{at})" for at, name in enumerate(side.actuators) if name not in shared]
        if lone and found.actuators:
            yield f"  unpaired     actuators of {letter.upper()}: {some(lone, 8)}"
    if abs(found.root.trace() - 3) > 1e-6:
        yield f"  base frame   B's from A's: {shown(found.root.round(4).tolist())}"
    if found.frames and abs(found.frames.root_shift).max() > 1e-6:
        yield f"  base origin  A's in B's frame: {shown(found.frames.root_shift.round(6), 'm')}"
    yield from (f"  compared     {text}" for text in found.differences)


def of_symmetries(found: Sequence[Symmetry]) -> Iterator[str]:
    if not found:
        yield "No reflection or rotation carries this robot onto itself within its limits."
        yield "To list those that only its kinematics has, add --beyond-limits."
    for number, symmetry in enumerate(found, 1):
        turn = shown((symmetry.map.root.round(3) + 0.0).tolist())
        yield f"{number}. {symmetry.kind.upper()}: vectors on the base go by {turn}"
        yield "   asymmetry: " + ", ".join(f"{x} {gap:.2g}" for x, gap in symmetry.gaps.items())
        yield from (f"     {formula(joint)}" for joint in symmetry.joints)
