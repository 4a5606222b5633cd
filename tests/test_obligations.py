"""Each obligation alone stops some wrong witness, and each confirmation can object."""

from dataclasses import replace

import numpy as np
import pytest

import certify
from certify import spatial
from certify.core.gauge.derive import gauge_map
from certify.core.gauge.witness import LinkMap, PartMap, Witness
from certify.core.kernel import bodies, laws, obligations, parts
from certify.core.kernel.comparison import Comparison
from certify.core.kernel.obligations import audit
from certify.core.model.layers import LAYERS
from certify.core.model.mechanism import PART_KINDS
from certify.core.model.part import Ref
from certify.formats.load import load
from certify.verdict.oracles.confirm import confirm


def as_written(a, b):
    """Pair everything in the order of the files, with no change of convention."""
    first, second = load(a).mechanism, load(b).mechanism
    witness = Witness(
        {n: LinkMap(n, np.eye(4)) for n in range(min(len(first.links), len(second.links)))}
    )
    for kind in PART_KINDS:
        count = min(len(first.parts(kind)), len(second.parts(kind)))
        witness.parts.update({Ref(kind, n): PartMap(n) for n in range(count)})
    return Comparison(first, second, witness, LAYERS)


def nothing(*_):
    return ()


EXTRA = (
    "</worldbody>",
    '<body><joint/><inertial pos="0 0 0" mass="1" diaginertia="1 1 1"/></body></worldbody>',
)
GUARDS = [
    (bodies, "gravity_gaps", "everything.xml", ("<option ", '<option gravity="0 9.81 0" ')),
    (bodies, "joint_gaps", "reacher.xml", ('pos="0.2 0.02 0"', 'pos="0.2 0.021 0"')),
    (bodies, "joint_gaps", "reacher.xml", ('name="shoulder"', 'name="shoulder" axis="0 0.001 1"')),
    (bodies, "inertia_gaps", "everything.xml", ("0.02 0.03 0.04", "0.02 0.03 0.0401")),
    (bodies, "inertia_gaps", "everything.xml", ("1 0.2 0.1 0", "1 0.21 0.1 0")),
    (bodies, "inertia_gaps", "gripper.xml", ('mass="0.5"', 'mass="0.501"')),
    (bodies, "inertia_gaps", "gripper.xml", ('pos="0.02 0.01 0"', 'pos="0.02 0.011 0"')),
    (parts, "_value_gaps", "everything.xml", ('frictionloss="0.05"', 'frictionloss="0.0501"')),
    (parts, "_value_gaps", "everything.xml", ('range="-20 45"', 'range="-19 46"')),
    (
        parts,
        "mount_gaps",
        "everything.xml",
        (
            'pos="0.1 0.2 1"/>',
            'pos="-0.1 0.2 1"/>',
            'range="0 0.9" stiffness="3"',
            'range="0 0.9" stiffness="3" springlength="0.5"',
        ),
    ),
    (parts, "mount_gaps", "arm.xml", ('name="wrist"', 'name="wrist" euler="0 0 1"')),
    (parts, "_group_gaps", "everything.xml", ('body="hand" ctrlrange', 'body="fin" ctrlrange')),
    (laws._LAWS, "gear", "everything.xml", ('gear="-2"', 'gear="2"')),
    (laws._LAWS, "gain", "everything.xml", ("3 0.5 0.1", "3 0.5 0.2")),
    (laws._LAWS, "bias", "everything.xml", ("0.1 -2 -0.2", "0.2 -2 -0.2")),
    (laws._LAWS, "coefficients", "everything.xml", ('coef="-0.5"', 'coef="0.5"')),
    (laws._LAWS, "coupling", "everything.xml", ("0.1 2 0.3", "0.2 2 0.3")),
    (obligations, "_unpaired_links", "reacher.xml", EXTRA),
    (
        obligations,
        "_filter_findings",
        "everything.xml",
        ('body1="hand" body2="fin"', 'body1="hand" body2="wheel"'),
    ),
    (obligations, "option_gaps", "everything.xml", ("0.1 -0.4 0.2", "0.1 0.4 0.2")),
]


def disable(monkeypatch, home, name, stand_in=nothing):
    (monkeypatch.setitem if isinstance(home, dict) else monkeypatch.setattr)(home, name, stand_in)


@pytest.mark.parametrize(
    ("home", "name", "robot", "edit"), GUARDS, ids=[guard[1] for guard in GUARDS]
)
def test_each_obligation_alone_stops_an_edit(edited, monkeypatch, home, name, robot, edit):
    a = edited(robot, *edit[2:], to="a.xml")
    pair = as_written(a, edited(a, *edit[:2]))
    assert audit(pair, 1e-4).failures
    disable(monkeypatch, home, name)
    assert not audit(pair, 1e-4).failures


BALL = (
    '<mujoco><worldbody><body><joint type="ball" {}/><geom'
    ' size=".1"/></body></worldbody>{}</mujoco>'
)
WHEEL = '<mujoco><worldbody><body><joint name="j"/><geom size=".1"/></body></worldbody>{}</mujoco>'
TURNED = LinkMap(1, spatial.pose(spatial.rotation_about(spatial.EYE3[2], 0.3)))
SHIFTED = LinkMap(1, spatial.inverse(TURNED.b_from_a), 1, 0.3)
WELD = '<equality><weld body1="world" body2="b"/></equality>'


