"""The GaugeBench evaluator: rewrite, certify, then score the same weights on paired episodes.

Subclass `Suite` to plug in a policy, robots and a task, and pass it to `run`.
"""

from certify.bench.plan import Plan
from certify.bench.runner import run
from certify.bench.suite import Episode, Suite

__all__ = ["Episode", "Plan", "Suite", "run"]
