"""`certify convert` on LeRobot data sets. See also `tools/lerobot_check.py`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pyarrow as arrow
import pytest
from pyarrow import parquet
from test_recordings import MAP, POSES, in_b

import certify
from certify.core.gauge.correspondence import Correspondence, Frames
from certify.transport import convert
from certify.transport.recordings import lerobot

NAMES = ["pan.pos", "lift.pos", "grip.pos", "x", "y", "z"]
ROWS = np.hstack([POSES, POSES[::-1] ** 2]).astype("f")
EPISODES = [slice(0, 12), slice(12, 20)]
VIDEO = "videos/front/chunk-000/file-000.mp4"


def statistics(rows, quantiles=(1, 10, 50, 90, 99)):
    found = {
        name: getattr(np, name)(rows, axis=0).tolist() for name in ("min", "max", "mean", "std")
    }
    found |= {f"q{q:02}": np.percentile(rows, q, axis=0).tolist() for q in quantiles}
    return found | {"count": [len(rows)]}


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, arrow.Table):
        parquet.write_table(content, path, row_group_size=12)
    else:
        Path(path).write_text(content if isinstance(content, str) else json.dumps(content))


def data_set(version, names=NAMES, quantiles=(1, 10, 50, 90, 99)):
    features = {
        "action": {"dtype": "float32", "shape": [6], "names": names},
        "front": {"dtype": "video", "shape": [3, 4, 4], "names": ["channel", "height", "width"]},
        "episode_index": {"dtype": "int64", "shape": [1], "names": None},
    }
    write("a/meta/info.json", {"codebase_version": version, "fps": 30, "features": features})
    write(f"a/{VIDEO}", "pictures")
    actions = arrow.FixedSizeListArray.from_arrays(ROWS.ravel(), 6)
    table = arrow.table({"action": actions, "episode_index": [0] * 12 + [1] * 8})
    if version == "v2.1":
        lines = []
        for index, rows in enumerate(EPISODES):
            write(f"a/data/chunk-000/episode_{index:06}.parquet", table[rows])
            stats = {"action": statistics(ROWS[rows], ())}
            lines.append(json.dumps({"episode_index": index, "stats": stats}))
        write("a/meta/episodes_stats.jsonl", "\n".join(lines))
        return
    write("a/data/chunk-000/file-000.parquet", table)
    write("a/meta/stats.json", {"action": statistics(ROWS, quantiles)})
    episodes = [
        {"episode_index": index}
        | {f"stats/action/{key}": x for key, x in statistics(ROWS[rows], quantiles).items()}
        for index, rows in enumerate(EPISODES)
    ]
    write("a/meta/episodes/chunk-000/file-000.parquet", arrow.Table.from_pylist(episodes))


def read(folder):
    """Its rows, and each set of statistics with the rows that it is about."""
    rows = np.array(parquet.read_table(f"{folder}/data")["action"].to_pylist())
    if (lines := Path(folder, "meta/episodes_stats.jsonl")).exists():
        stored = [json.loads(line)["stats"]["action"] for line in lines.read_text().splitlines()]
        return rows, zip(stored, EPISODES, strict=True)
    stored = [
        {key.split("/")[-1]: x for key, x in episode.items() if key.startswith("stats/")}
        for episode in parquet.read_table(f"{folder}/meta/episodes").to_pylist()
    ]
    stored.append(json.loads(Path(folder, "meta/stats.json").read_text())["action"])
    return rows, zip(stored, [*EPISODES, slice(None)], strict=True)


def assert_statistics_are_fresh(rows, stored):
    for found, episode in stored:
        fresh = statistics(rows[episode])
        for name, values in found.items():
            assert values == pytest.approx(fresh[name], abs=1e-5), name


def feature():
    return json.loads(Path("b/meta/info.json").read_text())["features"]["action"]


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_rows_names_and_statistics_are_converted(version):
    data_set(version)
    assert convert("a", "b", MAP) == ["action"]
    rows, stored = read("b")
    assert rows == pytest.approx(np.hstack([in_b(POSES), ROWS[:, 3:]]), abs=1e-6)
    assert_statistics_are_fresh(rows, stored)
    assert feature()["names"] == ["grip.pos", "yaw.pos", "lift.pos", "x", "y", "z"]
    assert Path("b", VIDEO).samefile(Path("a", VIDEO))


@pytest.mark.parametrize("version", ["v2.1", "v3.0"])
def test_a_turned_vector_is_measured_again(version):
    data_set(version, quantiles=())
    turn = certify.spatial.rotation_of_rpy(0, 0, 0.7)
    frames = Frames("unattached", links_move=True)
    turned = Correspondence(MAP.a, MAP.b, MAP.joints, root=turn, world=turn, frames=frames)
    with pytest.raises(certify.CertifyError, match=r"action\[x\]"):
        convert("a", "b", turned)
    convert("a", "b", turned, columns="x,y,z=world_xyz")
    rows, stored = read("b")
    assert rows[:, 3:] == pytest.approx(ROWS[:, 3:] @ turn.T, abs=1e-6)
    assert_statistics_are_fresh(rows, stored)


def test_a_stepwise_quantile_of_a_reversed_joint_is_taken_afresh(monkeypatch):
    """LeRobot's quantile is the first sample to reach its rank, so it does not simply swap."""
    exact = np.percentile
    monkeypatch.setattr(np, "percentile", lambda *x, axis: exact(*x, axis, method="inverted_cdf"))
    data_set("v3.0")
    convert("a", "b", MAP)
    rows, stored = read("b")
    found, episode = next(stored)
    assert found["q50"] == pytest.approx(statistics(rows[episode])["q50"], abs=1e-3)


