"""What a finding holds, and how it reads."""

import json
import re
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import certify
from certify import numerals
from certify.core.kernel.obligations import audit
from certify.formats.format import Settings
from certify.formats.pairing import load_both
from certify.verdict.deciding import compare
from certify.verdict.request import TOLERANCE, Request

MANY_EDITS = (
    *('mass="2"', 'mass="2.2"', 'pos="0.01 0.02 0"', 'pos="0.01 0.05 0"'),
    *('size="0.05 0.03 0.01"', 'size="0.06 0.03 0.01"', 'kp="8"', 'kp="9"'),
    *('range="-20 45"', 'range="-20 55"', 'gear="-2"', 'gear="-3"'),
)


def test_each_failure_of_the_kernel_belongs_to_one_difference(edited):
    loaded = load_both("everything.xml", edited("everything.xml", *MANY_EDITS), Settings())
    report = compare(loaded, Request())
    held = [failure for difference in report.differences for failure in difference.failures]
    failed = audit(report.alignment.pair, TOLERANCE).failures
    assert len(failed) > len(report.differences)
    assert sorted(map(repr, held)) == sorted(map(repr, failed))


def test_findings_have_one_number_everywhere(cli, edited):
    arguments = "check", "everything.xml", edited("everything.xml", *MANY_EDITS)
    report = certify.check(*arguments[1:])
    for flags in ((), ("--all",)):
        numbered = re.findall(r"(\d+)\. \[(\w+)\]", cli(*arguments, *flags, code=1).stdout)
        assert len(numbered) == len(report.findings)
        assert all(report.finding(int(number))[0].layer == layer for number, layer in numbered)
    for entry in json.loads(cli(*arguments, "--json", code=1).stdout)["differences"]:
        assert entry["a"] in [difference.a for difference in report.finding(entry["finding"])]
    with pytest.raises(certify.CertifyError, match="no finding 0"):
        report.finding(0)


CASES = Path(__file__).parent / "data/findings"

#: The words in which certify says what each case's `mustSay` asks for.
SAYS = {
    "effort_quotes_wrong_line": ['b.xml:24  ctrlrange="-25 25"'],
    "free_joint_geometry": ["damping of joint root"],
    "hip_axes_swapped": ["hip_roll and hip_pitch are in the other order along the chain"],
    "joint_count_includes_free": ["A has 3 joints and B has 4", "joint roll is only in B"],
    "mass_hides_centre": ["0.5006 kg", "45.2 mm apart", "[0.04, -0.011, -0.02] m"],
    "mesh_same_bounds": ["m1.obj", "m2.obj", "17.3 mm apart", "reaches [0.06, 0.06, 0.06]"],
    "origin_moved_along_axis": ['b.xml:15  pos="0.21 0 0"', "10 mm apart", "along its axis"],
    "upside_down_map": ["range of joint", "mass of link l4", "all unchanged"],
    "ranges_negated": ["range of joint elbow and 1 more", "Likely cause: the range was negated"],
    "sdf_locked_hinge": ["joint flange is fixed in A and a hinge locked at [0, 0] in B"],
    "sdf_massless_link": ["cross has no <inertial>, which is why", "hand is lost too"],
    "stated_zero_called_not_stated": [
        "the joint is continuous",
        '0 N m s/rad   a.urdf:5  damping="0"',
    ],
}
NEVER = ("joint#", "geom#", "geometry of", "at depth", "Likewise", "no map")


def printed(cli, a, b, *flags):
    return cli("check", a, b, *flags, code=1).stdout


@pytest.mark.parametrize("name", SAYS)
def test_each_case_is_told_in_a_maintainers_words(cli, name):
    a, b = (next((CASES / name).glob(f"{side}.*")) for side in "ab")
    text = printed(cli, a, b)
    assert [words for words in SAYS[name] if words not in text] == [], text
    assert not [words for words in NEVER if words in text]
    findings = text[text.index("\n") : text.find("\n  To learn")]
    assert str(CASES) not in findings


