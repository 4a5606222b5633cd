"""Nothing in MuJoCo's compiled model passes by being overlooked."""

import copy
from dataclasses import replace

import numpy as np
import pytest
from mujoco.introspect import structs
from test_obligations import as_written

from certify.core.kernel.obligations import audit
from certify.formats.compiled import fields, mechanism_of
from certify.formats.load import load


def names(struct):
    return [field.name for field in structs.STRUCTS[struct].fields]


def test_every_field_is_classed():
    every = [name for name in names("mjModel") if name != "opt"] + [
        f"opt.{n}" for n in names("mjOption")
    ]
    assert [name for name in every if fields.class_of(name) is None] == []
    assert sorted(name for members in fields.CLASSES.values() for name in members) == sorted(every)


def test_each_compared_number_is_noticed(edited):
    flags = '<flag override="enable" sleep="enable"/>'
    switched_on = "<option ", f'<option density="1" wind="1 0 0">{flags}</option><option '
    robot = edited("everything.xml", *switched_on, ' force="5"', "")
    pair, model, unnoticed = as_written(robot, robot), load(robot).model, []
    for name in fields.COMPARED:
        changed = copy.copy(model)
        owner, attribute = (changed.opt, name[4:]) if name.startswith("opt.") else (changed, name)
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
