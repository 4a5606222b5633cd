"""What libsdformat reads from each file that is named on standard input, as a line of JSON.

It runs under the Python that has conda-forge's `sdformat-python`, which has no numpy. Poses are
a position and a quaternion (w, x, y, z), in the frame of the model that holds the element.
"""

import json
import os
import sys

import gz.math  # noqa: F401  It registers the types that sdformat returns.
import sdformat

MODEL = "__model__"


def vector(value):
    return [value.x(), value.y(), value.z()]


def pose(value):
    turn = value.rot()
    return [*vector(value.pos()), turn.w(), turn.x(), turn.y(), turn.z()]


def each(owner, kind):
    count = getattr(owner, f"{kind}_count")()
    return [getattr(owner, f"{kind}_by_index")(index) for index in range(count)]


def size(geometry, type_):
    """In half lengths, as MuJoCo has them."""
    if type_ == "box":
        return [side / 2 for side in vector(geometry.box_shape().size())]
    if type_ == "sphere":
        return [geometry.sphere_shape().radius()]
    if type_ == "ellipsoid":
        return vector(geometry.ellipsoid_shape().radii())
    if type_ in ("cylinder", "capsule", "cone"):
        shape = getattr(geometry, f"{type_}_shape")()
        return [shape.radius(), shape.length() / 2]
    return vector(geometry.mesh_shape().scale()) if type_ == "mesh" else []


def surface(value):
    """Where it differs from that of a collision which states none."""
    found = {"bitmask": (value.contact().collide_bitmask(), 255)}
    friction = value.friction()
    for holder, blank, names in (
        (friction.ode(), sdformat.ODE(), "mu mu2 slip1 slip2"),
        (friction.bullet_friction(), sdformat.BulletFriction(), "friction friction2"),
        (friction.torsional(), sdformat.Torsional(), "coefficient patch_radius surface_radius"),
    ):
        for name in names.split() if holder else ():
            found[name] = getattr(holder, name)(), getattr(blank, name)()
    return {name: stated for name, (stated, default) in found.items() if stated != default}


def collision(value):
    type_ = value.geometry().type().name.lower()
    return {
        "type": type_,
        "size": size(value.geometry(), type_),
        "pose": pose(value.semantic_pose().resolve()),
        "surface": surface(value.surface()),
    }


def link(value):
    inertial = value.inertial()
    tensor = inertial.moi()
    return {
        "name": value.name(),
        "pose": pose(value.semantic_pose().resolve(MODEL)),
        "mass": inertial.mass_matrix().mass(),
        "centre": vector(inertial.pose().pos()),
        "tensor": [[tensor(row, column) for column in range(3)] for row in range(3)],
        "collisions": [collision(entry) for entry in each(value, "collision")],
        "flags": {
            "weightless": not value.enable_gravity(),
            "kinematic": value.kinematic(),
            "wind": value.enable_wind(),
        },
    }


def axis(value):
    names = "lower upper effort max_velocity damping friction spring_stiffness spring_reference"
    found = {name: getattr(value, name)() for name in names.split()}
    if mimic := value.mimic():
        law = mimic.multiplier(), mimic.offset(), mimic.reference()
        found["mimic"] = [mimic.joint(), mimic.axis(), *law]
    return found | {"direction": vector(value.resolve_xyz(MODEL))}


def joint(value):
    return {
        "name": value.name(),
        "type": value.type().name.lower(),
        "parent": value.resolve_parent_link(),
        "child": value.resolve_child_link(),
        "pose": pose(value.semantic_pose().resolve(MODEL)),
        "axes": [axis(value.axis(number)) if value.axis(number) else None for number in (0, 1)],
    }


def model(value):
    return {
        "name": value.name(),
        "pose": pose(value.semantic_pose().resolve()),
        "static": value.static(),
        "flags": {"self collision": value.self_collide()},
        "links": [link(entry) for entry in each(value, "link")],
        "joints": [joint(entry) for entry in each(value, "joint")],
        "models": [model(entry) for entry in each(value, "model")],
    }


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # The library prints its complaints to both streams.
    for line in sys.stdin:
        root = sdformat.Root()
        try:
            root.load(line.rstrip("\n"))
            answer = model(root.model()) if root.model() else {"error": "it holds no model"}
        except sdformat.SDFErrorsException as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
