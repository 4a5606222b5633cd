"""Convert recorded joint trajectories and actions from A's conventions to B's, piece by piece."""

from __future__ import annotations

import csv
import io
import math
import shutil
import zipfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from certify import files
from certify.core.gauge.correspondence import Correspondence
from certify.core.gauge.map import JointMap
from certify.errors import CertifyError, FileError, needing
from certify.files import PathLike
from certify.transport.layout import Change, Layout
from certify.transport.source import AnyMap, Source, source_of
from certify.transport.terms import JointPositions, JointVelocities

#: Where positions are sought if nothing is named.
USUAL_POSITIONS = ("{}", "{}.pos", "observation.state", "action")

_ROWS = 8192


class _Plan(NamedTuple):
    """What to do with a column that holds one joint, and with an array that holds them all."""

    columns: dict[str, JointMap]
    arrays: dict[str, Change]


def convert(
    source: PathLike,
    output: PathLike,
    map: AnyMap,
    *,
    positions: Sequence[str] = (),
    rates: Sequence[str] = (),
    degrees: bool = False,
) -> list[str]:
    """Write a CSV, NPZ or Parquet recording of A as one of B. Returns the names that it converted.

    Everything else is copied. Each entry of `positions` and `rates` is either the name of an array
    with all of A's joints along its last axis, or a pattern for columns, with `{}` for a joint's
    name. Such columns take B's names.

    Args:
        map: Anything that `Transport` takes.
        positions: Joint positions and position targets. By default `USUAL_POSITIONS`.
        rates: Velocities, torques and changes of position, which have no zero to shift.
        degrees: Hinge positions are in degrees. Slides stay in metres.
    """
    writers = {".csv": _csv, ".npz": _npz, ".parquet": _parquet}
    suffix = Path(source).suffix.lower()
    if suffix not in writers or Path(output).suffix.lower() != suffix:
        raise CertifyError(f"Both recordings must end in the same one of {', '.join(writers)}.")
    files.refuse_to_replace(output, [x for x in (source, map) if isinstance(x, str | Path)])
    named = [*positions, *rates]
    plan = _plan(source_of(map), positions if named else USUAL_POSITIONS, rates, degrees)
    if not Path(source).is_file():
        raise FileError(source, "cannot be read: no such file.")
    with files.drafted(output) as stream:
        try:
            done = writers[suffix](Path(source), stream, plan)
        except (ValueError, csv.Error, zipfile.BadZipFile) as error:
            raise FileError(source, f"cannot be converted: {error}") from error
        _require(source, done, named, source_of(map))
    return done


def _plan(source: Source, positions: Iterable[str], rates: Iterable[str], degrees: bool) -> _Plan:
    plan, layout = _Plan({}, {}), JointPositions().layout(source, None)
    if degrees:
        layout = _in_degrees(layout, source)
    for names, own in ((positions, layout), (rates, JointVelocities().layout(source, None))):
        for name in names:
            if "{}" not in name:
                plan.arrays[name] = Change(own, f"joints in {name}")
            for block in own.blocks if "{}" in name else ():
                a, b = (name.replace("{}", joint) for joint in (block.a, block.b))
                plan.columns[a] = JointMap(a, b, int(block.matrix[0, 0]), float(block.offset[0]))
    return plan


def _in_degrees(layout: Layout, source: Source) -> Layout:
    found = source.map
    if not isinstance(found, Correspondence):
        raise CertifyError("Degrees need a map that tells hinges from slides. Use `certify map`.")
    units = [1.0 if name in found.b.slides else math.degrees(1) for name in found.b.joints]
    blocks = [replace(block, offset=block.offset * units[block.start_b]) for block in layout.blocks]
    return Layout(blocks, layout.only_a, {at: x * units[at] for at, x in layout.only_b.items()})


def _require(path: PathLike, done: list[str], named: list[str], source: Source) -> None:
    """A misspelt name must not give a file that only looks converted."""
    joints = [block.a for block in source.entries("joints").blocks]
    for name in named:
        if not any(name.replace("{}", joint) in done for joint in joints):
            raise FileError(path, f"has nothing named {name.replace('{}', joints[0])!r}.")
    if not done:
        raise FileError(path, "has no column named after a joint of A. Name some with --positions.")


def _renamed(names: Sequence[str], plan: _Plan) -> list[str]:
    result = [plan.columns[name].b if name in plan.columns else name for name in names]
    if len(set(result)) < len(set(names)):
        raise ValueError("a converted column would take the name of another.")
    return result


