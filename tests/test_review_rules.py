"""No real change passes a review: not by its settings, an acceptance, or a file out of sight."""

import json
import shlex
from pathlib import Path

import pytest
from conftest import ROOT
from repositories import commit, git, pendulum, start, statuses, write

import certify
from certify import files
from certify.errors import FileError
from certify.report import review as shown

STORED = ROOT / "tests/data/stored"
BALL = '<collision><geometry><sphere radius="{}"/></geometry></collision>'
MESH = '<collision><geometry><mesh filename="{}"/></geometry></collision>'
TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv {} 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 3 1 4\n"
TWIN = """<mujoco><compiler angle="radian"/><worldbody><body name="b">
<joint name="j" axis="0 -1 0" range="-2 1"/>
<inertial pos="0.2 0 0.1" mass="{}" diaginertia="0.01 0.01 0.01"/></body></worldbody></mujoco>"""
PAIR = '[[pairs]]\na = "a.urdf"\nb = "my twin.xml"\nonly = ["inertia", "limits"]\n'


@pytest.fixture(autouse=True)
def _repository(_own_folder, monkeypatch):
    start("repository", monkeypatch)
    write("a.urdf", pendulum())
    write("b.urdf", pendulum())
    commit()


def accept(cli, *command):
    write("accepted.json", cli(*(command or ["review"]), "--json", code=1).stdout)
    write("certify.toml", 'accept = "accepted.json"')


@pytest.mark.parametrize(
    "setting",
    ['exclude = ["*"]', 'only = ["kinematics"]', "tolerance = 0.01", 'base = "floating"'],
)
def test_a_change_does_not_choose_its_own_rules(cli, setting):
    write("a.urdf", pendulum(mass=1.005))
    write("certify.toml", setting)
    for form in ("text", "markdown", "github", "json"):
        assert "certify.toml changed" in cli("review", "--format", form, code=1).stdout


def test_settings_count_once_they_are_in_the_revision_and_stricter_ones_at_once(cli):
    write("certify.toml", 'exclude = ["a.urdf"]\nonly = ["kinematics"]')
    commit()
    write("a.urdf", pendulum(mass=2))
    write("b.urdf", pendulum(mass=2))
    output = cli("review", "--format", "github").stdout
    assert "leaves them out: a.urdf" in output and "layers not compared::inertia" in output
    assert "1 not compared in full" in output
    Path("certify.toml").unlink()
    assert statuses() == {"a.urdf": "different", "b.urdf": "different"}


def test_broken_settings_can_be_mended(cli):
    write("certify.toml", 'only = ["colour"]')
    assert "certify.toml: No layer" in cli("review", code=2).stderr
    commit()
    write("certify.toml", "")
    assert "unusable at HEAD" in cli("review").stdout


def test_a_package_may_move_with_its_setting():
    write("old/m.obj", TETRAHEDRON.format(0))
    write("a.urdf", pendulum(inside=MESH.format("package://p/m.obj")))
    write("certify.toml", 'packages = {p = "old"}')
    commit()
    git("mv", "old", "new")
    write("certify.toml", 'packages = {p = "new"}')
    assert certify.review()
    write("new/m.obj", TETRAHEDRON.format(0.5))
    assert statuses() == {"a.urdf": "different"}


@pytest.mark.parametrize("command", [["review"], ["check", "a.urdf", "--rev", "HEAD"]])
def test_an_acceptance_is_for_one_robot(cli, command):
    write("a.urdf", pendulum(mass=2))
    accept(cli, *command)
    assert statuses() == {"a.urdf": "accepted"}
    write("b.urdf", pendulum(mass=2))
    assert statuses() == {"a.urdf": "accepted", "b.urdf": "different"}
    result = cli("check", "b.urdf", "--rev", "HEAD", "--accept", "accepted.json", code=1)
    assert "accepted for a.urdf only" in result.stderr


