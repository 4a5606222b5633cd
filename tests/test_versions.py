"""Certificates across versions of MuJoCo. `.ci/run` also runs this file on older ones."""

import json
from pathlib import Path

import mujoco
import pytest

import certify
from certify import files
from certify.verdict.certificate import envelope

PAIR = "gripper.urdf", "gripper.xml"


def rechecked_as_if_made_by_another_mujoco(spoil=lambda _: None):
    report = json.loads(json.dumps(certify.check(*PAIR).to_json()))
    assert report["versions"]["mujoco"] == mujoco.__version__
    report["versions"]["mujoco"] = "3.9.9"
    report["residuals"]["inertia"] += 1e-8
    report["bounds"]["position"] += 1e-8
    spoil(report)
    files.write_json("cert.json", envelope.sealed(report, None))
    return certify.verify("cert.json", *PAIR, recheck=True)


def test_figures_that_another_mujoco_measured_are_listed_as_not_repeated():
    result = rechecked_as_if_made_by_another_mujoco()
    assert result and any("another version of MuJoCo" in text for text in result.not_repeated)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda report: report["witness"]["links"][1].update(offset=1.0),
        lambda report: report["map"]["positions"][0].update(offset=1.0),
        lambda report: report["notCompared"].pop(),
        lambda report: report["assumptions"].pop(),
    ],
)
def test_every_other_claim_is_still_held_against_the_files(spoil):
    assert not rechecked_as_if_made_by_another_mujoco(spoil)


def test_a_certificate_that_mujoco_4_2_made_rechecks():
    folder = Path(__file__).parent / "data/stored"
    paths = (folder / name for name in ("cert.json", "a.xml", "b.xml"))
    result = certify.verify(*paths, trust=[folder / "signer.pub"], recheck=True)
    assert result and result.report["versions"]["mujoco"].startswith("4.2")
