"""MuJoCo's own importer of URDF."""

from __future__ import annotations

from dataclasses import replace

import mujoco

from certify.errors import FileError
from certify.formats.assembly.parts import Hint
from certify.formats.compiled import mechanism_of
from certify.formats.description import Description, quiet_mujoco
from certify.formats.format import ENGINES

_HINTS = (
    Hint(
        ("mass",),
        "MuJoCo weighs the colliders of a link without an <inertial>. Add <mujoco><compiler"
        ' inertiafromgeom="false"/></mujoco>',
        (),
    ),
    Hint(("range",), "MuJoCo takes a range whose ends are equal or crossed for none"),
    Hint(("effort",), "MuJoCo takes an effort of 0 for no limit"),
)


def imported(text: bytes, urdf: Description) -> Description:
    try:
        with quiet_mujoco():
            model = mujoco.MjModel.from_xml_string(text.decode())
    except (ValueError, mujoco.FatalError) as error:
        raise FileError(urdf.path, f"MuJoCo rejects it: {' '.join(str(error).split())}.") from error
    found = replace(urdf, format=ENGINES["mujoco"], model=model, mechanism=mechanism_of(model))
    notes = []
    if urdf.mechanism.links[0].inertia.mass > found.mechanism.links[0].inertia.mass:
        notes.append(
            "MuJoCo fuses the root link into the world, and drops its mass. Give it a floating"
            ' joint from a link named world, or add <mujoco><compiler fusestatic="false"/></mujoco>'
        )
    return replace(found, states_mounting=True, notes=tuple(notes), ignored=(), hints=_HINTS)