def chain(name, joints):
    """An MJCF chain with one hinge for each string of attributes."""
    bodies = "".join(
        f'\n<body name="l{n}" pos=".1 0 .{n + 1}"><inertial pos=".02 .01 0" mass="{n + 1}"'
        f' diaginertia=".02 .03 .04"/><joint name="j{n}" axis="{n % 2} {1 - n % 2} 0" {text}/>'
        for n, text in enumerate(joints)
    )
    world = f"<worldbody>{bodies}{'</body>' * len(joints)}</worldbody>"
    Path(name).write_text(f'<mujoco><compiler angle="radian"/>{world}</mujoco>')
    return name


def test_parts_that_differ_in_different_ways_get_a_table_with_the_largest_gap_first(cli):
    a = chain("a.xml", ['damping=".001"'] * 4)
    b = chain("b.xml", ['damping="0"', 'damping=".5"', 'damping="1"', 'damping=".002"'])
    rows = re.findall(r"^ +(j\d) +0.001 +(\S+) +N m s/rad +a.xml:(\d)", printed(cli, a, b), re.M)
    assert rows == [("j2", "1", "4"), ("j1", "0.5", "3"), ("j0", "0", "2"), ("j3", "0.002", "5")]


def test_a_cause_is_named_only_for_the_parts_that_it_accounts_for(cli):
    a = chain("a.xml", ['range="-1 2"', 'range="-1 .5"', 'range="0 1"', 'range="-1 3"'])
    b = chain("b.xml", ['range="-2 1"', 'range="-.5 1"', 'range="0 1.5"', 'range="-1 2.7"'])
    hints = {finding[0].hint: {x.a for x in finding} for finding in certify.check(a, b).findings}
    assert [parts for hint, parts in hints.items() if hint] == [{"j0", "j1"}]


@pytest.mark.parametrize(
    ("in_a", "in_b", "is_named"),
    [
        ('damping="2"', 'damping="114.592"', True),
        ('stiffness="57.2958"', 'stiffness="1"', True),
        ('range="-1 2"', 'range="-57.2958 114.592"', True),
        ('range="-1 2"', 'range="-57.2958 100"', False),
        ('damping="2"', 'damping="100"', False),
    ],
)
def test_a_factor_of_57_is_named_where_it_accounts_for_every_number(in_a, in_b, is_named):
    (found,) = certify.check(
        chain("a.xml", ["", in_a, ""]), chain("b.xml", ["", in_b, ""])
    ).differences
    assert ("57.3 times" in (found.hint or "")) == is_named


@pytest.mark.parametrize(("mass_in_b", "is_named"), [("2", True), ("2.2", False)])
def test_a_welded_body_is_blamed_only_if_it_accounts_for_the_gap(edited, mass_in_b, is_named):
    tool = '<body name="tool"><inertial pos="0 0 .1" mass=".5" diaginertia=".01 .01 .01"/></body>'
    a = edited(chain("plain.xml", ["", ""]), "</body>", f"{tool}</body>", to="a.xml")
    (found,) = certify.check(a, edited("plain.xml", 'mass="2"', f'mass="{mass_in_b}"')).differences
    assert ("0.5 kg that B leaves out: tool" in (found.hint or "")) == is_named


def test_the_welded_body_that_differs_is_the_one_quoted(edited):
    tool = '\n<body name="tool"><inertial pos="0 0 .1" mass=".5" diaginertia=".01 .01 .01"/></body>'
    a = edited(chain("plain.xml", ["", ""]), "</body>", f"{tool}</body>", to="a.xml")
    (found,) = certify.check(a, edited(a, 'mass=".5"', 'mass=".6"')).differences
    assert (found.source_b, found.quote_b) == ("edited.xml:4", 'mass=".6" of tool')
    assert [other.quote_b for other in found.others] == [None] * len(found.others)


