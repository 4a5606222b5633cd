"""Call functions in another process. Everything that certify runs outside itself goes through here.

`workers` spreads jobs over several of these, `formats.isolated` gives one to a reader that may
hang or crash, and `verdict.oracles.aside` lets one import the slow libraries in the meantime.
"""

from __future__ import annotations

import io
import os
import pickle
import pkgutil
import queue
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import IO, Any, BinaryIO

#: A function, or its name as `module:name`, which spares the caller from importing it.
Function = Callable[..., Any] | str


class WorkerDiedError(Exception):
    """A worker ended without an answer."""


class Worker:
    """A process that answers one call at a time. It ignores interrupts, and ends with ours."""

    def __init__(self, pid: int, questions: int, answers: int, reap: Callable[[], object]) -> None:
        self.pid, self._reap, self._is_stopped = pid, reap, False
        self._questions, self._answers = os.fdopen(questions, "wb"), os.fdopen(answers, "rb")

    @staticmethod
    def spawned(
        environment: Mapping[str, str] | None = None, output: IO[bytes] | None = None
    ) -> Worker:
        """A new interpreter. By default it has our variables, and prints where we do."""
        import multiprocessing  # noqa: F401  It lets us unpickle the classes of our own script.
        import subprocess

        variables = dict(os.environ if environment is None else environment)
        variables["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
        (asked, ask), (answered, answer) = os.pipe(), os.pipe()
        script = getattr(sys.modules["__main__"], "__file__", "")
        serve = f"from {__name__} import _serve; _serve({asked}, {answer}, {script!r})"
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", serve],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=variables,
            pass_fds=(asked, answer),
        )
        os.close(asked)
        os.close(answer)
        return Worker(process.pid, ask, answered, process.wait)

    @staticmethod
    def forked(imports: Iterable[str]) -> Worker:
        """A silent copy of this process, which first imports the named functions.

        That is safe only before any library has started threads.
        """
        (asked, ask), (answered, answer) = os.pipe(), os.pipe()
        if pid := os.fork():
            os.close(asked)
            os.close(answer)
            return Worker(pid, ask, answered, lambda: os.waitpid(pid, os.WNOHANG))
        try:
            os.close(ask)
            os.close(answered)
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in (0, 1, 2):
                os.dup2(nowhere, stream)
            for name in imports:
                pkgutil.resolve_name(name)
            _serve(asked, answer, "")
        finally:
            os._exit(0)

    def ask(self, function: Function, *arguments: object) -> None:
        """If the worker has died, `answer` will say so."""
        with suppress(BrokenPipeError):
            _send(self._questions, pickle.dumps((function, arguments)))

    def fileno(self) -> int:
        """Lets `select` wait for the answer."""
        return self._answers.fileno()

    def answer(self, seconds: float | None = None) -> Any:
        """What the function returned. What it raised is raised here.

        Raises:
            TimeoutError, WorkerDiedError: No answer came.
        """
        if seconds is not None and not with_answers([self], seconds):
            raise TimeoutError
        try:
            result, error = pickle.loads(_receive(self._answers))
        except EOFError as end:
            raise WorkerDiedError("its worker died") from end
        if error is not None:
            raise error
        return result

    def stop(self) -> None:
        if self._is_stopped:
            return
        self._is_stopped = True
        os.kill(self.pid, signal.SIGKILL)
        self._reap()
        self._answers.close()
        with suppress(BrokenPipeError):
            self._questions.close()


def with_answers(workers: Iterable[Worker], seconds: float | None = None) -> list[Worker]:
    """Wait until some of these have answered or died, or until the time is up."""
    by_number, waiting = {worker.fileno(): worker for worker in workers}, select.poll()
    for number in by_number:
        waiting.register(number, select.POLLIN)
    ready = waiting.poll(None if seconds is None else 1000 * seconds)
    return [by_number[number] for number, _ in ready]


def _send(stream: BinaryIO, message: bytes) -> None:
    stream.write(len(message).to_bytes(8))
    stream.write(message)
    stream.flush()


def _receive(stream: BinaryIO) -> bytes:
    header = stream.read(8)
    message = stream.read(int.from_bytes(header))
    if len(header) < 8 or len(message) < int.from_bytes(header):
        raise EOFError
    return message


class _Question(pickle.Unpickler):
    """It imports the parent's script only if a function or a class of that script is sent."""

    def __init__(self, message: bytes, script: str) -> None:
        super().__init__(io.BytesIO(message))
        self.script = script

    def find_class(self, module: str, name: str) -> Any:
        if module == "__main__" and self.script:
            from multiprocessing import spawn

            spawn.import_main_path(self.script)
        return super().find_class(module, name)


def _serve(questions: int, answers: int, script: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for pipe in (questions, answers):
        os.set_inheritable(pipe, False)  # Or a child of ours would hide our death from the parent.
    waiting: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(questions, waiting), daemon=True).start()
    with os.fdopen(answers, "wb") as stream:
        while True:
            answer = _answer(waiting.get(), script)
            sys.stdout.flush()
            _send(stream, answer)


def _listen(questions: int, waiting: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent ends, and so do we, even in the middle of a call."""
    with os.fdopen(questions, "rb") as stream, suppress(EOFError):
        while True:
            waiting.put(_receive(stream))
    os._exit(1)


def _answer(message: bytes, script: str) -> bytes:
    try:
        function, arguments = _Question(message, script).load()
        if isinstance(function, str):
            function = pkgutil.resolve_name(function)
        return pickle.dumps((function(*arguments), None))
    except Exception as error:
        return pickle.dumps((None, _portable(error)))


def _portable(error: Exception) -> Exception:
    """The error with its traceback as a note, or a stand-in if it does not survive pickling."""
    import traceback

    trace = "".join(traceback.format_exception(error))
    try:
        copy: Exception = pickle.loads(pickle.dumps(error))
    except Exception:
        copy = RuntimeError(f"{type(error).__name__}: {error}")
    copy.add_note(f"In a worker process:\n{trace}")
    return copy
