import importlib.util
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT

import certify
from certify import files
from certify.bench import Plan, jobs, run
from certify.bench.suite import suite_named
from certify.verdict.certificate import envelope, keys

SMALL = Plan("reach", Path("out"), conditions=["axis", "transport"], rewrites=2, episodes=2)


def test_the_built_in_run(cli):
    results = json.loads(
        cli(
            "bench",
            "reach",
            "--policy",
            "stiff",
            "soft",
            "--out",
            "out",
            "--rewrites",
            2,
            "--jobs",
            1,
            "--json",
        ).stdout
    )
    files.validate(results, "results", "bench-v1")
    conditions, table = results["conditions"], pd.read_csv("out/episodes.csv")
    assert conditions["combined"]["retained"] < 0.6 and conditions["names"]["identical"] == 16
    assert [
        conditions[name]["retained"] for name in ("transport", "transport-structure")
    ] == pytest.approx([1, 1])
    assert (conditions["transport-names"]["mean"], conditions["transport-names"]["refused"]) == (
        None,
        4,
    )
    means = table.groupby("condition").score.mean()
    assert conditions["axis"]["mean"] == pytest.approx(means["axis"])
    assert conditions["axis"]["loss"] == pytest.approx(means["original"] - means["axis"])
    assert conditions["axis"]["worst"] == pytest.approx(
        table[table.condition == "axis"].groupby(["policy", "rewrite"]).score.mean().min()
    )
    assert Path("out/report.html").read_text().count("data:image/png") == 1
    assert "<b>stiff</b> scores" in Path("out/report.html").read_text()
    low, high = conditions["axis"]["retainedInterval"]  # One robot, so rewrites are resampled.
    assert low < conditions["axis"]["retained"] < high


def resigned(path, change, key=None):
    predicate = envelope.opened(path, [])[0]["predicate"]
    change(predicate)
    files.write_json(path, envelope.sealed(predicate, key))


def untrusted(path):
    keys.keygen("stranger")
    resigned(path, lambda _: None, "stranger")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (Path.unlink, "certificate is missing"),
        (
            lambda path: path.write_text(
                path.read_text().replace('"payload": "ey', '"payload": "ez')
            ),
            "edited",
        ),
        (lambda path: path.write_text("{"), "cannot be read"),
        (untrusted, "no trusted key"),
        (
            lambda path: shutil.copy(path.with_name("axis+zero+order+names-0.cert.json"), path),
            "not the file",
        ),
        (
            lambda path: resigned(path, lambda p: p["versions"].update(mujoco="3.0.0")),
            "mujoco 3.0.0",
        ),
        (lambda path: resigned(path, lambda p: p["simulators"].clear()), "does not cover mujoco"),
        (
            lambda path: resigned(path, lambda p: p["layers"].update(contact="not compared")),
            "leaves out",
        ),
        (
            lambda path: resigned(path, lambda p: p["map"]["controls"][0].update(offset=0.3)),
            "interface",
        ),
    ],
)
def test_a_bad_certificate_is_refused_with_its_reason(spoil, reason):
    run(SMALL)
    (certificate,) = Path("out").rglob("axis-0.cert.json")
    spoil(certificate)
    results = run(replace(SMALL, given=certificate.parents[1]))
    (refused,) = results["refused"]
    assert (refused["condition"], refused["rewrite"]) == ("axis", 0) and reason in refused["reason"]
    assert results["conditions"]["axis"]["episodes"] == 2


def test_an_interrupted_run_resumes_with_nothing_lost_or_doubled(monkeypatch):
    def interrupt(done, total):
        if done == total - 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(SMALL, progress=interrupt)
    scored = []
    monkeypatch.setattr(jobs, "perform", lambda x, do=jobs.perform: scored.append(x) or do(x))
    assert run(SMALL) and len(scored) == 2
    run(replace(SMALL, out=Path("whole")))
    assert Path("out/episodes.csv").read_text() == Path("whole/episodes.csv").read_text()


FRAGILE = """
import os
from certify.bench.reach import Reach

class Fragile(Reach):
    def policy(self, folder, name):
        return "stiff"

    def score(self, policy, episodes):
        if episodes[0].treatment == "transport" and not os.path.exists("died"):
            open("died", "w").close()
            os.kill(os.getpid(), 9)
        return super().score(policy, episodes)
"""