def _csv(path: Path, stream: IO[bytes], plan: _Plan) -> list[str]:
    text = io.TextIOWrapper(stream, "utf-8", newline="", write_through=True)
    with path.open(encoding="utf-8-sig", newline="") as file:
        first = file.readline()
        separator = max(",;\t", key=first.count)
        header = [name.strip() for name in next(csv.reader([first], delimiter=separator), [])]
        changes = {at: plan.columns[name] for at, name in enumerate(header) if name in plan.columns}
        names = _renamed(header, plan)
        for at in changes:  # A spreadsheet would run a joint's name as a formula.
            names[at] = "'" * names[at].startswith(("=", "+", "-", "@")) + names[at]
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerow(names)
        for line, row in enumerate(csv.reader(file, delimiter=separator), 2):
            for at in (at for at in changes if at < len(row) and row[at].strip()):
                try:
                    row[at] = repr(changes[at].sign * float(row[at]) + changes[at].offset)
                except ValueError:
                    raise FileError(path, f"{row[at]!r} is not a number.", line) from None
            writer.writerow(row)
    text.detach()
    return [header[at] for at in changes]


def _npz(path: Path, stream: IO[bytes], plan: _Plan) -> list[str]:
    done = []
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(stream, "w") as target:
        keys = [entry.filename.removesuffix(".npy") for entry in source.infolist()]
        for entry, key, name in zip(source.infolist(), keys, _renamed(keys, plan), strict=True):
            target.compression = entry.compress_type
            with (
                source.open(entry) as old,
                target.open(f"{name}.npy", "w", force_zip64=True) as new,
            ):
                if key in plan.arrays or key in plan.columns:
                    _npy(old, new, key, plan)
                    done.append(key)
                else:
                    shutil.copyfileobj(old, new)
    return done


def _npy(old: IO[bytes], new: IO[bytes], key: str, plan: _Plan) -> None:
    npy = np.lib.format
    is_first_version = npy.read_magic(old) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, by_columns, type_ = read_header(old)
    if type_.kind != "f" or not shape:
        raise ValueError(f"{key} is no array of floating-point numbers.")
    change, column = plan.arrays.get(key), plan.columns.get(key)
    width = len(change.offset) if change else shape[-1]
    header = {"descr": type_.str, "fortran_order": False, "shape": (*shape[:-1], width)}
    npy.write_array_header_1_0(new, header)
    step = shape[-1] if change else 1
    while data := old.read(-1 if by_columns else _ROWS * step * type_.itemsize):
        values = np.frombuffer(data, type_)
        rows = values.reshape(shape, order="F") if by_columns else values.reshape(-1, step)
        converted = column.sign * rows + column.offset if column else plan.arrays[key](rows)
        new.write(converted.astype(type_).tobytes())


def _parquet(path: Path, stream: IO[bytes], plan: _Plan) -> list[str]:
    with needing("parquet"):
        import pyarrow as arrow
        from pyarrow import parquet
    source = parquet.ParquetFile(path)
    names = source.schema_arrow.names

    def converted(batch: Any) -> Any:
        columns = [_column(own, name, plan) for own, name in zip(batch.columns, names, strict=True)]
        return arrow.RecordBatch.from_arrays(columns, _renamed(names, plan))

    schema = converted(arrow.RecordBatch.from_pylist([], source.schema_arrow)).schema
    if schema.equals(source.schema_arrow):  # Then its metadata still describes the columns.
        schema = source.schema_arrow
    with parquet.ParquetWriter(stream, schema) as writer:
        for batch in source.iter_batches(_ROWS):
            writer.write_batch(converted(batch))
    return [name for name in names if name in plan.columns or name in plan.arrays]


def _column(column: Any, name: str, plan: _Plan) -> Any:
    import pyarrow as arrow

    if joint := plan.columns.get(name):
        values = joint.sign * column.to_numpy(zero_copy_only=False) + joint.offset
        return arrow.array(values, mask=column.is_null().to_numpy(zero_copy_only=False))
    if (change := plan.arrays.get(name)) is None:
        return column
    if not hasattr(column, "flatten") or any(len(row) != change.inputs for row in column):
        raise ValueError(f"each row of {name} must list the {change.inputs} joints of A.")
    rows = change(column.flatten().to_numpy(zero_copy_only=False).reshape(-1, change.inputs))
    lists = arrow.FixedSizeListArray.from_arrays(rows.ravel(), len(change.offset))
    is_fixed = arrow.types.is_fixed_size_list(column.type)
    return lists if is_fixed else lists.cast(arrow.list_(lists.type.value_type))
