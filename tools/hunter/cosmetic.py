"""The values that may change while a robot stays equivalent, each with the reason.

This list is kept apart from the readers' lists, so that it can contradict them.
"""

import re
from functools import lru_cache

import networkx
from lxml import etree
from pxr import Gf, Usd, UsdGeom, UsdPhysics

_WHOLE = "a convention: it moves the robot as a whole"
_UNUSED = "nothing uses it"
_SYMMETRIC = "it turns something that is round, or moves something that has no mass"
_START = "the start pose"
_GROUNDED = "the mass of what is welded to the world"

_BARE_ROOT = "/robot/link[not(@name = /robot/joint/child/@link)][not(inertial | collision)]"
_ON_BARE_ROOT = f"/robot/joint[parent/@link = {_BARE_ROOT}/@name]"
_WITHOUT_COLLIDERS = "/robot/gazebo[@reference = /robot/link[not(collision)]/@name]"
_OF_CONTACT = " mu1 mu2 kp kd fdir1 maxVel minDepth self_collide "
_ROUND_INERTIA = "inertia[@ixx = @iyy][@iyy = @izz][@ixy = 0][@ixz = 0][@iyz = 0]"

#: By format and reason, XPath expressions for attributes, or for elements with all that they hold.
_XML = {
    "urdf": {
        "appearance": ["//visual", "//material"],
        "a name": [
            "/robot/@name | //collision/@name | /robot/joint/@name",
            "//transmission/@name | //transmission/actuator/@name",
        ],
        "a place or a shape for planners": [
            "/robot/frame | //self_filter | //self_collision_checking"
        ],
        "it says how to merge welded links, or where files are": [
            "//@dont_collapse | //disableFixedJointLumping | //preserveFixedJoint",
            "//mujoco/compiler/@meshdir | //mujoco/compiler/@discardvisual",
        ],
        "it reports forces and exerts none": ["//provideFeedback"],
        "it stands where no parser looks": [
            "/robot/link/origin | /robot/origin | /robot/geometry",
        ],
        _UNUSED: [
            "/robot/joint[@type='fixed']/*[self::axis or self::limit or self::dynamics]",
            "/robot/joint[@type='continuous']/limit/@*[name()='lower' or name()='upper']",
            "/robot/joint[@type='fixed'][is-bare(string(child/@link))]/origin",
            f"{_WITHOUT_COLLIDERS}/*[contains('{_OF_CONTACT}', concat(' ', name(), ' '))]",
            f"{_WITHOUT_COLLIDERS}/@reference",
        ],
        _GROUNDED: ["/robot/link[is-grounded(string(@name))]/inertial"],
        "it weighs a milligram or less, which is within the tolerance": [
            "//inertial[mass/@value <= 0.000001]/origin"
        ],
        _SYMMETRIC: [
            f"//inertial[{_ROUND_INERTIA}]/origin/@rpy",
            "/robot/joint[@type='fixed'][is-round(string(child/@link))]/origin/@rpy",
            "//collision[geometry/sphere]/origin/@rpy",
        ],
        _WHOLE: [f"{_ON_BARE_ROOT}[count({_ON_BARE_ROOT}) = 1]/origin/@xyz"],
    },
    "sdf": {
        "appearance": ["//visual"],
        "a name": ["/sdf/model/@name | //collision/@name | //joint/@name"],
        "the format's version, which is tried by the other hunter": ["/sdf/@version"],
        _UNUSED: [
            "//frame[is-unused(string(@name))]",
            "//joint[@type='fixed']/*[self::pose or self::axis]",
            "//joint[@type='ball']/axis",
            "//dynamics[not(spring_stiffness != 0)]/spring_reference",
        ],
        _WHOLE: ["/sdf/model/pose"],
    },
    "mjcf": {
        "appearance": [
            "//visual | //texture | //material | //light | //camera | //statistic",
            "//@rgba | //@material | //@group | //@width | //@texturedir",
        ],
        "a name": ["//@name | /mujoco/@model"],
        "meshes that are then not found are listed as assumptions": ["//compiler/@meshdir"],
        _START: ["//keyframe"],
        "data for users' code": ["//custom | //@user"],
    },
}

