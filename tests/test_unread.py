"""Whatever a file states is read, cannot matter, or is named and stops the certificate."""

import json
import re
import shutil
from pathlib import Path

import pytest
from lxml import etree

import certify
from certify.formats.format import Settings
from certify.formats.load import load

TESTS = Path(__file__).parent


@pytest.fixture(autouse=True)
def _files():
    shutil.copytree(TESTS / "data/formats", ".", dirs_exist_ok=True)


@pytest.fixture
def extended(edited):
    """The gripper, with more elements at its end."""

    def write(text, to="b.urdf", source="gripper.urdf"):
        return edited(source, "</robot>", f"{text}</robot>", to=to)

    return write


def plugin(value, joint="wrist"):
    return f'<gazebo><plugin filename="p.so"><joint>{joint}</joint><k>{value}</k></plugin></gazebo>'


def turned(path, joint):
    certify.rewrite(path, "turned.urdf", map={"joints": [{"a": joint, "sign": -1}]})
    return "turned.urdf"


def kinds(path, **settings):
    return {item.kind for item in load(path, Settings(**settings)).mechanism.unread}


@pytest.mark.parametrize("file", ["gripper.urdf", "crane.sdf"])
def test_an_unknown_attribute_or_child_of_any_element_is_unread(file):
    root = etree.parse(file).getroot()
    for number, element in enumerate(root.iter(etree.Element)):
        if any(
            x.tag in ("visual", "material", "density") for x in (element, *element.iterancestors())
        ):
            continue
        if any(x.get("type") == "fixed" for x in element.iterancestors()):
            continue
        for add in (lambda x: x.set("acme", "1"), lambda x: etree.SubElement(x, "acme")):
            copy = etree.fromstring(etree.tostring(root))
            add(list(copy.iter(etree.Element))[number])
            assert load(file, text=etree.tostring(copy)).mechanism.unread, element.tag


def test_the_plain_robots_have_no_unread_content():
    assert not kinds("gripper.urdf") | kinds("crane.sdf") | kinds("crane.usda")


def test_content_that_differs_is_undecided_with_its_place_and_the_way_out(extended):
    report = certify.check(extended(plugin(1), "a.urdf"), extended(plugin(2)))
    assert report.verdict == "undecided"
    assert re.search(r"gazebo/plugin at a.urdf:\d+ .* --ignore gazebo/plugin", report.reason)
    assert certify.check("gripper.urdf", "b.urdf").verdict == "undecided"


@pytest.mark.parametrize("form", ["text", "json", "markdown", "github"])
def test_both_exceptions_are_named_in_every_output_format(cli, extended, form):
    a, b = extended(plugin(1), "a.urdf"), extended(plugin("1.0"))
    for other, words in ((b, "alike in both"), ("gripper.xml", "what MJCF cannot state")):
        printed = cli("check", a, other, "--format", form, "--no-certificate").stdout
        headline = printed if form in ("json", "github") else printed.splitlines()[0]
        assert f"{words} (gazebo/plugin)" in headline


def test_alike_content_counts_only_where_the_map_changes_nothing(extended):
    a = extended(plugin(1), "a.urdf")
    assert certify.check(a, turned(a, "roller"))
    assert "other conventions" in certify.check(a, turned(a, "wrist")).reason


def test_alike_content_must_be_on_paired_parts(extended):
    a, b = extended(plugin(1), "a.urdf"), extended(plugin(1, "roller"))
    assert certify.check(a, b).verdict == "undecided"
    Path("renamed.urdf").write_text(a.read_text().replace("wrist", "cuff"))
    assert certify.check(a, "renamed.urdf")


def test_content_without_a_direction_survives_a_turned_axis(extended):
    a = extended('<transmission name="t"><joint name="wrist"/></transmission>', "a.urdf")
    assert certify.check(a, turned(a, "wrist"))
    offset = '<transmission name="t"><joint name="wrist"><offset>1</offset></joint></transmission>'
    assert not certify.check(a := extended(offset, "a.urdf"), turned(a, "wrist"))


