"""Run a policy made for description A on description B.

Declare what the policy's observation and action hold, as lists of terms, and `Transport` carries
them across a certified map. `certify.transport.gym` has a Gymnasium wrapper.
"""

from certify.transport.carrier import Transport
from certify.transport.terms import (
    Controls,
    History,
    JointPositions,
    JointTorques,
    JointVelocities,
    PreviousAction,
    RootVector,
    Sensor,
    Untouched,
    WorldVector,
)

__all__ = [
    "Controls",
    "History",
    "JointPositions",
    "JointTorques",
    "JointVelocities",
    "PreviousAction",
    "RootVector",
    "Sensor",
    "Transport",
    "Untouched",
    "WorldVector",
]
