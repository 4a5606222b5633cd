"""The few frames that are worth trying for each link of a rough pairing.

A link's frame may follow from what is fixed on the link, from a child's frame or from the parent's.
An edit spoils some of these, and seldom all.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from certify import spatial
from certify.align import story
from certify.align.counterparts import CLOSED, Counterparts
from certify.align.pairings import Pairing
from certify.align.registration import Evidence, Registration, distinct
from certify.align.rough import RoughSearch
from certify.spatial import EYE3, EYE4, Array

#: How many frames each sort of evidence may propose, and how far apart those are.
_PROPOSED, _APART = 2, 0.3

#: How many of a link's frames are handed up to its parent, and from how many children.
_HANDED_UP, _MAX_CHILDREN = 3, 6

#: A link keeps this many of the frames that do not follow from its parent's.
_MAX_FROM_BELOW = 12

#: Frames that follow from a child lead, for they close its joint: the first and the last by this.
_FROM_A_CHILD = (0.3, 0.05)

#: Frames that agree to this many decimals are one.
_DECIMALS = 6


class Scores(NamedTuple):
    """What each of some frames adds to a story by itself.

    Attributes:
        content: For the body and the shapes.
        outlook: An estimate for the joints of the children.
    """

    content: Array
    outlook: Array


class Candidates:
    """Proposes the frames of every link. `from_above` adds those that follow from the parent's."""

    def __init__(self, rough: RoughSearch, pairing: Pairing) -> None:
        self.rough, self.problem, self.pairing = rough, rough.problem, pairing
        partners = pairing.partners
        self.links = [Counterparts(self.problem, a, partners[a]) for a in range(len(partners))]
        self._from_below: dict[int, Array] = {}
        for link in reversed(self.links):
            self._from_below[link.a] = self._best_from_below(link)

    def from_above(self, link: Counterparts, above: Array) -> Array:
        """All the frames of a link, given the best of its parent's, the best first."""
        below = self._from_below[link.a]
        if link.a == 0:
            return _unique(np.concatenate([EYE4[None], below]))
        written = link.as_written(above)
        handed = []
        for parent_frame, frame, lean in zip(above, written, link.leans(written), strict=True):
            for sign in link.signs(lean):
                offsets = list(dict.fromkeys(link.plain_offsets(sign)))
                if link.type == "slide":  # Let it take up the shift along its axis.
                    offsets.append(link.seating(parent_frame).offset_of(below[0], sign))
                handed += [spatial.inverse(link.motion(sign, x)) @ frame for x in offsets]
        stated = _unique(np.array(handed))
        aligned = _aligned(link, stated)
        frames = [aligned, stated, below]
        if link.type == "hinge":
            frames += _mixed(aligned, below[0])
        elif link.type != "mixed":
            frames.append(_centred(link, aligned))
        return _unique(np.concatenate(frames))

    def scores(self, link: Counterparts, frames: Array) -> Scores:
        registration = self._registration(link, 1)
        distances = registration.distances(frames)
        content = link.body_edits(frames) + link.shapes_edits(registration, distances)
        kinematic = distances[:, registration.evidence == Evidence.KINEMATICS]
        is_open = kinematic[:, np.isfinite(kinematic[0])] > CLOSED * link.tolerance
        outlook = registration.misfit(distances, Evidence.KINEMATICS, Evidence.HINT)
        if is_open.size:
            children = len(self.problem.a.children[link.a])
            outlook += story.JOINT * (is_open.any(axis=1) + children * is_open.mean(axis=1)) / 2
        return Scores(content, outlook)

    def _registration(self, link: Counterparts, sign: int) -> Registration:
        return self.rough.registration(link.a, link.b, sign, with_parts=True)

    def _best_from_below(self, link: Counterparts) -> Array:
        """The frames that follow from the link itself and from its children, the best first."""
        from_children = self._from_children(link)
        frames = _unique(np.array([*from_children, *self.pairing.frames[link.a]]))
        if link.type not in ("mixed", "mocap"):
            frames = self._with_proposals(link, frames)
        if len(frames) == 1:
            return frames
        content, outlook = self.scores(link, frames)
        lengths = content + outlook + self._axis_edits(link, frames)
        lengths[: len(from_children)] -= np.linspace(*_FROM_A_CHILD, len(from_children))
        return frames[np.argsort(lengths.round(6), kind="stable")[:_MAX_FROM_BELOW]]

    def _axis_edits(self, link: Counterparts, frames: Array) -> Array:
        """Nothing for a link without a body: only its parent can tell whether its axis is off."""
        if link.a == 0 or not link.link_a.inertia.mass:
            return np.zeros(len(frames))
        gaps = link.axis_gaps(frames, np.where(link.leans(frames) < 0, -1, 1))
        return story.edits(gaps, link.tolerance, story.JOINT)

    def _from_children(self, link: Counterparts) -> Array:
        """The frames that follow from the children's; those from their best frames first."""
        children = self.problem.a.children[link.a][:_MAX_CHILDREN]
        found: list[Array] = []
        for rank, child in itertools.product(range(_HANDED_UP), children):
            if rank < len(self._from_below[child]):
                found += self._handed_up(self.links[child], self._from_below[child][rank])
        stated = _unique(np.reshape(found, (-1, 4, 4)))
        aligned = _aligned(link, stated)
        return _unique(np.concatenate([aligned[:1], stated[:1], aligned, stated]))

    def _handed_up(self, child: Counterparts, frame: Array) -> Iterator[Array]:
        """The parent's frames for one of a child's, with its offset as pinned or as stated."""
        for sign in child.signs(child.leans(frame[None])[0]):
            offsets = list(dict.fromkeys(reversed(child.plain_offsets(sign))))
            if child.type == "slide" or (child.is_scalar and not child.is_pinned):
                # Let the joint take up what it can, so that the parent stays about where it was.
                above = self.pairing.frames[child.link_a.parent][0]
                offsets.insert(0, child.seating(above).offset_of(frame, sign))
            for offset in offsets:
                yield child.parent_frames(frame, sign, offset)

    def _with_proposals(self, link: Counterparts, frames: Array) -> Array:
        """Unless one of these frames fits in full, add those that the landmarks suggest."""
        if self._any_fits(link, frames):
            return frames
        guesses = np.array(self.pairing.frames[link.a])
        signs = np.where(link.leans(guesses) < 0, -1, 1)
        found = [frames]
        if link.a == 0:  # A frame from a child may be right but for the floor's height.
            levelled = map(self._registration(link, 1).levelled, frames[: 2 * _HANDED_UP])
            found += [shifted[:1] for shifted in levelled]
        for sign in dict.fromkeys(signs.tolist()):
            registration = self._registration(link, sign)
            aligned = _aligned(link, guesses[signs == sign][:_PROPOSED])
            proposals = [] if link.type == "slide" else [registration.proposals(aligned[0])]
            if link.type != "hinge":
                nearly = [*aligned, frames[np.add(*self.scores(link, frames)).argmin()]]
                proposals += [registration.proposals(guess, follow=True) for guess in nearly]
                proposals += [registration.levelled(guess) for guess in nearly]
            found.append(self._closing(link, np.concatenate(proposals)))
        frames = np.concatenate(found)
        has_one_body = link.is_weighed and link.moments_gap < link.tolerance
        if has_one_body and link.type != "free" and link.body_edits(frames).min() > story.DERIVED:
            # The joint may be what was edited, so let the body alone place the frame.
            proposals_of_body = self._registration(link, 1).unjointed().proposals(guesses[0])
            frames = np.concatenate([frames, self._closing(link, proposals_of_body)])
        return _unique(frames)

    def _any_fits(self, link: Counterparts, frames: Array) -> bool:
        """Whether a frame carries across every landmark that has a like."""
        registration = self._registration(link, 1)
        distances = registration.distances(frames)
        counts = np.isfinite(distances[0]) & (registration.evidence != Evidence.HINT)
        return bool((distances[:, counts] < link.tolerance / 2).all(axis=1).any())

    def _closing(self, link: Counterparts, frames: Array) -> Array:
        """The frames that fit the best: in all, for the children alone, and for the content."""
        content, outlook = self.scores(link, frames)
        plainness = np.abs(frames - EYE4).sum(axis=(1, 2))
        chosen: list[int] = []
        for lengths in (content + outlook, outlook, content):
            order = np.lexsort([plainness, (content + outlook).round(4), lengths.round(2)])
            order = order[lengths[order] < lengths[order[0]] + story.CLOSE]
            chosen += distinct(frames, order, link.length, _APART, _PROPOSED)
        return frames[list(dict.fromkeys(chosen))]