_USD = {
    "appearance": (
        r"(primvars|inputs|outputs|info|ui):.*|material:binding|extent|extentsHint|visibility"
        r"|purpose|doubleSided|normals|subdivisionScheme|orientation|GeomModelAPI|mjc:group"
    ),
    "the start state": r"state:.*|physics:(velocity|angularVelocity)|PhysicsJointStateAPI:.*",
    "an importer's note, which no engine reads": r"physics:JointEquivalentInertia",
    "a maker's label for attributes, which are tried one by one": r"(Newton|Mjc|Physx)\w+API",
}

_OF_INERTIA = (
    r"physics:(mass|density|centerOfMass|diagonalInertia|principalAxes)|newton:inertia"
    r"|PhysicsMassAPI"
)

_IDENTITY = Gf.Matrix4d(1)

_IMPLIED_BY = {
    f"Physics{name}API": f"Newton{name}API"
    for name in ("Collision", "MeshCollision", "Mass", "Material", "ArticulationRoot")
}


def _is_bare(context, name):
    """Whether a URDF link, and all that is welded below it, has no mass and no collider."""
    root = context.context_node.getroottree()
    links = root.xpath("/robot/link[@name = $name]", name=name)
    if any(link.xpath("collision | inertial[not(mass/@value = 0)]") for link in links):
        return False
    return all(
        joint.get("type") == "fixed" and _is_bare(context, joint.find("child").get("link"))
        for joint in root.xpath("/robot/joint[parent/@link = $name]", name=name)
    )


def _is_round(context, name):
    """Whether a URDF link, and all that is welded below it, is a ball's mass at its origin."""
    root = context.context_node.getroottree()
    is_ball = f"inertial[{_ROUND_INERTIA}][origin/@xyz = '0 0 0'] and not(collision)"
    if not root.xpath(f"/robot/link[@name = $name][{is_ball}]", name=name):
        return _is_bare(context, name)
    return all(
        joint.xpath("@type = 'fixed' and origin/@xyz = '0 0 0'")
        and _is_round(context, joint.find("child").get("link"))
        for joint in root.xpath("/robot/joint[parent/@link = $name]", name=name)
    )


def _is_welded_to_the_world(context, name):
    root = context.context_node.getroottree()
    for joint in root.xpath("/robot/joint[child/@link = $name]", name=name):
        parent = joint.find("parent").get("link")
        return joint.get("type") == "fixed" and _is_welded_to_the_world(context, parent)
    return name == "world"


def _is_unused(context, name):
    """Whether nothing but other such frames refers to an SDFormat frame."""
    root = context.context_node.getroottree()
    users = "//*[@relative_to = $name or @attached_to = $name or @expressed_in = $name]"
    for user in root.xpath(f"{users} | //parent[. = $name] | //child[. = $name]", name=name):
        frames = user.xpath("ancestor-or-self::frame")
        if not (frames and _is_unused(context, frames[0].get("name"))):
            return False
    return True


_FUNCTIONS = {
    (None, "is-bare"): _is_bare,
    (None, "is-grounded"): _is_welded_to_the_world,
    (None, "is-round"): _is_round,
    (None, "is-unused"): _is_unused,
}


def in_xml(root, format_):
    """The reason for each listed value, by its element and its attribute, or "" for its text."""
    excuses = {}
    for reason, expressions in _XML[format_].items():
        for found in root.xpath(" | ".join(expressions), extensions=_FUNCTIONS):
            if isinstance(found, str):
                excuses.setdefault((found.getparent(), found.attrname), reason)
                continue
            for element in found.iter(etree.Element):
                for name in (*element.attrib, ""):
                    excuses.setdefault((element, name), reason)
    return excuses


