"""A model repository, under real git and pre-commit."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from conftest import ROOT
from repositories import commit, git, statuses

import certify
from certify import files

WIDER = "v 0.1", "v 0.5"
STRONGER = 'gear="8"', 'gear="9"'


@pytest.fixture(autouse=True)
def _repository(_own_folder):
    Path("scene.xml").write_text('<mujoco><include file="everything.xml"/></mujoco>')
    git("init")
    for name in ("gripper.xml", "gripper.urdf"):  # They have the same mesh.
        Path(name).unlink()
    Path(".gitignore").write_text("home\n")
    git("add", "scene.xml", "everything.xml", "wedge.obj", "arm.xml")
    git("commit", "-m", "Add robots")


def urdf_with(mesh):
    Path("block.urdf").write_text(
        f'<robot name="block"><link name="l"><collision><geometry><mesh filename="{mesh}"/>'
        "</geometry></collision></link></robot>"
    )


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
    assert cli("hook", "wedge.obj", code=1).stdout.count("DIFFERENT") == 1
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


def test_a_change_of_comments_passes_and_unchanged_robots_are_counted(cli, edited):
    commit()
    assert "Passed against HEAD: 7 files unchanged" in cli("review").stdout
    edited("everything.xml", "<worldbody>", "<worldbody><!-- Checked. -->", to="everything.xml")
    assert statuses() == {"everything.xml": "equivalent"}


def test_a_scene_is_reported_only_for_what_its_robot_does_not_show(edited):
    commit()
    edited("wedge.obj", *WIDER, to="wedge.obj")
    assert statuses() == statuses("wedge.obj") == {"everything.xml": "different"}
    assert statuses("scene.xml") == {"scene.xml": "different"}
    assert statuses("arm.xml") == {}
    edited("scene.xml", "</mujoco>", '<option timestep="0.01"/></mujoco>', to="scene.xml")
    assert statuses().keys() == {"everything.xml", "scene.xml"}


def test_a_fragment_is_reviewed_through_its_robot_and_never_skipped(edited):
    Path("motors.xml").write_text('<mujoco><actuator><motor joint="j"/></actuator></mujoco>')
    body = '<worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>'
    Path("ball.xml").write_text(f'<mujoco><include file="motors.xml"/>{body}</mujoco>')
    commit()
    edited("motors.xml", "<motor ", '<motor gear="2" ', to="motors.xml")
    assert statuses() == statuses("motors.xml") == {"ball.xml": "different"}
    Path("ball.xml").unlink()
    commit()
    edited("motors.xml", 'gear="2"', 'gear="3"', to="motors.xml")
    assert statuses() == {"motors.xml": "unreadable"}


@pytest.mark.parametrize("command", ["review", "hook"])
def test_folders_are_searched_and_wrong_paths_refused(cli, edited, command):
    for folder in ("arms", "notes"):
        Path(folder).mkdir()
    Path("notes/plan.txt").write_text("None.")
    git("mv", "arm.xml", "arms")
    commit()
    edited("arms/arm.xml", *STRONGER, to="arms/arm.xml")
    assert "gear" in cli(command, "arms", code=1).stdout
    assert "does not exist" in cli(command, "arms/arn.xml", code=2).stderr
    assert "no robot" in cli(command, "notes", code=2).stderr
    cli(command, "notes/plan.txt", code=0 if command == "hook" else 2)


def test_a_robot_is_followed_when_it_is_renamed_and_edited(cli, edited):
    commit()
    Path("moved").mkdir()
    edited("arm.xml", *STRONGER, to="moved/limb.xml")
    for name in ("arm.xml", "reacher.xml"):
        Path(name).unlink()
    assert statuses() == {"moved/limb.xml": "different", "reacher.xml": "removed"}
    assert "HEAD:arm.xml and moved/limb.xml" in cli("hook", "moved/limb.xml", code=1).stdout


def test_a_removed_mesh_fails_though_pre_commit_does_not_name_it(cli):
    Path("wedge.obj").unlink()
    assert "is gone" in cli("hook", "arm.xml", code=2).stdout


def test_a_file_that_git_was_told_not_to_watch_is_read(edited):
    git("update-index", "--assume-unchanged", "arm.xml")
    edited("arm.xml", *STRONGER, to="arm.xml")
    assert statuses("arm.xml") == {"arm.xml": "different"}


@pytest.mark.parametrize("way", ["package", "file", "link"])
def test_meshes_are_read_as_they_were_however_they_are_named(cli, edited, way):
    mesh = Path("wedge.obj").resolve()
    Path("link.obj").symlink_to(mesh)
    urdf_with({"package": "package://p/wedge.obj", "file": f"file://{mesh}"}.get(way, "link.obj"))
    commit()
    edited("wedge.obj", *WIDER, to="wedge.obj")
    cli("check", "block.urdf", "--rev", "HEAD", "--package", "p=.", code=1)
    assert statuses("block.urdf", packages={"p": "."}) == {"block.urdf": "different"}


def test_meshes_in_a_submodule_are_read_as_they_were(cli, edited, tmp_path_factory):
    origin = tmp_path_factory.mktemp("meshes")
    shutil.copy("wedge.obj", origin)
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Add a mesh"]):
        git("-C", origin, *arguments)
    git("-c", "protocol.file.allow=always", "submodule", "add", origin, "meshes")
    urdf_with("meshes/wedge.obj")
    commit()
    cli("check", "block.urdf", "--rev", "HEAD")
    edited("wedge.obj", *WIDER, to="meshes/wedge.obj")
    assert statuses() == statuses("meshes") == {"block.urdf": "different"}
    git("-C", "meshes", "commit", "-am", "Widen the mesh")
    cli("hook", "arm.xml", code=1)
    commit()
    assert statuses(rev="HEAD~") == {"block.urdf": "different"}
    git("submodule", "deinit", "meshes")
    assert "submodule update" in cli("review", "--rev", "HEAD~", code=2).stdout


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs Git LFS")
def test_meshes_in_git_lfs_are_read_as_they_were(edited):
    git("lfs", "install", "--local")
    git("lfs", "track", "*.obj")
    git("add", "--renormalize", ".")
    commit()
    edited("wedge.obj", *WIDER, to="wedge.obj")
    assert statuses() == {"everything.xml": "different"}


def test_settings_and_accepted_differences_live_in_the_repository(cli, edited):
    commit()
    edited("arm.xml", *STRONGER, to="arm.xml")
    Path("accepted.json").write_text(cli("review", "--json", code=1).stdout)
    files.read_json("accepted.json", "review-v1")
    Path("certify.toml").write_text('accept = "accepted.json"\nfail-on = ["sign"]')
    assert statuses() == {"arm.xml": "accepted"}
    certify.rewrite("reacher.xml", "flipped.tmp", kinds=["axis"])
    Path("flipped.tmp").replace("reacher.xml")
    assert "may not change: sign" in cli("review", code=1).stdout
    cli("review", "--fail-on", "order")
    Path("certify.toml").write_text('exclude = ["arm*"]')
    git("add", "certify.toml")
    git("commit", "-m", "Leave the arms out")
    assert statuses() == {"reacher.xml": "equivalent"}
    Path("certify.toml").write_text("xacro = true")
    assert "xacro" in cli("review", code=2).stderr


def test_markdown_and_annotations_hold_names_as_text(cli, edited):
    edited("arm.xml", *STRONGER, '<motor name="', '<motor name="```&#10;::error::%', to="arm.xml")
    lines = cli("review", "arm.xml", "--format", "github", "--summary", "s.md", code=1).stdout
    commands = [line for line in lines.splitlines() if line.startswith("::")]
    assert commands[0].startswith("::error file=arm.xml,line=") and "%25" in commands[0]
    assert not any(line.startswith("::error::") for line in commands)
    assert "\n````text\n" in Path("s.md").read_text()


@pytest.mark.slow
def test_pre_commit_compares_a_branch_with_its_base(edited):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    hook |= {"language": "system", "entry": f"{sys.executable} -m {hook['entry']}"}
    config = {"repos": [{"repo": "local", "hooks": [hook]}]}
    Path(".pre-commit-config.yaml").write_text(yaml.safe_dump(config))
    commit()
    edited("arm.xml", *STRONGER, to="arm.xml")
    commit()
    run = [sys.executable, "-m", "pre_commit", "run", "--from-ref", "HEAD~", "--to-ref", "HEAD"]
    done = subprocess.run(run, capture_output=True, text=True)
    assert done.returncode == 1 and "gear of actuator" in done.stdout
