"""Other programs' readings of USD and SDFormat files are held against ours."""

from importlib import import_module
from pathlib import Path

import pytest
from hunter import families, readings, sdformat_judge

import certify
from certify.formats import isolated
from certify.formats.load import load

DATA = Path(__file__).parent / "data/formats"

needs_libsdformat = pytest.mark.skipif(
    not sdformat_judge.python(), reason="needs libsdformat, as tools/hunter/sdformat_judge.py says"
)


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    """So that a test can plant a fault in a reader."""
    monkeypatch.setattr(isolated, "call", isolated.call)  # It is put back afterwards.
    readings.read_in_this_process()


def test_a_certificate_says_what_usds_own_parser_confirmed():
    report = certify.check(DATA / "crane.usda", DATA / "crane.usda")
    assert report.to_json()["usdParser"]["b"] == "agrees on 3 joints and 2 colliders"


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ("lowerLimit = -91", "lowerLimit = -90", "the limits of /crane/slew"),
        ("rotY:physics:high = 10", "rotY:physics:high = 11", "the limits of /crane/luff"),
        ('physics:axis = "Z"', 'physics:axis = "Y"', "the axis of /crane/slew"),
        ("localPos0 = (0.14, 0, 0.3)", "localPos0 = (0.14, 0, 0.301)", "the frames of /crane/luff"),
        ("stiffness = 1.1", "stiffness = 1.2", "the drive of /crane/slew"),
        ("maxForce = 41", "maxForce = 42", "the drive of /crane/slew"),
        ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint", "the type of /crane/slew"),
        ("radius = 0.021", "radius = 0.022", "the size or the place of /crane/boom/beam"),
        ('token axis = "X"', 'token axis = "Y"', "the size or the place of /crane/boom/beam"),
        ("size = 1", "size = 1.01", "the size or the place of /crane/trolley"),
        ("def Capsule", "def Cylinder", "the shape of /crane/boom/beam"),
        ("staticFriction = 0.81", "staticFriction = 0.8", "the material of /crane/boom/beam"),
    ],
)
def test_usds_own_parser_catches_a_reader_that_misses_a_change(edited, monkeypatch, old, new, what):
    from pxr import Usd

    from certify.formats.usd import second_reader

    changed, parsed = edited(DATA / "crane.usda", old, new), second_reader.parsed
    # Our reader sees the original, as if it had overlooked the change.
    monkeypatch.setattr(second_reader, "parsed", lambda _: parsed(Usd.Stage.Open(str(changed))))
    report = certify.check(DATA / "crane.usda", DATA / "crane.usda")
    assert report.verdict == "undecided" and f"USD's own parser reads {what}" in report.reason


@pytest.mark.slow
def test_usds_own_parser_agrees_on_the_published_stages(shared):
    from hunter import values

    for path in values.published(shared, "usd"):
        assert load(path).second_reading.startswith("agrees"), path


def misreading(path):
    return readings.misreading(load(path), sdformat_judge.read(path), sdformat_judge.LAYERS)


@needs_libsdformat
@pytest.mark.parametrize("path", sorted(DATA.glob("*.sdf")), ids=lambda path: path.name)
def test_libsdformat_reads_our_files_as_we_do(path):
    assert misreading(path) is None


@needs_libsdformat
@pytest.mark.slow
def test_libsdformat_reads_the_published_files_as_we_do(shared):
    from hunter import values

    compared = 0
    for path in values.published(shared, "sdf"):
        try:
            assert misreading(path) is None, path
        except readings.RefusedError:
            continue
        compared += 1
    assert compared >= 10


def judge_of(format_):
    if format_ == "usd":
        pytest.importorskip("newton")
    elif not sdformat_judge.python():
        pytest.skip("needs libsdformat")
    return import_module(f"hunter.{families.JUDGES[format_]}")


@pytest.mark.parametrize(
    ("name", "old", "new", "what"),
    [
        ("crane.sdf", "<mass>3.1", "<mass>3.2", "mass"),
        ("crane.sdf", "<mu>0.81", "<mu>0.7", "mu"),
        ("crane.sdf", "<upper>2.1", "<upper>2.2", "range"),
        ("crane.usda", "mass = 3.1", "mass = 3.2", "mass"),
        ("crane.usda", "stiffness = 1.1", "stiffness = 1.2", "target_ke"),
    ],
)
def test_each_judge_sees_a_change(edited, name, old, new, what):
    judge = judge_of(Path(name).suffix[1:4])
    paths = DATA / name, edited(DATA / name, old, new)
    before, after = map(judge.read, paths)
    assert readings.fault(before, before, paths) is None
    assert readings.fault(before, after, paths) == what
    if what == "mass":
        assert readings.misreading(load(paths[0]), after, judge.LAYERS) == what


@pytest.mark.slow
@pytest.mark.parametrize("format_", ["usd", "sdf"])
def test_the_hunter_finds_no_false_certificate(format_, tmp_path_factory):
    judge_of(format_)
    rows = [families.case(format_, seed, tmp_path_factory.mktemp("pair")) for seed in range(200)]
    assert [row["edits"] for row in rows if "fault" in row] == []
    assert sum(row["verdict"] == "equivalent" for row in rows) >= 10


def test_an_axis_of_version_1_4_may_ask_for_the_joints_frame(edited):
    """libsdformat takes the model's frame only where such a file does not say."""
    Path("a.sdf").write_text(
        """<sdf version="1.4"><model name="r"><link name="a"/><joint name="j" type="revolute">
        <parent>world</parent><child>a</child><pose>0 0 0 .3 0 0</pose>
        <axis><xyz>0 0 1</xyz></axis></joint></model></sdf>"""
    )
    asks = edited("a.sdf", "</xyz>", "</xyz><use_parent_model_frame>0</use_parent_model_frame>")
    assert not certify.check("a.sdf", asks)
    assert certify.check(asks, edited("a.sdf", '"1.4"', '"1.5"', to="later.sdf"))


def test_axes_without_moments_are_not_the_axes_of_an_oblique_collider(edited):
    """Newton puts the collider's moments on the stated axes, even if those are the body's."""
    turn = '["xformOp:translate", "xformOp:rotateZ"]\nfloat xformOp:rotateZ = 30'
    oblique = edited(DATA / "crane.usda", '["xformOp:translate"]', turn, to="oblique.usda")
    boom = '"boom" (prepend apiSchemas = ["PhysicsRigidBodyAPI"])\n    {'
    stated = boom.replace('API"', 'API", "PhysicsMassAPI"')
    stated += "\nquatf physics:principalAxes = (1, 0, 0, 0)"
    report = certify.check(oblique, edited(oblique, boom, stated))
    assert report.verdict == "undecided" and "principalAxes" in report.reason