def test_an_acceptance_holds_from_any_folder_and_on_another_machine(cli, monkeypatch):
    write("one/r.urdf", pendulum())
    write("two/r.urdf", pendulum())
    commit()
    write("one/r.urdf", pendulum(mass=2))
    accept(cli, "check", Path("one/r.urdf").resolve(), "--rev", "HEAD")
    write("two/r.urdf", pendulum(mass=2))
    moved = Path.cwd().rename(Path.cwd().with_name("elsewhere"))
    monkeypatch.chdir(moved / "two")
    assert statuses("..") == {"../one/r.urdf": "accepted", "r.urdf": "different"}


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ({"mass": 2}, {"centre": 0.3}),
        ({"mass": 2}, {"moment": 0.03}),
        ({"mass": 2, "centre": 0.21, "moment": 0.02}, {"centre": 0.31}),
        ({"mass": 2, "centre": 0.21, "moment": 0.02}, {"moment": 0.06}),
        ({"inside": BALL.format(0.1)}, {"inside": BALL.format(0.5)}),
    ],
)
def test_an_acceptance_is_for_every_value_of_its_finding(cli, first, later):
    write("a.urdf", pendulum(**first))
    accept(cli)
    write("a.urdf", pendulum(**first, after="<!-- Weighed again. -->"))
    assert statuses() == {"a.urdf": "accepted"}
    write("a.urdf", pendulum(**first | later))
    assert statuses() == {"a.urdf": "different"}


def test_an_accepted_mesh_may_not_change_again_within_its_bounds(cli):
    write("m.obj", TETRAHEDRON.format(0))
    write("a.urdf", pendulum(inside=MESH.format("m.obj")))
    commit()
    write("m.obj", TETRAHEDRON.format(0.3))
    accept(cli)
    assert statuses() == {"a.urdf": "accepted"}
    write("m.obj", TETRAHEDRON.format(0.9))
    assert statuses() == {"a.urdf": "different"}


def test_an_accepted_extra_joint_may_not_change_again(cli):
    finger = """<link name="finger"/><joint name="curl" type="revolute"><parent link="bob"/>
      <child link="finger"/><limit lower="0" upper="{}" effort="1" velocity="1"/></joint>"""
    write("a.urdf", pendulum(after=finger.format(1)))
    accept(cli)
    assert statuses() == {"a.urdf": "accepted"}
    write("a.urdf", pendulum(after=finger.format(2)))
    assert statuses() == {"a.urdf": "different"}


@pytest.mark.parametrize("stored", ["accepted-review.json", "accepted-report.json"])
def test_acceptances_of_the_first_release_still_cover_what_they_were_saved_for(stored):
    saved_for = {"mass": 2, "centre": 0.21}
    write("a.urdf", pendulum(**saved_for))
    write("b.urdf", pendulum(**saved_for))
    assert statuses(accept=STORED / stored) == {"a.urdf": "accepted", "b.urdf": "different"}
    write("a.urdf", pendulum(mass=2, centre=0.31))
    assert statuses("a.urdf", accept=STORED / stored) == {"a.urdf": "different"}


def test_an_entry_written_by_hand_accepts_the_one_quantity_that_it_names():
    entry = {"robot": "a.urdf", "a": "bob", "b": "bob", "quantity": "mass"}
    write("accepted.json", json.dumps({"differences": [entry]}))
    write("a.urdf", pendulum(mass=7))
    assert statuses(accept="accepted.json") == {"a.urdf": "accepted"}
    write("a.urdf", pendulum(mass=7, centre=0.3))
    assert statuses(accept="accepted.json") == {"a.urdf": "different"}


def test_acceptances_can_be_saved_onto_the_file_that_the_settings_name(cli):
    write("a.urdf", pendulum(mass=2))
    accept(cli)
    write("b.urdf", pendulum(mass=3))
    write("accepted.json", "")  # As the shell does first.
    accept(cli)
    assert statuses() == {"a.urdf": "accepted", "b.urdf": "accepted"}


def test_an_accepted_difference_is_always_shown(cli):
    write("a.urdf", pendulum(mass=2))
    accept(cli)
    files.read_json("accepted.json", "review-v1")
    assert "mass of link bob" in cli("review").stdout
    assert "<details open>" in cli("review", "--format", "markdown").stdout
    annotations = cli("review", "--format", "github").stdout
    assert "::warning file=a.urdf,title=accepted" in annotations and "mass of link" in annotations


