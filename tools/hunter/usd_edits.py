"""Small USD stages, and random edits to them from the schemas that USD has registered."""

from functools import cache
from typing import NamedTuple

import newton_usd_schemas  # noqa: F401  It registers the schemas.
import numpy as np
from pxr import Gf, Sdf, Usd

from hunter.edits import changed_numbers

SUFFIX = ".usda"

_STAGE = """#usda 1.0
(
metersPerUnit = 1
upAxis = "Z"
)
def Xform "R" (apiSchemas = ["PhysicsArticulationRootAPI"]) {{
def PhysicsScene "scene" {{
}}
def Material "rubber" (apiSchemas = ["PhysicsMaterialAPI"]) {{
float physics:dynamicFriction = 0.7
}}
{}
}}
"""
_BODY = """def Xform "b{0}" (apiSchemas = ["PhysicsRigidBodyAPI"{1}]) {{
{2}
double3 xformOp:translate = ({3}, 0, 0.4)
quatf xformOp:orient = (1, 0, 0, 0)
float3 xformOp:scale = (1, 1, 1)
uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient", "xformOp:scale"]
def {4} "c" (apiSchemas = ["PhysicsCollisionAPI", "MaterialBindingAPI"]) {{
{5}
{6}
double3 xformOp:translate = (0.1, 0.02, 0)
quatf xformOp:orient = (0.8, 0, 0.6, 0)
float3 xformOp:scale = (1, 1, 1)
uniform token[] xformOpOrder = ["xformOp:translate", "xformOp:orient", "xformOp:scale"]
}}
}}"""
_MASS = """float physics:mass = 1.5
point3f physics:centerOfMass = (0.1, 0.02, 0.01)
float3 physics:diagonalInertia = (0.01, 0.02, 0.025)
quatf physics:principalAxes = (0.8, 0.6, 0, 0)"""
_JOINT = """def Physics{1}Joint "j{0}" (apiSchemas = [{2}]) {{
{3}
rel physics:body1 = </R/b{0}>
point3f physics:localPos0 = (0.2, 0, {4})
quatf physics:localRot0 = (0.8, 0, 0, 0.6)
quatf physics:localRot1 = (0.8, 0, 0, 0.6)
{5}
}}"""
_SHAPES = {
    "Cube": "double size = 0.1",
    "Sphere": "double radius = 0.05",
    "Capsule": "double radius = 0.02\ndouble height = 0.15",
    "Cylinder": "double radius = 0.04\ndouble height = 0.1",
}
_LIMITS = "float physics:lowerLimit = {}\nfloat physics:upperLimit = {}\n"
_DRIVE = "float drive:angular:physics:stiffness = 2\nfloat drive:angular:physics:maxForce = 30"
_D6 = ("transX", "transY", "transZ", "rotX", "rotY", "rotZ")
_JOINTS = (
    ("Revolute", "", _LIMITS.format(-50, 80)),
    ("Revolute", '"PhysicsDriveAPI:angular"', _LIMITS.format(-50, 80) + _DRIVE),
    ("Revolute", '"NewtonJointAPI"', 'token physics:axis = "Y"\nfloat newton:damping = 0.01'),
    ("Prismatic", "", _LIMITS.format(-0.2, 0.3)),
    ("Spherical", "", ""),
    ("Fixed", "", ""),
    (
        "",
        ", ".join(f'"PhysicsLimitAPI:{key}"' for key in _D6),
        "".join(
            f"float limit:{key}:physics:low = {low}\nfloat limit:{key}:physics:high = {high}\n"
            for key, (low, high) in zip(_D6, [(1, -1)] * 4 + [(-30, 40), (1, -1)], strict=True)
        ),
    ),
)

#: The schemas that are tried on each kind of prim.
_SCHEMAS = {
    "joint": (
        "PhysicsDriveAPI:angular PhysicsDriveAPI:linear PhysicsDriveAPI:rotY PhysicsLimitAPI:rotX"
        " PhysicsLimitAPI:transX PhysicsLimitAPI:distance NewtonJointAPI NewtonJointAPI"
        " NewtonMimicAPI PhysxJointAPI PhysxMimicJointAPI:rotX MjcJointAPI"
        " PhysicsArticulationRootAPI"
    ),
    "body": (
        "PhysicsMassAPI PhysicsMassAPI NewtonMassAPI PhysicsRigidBodyAPI PhysicsFilteredPairsAPI"
        " NewtonArticulationRootAPI PhysxRigidBodyAPI PhysxArticulationAPI PhysicsCollisionAPI"
    ),
    "shape": (
        "PhysicsCollisionAPI PhysicsMassAPI NewtonMassAPI NewtonCollisionAPI NewtonSiteAPI"
        " PhysicsMeshCollisionAPI PhysicsFilteredPairsAPI PhysxCollisionAPI MjcCollisionAPI"
        " PhysicsRigidBodyAPI"
    ),
    "Material": "PhysicsMaterialAPI PhysicsMaterialAPI NewtonMaterialAPI PhysxMaterialAPI",
    "PhysicsScene": "NewtonSceneAPI PhysxSceneAPI",
}

