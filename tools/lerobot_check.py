"""Hold `certify convert` against the `lerobot` package.

LeRobot writes a data set, certify converts it, and LeRobot loads the result and computes its
statistics afresh. Run this with a Python that has lerobot; `certify` is called as a command.
lerobot 0.3 writes version 2.1, and later ones version 3.0.

    python tools/lerobot_check.py
"""

import json
import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from lerobot.datasets.compute_stats import aggregate_stats, compute_episode_stats
from lerobot.datasets.lerobot_dataset import LeRobotDataset

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
ARRAYS = ("action", "observation.state")
LENGTHS = (100, 73, 200)

#: LeRobot's own migration of SO-100 and SO-101 recordings.
CHANGE = {
    "joints": [
        {"a": "shoulder_lift", "sign": -1, "offsetDegrees": 90},
        {"a": "elbow_flex", "offsetDegrees": -90},
    ]
}


def record(folder: Path) -> np.ndarray:
    """Returns the rows of `action`."""
    random = np.random.default_rng(0)
    array = {"dtype": "float32", "shape": (6,), "names": [f"{joint}.pos" for joint in JOINTS]}
    camera = {"dtype": "video", "shape": (64, 64, 3), "names": ["height", "width", "channels"]}
    features = {**dict.fromkeys(ARRAYS, array), "observation.images.front": camera}
    data = LeRobotDataset.create("local/old", 30, features, root=folder, video_backend="pyav")
    actions = []
    for length in LENGTHS:
        for row in np.cumsum(random.normal(0, 3, (length, 6)), axis=0).astype("f") + 45:
            picture = random.integers(0, 255, (64, 64, 3), np.uint8)
            frame = {
                "action": row,
                "observation.state": row - 1,
                "observation.images.front": picture,
            }
            if hasattr(data, "finalize"):
                data.add_frame(frame | {"task": "wave"})
            else:
                data.add_frame(frame, task="wave")
            actions.append(row)
        data.save_episode()
    if hasattr(data, "finalize"):
        data.finalize()
    return np.array(actions)


def stored_statistics(data: LeRobotDataset) -> list[dict]:
    """Of each episode, and then of the whole set."""
    if hasattr(data.meta, "episodes_stats"):
        return [*data.meta.episodes_stats.values(), data.meta.stats]
    names = data.meta.stats["action"]
    episodes = [
        {array: {name: row[f"stats/{array}/{name}"] for name in names} for array in ARRAYS}
        for _, row in pd.read_parquet(data.root / "meta/episodes").iterrows()
    ]
    return [*episodes, data.meta.stats]


def main() -> None:
    with tempfile.TemporaryDirectory() as place:
        old, new, change = (Path(place, name) for name in ("old", "new", "change.json"))
        wanted = record(old) * [1, -1, 1, 1, 1, 1] + [0, 90, -90, 0, 0, 0]
        change.write_text(json.dumps(CHANGE))
        command = ["certify", "convert", old, "--map", change, "--degrees", "-o", new]
        subprocess.run(command, check=True)

        data = LeRobotDataset("local/new", root=new, video_backend="pyav")
        rows = {name: np.stack(list(data.hf_dataset[name])) for name in ARRAYS}
        ends = np.cumsum([0, *LENGTHS])
        fresh = [
            compute_episode_stats({x: rows[x][start:end] for x in ARRAYS}, data.features)
            for start, end in pairwise(ends)
        ]
        fresh.append(aggregate_stats(fresh))
        gaps = {"rows": np.abs(rows["action"] - wanted).max()}
        for name in fresh[0]["action"]:
            pairs = zip(stored_statistics(data), fresh, strict=True)
            gaps[name] = max(
                np.abs(x[a][name] - y[a][name]).max() for x, y in pairs for a in ARRAYS
            )
        print(f"Version {data.meta.info['codebase_version']}, {len(data)} rows. Largest gaps:")
        for name, gap in gaps.items():
            print(f"  {name:<6}{gap:.1e}")
        raise SystemExit(int(max(gaps.values()) > 0.01))


if __name__ == "__main__":
    main()