@pytest.mark.parametrize(
    "content",
    [
        '<gazebo><joint name="loop" type="ball"><parent>a</parent></joint></gazebo>',
        '<gazebo reference="base"><turnGravityOff>true</turnGravityOff></gazebo>',
        '<mujoco><compiler boundmass="1"/></mujoco>',
        "<acme/>",
    ],
)
def test_what_may_change_a_compared_layer_is_never_excused(extended, content):
    assert certify.check(extended(content), "gripper.xml").verdict == "undecided"


def test_sdformat_can_state_what_gazebo_does(extended, edited):
    urdf = extended(plugin(1, "z_long_axis"), source="probe.urdf")
    assert certify.check(urdf, "probe.sdf").verdict == "undecided"
    inner = plugin(1, "z_long_axis").removeprefix("<gazebo>").removesuffix("</gazebo>")
    assert certify.check(urdf, edited("probe.sdf", "</model>", f"{inner}</model>"))


def test_a_difference_in_what_was_read_is_still_a_difference(extended, edited):
    heavier = edited(extended(plugin(2)), 'value="0.5"', 'value="0.6"')
    report = certify.check(extended(plugin(1), "a.urdf"), heavier)
    assert report.verdict == "different" and report.layers["actuation"] == "undecided"


@pytest.mark.parametrize("ignore", [[], ["dynamics@viscous"]])
def test_what_is_not_read_is_never_reported_as_zero(edited, ignore):
    other = edited("gripper.urdf", 'damping="0.1"', 'viscous="0.1"')
    assert "may hold the damping" in certify.check("gripper.urdf", other, ignore=ignore).reason


def test_content_counts_only_in_the_layers_that_it_may_change(extended):
    assert certify.check("gripper.urdf", extended(plugin(1)), only=["inertia", "limits"])
    assert not certify.check("gripper.urdf", extended("<acme/>"), only=["inertia"])


@pytest.mark.parametrize("kind", ["gazebo/plugin", "plugin", "gazebo", "*"])
def test_a_kind_is_left_out_on_purpose_and_the_certificate_says_so(cli, extended, kind):
    b = extended(plugin(1))
    printed = cli("check", "gripper.urdf", b, "--ignore", kind, "--json", "-o", "c.json").stdout
    report = json.loads(printed)
    assert report["b"]["ignored"] == [kind]
    assert any(words.startswith("left out on request (gazebo") for words in report["notCompared"])
    cli("verify", "c.json", "gripper.urdf", b, "--recheck")


def test_ignoring_leaves_out_nothing_else(extended, edited):
    assert not certify.check("gripper.urdf", extended(plugin(1) + "<acme/>"), ignore=["plugin"])
    weaker = edited("gripper.urdf", 'effort="10"', 'effort="1"')
    assert certify.check("gripper.urdf", weaker, ignore=["*", "limit"]).verdict == "different"


def test_an_unexpanded_definition_counts_once_something_uses_it(extended):
    def with_property(value, use, to):
        return extended(f'<xacro:property name="k" value="{value}"/>{use}', to)

    assert certify.check(with_property(1, "", "a.urdf"), with_property(2, "", "b.urdf"))
    use = plugin("${k}")
    assert not certify.check(with_property(1, use, "a.urdf"), with_property(2, use, "b.urdf"))


@pytest.mark.parametrize(
    ("in_urdf", "in_sdf"),
    [
        ("<mu1>0.3</mu1>", "<friction><ode><mu>0.3</mu><mu2>1</mu2></ode></friction>"),
        ('<kp value="3e5"/>', "<contact><ode><kp>300000</kp></ode></contact>"),
        ("<fdir1>0.3 0 1</fdir1>", "<friction><ode><fdir1>-0.6 0 -2</fdir1></ode></friction>"),
    ],
)
def test_gazebos_contact_settings_are_compared_with_sdformats(edited, in_urdf, in_sdf):
    case = TESTS / "cases/gazebo_friction_lost"
    urdf = edited(case / "a.urdf", "<mu1>0</mu1><mu2>0</mu2>", in_urdf)
    end = re.compile(r"</sphere>\s*</geometry>")
    sdf = edited(case / "b.sdf", end, f"</sphere></geometry><surface>{in_sdf}</surface>")
    assert certify.check(urdf, sdf)
    assert certify.check(urdf, case / "b.sdf").verdict == "different"
    assert certify.check(urdf, case / "b.sdf", ignore=["gazebo"])
    other = edited(urdf, in_urdf, in_urdf.replace("3", "4"), to="other.urdf")
    assert certify.check(other, sdf).verdict == "different"


