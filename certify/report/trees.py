"""The two trees side by side: every link and joint of both files, once."""

from __future__ import annotations

from typing import NamedTuple

from certify.core.alignment import Alignment, View
from certify.core.model.part import Ref
from certify.report.model import Report
from certify.report.names import Names, is_unnamed
from certify.report.summary import formula

#: Deeper links are not indented further.
_DEEPEST = 12


class Cell(NamedTuple):
    link: str
    joint: str
    depth: int


class Row(NamedTuple):
    """`change` is B's position in terms of A's, or the side that alone has the joint."""

    a: Cell | None
    b: Cell | None
    change: str
    differs: bool


def rows(report: Report, alignment: Alignment) -> list[Row]:
    cells_a, cells_b = _cells(alignment.a), _cells(alignment.b)
    failures = [failure for difference in report.differences for failure in difference.failures]
    of_links = [x.a for x in failures if x.a and x.a.kind in ("link", "joint")]
    differing = {alignment.a.as_read(ref).number for ref in of_links}
    joints = {joint.a: joint for joint in report.joints}
    found = []
    for a, b in _pairs(alignment):
        if a is None or b is None:
            cell_a = None if a is None else cells_a[a]
            cell_b = None if b is None else cells_b[b]
            found.append(Row(cell_a, cell_b, f"only in {'B' if a is None else 'A'}", True))
            continue
        name, change = alignment.a.read[Ref("joint", a)].name, ""
        if name in joints and alignment.a.read.links[a].is_scalar:
            change = formula(joints[name]._replace(a="A", b="B"), report.guesses.get(name, ()))
        found.append(Row(cells_a[a], cells_b[b], change, a in differing))
    return found


def _cells(view: View) -> list[Cell]:
    names = Names(view.read)
    cells: list[Cell] = []
    depths: list[int] = []
    for link in view.read.links:
        depths.append(depths[link.parent] + 1 if depths else 0)
        joint = link.type if is_unnamed(link.joint.name) else f"{link.type} {link.joint.name}"
        cells.append(Cell(names.of(link.name), joint if cells else "", min(depths[-1], _DEEPEST)))
    return cells


def _pairs(alignment: Alignment) -> list[tuple[int | None, int | None]]:
    """In A's order. A link that only B has stands before its child, or after its forerunner."""
    partners, robot_b = alignment.witness.links, alignment.b.read
    pairs: list[tuple[int | None, int | None]] = [
        (index, partners[index].b if index in partners else None)
        for index in range(len(alignment.a.read.links))
    ]
    placed = {entry.b for entry in partners.values()}
    for index in sorted(set(range(len(robot_b.links))) - placed):
        order = [b for _, b in pairs]
        below = [order.index(child) for child in robot_b.children[index] if child in placed]
        pairs.insert(min(below, default=order.index(index - 1) + 1), (None, index))
    return pairs
