"""Exceptions, which are for unusable input only. Two robots differing is an answer."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager


class CertifyError(Exception):
    """Input that cannot be used. The message gives the cause and the way out."""


class FileError(CertifyError):
    """A file that cannot be used."""

    def __init__(self, path: str | os.PathLike[str], cause: str, line: int | None = None) -> None:
        self.path, self.cause, self.line = os.fspath(path), cause, line
        super().__init__(f"{self.path}{f', line {line}' if line else ''}: {cause}")

    def __reduce__(self) -> tuple[type[FileError], tuple[str, str, int | None]]:
        return type(self), (self.path, self.cause, self.line)


class UnknownNameError(CertifyError):
    """A name that is not among the choices."""

    def __init__(self, what: str, name: str, known: list[str] | tuple[str, ...]) -> None:
        self.what, self.name, self.known = what, name, tuple(known)
        super().__init__(f"No {what} {name!r}. Choose from: {', '.join(known) or '(none)'}.")

    def __reduce__(self) -> tuple[type[UnknownNameError], tuple[str, str, tuple[str, ...]]]:
        return type(self), (self.what, self.name, self.known)


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Turn a failed import into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise CertifyError(
            f"This needs {error.name}, which comes with certify's extra `{extra}`."
            f" In certify's folder, run: pip install '.[{extra}]'"
        ) from error
