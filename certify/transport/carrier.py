"""`Transport`: observations from B to A, and actions from A to B."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from certify import files
from certify.api.verification import Verification
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.gauge.map import Block, GaugeMap
from certify.report.model import Equivalent, Report
from certify.spatial import Array
from certify.transport.terms import JointPositions, Term, joined

FORMAT = "certify.transport/1"


class Transport:
    """Carries a policy for A over to B. Arrays may be batched; their type of float is kept.

    Args:
        certified: What `certify.verify` returned for a valid certificate, or an `Equivalent`
            report.
        observation: The terms of the policy's observation, in order.
        action: The terms of its action.
    """

    def __init__(
        self, certified: Verification | Report, observation: Sequence[Term], action: Sequence[Term]
    ) -> None:
        if not isinstance(certified, Verification | Equivalent):
            raise CertifyError("Transport needs a verified certificate or an `equivalent` report.")
        self.map = gauge = certified.map
        actions = joined(action, gauge, [])
        self._maps = {
            "observation": (
                _over("observation entries", joined(observation, gauge, actions)).inverse()
            ),
            "action": _over("action entries", actions),
        }

    def observation(self, of_b: ArrayLike) -> Array:
        """What the policy would have seen on A."""
        return _applied(self._maps["observation"], of_b)

    def action(self, of_a: ArrayLike) -> Array:
        """What B must be given to do what the policy asks of A."""
        return _applied(self._maps["action"], of_a)

    def pose(self, of_a: ArrayLike, joints: Sequence[str] | None = None) -> Array:
        """Hinge and slide positions of A, such as a default pose, as those of B."""
        return _applied(_over("joint positions", JointPositions(joints).blocks(self.map, [])), of_a)

    def wrap(self, policy: Callable[[Array], ArrayLike]) -> Callable[[ArrayLike], Array]:
        """The policy as one for B."""
        return lambda observation: self.action(policy(self.observation(observation)))

    def arrays(self) -> Json:
        """For code in other languages: out[i] = sign[i] * in[index[i]] + offset[i], for each
        direction.
        """
        document: Json = {"format": FORMAT}
        for name, gauge in self._maps.items():
            blocks = gauge.blocks[_array(gauge)]
            size = sum(len(block.offset) for block in blocks)
            plain: dict[str, list[Any]] = {key: [0] * size for key in ("index", "sign", "offset")}
            for block in blocks:
                whole = np.rint(block.matrix)
                if np.abs(block.matrix - whole).max() > 1e-12 or (
                    block.unless_zero and block.offset.any()
                ):
                    raise CertifyError(
                        f"The {name} has a vector that this map rotates, which signs and offsets"
                        " cannot express."
                    )
                plain["index"][block.in_b] = (block.start_a + np.abs(whole).argmax(axis=1)).tolist()
                plain["sign"][block.in_b] = whole.sum(axis=1).astype(int).tolist()
                plain["offset"][block.in_b] = block.offset.tolist()
            document[name] = plain
        return document

    def export(self, path: PathLike) -> None:
        """Write `arrays` as JSON."""
        files.write_json(path, self.arrays())


def _over(array: str, blocks: list[Block]) -> GaugeMap:
    return GaugeMap({"positions": (), array: tuple(blocks)}, np.eye(4))


def _array(gauge: GaugeMap) -> str:
    return list(gauge.blocks)[-1]


def _applied(gauge: GaugeMap, values: ArrayLike) -> Array:
    type_ = np.result_type(np.asarray(values), np.float32)
    return gauge.apply(_array(gauge), values).astype(type_, copy=False)
