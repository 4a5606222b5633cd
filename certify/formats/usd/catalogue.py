"""What a stage may hold besides the mechanism.

A property's path is its name, without the axis that it is for. A schema's is `schema/NAME`, and
that of a prim of a type that is not read is `type/NAME`.
"""

from __future__ import annotations

import re

from certify.core.model.layers import Layer
from certify.core.model.unread import Bearing, Effect
from certify.formats.account.catalogue import Catalogue, foreign, physical
from certify.formats.format import SIMULATORS, USD_TOOLS

_LIMITS, _PASSIVE, _CONTACT = Layer.LIMITS, Layer.PASSIVE, Layer.CONTACT
_ACTUATION, _CONSTRAINTS = Layer.ACTUATION, Layer.CONSTRAINTS

#: Types of prim that are for display. Only properties of `PHYSICS` can matter on them.
LOOKS = re.compile(
    r"Material|Shader|NodeGraph|Camera|\w*Light(_1|Filter)?|Render\w+|Skel\w+|BlendShape|Backdrop"
    r"|GeomSubset|MjcKeyframe"
)
PHYSICS = re.compile(r"(physics|physx\w*|newton|mjc):.*")

#: Types of prim that only hold others.
HOLDERS = ("", "Xform", "Scope")

_COSMETIC = (
    # Looks and places. Bindings and transforms are read through USD's own functions.
    r"(primvars|xformOp|material:binding|subsetFamily|inputs|outputs|skel)(:.*)?",
    r"collection:(?!collisionmeshes:).*",
    r"xformOpOrder|extent(sHint)?|purpose|visibility|proxyPrim|doubleSided|normals|model:.*",
    r"refinement\w+",
    # The start state.
    r"state:.*|physics:(velocity|angularVelocity|startsAsleep)",
    # Tools' own notes.
    r"(ui|omni|isaac|semantics?|Fabric|userProperties):.*",
    r"physics:(simulationOwner|JointEquivalentInertia|engine|tensor:.*|newton:articulation_index)",
    r"mjc:(group|compiler:(fuseStatic|saveInertial|useThread))",
    r"urdf:(dont_collapse|discardvisual|meshdir|strippath|fusestatic)",
    # Schemas that do nothing by themselves. What they hold is accounted for property by property.
    r"schema/(MaterialBinding|GeomModel|Collection|Shaping|Shadow|Light|Motion|Visibility)API",
    r"schema/(Semantics(Labels)?|SkelBinding|Isaac(Robot|Link|Joint|Site|ReferencePoint))API",
    r"schema/(Mjc(Imageable|Site)|NewtonSite|warpScene|TensorPhysicsArticulationRoot)API",
    r"schema/(Physics|Physx|Newton|Mjc)(Scene|Articulation(Root)?|Mass|Material|Joint(State|Axis)?)API",
    r"schema/(Physx(RigidBody|Limit|ContactReport)|Physics(FilteredPairs|MeshCollision))API",
    r"schema/((Physx|Newton|Mjc)(Mesh|ConvexHull)?Collision|MjcEquality(Connect|Weld|Joint)?)API",
    r"physxContactReport:.*",
)

#: Of the schemas that USD does not know. Those that it knows have their own fallbacks.
_DEFAULTS = {
    "physxRigidBody:disableGravity": "false",
    "physxRigidBody:linearDamping": "0",
    "physxRigidBody:angularDamping": "0.05",
    "mjc:compiler:autoLimits": "true",
    "mjc:compiler:inertiaFromGeom": "auto",
    "mjc:springdamper": "0 0",
    "mjc:actuatorgravcomp": "false",
    "mjc:shellinertia": "false",
    "mjc:maxhullvert": "-1",
    "mjc:solmix": "1",
}

_WEIGHING = physical(Layer.INERTIA, bearing=Bearing.CHANGES)
_OPTIONS = foreign(USD_TOOLS, Layer.OPTIONS)

_EFFECTS = {
    r"physics:(mass|density|centerOfMass|diagonalInertia|principalAxes)": _WEIGHING,
    r"newton:(massModel|shellThickness)|mjc:(inertia|shellinertia)": _WEIGHING,
    r"mjc:compiler:(inertia|bound|balance|setTotal)\w+": _WEIGHING,
    r"physxRigidBody:(disableGravity|\w+Damping)": physical(
        _PASSIVE, has_direction=False, bearing=Bearing.NONE
    ),
    r"physxRigidBody:locked\w+": Effect(bearing=Bearing.CHANGES),
    r"physxArticulation:enabledSelfCollisions|newton:selfCollisionEnabled": foreign(
        SIMULATORS, _CONTACT
    ),
    r"physics:(collisionEnabled|filteredPairs)|type/PhysicsCollisionGroup": Effect(
        frozenset({_CONTACT}), SIMULATORS, has_direction=False
    ),
    r"physxArticulation:articulationEnabled|newton:gravityEnabled": Effect(),
    r"physx(RigidBody|Articulation|Scene):.*": _OPTIONS,
    # Of importers that have been withdrawn.
    r"TimeStepsPerSecond|gravity": _OPTIONS,
    r"warpSim:.*": foreign(USD_TOOLS, _PASSIVE),
    r"newton:(maxSolverIterations|timeStepsPerSecond|xpbd:.*|kamino:.*)": _OPTIONS,
    r"schema/Newton\w+SceneAPI": _OPTIONS,
    r"mjc:option:.*": physical(Layer.OPTIONS, _PASSIVE),
    r"physxLimit:.*|newton:limit(Stiffness|Damping)": foreign(USD_TOOLS, _LIMITS),
    r"physxMimicJoint:(naturalFrequency|dampingRatio)": foreign(USD_TOOLS, _CONSTRAINTS),
    r"physx\w*(Collision|Material):.*|schema/Physx\w+CollisionAPI": foreign(USD_TOOLS, _CONTACT),
    r"physics:approximation|newton:(sdf|hydroelastic)\w+|collection:.*": foreign(
        USD_TOOLS, _CONTACT
    ),
    r"newton:maxHullVertices|mjc:maxhullvert": physical(_CONTACT, bearing=Bearing.CHANGES),
    r"\w+:(damping|friction|frictionloss|armature|stiffness|springdamper)": physical(_PASSIVE),
    r"physxJointAxis:(armature|\w+Friction\w+)": physical(_PASSIVE),
    r"\w+:(velocityLimit|maxJointVelocity)|limit:.*|schema/PhysicsLimitAPI": physical(_LIMITS),
    r"drive:.*|schema/PhysicsDriveAPI|type/(Newton|Mjc)Actuator": physical(_ACTUATION),
    r"mjc:actuatorfrc.*|(schema/)?[pP]hysxDrivePerformanceEnvelope.*": physical(_ACTUATION),
    r"type/MjcTendon|(schema/)?[pP]hysxTendon.*": physical(_CONSTRAINTS, _ACTUATION),
    r"type/Isaac\w*(Sensor|Lidar)\w*|type/OmniLidar": foreign(
        USD_TOOLS, Layer.SENSORS, has_direction=True
    ),
    r"type/OmniGraph(Node)?": foreign(USD_TOOLS, _ACTUATION, Layer.SENSORS, has_direction=True),
    r"urdf:limit:effort": physical(_ACTUATION),
    # The converter keeps there what it does not know of a URDF. No engine reads it.
    r"urdf:.*": foreign(USD_TOOLS, _LIMITS, _PASSIVE, _ACTUATION, _CONTACT, has_direction=True),
}

CATALOGUE = Catalogue(cosmetic=_COSMETIC, defaults=_DEFAULTS, effects=_EFFECTS)
