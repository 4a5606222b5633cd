"""`certify.graph`: a robot as a networkx graph."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Unpack

import networkx as nx

from certify import files, outputs
from certify.core.model.graph import labelled
from certify.files import PathLike
from certify.formats.format import Reading, Settings
from certify.formats.load import load


def graph(
    path: PathLike,
    *,
    packages: Mapping[str, PathLike] | None = None,
    graphml: PathLike | None = None,
    **reading: Unpack[Reading],
) -> nx.DiGraph:
    """The canonical graph of a description. Equivalent files give isomorphic graphs.

    There is a node for each rigid link, which includes the joint that carries it, and one for each
    other part. Besides `name` and `joint`, its attributes are those that no convention changes:
    `kind`, `type`, `mass`, the principal moments, the width of the `range`, `damping` and so on.
    An edge's `role` is `carries` (link to child), `mounts` (link to part) or `serves` (a part to
    one that acts on it or reads it).

    Args:
        packages, reading: As in `check`.
        graphml: Also write the graph to this file.
    """
    with outputs.guard(graph=graphml):
        result = labelled(load(path, Settings(packages or {}, **reading)).mechanism)
        if graphml is not None:
            files.write_atomically(graphml, "\n".join(nx.generate_graphml(result)) + "\n")
    return result
