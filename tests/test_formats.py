"""USD, SDFormat, xacro and engines."""

import json
import math
import re
import shutil
from pathlib import Path

import format_pairs
import mujoco
import numpy as np
import pytest

import certify
from certify.formats import isolated
from certify.formats.assembly import solids
from certify.formats.assembly.parts import Shape
from certify.formats.load import load
from certify.formats.xacro import reading as xacro_reading


@pytest.fixture(autouse=True)
def _files():
    shutil.copytree(Path(__file__).parent / "data/formats", ".", dirs_exist_ok=True)


def found(report):
    return {
        (difference.b or difference.a, difference.quantity) for difference in report.differences
    }


USD_NUMBERS = "0.81 3.1 0.051 0.031 0.021 0.41 710 0.21 0.11 91 121 1.1 0.13 41 0.14 61 0.015 0.16"
USD_NUMBERS += " 0.017 181 0.37 0.0012 0.19"
SDF_NUMBERS = "0.051 70 3.1 0.031 0.14 710 0.21 0.021 0.41 0.81 1.51 2.1 41 3.3 0.15 0.16 1.7 0.9"
SDF_NUMBERS += " 0.52 0.19"


@pytest.mark.parametrize(
    ("file", "number"),
    [pytest.param("crane.usda", x, marks=pytest.mark.slow) for x in USD_NUMBERS.split()]
    + [("crane.sdf", x) for x in SDF_NUMBERS.split()],
)
def test_an_edit_of_one_part_in_a_thousand_is_caught(edited, file, number):
    alone = re.compile(rf"(?<![\d.]){re.escape(number)}(?![\d.])")
    assert (
        certify.check(file, edited(file, alone, repr(float(number) * 1.001))).verdict == "different"
    )


def test_a_usd_stage_with_other_units_ends_and_up_axis_is_certified(edited):
    other = edited(
        "crane.usda",
        *('metersPerUnit = 1\n    upAxis = "Z"', "metersPerUnit = 0.01\n    kilogramsPerUnit = 1"),
        *("(0.051, 0.02, 0.1)", "(5.1, 2, 10)", "(0.031, 0.04, 0.05)", "(310, 400, 500)"),
        *("= 0.021", "= 2.1", "= 0.41", "= 41", "= 710", "= 0.00071", "(0.21, 0", "(21, 0"),
        *("size = 1", "size = 100", "(0, 0, 1)", "(0, 0, 100)", "(0.14, 0, 0.3)", "(14, 0, 30)"),
        *("= 1.1", "= 11000", "= 0.13", "= 1300", "maxForce = 41", "maxForce = 410000"),
        *("= 0.015", "= 150", "= 0.16", "= 1600", "= 0.017", "= 170"),
        *("= 0.05\n", "= 5\n", "= 0.37", "= 37", "= -0.0012", "= 0.12", "= -0.19", "= -19"),
        *(
            "body1 = </crane/mast>",
            "body0 = </crane/mast>\nquatf physics:localRot1 = (1, -1, 0, 0)",
        ),
        *("= -91", "= -121", "= 121", "= 91", '"luff"', '"nod"'),
    )
    report = certify.check("crane.usda", other)
    assert report and [(joint.b, joint.sign) for joint in report.joints] == [
        ("slew", -1),
        ("nod:rotY", 1),
        ("travel", 1),
    ]


def test_usd_has_the_units_and_signs_of_its_schemas():
    mechanism = load("crane.usda").mechanism
    (servo,), (mimic,), (_, mast, boom, trolley) = (
        mechanism.actuators,
        mechanism.equalities,
        mechanism.links,
    )
    assert servo.bias == pytest.approx((0, -math.degrees(1.1), -math.degrees(0.13)))
    assert mimic.coupling[:2] == pytest.approx((0.19, math.degrees(0.0012)))
    assert boom.joint.damping == pytest.approx(math.degrees(0.015))
    assert trolley.inertia.mass == pytest.approx(1000 * 0.11 * 0.06 * 0.04)
    assert trolley.parent_from_link[:3, 3] == pytest.approx([0, 0, 0])
    assert trolley.inertia.com == pytest.approx([0, 0, -0.04])
    assert mast.inertia.tensor[1, 2] < 0


