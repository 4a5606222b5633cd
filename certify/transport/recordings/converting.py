"""`convert`: choose the container, make the plan, and write all of the output or none."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol, Unpack

from certify import outputs
from certify.errors import FileError
from certify.files import Json, PathLike
from certify.transport.recordings.csv_file import CsvFile
from certify.transport.recordings.fields import Field
from certify.transport.recordings.maps import recording_map
from certify.transport.recordings.npz_file import NpyFile, NpzFile
from certify.transport.recordings.options import Choices, Options
from certify.transport.recordings.plan import Plan
from certify.transport.recordings.planning import plan_for
from certify.transport.recordings.refusal import Refusal
from certify.transport.source import AnyMap

_TAKEN = "a CSV, NPZ, NPY or Parquet file, or a LeRobot data set's folder"

_NOT_TAKEN = {
    ".h5": "HDF5",
    ".hdf5": "HDF5",
    ".mcap": "MCAP",
    ".bag": "a ROS bag",
    ".db3": "a ROS bag",
    ".pkl": "a pickle",
    ".pt": "a PyTorch file",
    ".tfrecord": "TFRecord",
    ".xlsx": "a workbook",
    ".zarr": "Zarr",
}


class Container(Protocol):
    fields: list[Field]

    def write(self, output: Path, plan: Plan) -> None: ...


def convert(
    source: PathLike,
    output: PathLike,
    map: AnyMap | Json,
    *,
    force: bool = False,
    **choices: Unpack[Choices],
) -> list[str]:
    """Write a recording of A as one of B. Returns the names of what it converted.

    Args:
        source: A CSV, NPZ, NPY or Parquet file, or a LeRobot data set's folder.
        map: Anything that `Transport` takes, or a hand-written change.
        force: Replace an output file that certify did not write.
        choices: The flags of `certify convert`, which `Options` explains.

    Raises:
        CertifyError: The map may change something that nothing explains, or the values do not fit
            A. Nothing is written then.
    """
    return convert_with(Path(source), Path(output), map, Options(**choices), force).converted


def convert_with(
    source: Path, output: Path, map: AnyMap | Json, options: Options, force: bool = False
) -> Plan:
    """As `convert`. The plan says what became of each field."""
    with outputs.guard(recording=output, force=force):
        outputs.note_read(source)
        try:
            container = _opened(source, output)
            plan = plan_for(container.fields, recording_map(map), options)
            container.write(output, plan)
            plan.finish()
        except Refusal as refusal:
            raise FileError(source, str(refusal)) from None
        except OSError as error:
            place = error.filename or source
            raise FileError(place, f"cannot be read: {error.strerror or error}.") from error
    return plan


def _opened(source: Path, output: Path) -> Container:
    suffix = source.suffix.lower()
    if suffix in _NOT_TAKEN:
        raise Refusal(f"is {_NOT_TAKEN[suffix]}, which cannot be converted. Export {_TAKEN}.")
    if source.is_dir():
        from certify.transport.recordings.lerobot import DataSet

        return DataSet(source)
    if not source.is_file():
        raise Refusal("cannot be read: no such file.")
    if suffix not in (".csv", ".tsv", ".npz", ".npy", ".parquet"):
        raise Refusal(f"is not {_TAKEN}.")
    if output.suffix.lower() != suffix:
        raise FileError(output, f"must end in {suffix}, as the input does.")
    if suffix == ".parquet":
        from certify.transport.recordings.parquet_file import ParquetFile

        return ParquetFile(source)
    if suffix == ".npz":
        return NpzFile(source)
    return NpyFile(source) if suffix == ".npy" else CsvFile(source)