@pytest.mark.parametrize(
    ("drive", "quote"),
    [
        ('<motor joint="wrist" ctrlrange="-2 2" forcerange="-9 9"/>', 'ctrlrange="-2 2"'),
        ('<motor joint="wrist" ctrlrange="-9 9" forcerange="-2 2"/>', 'forcerange="-2 2"'),
        ('<position joint="wrist" ctrlrange="-1 1" forcerange="-2 2"/>', 'forcerange="-2 2"'),
        ('<motor tendon="cable" ctrlrange="-2 2"/>', 'ctrlrange="-2 2"'),
    ],
)
def test_an_effort_quotes_what_bounds_it(drive, quote):
    inertial = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1"/></inertial>'
    Path("a.urdf").write_text(
        f'<robot name="r"><link name="base"/><link name="hand">{inertial}</link><joint name="wrist"'
        ' type="continuous"><parent link="base"/><child link="hand"/><limit effort="7"'
        ' velocity="1"/></joint></robot>'
    )
    Path("b.xml").write_text(
        '<mujoco><worldbody><body><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/><joint'
        ' name="wrist" axis="1 0 0" actuatorfrcrange="-7 7"/></body></worldbody><tendon><fixed'
        f' name="cable"><joint joint="wrist" coef="1"/></fixed></tendon>\n<actuator>{drive}'
        "</actuator></mujoco>"
    )
    (found,) = certify.check("a.urdf", "b.xml", only=["actuation"]).differences
    assert found.value_b == [-2, 2] and found.source_b == "b.xml:2"
    assert found.quote_b.startswith(quote)


@pytest.mark.parametrize("is_disguised", [False, True])
@pytest.mark.parametrize(
    ("new", "how"), [('pos="0 0 .12"', "moved 20 mm"), ('pos="0 0 .1" euler=".3 0 0"', "turned")]
)
def test_a_welded_body_that_moved_is_one_finding_at_its_own_line(edited, new, how, is_disguised):
    tool = (
        '\n<body name="tool" pos="0 0 .1" euler="0 0 0">\n<geom size=".01" pos="0 .05 0"/>'
        '\n<inertial pos="0 .02 .1" mass=".5" diaginertia=".01 .02 .025"/></body>'
        '\n<geom size=".02" pos="0 .1 0"/><geom size=".03" pos=".1 0 .1"/>'
    )
    a = edited(chain("plain.xml", ["", ""]), "</body>", f"{tool}</body>", to="a.xml")
    b = edited(a, 'pos="0 0 .1" euler="0 0 0"', new)
    if is_disguised:
        certify.rewrite(b, b := "disguised.xml", seed=2)
    (found,) = certify.check(a, b).differences
    assert found.source_a == "a.xml:4" and f"the welded tool is {how}" in found.hint


def test_an_inertial_of_zeros_is_quoted_where_the_other_file_fills_it(edited):
    zeros = '<inertia ixx="0" iyy="0" izz="0"/></inertial></link>'
    tool = (
        f'<link name="tool"><inertial><mass value="0"/>{zeros}<joint name="flange" type="fixed">'
        '<parent link="l4"/><child link="tool"/><origin xyz=".1 0 0"/></joint></robot>'
    )
    a = edited(CASES / "ranges_negated/a.urdf", "</robot>", tool, to="a.urdf")
    (found,) = certify.check(a, edited(a, 'value="0"', 'value="0.1"')).differences
    assert (found.source_a, found.quote_a) == ("a.urdf:15", 'value="0"')


def test_a_resized_shape_is_not_called_turned(cli, edited):
    box = 'size="0.05 0.03 0.01"'
    text = printed(cli, "everything.xml", edited("everything.xml", box, 'size="0.06 0.03 0.01"'))
    assert "size of geom fin" in text and "orientation" not in text


def test_a_tendon_is_quoted_at_the_term_that_differs(edited):
    b = edited("everything.xml", 'coef="-0.5"', 'coef="-0.6"')
    (found,) = certify.check("everything.xml", b).differences
    assert (found.quote_a, found.quote_b) == ('coef="-0.5"', 'coef="-0.6"')


