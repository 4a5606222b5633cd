"""What an SDFormat file may hold besides its model's mechanism."""

from __future__ import annotations

from certify.core.model.layers import Layer
from certify.formats.account.catalogue import Catalogue, foreign, physical
from certify.formats.format import SDF_WORLDS
from certify.formats.gazebo import catalogue as gazebo

_COSMETIC = (
    r"sdf@(version|\w+:schemaLocation)",
    r"sdf(/world)?/(light|scene|gui|audio|state)",
    r"sdf/world@name",
    r"gz/link/collision/geometry/empty",
)

_DEFAULTS = {
    "sdf/world/magnetic_field": "5.5645e-6 22.8758e-6 -42.3884e-6",
    "sdf/world/wind/linear_velocity": "0 0 0",
    "sdf/world/atmosphere@type": "adiabatic",
    "sdf/world/atmosphere": "",
}

_EFFECTS = {
    r"sdf/world/plugin": gazebo.PLUGIN,
    r"sdf/world/physics/gravity": physical(Layer.KINEMATICS),
    r"sdf/world/(physics|wind|atmosphere|magnetic_field|spherical_coordinates)": foreign(
        SDF_WORLDS, Layer.OPTIONS
    ),
}

CATALOGUE = Catalogue(
    cosmetic=(*_COSMETIC, *gazebo.COSMETIC),
    defaults=_DEFAULTS | gazebo.DEFAULTS,
    effects=_EFFECTS | gazebo.EFFECTS,
    aliases=gazebo.ALIASES,
)
