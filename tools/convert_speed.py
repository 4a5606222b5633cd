"""The time and the memory of `certify convert`.

    python tools/convert_speed.py [ROWS]

It converts two arrays of 29 joints, and compares Parquet with reading and writing the same file in
pyarrow. Each measurement has a process of its own. Times are CPU seconds, without the imports.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pyarrow as arrow
from pyarrow import parquet

from certify.core.gauge.correspondence import Correspondence, Frames, Side
from certify.core.gauge.map import JointMap
from certify.transport import convert

NAMES = [f"joint_{number}" for number in range(29)]
MAP = Correspondence(
    Side("a", dict.fromkeys(NAMES, 0.0), ranges=dict.fromkeys(NAMES, (-1.0, 1.0))),
    Side("b", dict.fromkeys(reversed(NAMES), 0.0)),
    tuple(JointMap(name, name, (-1) ** at, 0.1) for at, name in enumerate(NAMES)),
    frames=Frames(),
)


def write(path: Path, rows: int, group: int | None) -> None:
    values = np.random.default_rng(0).uniform(-1, 1, (2, rows, len(NAMES))).astype("f")
    arrays = {"action": values[0], "observation.state": values[1]}
    if path.suffix == ".npz":
        np.savez(path, **arrays)
    elif path.suffix == ".csv":
        np.savetxt(path, values[0], "%.6f", ",", header=",".join(NAMES), comments="")
    else:
        lists = {x: arrow.FixedSizeListArray.from_arrays(arrays[x].ravel(), 29) for x in arrays}
        table = arrow.table(lists | {"index": np.arange(rows)})
        parquet.write_table(table, path, row_group_size=group)


def measured(source: Path, group: int | None, with_certify: bool) -> tuple[float, float]:
    """CPU seconds, and the most memory in MB."""
    import certify.transport.recordings.parquet_file  # noqa: F401

    output = source.with_stem(f"out-{with_certify}")
    arrow.array(np.zeros(1))  # This imports pandas, if it is there.
    start = time.process_time()
    if with_certify:
        convert(source, output, MAP)
    else:
        parquet.write_table(parquet.ParquetFile(source).read(), output, row_group_size=group)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def alone(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="?", default=100_000)
    base = parser.parse_args().rows
    print("| File | Rows | Seconds | pyarrow's | Memory, MB |\n|---|---|---|---|---|")
    for label, suffix, group, least in (
        ("Parquet, row groups of 300", ".parquet", 300, base // 2),
        ("Parquet, pyarrow's row groups", ".parquet", None, base),
        ("NPZ", ".npz", None, base),
        ("CSV", ".csv", None, base // 20),
    ):
        for rows in (least, 10 * least):
            with tempfile.TemporaryDirectory() as folder:
                source = Path(folder, f"in{suffix}")
                alone(write, source, rows, group)
                seconds, memory = alone(measured, source, group, True)
                bare = (
                    f"{alone(measured, source, group, False)[0]:.2f}" if "Parquet" in label else "-"
                )
            print(f"| {label} | {rows:,} | {seconds:.2f} | {bare} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