def test_a_size_that_libsdformat_replaces_is_no_difference(edited):
    plain = edited("crane.sdf", 'auto="true"', "", ">0.021<", ">0.5<", to="plain.sdf")
    assert "size of 0" in certify.check(plain, edited(plain, ">0.5<", ">0<")).reason


DRIVE, JOINT = "float drive:angular:physics:maxForce = 41", "float newton:friction = 0.16"
ROOT, SCENE = 'def Xform "crane"\n{', 'def PhysicsScene "s" {\n%s\n}'
GROUP = """def PhysicsCollisionGroup "g" {
    rel collection:colliders:includes = [</crane>]
    rel physics:filteredGroups = </crane/g>
}"""
SOLID = 'def Xform "mast" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"])\n    {'
BALL = 'def Sphere "b" (prepend apiSchemas = ["PhysicsCollisionAPI"]) {\n}'


@pytest.mark.parametrize(
    ("place", "added", "quantity"),
    [
        (DRIVE, "float drive:angular:physics:targetPosition = 5", "target position"),
        (DRIVE, "float drive:angular:physics:targetVelocity = 5", "target speed"),
        (JOINT, "float physxJoint:jointFriction = 0.05", "friction per load"),
        (JOINT, "double mjc:stiffness = 2", "stiffness"),
        (JOINT, "double[] mjc:solreflimit = [0.01, 1]", "limit solref"),
        ("float physics:density = 710", "int mjc:condim = 1", "condim"),
        (ROOT, SCENE % "float physics:gravityMagnitude = 1.6", "gravity"),
        (ROOT, GROUP, "collision filter"),
    ],
)
def test_what_ordinary_stages_hold_is_read(edited, place, added, quantity):
    a = edited("crane.usda", SOLID, f"{SOLID}\n{BALL}", to="a.usda")
    report = certify.check(a, edited(a, place, f"{place}\n{added}"))
    assert quantity in {difference.quantity for difference in report.differences}


@pytest.mark.parametrize(
    ("place", "added", "unread"),
    [
        (JOINT, "double mjc:frictionloss = 0.16", set()),
        (JOINT, "double mjc:frictionloss = 50", {"mjc:frictionloss"}),
        (JOINT, "float acme:spring = 1", {"acme:spring"}),
        (ROOT, 'def AcmeMotor "m" {\n}', {"AcmeMotor"}),
        (ROOT, 'def Xform "x" (prepend apiSchemas = ["AcmeAPI"]) {\n}', {"AcmeAPI"}),
        (ROOT, BALL, {"scenery"}),
        (ROOT, 'def Sphere "look" {\ndouble radius = 3\n}\ndef Camera "eye" {\n}', set()),
    ],
)
def test_the_rest_of_a_stage_is_unread_or_cosmetic(edited, place, added, unread):
    assert kinds(edited("crane.usda", place, f"{place}\n{added}")) == unread


def test_a_drives_target_moves_with_its_joints_zero(edited):
    turn = "quatf physics:localRot0 = (0.9961947, 0, 0, -0.08715574)"
    shifted = ("= -91", "= -81", "= 121", f"= 131\n{turn}", "offset = -0.19", "offset = -0.178")
    b = edited("crane.usda", *shifted, to="b.usda")
    assert {x.quantity for x in certify.check("crane.usda", b).differences} == {"target position"}
    target = f"{DRIVE}\nfloat drive:angular:physics:targetPosition = 10"
    assert certify.check("crane.usda", edited(b, DRIVE, target))


