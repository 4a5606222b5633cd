"""Bounded reads, atomic writes and schema-checked JSON. `outputs` guards every write."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from certify import outputs
from certify.errors import FileError
from certify.outputs import make_folder as make_folder

PathLike = str | os.PathLike[str]
Json = dict[str, Any]

MEGABYTE = 1 << 20
MAX_TEXT_BYTES = 32 * MEGABYTE
MAX_ASSET_BYTES = 256 * MEGABYTE


def read_bytes(path: PathLike, limit: int = MAX_TEXT_BYTES) -> bytes:
    """Read a regular file of at most `limit` bytes."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise FileError(path, "not a regular file. Name a file, not a folder or a device.")
        if status.st_size > limit:
            raise FileError(path, f"larger than the limit of {limit // MEGABYTE} MB.")
        data = Path(path).read_bytes()
    except (OSError, ValueError) as error:
        raise FileError(path, f"cannot be read: {getattr(error, 'strerror', error)}.") from error
    outputs.note_read(path)
    if data.startswith(b"version https://git-lfs"):
        raise FileError(path, "a Git LFS pointer, not the file itself. Run `git lfs pull`.")
    return data


def limit_for(description: Path) -> int:
    """A USD file holds its meshes."""
    return MAX_ASSET_BYTES if description.suffix.lower().startswith(".usd") else MAX_TEXT_BYTES


def read_text(path: PathLike) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FileError(path, "not text in UTF-8. Save it with that encoding.") from error


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def write_atomically(
    path: PathLike,
    data: str | bytes | Iterable[bytes],
    *,
    private: bool = False,
    replace: bool = True,
) -> None:
    """Write the whole file or nothing.

    Args:
        private: Make the file readable by its owner alone.
        replace: Whether an existing file may be replaced.
    """
    data = data.encode(errors="backslashreplace") if isinstance(data, str) else data
    with drafted(path, private=private, replace=replace) as stream:
        stream.writelines([data] if isinstance(data, bytes) else data)


@contextmanager
def drafted(path: PathLike, *, private: bool = False, replace: bool = True) -> Iterator[BinaryIO]:
    """A stream that becomes the file if the block ends well. See `write_atomically`."""
    with outputs.draft_of(path, is_new=not replace) as draft:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with os.fdopen(os.open(draft, flags, 0o600 if private else 0o666), "wb") as stream:
            yield stream


@contextmanager
def drafted_folder(path: PathLike) -> Iterator[Path]:
    """An empty folder that becomes `path` if the block ends well. Fill it by any means."""
    with outputs.draft_of(path) as draft:
        draft.mkdir()
        yield draft


def replace_together(texts: Mapping[Path, bytes]) -> None:
    """Edit all of these files in place, or none. Within a guard, that happens when it ends."""
    with outputs.guard():
        for path, data in texts.items():
            with outputs.draft_of(path, in_place=True) as draft:
                draft.write_bytes(data)


def refuse_to_replace(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """For inputs that an earlier call read, and that no guard has therefore seen."""
    if any(outputs.is_same_file(path, source) for source in inputs):
        raise outputs.OutputError(path, outputs.READ)


def write_json(path: PathLike, document: Json) -> None:
    write_atomically(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def _refuse_number(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a finite number")


def _finite(text: str) -> float:
    number = float(text)
    return number if abs(number) < 1e300 else _refuse_number(text)


def _whole(text: str) -> int:
    """It may stand where a float does, so it must fit one."""
    return int(text) if abs(float(text)) <= 1e300 else _refuse_number(f"{text[:20]}...")


def parse_json(data: bytes, path: PathLike, schema: str | None) -> Json:
    """Parse JSON and check it against one of the schemas in `schemas/`."""
    try:
        document: Json = json.loads(
            data, parse_constant=_refuse_number, parse_float=_finite, parse_int=_whole
        )
    except json.JSONDecodeError as error:
        raise FileError(path, f"not valid JSON: {error.msg}.", error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"not valid JSON: {error}.") from error
    if schema:
        validate(document, path, schema)
    return document


def read_json(path: PathLike, schema: str | None) -> Json:
    return parse_json(read_bytes(path), path, schema)


def validate(document: object, path: PathLike, schema: str) -> None:
    from jsonschema.exceptions import best_match

    if fault := best_match(_validator(schema).iter_errors(document)):
        raise FileError(
            path,
            f"does not follow the schema {schema}: at {fault.json_path}, {fault.message[:200]}.",
        )


@cache
def _validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    schemas = {
        file.name: Resource.from_contents(json.loads(file.read_bytes()))
        for file in resources.files("certify.schemas").iterdir()
        if file.name.endswith(".json")
    }
    registry: Any = Registry().with_resources(schemas.items())
    return Draft202012Validator(schemas[f"{schema}.json"].contents, registry=registry)
