"""Files as people have them: the same result as a clean one, or a message that names the cause."""

import json
import os
import random
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import certify
from certify.formats.load import load
from certify.verdict.certificate import envelope


@pytest.mark.parametrize("robot", ["everything.xml", "gripper.urdf"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode(),
        lambda text: ('<?xml version="1.0" encoding="ISO-8859-1"?>\n<!-- é -->' + text).encode(
            "latin-1"
        ),
        lambda text: text.encode("utf-16"),
        lambda text: ('\ufeff<?xml version="0.0" ?>' + text).encode(),
        lambda text: ('\n<!-- licence -->\n<?xml version="1.0"?>' + text).encode(),
        lambda text: ("<!------ arm -- rev. 2 ------>" + text).encode(),
        lambda text: text.replace("\n", "").encode(),
    ],
)
def test_a_file_however_it_was_saved(robot, save, tmp_path, monkeypatch):
    text = Path(robot).read_text().removeprefix('<?xml version="1.0"?>\n')
    folder = tmp_path / "mes modèles"
    folder.mkdir()
    (folder / "coin é.OBJ").write_bytes(Path("wedge.obj").read_bytes())
    (folder / "Röbot 1.TXT").write_bytes(
        save(re.sub('"(finger|pitch)"', '"doigt é"', text).replace("wedge.obj", "coin é.OBJ"))
    )
    monkeypatch.chdir("/")
    assert certify.check(tmp_path / robot, folder / "Röbot 1.TXT").grade == "exact"


