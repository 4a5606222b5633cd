"""No command destroys a file: every output option, against every file that a user would miss."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import click
import numpy as np
import pytest
from test_moving import LAYOUT, write_onnx

import certify
from certify import files, outputs
from certify.cli.main import commands

#: Each output option, with a command in which `{}` stands for it, and a name that suits it.
OUTPUTS = {
    "check --output": ("check robot.xml robot.xml --key k.pem --html p.html -o {}", "c.json"),
    "check --html": ("check robot.xml robot.xml --key k.pem -o c.json --html {}", "p.html"),
    "keygen key": ("keygen {}", None),
    "map --output": ("map robot.xml robot.xml -o {}", "m.json"),
    "graph --output": ("graph robot.xml -o {}", "g.graphml"),
    "review --summary": ("review robot.xml --summary {}", "s.md"),
    "hook --summary": ("hook robot.xml --summary {}", "s.md"),
    "rewrite --output": ("rewrite robot.xml --save-map m.json -o {}", "r.xml"),
    "rewrite --certificate": ("rewrite robot.xml -o r.xml --key k.pem --certificate {}", "c.json"),
    "rewrite --save-map": ("rewrite robot.xml -o r.xml --save-map {}", "m.json"),
    "canon --output": ("canon robot.xml --save-map m.json -o {}", "r.xml"),
    "canon --certificate": ("canon robot.xml -o r.xml --key k.pem --certificate {}", "c.json"),
    "canon --save-map": ("canon robot.xml -o r.xml --save-map {}", "m.json"),
    "sync --output": ("sync twin.xml robot.xml -o {}", "r.xml"),
    "sync --certificate": ("sync twin.xml robot.xml -o r.xml --certificate {}", "c.json"),
    "export --output": ("export a.onnx --map map.json --layout layout.json -o {}", "b.onnx"),
    "convert --output": ("convert a.csv --map map.json -o {}", "b.csv"),
    "why --html": ("why robot.xml twin.xml --html {}", None),
    "run --html": ("run robot.xml --policy a.onnx --config layout.json --html {}", None),
}

#: The paths that are only read, and the folders that a command fills with files of its own.
INPUTS = """a b path paths source robot policy certificate report pairs --key --map --accept --trust
    --robot --robots --given --layout --policy --config --config-b --trained-on"""
FOLDERS = "--out"

ROBOT = """<mujoco><asset><mesh file="wedge.obj"/></asset><include file="motors.xml"/>
<worldbody><body><joint name="j"/><geom type="mesh" mesh="wedge"/></body></worldbody></mujoco>"""

READ = ["robot.xml", "motors.xml", "wedge.obj"]
KEYS = ["k.pem", "k.pem.pub", "home/certify/key.pem"]
OTHERS = ["arm.xml", "gripper.urdf", "limb.xml", "finger.stl", "other.csv", "other.onnx"]
DOCUMENTS = ["README.md", "index.html", "accepted.json"]


@pytest.fixture(autouse=True)
def _a_users_folder(_own_folder):
    texts = {
        "robot.xml": ROBOT,
        "twin.xml": ROBOT.replace("<joint", '<joint armature="1"'),
        "motors.xml": '<mujoco><actuator><motor joint="j"/></actuator></mujoco>',
        "limb.xml": "<mujocoinclude><body/></mujocoinclude>",
        "finger.stl": "solid finger",
        "a.csv": "j\n1\n",
        "other.csv": "j\n7\n",
        "layout.json": json.dumps(LAYOUT),
        "README.md": "# Robots",
        "index.html": "<!DOCTYPE html><title>Our robots</title>",
        "accepted.json": '{"differences": []}',
    }
    for name, text in texts.items():
        Path(name).write_text(text)
    certify.map("robot.xml", "robot.xml").save("map.json")
    write_onnx("a.onnx", np.ones((1, 1), np.float32))
    write_onnx("other.onnx", np.zeros((1, 1), np.float32))
    for key in ("k.pem", "home/certify/key.pem"):
        certify.keygen(key)
    subprocess.run(["git", "init"], check=True, capture_output=True)


def everything():
    return {
        path: (path.lstat().st_mode, path.is_file() and path.read_bytes())
        for path in Path().rglob("*")
        if path.parts[0] != ".git" and ".cache" not in path.parts
    }


def has_force(command):
    return any(option.name == "force" for option in commands.commands[command.split()[0]].params)


def test_every_path_that_a_command_takes_is_an_input_or_a_tested_output():
    for name, command in commands.commands.items():
        paths = (x.opts[-1] for x in command.params if isinstance(x.type, click.Path))
        for option in paths:
            assert f"{name} {option}" in OUTPUTS or option in f"{INPUTS} {FOLDERS}".split()


@pytest.mark.parametrize("option", OUTPUTS)
def test_no_output_takes_the_place_of_a_users_file(cli, option):
    command, suited = OUTPUTS[option]
    victims = []
    for number, name in enumerate([*READ, *KEYS, *OTHERS, *DOCUMENTS]):
        suffix = Path(suited or "x.html").suffix
        victims += [name, f"soft{number}{suffix}", f"hard{number}{suffix}"]
        os.symlink(name, victims[-2])
        os.link(name, victims[-1])
    before = everything()
    for victim in victims:
        assert victim in cli(*command.format(victim).split(), code=2).stderr or "convert" in option
        assert everything() == before, victim


@pytest.mark.parametrize("option", [x for x in OUTPUTS if has_force(x)])
def test_force_replaces_no_key_and_no_input(cli, option):
    command, suited = OUTPUTS[option]
    reads = {"export": ["a.onnx", "map.json"], "convert": ["a.csv", "map.json"]}
    victims = []
    for number, name in enumerate([*KEYS, *reads.get(option.split()[0], READ)]):
        victims += [name, f"{number}{Path(suited).suffix}"]
        os.link(name, victims[-1])
    before = everything()
    for victim in victims:
        cli(*command.format(victim).split(), "--force", code=2)
        assert everything() == before, victim


@pytest.mark.slow
@pytest.mark.parametrize("option", [x for x in OUTPUTS if OUTPUTS[x][1]])
def test_a_command_runs_again_onto_its_own_output_and_keeps_its_mode(cli, option):
    command, name = OUTPUTS[option]
    os.symlink(name, f"link{name}")
    cli(*command.format(name).split())
    os.chmod(name, 0o640)
    Path("robot.xml").write_text(ROBOT.replace("<joint", '<joint damping="2"'))
    Path("a.csv").write_text("j\n2\n")
    write_onnx("a.onnx", np.full((1, 1), 2, np.float32))
    cli(*command.format(f"link{name}").split())
    assert Path(name).stat().st_mode & 0o777 == 0o640 and Path(f"link{name}").is_symlink()
    os.chmod(name, 0o444)
    before = everything()
    assert "read-only" in cli(*command.format(name).split(), code=2).stderr
    assert everything() == before


@pytest.mark.parametrize("option", [x for x in OUTPUTS if has_force(x) and "--output" in x])
def test_an_output_that_the_user_changed_is_replaced_only_on_request(cli, option):
    command, name = OUTPUTS[option]
    words = command.format(name).split()
    cli(*words)
    made = Path(name).read_bytes()
    shutil.rmtree("home/.cache")
    cli(*words)  # The same bytes lose nothing, whoever wrote them.
    Path(name).write_bytes(made + b"\n")
    assert "--force" in cli(*words, code=2).stderr and Path(name).read_bytes() != made
    cli(*words, "--force")
    assert Path(name).read_bytes() == made


def test_an_output_whose_source_is_gone_may_be_the_only_copy(cli):
    cli("convert", "a.csv", "--map", "map.json", "-o", "b.csv")
    Path("a.csv").unlink()
    cli("convert", "other.csv", "--map", "map.json", "-o", "b.csv", code=2)


@pytest.mark.parametrize(
    "command",
    [
        "check robot.xml robot.xml --html new/p.html --key robot.xml",
        "check robot.xml robot.xml --html same -o same",
        "check robot.xml robot.xml --html /dev/null/p.html",
        "rewrite robot.xml -o new/r.xml --certificate c.json --key typo.pem",
        "rewrite robot.xml -o r.xml --save-map r.xml",
        "rewrite robot.xml --in-place --map flip.json --certificate c.json --key typo.pem",
        "sync twin.xml robot.xml --in-place --certificate c.json --key typo.pem",
        "sync twin.xml robot.xml -o twin.xml --force",
        "map robot.xml robot.xml --map map.json -o map.json",
    ],
)
def test_a_command_that_fails_changes_nothing(cli, command):
    Path("flip.json").write_text(json.dumps({"joints": [{"a": "j", "sign": -1}]}))
    before = everything()
    cli(*command.split(), code=2)
    assert everything() == before


def test_the_default_certificate_never_costs_a_file_or_the_verdict(cli):
    Path("robot--robot.cert.json").write_text("Mine.")
    assert "No certificate was written" in cli("check", "robot.xml", "robot.xml").stderr
    assert Path("robot--robot.cert.json").read_text() == "Mine."


def test_a_batch_keeps_what_is_in_its_folder(cli):
    Path("pairs.csv").write_text("robot.xml,robot.xml\n")
    Path("out").mkdir()
    shutil.copy("k.pem", "out/1-robot.cert.json")
    before = everything()
    cli("batch", "pairs.csv", "--out", "out", code=2)
    assert everything() == before


@pytest.mark.parametrize("victim", [*KEYS, *OTHERS, *DOCUMENTS])
def test_a_write_that_no_guard_announced_is_checked_too(victim):
    before, saved = everything(), certify.Correspondence.load("map.json")
    with pytest.raises(outputs.OutputError):
        saved.save(victim)
    with pytest.raises(outputs.OutputError):
        files.write_atomically(victim, b"Something new.")
    assert everything() == before


def test_if_one_output_cannot_be_put_in_place_the_others_go_back(monkeypatch):
    def write(text):
        with outputs.guard(recording="set", summary="s.md", page="new.html"):
            with files.drafted_folder("set") as folder:
                (folder / "data").write_text(text)
            files.write_atomically("s.md", f"### certify: {text}")
            if text == "second":
                files.write_atomically("new.html", text)

    write("first")
    before, replace = everything(), os.replace

    def disk_full(draft, target):
        if target.name == "new.html":
            raise OSError(28, "No space left on device")
        replace(draft, target)

    with monkeypatch.context() as patch, pytest.raises(outputs.OutputError, match="No space"):
        patch.setattr(os, "replace", disk_full)
        write("second")
    assert everything() == before
    write("second")
    assert Path("set/data").read_text() == "second"
    Path("set/notes.txt").write_text("Mine.")
    with pytest.raises(outputs.OutputError, match="other files in it"):
        write("third")


@pytest.mark.parametrize("command", [["rewrite"], ["canon"], ["sync", "arm_changed.xml"]])
def test_a_robot_is_not_written_under_the_name_of_another_format(cli, command):
    assert "does not convert to URDF" in cli(*command, "arm.xml", "-o", "new.urdf", code=2).output
    assert not Path("new.urdf").exists()
