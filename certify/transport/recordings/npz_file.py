"""A recording as NumPy saves it: several arrays in an NPZ file, or one in an NPY file."""

from __future__ import annotations

import io
import math
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from numpy.lib import format as npy

from certify import files
from certify.errors import FileError
from certify.spatial import Array
from certify.transport.recordings.fields import BATCH_ROWS, WHOLE_ROW, Content, Field
from certify.transport.recordings.plan import Conversion, Plan
from certify.transport.recordings.refusal import Refusal
from certify.transport.recordings.vocabulary import names_pictures

#: An array of more strings than this is no list of joints.
_MAX_NAMES = 4096

Opener = Callable[[str], IO[bytes]]


class _Header(NamedTuple):
    shape: tuple[int, ...]
    by_columns: bool
    type: np.dtype


class NpzFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path), zipfile.ZipFile(path) as archive:
            self.members = {x.filename.removesuffix(".npy"): x for x in archive.infolist()}
            arrays = [name for name, x in self.members.items() if x.filename.endswith(".npy")]
            found = {field.name: field for field in _fields(arrays, self._opener(archive))}
        self.fields = [found.get(name, Field(name, Content.OPAQUE)) for name in self.members]

    def write(self, output: Path, plan: Plan) -> None:
        with (
            files.drafted(output) as stream,
            _reading(self.path),
            zipfile.ZipFile(self.path) as source,
            zipfile.ZipFile(stream, "w") as target,
        ):
            for name, member in self.members.items():
                if name in plan.dropped:
                    continue
                entry = zipfile.ZipInfo(plan.name_of(name) + member.filename[len(name) :])
                entry.compress_type, entry.date_time = member.compress_type, member.date_time
                with target.open(entry, "w", force_zip64=True) as new:
                    _write(name, self._opener(source), new, self.fields, plan)

    def _opener(self, archive: zipfile.ZipFile) -> Opener:
        return lambda name: archive.open(self.members[name])


class NpyFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path):
            self.fields = _fields([WHOLE_ROW], self._open)

    def write(self, output: Path, plan: Plan) -> None:
        with files.drafted(output) as stream, _reading(self.path):
            _write(WHOLE_ROW, self._open, stream, self.fields, plan)

    def _open(self, _name: str) -> IO[bytes]:
        return self.path.open("rb")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise FileError(path, f"is damaged, or is not a NumPy file: {error}.") from error


def _header(stream: IO[bytes]) -> _Header:
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    return _Header(*read(stream))


def _fields(names: list[str], open_array: Opener) -> list[Field]:
    headers = {}
    for name in names:
        with open_array(name) as stream:
            headers[name] = _header(stream)
    lengths = Counter(header.shape[0] for header in headers.values() if len(header.shape) > 1)
    return [_field(name, header, set(lengths), open_array) for name, header in headers.items()]


def _field(name: str, header: _Header, row_counts: set[int], open_array: Opener) -> Field:
    """An array with one axis is a column, unless the tables beside it have other lengths."""
    shape, kind = header.shape, header.type.kind
    if len(shape) >= 3 and (names_pictures(name) or (len(shape) > 3 and header.type == np.uint8)):
        return Field(name, Content.TEXT)
    if kind in "fiu":
        is_one_row = len(shape) == 1 and bool(row_counts) and shape[0] not in row_counts
        width = shape[-1] if len(shape) > 1 or is_one_row else 1
        return Field(name, Content.NUMBERS, width) if width else Field(name, Content.TEXT)
    if kind in "SU" and len(shape) == 1 and 0 < shape[0] <= _MAX_NAMES:
        with open_array(name) as stream:
            strings = npy.read_array(stream).tolist()
        labels = (x.decode(errors="replace") if isinstance(x, bytes) else x for x in strings)
        return Field(name, Content.NAMES, labels=tuple(labels))
    return Field(name, Content.TEXT if kind in "SUbMm" else Content.OPAQUE)


def _write(name: str, open_array: Opener, new: IO[bytes], fields: list[Field], plan: Plan) -> None:
    with open_array(name) as old:
        if name in plan.names:
            is_bytes = _header(old).type.kind == "S"
            strings = [x.encode() if is_bytes else x for x in plan.names[name]]
            npy.write_array(new, np.array(strings))
            return
        conversion = plan.conversions.get(name)
        if conversion is None or not conversion.changes_numbers:
            shutil.copyfileobj(old, new)
        if conversion is None:
            return
        header = _header(old) if conversion.changes_numbers else None
    widths = {field.name: field.width for field in fields}
    type_ = _write_header(new, header, conversion) if header else None
    for batch in _batches(conversion, open_array, widths):
        result = conversion(batch.__getitem__)
        if type_:
            new.write(result.astype(type_).tobytes())


def _write_header(new: IO[bytes], header: _Header, conversion: Conversion) -> np.dtype:
    """Whole numbers become doubles, since an offset need not be whole."""
    type_ = header.type if header.type.kind == "f" else np.dtype(float)
    shape, width = header.shape, len(conversion.outputs)
    if width != len(conversion.slots):
        shape = (*shape[:-1], width)
    npy.write_array_header_1_0(new, {"descr": type_.str, "fortran_order": False, "shape": shape})
    return type_


def _batches(
    conversion: Conversion, open_array: Opener, widths: Mapping[str, int]
) -> Iterator[dict[str, Array]]:
    """The same rows of each array that a conversion needs."""
    with ExitStack() as stack:
        streams, counts = {}, set()
        for name in sorted(conversion.fields):
            stream = stack.enter_context(open_array(name))
            header = _header(stream)
            counts.add(math.prod(header.shape) // widths[name])
            streams[name] = _rows(stream, header, widths[name])
        if len(counts) > 1:
            raise Refusal(f"{' and '.join(streams)} belong together, and differ in length.")
        for batch in zip(*streams.values(), strict=True):
            yield dict(zip(streams, batch, strict=True))


def _rows(stream: IO[bytes], header: _Header, width: int) -> Iterator[Array]:
    if header.by_columns:  # Its rows are scattered over the whole array.
        whole = np.frombuffer(stream.read(), header.type).reshape(header.shape, order="F")
        stream = io.BytesIO(whole.tobytes())
    total = math.prod(header.shape) // width
    for start in range(0, total, BATCH_ROWS):
        count = min(BATCH_ROWS, total - start)
        values = np.frombuffer(stream.read(count * width * header.type.itemsize), header.type)
        yield values.reshape(count, width).astype(float, order="F")