def test_a_damping_ratio_follows_the_inertia(edited):
    servo = '<actuator><position joint="j0" kp="9" dampratio="1"/></actuator></mujoco>'
    a = edited(chain("plain.xml", ["", ""]), "</mujoco>", servo, to="a.xml")
    (found,) = certify.check(a, edited(a, 'mass="2"', 'mass="3"')).differences
    assert [follower.quantity for follower in found.consequences] == ["bias"]
    both = edited(a, 'mass="2"', 'mass="3"', 'dampratio="1"', 'dampratio="2"')
    assert len(certify.check(a, both).differences) == 2


def test_the_anchor_that_mujoco_works_out_follows_the_pose(edited):
    loop = '<equality><connect body1="l2" body2="l0" anchor=".1 0 0"/></equality></mujoco>'
    a = edited(chain("plain.xml", ["", "", ""]), "</mujoco>", loop, to="a.xml")
    (found,) = certify.check(a, edited(a, 'pos=".1 0 .2"', 'pos=".1 0 .25"')).differences
    assert [follower.kind for follower in found.consequences] == ["equality"]


def test_sdformat_is_quoted_and_a_zero_that_it_writes_is_stated(edited):
    a = edited(CASES / "sdf_locked_hinge/a.urdf", "<axis", '<dynamics damping="2"/><axis')
    b = edited(CASES / "sdf_locked_hinge/b.sdf", "<dynamics>", "<dynamics><damping>0</damping>")
    found = certify.check(a, b).differences[1]
    assert (found.source_b, found.quote_b) == ("edited.sdf:35", "<damping>0</damping>")
    assert found.unstated is None


def test_a_xacro_is_quoted_as_its_source_writes_it(edited):
    pytest.importorskip("xacro")
    plain = CASES / "ranges_negated/a.urdf"
    head = '<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">'
    macro = f'{head}<xacro:property name="load" value="0.3"/>'
    b = edited(plain, '<robot name="r">', macro, 'value="0.5"', 'value="${2 * load}"', to="b.xacro")
    (found,) = certify.check(plain, b, xacro=True).differences
    assert (found.value_b, found.source_b) == (0.6, "b.xacro:12")
    assert found.quote_b == 'value="${2 * load}"'


def test_a_diff_ends_with_commands_that_read_the_pair_as_it_did(cli):
    Path("my arm.xml").write_text(Path("arm_changed.xml").read_text())
    why, sync = printed(cli, "arm.xml", "my arm.xml", "--only", "inertia,limits").splitlines()[-2:]
    assert shlex.split(why) == ["certify", "why", "arm.xml", "my arm.xml"]
    assert "range" in cli(*shlex.split(sync)[1:]).stdout and sync.endswith("--only inertia,limits")


def test_the_example_is_not_of_a_servo_that_was_left_out(edited):
    servo = '<actuator><position joint="pan" kp="5000"/></actuator></mujoco>'
    a, b = (CASES / "mass_hides_centre" / name for name in ("a.urdf", "b.xml"))
    plain = certify.check(a, b, only=["inertia"]).counterexample
    driven = certify.check(a, edited(b, "</mujoco>", servo), only=["inertia"]).counterexample
    assert driven["b"] == plain["b"] and driven["valueB"] == pytest.approx(plain["valueB"])


def test_what_both_files_state_comes_before_what_only_one_does(edited):
    b = edited("gripper.xml", '<joint name="wrist"', '<joint armature="1" name="wrist"')
    a = edited("gripper.urdf", re.compile('effort="[^"]*"'), 'effort="123"')
    found = [(x.quantity, x.unstated) for x in certify.check(a, b).differences]
    assert found == [("effort", None), ("armature", "a")]


