"""A fault in the code that adapts two descriptions to each other gets no certificate.

Each test plants one, under which the kernel accepts two robots that differ.
"""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import certify
from certify.core import efforts, narrowing
from certify.core.model.layers import Feature
from certify.formats import pairing
from certify.formats.account import listing
from certify.verdict.oracles import narrowed


@pytest.fixture(autouse=True)
def _files():
    shutil.copytree(Path(__file__).parent / "data/formats", ".", dirs_exist_ok=True)


def is_caught(a, b, words):
    report = certify.check(a, b)
    assert report.verdict == "undecided" and "the checks disagree" in report.reason
    assert words in report.reason
    return True


def after_narrowing(monkeypatch, spoil):
    sound = narrowing.narrowed
    monkeypatch.setattr(narrowing, "narrowed", lambda *given: spoil(sound(*given)))


def with_joints(**values):
    def spoil(robot):
        links = (replace(link, joint=link.joint.changed(**values)) for link in robot.links)
        return replace(robot, links=tuple(links))

    return spoil


@pytest.mark.parametrize(
    ("old", "new", "spoil", "words"),
    [
        ('damping="0.1"', 'damping="5"', with_joints(damping=0.0), "mujoco finds a gap"),
        ('upper="2"', 'upper="1"', with_joints(range=None), "the range of 'wrist' was changed"),
        ('radius="0.01"', 'radius="0.02"', lambda x: replace(x, geoms=()), "was dropped"),
    ],
    ids=["damping", "range", "geoms"],
)
def test_narrowing_that_takes_too_much(edited, monkeypatch, old, new, spoil, words):
    """A URDF's second reading is switched off, since other formats have none to catch it."""
    other = edited("gripper.urdf", old, new)
    assert certify.check(other, "gripper.xml").verdict == "different"
    after_narrowing(monkeypatch, spoil)
    monkeypatch.setattr("certify.verdict.evidence.URDF", None)
    assert is_caught(other, "gripper.xml", words)


def test_the_simulated_models_owe_nothing_to_narrowing(edited, monkeypatch):
    other = edited("gripper.xml", 'damping="0.1"', 'damping="0.1" armature="0.5"')
    after_narrowing(monkeypatch, with_joints(armature=0.0))
    monkeypatch.setattr(narrowed, "objections", lambda *_: [])
    assert is_caught("gripper.urdf", other, "mujoco finds a gap")


def test_efforts_that_forget_the_gear(edited, monkeypatch):
    stronger = edited("gripper.xml", 'gear="5"', 'gear="6"')
    scaled = efforts._scaled
    monkeypatch.setattr(efforts, "_scaled", lambda x, by: scaled(x, 5.0 if by == 6 else by))
    assert is_caught("gripper.urdf", stronger, "effort limit of 'wrist'")


def test_efforts_that_forget_a_force_range(edited, monkeypatch):
    weaker = edited("gripper.xml", 'gear="5"', 'gear="5" forcerange="-1 1"')
    force = efforts._force
    monkeypatch.setattr(efforts, "_force", lambda m, x: force(m, x.changed(force_range=None)))
    assert is_caught("gripper.urdf", weaker, "effort limit of 'wrist'")


def test_efforts_that_forget_an_actuators_armature(edited, monkeypatch):
    geared = edited("gripper.xml", 'gear="5"', 'gear="5" armature="0.02"')
    assert certify.check("gripper.urdf", geared).verdict == "different"
    folded = efforts.folded_into_joints

    def forgetful(robot):
        return folded(replace(robot, actuators=[x.changed(armature=0.0) for x in robot.actuators]))

    monkeypatch.setattr(efforts, "folded_into_joints", forgetful)
    assert is_caught("gripper.urdf", geared, "mujoco finds a gap")


def test_pairing_that_leaves_out_what_both_can_state(edited, monkeypatch):
    slower = edited("probe.sdf", "<velocity>3", "<velocity>1")
    unshared = pairing._unshared
    monkeypatch.setattr(pairing, "_unshared", lambda *x: unshared(*x) | {Feature.VELOCITY_LIMITS})
    assert is_caught("probe.urdf", slower, "velocity limits were left out")


def test_pairing_that_remounts_a_robot_whose_file_mounts_it(edited, monkeypatch):
    free = edited("crane.sdf", "<parent>world", "<parent>foot", "<link", '<link name="foot"/><link')
    weld = '<joint name="w" type="fixed"><parent>world</parent><child>foot</child></joint></model>'
    fixed = edited(free, "</model>", weld, to="fixed.sdf")

    def all_fixed(description, settings):
        return pairing.reloaded(description, replace(settings, base="fixed"))

    monkeypatch.setattr(pairing, "_with_meshes_unread", all_fixed)
    assert is_caught(free, fixed, "its mounting or its gravity was changed")


def test_pairing_that_takes_one_file_for_the_other(edited, monkeypatch):
    adapted = pairing._adapted
    monkeypatch.setattr(pairing, "_adapted", lambda a, _, settings: adapted(a, a, settings))
    other = edited("arm.xml", 'damping="0.4"', 'damping="4"')
    assert is_caught("arm.xml", other, "another file took its place")


def test_pairing_that_excuses_unread_content(edited, monkeypatch):
    monkeypatch.setattr(listing, "_can_state", lambda *_: False)
    other = edited("gripper.urdf", "</robot>", "<acme/></robot>")
    assert is_caught("gripper.urdf", other, "the unread acme was dropped")


def with_tendon(edited, attributes=""):
    """The wrist's motor pulls on a tendon that is the joint's own position."""
    tendon = (
        f'<tendon><fixed name="t" {attributes}><joint joint="wrist" coef="1"/></fixed></tendon>'
    )
    motor = re.compile(r'joint="wrist"(?=[^<]*gear="5")')
    return edited("gripper.xml", motor, 'tendon="t"', "</mujoco>", f"{tendon}</mujoco>")


def test_a_tendon_that_only_transmits_goes_with_the_actuators(edited, monkeypatch):
    assert certify.check("gripper.urdf", with_tendon(edited))
    sprung = with_tendon(edited, 'stiffness="3"')
    assert certify.check("gripper.urdf", sprung).verdict == "different"
    monkeypatch.setattr(efforts, "_exerts_force", lambda _: False)
    assert is_caught("gripper.urdf", sprung, "the tendon 't' was dropped")