@pytest.mark.parametrize(
    ("lookup", "name", "text"),
    [
        ("""<xacro:property name="m" value="${xacro.load_yaml(n + '.json')['m']}"/>""",
         "big.json", '{"m": %s}'),
        ("""<xacro:property name="m" value="${xacro.load_yaml(n + '.yaml')['m']}"/>""",
         "big.yaml", "m: %s"),
        ('<xacro:include filename="${n}.inc"/>', "big.inc",
         '<robot xmlns:xacro="x"><xacro:property name="m" value="%s"/></robot>'),
    ],
    ids=["json", "yaml", "include"],
)  # fmt: skip
def test_a_file_that_xacro_finds_by_a_computed_name(cli, lookup, name, text):
    pytest.importorskip("xacro")
    head = f'<xacro:property name="n" value="big"/>{lookup}<link name="world"/>'
    write("r.urdf.xacro", pendulum(mass="${m}").replace('<link name="world"/>', head))
    write(name, text % 1)
    write("notes.txt", "One.")
    commit()
    write("notes.txt", "Two.")
    write(".github/workflows/review.yml", "on: push")
    write("accepted.json", '{"differences": []}')
    assert statuses(accept="accepted.json") == {}
    Path("accepted.json").unlink()
    write(name, text % 5)
    assert statuses(xacro=True) == {"r.urdf.xacro": "different"}
    assert "--xacro" in cli("review", code=2).stdout
    cli("hook", name if name.endswith("yaml") else "a.urdf", code=2)


@pytest.mark.slow
def test_files_of_macros_and_planning_groups_are_no_robots():
    pytest.importorskip("xacro")
    head = '<robot name="r" xmlns:xacro="http://ros.org/wiki/xacro">'
    macro = """<xacro:macro name="m"><xacro:property name="p" value="${xacro.load_yaml(f)}"/>
      </xacro:macro></robot>"""
    write("macros.xacro", head + macro)
    write("r.srdf.xacro", head + '<group name="${1}"/></robot>')
    write("p.yaml", "m: 1")
    commit()
    write("p.yaml", "m: 2")
    write("r.srdf.xacro", head + '<group name="${2}"/></robot>')
    assert statuses(xacro=True) == {}
    write("macros.xacro", head + macro.replace('"m"', '"n"'))
    assert statuses(xacro=True) == {"macros.xacro": "unreadable"}


def test_a_model_that_sdformat_includes_by_its_folder_is_followed():
    model = """<sdf version="1.9"><model name="m"><link name="l">
      <inertial><mass>{}</mass></inertial></link></model></sdf>"""
    write("bob/model.sdf", model.format(1))
    write("bob/model.config", '<model><sdf version="1.9">model.sdf</sdf></model>')
    include = "<include><uri>model://bob</uri></include>"
    write("outer.sdf", f'<sdf version="1.9"><model name="o">{include}</model></sdf>')
    commit()
    write("bob/model.sdf", model.format(2))
    assert statuses("outer.sdf", packages={"bob": "bob"}) == {"outer.sdf": "different"}


def test_content_that_is_not_read_is_neither_accepted_nor_ignored_by_its_own_change(cli):
    plugin = '<gazebo><plugin name="p" filename="p.so"><gain>{}</gain></plugin></gazebo>'
    write("a.urdf", pendulum(after=plugin.format(1)))
    commit()
    write("a.urdf", pendulum(mass=2, after=plugin.format(1)))
    accept(cli)
    assert statuses() == {"a.urdf": "accepted"}
    write("a.urdf", pendulum(mass=2, after=plugin.format(9)))
    assert statuses() == {"a.urdf": "different"}
    write("a.urdf", pendulum(after=plugin.format(9)))
    write("certify.toml", 'ignore = ["gazebo/plugin"]')
    assert statuses() == {"a.urdf": "undecided"}
    git("add", "certify.toml")
    git("commit", "-m", "Leave plugins out")
    assert statuses() == {"a.urdf": "equivalent"}


def test_a_mesh_that_changes_behind_an_unresolved_package(cli):
    for kind in ("collision", "visual"):
        write(f"assets/{kind}/m.obj", TETRAHEDRON.format(0))
    write("a.urdf", pendulum(inside=MESH.format("package://p/collision/m.obj")))
    commit()
    write("assets/visual/m.obj", TETRAHEDRON.format(0.5))
    assert statuses() == {}
    write("assets/collision/m.obj", TETRAHEDRON.format(0.5))
    assert "--package" in cli("review", code=2).stdout
    cli("hook", "assets/collision/m.obj", code=2)
    assert statuses(packages={"p": "assets"}) == {"a.urdf": "different"}