def test_a_value_in_another_frame_than_its_quotation_says_so(cli, edited):
    b = edited("everything.xml", 'pos="0.01 0.02 0"', 'pos="0.01 0.05 0"')
    assert "frame of" not in printed(cli, "everything.xml", b)
    certify.rewrite(b, "turned.xml", kinds=["frames"], seed=1)
    assert "in the frame of B's trunk, and 30 mm apart" in printed(
        cli, "everything.xml", "turned.xml"
    )


def test_values_get_the_digits_that_tell_them_apart(cli):
    a, b = chain("a.xml", ['damping="1.0000001"']), chain("b.xml", ['damping="1.0000002"'])
    text = printed(cli, a, b, "--tol", "1e-9")
    assert "A  1.0000001 N" in text and "B  1.0000002 N" in text


def test_an_equivalent_pair_takes_a_few_lines(cli):
    arguments = "check", "arm.xml", "arm_twin.xml", "--no-certificate"
    assert len(cli(*arguments).stdout.splitlines()) <= 7
    assert cli(*arguments, "--all").stdout.count("\n  changed ") == len(
        certify.check(*arguments[1:3]).changes
    )


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), max_size=4))
def test_written_numbers_read_back_exactly(numbers):
    assert numerals.numbers_in(numerals.written(numbers)) == numbers


def test_the_manual_shows_real_output(cli):
    manual = (Path(__file__).parents[1] / "docs/checking.md").read_text()
    examples = re.findall(r"```sh\ncertify ([^\n#]*)(.*)\n```\n\n```text\n((?:.+\n)+?)```", manual)
    assert len(examples) == 2
    for command, remark, sample in examples:
        assert cli(*command.split(), code=int("exits 1" in remark)).stdout.startswith(sample)


@pytest.mark.parametrize("is_disguised", [False, True])
def test_a_body_that_is_turned_about_its_hinge_is_one_finding_at_its_own_line(edited, is_disguised):
    a = edited("arm.xml", 'pos="0.03 0 0.08"', 'pos="0.03 0 0.08" euler="0 5 0"', to="a.xml")
    b = edited(a, 'euler="0 5 0"', 'euler="0 15 0"')
    if is_disguised:
        certify.rewrite(b, b := "disguised.xml", seed=2)
    (found,) = certify.check(a, b).differences
    assert (found.source_a, found.quote_a) == ("a.xml:16", 'euler="0 5 0"')
    assert "zero by 10 degrees, and leaves behind: range, control range" in found.hint


def test_a_ref_that_leaves_its_range_behind_is_quoted(edited):
    b = edited("arm.xml", 'range="-20 120"', 'range="-20 120" ref="30"')
    (found,) = certify.check("arm.xml", b).differences
    assert found.quote_b == 'ref="30"' and "zero by 30 degrees" in found.hint


def test_ranges_that_are_shifted_where_the_zero_stays_are_told_as_they_are(edited):
    b = edited("arm.xml", '"-60 110"', '"-50 120"', '"-1 1.9"', '"-0.825467 2.074533"')
    found = certify.check("arm.xml", b).differences
    assert [x.quote_a for x in found] == ['range="-60 110"', 'ctrlrange="-1 1.9"']


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [('y="2" mass="1"', 'y="2" mass="1.5"', 3), ('pos="0 0 .3"', 'pos="0 .1 .3"', 4)],
)
def test_the_geom_that_changes_an_inertia_is_the_one_quoted(edited, old, new, line):
    Path("a.xml").write_text(
        """<mujoco><worldbody><body><joint/>
        <geom size=".1" pos=".2 0 0" mass="1"/>
        <geom size=".05" pos="0 .3 0" priority="2" mass="1"/>
        <geom size=".07" pos="0 0 .3" mass="1" contype="0" conaffinity="0"/>
        <replicate count="2" offset=".1 0 0"><geom size=".01" pos="0 -.3 0"/></replicate>
        </body></worldbody></mujoco>"""
    )
    (found,) = certify.check("a.xml", edited("a.xml", old, new)).differences
    assert (found.source_a, found.source_b) == (f"a.xml:{line}", f"edited.xml:{line}")
