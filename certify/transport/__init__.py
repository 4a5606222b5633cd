"""Run a policy made for description A on description B.

Declare what the policy's observation and action hold, as lists of terms, and `Transport` carries
them across a map. `certify.transport.gym` has a Gymnasium wrapper.
"""

from certify.transport.base_terms import (
    AngularVelocity,
    Command,
    GaitClock,
    Gravity,
    Height,
    LinearVelocity,
    RootQuaternion,
    RootVector,
    WorldVector,
)
from certify.transport.carrier import Transport
from certify.transport.export_api import export
from certify.transport.recordings import convert
from certify.transport.terms import (
    Constant,
    Controls,
    History,
    JointPositions,
    JointTorques,
    JointVelocities,
    PreviousAction,
    Reference,
    Sensor,
    Untouched,
)

__all__ = [
    "AngularVelocity",
    "Command",
    "Constant",
    "Controls",
    "GaitClock",
    "Gravity",
    "Height",
    "History",
    "JointPositions",
    "JointTorques",
    "JointVelocities",
    "LinearVelocity",
    "PreviousAction",
    "Reference",
    "RootQuaternion",
    "RootVector",
    "Sensor",
    "Transport",
    "Untouched",
    "WorldVector",
    "convert",
    "export",
]
