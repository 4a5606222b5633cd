"""Reports as text. Names come from users' files, so nothing here is read as markup."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from certify.report.model import Difference, Different, Equivalent, Report, Undecided
from certify.report.wording import counted, some

if TYPE_CHECKING:
    from certify.core.gauge.map import JointMap

SHOWN = 12

#: In a list, a number below this share of the largest is shown as zero.
_NOISE = 1e-7

#: A number past this stands for "no limit", and makes no other small.
_HUGE = 1e4
COLOURS = {"equivalent": "green", "different": "red", "undecided": "yellow"}


def headline(report: Report) -> str:
    """What follows the verdict on the first line."""
    names = f"{report.a.path} and {report.b.path}"
    compared = [layer for layer, verdict in report.layers.items() if verdict != "not compared"]
    scope = "" if len(compared) == len(report.layers) else f" (compared: {', '.join(compared)})"
    left_out = f"; not compared: {', '.join(report.not_compared)}" if report.not_compared else ""
    return names + scope + left_out


def _largest(numbers: Any) -> float:
    if isinstance(numbers, list):
        return max(map(_largest, numbers), default=0.0)
    return abs(numbers) if isinstance(numbers, float) and abs(numbers) < _HUGE else 0.0


def value(numbers: Any, digits: int = 6, least: float = 0.0) -> str:
    if isinstance(numbers, list):
        least = max(least, _NOISE * _largest(numbers))
        return "[" + ", ".join(value(number, digits, least) for number in numbers) + "]"
    if isinstance(numbers, float) and abs(numbers) < least:
        return "0"
    return f"{numbers:.{digits}g}" if isinstance(numbers, float) else str(numbers)


def _names(difference: Difference) -> str:
    return " / ".join(dict.fromkeys(name for name in (difference.a, difference.b) if name))


def title(difference: Difference) -> str:
    names = _names(difference)
    if difference.a is None or difference.b is None:
        return f"{difference.kind} {names} is only in {'B' if difference.a is None else 'A'}"
    also = f" (with it: {', '.join(difference.also)})" if difference.also else ""
    subject = {"options": "the options", "link": f"link {names}"}.get(
        difference.kind, f"{difference.kind} {names}"
    )
    return f"{difference.quantity} of {subject}{also}"


def sides(difference: Difference) -> Iterator[tuple[str, str, str]]:
    """For A and for B: the letter, the value with its unit, and where and how it is written."""
    for side in "ab":
        number, source = getattr(difference, f"value_{side}"), getattr(difference, f"source_{side}")
        text = (
            value(number)
            if isinstance(number, str)
            else f"{value(number)} {difference.unit}".strip()
        )
        if side == "a" and difference.written_a is not None:
            text += f" in B's terms, written {value(difference.written_a)}"
        if difference.unstated == side and number != "not stated":
            text += ", not stated"
        quote = getattr(difference, f"quote_{side}")
        yield side.upper(), text, "  ".join(filter(None, [source, quote]))


def formula(joint: JointMap, guessed: tuple[str, ...] = ()) -> str:
    offset = f" {'-' if joint.offset < 0 else '+'} {abs(joint.offset):.6g}" if joint.offset else ""
    doubt = f"   ({' and '.join(guessed)} guessed)" if guessed else ""
    return f"{joint.b} = {'-' if joint.sign < 0 else ''}{joint.a}{offset}{doubt}"


def details(finding: Sequence[Difference]) -> Iterator[str]:
    """What stands under a finding's title."""
    first, *others = finding
    yield from (f"{side}  {text}   {source}".rstrip() for side, text, source in sides(first))
    if others:
        values = {(value(own.value_a), value(own.value_b)) for own in finding}
        names = some([_names(other) for other in others], 3)
        yield f"{'The same' if len(values) == 1 else 'Likewise'} at {names}."
    if first.hint:
        yield f"Likely cause: {first.hint}."


def lines(report: Report, limit: int = SHOWN) -> Iterator[str]:
    """The body of a report, with at most `limit` entries in each list."""
    yield from opening(report)
    findings = report.findings
    for number, finding in enumerate(findings[:limit], 1):
        yield f"{number}. [{finding[0].layer}] {title(finding[0])}"
        yield from (f"     {line}" for line in details(finding))
    yield from _rest(len(findings), limit, "findings")
    yield from summary(report, limit)


def opening(report: Report) -> Iterator[str]:
    """How much two robots differ, and where."""
    if not isinstance(report, Different):
        return
    if whole := report.overview:
        yield (
            f"overview     {counted(len(report.joints), 'joint')} paired; total mass"
            f" {whole.mass_a:.4g} kg in A, {whole.mass_b:.4g} kg in B; worst tip error"
            f" {1000 * whole.tip_error:.4g} mm"
        )
    for verdict in ("different", "equivalent", "undecided"):
        if layers := [layer for layer, word in report.layers.items() if word == verdict]:
            yield f"{'same' if verdict == 'equivalent' else verdict:<13}{', '.join(layers)}"


