"""The three verdicts, each with its evidence."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from certify.errors import CertifyError
from certify.files import Json
from certify.numerals import flattened
from certify.report.findings import grouped

if TYPE_CHECKING:
    from certify.core.alignment import Alignment
    from certify.core.gauge.map import GaugeMap, JointMap
    from certify.core.kernel.judge import Proof
    from certify.core.kernel.obligations import Finding

FORMAT = "certify.report/1"

#: The kinds of convention that can change.
CHANGES = ("order", "sign", "zero", "names", "frame")


class Gloss(NamedTuple):
    """How one side of a difference is put to a reader.

    Attributes:
        name: Words for a part that has no name.
        words: The value, where its numbers would be hard to read.
        remark: Why this side has that value, where its quotation does not tell.
    """

    name: str | None = None
    words: str | None = None
    remark: str | None = None


@dataclass(frozen=True)
class Difference:
    """One cause of two robots differing.

    Attributes:
        a: The part's name in A, or None if A lacks it. `b` likewise.
        value_a: A's value, carried into B's conventions.
        written_a: A's value in its own conventions, where that is another.
        gap: The size relative to the quantity's scale; None where the values are words.
        also: Other quantities that differ for the same reason.
        unstated: The side, `a` or `b`, that does not state this quantity.
        hint: The usual accident that this looks like.
        quote_a: The text at `source_a` that states the value, where one place does.
        others: The part's other values that differ for the same reason, such as those in `also`.
        consequences: Values that differ only because these do, on this part or on others.
        digest: Of the parts, where the values do not show all that differs. An acceptance keeps it.
        caption: What both values are and in which frame, unless the quotations say just that.
        apart: How far two geometric values are apart: in metres if that is their unit, else in
            radians.
        heading: The finding as a sentence, where its quantity and its part do not say it.
        failures: All that the kernel failed for this cause. They are not in the JSON.
    """

    layer: str
    kind: str
    a: str | None
    b: str | None
    quantity: str
    value_a: Any
    value_b: Any
    unit: str = ""
    gap: float | None = None
    written_a: Any = None
    source_a: str | None = None
    source_b: str | None = None
    also: tuple[str, ...] = ()
    unstated: str | None = None
    hint: str | None = None
    quote_a: str | None = None
    quote_b: str | None = None
    others: tuple[Difference, ...] = ()
    consequences: tuple[Difference, ...] = ()
    digest: str | None = None
    gloss_a: Gloss = field(default_factory=Gloss)
    gloss_b: Gloss = field(default_factory=Gloss)
    caption: str | None = None
    apart: float | None = None
    heading: str | None = None
    failures: tuple[Finding, ...] = field(default=(), repr=False, compare=False)

    def to_json(self) -> Json:
        """This difference's entry in a report."""
        names = [entry.name for entry in fields(self) if entry.name != "failures"]
        document = {_camel(name): getattr(self, name) for name in names}
        document["also"] = list(self.also)
        document["glossA"], document["glossB"] = self.gloss_a._asdict(), self.gloss_b._asdict()
        document["others"] = [other.to_json() for other in self.others]
        document["consequences"] = [other.to_json() for other in self.consequences]
        return document

    @property
    def aspect(self) -> str:
        """Which side of its field the kernel failed, as `Gap.aspect` names it."""
        return self.failures[0].gap.aspect if self.failures else ""

    @property
    def size(self) -> float:
        """`apart`, or the largest gap between two of its numbers. Infinite for words."""
        if self.apart:
            return self.apart
        values = self.value_a, self.value_b
        if not all(isinstance(value, int | float | list) for value in values):
            return math.inf
        pairs = zip_longest(flattened(self.value_a), flattened(self.value_b), fillvalue=math.inf)
        return max((abs(a - b) for a, b in pairs), default=0.0)


class ConventionChange(NamedTuple):
    """`kind` is one of `CHANGES`."""

    kind: str
    text: str


class Overview(NamedTuple):
    """The two robots as wholes: their masses in kg, the worst tip error in metres, and joints."""

    mass_a: float
    mass_b: float
    tip_error: float
    joints_a: int = 0
    joints_b: int = 0


@dataclass(frozen=True)
class Subject:
    """One description: its path as given, its format, and the SHA-256 of every file read.

    Attributes:
        absent: The paths at which a file would have changed what was read.
        choices: A USD stage's `variants`, or a xacro file's `arguments` and `expanded` text.
    """

    path: str
    format: str
    files: Mapping[str, str]
    absent: tuple[str, ...] = ()
    choices: Json = field(default_factory=dict, repr=False)

    def to_json(self) -> Json:
        document: Json = {"path": self.path, "format": self.format, "files": dict(self.files)}
        return document | self.choices | ({"absent": list(self.absent)} if self.absent else {})