#: The makers of these publish no package of schemas. Each is a float, but for those with `?`.
_UNREGISTERED = {
    "PhysxJointAPI": "physxJoint: armature jointFriction maxJointVelocity",
    "PhysxMimicJointAPI:rotX": "physxMimicJoint:rotX: gearing offset naturalFrequency",
    "PhysxRigidBodyAPI": "physxRigidBody: linearDamping angularDamping disableGravity?",
    "PhysxArticulationAPI": "physxArticulation: enabledSelfCollisions? sleepThreshold",
    "PhysxCollisionAPI": "physxCollision: contactOffset restOffset torsionalPatchRadius",
    "PhysxMaterialAPI": "physxMaterial: compliantContactStiffness compliantContactDamping",
    "PhysxSceneAPI": "physxScene: bounceThreshold enableCCD?",
    "MjcJointAPI": "mjc: damping armature frictionloss stiffness springref ref margin",
    "MjcCollisionAPI": "mjc: margin gap solmix",
}
_TYPES = {
    "joint": [
        f"Physics{kind}Joint" for kind in ("Revolute", "Prismatic", "Fixed", "Spherical", "")
    ],
    "shape": [*_SHAPES, "Cone", "Capsule_1", "Cylinder_1", "Plane", "Xform"],
}
_NEW_PRIMS = ("Sphere", "Xform", "PhysicsFixedJoint", "PhysicsSphericalJoint", "NewtonActuator")
_NEW_PRIMS += ("PhysicsCollisionGroup", "PhysicsDistanceJoint", "PhysicsRevoluteJoint")
_TARGETS = ("b1", "b2", "b3", "b1/c", "b3/c", "j2", "j3", "rubber")
_STAGE_DATA = {"metersPerUnit": (0.01, 2.0), "kilogramsPerUnit": (0.001, 2.0), "upAxis": "YZ"}


class Edit(NamedTuple):
    """Do something to the prim at `place`, and apply `schema` to it if one is named.

    `action` is `set` or `remove` for a property, `unapply` for a schema, `type`, `deactivate`,
    `add` for a new prim called `name`, or `stage` for the stage's metadata.
    """

    place: str
    action: str
    name: str = ""
    value: object = None
    type: str = ""
    schema: str = ""

    def __str__(self):
        return " ".join(str(word) for word in self if word not in ("", None))

    @property
    def subject(self):
        return self.name if self.action in ("set", "remove", "stage") else self.action


def robot(random):
    parts = []
    for number in (1, 2, 3):
        mass = random.choice([(', "PhysicsMassAPI"', _MASS)] * 2 + [("", "")])
        shape = random.choice(list(_SHAPES))
        binding = random.choice(["", "rel material:binding:physics = </R/rubber>"])
        parts.append(_BODY.format(number, *mass, number * 0.2, shape, _SHAPES[shape], binding))
    for number in (1, 2, 3)[random.choice([0, 0, 1]) :]:
        type_, schemas, properties = random.choice(_JOINTS)
        parent = f"rel physics:body0 = </R/b{number - 1}>" if number > 1 else ""
        parts.append(
            _JOINT.format(number, type_, schemas, parent, 0 if parent else 0.4, properties)
        )
    return _STAGE.format("\n".join(parts))


def _layer(text):
    layer = Sdf.Layer.CreateAnonymous(".usda")
    layer.ImportFromString(text)
    return layer


def applied(text, edits):
    layer = _layer(text)
    for edit in edits:
        if prim := layer.GetPrimAtPath(edit.place):
            _apply(prim, edit)
    return layer.ExportToString()


def _schemas_of(prim):
    return list(prim.GetInfo("apiSchemas").explicitItems)


def _apply(prim, edit):
    if edit.action == "stage":
        prim.SetInfo(edit.name, edit.value)
        return
    if edit.action == "add":
        if edit.name in prim.nameChildren:
            return
        prim = Sdf.PrimSpec(prim, edit.name, Sdf.SpecifierDef, edit.type)
        for number, target in enumerate(edit.value):
            _relate(prim, f"physics:body{number}", target)
    schemas = [schema for schema in _schemas_of(prim) if schema != edit.schema]
    if edit.schema and edit.action != "unapply":
        schemas.append(edit.schema)
    if set(schemas) != set(_schemas_of(prim)):
        prim.SetInfo("apiSchemas", Sdf.TokenListOp.CreateExplicit(schemas))
    if edit.action == "type":
        prim.typeName = edit.type
    elif edit.action == "deactivate":
        prim.active = False
    elif edit.action in ("set", "remove") and edit.name in prim.properties:
        prim.RemoveProperty(prim.properties[edit.name])
    if edit.action == "set" and edit.type == "rel":
        _relate(prim, edit.name, edit.value)
    elif edit.action == "set":
        attribute = Sdf.AttributeSpec(prim, edit.name, Sdf.ValueTypeNames.Find(edit.type))
        attribute.default = Gf.Quatf(*edit.value) if edit.type == "quatf" else edit.value


