"""The canonical graph: a mechanism's tree, labelled with what no change of convention alters."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

from certify.mechanism.model import Mechanism, Ref


class Palette(dict[Hashable, int]):
    """Numbers labels in the order that they are first seen."""

    def __missing__(self, label: Hashable) -> int:
        self[label] = len(self)
        return self[label]


def clusters(values: Iterable[float], slack: float) -> dict[float, int]:
    """Number values so that any two within the relative slack share a number.

    Rounding would part close values that fall either side of a boundary. Cutting only at gaps
    never does.
    """
    result: dict[float, int] = {}
    number, previous = 0, None
    for value in sorted(set(values)):
        if previous is not None and value - previous > slack * max(abs(value), abs(previous)):
            number += 1
        result[value], previous = number, value
    return result


@dataclass(frozen=True, eq=False)
class Graph:
    """One mechanism's labels. Graphs made together share their numbering.

    Attributes:
        local: Per link, the parts that involve no other link, each after those it refers to.
        spanning: The parts that involve several links, or none.
        colours: Per link, a label of its whole subtree. Equivalent subtrees have equal labels.
        sizes: Per link, the number of links in its subtree.
    """

    mechanism: Mechanism
    local: list[list[Ref]]
    spanning: list[Ref]
    colours: list[int]
    sizes: list[int]


def graphs(
    scoped: list[tuple[Mechanism, list[Ref]]], weighed: bool, tolerance: float
) -> list[Graph]:
    """The graphs of mechanisms, each with the parts that count. `weighed`: masses count too."""
    masses = clusters((link.inertia.mass for m, _ in scoped for link in m.links), 2 * tolerance)
    palette, result = Palette(), []
    for mechanism, refs in scoped:
        count = len(mechanism.links)
        graph = Graph(mechanism, [[] for _ in range(count)], [], [0] * count, [1] * count)
        involved: dict[Ref, set[int]] = {("joint", index): {index} for index in range(count)}
        marks: list[list[int]] = [[] for _ in range(count)]
        for ref in refs:
            part = mechanism[ref]
            links = involved[ref] = {mount.link for mount in part.mounts}
            for other in (*part.refs, *(r for group in part.groups.values() for r in group)):
                links |= involved.get(other, set())
            (graph.local[min(links)] if len(links) == 1 else graph.spanning).append(ref)
            for index in links if len(links) <= 8 else ():
                marks[index].append(palette[part.kind, part.type])
        for index in reversed(range(count)):
            link, children = mechanism.links[index], mechanism.children[index]
            mass = (
                masses[link.inertia.mass] if weighed and link.type not in ("world", "mocap") else 0
            )
            below = tuple(sorted(graph.colours[child] for child in children))
            graph.colours[index] = palette[link.type, mass, tuple(sorted(marks[index])), below]
            graph.sizes[index] += sum(graph.sizes[child] for child in children)
        result.append(graph)
    return result
