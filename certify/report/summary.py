"""What a report says before and after its findings, as entries with a label."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from certify.numerals import digits_apart, shown
from certify.report.model import CHANGES, Different, Equivalent, Report, Undecided
from certify.report.names import Names, is_unnamed
from certify.report.wording import counted, distance, some

if TYPE_CHECKING:
    from certify.core.gauge.map import JointMap

#: A label and its text. An empty label continues the entry above.
Entry = tuple[str, str]

#: More changes of convention than this are summed up in one line.
_FEW_CHANGES = 3

#: Formulas are set side by side up to this many columns.
_WIDTH = 80

#: A tip error below this many metres is the rounding of the files.
_NO_ERROR = 5e-6


def formula(joint: JointMap, guessed: tuple[str, ...] = ()) -> str:
    offset = (
        f" {'-' if joint.offset < 0 else '+'} {shown(abs(joint.offset))}" if joint.offset else ""
    )
    doubt = f" ({' and '.join(guessed)} guessed)" if guessed else ""
    return f"{joint.b} = {'-' if joint.sign < 0 else ''}{joint.a}{offset}{doubt}"


def opening(report: Report) -> Iterator[Entry]:
    """How much two robots differ, and where."""
    if not isinstance(report, Different):
        return
    if whole := report.overview:
        joints = f"{counted(len(report.joints), 'joint')} paired"
        if whole.joints_a != whole.joints_b:
            counts = f"A has {counted(whole.joints_a, 'joint')} and B has {whole.joints_b}"
            joints = f"{counts}; {len(report.joints)} paired"
        mass_a, mass_b = shown(whole.mass_a, "kg", 4), shown(whole.mass_b, "kg", 4)
        text = f"{joints}; total mass {mass_a} in A, {mass_b} in B"
        if not (report.alignment and report.alignment.b.reordered):  # It would not count that.
            error = distance(whole.tip_error if whole.tip_error > _NO_ERROR else 0.0)
            text += f"; worst tip error {error}"
        yield "overview", text
    for verdict in ("different", "equivalent", "undecided"):
        if layers := [layer for layer, word in report.layers.items() if word == verdict]:
            yield "same" if verdict == "equivalent" else verdict, ", ".join(layers)


def closing(report: Report, limit: int, in_full: bool, every_change: bool) -> Iterator[Entry]:
    yield from outcome(report)
    yield from joint_map(report, limit)
    yield from guesses(report, limit)
    if in_full or every_change or len(report.changes) <= _FEW_CHANGES:
        yield from (("changed", f"[{kind}] {text}") for kind, text in changes(report, in_full))
    else:
        kinds = [kind for kind in CHANGES if any(x.kind == kind for x in report.changes)]
        yield "changed", f"{', '.join(kinds)} (--all lists the {len(report.changes)} changes)"
    yield from grounds(report, limit, in_full)


def outcome(report: Report) -> Iterator[Entry]:
    """Why a pair is undecided, or a state in which two robots part."""
    if isinstance(report, Undecided):
        yield "reason", f"{report.reason}."
    if isinstance(report, Different) and (example := report.counterexample):
        values = [x[0] if len(x) == 1 else x for x in (example["valueA"], example["valueB"])]
        digits = digits_apart(values[0], values[1], 4)
        in_a, in_b = (shown(value, digits=digits) for value in values)
        subject = f"the {example['quantity']} of {_in_b(report, example['b'])}"
        yield "example", f"from one state, {subject} is {in_a} in A and {in_b} in B"


def changes(report: Report, in_full: bool) -> list[Entry]:
    """Each change of convention, with its kind as the label."""
    found = (report.changes_in_full if in_full else ()) or report.changes
    return [(kind, _in_b(report, text)) for kind, text in found]


def guesses(report: Report, limit: int) -> Iterator[Entry]:
    for what in ("sign", "zero"):
        if names := [name for name, words in report.guesses.items() if what in words]:
            yield "guessed", f"nothing settles the {what} of {_in_a(report, some(names, limit))}"


def grounds(report: Report, limit: int, in_full: bool) -> Iterator[Entry]:
    """What the verdict rests on, and what it leaves aside."""
    if isinstance(report, Equivalent):
        yield from _evidence(report, in_full)
    yield from (("assumed", text) for text in report.assumptions[:limit])
    yield from rest(len(report.assumptions), limit, "assumptions")
    yield from (("note", text) for text in report.notes[:limit])
    yield from rest(len(report.notes), limit, "notes")


def rest(count: int, limit: int, what: str) -> Iterator[Entry]:
    if count > limit:
        yield "", f"and {count - limit} more {what} (--all shows them)"


def _in_a(report: Report, text: str) -> str:
    return Names(report.alignment.a.read).of(text) if report.alignment else text


def _in_b(report: Report, text: str) -> str:
    return Names(report.alignment.b.read).of(text) if report.alignment else text


def _pairing(report: Report) -> str:
    """How many joints are paired, and how many of them change in each way."""
    counts = {
        "reversed": sum(joint.sign < 0 for joint in report.joints),
        "shifted": sum(joint.offset != 0 for joint in report.joints),
        "renamed": sum(map(_is_renamed, report.joints)),
    }
    text = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    text = text or ("same names, signs and zeros" if report.changes else "all unchanged")
    if report.symmetries > 1:
        count = report.symmetries
        number = str(count) if count < 10**9 else f"about 10^{math.log10(count):.0f}"
        bound = "" if report.symmetries_complete else "at least "
        text += f"; one of {bound}{number} symmetric maps"
    return f"{len(report.joints)} paired: {text}"


def _is_renamed(joint: JointMap) -> bool:
    return joint.a != joint.b and not (is_unnamed(joint.a) and is_unnamed(joint.b))


def joint_map(report: Report, limit: int, one_a_line: bool = False) -> Iterator[Entry]:
    """The joints whose positions change come before those that only have another name.

    Args:
        one_a_line: Give each of the former a line, and leave out the latter.
    """
    if not report.joints:
        return
    yield "joints", _pairing(report)
    changed = [joint for joint in report.joints if joint.sign < 0 or joint.offset]
    if not one_a_line:
        changed += [joint for joint in report.joints if joint not in changed and _is_renamed(joint)]
    formulas = [
        formula(
            joint._replace(a=_in_a(report, joint.a), b=_in_b(report, joint.b)),
            report.guesses.get(joint.a, ()),
        )
        for joint in changed[:limit]
    ]
    yield from (("", line) for line in (formulas if one_a_line else _side_by_side(formulas)))
    yield from rest(len(changed), limit, "joints")


def _side_by_side(formulas: Sequence[str]) -> list[str]:
    lines: list[str] = []
    for text in formulas:
        if lines and len(lines[-1]) + len(text) < _WIDTH:
            lines[-1] += f";  {text}"
        else:
            lines.append(text)
    return lines


def _evidence(report: Equivalent, in_full: bool) -> Iterator[Entry]:
    """In short, one line, and one more for a file that Pinocchio could not read itself."""
    checks = report.evidence["checks"]
    residual, tolerance = shown(max(report.residuals.values()), digits=1), shown(report.tolerance)
    grade = f"{report.grade}: largest residual {residual}, tolerance {tolerance}"
    yield "grade", grade if in_full else f"{grade}; SymPy, Pinocchio and MuJoCo agree"
    if in_full:
        yield from _checks(report)
    for side, parsed in checks["pinocchio"].get("parser", {}).items():
        if in_full or parsed != "agrees":
            yield "Pinocchio", f"its own parser on {side.upper()}: {parsed}"
    claim = report.evidence["simulators"]["mujoco"]
    if in_full and claim["claim"] != "none":
        yield "rollouts", claim["claim"] + (f", since {claim['cause']}" if "cause" in claim else "")


def _checks(report: Equivalent) -> Iterator[Entry]:
    checks, bounds = report.evidence["checks"], report.evidence["bounds"]
    gaps = {
        name: shown(max(check["gaps"].values(), default=0.0), digits=1)
        for name, check in checks.items()
    }
    yield "SymPy", f"{checks['sympy']['identities']} identities hold to {gaps['sympy']}"
    steps = checks["mujoco"]
    states = f"{steps['withContact']} in contact, {steps['atLimit']} at a limit"
    yield "MuJoCo", f"{steps['states']} states ({states}) agree to {gaps['mujoco']}"
    what = "J, M and bias forces" if "massMatrix" in checks["pinocchio"]["gaps"] else "Jacobians"
    yield "Pinocchio", f"{what} agree to {gaps['pinocchio']}"
    if bounds and "unbounded" in bounds:
        yield "bound", f"none, since {bounds['unbounded']}"
    elif bounds:
        within = shown(bounds["position"], "m", 1)
        yield "bound", f"link positions within {within} in every configuration"