def test_a_removed_robot_can_be_forbidden(cli):
    Path("a.urdf").unlink()
    cli("review", "--fail-on", "order,sign")
    for kind in ("removed", "any"):
        assert "REMOVED: a.urdf" in cli("review", "--fail-on", kind, code=1).stdout


def test_a_branch_is_compared_with_the_commit_at_which_it_began(cli):
    git("branch", "topic")
    write("b.urdf", pendulum(mass=3))
    commit()
    git("switch", "topic")
    write("notes.txt", "Nothing physical.")
    commit()
    assert "--rev main..." in cli("review", "--rev", "main", code=1).stdout
    assert "2 files unchanged" in cli("review", "--rev", "main...").stdout


def test_annotations_and_markdown_stay_within_githubs_limits():
    error = FileError("r.urdf", "é" * 5000)
    robots = [shown.Reviewed(f"{n}.urdf", "unreadable", 2, error=error) for n in range(120)]
    review = shown.Review("HEAD", tuple(robots), 0)
    errors = [line for line in shown.github(review) if line.startswith("::error")]
    assert len(errors) == 10 and "111 more" in errors[-1] and max(map(len, errors)) < 4096
    for size in (shown.COMMENT_BYTES, shown.SUMMARY_BYTES):
        text = "\n".join(shown.markdown(review, size=size))
        assert size / 2 < len(text.encode()) <= size and "does not fit" in text
        assert text.count("<details") == text.count("</details>")


@pytest.mark.parametrize("function", [certify.review, certify.lint])
def test_a_misspelt_keyword_is_blamed_on_the_function_that_was_called(function):
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\) .* 'pakages'"):
        function("a.urdf", pakages={})


@pytest.fixture
def pair():
    write("my twin.xml", TWIN.format(1))
    write("certify.toml", f'exclude = ["*"]\n{PAIR}')
    commit()


@pytest.mark.parametrize("changed", ["a.urdf", "my twin.xml"])
def test_a_pair_must_stay_equivalent_and_the_changed_side_leads(cli, pair, changed):
    assert certify.review().pairs == ()
    write(changed, pendulum(mass=2) if changed == "a.urdf" else TWIN.format(2))
    (result,) = certify.review(fail_on=["any"]).pairs
    (other,) = {"a.urdf", "my twin.xml"} - {changed}
    assert shlex.split(result.mend)[:4] == ["certify", "sync", changed, other]
    for form in ("text", "markdown", "github"):
        assert result.mend in cli("hook", changed, "--format", form, code=1).stdout
    cli(*shlex.split(result.mend)[1:])
    assert 'value="2"' in Path("a.urdf").read_text()
    assert "1 pair equivalent" in cli("review", "--fail-on", "any").stdout


def test_a_pair_is_checked_when_a_file_that_it_reads_changes(pair):
    write("body.xml", TWIN.format(1))
    write("my twin.xml", '<mujoco><include file="body.xml"/></mujoco>')
    commit()
    write("body.xml", TWIN.format(2))
    assert [result.status for result in certify.review("body.xml").pairs] == ["different"]
    assert certify.review("b.urdf").pairs == ()


@pytest.mark.parametrize("settings", ["", PAIR.replace('"inertia", ', "")])
def test_a_pair_is_not_dropped_or_narrowed_by_the_change_that_parts_it(pair, settings):
    write("my twin.xml", TWIN.format(2))
    write("certify.toml", settings)
    assert [result.status for result in certify.review().pairs] == ["different"]


def test_a_new_pair_is_checked_at_once_and_a_known_difference_can_be_accepted(cli):
    write("my twin.xml", TWIN.format(2))
    commit()
    write("certify.toml", PAIR.replace("my twin", "my twim"))
    assert "my twim.xml: cannot be read" in cli("review", code=2).stdout
    write("certify.toml", PAIR)
    write("accepted.json", cli("review", "--json", code=1).stdout)
    files.read_json("accepted.json", "review-v1")
    assert "ACCEPTED PAIR" in cli("review", "--accept", "accepted.json").stdout
