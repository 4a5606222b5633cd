"""Call a reader in a process of its own, where it cannot hang, crash or print into ours."""

from __future__ import annotations

import os
import pkgutil
import resource
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from certify.errors import CertifyError, FileError
from certify.processes import Worker, WorkerDiedError

#: How many characters of a reader's last words go into a message.
_LAST_WORDS = 300


class Limits(NamedTuple):
    """`gigabytes` of memory, if limited. Without `environment` the process sees no variables."""

    seconds: int
    gigabytes: int | None = None
    environment: bool = True


def call(function: str, path: Path, *arguments: object, limits: Limits) -> Any:
    """What `module:name` returns for `path` and the arguments. Its `CertifyError` is raised."""
    variables = dict(os.environ if limits.environment else {}, OPENBLAS_NUM_THREADS="1")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as output:
        worker = Worker.spawned(variables | {"TMPDIR": folder}, output)
        try:
            worker.ask(_within_limits, function, limits.gigabytes, path, *arguments)
            return worker.answer(limits.seconds)
        except TimeoutError as error:
            cause = f"reading it took longer than the limit of {limits.seconds} s."
            raise FileError(path, cause) from error
        except WorkerDiedError as error:
            output.seek(0)
            last_line = output.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise _stopped(path, last_line or "it crashed") from error
        finally:
            worker.stop()


def _within_limits(function: str, gigabytes: int | None, path: Path, *arguments: object) -> Any:
    if gigabytes and sys.platform == "linux":  # Other systems do not enforce it.
        resource.setrlimit(resource.RLIMIT_DATA, (gigabytes << 30,) * 2)
    try:
        return pkgutil.resolve_name(function)(path, *arguments)
    except CertifyError:
        raise
    except MemoryError:
        raise FileError(path, f"reading it needs more than the limit of {gigabytes} GB.") from None
    except Exception as error:  # The libraries that read for us fail in ways of their own.
        raise _stopped(path, f"{type(error).__name__}: {error}") from error


def _stopped(path: Path, last_words: str) -> FileError:
    return FileError(path, f"its reader stopped: {' '.join(last_words.split())[:_LAST_WORDS]}.")