@pytest.mark.parametrize(
    ("type_", "size"),
    [
        ("box", (1, 2, 3)),
        ("sphere", (2,)),
        ("ellipsoid", (1, 2, 3)),
        ("cylinder", (1, 2)),
        ("capsule", (1, 2)),
    ],
)
def test_shapes_weigh_what_mujoco_says(type_, size):
    geom = f'<geom type="{type_}" size="{" ".join(map(str, size))}" density="7"/>'
    model = mujoco.MjModel.from_xml_string(
        f"<mujoco><worldbody><body>{geom}</body></worldbody></mujoco>"
    )
    own = solids.filled(Shape(name="", source=None, type=type_, body_from_shape=None, size=size), 7)
    assert own.mass == pytest.approx(model.body_mass[1])
    assert own.principal[0] == pytest.approx(np.sort(model.body_inertia[1]))


def test_a_certificate_binds_every_layer_and_a_missing_one_is_refused(cli):
    only = ["--only", "limits,passive,actuation,constraints,contact"]
    cli("check", "probe.urdf", "usd/probe.usda", *only, "-o", "cert.json")
    cli("verify", "cert.json", "probe.urdf", "usd/probe.usda", "--recheck")
    layer = Path("usd/Payload/Physics.usda")
    layer.write_text(layer.read_text() + "\n")
    assert (
        "Physics.usda" in cli("verify", "cert.json", "probe.urdf", "usd/probe.usda", code=1).output
    )
    layer.unlink()
    assert "incomplete" in cli("check", "probe.urdf", "usd/probe.usda", code=2).output


EITHER = """#usda 1.0
(
    metersPerUnit = 1
    upAxis = "Z"
)
def "crane" (
    references = @./crane.usda@</crane>
    variants = { string load = "heavy" }
    variantSets = "load"
) {
    variantSet "load" = {
        "heavy" {
            over "mast" { float physics:mass = 9
            }
        }
        "light" {
        }
    }
}
"""


@pytest.mark.slow
def test_variants_are_chosen_and_named(cli):
    Path("either.usda").write_text(EITHER)
    Path("b.usda").write_text(Path("either.usda").read_text().replace('= "heavy"', '= "light"'))
    report = certify.check("crane.usda", "either.usda")
    assert found(report) == {("mast", "mass")}
    assert report.differences[0].source_b == "either.usda:/crane/mast"
    printed = cli(
        "check", "b.usda", "either.usda", "--variant", "load=light", "--json", "-o", "c.json"
    )
    assert json.loads(printed.stdout)["b"]["variants"] == {"/crane{load}": "light"}
    cli("verify", "c.json", "b.usda", "either.usda", "--recheck")
    assert (
        "heavy, light"
        in cli("check", "b.usda", "either.usda", "--variant", "load=x", code=2).output
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "verdict", "words"),
    [
        (
            "crane.usda",
            "float newton:damping",
            "float physics:breakForce = 1\n//",
            "undecided",
            "break",
        ),
        ("crane.usda", "float newton:damping", "float acme:spring", "equivalent", "acme:spring"),
        ("crane.sdf", '"continuous"', '"screw"', "undecided", "screw"),
        (
            "crane.sdf",
            "<inertial>",
            "<velocity_decay><linear>1</linear></velocity_decay><inertial>",
            "equivalent",
            "velocity_decay",
        ),
    ],
)
def test_physics_that_is_not_read_is_undecided_or_listed(edited, file, old, new, verdict, words):
    path = edited(file, old, new)
    report = certify.check(path, path)
    assert report.verdict == verdict and words in getattr(
        report, "reason", str(report.not_compared)
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("crane.usda", "def Cube", "def (", "USD cannot open it"),
        ("crane.usda", "</crane/boom>", "</crane/gone>", "/crane/gone, which does not exist"),
        ("crane.usda", "#usda", "\ufeff#usda", "byte-order mark"),
        ("crane.usda", "= 3.1", "= nan", "physics:mass"),
        ("crane.sdf", "3.1", "3,1", "decimal comma"),
        ("crane.sdf", '"1.11"', '"2.0"', "1.4 to 1.12"),
        ("crane.sdf", "<pose>0.14", '<pose relative_to="boom">0.14', "form a cycle"),
        ("crane.sdf", "<child>boom", "<child>gone", "no link or frame 'gone'"),
        ("crane.sdf", "<frame", "<include><uri>edited.sdf</uri></include><frame", "include itself"),
        (
            "crane.sdf",
            "<frame",
            "<include><uri>https://x.invalid/m</uri></include><frame",
            "downloaded",
        ),
    ],
)
def test_bad_input_gets_its_cause(cli, edited, file, old, new, message):
    assert message in cli("check", file, edited(file, old, new), code=2).output


