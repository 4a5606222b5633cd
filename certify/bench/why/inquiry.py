"""`Inquiry`: two robots, their suspects, and the means to run any hybrid of them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from certify.bench.why import pieces
from certify.bench.why.answer import Scores, Untried
from certify.bench.why.experiment import Experiment
from certify.bench.why.hybrids import Checked, Hybrids, Variant
from certify.bench.why.pieces import Letter, Mix, Suspect, mix_of
from certify.bench.why.runs import Runs, Trial
from certify.bench.why.surplus import Surplus, extra_joints, split_links, unstated
from certify.core.model.layers import Layer
from certify.spatial import Array


class Inquiry:
    """With a policy the hybrids are edits of B, as `sync` makes them.

    Otherwise they are edits of A, so that a function which was written for A can take any of them.

    Attributes:
        suspects: Those that a hybrid can have from either side.
        beyond: What only the side that is not edited has. It is taken away from that side instead.
        untried: The differences that are neither.
    """

    def __init__(
        self, checked: Checked, experiment: Experiment, runs: Runs, settings: Sequence[Suspect] = ()
    ) -> None:
        self.checked, self.experiment, self.runs = checked, experiment, runs
        base: Letter = "B" if experiment.kind == "policy" else "A"
        self.other: Letter = "A" if base == "B" else "B"
        findings = list(pieces.of_findings(checked.report))
        found = list(extra_joints(checked.report, findings))
        if experiment.kind != "motion":  # That ranks findings, so both sides go without the rest.
            found += unstated(checked.loaded)
        found += split_links(checked.loaded, checked.alignment)
        self.beyond: list[Surplus] = [surplus for surplus in found if surplus.side != base]
        self.suspects = [*settings, *(x.suspect for x in found if x.side == base)]
        self.untried: list[Untried] = []
        for suspect in findings:
            if suspect.layer == Layer.SENSORS and experiment.kind != "function":
                self.untried.append(Untried(suspect, "a run reads no sensors"))
            elif any(piece.failures for piece in suspect.pieces):
                self.suspects.append(suspect)
            elif all(surplus.suspect is not suspect for surplus in found):
                self.untried.append(Untried(suspect, "a joint cannot be moved in the tree"))
        self.everything = mix_of(self.suspects)
        is_whole = experiment.kind == "function"
        self.hybrids = Hybrids(checked, base, self.everything, found, is_whole)

    def variant(self, side: Letter, removed: int = 0) -> Variant:
        """A or B itself. The other side may be without the first few of `beyond`."""
        return self.hybrids.original(side, self.beyond[:removed])

    def original(self, side: Letter, starts: int, removed: int = 0) -> Scores:
        if side != self.other:
            return self.mixed([self.everything if side == "A" else frozenset()], starts)[0]
        variant = self.variant(side, removed)
        return self.run((side, removed), partial(self.experiment.trial, variant), starts)

    def run(self, key: Hashable, make: Callable[[], Trial], starts: int) -> Scores:
        return Scores(tuple(self.runs.outcomes({key: make}, starts)[key]))

    def mixed(self, mixes: Sequence[Mix], starts: int) -> list[Scores]:
        outcomes = self.runs.outcomes({mix: partial(self._trial, mix) for mix in mixes}, starts)
        return [Scores(tuple(outcomes[mix])) for mix in mixes]

    def values(self, mixes: Sequence[Mix], starts: int) -> list[Array]:
        return [scores.values for scores in self.mixed(mixes, starts)]

    def _trial(self, mix: Mix) -> Trial:
        return self.experiment.trial(self.hybrids.of(mix))

    def all_suspects(self) -> list[Suspect]:
        """Those that are tried, with findings in their order."""
        tried = [*self.suspects, *(surplus.suspect for surplus in self.beyond)]
        return sorted(tried, key=lambda suspect: (suspect.finding is None, suspect.finding or 0))

    def not_swapped(self) -> tuple[Untried, ...]:
        refused = self.hybrids.refusals(self.suspects)
        return (*(Untried(*entry) for entry in refused.items()), *self.untried)
