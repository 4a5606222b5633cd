"""Hold our USD and SDFormat readers against Newton's and Drake's.

pip install newton newton-usd-schemas drake
python tools/format_oracles.py ../shared

Each of them loads the file, and what it holds is compared with our reading on kinematics, inertia
and limits. It exits 1 unless all that they load agrees.
"""

import sys
from dataclasses import replace
from pathlib import Path

import newton
import numpy as np
from format_pairs import PAIRS, summary
from lxml import etree
from pydrake.multibody.parsing import Parser
from pydrake.multibody.plant import MultibodyPlant

from certify import spatial
from certify.core.model.link import Inertia
from certify.core.model.part import NO_SOURCE
from certify.formats import xml
from certify.formats.assembly.building import described
from certify.formats.assembly.parts import Assembly, Axis, Connection, Rigid, bounds
from certify.formats.engines.in_newton import assembly_of
from certify.formats.format import Format, Settings
from certify.formats.load import load
from certify.formats.pairing import paired
from certify.verdict.deciding import decide
from certify.verdict.request import Request

ORACLE = Format("oracle", "", frozenset())
UNPAIRED = [
    "formats/usd/isaac/newton_examples/humanoid.usda",
    "formats/sdf/drake_models/wsg_50_description/sdf/schunk_wsg_50.sdf",
    *(f"formats/probe/axis_v{x}.sdf" for x in ("1.4", "1.5", "1.6_parent_frame", "1.7")),
]


def by_newton(path):
    """Loop joints are left out, since Newton keeps them among the tree's."""
    builder = newton.ModelBuilder()
    builder.add_usd(str(path))
    builder.balance_inertia = False
    assembly = assembly_of(builder.finalize(device="cpu"))
    assembly.connections = [x for x in assembly.connections if not x.name.startswith("Equality")]
    assembly.unsupported.clear()
    return assembly


def by_drake(path):
    """Without shapes, whose meshes Drake would need, and in the newest version that it reads."""
    root = xml.parse(path.read_bytes(), path)
    for element in root.xpath("//visual | //collision | //mimic | //plugin | //sensor"):
        element.getparent().remove(element)
    root.set("version", root.get("version").replace("1.12", "1.11"))
    plant, assembly = MultibodyPlant(0.0), Assembly()
    (model,) = Parser(plant).AddModelsFromString(etree.tostring(root, encoding="unicode"), "sdf")
    joints = [plant.get_joint(index) for index in plant.GetJointIndices()]
    plant.Finalize()
    for body in map(plant.get_body, plant.GetBodyIndices(model)):
        mass, com = body.default_mass(), body.default_com()
        about_com = body.default_spatial_inertia().Shift(com).CalcRotationalInertia()
        inertia = Inertia(mass, com, about_com.CopyToFullMatrix3())
        assembly.bodies.append(Rigid(name=body.name(), source=NO_SOURCE, inertia=inertia))
    assembly.connections = list(map(_connection, joints))
    return assembly


def _connection(joint):
    on_parent, on_child = (
        frame.GetFixedPoseInBodyFrame().GetAsMatrix4()
        for frame in (joint.frame_on_parent(), joint.frame_on_child())
    )
    parent, axes = joint.parent_body().name(), []
    if joint.type_name() == "weld":
        on_parent = on_parent @ joint.X_FM().GetAsMatrix4()
    else:
        type_ = {"revolute": "hinge", "prismatic": "slide", "ball_rpy": "ball"}[joint.type_name()]
        method = {"hinge": "revolute_axis", "slide": "translation_axis"}.get(type_)
        direction = getattr(joint, method)() if method else np.array([0.0, 0, 1])
        ends = joint.position_lower_limits()[0], joint.position_upper_limits()[0]
        axis = Axis(
            name=joint.name(),
            source=NO_SOURCE,
            type=type_,
            anchor=on_child[:3, 3],
            direction=on_child[:3, :3] @ direction,
            range=bounds(*ends, 1e16),
        )
        axes.append(axis)
    return Connection(
        name=joint.name(),
        source=NO_SOURCE,
        parent=None if parent == "world" else parent,
        child=joint.child_body().name(),
        parent_from_child=on_parent @ spatial.inverse(on_child),
        axes=axes,
    )


def main():
    shared, disagreements = Path(sys.argv[1]), 0
    request = replace(Request.of(["inertia", "limits"], 1e-4), counterexample=False)
    for name in dict.fromkeys([*(made for _, made in PAIRS.values()), *UNPAIRED]):
        path = shared / name
        try:
            assembly = (by_drake if path.suffix == ".sdf" else by_newton)(path)
        except RuntimeError as error:
            print(f"{path.name}: the oracle rejects it: {str(error)[-150:]}")
            continue
        own = load(path)
        theirs = described(assembly, ORACLE, own.files, Settings())
        report = decide(paired(own, theirs, Settings()), request)[0]
        disagreements += not report
        largest = max((difference.gap or 0 for difference in report.differences), default=0)
        print(f"{path.name}: {summary(report)} {largest or ''}")
    sys.exit(disagreements > 0)


if __name__ == "__main__":
    main()
