"""`canon` and `rewrite` on what published scenes hold beside a robot."""

import shutil
from pathlib import Path

import mujoco
import pytest
from soundness.sameness import same_to_rounding

import certify

ARM = """<mujoco>{top}<worldbody><geom type="plane" size="2 3 1"/>
<body name="base" pos="0 0 1">{root}<geom type="box" size=".1 .2 .3" euler="10 20 30"/>
  <body name="tip" pos=".3 .1 0"><joint axis="0 1 0" range="-20 50"/>
    <geom type="capsule" size=".05" fromto="0 0 0 .2 0 .1" {geom}/>
  </body>
  <body name="mount" pos="0 .4 0" euler="0 40 0"><site name="eye" euler="100 0 0"/>
    <geom type="box" size=".03 .05 .08"/><geom size=".02" pos="0 0 .2" contype="0" conaffinity="0"/>
    <body pos="0 .2 0"><joint axis="1 0 0" range="-9 70"/><geom size=".04" pos="0 .1 .1"/></body>
  </body>
</body></worldbody>{end}</mujoco>"""
PLAIN = {"top": "", "root": "<freejoint/>", "geom": "", "end": ""}
WATER = '<option density="1000" viscosity=".01"/>'
SCENES = {
    "drag on welded bodies": {"top": WATER},
    "drag on an ellipsoid": {"top": WATER, "geom": 'fluidshape="ellipsoid"'},
    "a rangefinder": {"end": '<sensor><rangefinder site="eye" data="dist normal"/></sensor>'},
    "a force sensor inside a link": {"end": '<sensor><force site="eye"/></sensor>'},
    "a subtree inside the world": {
        "root": "",
        "end": '<sensor><subtreecom body="mount"/></sensor>',
    },
    "friction on a free joint": {"root": '<joint type="free" frictionloss=".1"/>'},
    "friction on a ball": {"root": '<joint type="ball" frictionloss=".1"/>'},
}


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_and_its_disguise_have_one_canonical_form(scene):
    Path("a.xml").write_text(ARM.format(**PLAIN | SCENES[scene]))
    assert certify.rewrite("a.xml", "b.xml")
    assert certify.canon("a.xml", "a_canon.xml") and certify.canon("b.xml", "b_canon.xml")
    assert same_to_rounding(Path("a_canon.xml"), Path("b_canon.xml"))


def test_attached_models_keep_their_own_meshes(edited):
    for side, size in (("left", "v 0.1"), ("right", "v 0.3")):
        Path(side, "meshes").mkdir(parents=True)
        shutil.move(edited("wedge.obj", "v 0.1", size), f"{side}/meshes/wedge.obj")
        Path(side, "foot.xml").write_text(
            """<mujoco><compiler meshdir="meshes"/><default><mesh scale="2 1 1"/></default>
            <asset><mesh file="wedge.obj"/></asset><worldbody><body name="foot">
            <joint range="-10 30"/><geom type="mesh" mesh="wedge"/></body></worldbody></mujoco>"""
        )
    Path("scene.xml").write_text(
        """<mujoco><asset><model name="l" file="left/foot.xml"/>
        <model name="r" file="right/foot.xml"/></asset><worldbody>
        <frame pos="0 1 0"><attach model="l" body="foot" prefix="l/"/></frame>
        <frame pos="0 -1 0"><attach model="r" body="foot" prefix="r/"/></frame>
        </worldbody></mujoco>"""
    )
    assert certify.rewrite("scene.xml", "out/rewritten.xml")
    assert certify.canon("scene.xml", "out/canonical.xml")


def test_gravity_compensation_may_cover_part_of_a_rigid_link():
    Path("a.xml").write_text(
        """<mujoco><worldbody><body gravcomp="1"><joint axis="0 1 0" range="0 90"/>
        <geom type="box" size="0.1 0.02 0.03" pos="0.1 0 0"/>
        <body pos="0.3 0.01 0.05"><geom size="0.04"/></body></body></worldbody></mujoco>"""
    )
    certify.rewrite("a.xml", "b.xml", seed=1)
    assert certify.canon("a.xml", "of_a.xml") and certify.canon("b.xml", "of_b.xml")
    assert Path("of_a.xml").read_text().count("<inertial") == 2
    models = [mujoco.MjModel.from_xml_path(name) for name in ("of_a.xml", "of_b.xml")]
    assert models[0].body_ipos == pytest.approx(models[1].body_ipos, abs=1e-9)
    assert models[0].body_gravcomp.tolist() == models[1].body_gravcomp.tolist()