@pytest.mark.parametrize(
    ("version", "axis"),
    [("1.4", [0, 1, 0]), ("1.5", [0, 0, 1]), ("1.6_parent_frame", [0, 1, 0]), ("1.7", [0, 0, 1])],
)
def test_the_frame_of_an_sdf_axis_goes_by_version(version, axis):
    assert load(f"axis_v{version}.sdf").mechanism.links[2].axis == pytest.approx(axis)


@pytest.mark.parametrize("merge", ["true", "false"])
def test_an_included_model_is_placed_and_bound(cli, edited, merge):
    boom = re.search(r'<link name="boom">.*?</link>', Path("crane.sdf").read_text(), re.DOTALL)[0]
    Path("jib").mkdir()
    Path("jib/model.config").write_text('<model><sdf version="1.11">jib.sdf</sdf></model>')
    moved = boom.replace('<pose relative_to="top"/>', "<pose>1 2 3 0.4 0.5 0.6</pose>")
    Path("jib/jib.sdf").write_text(f'<sdf version="1.11"><model name="jib">{moved}</model></sdf>')
    placing = '<placement_frame>boom</placement_frame><pose relative_to="top"/>'
    include = f'<include merge="{merge}"><uri>model://jib</uri>{placing}</include>'
    child = "<child>boom" if merge == "true" else "<child>jib::boom"
    flipped = "0 1 0</xyz>", "0 -1 0</xyz>", ">0.9<", ">-0.9<", ">0.52", ">-0.52", ">0.19", ">-0.19"
    report = certify.check(
        "crane.sdf", edited("crane.sdf", boom, include, "<child>boom", child, *flipped)
    )
    assert report and [joint.sign for joint in report.joints] == [1, -1]
    assert list(report.b.files) == ["edited.sdf", "jib/model.config", "jib/jib.sdf"]


def test_converted_sdf_is_its_urdf_and_cannot_be_rewritten(cli):
    assert certify.check("probe.urdf", "probe.sdf")
    assert certify.group(["probe.urdf", "crane.sdf", "probe.sdf"]).groups[0] == [
        "probe.urdf",
        "probe.sdf",
    ]
    assert "only MJCF and URDF" in cli("rewrite", "probe.sdf", "-o", "b.sdf", code=2).output


def write_package(mass="${xacro.load_yaml('$(find probes)/mass.yaml')['mass'] * $(arg factor)}"):
    Path("checkout/urdf").mkdir(parents=True)
    Path("checkout/package.xml").write_text("<package><name>probes</name></package>")
    Path("checkout/mass.yaml").write_text("mass: 1")
    text = Path("probe.urdf").read_text().replace('<mass value="2"', f'<mass value="{mass}"')
    root = '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"'
    Path("checkout/urdf/a.xacro").write_text(text.replace("<robot", root))
    return "checkout/urdf/a.xacro"