def _relate(prim, name, target):
    Sdf.RelationshipSpec(prim, name, False).targetPathList.explicitItems = [f"/R/{target}"]


class _Property(NamedTuple):
    type: str
    default: object = None
    words: tuple = ()


@cache
def _properties(schema):
    """Of a type of prim or of an applied schema, by name."""
    if schema in _UNREGISTERED:
        prefix, *names = _UNREGISTERED[schema].split()
        return {
            prefix + name.rstrip("?"): _Property("bool" if name.endswith("?") else "float", 0.0)
            for name in names
        }
    registry, (family, _, instance) = Usd.SchemaRegistry(), schema.partition(":")
    definition = registry.FindConcretePrimDefinition(family)
    definition = definition or registry.FindAppliedAPIPrimDefinition(family)
    found = {}
    for template in definition.GetPropertyNames() if definition else ():
        name = template.replace("__INSTANCE_NAME__", instance)
        if attribute := definition.GetAttributeDefinition(template):
            words = tuple(definition.GetPropertyMetadata(template, "allowedTokens") or ())
            type_ = str(attribute.GetTypeName())
            found[name] = _Property(type_, attribute.GetFallbackValue(), words)
        else:
            found[name] = _Property("rel")
    return {name: entry for name, entry in found.items() if _can_change(entry)}


def _can_change(entry):
    texts = ("token", "string", "asset", "opaque", "color", "path")
    return entry.words or not entry.type.startswith(texts)


def _kind(prim):
    if prim.typeName.endswith("Joint"):
        return "joint"
    if prim.typeName in ("Material", "PhysicsScene"):
        return prim.typeName
    return "body" if prim.typeName == "Xform" else "shape"


def random_edit(text, random):
    layer, places = _layer(text), []
    layer.Traverse("/R", lambda path: places.append(str(path)) if path.IsPrimPath() else None)
    place, way = random.choice(sorted(places)), random.random()
    prim = layer.GetPrimAtPath(place)
    kind, stated = _kind(prim), sorted(prim.properties.keys())
    if way < 0.02:
        name = random.choice(list(_STAGE_DATA))
        return Edit("/", "stage", name, random.choice(_STAGE_DATA[name]))
    if way < 0.03 and place != "/R":
        return Edit(place, "deactivate")
    if way < 0.06 and kind in _TYPES:
        return Edit(place, "type", type=random.choice(_TYPES[kind]))
    if way < 0.1:
        type_ = random.choice(_NEW_PRIMS)
        ends = tuple(random.sample(_TARGETS[:3], 2)) if type_.endswith("Joint") else ()
        schema = random.choice(["", "PhysicsCollisionAPI"]) if type_ == "Sphere" else ""
        return Edit(place, "add", f"n{len(places)}", ends, type_, schema)
    if way < 0.13 and _schemas_of(prim):
        return Edit(place, "unapply", schema=random.choice(_schemas_of(prim)))
    if way < 0.17 and stated:
        return Edit(place, "remove", random.choice(stated))
    schema = random.choice([prim.typeName] * 3 + _SCHEMAS[kind].split())
    choices = _properties(schema)
    if way < 0.4 and stated:
        schema, choices = "", {name: _stated(prim.properties[name]) for name in stated}
        choices = {name: entry for name, entry in choices.items() if _can_change(entry)}
    # A property without its schema is a mistake that users make.
    applies = schema if "API" in schema and random.random() < 0.85 else ""
    if not choices:
        return Edit(place, "apply", schema=applies)
    name = random.choice(sorted(choices))
    entry = choices[name]
    if name in prim.attributes:
        entry = entry._replace(default=prim.attributes[name].default)
    return Edit(place, "set", name, _value(entry, random), entry.type, applies)


def _stated(spec):
    is_relationship = isinstance(spec, Sdf.RelationshipSpec)
    return _Property("rel") if is_relationship else _Property(str(spec.typeName), spec.default)


def _value(entry, random):
    if entry.type == "rel":
        return random.choice(_TARGETS)
    if entry.words:
        return random.choice(entry.words)
    if entry.type == "bool":
        return random.random() < 0.5
    if entry.type == "int":
        return random.choice([-1, 0, 1, 8, 100])
    if entry.type == "double[]":
        return changed_numbers([0.01, 0.02, 0.025, 0.0, 0.0, 0.0], random)
    if entry.type.endswith("[]"):
        return []
    old = entry.default
    if entry.type == "quatf":
        turn = np.array(changed_numbers([old.real, *old.imaginary], random))
        return tuple((turn / (np.linalg.norm(turn) or 1)).tolist())
    if old is not None and random.random() < 0.1:
        return old
    numbers = np.nan_to_num(np.ravel(np.array(old or 0.0, dtype=float)), posinf=1, neginf=0)
    numbers = changed_numbers(np.resize(numbers, 3 if "3" in entry.type else 1).tolist(), random)
    return tuple(numbers) if len(numbers) > 1 else numbers[0]
