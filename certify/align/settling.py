"""Given which links correspond, choose every frame, sign and offset so that the story is shortest.

A link's edits depend only on its frame and its parent's. So the best choice for the whole tree is
found in one pass from the leaves to the root.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from certify.align import story
from certify.align.candidates import Candidates
from certify.align.counterparts import Counterparts, JointTable
from certify.align.story import Conventions
from certify.core.gauge.witness import Witness
from certify.spatial import EYE4, Array

#: How many of a link's frames are handed down to its children, and how much longer than the best
#: their stories may be so far.
_HANDED_DOWN, _WITHIN = 5, 4.0

#: Offsets that differ by more than this many radians or lengths are other zeros.
_OTHER_ZERO = 0.05

#: Stories that differ by less than this are equally long. The earlier frame then wins.
_DECIMALS = 6


class Settled(NamedTuple):
    """The links' map with the shortest story.

    Attributes:
        length: An estimate of that story's length. It leaves out most parts.
        prices: What a changed convention counts for, between these two files.
        contested: For some links of A, which of `sign` and `zero` a close story has otherwise.
    """

    witness: Witness
    length: float
    prices: Conventions
    contested: dict[int, set[str]]


@dataclass(eq=False)
class _Options:
    """The frames of one link, each with a sign.

    Attributes:
        edits: What the link's content adds to a story.
        so_far: The shortest story from the root down to each frame.
        followed: The frames that are handed down, the best first.
    """

    link: Counterparts
    frames: Array
    signs: Array
    edits: Array
    moves_frame: Array
    joint: JointTable
    so_far: Array
    followed: Array

    def table(self, prices: Conventions) -> Array:
        """By the parent's frame, the link's frame and the offset: all that the link adds."""
        by_frame = self.edits + prices.signs * (self.signs < 0) + prices.frames * self.moves_frame
        table: Array = self.joint.edits + prices.zeros * self.joint.moves_zero + by_frame[:, None]
        return table


class _Choice(NamedTuple):
    """Indices into a link's table."""

    parent_frame: int
    frame: int
    offset: int


def settled(candidates: Candidates) -> Settled:
    """First take the files to keep their conventions. Where they turn out not to, choose again."""
    options: list[_Options] = []
    for link in candidates.links:
        above = options[link.link_a.parent] if link.a else None
        options.append(_options_of(candidates, link, above))
    joints = sum(link.is_scalar for link in candidates.links)
    solution = _Solution(options, story.KEPT)
    prices = story.prices_for(solution.changes(), joints)
    if prices != story.KEPT:
        solution = _Solution(options, prices)
    fixed_edits = sum(link.fixed_edits for link in candidates.links)
    freely = _Solution(options, story.SCRAMBLED)
    if freely.length + fixed_edits < story.CLOSE <= solution.length:
        # No fault is worth telling where conventions alone might carry A onto B.
        return Settled(freely.witness(), freely.length + fixed_edits, prices, {})
    return Settled(solution.witness(), solution.length + fixed_edits, prices, solution.contested())


def _options_of(candidates: Candidates, link: Counterparts, above: _Options | None) -> _Options:
    parent_frames = above.frames if above else EYE4[None]
    proposed = candidates.from_above(
        link, parent_frames[above.followed] if above else parent_frames
    )
    leans = link.leans(proposed).tolist()
    signed = [(number, sign) for number, lean in enumerate(leans) for sign in link.signs(lean)]
    numbers, signs = np.array(signed).T
    frames = proposed[numbers]
    content, outlook = candidates.scores(link, frames)
    joint = link.joint_table(parent_frames, frames, signs)

    before = above.so_far if above else np.zeros(1)
    so_far = content + (before[:, None] + joint.edits.min(axis=2)).min(axis=0)
    moves_frame = link.moves_frame(frames)
    promise = so_far + outlook + story.SCRAMBLED.frames * moves_frame
    order = np.argsort(promise.round(_DECIMALS), kind="stable")
    followed = order[promise[order] < promise[order[0]] + _WITHIN][:_HANDED_DOWN]
    # The frames as written are always followed: their story may turn out to be the shortest.
    written = order[moves_frame[order] == 0][:1]
    followed = np.array(list(dict.fromkeys([*followed, *written])))
    return _Options(link, frames, signs, content, moves_frame, joint, so_far, followed)


class _Solution:
    """The shortest story at some prices, with that of each other choice for any one link."""

    def __init__(self, options: list[_Options], prices: Conventions) -> None:
        self.options = options
        self.parents = [option.link.link_a.parent for option in options]
        # Each table comes to include the best of the link's subtree.
        self.tables = [option.table(prices) for option in options]
        for index in reversed(range(1, len(options))):
            self.tables[self.parents[index]] += self.tables[index].min(axis=(1, 2))[:, None]
        self.length = float(self.tables[0].min())
        self.choices: list[_Choice] = []
        for index, table in enumerate(self.tables):
            row = self.choices[self.parents[index]].frame if index else 0
            frame, offset = divmod(int(table[row].round(_DECIMALS).argmin()), table.shape[2])
            self.choices.append(_Choice(row, frame, offset))

    def changes(self) -> Conventions:
        chosen = list(zip(self.options, self.choices, strict=True))
        return Conventions(
            sum(option.signs[choice.frame] < 0 for option, choice in chosen),
            sum(option.joint.moves_zero[choice] for option, choice in chosen),
            sum(min(option.moves_frame[choice.frame], 1) for option, choice in chosen),
        )

    def witness(self) -> Witness:
        witness = Witness()
        for option, choice in zip(self.options, self.choices, strict=True):
            frame, sign = option.frames[choice.frame], int(option.signs[choice.frame])
            offset = float(option.joint.offsets[choice])
            witness.links[option.link.a] = option.link.entry(frame, sign, offset)
        return witness

    def contested(self) -> dict[int, set[str]]:
        """The signs and zeros that some close story has otherwise."""
        found: dict[int, set[str]] = {}
        by_frame: list[Array] = []
        for index, (option, choice) in enumerate(zip(self.options, self.choices, strict=True)):
            whole = self.tables[index]
            if index:
                elsewhere = by_frame[self.parents[index]] - whole.min(axis=(1, 2))
                whole = whole + elsewhere[:, None, None]
            by_frame.append(whole.min(axis=(0, 2)))
            if not option.link.is_scalar:
                continue
            is_close = whole < self.length + story.CLOSE
            is_reversed = (option.signs != option.signs[choice.frame])[:, None]
            away = np.abs(option.joint.offsets - option.joint.offsets[choice])
            if (is_close & is_reversed).any():
                found.setdefault(index, set()).add("sign")
            if (is_close & ~is_reversed & (away > _OTHER_ZERO * option.link.unit)).any():
                found.setdefault(index, set()).add("zero")
        return found
