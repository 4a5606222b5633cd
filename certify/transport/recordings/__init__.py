"""Convert a recording from A's conventions to B's, whole or not at all.

A container (`csv_file`, `npz_file`, `parquet_file`, `lerobot`) lists its `Field`s. `planning`
accounts for each one, and gives a `Plan`. The container then streams its rows through that.
"""

from certify.transport.recordings.converting import convert, convert_with
from certify.transport.recordings.options import Options

__all__ = ["Options", "convert", "convert_with"]
