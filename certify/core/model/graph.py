"""The canonical graph: a mechanism's links and parts, with what no change of convention alters."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from certify import spatial
from certify.core.model.invariants import bend, steady_numbers
from certify.core.model.link import Link
from certify.core.model.mechanism import Mechanism
from certify.core.model.part import Part, Ref
from certify.core.model.quantities import Rule, words_of

if TYPE_CHECKING:
    import networkx as nx

#: A part that involves more links than this says little about any one of them.
_MAX_MARKED_LINKS = 8

#: Axes closer than this sine to parallel have no well-defined common normal.
_PARALLEL = 1e-4


def structure(mechanism: Mechanism, refs: Iterable[Ref]) -> nx.DiGraph:
    """A node for each link, which includes its joint, and for each of these parts.

    An edge runs from a link to each child and to each part that is mounted on it, and from a part
    to each part that acts on it or reads it.
    """
    import networkx as nx  # It is slow to import, and a check needs only the `outline`.

    graph = nx.DiGraph()
    for index, link in enumerate(mechanism.links):
        graph.add_node(Ref("joint", index), kind="link", type=link.type)
        if index:
            graph.add_edge(Ref("joint", link.parent), Ref("joint", index), role="carries")
    for ref in refs:
        part = mechanism[ref]
        graph.add_node(ref, kind=ref.kind, type=part.type)
        for mount in part.mounts:
            graph.add_edge(Ref("joint", mount.link), ref, role="mounts")
        for target in part.dependencies():
            if target in graph:
                graph.add_edge(target, ref, role="serves")
    return graph


def labelled(mechanism: Mechanism) -> nx.DiGraph:
    """The whole structure with its invariants, as text and numbers that GraphML can hold."""
    import networkx as nx

    graph = structure(mechanism, (ref for ref, _ in mechanism.all_parts() if ref.kind != "joint"))
    for ref, part in mechanism.all_parts():
        graph.nodes[ref].update(_steady_labels(part), name=part.name)
    for index, link in enumerate(mechanism.links):
        node = graph.nodes[Ref("joint", index)]
        node.update(name=link.name, joint=link.joint.name)
        if mechanism.has_inertia(index):
            node.update(_spread("moment", link.inertia.principal[0].tolist()))
            node.update(mass=_rounded(link.inertia.mass))
        if index and link.is_scalar and mechanism.links[link.parent].is_scalar:
            edge = graph.edges[Ref("joint", link.parent), Ref("joint", index)]
            edge.update(_between_axes(mechanism.links[link.parent], link))
    names = {ref: f"{kind}{ref.number}" for ref, kind in graph.nodes(data="kind")}
    return nx.relabel_nodes(graph, names)


def _steady_labels(part: Part) -> dict[str, str | float]:
    labels: dict[str, str | float] = {}
    for reading in part.readings():
        if reading.value is None or (part.turned and reading.declared.is_table):
            continue
        if reading.declared.rule is Rule.EXACT and not part.turned:
            labels[reading.label] = words_of(reading.value)
        else:
            labels |= _spread(reading.label, steady_numbers(part, reading))
    return labels


def _spread(label: str, numbers: Iterable[float]) -> dict[str, float]:
    rounded = list(map(_rounded, numbers))
    if len(rounded) == 1:
        return {label: rounded[0]}
    return {f"{label} {place}": number for place, number in enumerate(rounded, 1)}


def _rounded(number: float) -> float:
    return float(f"{number:.9g}")


def _between_axes(parent: Link, link: Link) -> dict[str, float]:
    labels = {"cosine": round(bend(parent, link), 9)}
    if parent.type == link.type == "hinge":
        seat = link.parent_from_link[:3, 3]
        normal = spatial.cross(parent.axis, link.parent_from_link[:3, :3] @ link.axis)
        if spatial.norm(normal) < _PARALLEL:
            distance = spatial.norm(spatial.cross(parent.axis, seat))
        else:
            distance = abs(float(seat @ normal)) / spatial.norm(normal)
        labels["distance"] = round(distance, 9)
    return labels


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
class Outline:
    """What the search and the canonical form read off a mechanism's graph.

    Attributes:
        local: Per link, the parts that involve no other link, each after those it refers to.
        spanning: The parts that involve several links, or none.
        colours: Per link, a label of its whole subtree. Equivalent subtrees have equal labels.
        sizes: Per link, the number of links in its subtree.
        uses: What each part serves and how much it may touch, which may be all that sets it apart.
    """

    local: list[list[Ref]]
    spanning: list[Ref]
    colours: list[int]
    sizes: list[int]
    uses: dict[Ref, str]


def outline(
    mechanism: Mechanism, refs: list[Ref], palette: Palette, weights: dict[float, int] | None = None
) -> Outline:
    """The outline with these parts. Those that share a palette can be compared.

    Args:
        weights: A number for each mass, if masses count.
    """
    count = len(mechanism.links)
    result = Outline([[] for _ in range(count)], [], [0] * count, [1] * count, {})
    involved = {Ref("joint", index): {index} for index in range(count)}
    marks: list[list[int]] = [[] for _ in range(count)]
    users: dict[Ref, list[str]] = {ref: [] for ref in refs}
    for ref in refs:
        part = mechanism[ref]
        links = {mount.link for mount in part.mounts}
        for target in involved.keys() & set(part.dependencies()):
            links |= involved[target]
            users.get(target, []).append(part.type)
        involved[ref] = links
        (result.local[min(links)] if len(links) == 1 else result.spanning).append(ref)
        if len(links) <= _MAX_MARKED_LINKS:
            for index in links:
                marks[index].append(palette[ref.kind, part.type])
    partners = None if mechanism.collides is None else mechanism.collides.sum(axis=1).tolist()
    for ref, words in users.items():
        if partners and ref.kind == "geom":
            words.append(str(partners[ref.number]))
        result.uses[ref] = " ".join(sorted(words))
    for index in reversed(range(count)):
        link, children = mechanism.links[index], mechanism.children[index]
        weight = weights[link.inertia.mass] if weights and link.moves else 0
        below = tuple(sorted(result.colours[child] for child in children))
        result.colours[index] = palette[link.type, weight, tuple(sorted(marks[index])), below]
        result.sizes[index] += sum(result.sizes[child] for child in children)
    return result
