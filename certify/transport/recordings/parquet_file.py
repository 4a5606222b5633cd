"""A recording as a Parquet file. Its row groups, codecs and metadata carry over."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from certify import files
from certify.errors import FileError, needing
from certify.spatial import Array
from certify.transport.recordings import parquet_metadata
from certify.transport.recordings.fields import BATCH_ROWS, Content, Field
from certify.transport.recordings.plan import Plan
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.vocabulary import words_of

with needing("parquet"):
    import pyarrow as arrow
    from pyarrow import compute, parquet, types

#: A row group is held in memory until it is written, so one of more bytes is split.
_MAX_GROUP_BYTES = 16 * files.MEGABYTE

#: Rows with pictures in them are read in batches of about this many bytes.
_BATCH_BYTES = 8 * files.MEGABYTE


class ParquetFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with opened(path) as source:
            schema = source.schema_arrow
            if len(set(schema.names)) < len(schema.names):
                raise FileError(path, "two of its columns have one name. Rename one.")
            self.fields = [_field(source, column) for column in schema]
        self.fields += parquet_metadata.fields_of(schema.metadata or {})

    def write(self, output: Path, plan: Plan) -> None:
        with files.drafted(output) as stream:
            self.write_to(stream, plan)

    def write_to(self, stream: IO[bytes], plan: Plan) -> None:
        with opened(self.path) as source:
            schema = self._new_schema(source.schema_arrow, plan)
            converted = (self._converted(batch, schema, plan) for batch in batches(source))
            write_like(source, stream, schema, converted)

    def _new_schema(self, schema: Any, plan: Plan) -> Any:
        columns, changed = [], {}
        for column in schema:
            if column.name in plan.dropped:
                continue
            new = column.with_name(plan.name_of(column.name))
            conversion = plan.conversions.get(column.name)
            if conversion and conversion.changes_numbers:
                new = new.with_type(floating(column.type, len(conversion.outputs)))
            elif column.name in plan.names:
                new = new.with_type(_resized(column.type, len(plan.names[column.name])))
            if not new.equals(column):
                changed[column.name] = new
            columns.append(new)
        metadata = parquet_metadata.updated(schema.metadata or {}, changed, plan.dropped)
        return arrow.schema(columns, metadata or None)

    def _converted(self, batch: Any, schema: Any, plan: Plan) -> Any:
        fields = {field.name: field for field in self.fields}
        values = cache(partial(_values_in, batch, fields))
        names = [name for name in batch.schema.names if name not in plan.dropped]
        columns = []
        for name, new in zip(names, schema, strict=True):
            column = batch.column(name)
            if name in plan.names:
                column = _names_column(column, fields[name], plan.names[name], new.type)
            elif conversion := plan.conversions.get(name):
                result = conversion(values)
                if conversion.changes_numbers:
                    column = column_of(result, column, new.type)
            columns.append(column)
        return arrow.RecordBatch.from_arrays(columns, schema=schema)


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        source = parquet.ParquetFile(path, buffer_size=1 << 16, pre_buffer=False)
    except (arrow.ArrowException, OSError) as error:
        raise FileError(path, f"cannot be read as Parquet: {error}") from error
    with source:
        try:
            yield source
        except arrow.ArrowException as error:
            raise FileError(path, f"cannot be converted: {error}") from error


def batches(source: Any, columns: list[str] | None = None) -> Iterator[Any]:
    metadata = source.metadata
    size = sum(metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups))
    rows = min(BATCH_ROWS, 1 + _BATCH_BYTES * metadata.num_rows // max(size, 1))
    return source.iter_batches(rows, columns=columns, use_threads=False)


def write_like(source: Any, stream: IO[bytes], schema: Any, converted: Iterable[Any]) -> None:
    """Write batches with the row groups and the codecs of the file that they came from."""
    metadata = source.metadata
    sizes = (metadata.row_group(at).num_rows for at in range(metadata.num_row_groups))
    sizes = (size for size in sizes if size)
    with parquet.ParquetWriter(stream, schema, compression=_codecs(source, schema)) as writer:
        held, held_bytes, missing = [], 0, 0
        for batch in converted:
            while len(batch):
                missing = missing or next(sizes)
                piece, batch = batch[:missing], batch[missing:]
                held.append(piece)
                held_bytes += piece.nbytes if len(piece) < missing else 0
                missing -= len(piece)
                if not missing or held_bytes > _MAX_GROUP_BYTES:
                    table = arrow.Table.from_batches(held)
                    writer.write_table(table, row_group_size=len(table))
                    held, held_bytes = [], 0


def _codecs(source: Any, schema: Any) -> str | dict[str, str]:
    if not source.metadata.num_row_groups:
        return "snappy"
    group = source.metadata.row_group(0)
    chunks = [group.column(at) for at in range(group.num_columns)]
    codecs = {x.path_in_schema: x.compression.replace("UNCOMPRESSED", "NONE") for x in chunks}
    usual = max(codecs.values(), key=list(codecs.values()).count)
    if set(codecs.values()) == {usual}:
        return usual
    empty = arrow.BufferOutputStream()
    parquet.write_metadata(schema, empty)
    leaves = parquet.read_metadata(arrow.BufferReader(empty.getvalue())).schema
    return {leaf.path: codecs.get(leaf.path, usual) for leaf in leaves}


def is_list(type_: Any) -> bool:
    return types.is_list(type_) or types.is_large_list(type_) or types.is_fixed_size_list(type_)


def _is_number(type_: Any) -> bool:
    return types.is_floating(type_) or types.is_integer(type_)


def _is_string(type_: Any) -> bool:
    return types.is_string(type_) or types.is_large_string(type_)


def _has_numbers(type_: Any) -> bool:
    if isinstance(type_, arrow.BaseExtensionType):
        return _has_numbers(type_.storage_type)
    if types.is_dictionary(type_):
        return _has_numbers(type_.value_type)
    inner = (type_.field(at).type for at in range(type_.num_fields))
    return _is_number(type_) or types.is_decimal(type_) or any(map(_has_numbers, inner))


def _field(source: Any, column: Any) -> Field:
    name, type_ = column.name, column.type
    if _is_number(type_):
        return Field(name, Content.NUMBERS)
    if is_list(type_) and _is_number(type_.value_type):
        is_fixed = types.is_fixed_size_list(type_)
        width = type_.list_size if is_fixed else len(_first_row(source, name))
        return Field(name, Content.NUMBERS, width) if width else Field(name, Content.TEXT)
    if is_list(type_) and _is_string(type_.value_type) and words_of(name) & _OF_NAMES:
        return Field(name, Content.NAMES, labels=tuple(map(str, _first_row(source, name))))
    return Field(name, Content.OPAQUE if _has_numbers(type_) else Content.TEXT, instead=str(type_))


_OF_NAMES = frozenset({"name", "names", "joints"})


def _first_row(source: Any, name: str) -> list[Any]:
    for batch in batches(source, [name]):
        for row in batch.column(name):
            if row.is_valid and len(row):
                return row.as_py()
    return []


def floating(type_: Any, width: int) -> Any:
    """The type of a converted column. Whole numbers become doubles."""
    if not is_list(type_):
        return type_ if types.is_floating(type_) else arrow.float64()
    return _resized(type_, width, floating(type_.value_type, 1))


def _resized(type_: Any, width: int, value_type: Any = None) -> Any:
    item = type_.value_field.with_type(value_type or type_.value_type)
    if types.is_fixed_size_list(type_):
        return arrow.list_(item, width)
    return arrow.large_list(item) if types.is_large_list(type_) else arrow.list_(item)


def _values_in(batch: Any, fields: dict[str, Field], name: str) -> Array:
    return values_of(batch.column(name), name, fields[name].width)


def values_of(column: Any, name: str, width: int) -> Array:
    """A column's rows as floats. A null is NaN."""
    if not is_list(column.type):
        return column.to_numpy(zero_copy_only=False).astype(float)[:, None]
    lengths = compute.min_max(compute.list_value_length(column)).as_py()
    for length in set(lengths.values()) - {width, None}:
        raise Refusal(f"the rows of {name} differ in length: {width} and {length}.")
    flat = column.flatten().to_numpy(zero_copy_only=False)
    present = flat.reshape(-1, width).astype(float, order="F")
    if not column.null_count:
        return present
    values = np.full((len(column), width), math.nan)
    values[~_nulls(column)] = present
    return values