def test_a_stage_of_too_many_bodies_is_refused_before_any_is_read(cli):
    body = 'def Xform "b%d" (prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]) {\n'
    bodies = (body % n + "float physics:mass = nan\n}\n" for n in range(5001))
    Path("big.usda").write_text("#usda 1.0\n" + "".join(bodies))
    assert "limit of 5,000" in cli("check", "big.usda", "big.usda", code=2).output


def test_a_part_of_a_xacro_robot_has_the_line_of_its_source():
    Path("finger.xacro").write_text(
        '<robot xmlns:xacro="http://www.ros.org/wiki/xacro">\n'
        '<xacro:macro name="finger" params="mass">\n'
        '<link name="finger"><inertial>\n'
        '<mass value="${2 * mass}"/>\n'
        '<inertia ixx="1" iyy="1" izz="1"/></inertial></link></xacro:macro></robot>'
    )
    Path("a.xacro").write_text(
        '<robot name="a" xmlns:xacro="http://www.ros.org/wiki/xacro">'
        '<xacro:include filename="finger.xacro"/><xacro:finger mass="3"/></robot>'
    )
    description = load("a.xacro", Settings(xacro=True))
    mass = description.root.find("link/inertial/mass")
    assert str(description.mechanism.bodies[1].source) == "finger.xacro:3"
    assert str(description.source_of(mass)) == "finger.xacro:4"
    assert (mass.attrib, description.templates[mass].attributes) == (
        {"value": "6"},
        {"value": "${2 * mass}"},
    )


STORED = TESTS / "data/stored/cases"


@pytest.mark.parametrize("certificate", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_a_certificate_of_the_first_release_holds_for_what_it_lists(certificate):
    """It compared bit masks within a tolerance, so what it says of `one_bit` is false."""
    folder = TESTS / "cases" / certificate.stem
    sides = "bb" if certificate.stem == "usd_d6_vs_spherical" else "ab"
    files, trust = [next(folder.glob(f"{side}.*")) for side in sides], [STORED / "signer.pub"]
    assert certify.verify(certificate, *files, trust=trust)
    rechecked = certify.verify(certificate, *files, trust=trust, recheck=True)
    assert bool(rechecked) == (certificate.stem != "sdf_bitmask_one_bit")


@pytest.mark.parametrize(
    ("place", "of_physx", "of_newton"),
    [
        (JOINT, "physxJoint:maxJointVelocity = 90", "newton:velocityLimit = inf"),
        (
            "float physics:density = 710",
            "physxCollision:restOffset = 0.01",
            "newton:contactMargin = 0",
        ),
    ],
)
def test_a_default_of_newton_that_cancels_a_value_of_physx_counts(
    edited, place, of_physx, of_newton
):
    text = re.sub(r"float newton:velocityLimit.*", "", Path("crane.usda").read_text())
    text = text.replace('"PhysicsCollisionAPI"', '"PhysicsCollisionAPI", "NewtonCollisionAPI"')
    Path("a.usda").write_text(text.replace(place, f"{place}\nfloat {of_physx}"))
    b = edited("a.usda", place, f"{place}\nfloat {of_newton}")
    assert "cancels" in certify.check("a.usda", b).reason
    assert certify.check(b, b)


def test_an_approximation_counts_only_with_its_schema(edited):
    mesh = """def Mesh "m" (apiSchemas = ["PhysicsCollisionAPI", "PhysicsMeshCollisionAPI"]) {
        point3f[] points = [(0, 0, 0), (0.1, 0, 0), (0, 0.1, 0), (0, 0, 0.1)]
        int[] faceVertexCounts = [3, 3, 3, 3]
        int[] faceVertexIndices = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]
        uniform token physics:approximation = "convexDecomposition"
    }"""
    a = edited("crane.usda", SOLID, f"{SOLID}\n{mesh}", to="a.usda")
    assert certify.check(a, a)
    report = certify.check(a, edited(a, ', "PhysicsMeshCollisionAPI"]) {', "]) {"))
    assert "PhysicsMeshCollisionAPI" in report.reason
