"""Obligations on coefficients that mix the conventions of several parts."""

from __future__ import annotations

import math

import numpy as np

from certify import spatial
from certify.gauge import derive
from certify.gauge.laws import affine_law, coupling_law
from certify.mechanism.model import Part, Ref
from certify.verify.comparison import Comparison, Gap, Gaps, relative


def law_gaps(pair: Comparison, ref: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    """The gaps in one quantity whose rule is `law`. Both parts have it."""
    return _LAWS[quantity](pair, ref, part, other, quantity)


def _rest_pose(pair: Comparison, ref: Ref, part: Part, _: Part, quantity: str) -> Gaps:
    """A spring or a limit on a ball or free joint is centred on the pose as written."""
    index = ref[1] if ref[0] == "joint" else part.refs[0][1]
    link, entry = pair.a.links[index], pair.witness.links[index]
    own = pair.witness.links[link.parent].b_from_a @ link.parent_from_link
    theirs = pair.b.links[entry.b].parent_from_link @ entry.b_from_a
    apart = own - theirs
    shift = spatial.norm(apart[:3, 3]) / pair.length(index) if link.type == "free" else 0.0
    size = max(spatial.norm(apart[:3, :3]) / math.sqrt(2), shift)
    poses = (np.concatenate([p[:3, 3], spatial.quaternion_of(p[:3, :3])]) for p in (own, theirs))
    yield Gap(part.values[quantity].layer, quantity, size, next(poses), next(poses), "", True)


def _coefficients(pair: Comparison, ref: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    sign = pair.witness.parts[ref].sign
    own = {
        pair.witness.image(joint): sign * pair.witness.links[joint[1]].sign * weight
        for joint, weight in zip(part.refs, part.numbers(quantity), strict=True)
    }
    mapped, theirs = [own[joint] for joint in other.refs], other.numbers(quantity)
    yield Gap(part.layer, quantity, max(map(relative, mapped, theirs)), mapped, theirs)


def _gear(pair: Comparison, ref: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    sign = pair.witness.parts[ref].sign * pair.witness.coordinate(pair.a, pair.b, part.refs[0])[0]
    own, theirs = sign * part.numbers(quantity)[0], other.numbers(quantity)[0]
    yield Gap(part.layer, quantity, relative(own, theirs), own, theirs)


def _force(pair: Comparison, ref: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    entry = pair.witness.parts[ref]
    length = pair.witness.coordinate(pair.a, pair.b, ref)
    laws = affine_law(part.numbers("gain"), part.numbers("bias"), length, entry[2:4])
    own, theirs = laws[quantity == "bias"], other.numbers(quantity)
    # A constant term is a position in disguise, so its scale is what the slope gives over a span.
    floors = [abs(own[1]) * pair.span(ref), 0.0, 0.0]
    if quantity == "bias":
        floors = [
            f + abs(g * entry.control_offset) * 1e-6 for f, g in zip(floors, laws[0], strict=True)
        ]
    constant, *slopes = map(relative, own, theirs, floors)
    yield Gap(part.layer, quantity, constant, own, theirs, "", bool(floors[0]))
    yield Gap(part.layer, quantity, max(slopes), own, theirs)


def _coupling(pair: Comparison, _: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    y, x = ([pair.witness.coordinate(pair.a, pair.b, r) for r in part.refs] + [(1, 0.0)])[:2]
    *theirs, about = other.numbers(quantity)
    own = coupling_law(part.numbers(quantity), y, x, about)
    reach = pair.span(part.refs[-1])
    # Shifting a polynomial mixes each term into the lower ones, and its rounding with it.
    floors = [sum(abs(theirs[n]) * reach ** (n - k) for n in range(k + 1, 5)) for k in range(5)]
    constant = abs(own[0] - theirs[0]) / (floors[0] + pair.span(part.refs[0]))
    higher = max(map(relative, own[1:], theirs[1:], floors[1:]))
    yield Gap(part.layer, quantity, max(constant, higher), own, theirs, "", True)
    if degree := max(
        k for k in range(5) if own[k] or theirs[k] or not k
    ):  # No offset mends this term.
        yield Gap(part.layer, quantity, relative(own[degree], theirs[degree]), own, theirs)


def _weld(pair: Comparison, _: Ref, part: Part, other: Part, quantity: str) -> Gaps:
    entries = [pair.witness.links.get(mount.link) for mount in part.mounts]
    first, second = (spatial.EYE3 if e is None else e.b_from_a[:3, :3] for e in entries)
    own = first @ np.reshape(part.numbers(quantity), (3, 3)) @ second.T
    theirs = np.reshape(other.numbers(quantity), (3, 3))
    ends = spatial.quaternion_of(own), spatial.quaternion_of(theirs)
    yield Gap(part.layer, quantity, spatial.norm(own - theirs) / math.sqrt(2), *ends, "", True)


def input_gaps(pair: Comparison, ref: Ref, part: Part) -> Gaps:
    """An actuator that is not affine leaves its input less freedom, or none."""
    entry, model = pair.witness.parts[ref], part.values["model"].data
    if model != "affine":
        sign, offset = pair.witness.coordinate(pair.a, pair.b, ref) if model == "pid" else (1, 0.0)
        size = abs(entry.control_offset - offset) / pair.span(ref)
        size = size if entry.sign == entry.control_sign == sign else math.inf
        yield Gap(part.layer, "input convention", size, entry[2:4], (sign, offset))


def cutoff_gaps(pair: Comparison, ref: Ref, part: Part) -> Gaps:
    """A sensor clips each output about zero, so its zero and its axes are no convention."""
    if cutoff := max(part.numbers("cutoff"), default=0.0):
        for word, (matrix, offset) in derive.readout(pair.a, pair.b, pair.witness, ref):
            if "quaternion" not in word:
                size = max(spatial.norm(offset) / cutoff, spatial.norm(matrix - np.rint(matrix)))
                yield Gap(part.layer, "zero of the cutoff", size, offset, 0 * offset, "", True)


_LAWS = {
    "rest pose": _rest_pose,
    "limit centre": _rest_pose,
    "coefficients": _coefficients,
    "gear": _gear,
    "gain": _force,
    "bias": _force,
    "coupling": _coupling,
    "relative orientation": _weld,
}