def test_a_folder_that_cannot_be_written_costs_only_the_certificate(cli):
    Path("arm--arm.cert.json").mkdir()
    assert "No certificate was written" in cli("check", "arm.xml", "arm.xml").stderr
    cli("check", "arm.xml", "arm.xml", "-o", "arm--arm.cert.json", code=2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("<mujoco>\n<worldbody><bo", "line 2: .*cut off"),
        ("<!DOCTYPE html><html><br></html>", "web page"),
        ('<sdf version="1.6"/>', "0 models"),
        ("#usda 1.0\n", "USD"),
        ("version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("<mujocoinclude/>", "fragment"),
        ('<mujoco>\n<include file="gone.xml"/></mujoco>', "line 2: .*gone.xml"),
        ('<mujoco><include file="bad.xml"/></mujoco>', "circle"),
        ('<!DOCTYPE m [<!ENTITY e SYSTEM "arm.xml">]><mujoco>&e;</mujoco>', "entities"),
        ('<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:leg/></robot>', "--xacro"),
        (
            (
                '<mujoco><worldbody><replicate count="9999999"><geom'
                ' size="1"/></replicate></worldbody></mujoco>'
            ),
            "limit",
        ),
        (
            "<mujoco><worldbody>" + "<body>" * 2000 + "</body>" * 2000 + "</worldbody></mujoco>",
            "limit",
        ),
        ("<mujoco><worldbody>" + "<body/>" * 6000 + "</worldbody></mujoco>", "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_what_is_no_description(cli, text, cause):
    Path("bad.xml").write_text(text)
    result = cli("check", "arm.xml", "bad.xml", "--json", code=2)
    assert re.fullmatch(f"Error: bad.xml.*{cause}.*\n", result.stderr) and not result.stdout


@pytest.mark.parametrize(
    ("robot", "old", "new", "cause"),
    [
        ("arm.xml", 'pos="0 0 0.07"', 'pos="0 0 0,07"', "decimal comma"),
        ("arm.xml", 'pos="0 0 0.07"', 'pos="0 0 nan"', "finite"),
        ("arm.xml", 'axis="0 0 1"', 'axis="0 0 0"', "axis"),
        ("arm.xml", 'name="upper_arm" fromto', 'name="upper_arm" colour="red" fromto', "colour"),
        ("arm.xml", 'name="elbow" joint="elbow"', 'name="elbow" joint="knee"', "knee"),
        ("everything.xml", 'file="wedge.obj"', 'file="gone.obj"', "does not exist"),
        ("gripper.urdf", 'value="0.5"', 'value="0,5"', "decimal comma"),
        ("gripper.urdf", 'lower="-1"', 'lower="NaN"', "finite"),
        ("gripper.urdf", 'xyz="0 0 1"/><limit', 'xyz="0 0 0"/><limit', "axis"),
        ("gripper.urdf", '<parent link="base"/>', '<parent link="finger"/>', "cycle"),
        ("gripper.urdf", '<child link="roller"/>', '<child link="ghost"/>', "ghost"),
        ("gripper.urdf", 'xyz="0.1 0 0"', 'xyz="${length} 0 0"', "xacro"),
    ],
)
def test_a_fault_is_reported_with_its_file_line_and_cause(cli, edited, robot, old, new, cause):
    text = Path(robot).read_text()
    line = text[: text.index(old)].count("\n") + 1
    found = re.fullmatch(
        rf"Error: edited\.\w+, line (\d+): .*{cause}.*\n",
        cli("check", robot, edited(robot, old, new), code=2).stderr,
    )
    assert line - 2 * robot.endswith("urdf") <= int(found[1]) <= line + 10 * (cause == "cycle")


@pytest.mark.parametrize("robot", ["everything.xml", "gripper.urdf"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [("version https://git-lfs.github.com/spec/v1", "Git LFS"), ("<html>", "")],
)
def test_a_broken_mesh(cli, robot, content, cause):
    Path("wedge.obj").write_text(content)
    assert cause in cli("check", robot, robot, code=2).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        "check arm.xml .",
        "check arm.xml gone.xml",
        "check arm.xml arm.xml --only colour",
        "check arm.xml arm.xml --tol nan",
        "check arm.xml arm.xml --key arm.xml",
        "check arm.xml arm.xml --html arm.xml",
        "verify arm.xml arm.xml arm.xml",
        "verify arm.xml arm.xml arm.xml --trust wedge.obj",
        "rewrite arm.xml -o b.xml --kinds mass",
        "rewrite arm.xml -o b.xml --map arm.xml",
        "rewrite arm.xml -o arm.xml/b.xml",
    ],
)
def test_bad_arguments(cli, arguments):
    assert cli(*arguments.split(), code=2).stderr.startswith("Error: ")


@pytest.mark.parametrize("crash", ["raise RuntimeError", "os.abort()"])
def test_a_crash_is_no_verdict_and_leaves_nothing(crash):
    before = set(os.listdir())
    script = (
        f"import os, mujoco\ndef crash(*_): {crash}\nmujoco.mj_forward = crash\nfrom"
        " certify.cli.main import main\nmain()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "rewrite", "arm.xml", "-o", "b.xml"],
        capture_output=True,
        check=False,
    )
    assert done.returncode not in (0, 1, 2, 3) and set(os.listdir()) - before <= {"core"}


ODD_WORDS = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "0 0 0",
    "1 2",
    "base",
    "finger",
    "é",
    "fixed",
    "floating",
    "planar",
    "world",
    "-0.5 -0.5 -0.5",
    "1e14",
    "a:x",
]
ODD_VALUES = [None, -1, 0, 1.5, 10**400, 1e299, "", "x", [], [[]], {}, True, "\ud800", "\0"]
FUZZ = int(os.environ.get("CERTIFY_FUZZ", "150"))


def test_fuzzed_urdfs_load_or_are_refused():
    text, outcomes = Path("gripper.urdf").read_text(), set()
    spots = list(re.finditer(r'(?<==")[^"]*(?=")|<\w+ [^<>]*/>', text))
    for seed in range(FUZZ):
        chance, fuzzed = random.Random(seed), text
        for spot in sorted(
            chance.sample(spots, chance.choice([1, 2])), key=lambda spot: -spot.start()
        ):
            fuzzed = (
                fuzzed[: spot.start()]
                + ("" if spot[0][0] == "<" else chance.choice(ODD_WORDS))
                + fuzzed[spot.end() :]
            )
        Path("fuzzed.urdf").write_text(fuzzed)
        try:
            report = (
                certify.check("fuzzed.urdf", "gripper.urdf" if seed % 2 else "fuzzed.urdf")
                if seed % 3 == 0
                else load("fuzzed.urdf")
            )
            outcomes.add(type(report).__name__)
            assert seed % 6 or report.verdict != "different"
            json.dumps(report.to_json() if seed % 3 == 0 else None, allow_nan=False)
        except certify.CertifyError:
            outcomes.add("refused")
    assert {"refused", "Description", "Equivalent", "Different"} <= outcomes


def spoilt(document, chance):
    document = node = json.loads(json.dumps(document))
    while True:
        key = chance.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (isinstance(node[key], dict | list) and node[key] and chance.random() < 0.9):
            node[key] = chance.choice(ODD_VALUES)
            return document
        node = node[key]


def test_fuzzed_maps_and_certificates_open_or_are_refused():
    report, refused = certify.rewrite("gripper.xml", "b.xml"), 0
    change, signed = (
        {"joints": [{"a": "wrist", "b": "w", "sign": -1, "offset": 1}]},
        envelope.sealed(report.to_json(), None),
    )
    for seed in range(FUZZ):
        chance = random.Random(seed)
        document = spoilt(
            [report.map.to_json(), change, signed, report.to_json()][seed % 4], chance
        )
        with suppress(TypeError, AttributeError, KeyError):
            document = envelope.sealed(document, None) if seed % 4 == 3 else document
        Path("fuzzed.json").write_text(json.dumps(document))
        try:
            if seed % 4 == 0:
                certify.GaugeMap.load("fuzzed.json").inverse()
            elif seed % 4 == 1:
                certify.rewrite("gripper.xml", "c.xml", map="fuzzed.json")
            else:
                certify.verify("fuzzed.json", "gripper.xml", "b.xml", recheck=True)
        except certify.CertifyError:
            refused += 1
    assert FUZZ / 2 < refused < FUZZ
