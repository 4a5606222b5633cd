"""The hunter that changes one authored value at a time."""

from pathlib import Path

import hunt_values

from certify.formats.load import load


def outcomes_by_kind(path):
    found = {}
    for _, kind, outcome in hunt_values.outcomes(Path(path), "urdf", 1, {}):
        found.setdefault(kind, set()).add(outcome)
    return found


def test_every_kind_of_value_in_a_urdf_is_noticed_or_listed():
    found = outcomes_by_kind("gripper.urdf")
    assert "noticed" in found["link/inertial/mass@value"]
    assert set().union(*found.values()) <= {"noticed", "refused", "listed", "not tried"}


def test_it_flags_a_reader_that_overlooks_a_change(monkeypatch):
    original = load("gripper.urdf")
    monkeypatch.setattr(hunt_values.values, "load", lambda *_, **__: original)
    assert "UNNOTICED" in outcomes_by_kind("gripper.urdf")["link/inertial/mass@value"]