def summary(report: Report, limit: int) -> Iterator[str]:
    """What follows the findings, as labelled lines."""
    if isinstance(report, Undecided):
        yield f"reason       {report.reason}."
    if isinstance(report, Different):
        if report.reason:
            yield f"no map       {report.reason}"
        if example := report.counterexample:
            values = (
                value(example[key][0] if len(example[key]) == 1 else example[key], 8)
                for key in ("valueA", "valueB")
            )
            yield (
                f"example      from one state, the {example['quantity']} of {example['b']} is"
                f" {next(values)} in A and {next(values)} in B"
            )
    yield from _map(report, limit)
    yield from (f"changed      [{kind}] {text}" for kind, text in report.changes)
    if isinstance(report, Equivalent):
        yield from _evidence(report)
    yield from (f"assumed      {text}" for text in report.assumptions[:limit])
    yield from _rest(len(report.assumptions), limit, "assumptions")
    yield from (f"note         {text}" for text in report.notes[:limit])
    yield from _rest(len(report.notes), limit, "notes")


def _rest(count: int, limit: int, what: str) -> Iterator[str]:
    if count > limit:
        yield f"             and {count - limit} more {what} (--all shows them)"


def _map(report: Report, limit: int) -> Iterator[str]:
    if not report.joints:
        return
    changed = [
        joint for joint in report.joints if joint.sign < 0 or joint.offset or joint.a != joint.b
    ]
    counts = {
        "reversed": sum(joint.sign < 0 for joint in changed),
        "shifted": sum(joint.offset != 0 for joint in changed),
        "renamed": sum(joint.a != joint.b for joint in changed),
    }
    summary = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    summary = summary or ("same names, signs and zeros" if report.changes else "all unchanged")
    count = report.symmetries
    number = str(count) if count < 10**9 else f"about 10^{math.log10(count):.0f}"
    twins = (
        f"; one of {'' if report.symmetries_complete else 'at least '}{number} symmetric maps"
        * (count > 1)
    )
    yield f"joints       {len(report.joints)} paired: {summary}{twins}"
    yield from (
        f"               {formula(joint, report.guesses.get(joint.a, ()))}"
        for joint in changed[:limit]
    )
    yield from _rest(len(changed), limit, "joints")
    for what in ("sign", "zero"):
        if names := [name for name, words in report.guesses.items() if what in words]:
            more = f" and {len(names) - limit} more" if len(names) > limit else ""
            yield f"guessed      nothing settles the {what} of {', '.join(names[:limit])}{more}"


def _evidence(report: Equivalent) -> Iterator[str]:
    checks, bounds = report.evidence["checks"], report.evidence["bounds"]
    gaps = {name: max(check["gaps"].values(), default=0.0) for name, check in checks.items()}
    residual, steps = max(report.residuals.values()), checks["mujoco"]
    yield (
        f"grade        {report.grade}: largest residual {residual:.1g}, tolerance"
        f" {report.tolerance:g}"
    )
    yield f"SymPy        {checks['sympy']['identities']} identities hold to {gaps['sympy']:.1g}"
    what = "J, M and bias forces" if "massMatrix" in checks["pinocchio"]["gaps"] else "Jacobians"
    yield f"Pinocchio    {what} agree to {gaps['pinocchio']:.1g}"
    for side, outcome in checks["pinocchio"].get("parser", {}).items():
        yield f"             its own parser on {side.upper()}: {outcome}"
    yield (
        f"MuJoCo       {steps['states']} states ({steps['withContact']} in contact,"
        f" {steps['atLimit']} at a limit) agree to {gaps['mujoco']:.1g}"
    )
    if bounds:
        within = (
            bounds.get("unbounded")
            or f"link positions within {bounds['position']:.1g} m in every configuration"
        )
        yield f"bound        {'none, since ' * ('unbounded' in bounds)}{within}"
    claim = report.evidence["simulators"]["mujoco"]
    if claim["claim"] != "none":
        yield f"rollouts     {claim['claim']}" + (
            f", since {claim['cause']}" if "cause" in claim else ""
        )


def forbidden(report: Report, fail_on: Sequence[str]) -> Iterator[str]:
    if kinds := [kind for kind in fail_on if any(own.kind == kind for own in report.changes)]:
        yield f"failed       these conventions may not change: {', '.join(kinds)}"


def printable(text: str) -> str:
    """Escape control characters, with which a name could repaint the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)
