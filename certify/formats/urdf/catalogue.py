"""What a URDF may hold besides the mechanism, and what each such thing can do."""

from __future__ import annotations

from certify.core.model.layers import Layer
from certify.formats.account.catalogue import Catalogue, foreign, physical
from certify.formats.format import DRAKE, URDF_TOOLS
from certify.formats.gazebo import catalogue as gazebo

_LIMITS, _PASSIVE, _ACTUATION = Layer.LIMITS, Layer.PASSIVE, Layer.ACTUATION

_COSMETIC = (
    r"robot@(name|version|\w+:schemaLocation)",
    r"(robot|link|link/collision)/(visual|material|verbose)",
    r"(link|joint|link/collision|link/collision/geometry)@name",
    r"transmission(/\w*[aA]ctuator)?@name",
    r"link@type",
    # Named places, and shapes for planners and for cameras.
    r"robot/frame",
    r"link/(self_filter|(self_)?collision_checking)",
    # Exporters leave these where no parser looks for them.
    r"(link/origin|robot/(origin|geometry)|joint/axis@rpy)",
    r"link/inertial/inertia@(iyx|izx|izy)",
    # These say whether to merge welded links, which changes no mechanism.
    r"joint@dont_collapse",
    r"gz/joint/(disableFixedJointLumping|preserveFixedJoint|provideFeedback)",
    # Where MuJoCo's importer looks for files, and what it keeps for display.
    r"robot/mujoco/compiler@(discardvisual|fusestatic|strippath|meshdir|assetdir|texturedir)",
)

_DEFAULTS = {
    "robot/mujoco/compiler@balanceinertia": "false",
    "robot/mujoco/compiler@angle": "radian",
    "robot/mujoco/compiler": "",
    "transmission/type": "transmission_interface/SimpleTransmission",
    "transmission@type": "SimpleTransmission",
    "transmission/actuator": "",
    "transmission/joint/offset": "0",
    "link/contact/inertia_scaling@value": "1",
    "joint/joint_properties@damping": "0",
    "joint/joint_properties@friction": "0",
    "joint/joint_properties": "",
    "gz/link/turnGravityOff": "false",
    "gz/link/dampingFactor": "0",
}

_ALIASES = {
    "joint/limit@drake:acceleration": "gz/joint/axis/limit/drake:acceleration",
    "gz/joint/implicitSpringDamper": "gz/joint/physics/ode/implicit_spring_damper",
    "gz/joint/cfmDamping": "gz/joint/physics/ode/implicit_spring_damper",
    "gz/joint/fudgeFactor": "gz/joint/physics/ode/fudge_factor",
    "gz/joint/stopCfm": "gz/joint/physics/ode/limit/cfm",
    "gz/joint/stopErp": "gz/joint/physics/ode/limit/erp",
}

_EFFECTS = {
    r"transmission/\w+/offset": foreign(URDF_TOOLS, _ACTUATION, has_direction=True),
    r"transmission": foreign(URDF_TOOLS, _ACTUATION),
    r"robot/(gazebo|xacro:(property|arg|macro))": gazebo.PLUGIN,
    r"robot/ros2_control": foreign(URDF_TOOLS, _ACTUATION, has_direction=True),
    r"(robot/sensor|joint/calibration)": foreign(URDF_TOOLS, Layer.SENSORS, has_direction=True),
    r"robot/mujoco/compiler@(balanceinertia|bound\w+|inertia\w+|settotalmass)": physical(
        Layer.INERTIA, has_direction=False
    ),
    r"robot/mujoco/(option|size)": physical(Layer.OPTIONS, _PASSIVE),
    r"robot/drake:collision_filter_group": foreign(DRAKE, Layer.CONTACT),
    r"robot/(drake:joint|loop_joint)": gazebo.STRUCTURE,
    r"link/inertial": physical(Layer.INERTIA),
    r"link/contact/inertia_scaling": physical(Layer.INERTIA, has_direction=False),
    r"link/collision/(geometry/mesh/)?drake:\w+": foreign(DRAKE, Layer.CONTACT),
    # PyBullet's.
    r"link(@concave|/contact|/collision(@concave|@group|@mask|/contact_coefficients))": foreign(
        URDF_TOOLS, Layer.CONTACT
    ),
    r"link/collision": physical(Layer.CONTACT),
    # Figures for makers' own controllers and planners. No simulator reads them.
    r"joint/(joint_properties|dynamics@(D|K|mu_coulomb|mu_viscous))": foreign(URDF_TOOLS, _PASSIVE),
    r"joint/limit@(acceleration|deceleration|jerk)": foreign(URDF_TOOLS, _LIMITS),
    r"joint/limit@(command_effort|current|gear_velocity)": foreign(URDF_TOOLS, _ACTUATION),
    r"joint/(limit|safety_controller)": physical(_LIMITS, _ACTUATION),
    r"joint/dynamics": physical(_PASSIVE),
    r"joint/mimic": physical(Layer.CONSTRAINTS),
    r"gz/link/turnGravityOff": gazebo.EFFECTS["gz/link/gravity"],
    r"gz/link/dampingFactor": gazebo.EFFECTS["gz/link/velocity_decay"],
    r"gz/joint/spring(Stiffness|Reference)": physical(_PASSIVE),
    r"gz/(link|joint)/pose": gazebo.STRUCTURE,
    r"gz/joint/(axis2?|parent|child)$": gazebo.STRUCTURE,
}

CATALOGUE = Catalogue(
    cosmetic=(*_COSMETIC, *gazebo.COSMETIC),
    defaults=_DEFAULTS | gazebo.DEFAULTS,
    effects=_EFFECTS | gazebo.EFFECTS,
    aliases=_ALIASES | gazebo.ALIASES,
)