def test_xacro_runs_only_when_asked_and_never_in_verify(cli, monkeypatch):
    path = write_package()
    assert "--xacro" in cli("check", path, "probe.urdf", code=2).output
    assert "--arg" in cli("check", path, "probe.urdf", "--xacro", code=2).output
    cli("check", path, "probe.urdf", "--xacro", "--arg", "factor=3", code=1)
    cli("check", path, "probe.urdf", "--xacro", "--arg", "factor:=2", "-o", "cert.json")
    monkeypatch.delattr(isolated, "call")
    assert "the expansion of" in cli("verify", "cert.json", path, "probe.urdf", "--recheck").output
    Path("checkout/mass.yaml").write_text("mass: 2")
    assert "mass.yaml" in cli("verify", "cert.json", path, "probe.urdf", code=1).output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mass", "message"), [("${9**9**9}", "limit of 2 s"), ("$(env HOME)", "HOME")]
)
def test_xacro_has_little_time_and_no_environment(cli, monkeypatch, mass, message):
    if "limit" in message:
        monkeypatch.setattr(xacro_reading, "_LIMITS", xacro_reading._LIMITS._replace(seconds=2))
    assert message in cli("check", write_package(mass), "probe.urdf", "--xacro", code=2).output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "changes", "option"),
    [
        ("mujoco", {("d", "mass"), ("w_zero_range", "range")}, "inertiafromgeom"),
        ("pinocchio", {("x_mimic mimic", "equality")}, "mimic=True"),
        ("pybullet", {("d", "mass"), ("a", "inertia")}, "URDF_USE_INERTIA_FROM_FILE"),
        ("newton", {("d", "mass")}, "default_shape_cfg.density"),
    ],
)
def test_what_an_engine_changes_is_shown_with_its_option(engine, changes, option):
    pytest.importorskip(engine)
    report = certify.check("probe.urdf", f"{engine}:probe.urdf")
    assert report.layers["kinematics"] == "equivalent" and found(report) >= changes
    assert any(option in (difference.hint or "") for difference in report.differences)


def test_an_engines_order_is_mapped_and_its_certificate_is_not_the_files(cli):
    order = list(certify.map("probe.urdf", "pinocchio:probe.urdf").b.joints)
    assert order == ["y_continuous", "w_zero_range", "z_long_axis", "x_mimic"]
    cli("check", "probe.urdf", "pinocchio:probe.urdf", "--only", "inertia", "-o", "cert.json")
    cli("verify", "cert.json", "probe.urdf", "pinocchio:probe.urdf", "--recheck")
    assert "pinocchio:" in cli("verify", "cert.json", "probe.urdf", "probe.urdf", code=1).output


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "usd anymal",
        "usd 2f85",
        "usd hopper",
        "isaac so100",
        "isaac WF_TRON1A",
        "sdf g1",
        "drake iiwa",
    ],
)
def test_published_conversions_have_their_sources_rigid_bodies(shared, name):
    report = certify.check(*(shared / path for path in format_pairs.PAIRS[name]), only=["inertia"])
    assert report and all((j.b, j.sign) == (j.a, 1) and abs(j.offset) < 1e-5 for j in report.joints)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["usd hopper", "usd humanoid", "usd 2f85", "usd wx250s"])
def test_mujocos_conversions_are_certified_with_their_contact_and_solver_settings(shared, name):
    report = certify.check(*(shared / path for path in format_pairs.PAIRS[name]))
    assert report and report.layers["options"] == "equivalent"
    assert not any("contact parameters" in words for words in report.not_compared)


def test_turtlebots_weight_is_traced_to_its_links_without_an_inertial(shared):
    report = certify.check(*(shared / path for path in format_pairs.PAIRS["sdf turtlebot"]))
    assert any("base_footprint, imu_link" in (found.hint or "") for found in report.differences)


@pytest.mark.parametrize(
    ("file", "arguments"),
    [
        ("ur_description/urdf/ur.urdf.xacro", {"name": "ur", "ur_type": "ur5e"}),
        ("franka_description/robots/fr3/fr3.urdf.xacro", {"hand": "true", "ee_id": "franka_hand"}),
    ],
)
def test_published_xacro_packages(shared, file, arguments):
    folder = shared / "formats/xacro"
    expanded = folder / f"generated/{arguments.get('ur_type', 'fr3')}.urdf"
    assert certify.check(folder / file, expanded, xacro=True, arguments=arguments).grade == "exact"
