"""`Transport`: observations from B to A, and actions from A to B."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from certify import files
from certify.errors import CertifyError
from certify.files import Json, PathLike
from certify.spatial import Array
from certify.transport.layout import Change, Layout
from certify.transport.source import AnyMap, source_of, with_defaults
from certify.transport.terms import JointPositions, JointVelocities, Term, joined

FORMAT = "certify.transport/1"

Joints = Sequence[str] | None


class Transport:
    """Carries a policy for A over to B.

    Arrays may be batched. Those of NumPy, PyTorch and JAX keep their type, device and gradients. A
    joint that only one robot has holds its default.

    Args:
        certified: A valid certificate's `Verification`, an `Equivalent` report, a `GaugeMap`, what
            `certify.map` returns, a `Symmetry`, or the path of a saved map.
        observation: The terms of the policy's observation, in order.
        action: The terms of its action.
        defaults: Positions for joints that only one robot has, in place of those in its file.
    """

    def __init__(
        self,
        certified: AnyMap,
        observation: Sequence[Term] = (),
        action: Sequence[Term] = (),
        *,
        defaults: Mapping[str, float] | None = None,
    ) -> None:
        self._source = with_defaults(source_of(certified), defaults or {})
        self.map: Any = self._source.map
        actions = joined(action, self._source, None)
        observations = joined(observation, self._source, actions)
        self._layouts = {"observation": observations.inverse(), "action": actions}
        self._changes = {
            name: Change(layout, f"{name} entries") for name, layout in self._layouts.items()
        }

    def observation(self, of_b: Any) -> Any:
        """What the policy would have seen on A."""
        return self._changes["observation"](of_b)

    def action(self, of_a: Any) -> Any:
        """What B must be given to do what the policy asks of A."""
        return self._changes["action"](of_a)

    def pose(self, of_a: Any, joints: Joints = None) -> Any:
        """Hinge and slide positions of A, such as a default pose, as those of B. Not for gains."""
        return Change(JointPositions(joints).layout(self._source, None), "joint positions")(of_a)

    def gains(self, of_a: Any, joints: Joints = None, *, extra: float | None = None) -> Any:
        """Stiffnesses, dampings, or limits on effort or speed. They move, and keep their signs.

        Args:
            extra: The value for each joint that only B has.
        """
        layout = JointVelocities(joints).layout(self._source, None)
        if layout.only_b and extra is None:
            raise CertifyError(
                f"B has {len(layout.only_b)} more joints. Give their value as extra=."
            )
        blocks = [replace(block, matrix=np.abs(block.matrix)) for block in layout.blocks]
        filled = dict.fromkeys(layout.only_b, extra or 0.0)
        return Change(Layout(blocks, layout.only_a, filled), "joint values")(of_a)

    def scales(self, of_a: Any, joints: Joints = None) -> Any:
        """The factors of an action. The action carries the signs, and extra joints get zero."""
        return self.gains(of_a, joints, extra=0.0)

    def limits(self, low: ArrayLike, high: ArrayLike, joints: Joints = None) -> tuple[Array, Array]:
        """Position limits. A reversed joint's trade places, and extra joints are unlimited."""
        ends = np.array([low, high], dtype=float)
        change = Change(JointPositions(joints).layout(self._source, None), "limits")
        is_shared = change.weight[:, 0] != 0
        with np.errstate(invalid="ignore"):
            images = np.sort(change(ends), axis=0)
        return np.where(is_shared, images[0], -np.inf), np.where(is_shared, images[1], np.inf)

    def wrap(self, policy: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """The policy as one for B."""
        return lambda observation: self.action(policy(self.observation(observation)))

    def arrays(self) -> Json:
        """For code in other languages: out[i] = sign[i] * in[index[i]] + offset[i], each way.

        An entry that holds a default has the sign 0.
        """
        document: Json = {"format": FORMAT}
        for name, change in self._changes.items():
            whole, rows = np.rint(change.weight), np.arange(len(change.offset))
            if np.abs(change.weight - whole).max(initial=0.0) > 1e-12 or change.gated.any():
                raise CertifyError(
                    f"The {name} has a vector that this map rotates, which signs and offsets"
                    " cannot express."
                )
            document[name] = {
                "index": change.index[rows, np.abs(whole).argmax(axis=1)].tolist(),
                "sign": whole.sum(axis=1).astype(int).tolist(),
                "offset": change.offset.tolist(),
            }
        return document

    def export(self, path: PathLike) -> None:
        """Write `arrays` as JSON."""
        files.write_json(path, self.arrays())


def change_of(transport: Transport, direction: str, backwards: bool = False) -> Change:
    """The change of the `observation` or of the `action`, for the package's own use."""
    layout = transport._layouts[direction]
    return Change(layout.inverse() if backwards else layout, f"{direction} entries")
