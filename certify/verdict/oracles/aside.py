"""Call what needs SymPy, FLINT or Pinocchio in a second process, if a command has started one.

Importing those libraries takes longer than all the rest of a small check. The second process does
that while the first loads and matches the files.
"""

from __future__ import annotations

import os
import pkgutil
import sys
from typing import Any

from certify.processes import Worker

DYNAMICS = "certify.verdict.oracles.dynamics:tested"
BOUNDS = "certify.core.kernel.bounds:bounds"
SECOND_READING = "certify.verdict.oracles.urdfdom:second_reading"


_helpers: list[Worker] = []


def start() -> None:
    """Fork the helper. That is safe only before any library has started threads."""
    if sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1 and "numpy" not in sys.modules:
        _helpers.append(Worker.forked([DYNAMICS, BOUNDS]))


def stop() -> None:
    while _helpers:
        _helpers.pop().stop()


def call(function: str, *arguments: object) -> Any:
    """If the helper fails, the function runs here, and so shows its own error."""
    if _helpers:
        try:
            _helpers[0].ask(function, *arguments)
            return _helpers[0].answer()
        except Exception:
            stop()
        except BaseException:
            stop()  # Or its answer would pass for that to the next question.
            raise
    return pkgutil.resolve_name(function)(*arguments)