@pytest.mark.parametrize(
    ("home", "name", "text", "link", "part"),
    [
        (laws._LAWS, "rest_pose", BALL.format('stiffness="1"', ""), TURNED, None),
        (laws._LAWS, "limit_centre", BALL.format('range="0 30"', ""), TURNED, None),
        (
            laws._LAWS,
            "relative_orientation",
            BALL.format("", WELD).replace("<body>", '<body name="b">'),
            TURNED,
            None,
        ),
        (
            laws,
            "cutoff_gaps",
            WHEEL.format('<sensor><jointpos joint="j" cutoff="1"/></sensor>'),
            SHIFTED,
            None,
        ),
        (
            laws,
            "input_gaps",
            WHEEL.format('<actuator><pid joint="j" kp="3"/></actuator>'),
            None,
            PartMap(0, 1, -1),
        ),
    ],
)
def test_each_obligation_alone_stops_a_wrong_map(
    tmp_path, monkeypatch, home, name, text, link, part
):
    (tmp_path / "a.xml").write_text(text)
    pair = as_written("a.xml", "a.xml")
    pair.witness.links.update({1: link} if link else {})
    pair.witness.parts.update({Ref("actuator", 0): part} if part else {})
    assert audit(pair, 1e-4).failures
    disable(monkeypatch, home, name)
    assert not audit(pair, 1e-4).failures


@pytest.mark.parametrize(
    ("edit", "quantity"),
    [
        (
            (
                '<jointpos name="elbow_angle" joint="elbow"/>',
                '<jointvel name="elbow_angle" joint="elbow"/>',
            ),
            "type",
        ),
        (('name="elbow_angle" joint="elbow"', 'name="elbow_angle" joint="pan"'), "target"),
        (("</sensor>", "<clock/></sensor>"), "sensor"),
    ],
)
def test_parts_must_be_alike_attached_alike_and_all_paired(edited, edit, quantity):
    files = "arm.xml", edited("arm.xml", *edit)
    for a, b in (files, files[::-1]):
        assert [failure.gap.quantity for failure in audit(as_written(a, b), 1e-4).failures] == [
            quantity
        ]


@pytest.mark.parametrize(
    ("links", "fault"),
    [
        ({2: LinkMap(2, np.diag([1.0, -1, 1, 1]))}, "mirrored"),
        ({2: LinkMap(2, np.diag([1.0, 1.001, 1, 1]))}, "stretched"),
        ({2: LinkMap(3, np.eye(4))}, "share"),
        ({1: LinkMap(2, np.eye(4)), 2: LinkMap(1, np.eye(4))}, "parent"),
        ({2: LinkMap(2, np.eye(4), 2)}, "rescaled"),
        ({2: LinkMap(9, np.eye(4))}, "does not exist"),
        ({0: LinkMap(1, np.eye(4))}, "world"),
    ],
)
def test_a_witness_must_be_a_gauge_map(links, fault):
    pair = as_written("reacher.xml", "reacher.xml")
    pair.witness.links.update(links)
    assert fault in audit(pair, 1e-4).failures[0].gap.a


def test_not_a_number_never_passes():
    pair = as_written("arm.xml", "arm.xml")
    pair.witness.parts[Ref("actuator", 0)] = PartMap(0, 1, 1, float("nan"))
    assert audit(pair, 1e-4).failures


@pytest.mark.parametrize(
    ("edit", "objectors"),
    [
        (('pos="0 0.02 0.25"', 'pos="0 0.02 0.2501"'), {"sympy", "pinocchio", "mujoco"}),
        (
            ('name="forearm" fromto', 'name="forearm" density="1001" fromto'),
            {"sympy", "pinocchio", "mujoco"},
        ),
        (('damping="0.4"', 'damping="0.401"'), {"mujoco"}),
        (('range="-20 120"', 'range="-20.1 120.1"'), {"mujoco"}),
        (('name="wrist"', 'name="wrist" euler="0 0 1"'), {"mujoco"}),
    ],
)
def test_each_confirmation_objects_by_itself(edited, edit, objectors):
    b = edited("arm.xml", *edit)
    pair = as_written("arm.xml", b)
    found = confirm(
        pair,
        (load("arm.xml").model, load(b).model),
        gauge_map(pair.a, pair.b, pair.witness, LAYERS),
        {},
        0,
    )
    assert {objection.split()[0] for objection in found.objections} == objectors


def test_an_overlooked_difference_is_undecided_not_equivalent(edited, monkeypatch):
    def blind(*arguments, original=parts._value_gaps):
        return (gap._replace(size=0.0) for gap in original(*arguments))

    disable(monkeypatch, parts, "_value_gaps", blind)
    assert (
        "disagree"
        in certify.check("arm.xml", edited("arm.xml", 'damping="0.4"', 'damping="0.5"')).reason
    )


def test_a_small_link_cannot_hide_beside_a_large_one():
    pair = as_written("gripper.xml", "gripper.xml")
    links = list(pair.b.links)
    links[1] = replace(
        links[1], inertia=replace(links[1].inertia, mass=2e4, tensor=links[1].inertia.tensor * 1e6)
    )
    heavy = replace(pair.b, links=tuple(links))
    links[4] = replace(
        links[4], inertia=replace(links[4].inertia, com=links[4].inertia.com * 1.001)
    )
    failures = audit(replace(pair, a=heavy, b=replace(heavy, links=tuple(links))), 1e-4).failures
    assert [failure.gap.quantity for failure in failures] == ["centre of mass"]