@dataclass(frozen=True, kw_only=True)
class Report:
    """What `certify.check` returns: an `Equivalent`, a `Different` or an `Undecided`.

    Attributes:
        layers: The verdict on each layer, or `not compared`.
        joints: Every hinge and slide that has a counterpart.
        guesses: For some of them, by their names in A: which of `sign` and `zero` nothing settles.
        symmetries: How many discrete maps do as well, this one included.
        symmetries_complete: False if there were too many to try, so that there may be more.
        not_compared: What the formats leave out of the comparison.
        assumptions: What the verdict takes on trust.
        notes: Disagreements that never change the verdict.
        changes: The conventions that the map changes.
        changes_in_full: The same, with no list of names cut short. It is not part of the JSON.
        alignment: How the two mechanisms correspond. It is not part of the JSON.
    """

    verdict: ClassVar[str]

    a: Subject
    b: Subject
    layers: Mapping[str, str]
    tolerance: float
    base: str | None = None
    joints: tuple[JointMap, ...] = ()
    guesses: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    symmetries: int = 1
    symmetries_complete: bool = True
    not_compared: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    differences: tuple[Difference, ...] = ()
    changes: tuple[ConventionChange, ...] = ()
    changes_in_full: tuple[ConventionChange, ...] = field(default=(), repr=False, compare=False)
    alignment: Alignment | None = field(default=None, repr=False, compare=False)

    @property
    def findings(self) -> list[list[Difference]]:
        """The differences by cause, in the order in which `check` numbers them from 1."""
        return [[self.differences[n] for n in finding] for finding in grouped(self.differences)]

    def finding(self, number: int) -> list[Difference]:
        """The differences that `check` prints under this number."""
        findings = self.findings
        if not 1 <= number <= len(findings):
            known = f"They are numbered 1 to {len(findings)}" if findings else "There are none"
            raise CertifyError(f"There is no finding {number}. {known}.")
        return findings[number - 1]

    def _differences_as_json(self) -> list[Json]:
        entries = [difference.to_json() for difference in self.differences]
        for number, indices in enumerate(grouped(self.differences), 1):
            for index in indices:
                entries[index]["finding"] = number
        return entries

    def to_json(self) -> Json:
        """The report as in `schemas/report-v1.json`."""
        return {
            "format": FORMAT,
            "verdict": self.verdict,
            "a": self.a.to_json(),
            "b": self.b.to_json(),
            "layers": dict(self.layers),
            "tolerance": self.tolerance,
            "base": self.base,
            "joints": [joint.to_json(self.guesses) for joint in self.joints],
            "symmetries": self.symmetries,
            "symmetriesComplete": self.symmetries_complete,
            "notCompared": list(self.not_compared),
            "assumptions": list(self.assumptions),
            "notes": list(self.notes),
            "differences": self._differences_as_json(),
            "changes": [change._asdict() for change in self.changes],
        }

    def __bool__(self) -> bool:
        """True only if equivalent, so that `if check(a, b):` cannot pass by accident."""
        return self.verdict == "equivalent"


@dataclass(frozen=True, kw_only=True)
class Equivalent(Report):
    """A map was found, and every check passed on the compared layers.

    Attributes:
        grade: `exact` if every residual is zero in exact arithmetic, or else `bounded`.
        residuals: The largest relative gap in each layer.
        evidence: The witness, the three checks, the bounds, the simulators' claims, seed and
            versions.
        proof: The kernel's. `sign` accepts a report only for what this says.
    """

    verdict: ClassVar[str] = "equivalent"

    map: GaugeMap
    grade: str
    residuals: Mapping[str, float]
    evidence: Json = field(repr=False)
    proof: Proof | None = field(default=None, repr=False, compare=False)

    def to_json(self) -> Json:
        added = {"grade": self.grade, "residuals": dict(self.residuals), "map": self.map.to_json()}
        return super().to_json() | added | self.evidence


@dataclass(frozen=True, kw_only=True)
class Different(Report):
    """No map exists. `differences` holds the causes, the most basic first.

    Attributes:
        counterexample: A state, and what each robot does in it; None if none was found.
        reason: Why no map exists: an invariant that differs, or a search that tried every map.
        open_layers: Those in which something could not be compared, whether or not they differ
            too. No acceptance covers them.
    """

    verdict: ClassVar[str] = "different"

    counterexample: Json | None = None
    reason: str = ""
    open_layers: tuple[str, ...] = ()
    overview: Overview | None = None

    def to_json(self) -> Json:
        added: Json = {"counterexample": self.counterexample, "reason": self.reason}
        added["findings"] = grouped(self.differences)
        if self.overview:
            added["overview"] = {_camel(name): x for name, x in self.overview._asdict().items()}
        return super().to_json() | added


@dataclass(frozen=True, kw_only=True)
class Undecided(Report):
    """Neither was established."""

    verdict: ClassVar[str] = "undecided"

    reason: str

    def to_json(self) -> Json:
        return super().to_json() | {"reason": self.reason}


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(map(str.capitalize, rest))