def test_the_order_is_that_of_the_names():
    data_set("v3.0", {"motors": ["main_lift", "main_pan", *NAMES[2:]]})
    convert("a", "b", MAP, ignore_ranges=True)
    assert feature()["names"]["motors"][:2] == ["main_lift", "main_yaw"]
    assert read("b")[0][:, 1] == pytest.approx(0.5 - ROWS[:, 1], abs=1e-6)


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("meta/modality.json", {}, "--drop meta/modality.json"),
        ("meta/stats.json", {"action": {"skew": [0] * 6}}, "statistic skew of action"),
        ("meta/stats.json", {"action": 3}, "not as LeRobot writes them"),
        ("meta/stats.json", {"delta": {}}, "--keep delta"),
        ("meta/info.json", {"codebase_version": "v1.6"}, "v1.6"),
        ("data/chunk-001/file-000.parquet", "cut short", "cannot be read as Parquet"),
        ("data/chunk-001/file-000.parquet", arrow.table({"action": [1.0]}), "other columns"),
    ],
)
def test_a_data_set_that_cannot_be_converted_leaves_nothing(file, content, message):
    data_set("v3.0")
    write(f"a/{file}", content)
    with pytest.raises(certify.CertifyError, match=message):
        convert("a", "out/b", MAP)
    assert not Path("out").exists()


def test_an_interrupted_run_leaves_nothing(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    data_set("v2.1")
    monkeypatch.setattr(lerobot, "_link", interrupt)
    with pytest.raises(KeyboardInterrupt):
        convert("a", "out/b", MAP)
    assert not Path("out").exists()


def test_published_metadata_is_converted(shared):
    shutil.copytree(
        shared / "recordings/lerobot_reachy2/v21_apple_storage", "a", copy_function=shutil.copyfile
    )
    Path("a").chmod(0o755)
    rows = arrow.FixedSizeListArray.from_arrays(np.zeros(19, "f"), 19)
    write("a/data/0.parquet", arrow.table({"action": rows, "observation.state": rows}))
    change = {"joints": [{"a": "j1", "sign": -1, "offset": 2}]}
    convert("a", "b", change, joints=[f"j{n}" for n in range(19)])
    before, after = (
        json.loads(Path(x, "meta/episodes_stats.jsonl").read_text().splitlines()[2])["stats"]
        for x in "ab"
    )
    assert after["action"]["min"][1] == 2 - before["action"]["max"][1]
    assert after["action"]["std"] == before["action"]["std"]
    assert after["observation.image"] == before["observation.image"]
