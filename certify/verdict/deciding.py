"""From two loaded descriptions to a report: search, let the kernel judge, confirm or explain."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from certify.align import doubts, given
from certify.align.exact import exact
from certify.align.match import Match, match
from certify.align.problem import Problem
from certify.core.gauge.map import JointMap
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.judge import Judgement, judge
from certify.core.kernel.obligations import Finding
from certify.core.model.layers import LAYERS, Layer
from certify.core.model.mechanism import Mechanism
from certify.errors import CertifyError
from certify.formats.description import Description
from certify.formats.pairing import Loaded
from certify.report.model import Different, Equivalent, Report, Subject, Undecided
from certify.verdict import evidence
from certify.verdict.findings.conventions import changes
from certify.verdict.findings.notes import notes
from certify.verdict.findings.unknowns import why_unknowable
from certify.verdict.request import Request

#: JSON readers hold numbers as doubles, so a count of symmetries stops here.
_MOST_SYMMETRIES = 10**300


def decide(
    loaded: Loaded, request: Request, found: Match | None = None
) -> tuple[Report, Comparison]:
    """The verdict, and the correspondence behind it. `found` spares the search."""
    problem = problem_of(loaded, request)
    blocked = {**loaded.a.blocked, **loaded.b.blocked}
    for layer in blocked.keys() & set(problem.layers):
        raise blocked[layer]
    found = found or match(problem, loaded.comparable(x for x in LAYERS if x not in blocked))
    between = found.rearranged or problem
    judgement = judge(between.a, between.b, found.witness, problem.layers, request.tolerance)
    return _Verdict(loaded, request, problem, found, judgement).report(), judgement.pair


def problem_of(loaded: Loaded, request: Request) -> Problem:
    a, b = loaded.a.mechanism, loaded.b.mechanism
    if request.joints and request.matching == "names":
        raise CertifyError("Give a map or match by names, not both.")
    if request.matching == "names":
        fixed = given.by_names(a, b)
    else:
        entries = [
            (entry["a"], entry.get("b") or entry["a"], entry.get("sign"), _offset(entry))
            for entry in request.joints
        ]
        fixed = given.by_entries(a, b, entries, use_names=request.matching != "structure")
    return Problem(a, b, loaded.comparable(request.layers), request.tolerance, fixed)


def _offset(entry: dict[str, Any]) -> float | None:
    degrees = entry.get("offsetDegrees")
    return entry.get("offset") if degrees is None else math.radians(degrees)


class _Verdict:
    """Puts the kernel's judgement into words. Only a proof leads to `equivalent`."""

    def __init__(
        self, loaded: Loaded, request: Request, problem: Problem, found: Match, judgement: Judgement
    ) -> None:
        self.loaded, self.request, self.problem = loaded, request, problem
        self.found, self.judgement, self.pair = found, judgement, judgement.pair
        self.is_map = not any(failure.gap.quantity == "map" for failure in judgement.failures)
        self.gauge = judgement.gauge if not found.rearranged else None
        if self.gauge is None and self.is_map and not found.rearranged:
            self.gauge = evidence.partial_map(self.pair)
        own_notes = loaded.a.notes + loaded.b.notes
        if self.gauge:
            own_notes += tuple(notes(self.pair, loaded.a, loaded.b, self.gauge))
        self.common: dict[str, Any] = {
            "a": _subject(loaded.a),
            "b": _subject(loaded.b),
            "tolerance": request.tolerance,
            "base": request.base,
            "joints": joints_of(self.pair) if self.is_map else (),
            "symmetries": min(found.symmetries, _MOST_SYMMETRIES),
            "symmetries_complete": found.counted and found.symmetries <= _MOST_SYMMETRIES,
            "not_compared": loaded.not_compared,
            "assumptions": loaded.assumptions,
            "notes": tuple(dict.fromkeys(own_notes)),
        }
        if self.is_map:
            self.common["changes"] = tuple(changes(self.pair, self.common["joints"], self.gauge))

    def report(self) -> Report:
        found, judgement = self.found, self.judgement
        if not self.is_map:
            return self._undecided(f"the search returned no map: {judgement.failures[0].gap.a}")
        if judgement.proof and not found.rearranged:
            return self._confirmed()
        links = self.pair.a.links
        self.common["guesses"] = {links[a].joint.name: words for a, words in found.guesses.items()}
        if reason := self._objection_to_names():
            self.common |= {"joints": (), "guesses": {}, "changes": ()}
            return self._undecided(f"{reason}. Use --match auto to go by structure")
        unknowns = [why_unknowable(self.pair, failure) for failure in judgement.failures]
        failures = [f for f, why in zip(judgement.failures, unknowns, strict=True) if not why]
        has_extras = bool(found.rearranged and any(found.rearranged.extra))
        if failures and found.doubt:
            return self._undecided(found.doubt)
        if failures or has_extras:
            return self._different(failures)
        if reason := next(filter(None, unknowns), None) or evidence.unsupported(
            self.loaded, self.problem.layers
        ):
            return self._undecided(reason)
        how = found.rearranged and found.rearranged.how
        return self._undecided(
            f"{how}. But for that, nothing differs; a map of signs and offsets cannot certify it"
        )

    def _undecided(self, reason: str) -> Undecided:
        return Undecided(layers=self._by_layer("undecided"), reason=reason, **self.common)

    def _by_layer(self, verdict: str) -> dict[str, str]:
        compared = self.problem.layers
        return {str(x): verdict if x in compared else "not compared" for x in LAYERS}

    def _confirmed(self) -> Report:
        try:
            found = evidence.gathered(self.loaded, self.judgement, self.request.seed)
        except evidence.SimulationError as error:
            return self._undecided(f"every obligation holds, but MuJoCo cannot run it: {error}")
        if found.objections:
            reason = f"the checks disagree: every obligation holds, but {found.objections[0]}"
            return self._undecided(reason)
        return Equivalent(
            layers=self._by_layer("equivalent"),
            residuals={str(x): own.largest for x, own in self.judgement.residuals.items()},
            map=found.gauge,
            grade=found.grade,
            evidence=found.evidence,
            proof=self.judgement.proof,
            **self.common,
        )

    def _holds_by_structure(self) -> Comparison | None:
        """A map that holds but for what the user fixed."""
        attempt = (
            exact(replace(self.problem, given=given.Given())) if self.problem.given.binds else None
        )
        return attempt.pair if attempt and attempt.holds else None

    def _objection_to_names(self) -> str | None:
        """Names that pair nothing, or that hide a map which holds, show no difference."""
        if self.request.matching != "names":
            return None
        fixed = self.problem.given
        if fixed.binds and not fixed.partners:
            return "names do not settle the correspondence: no joint name is in both files"
        pair = self._holds_by_structure()
        for joint in joints_of(pair) if pair else ():
            if not fixed.allows(joint.a, joint.b):
                return f"names and structure disagree: A's {joint.a!r} is where B has {joint.b!r}"
        return None

    def _different(self, failures: list[Finding]) -> Different:
        from certify.verdict.findings import differences, extras, overview, sources

        rearranged, problem = self.found.rearranged, self.problem
        found = differences.causes(self.pair, failures, bool(self.loaded.unshared))
        found = sources.traced(found, self.loaded.a, self.loaded.b)
        if rearranged:
            misplaced = extras.misplaced(rearranged, problem.given)
            found = [*extras.findings(rearranged, problem.given), *found]
            self.common["joints"] += tuple(misplaced)
            self.common["guesses"] |= {joint.a: ("sign", "zero") for joint in misplaced}
            self.common["notes"] += extras.notes(rearranged)
        layers = {failure.gap.layer for failure in failures}
        if Layer.KINEMATICS in layers and not rearranged:
            found = [*differences.mirror_image(self.pair, problem.tolerance), *found]
        if self.request.joints and self._holds_by_structure():
            self.common["notes"] += (
                "the files are equivalent under another map than the given one",
            )
        example = None
        if self.gauge and self.request.counterexample:
            example = evidence.counterexample(self.loaded, self.pair, self.gauge, layers)
        return Different(
            layers=self._layers_of_different(failures),
            differences=tuple(found),
            counterexample=example,
            reason=self._why_no_map(),
            overview=overview.of(self.pair, problem.a, problem.b),
            **self.common,
        )

    def _layers_of_different(self, failures: list[Finding]) -> dict[str, str]:
        rearranged, judgement = self.found.rearranged, self.judgement
        is_whole = rearranged.whole if rearranged else self.gauge is not None
        verdicts = self._by_layer("equivalent" if is_whole else "undecided")
        open_ = {f.gap.layer for f in judgement.failures} | {u.layer for u in judgement.unsupported}
        differing = {failure.gap.layer for failure in failures}
        if rearranged:
            (differing if any(rearranged.extra) else open_).add(Layer.KINEMATICS)
        for layer in self.problem.layers:
            if layer in differing or layer in open_:
                verdicts[layer] = "different" if layer in differing else "undecided"
        return verdicts

    def _why_no_map(self) -> str:
        counts = [_joint_count(side) for side in (self.problem.a, self.problem.b)]
        if counts[0] != counts[1]:
            return f"A has {counts[0]} joints and B has {counts[1]}"
        among = " that keeps the given joints" if self.problem.given.binds else ""
        return doubts.why_no_map(self.problem) or f"every map{among} was tried, and none holds"


def _joint_count(mechanism: Mechanism) -> int:
    return sum(link.moves for link in mechanism.links)


def _subject(description: Description) -> Subject:
    read = description.files
    digests, absent = dict(read.digests), tuple(read.absent)
    return Subject(description.label, description.format.name, digests, absent, description.choices)


def joints_of(pair: Comparison) -> tuple[JointMap, ...]:
    joints = []
    for index, entry in sorted(pair.witness.links.items()):
        link, other = pair.a.links[index], pair.b.links[entry.b]
        if link.is_scalar and link.type == other.type:
            joints.append(
                JointMap(link.joint.name, other.joint.name, entry.sign, entry.offset + 0.0)
            )
    return tuple(joints)
