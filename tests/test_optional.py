"""Without an optional package, a command says which extra brings it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh

import certify

DATA = Path(__file__).parent / "data"

#: Python runs this at start-up, in a command's other processes too.
WITHOUT_EXTRAS = """
import sys

class Absent:
    def find_spec(self, name, path=None, target=None):
        if name in {names!r}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Absent())
"""
OPTIONAL = "pxr newton_usd_schemas xacro pybullet pyarrow onnx onnxruntime torch matplotlib pandas"


def error_without_extras(*arguments):
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(WITHOUT_EXTRAS.format(names=OPTIONAL.split()))
    folders = [os.path.abspath("site"), *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [sys.executable, "-m", "certify", *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 2, done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("extra", "arguments"),
    [
        ("usd", ["check", "arm.xml", DATA / "formats/crane.usda"]),
        ("xacro", ["check", "robot.xacro", "gripper.urdf", "--xacro"]),
        ("modular", ["check", "gripper.urdf", "pybullet:gripper.urdf"]),
        ("bench", ["bench", "reach", "--out", "run"]),
    ],
)
def test_a_missing_package_is_named_with_its_extra(extra, arguments):
    namespace = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
    Path("robot.xacro").write_text(f'<robot {namespace}><xacro:property name="a"/></robot>')
    assert f"pip install '.[{extra}]'" in error_without_extras(*arguments)


def robot_with(mesh, data):
    Path(mesh).write_bytes(data)
    collision = f'<collision><geometry><mesh filename="{mesh}"/></geometry></collision>'
    Path(f"{mesh}.urdf").write_text(f'<robot name="r"><link name="a">{collision}</link></robot>')
    return f"{mesh}.urdf"


@pytest.mark.parametrize("kind", ["stl", "stl_ascii"])
def test_a_truncated_stl_is_called_that(kind):
    data = trimesh.creation.box().export(file_type=kind)
    robot = robot_with("cut.stl", (data if isinstance(data, bytes) else data.encode())[:400])
    with pytest.raises(certify.CertifyError, match="cut short"):
        certify.check(robot, robot)


@pytest.mark.parametrize(("kind", "suffix"), [("obj", "obj"), ("stl_ascii", "stl")])
def test_a_mesh_with_a_name_in_another_encoding_needs_no_further_package(kind, suffix):
    text = trimesh.creation.box().export(file_type=kind)
    accented = text.replace("solid", "solid café", 1) if suffix == "stl" else f"# café\n{text}"
    plain = robot_with(f"plain.{suffix}", text.encode())
    assert certify.check(plain, robot_with(f"latin.{suffix}", accented.encode("latin-1")))