@pytest.mark.slow
def test_a_users_suite_survives_a_killed_worker_with_the_same_results():
    Path("my_suite.py").write_text(FRAGILE)
    results = run(replace(SMALL, suite="my_suite:Fragile", policies=["=1+1 $x$ <b>"]), jobs=2)
    assert (
        Path("died").exists()
        and results["conditions"] == run(replace(SMALL, out=Path("one")))["conditions"]
    )
    assert (
        "\n'=1+1" in Path("out/episodes.csv").read_text()
        and "$ <b>" not in Path("out/report.html").read_text()
    )


MINIMAL = """
from pathlib import Path
import mujoco
from certify.bench import Suite
from certify.transport import Controls, Transport

class Minimal(Suite):
    held_joints = {held}

    def robots(self, folder, policy):
        return [Path("cart.xml").absolute()], []

    def score(self, policy, episodes):
        return [{factor} * self.travel(episode) for episode in episodes]

    def travel(self, episode):
        data = mujoco.MjData(mujoco.MjModel.from_xml_path(str(episode.robot)))
        data.qvel = episode.gauge.velocities([1, 0]) if episode.gauge else [1, 0]
        ctrl = [episode.treatment != "nothing"]
        if episode.repair:
            ctrl = Transport(episode.repair, [], [Controls()]).action(ctrl)
        data.ctrl = ctrl
        mujoco.mj_step(data.model, data, 50)
        return data.qpos[0]
"""


def test_a_minimal_suite_is_guarded_and_never_resumed_from_stale_scores():
    Path("cart.xml").write_text(
        """<mujoco><worldbody><body><joint name="x" type="slide" axis="1 0 0"/><geom size=".1"/>
        <body><joint name="pole" axis="0 1 0"/><geom size=".05" pos="0 0 -.3"/></body></body>
        </worldbody><actuator><motor joint="pole"/></actuator></mujoco>"""
    )

    def results(held, factor):
        Path("minimal.py").write_text(MINIMAL.format(held=held, factor=factor))
        sys.modules.pop("minimal", None)
        suite_named.cache_clear()
        return run(replace(SMALL, suite="minimal:Minimal", policies=["any"], flip_chance=1))

    assert "reward changes" in results((), 1)["refused"][0]["reason"]
    first, second = (results(("x",), factor)["conditions"] for factor in (1, 200))
    assert first["transport"]["retained"] == pytest.approx(1) and first["axis"]["retained"] < 0
    assert second["original"]["mean"] == pytest.approx(200 * first["original"]["mean"])


@pytest.mark.slow
def test_a_run_on_dask_gives_the_same_results():
    pytest.importorskip("distributed")
    keys.private_key()
    common = ["--host", "127.0.0.1", "--no-dashboard", "--scheduler-file", "scheduler.json"]
    commands = [
        ["scheduler", "--port", "0", "--dashboard-address", "127.0.0.1:0"],
        *[["worker", "--nthreads", "2", "--no-nanny", "--dashboard-address", "127.0.0.1:0"]] * 2,
    ]
    processes = [
        subprocess.Popen(
            [sys.executable, "-m", "dask", *command, *common],
            env=os.environ,
            stderr=subprocess.DEVNULL,
        )
        for command in commands
    ]
    try:
        from distributed import Client

        with Client(scheduler_file="scheduler.json", timeout=90) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        results = run(SMALL, scheduler=address)
        robots = ROOT.parent / "shared/policies/modular_pybullet"
        if robots.is_dir() and importlib.util.find_spec("pybullet"):
            modular = Plan("modular", Path("modular"), [], robots, ["axis"], rewrites=1, limit=1)
            assert run(modular, scheduler=address)["conditions"]["original"]["mean"] > 0.5
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert results == run(replace(SMALL, out=Path("one")))


def test_bad_settings_are_named():
    for change in ({"suite": "nope"}, {"conditions": ["canonical"]}, {"policies": ["nope"]}):
        with pytest.raises(certify.CertifyError, match="Choose from"):
            run(replace(SMALL, **change))


@pytest.mark.slow
def test_the_released_modular_policy_collapses_and_recovers(shared):
    pytest.importorskip("pybullet")
    plan = Plan(
        "modular",
        Path("out"),
        robots=shared / "policies/modular_pybullet",
        conditions=["axis", "transport"],
        rewrites=1,
        limit=1,
        repaired=["axis"],
    )
    results = run(plan)
    means = {name: own["mean"] for name, own in results["conditions"].items()}
    assert means["transport"] == means["original"] > 0.5 and means["axis"] < 0.3
    assert (
        results["kinds"]["axis"]["claim"] == "bit-identical"
        and "order" not in results["settings"]["combined"]
    )
