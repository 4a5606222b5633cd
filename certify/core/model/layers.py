"""The layers in which physics is compared, and the features that only some formats have."""

from __future__ import annotations

from enum import Enum, StrEnum


class Layer(StrEnum):
    KINEMATICS = "kinematics"
    INERTIA = "inertia"
    LIMITS = "limits"
    PASSIVE = "passive"
    ACTUATION = "actuation"
    CONSTRAINTS = "constraints"
    CONTACT = "contact"
    SENSORS = "sensors"
    OPTIONS = "options"


#: Every layer, in the order of reports.
LAYERS = tuple(Layer)

#: The order in which layers have their say on a map. Authors redraw colliders most freely.
RANKED = (*(layer for layer in Layer if layer != Layer.CONTACT), Layer.CONTACT)


class Feature(Enum):
    """Something that not every format can state. The value is how a report names it."""

    SERVOS = "servo models"
    SENSORS = "sensors"
    SOLVER = "solver options"
    CONTACT_PARAMETERS = "contact parameters"
    FILTERS = "collision filters"
    MASKS = "contact masks and pairs"
    SCENE = "the scene's own geoms"
    VELOCITY_LIMITS = "velocity limits"
    SAFETY_LIMITS = "safety limits"
    REDUCTIONS = "transmissions' reductions"
    SURFACES = "engines' surface parameters"
    GAZEBO_SURFACES = "the contact settings of <gazebo> or SDFormat"
    DRIVE_TARGETS = "the drives' targets"
    SPELLINGS = "spellings that engines read differently"