def _nulls(column: Any) -> Array:
    return column.is_null().to_numpy(zero_copy_only=False)


def column_of(values: Array, old: Any, type_: Any) -> Any:
    """What was null stays null."""
    if not is_list(type_):
        numbers = values[:, 0].astype(type_.to_pandas_dtype())
        return arrow.array(numbers, from_pandas=bool(old.null_count))
    is_fixed = types.is_fixed_size_list(type_)
    nulls = _nulls(old)
    mask = old.is_null() if old.null_count else None
    if old.null_count and not is_fixed:
        values = values[~nulls]
    numbers = values.astype(type_.value_type.to_pandas_dtype(), order="C").ravel()
    flat = arrow.array(numbers, from_pandas=bool(old.flatten().null_count))
    if is_fixed:
        return arrow.FixedSizeListArray.from_arrays(flat, type=type_, mask=mask)
    offsets = np.concatenate([[0], np.cumsum(~nulls)]) * values.shape[1]
    lists = arrow.LargeListArray if types.is_large_list(type_) else arrow.ListArray
    return lists.from_arrays(offsets, flat, type=type_, mask=mask)


def _names_column(column: Any, field: Field, names: list[str], type_: Any) -> Any:
    rows = column.to_pylist()
    if any(row is not None and tuple(row) != field.labels for row in rows):
        raise Refusal(f"{field.name} lists other joints in some rows. Split the recording there.")
    return arrow.array([None if row is None else names for row in rows], type_)
