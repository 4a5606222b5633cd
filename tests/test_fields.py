"""Nothing in MuJoCo's compiled model passes by being overlooked."""

import copy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mujoco.introspect import structs
from test_obligations import as_written

import certify
from certify.core.kernel.obligations import audit
from certify.formats.compiled import fields, mechanism_of, novelty, versions
from certify.formats.load import load


def names(struct):
    return [field.name for field in structs.STRUCTS[struct].fields]


def test_every_field_is_classed():
    every = [name for name in names("mjModel") if name != "opt"] + [
        f"opt.{n}" for n in names("mjOption")
    ]
    assert [name for name in every if fields.class_of(name) is None] == []
    assert novelty.unclassed_fields() == []
    listed = [name for members in fields.CLASSES.values() for name in members]
    assert len(listed) == len(set(listed))


def test_every_word_of_mjcf_is_known():
    """To raise the version, class its fields and then print `vocabulary.json` anew."""
    if versions.VERSION < (4, 2):
        pytest.skip("older versions have words that were removed since")
    assert novelty.vocabulary() == novelty.known_vocabulary()


@pytest.fixture
def newer_mujoco(monkeypatch):
    """As if a geom's `group` had come with a MuJoCo that is newer than we know."""
    words = novelty.vocabulary()
    words["mujoco/body/geom"] = words["mujoco/body/geom"].replace(" group", "")
    monkeypatch.setattr(novelty, "known_vocabulary", lambda: words)
    new = "geom_group", "bvh_aabb"
    for name, members in fields.CLASSES.items():
        monkeypatch.setitem(fields.CLASSES, name, [x for x in members if x not in new])


def test_a_new_field_only_counts_where_it_could_differ(newer_mujoco, edited):
    uses_it = edited("arm.xml", '<geom name="', '<geom group="2" name="')
    assert certify.check("arm.xml", "arm_twin.xml")
    assert certify.check(uses_it, uses_it)
    assert certify.check(uses_it, "arm_changed.xml").verdict == "different"
    for other in ("arm.xml", "arm_twin.xml"):
        report = certify.check(other, uses_it)
        assert report.verdict == "undecided" and "<geom group> is new" in report.reason


def test_a_new_word_counts_in_an_attached_model(newer_mujoco):
    scene = """<mujoco><asset><model name="m" file="{}"/></asset><worldbody>
    <attach model="m" body="upper" prefix="r"/></worldbody></mujoco>"""
    body = '<mujoco><worldbody><body name="upper"><joint/><geom size="1"{}/></body></worldbody>'
    for name, word in (("old", ""), ("new", ' group="2"')):
        Path(f"{name}.xml").write_text(body.format(word) + "</mujoco>")
        Path(f"{name}_scene.xml").write_text(scene.format(f"{name}.xml"))
    assert "is new in MuJoCo" in certify.check("old_scene.xml", "new_scene.xml").reason


def test_the_weight_of_a_geom_in_a_contact_is_compared(edited):
    if not versions.has("geom_solmix"):
        pytest.skip("MuJoCo 4.1 removed solmix")
    report = certify.check("arm.xml", edited("arm.xml", '<geom name="', '<geom solmix="3" name="'))
    assert [difference.quantity for difference in report.differences] == ["solmix"]


def test_each_compared_number_is_noticed(edited):
    flags = '<flag override="enable" sleep="enable"/>'
    switched_on = "<option ", f'<option density="1" wind="1 0 0">{flags}</option><option '
    limited = 'name="cable" range', 'name="cable" actuatorfrclimited="true" range'
    robot = edited("everything.xml", *switched_on, *limited, ' force="5"', "")
    pair, model, unnoticed = as_written(robot, robot), load(robot).model, []
    for name in fields.COMPARED:
        changed = copy.copy(model)
        owner, attribute = (changed.opt, name[4:]) if name.startswith("opt.") else (changed, name)
        if not hasattr(owner, attribute):
            continue
        values = np.asarray(getattr(owner, attribute))
        if values.dtype.kind != "f":
            continue
        values = values * 1.001 + 1e-3 * np.linspace(1, 2, values.size).reshape(values.shape)
        if name.endswith("quat"):
            values /= np.linalg.norm(values, axis=1, keepdims=True)
        setattr(owner, attribute, values if values.ndim else float(values))
        if not audit(replace(pair, b=mechanism_of(changed)), 1e-4).failures:
            unnoticed.append(name)
    assert unnoticed == ["tendon_length0"]  # Only an equality between tendons reads it.


@pytest.mark.parametrize(
    "edit",
    [
        ('<geom name="trunk"', '<geom name="trunk" condim="4"'),
        ('<geom name="trunk"', '<geom name="trunk" priority="1"'),
        ('<geom name="trunk"', '<geom name="trunk" contype="3"'),
        ('<pair name="scrape"', '<pair name="scrape" condim="4"'),
        ('name="gears"', 'name="gears" active="false"'),
        ('name="fin" axis', 'name="fin" limited="false" axis'),
        ('name="fin" axis', 'name="fin" actuatorgravcomp="true" axis'),
        ('name="reach" joint', 'name="reach" actearly="true" joint'),
        ('dyntype="filter"', 'dyntype="filterexact"'),
        ("<option ", '<option integrator="RK4" '),
        ("<option ", '<option actuatorgroupdisable="0" '),
        ("<default>", '<option><flag warmstart="disable"/></option><default>'),
        ('elevation="0 1 0.5 0.2"', 'elevation="0 1 0.6 0.2"'),
        ("<equality>", '<equality><tendon tendon1="cable"/>'),
    ],
)
def test_each_compared_switch_is_noticed(edited, edit):
    assert audit(as_written("everything.xml", edited("everything.xml", *edit)), 1e-4).failures
