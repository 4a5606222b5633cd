"""SDFormat's elements that are not read. Paths start at `gz/model`, `gz/link` or `gz/joint`."""

from __future__ import annotations

from certify.core.model.layers import Layer
from certify.core.model.unread import Bearing, Effect
from certify.formats.account.catalogue import foreign, physical
from certify.formats.format import DRAKE, GAZEBO

_LIMITS, _PASSIVE, _CONTACT = Layer.LIMITS, Layer.PASSIVE, Layer.CONTACT

#: Code of Gazebo's can push on the robot or read it. It is no part of its links and limits.
PLUGIN = foreign(
    GAZEBO,
    *(_PASSIVE, Layer.ACTUATION, Layer.CONSTRAINTS, _CONTACT, Layer.SENSORS),
    has_direction=True,
)

#: A joint or a link that is not read, or a new place for one that is.
STRUCTURE = Effect(bearing=Bearing.CHANGES)

COSMETIC = (
    r"gz/\w+/(visual|material|light|projector|particle_emitter|audio_source|audio_sink)",
    r"gz/\w+(/collision)?@name",
    r"gz/link/collision/material",
    r"gz/(link|joint)(/\w+)?/frame",  # Before 1.7, names for places.
    r"gz/link/(inertial|collision)/density",  # It is read wherever it gives the mass.
    r"gz/link/must_be_base_link",
    r"gz/joint/physics(/ode)?/provide_feedback",  # It reports forces, and exerts none.
    r"gz/joint/axis2?/initial_position",
    r"gz/model/model_state",
)

_OF_AXES = {"limit/stiffness": "1e8", "limit/dissipation": "1", "use_parent_model_frame": "false"}
_OF_ODE = {
    **dict.fromkeys(("cfm_damping", "implicit_spring_damper", "fudge_factor", "bounce"), "0"),
    **dict.fromkeys(("max_force", "velocity", "cfm", "limit/cfm", "suspension/cfm"), "0"),
    **dict.fromkeys(("erp", "limit/erp", "suspension/erp"), "0.2"),
}

DEFAULTS = {
    "gz/model/static": "false",
    "gz/model/allow_auto_disable": "true",
    "gz/model/self_collide": "false",
    "gz/model/enable_wind": "false",
    "gz/model/pose": "0 0 0 0 0 0",
    "gz/link/gravity": "true",
    "gz/link/enable_wind": "false",
    "gz/link/kinematic": "false",
    "gz/link/velocity_decay/linear": "0",
    "gz/link/velocity_decay/angular": "0",
    "gz/link/collision/surface/friction/bullet/fdir1": "0 0 0",
    "gz/joint/gearbox_ratio": "1",
    "gz/joint/thread_pitch": "1",
    "gz/joint/screw_thread_pitch": "1",
    "gz/joint/physics/simbody/must_be_loop_joint": "false",
    **{f"gz/joint/{axis}/{path}": x for axis in ("axis", "axis2") for path, x in _OF_AXES.items()},
    **{f"gz/joint/physics/ode/{path}": value for path, value in _OF_ODE.items()},
}

ALIASES = {"gz/joint/physics/ode/cfm_damping": "gz/joint/physics/ode/implicit_spring_damper"}

EFFECTS = {
    r"gz/\w+/plugin": PLUGIN,
    r"gz/\w+/sensor": foreign(GAZEBO, Layer.SENSORS, has_direction=True),
    r"gz/\w+/(battery|gripper)": PLUGIN,
    r"gz/\w+/(allow_auto_disable|enable_wind)": foreign(GAZEBO, Layer.OPTIONS),
    r"gz/model/(static|(joint|link|body|model)(:\w+)?|include|pose|drake:joint)": STRUCTURE,
    r"gz/model/drake:collision_filter_group": foreign(DRAKE, _CONTACT),
    r"gz/link/kinematic": physical(Layer.KINEMATICS, has_direction=False, bearing=Bearing.NONE),
    r"gz/link/gravity": physical(_PASSIVE, Layer.INERTIA, has_direction=False),
    r"gz/link/velocity_decay": physical(_PASSIVE, has_direction=False, bearing=Bearing.NONE),
    r"gz/link/inertial": physical(Layer.INERTIA),
    r"gz/link/contact/inertia_scaling": physical(Layer.INERTIA, has_direction=False),
    r"gz/link/(contact|collision@concave)": foreign(GAZEBO, _CONTACT),
    r"gz/\w+/self_collide|gz/link/collision/(max_contacts|laser_retro)": foreign(GAZEBO, _CONTACT),
    r"gz/link/collision/surface": foreign(GAZEBO, _CONTACT, has_direction=True),
    r"gz/link/collision/(geometry/mesh/)?drake:\w+": foreign(DRAKE, _CONTACT),
    r"gz/link/collision/geometry/mesh(@optimization|/convex_decomposition)": foreign(
        GAZEBO, _CONTACT
    ),
    r"gz/link/collision/geometry/mesh/submesh": physical(_CONTACT, bearing=Bearing.CHANGES),
    r"gz/link/collision": physical(_CONTACT),
    r"gz/joint/physics/ode/(max_force|velocity)": physical(Layer.ACTUATION, _PASSIVE),
    r"gz/joint/physics": foreign(GAZEBO, _LIMITS, _PASSIVE),
    r"gz/joint/axis2?/limit/(stiffness|dissipation)": foreign(GAZEBO, _LIMITS),
    r"gz/joint/axis2?/limit/drake:acceleration": foreign(DRAKE, _LIMITS),
    r"gz/joint/axis2?/limit": physical(_LIMITS, Layer.ACTUATION),
    r"gz/joint/axis2?/dynamics": physical(_PASSIVE),
    r"gz/joint/drake:(controller_gains|gear_ratio)": foreign(DRAKE, Layer.ACTUATION),
}
