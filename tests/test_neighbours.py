from pathlib import Path

from certify.formats.format import Settings
from certify.formats.load import load
from certify.formats.neighbours import neighbours

BODY = '<worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>'


def test_only_descriptions_that_really_read_a_file_are_its_neighbours():
    motors = '<mujoco><actuator><motor joint="j"/></actuator></mujoco>'
    texts = {
        "zoo/one/motors.xml": motors,
        "zoo/one/robot.xml": f'<mujoco>{BODY}<include file="motors.xml"/></mujoco>',
        "zoo/one/scene.xml": '<mujoco><include file="robot.xml"/></mujoco>',
        "zoo/two/drive.inc": '<mujoco><include file="../one/motors.xml"/></mujoco>',
        "zoo/two/robot.xml": f'<mujoco>{BODY}<include file="drive.inc"/></mujoco>',
        "zoo/three/motors.xml": motors,
        "zoo/three/robot.xml": f'<mujoco>{BODY}<include file="motors.xml"/></mujoco>',
    }
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    found = neighbours(load("zoo/one/robot.xml"), [Path("zoo/one/motors.xml")], Settings())
    assert [str(robot.path) for robot in found] == ["zoo/one/scene.xml", "zoo/two/robot.xml"]
