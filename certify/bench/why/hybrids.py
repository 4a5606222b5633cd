"""Build one robot with some of the other's values, by the edits that `sync` makes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import mujoco

from certify.align.match import match
from certify.bench.why.pieces import Letter, Mix, Piece, Suspect
from certify.bench.why.surplus import Surplus
from certify.bench.why.twins import twin
from certify.core.alignment import Alignment
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import Feature
from certify.edit import mending
from certify.edit.mending import Choice, Topic
from certify.formats.description import Description
from certify.formats.format import MJCF, Settings
from certify.formats.pairing import Loaded, paired
from certify.report.model import Report
from certify.transport.simulation import softness
from certify.transport.simulation.stage import Stage, staged
from certify.verdict.deciding import problem_of
from certify.verdict.request import Request


@dataclass(frozen=True, eq=False)
class Checked:
    """Two robots with their check. `a` and `b` are as read, and `loaded` as compared."""

    a: Description
    b: Description
    settings: Settings
    request: Request
    loaded: Loaded
    report: Report
    alignment: Alignment


@dataclass(frozen=True, eq=False)
class Variant:
    """A robot to run: one of the two, or a hybrid.

    Attributes:
        side: Whose names, signs and zeros it has.
        original: The file of that side.
        mix: The pieces in which it is like A.
        removed: What must still be taken out of its model.
        is_hybrid: False if its description is that of a file.
    """

    side: Letter
    description: Description
    original: Description
    mix: Mix
    removed: tuple[Surplus, ...] = ()
    is_hybrid: bool = False

    def staged(self, frees_base: bool) -> Stage:
        """It is supplied with what its file's format lacks."""
        as_file = replace(
            self.description,
            format=self.original.format,
            states_mounting=self.original.states_mounting,
        )
        return staged(as_file, frees_base)

    def strip(self, model: mujoco.MjModel) -> None:
        for surplus in self.removed:
            surplus.remove(model)
        if Feature.CONTACT_PARAMETERS not in self.original.format.features:
            softness.merge(model)


class Hybrids:
    """All are edits of one side, the `base`. With every piece swapped, it acts as the other.

    Attributes:
        everything: The mix that is like A in all.
    """

    def __init__(
        self,
        checked: Checked,
        base: Letter,
        everything: Mix,
        surpluses: Iterable[Surplus],
        is_whole: bool,
    ) -> None:
        self._checked, self.base, self.everything = checked, base, everything
        self._surpluses = [surplus for surplus in surpluses if surplus.side == base]
        loaded, settings = checked.loaded, checked.settings
        mirrored = replace(loaded, a=loaded.b, b=loaded.a)
        self._files = {
            "A": mending.whole(checked.a, mirrored, settings).description,
            "B": mending.whole(checked.b, loaded, settings).description,
        }
        self._twins = {
            side: twin(file, settings, is_whole)
            for side, file in self._files.items()
            if side == base or file.format == MJCF
        }
        if base == "B":
            self._source, self._loaded, self._alignment = checked.a, loaded, checked.alignment
            self._request = checked.request
        else:
            self._source, self._loaded = checked.b, mirrored
            self._alignment = checked.alignment.inverse()
            self._request = _mirrored(checked)
        self._fully_swapped: mending.Mended | None = None

    def original(self, side: Letter, removed: Iterable[Surplus] = ()) -> Variant:
        """Only MJCF has looks to be rid of. Another format's reader knows more than its twin."""
        mix, file = self.everything if side == "A" else frozenset(), self._files[side]
        description = self._twins[side] if file.format == MJCF else file
        return Variant(side, description, file, mix, tuple(removed))

    def of(self, mix: Mix) -> Variant:
        swapped = mix if self.base == "B" else self.everything - mix
        removed = [x for x in self._surpluses if x.suspect.pieces[0] in swapped]
        variant = replace(self.original(self.base, removed), mix=mix)
        if not any(piece.failures for piece in swapped):
            return variant
        mended = self._mended(swapped)
        if swapped == self.everything:
            self._fully_swapped = mended
        return replace(variant, description=mended.drafted.description, is_hybrid=True)

    def _mended(self, swapped: Iterable[Piece]) -> mending.Mended:
        failures = [failure for piece in swapped for failure in self._failures(piece)]
        return mending.mended(
            self._source,
            self._twins[self.base],
            self._alignment,
            Choice.of(self._alignment, failures),
            self._request,
            self._checked.settings,
            self._loaded,
        )

    def _failures(self, piece: Piece) -> list[Finding]:
        if self.base == "B":
            return list(piece.failures)
        return [Finding(failure.b, failure.a, failure.gap) for failure in piece.failures]

    def refusals(self, suspects: Iterable[Suspect]) -> dict[Suspect, str]:
        """Those that stay, in part or whole, when everything is swapped. Each has its reason."""
        mended = self._fully_swapped or self._mended(self.everything)
        if not mended.reasons:
            return {}
        # An edit that was refused at first may have been made in a later round.
        loaded = paired(self._source, mended.drafted.description, self._checked.settings)
        after = match(problem_of(loaded, self._request))
        left = mending.chosen(after, Choice(topics=mended.reasons), self._request.tolerance)
        topics = {Topic.of(after, failure) for failure in left}
        refused = {}
        for suspect in suspects:
            for failure in (x for piece in suspect.pieces for x in self._failures(piece)):
                topic = Topic.of(self._alignment, failure)
                if topic in topics and topic in mended.reasons:
                    refused[suspect] = mended.reasons[topic]
        return refused


def _mirrored(checked: Checked) -> Request:
    """The user's map leads from A to B. This one leads back."""
    given = {entry["a"] for entry in checked.request.joints}
    joints = [
        {"a": joint.b, "b": joint.a, "sign": joint.sign, "offset": -joint.sign * joint.offset}
        for joint in checked.alignment.joints
        if joint.a in given
    ]
    return replace(checked.request, joints=tuple(joints))