def in_usd(prim, name):
    """The reason why a property or a schema of a prim is listed, if it is."""
    if _is_only_seen(prim):
        return "appearance"
    is_body = "PhysicsRigidBodyAPI" in prim.GetAppliedSchemas()
    if is_body and name in ("xformOp:translate", "xformOp:orient", "xformOpOrder"):
        return _START
    if name == "xformOpOrder" and UsdGeom.Xformable(prim).GetLocalTransformation() == _IDENTITY:
        return "it lists steps that move nothing"
    if prim.GetTypeName() == "Sphere" and name == "xformOp:orient":
        return _SYMMETRIC
    if is_body and re.fullmatch(_OF_INERTIA, name) and _is_grounded(prim):
        return _GROUNDED
    if prim.IsA(UsdPhysics.FixedJoint) and _only_places_grounded_mass(prim):
        return _GROUNDED
    if name == "physics:principalAxes" and len(set(_moments(prim))) == 1:
        return _SYMMETRIC
    if "Collision" in name and not any(x.IsA(UsdGeom.Gprim) for x in _at_or_below(prim)):
        return "there is no shape that it could make a collider"
    on_the_world = [joint for joint in _joints(prim.GetStage()) if "world" in _ends(joint)]
    if on_the_world == [prim] and name in ("physics:localPos0", "physics:localPos1"):
        return _WHOLE
    if not on_the_world and name == "physics:gravityDirection":
        return _WHOLE
    if name in _IMPLIED_BY and _IMPLIED_BY[name] in prim.GetAppliedSchemas():
        return "another schema of the prim implies it"
    return next((why for why, names in _USD.items() if re.fullmatch(names, name)), None)


def _at_or_below(prim):
    return Usd.PrimRange(prim, Usd.TraverseInstanceProxies())


@lru_cache(maxsize=1)
def _joints(stage):
    return [prim for prim in stage.Traverse() if prim.IsA(UsdPhysics.Joint)]


@lru_cache(maxsize=256)
def _ends(joint):
    """The paths of its two bodies. What is no body is the `world`."""
    ends = []
    for name in ("physics:body0", "physics:body1"):
        prims = map(joint.GetStage().GetPrimAtPath, joint.GetRelationship(name).GetTargets())
        bodies = [str(prim.GetPath()) for prim in prims if prim.HasAPI(UsdPhysics.RigidBodyAPI)]
        ends.append(bodies[0] if bodies else "world")
    return ends


def _is_grounded(body):
    """Whether only fixed joints separate it from the world."""
    welds = networkx.Graph([("world", "world")])
    for joint in _joints(body.GetStage()):
        if joint.IsA(UsdPhysics.FixedJoint):
            welds.add_edge(*_ends(joint))
    return str(body.GetPath()) in networkx.node_connected_component(welds, "world")


def _moments(body):
    return tuple(body.GetAttribute("physics:diagonalInertia").Get() or ())


def _only_places_grounded_mass(weld):
    """Whether it holds a grounded body on which no collider and no other joint depends."""
    stage, path = weld.GetStage(), _ends(weld)[1]
    if path == "world" or not _is_grounded(body := stage.GetPrimAtPath(path)):
        return False
    collides = any(prim.HasAPI(UsdPhysics.CollisionAPI) for prim in _at_or_below(body))
    onward = [joint for joint in _joints(stage) if _ends(joint)[0] == path]
    return not collides and all(
        joint.IsA(UsdPhysics.FixedJoint) and _only_places_grounded_mass(joint) for joint in onward
    )


def _is_only_seen(prim):
    """Whether there is no physics on a prim, below it, or in a collider above it."""

    def schemas(holder):
        return " ".join(holder.GetPrimTypeInfo().GetAppliedAPISchemas())

    above = prim.GetParent()
    while above:
        if "CollisionAPI" in schemas(above):
            return False
        above = above.GetParent()
    physics = re.compile("Physics|Physx|Newton|Mjc(?!Imageable|Site|Keyframe)")
    return not any(physics.search(f"{x.GetTypeName()} {schemas(x)}") for x in _at_or_below(prim))
