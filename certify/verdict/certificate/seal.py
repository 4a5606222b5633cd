"""Tie a report to what was judged, so that no claim in it can change before it is signed.

The kernel's proof covers the map and the layers. The seal covers the rest: the grade, the
assumptions, what was not compared, the evidence and the notes.
"""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Any, TypeVar

from certify.errors import CertifyError
from certify.files import Json
from certify.report.model import Equivalent, Report

R = TypeVar("R", bound=Report)


def sealed(report: Equivalent) -> Equivalent:
    """For the code that has just judged and confirmed the report."""
    if report.proof is None:
        raise ValueError("Only a report with a proof can be sealed.")
    return replace(report, proof=report.proof.reported_as(report.to_json()))


def amended(report: R, **changes: Any) -> R:
    """`dataclasses.replace`, for what certify itself adds to a report after the judgement."""
    changed = replace(report, **changes)
    if isinstance(report, Equivalent) and isinstance(changed, Equivalent):
        require_intact(report)
        return replace(changed, proof=sealed(changed).proof)
    return changed


def require_intact(report: Equivalent) -> Json:
    """The report's JSON, if it says just what was judged, about the files that were judged."""
    from certify.core.kernel.judge import Proof

    proof, document = report.proof, report.to_json()
    digests = tuple(tuple(subject.files.values()) for subject in (report.a, report.b))
    if type(proof) is not Proof or proof.digests != digests:
        raise CertifyError("This report has no proof for its files. Sign what `check` returns.")
    stated = json.loads(json.dumps(document))
    for name, claim in proof.claims().items():
        if stated[name] != claim:
            raise CertifyError(f"This report's `{name}` is not what was proved. It is not signed.")
    judged = proof.report()
    for name in judged | stated:
        if name not in stated or name not in judged or stated[name] != judged[name]:
            raise CertifyError(
                f"This report's `{name}` was changed after it was judged. It is not signed."
            )
    return document
