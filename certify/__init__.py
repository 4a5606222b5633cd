"""Decide whether two robot descriptions are the same physical mechanism.

The names in `__all__` are the public API, with those in `certify.transport`, `certify.invariant`
and `certify.bench`. They load on first use, so that importing the package loads no physics library.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

if TYPE_CHECKING:
    from certify.api import check
    from certify.bench.running import Run, run
    from certify.bench.why.answer import Why
    from certify.bench.why.explaining import why
    from certify.core.gauge.correspondence import Correspondence
    from certify.core.gauge.map import GaugeMap, JointMap
    from certify.core.gauge.symmetry import Symmetry
    from certify.edit.sync import Sync, sync
    from certify.edit.writing import canon, rewrite
    from certify.errors import CertifyError
    from certify.formats.robot import Robot, load
    from certify.report.model import Difference, Different, Equivalent, Report, Undecided
    from certify.report.review import Review
    from certify.reviewing.lint import lint
    from certify.reviewing.linting.fault import Fault
    from certify.reviewing.review import review
    from certify.transport.mapping import map
    from certify.transport.symmetry import symmetries
    from certify.verdict.batches import batch
    from certify.verdict.certificate.envelope import sign
    from certify.verdict.certificate.keys import keygen
    from certify.verdict.closed_forms import closed_form, closed_form_gap
    from certify.verdict.graphs import graph
    from certify.verdict.grouping import group
    from certify.verdict.replaying import replay
    from certify.verdict.verification import Verification, verify

__all__ = [
    "CertifyError",
    "Correspondence",
    "Difference",
    "Different",
    "Equivalent",
    "Fault",
    "GaugeMap",
    "JointMap",
    "Report",
    "Review",
    "Robot",
    "Run",
    "Symmetry",
    "Sync",
    "Undecided",
    "Verification",
    "Why",
    "batch",
    "canon",
    "check",
    "closed_form",
    "closed_form_gap",
    "graph",
    "group",
    "keygen",
    "lint",
    "load",
    "map",
    "replay",
    "review",
    "rewrite",
    "run",
    "sign",
    "symmetries",
    "sync",
    "verify",
    "why",
]

_HOMES = {
    "api": "check",
    "bench.running": "Run run",
    "bench.why.answer": "Why",
    "bench.why.explaining": "why",
    "core.gauge.correspondence": "Correspondence",
    "core.gauge.map": "GaugeMap JointMap",
    "core.gauge.symmetry": "Symmetry",
    "edit.writing": "canon rewrite",
    "formats.robot": "Robot load",
    "edit.sync": "Sync sync",
    "errors": "CertifyError",
    "report.model": "Difference Different Equivalent Report Undecided",
    "report.review": "Review",
    "reviewing.lint": "lint",
    "reviewing.linting.fault": "Fault",
    "reviewing.review": "review",
    "transport.mapping": "map",
    "transport.symmetry": "symmetries",
    "verdict.batches": "batch",
    "verdict.certificate.envelope": "sign",
    "verdict.certificate.keys": "keygen",
    "verdict.closed_forms": "closed_form closed_form_gap",
    "verdict.graphs": "graph",
    "verdict.grouping": "group",
    "verdict.replaying": "replay",
    "verdict.verification": "Verification verify",
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"certify.{module}"), name)
    raise AttributeError(f"module 'certify' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