def _unique(frames: Array) -> Array:
    """The first of each set of equal frames, in their order."""
    firsts: dict[bytes, int] = {}
    for number, rounded in enumerate(frames.round(_DECIMALS) + 0.0):
        firsts.setdefault(rounded.tobytes(), number)
    return frames[list(firsts.values())]


def _aligned(link: Counterparts, frames: Array) -> Array:
    """The nearest frames that carry A's axis onto B's, and A's anchor onto B's axis."""
    aligned, axis = frames.copy(), link.link_b.axis
    if link.is_scalar:
        for frame, lean in zip(aligned, link.leans(frames).tolist(), strict=True):
            if abs(lean) < 1 - 1e-14:
                carried = frame[:3, :3] @ link.link_a.axis
                turn = spatial.rotation_between(carried, -axis if lean < 0 else axis)
                frame[:3, :3] = turn @ frame[:3, :3]
    if link.type in ("hinge", "ball"):
        aligned[:, :3, 3] = (frames[:, :3, 3] @ axis)[:, None] * axis
    return aligned


def _mixed(frames: Array, other: Array) -> list[Array]:
    """The turns of these frames with the shift of another, and its turn with the first's shift.

    A joint that moved along its axis spoils only a shift, and so does a centre of mass.
    """
    shifted, turned = frames.copy(), other.copy()
    shifted[:, :3, 3], turned[:3, 3] = other[:3, 3], frames[0, :3, 3]
    return [shifted, turned[None]]


def _centred(link: Counterparts, frames: Array) -> Array:
    """The same turns, shifted so that the centres of mass meet. A free link may keep its frame."""
    inertia_a, inertia_b = link.link_a.inertia, link.link_b.inertia
    centred = frames.copy() if inertia_a.mass and inertia_b.mass else frames[:0]
    centred[:, :3, 3] = inertia_b.com - centred[:, :3, :3] @ inertia_a.com
    if link.type in ("free", "ball"):
        return np.concatenate([centred, spatial.pose(EYE3)[None]])
    return centred
