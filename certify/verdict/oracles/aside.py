"""Call what needs SymPy, FLINT or Pinocchio in a second process, if a command has started one.

Importing those libraries takes longer than all the rest of a small check. The second process does
that while the first loads and matches the files.
"""

from __future__ import annotations

import os
import pickle
import pkgutil
import signal
import sys
from typing import Any, BinaryIO, NamedTuple

DYNAMICS = "certify.verdict.oracles.dynamics:tested"
BOUNDS = "certify.core.kernel.bounds:bounds"
SECOND_READING = "certify.verdict.oracles.urdfdom:second_reading"


class _Helper(NamedTuple):
    process: int
    questions: BinaryIO
    answers: BinaryIO


_helpers: list[_Helper] = []


def start() -> None:
    """Fork the helper. That is safe only before any library has started threads."""
    if sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2 or "numpy" in sys.modules:
        return
    asked, ask = os.pipe()
    answered, answer = os.pipe()
    if process := os.fork():
        os.close(asked)
        os.close(answer)
        _helpers.append(_Helper(process, os.fdopen(ask, "wb"), os.fdopen(answered, "rb")))
        return
    try:
        os.close(ask)
        os.close(answered)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in (0, 1, 2):
            os.dup2(nowhere, stream)
        _serve(os.fdopen(asked, "rb"), os.fdopen(answer, "wb"))
    finally:
        os._exit(0)


def _serve(questions: BinaryIO, answers: BinaryIO) -> None:
    for function in (DYNAMICS, BOUNDS):
        pkgutil.resolve_name(function)
    while True:
        function, arguments = pickle.load(questions)
        pickle.dump(pkgutil.resolve_name(function)(*arguments), answers)
        answers.flush()


def stop() -> None:
    while _helpers:
        os.kill(_helpers.pop().process, signal.SIGKILL)


def call(function: str, *arguments: object) -> Any:
    """If the helper fails, the function runs here, and so shows its own error."""
    for helper in _helpers:
        try:
            helper.questions.write(pickle.dumps((function, arguments)))
            helper.questions.flush()
            return pickle.load(helper.answers)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            stop()
        except BaseException:
            stop()  # Or its answer would pass for that to the next question.
            raise
    return pkgutil.resolve_name(function)(*arguments)
