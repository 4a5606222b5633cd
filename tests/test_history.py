import json
import subprocess
from pathlib import Path

import pytest


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *arguments],
        check=True,
        capture_output=True,
    )


@pytest.fixture(autouse=True)
def _repository(_own_folder):
    Path("scene.xml").write_text('<mujoco><include file="everything.xml"/></mujoco>')
    git("init")
    git("add", "scene.xml", "everything.xml", "wedge.obj", "arm.xml")
    git("commit", "-m", "Add robots")


def test_includes_and_meshes_are_read_as_of_the_revision(cli, edited):
    assert "HEAD:scene.xml" in cli("check", "scene.xml", "--rev", "HEAD").stdout
    edited("wedge.obj", "v 0.1", "v 0.2", to="wedge.obj")
    output = cli("check", "scene.xml", "--rev", "HEAD", code=1).stdout
    assert "mesh of geom tail" in output and "HEAD:everything.xml:" in output
    assert "no revision" in cli("check", "scene.xml", "--rev", "--help", code=2).stderr
    assert "did not exist" in cli("check", "reacher.xml", "--rev", "HEAD", code=2).stderr


def test_the_hook_checks_the_robots_that_use_a_changed_file(cli, edited):
    Path("arm.xml").write_bytes(Path("arm_twin.xml").read_bytes())
    assert cli("hook", "arm.xml", "reacher.xml").stdout.count("EQUIVALENT") == 1
    edited("wedge.obj", "v 0.1", "v 0.2", to="wedge.obj")
    assert cli("hook", "wedge.obj", code=1).stdout.count("DIFFERENT") == 2
    Path("arm.xml").write_text("<mujoco><worldbody>")
    cli("hook", "arm.xml", code=2)


def test_accepted_differences_pass_but_are_never_certified(cli, edited):
    edited("arm.xml", 'gear="8"', 'gear="9"', to="b.xml")
    Path("accepted.json").write_text(cli("check", "arm.xml", "b.xml", "--json", code=1).stdout)
    result = cli(
        "check", "arm.xml", "b.xml", "--accept", "accepted.json", "-o", "cert.json", "--json"
    )
    assert json.loads(result.stdout)["verdict"] == "different" and not Path("cert.json").exists()
    edited("arm.xml", 'gear="8"', 'gear="10"', to="b.xml")
    assert (
        "Not accepted: gear"
        in cli("check", "arm.xml", "b.xml", "--accept", "accepted.json", code=1).stderr
    )
