"""`certify convert` on single files: everything is converted, known to be untouched, or refused."""

import json
import shlex
from pathlib import Path

import mujoco
import numpy as np
import pandas as pd
import pyarrow as arrow
import pytest
from pyarrow import parquet

import certify
from certify.core.gauge.correspondence import Correspondence, Frames, Side
from certify.core.gauge.map import JointMap
from certify.transport import convert

#: pan becomes yaw = -pan + 0.5, and lift moves by 0.25. B lists them as grip, yaw, lift.
MAP = Correspondence(
    Side(
        "a",
        {"pan": 0, "lift": 0, "grip": 0},
        ranges={"pan": (-2, 2), "lift": (-2, 1), "grip": (0, 1.75)},
    ),
    Side(
        "b",
        {"grip": 0, "yaw": 0.5, "lift": 0.25},
        ranges={"yaw": (-1.5, 2.5), "lift": (-1.75, 1.25), "grip": (0, 1.75)},
    ),
    (
        JointMap("pan", "yaw", -1, 0.5),
        JointMap("lift", "lift", 1, 0.25),
        JointMap("grip", "grip", 1, 0.0),
    ),
    frames=Frames(),
)
POSES = np.random.default_rng(0).uniform([-2, -2, 0], [2, 1, 1.75], (20, 3))


def in_b(poses):
    return np.stack([poses[:, 2], 0.5 - poses[:, 0], poses[:, 1] + 0.25], axis=1)


def rates_in_b(rates):
    return rates[:, [2, 0, 1]] * [1, -1, 1]


def of_csv(text, map=MAP, **options):
    Path("a.csv").write_bytes(text.encode())
    convert("a.csv", "b.csv", map, **options)
    return Path("b.csv").read_bytes().decode()


def of_arrays(arrays, map=MAP, **options):
    np.savez_compressed("a.npz", **arrays)
    convert("a.npz", "b.npz", map, **options)
    return dict(np.load("b.npz"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("t,pan.pos,pan.vel,pan.effort\n0,1,2,3\n", "t,yaw.pos,yaw.vel,yaw.effort\n0,-0.5,-2,-3\n"),
        ("Time (s),Pan,LIFT\n0,1,0.5\n", "Time (s),yaw,LIFT\n0,-0.5,0.75\n"),
        ("action.pan,pan_temp,grip\n1,40,0.50\n", "action.yaw,yaw_temp,grip\n-0.5,40,0.50\n"),
        (
            "\ufefft;pan;note\r\n0,5;1,25;é\r\n1;;x\r\n",
            "\ufefft;yaw;note\r\n0,5;-0,75;é\r\n1;;x\r\n",
        ),
        ("t;pan\n0,5;1\n", "t;yaw\n0,5;-0,5\n"),
        ("sep=;\nRun 3;\n;\nt;pan\n\n0;1\n;\n", "sep=;\nRun 3;\n;\nt;yaw\n\n0;-0.5\n;\n"),
        ("fps,30,,\nt,pan,lift,grip\n0,1,0,0\n", "fps,30,,\nt,yaw,lift,grip\n0,-0.5,0.25,0\n"),
        ("t\tpan\t\n0\tnan\t\n1\t1\t\n", "t\tyaw\t\n0\tnan\t\n1\t-0.5\t\n"),
        (',pan,note\n0,1,"a, b\nc"\n', ',yaw,note\n0,-0.5,"a, b\nc"\n'),
    ],
)
def test_a_csv_is_converted_in_its_own_dialect(before, after):
    assert of_csv(before) == after


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (b"pan\n1\nx\n", "", "line 3"),
        (b"pan\n(1.5)\n", "", "'(1.5)' on line 2"),
        (b"t\n1\n", "", "no column"),
        (b"pan\n1\n", "--rates {}.speed", "pan.speed"),
        (b"pan,q7\n1,2\n", "", "--keep q7"),
        (b"pan,pan.speed\n1,2\n", "", "--rates '{}.speed'"),
        (b'pan,state\n1,"[0.1, 0.2]"\n', "", "--keep state"),
        (b'pan,note\n1,"open\n1,x\n1,y\n', "", "line 2: a quote"),
        (b'pan,note\n1,"open\n1,x\n1,y"\n', "", "line 2: a quote"),
        (b"t,pan,lift\n0,1,1\n1,1\n", "", "line 3: has 2 cells"),
        (b"t;pan\n0;1,5\n1;1.500\n", "", "decimal comma"),
        ("pan,note\n1,é\n".encode("cp1252"), "", "UTF-8"),
        ("pan\n1\n".encode("utf-16"), "", "UTF-8"),
        (b"pan,pan\n1,1\n", "", "2 columns are named"),
        (b"pan,yaw\n1,1\n", "--keep yaw", "two columns would be named yaw"),
        (b"pan\n1\n", "--keep nose", "matches nothing"),
        (b"pan,lift\n90,10\n", "", "degrees (--degrees)"),
        (b"pan,grip\n1,100\n", "", "--units grip=0..100"),
        (b"pan,lift\n2048,1000\n", "--degrees", "encoder ticks"),
        (b"pan,lift\n5,170\n", "--degrees", "does not follow A"),
        (b"pan\n100\n100\n3\n", "--degrees", "exactly 100"),
        (b"pan\n" + b"1\n0.5\n" * 5, "--degrees", "look like radians"),
        (b"pan (deg)\n1\n", "", "--units degrees"),
        (b"pan,pan.vel\n10,1\n", "--degrees --to-units radians", "--velocities"),
        (b"1,1,1\n", "", "--columns joints"),
        (b"1,1,1\n", "--columns root_xyz,joints", "3 (root_xyz) + 3 (joints) = 6"),
        (b"0,0,0,0,0,0,2,1,1,1\n", "--columns root_xyz,root_xyzw,joints", "no quaternion"),
        (b"", "", "is empty"),
    ],
)
def test_what_cannot_be_converted_is_refused_and_loses_nothing(cli, text, flags, message):
    MAP.save("map.json")
    Path("a.csv").write_bytes(text)
    before = set(Path().iterdir())
    result = cli("convert", "a.csv", "--map", "map.json", "-o", "b.csv", *flags.split(), code=2)
    assert message in result.output
    assert Path("a.csv").read_bytes() == text
    assert {path for path in Path().iterdir() if path.name != "home"} <= before


def test_the_output_never_replaces_the_input_or_the_users_file(cli):
    MAP.save("map.json")
    for name in ("a.csv", "mine.csv"):
        Path(name).write_text("pan\n1\n")
        cli("convert", "a.csv", "--map", "map.json", "-o", name, code=2)
        assert Path(name).read_text() == "pan\n1\n"


@pytest.mark.parametrize(("name", "kind"), [("a.hdf5", "HDF5"), ("a.mcap", "MCAP")])
def test_other_containers_are_refused_by_name(name, kind):
    Path(name).write_bytes(b"x")
    with pytest.raises(certify.CertifyError, match=kind):
        convert(name, f"b{name}", MAP)


def test_naming_some_columns_leaves_the_usual_ones_on(cli):
    MAP.save("map.json")
    Path("a.csv").write_text("t,pan,pan.speed,mine,junk\n0,1,2,3,4\n")
    flags = "--rates", "{}.speed", "--keep", "mine", "--drop", "j*"
    printed = cli("convert", "a.csv", "--map", "map.json", "-o", "b.csv", *flags).stdout
    assert Path("b.csv").read_text() == "t,yaw,yaw.speed,mine\n0,-0.5,-2,3\n"
    assert printed.split("\n")[1:-1] == [
        "  converted  pan, pan.speed",
        "  untouched  t",
        "  kept       mine",
        "  dropped    junk",
    ]


def test_each_joint_has_its_unit_in_and_out():
    text = "pan,pan.vel,pan.effort,grip\n90,180,2,100\n"
    units = {"units": "degrees,grip=0..100", "to_units": "radians", "velocities": "{}.vel"}
    row = of_csv(text, **units).split()[1].split(",")
    assert list(map(float, row)) == pytest.approx([0.5 - np.pi / 2, -np.pi, -2, 1.75])
    assert of_csv("pan\n40\n", units="-100..100") == "yaw\n-40\n"


def test_a_hand_written_change_is_lerobots_migration():
    lift = {"a": "shoulder_lift", "sign": -1, "offsetDegrees": 90}
    change = {"joints": [lift, {"a": "elbow_flex", "offsetDegrees": -90}]}
    header = "time,shoulder_pan.pos,shoulder_lift.pos,elbow_flex.pos\n"
    assert of_csv(f"{header}0,5,170,20\n", change, degrees=True) == f"{header}0,5,-80,-70\n"
    with pytest.raises(certify.CertifyError, match="--degrees"):
        of_csv(f"{header}0,5,170,20\n", change)
    with pytest.raises(certify.CertifyError, match="names shoulder_lift"):
        of_csv(header.replace("lift", "lfit") + "0,5,170,20\n", change, degrees=True)
    with pytest.raises(certify.CertifyError, match="--rates"):
        of_csv("shoulder_lift,elbow_flex,shoulder_lift.speed\n1,2,3\n", change, degrees=True)
    arrays = {"action": np.array([[5.0, 170, 20]])}
    with pytest.raises(certify.CertifyError, match="--joints"):
        of_arrays(arrays, change, degrees=True)
    found = of_arrays(arrays, change, degrees=True, joints="pan,shoulder_lift,elbow_flex")
    assert found["action"] == pytest.approx(np.array([[5, -80, -70]]))


def test_a_guess_is_refused_with_the_line_that_settles_it(cli):
    document = certify.map("arm.xml", "arm.xml").to_json()
    document["joints"][1]["guess"] = ["sign"]
    Path("map.json").write_text(json.dumps(document))
    assert of_csv("pan\n1\n", "map.json") == "pan\n1\n"
    with pytest.raises(certify.CertifyError, match="sign of shoulder") as refusal:
        of_csv("shoulder\n1\n", "map.json")
    cli(*shlex.split(str(refusal.value).splitlines()[-1])[1:])
    assert of_csv("shoulder\n1\n", "settled.json") == "shoulder\n1\n"


def test_a_map_without_ranges_takes_them_from_its_files():
    document = certify.map("arm.xml", "arm.xml").to_json()
    del document["frames"], document["a"]["ranges"], document["b"]["ranges"]
    Path("map.json").write_text(json.dumps(document))
    with pytest.raises(certify.CertifyError, match="range of shoulder"):
        of_csv("shoulder\n5\n", "map.json")
    Path("arm.xml").unlink()
    assert of_csv("shoulder\n5\n", "map.json") == "shoulder\n5\n"
    with pytest.raises(certify.CertifyError, match="Make it again"):
        of_csv("x,y,z\n1,2,3\n", "map.json", columns="world_xyz")


def test_joints_that_one_robot_lacks_need_a_flag():
    names = list(certify.map("arm.xml", "arm.xml").a.joints)
    fewer, more = certify.map("arm.xml", names[:2]), certify.map(names[:2], "arm.xml")
    for found, width, wanted in ((fewer, 5, [0.01] * 2), (more, 2, [0.01, 0.01, 0, 0, 0])):
        arrays = {"qpos": np.full((1, width), 0.01)}
        with pytest.raises(certify.CertifyError, match="--allow-unpaired"):
            of_arrays(arrays, found)
        assert of_arrays(arrays, found, allow_unpaired=True)["qpos"].tolist() == [wanted]


def test_arrays_come_out_in_the_order_of_b():
    found = of_arrays(
        {
            "qpos": POSES.astype("f"),
            "qvel": np.asfortranarray(POSES),
            "joint_names": ["pan", "lift", "grip"],
            "default_joint_pos": POSES[0],
            "joint_stiffness": np.array([1, 2, 3], np.uint8),
            "fps": 30,
            "front": np.zeros((20, 2, 2, 3), np.uint8),
        }
    )
    assert found["qpos"].dtype == "f" and found["qpos"] == pytest.approx(in_b(POSES), abs=1e-6)
    assert found["qvel"] == pytest.approx(rates_in_b(POSES))
    assert found["default_joint_pos"] == pytest.approx(in_b(POSES)[0])
    assert found["joint_names"].tolist() == ["grip", "yaw", "lift"]
    assert found["joint_stiffness"].tolist() == [3, 1, 2] and found["fps"] == 30


def test_an_array_with_an_order_of_its_own_keeps_it():
    found = of_arrays({"joint_pos": POSES[:, [1, 0]], "joint_names": ["lift", "pan"]})
    assert found["joint_names"].tolist() == ["lift", "yaw"]
    assert found["joint_pos"] == pytest.approx(in_b(POSES)[:, [2, 1]])


@pytest.mark.parametrize("name", ["mean", "body_pos_w", "actions"])
def test_an_unknown_array_is_refused(name):
    with pytest.raises(certify.CertifyError, match=f"--keep {name}"):
        of_arrays({"qpos": POSES, name: POSES})


def test_one_array_without_a_name():
    np.save("a.npy", POSES)
    convert("a.npy", "b.npy", MAP, columns="joints")
    assert np.load("b.npy") == pytest.approx(in_b(POSES))


def test_parquet_keeps_its_metadata_row_groups_and_codecs():
    frame = pd.DataFrame({"action": list(POSES.astype("f")), "pan": np.ones(20, np.uint8)})
    table = arrow.Table.from_pandas(frame.set_index(pd.Index(np.arange(20) ** 2, name="step")))
    table = table.replace_schema_metadata(table.schema.metadata | {b"author": b"me"})
    codecs = {"action.list.element": "zstd", "pan": "zstd", "step": "none"}
    parquet.write_table(table, "a.parquet", row_group_size=7, compression=codecs)
    convert("a.parquet", "b.parquet", MAP)
    found, file = pd.read_parquet("b.parquet"), parquet.ParquetFile("b.parquet")
    assert np.stack(found["action"]).dtype == "f" and found.index.name == "step"
    assert np.stack(found["action"]) == pytest.approx(in_b(POSES), abs=1e-6)
    assert found["yaw"].tolist() == [-0.5] * 20
    groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
    assert [group.num_rows for group in groups] == [7, 7, 6]
    assert [groups[0].column(at).compression for at in range(3)] == ["ZSTD"] * 2 + ["UNCOMPRESSED"]
    assert file.schema_arrow.metadata[b"author"] == b"me"


@pytest.mark.parametrize("type_", [arrow.list_(arrow.int16()), arrow.large_list(arrow.float32())])
def test_parquet_keeps_nulls_and_converts_names(type_):
    rows = arrow.array([None, [1, None, 1], [0, 0, 0]], type_)
    names = [["pan", "lift", "grip"]] * 3
    parquet.write_table(
        arrow.table({"position": rows, "pan": [1, None, 0], "name": names}), "a.parquet"
    )
    convert("a.parquet", "b.parquet", MAP)
    assert parquet.read_table("b.parquet").to_pydict() == {
        "position": [None, [1, -0.5, None], [0, 0.5, 0.25]],
        "yaw": [-0.5, None, 0.5],
        "name": [["grip", "yaw", "lift"]] * 3,
    }


@pytest.mark.parametrize(
    ("columns", "metadata", "message"),
    [
        ({"pan": ["1", "2"]}, None, "should hold numbers"),
        ({"action": [[0, 0, 0], [0, 0]]}, None, "differ in length"),
        ({"pan": [1], "state": [{"lift": 1.0}]}, None, "--keep state"),
        ({"pan": [1]}, {"order": '["pan", "lift"]'}, "--drop metadata:order"),
    ],
)
def test_parquet_that_cannot_be_converted_is_refused(columns, metadata, message):
    parquet.write_table(arrow.table(columns, metadata=metadata), "a.parquet")
    with pytest.raises(certify.CertifyError, match=message):
        convert("a.parquet", "b.parquet", MAP)


def test_places_are_untouched_only_while_the_frames_stay(cli):
    text = "pan,ee.x,ee.y,ee.z\n0,1,2,3\n"
    assert of_csv(text).endswith("0.5,1,2,3\n")
    turn = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    frames = Frames("unattached", np.array([0, 0, 1.0]), np.array([0, 0, 1.0]), links_move=True)
    turned = Correspondence(MAP.a, MAP.b, MAP.joints, root=turn, world=turn, frames=frames)
    with pytest.raises(certify.CertifyError, match=r"base's frame.*ee.x,ee.y,ee.z=world_xyz"):
        of_csv(text, turned)
    assert of_csv(text, turned, columns="ee.*=world_xyz").endswith("0.5,-2,1,4\n")


def link_states(path, qpos, qvel=None):
    """Each joint's anchor and its subtree's centre, by name, and the velocity of that centre."""
    model = mujoco.MjModel.from_xml_path(str(path))
    data, states = mujoco.MjData(model), []
    for at, row in enumerate(qpos):
        data.qpos, data.qvel = row, 0 if qvel is None else qvel[at]
        mujoco.mj_fwdPosition(model, data)
        mujoco.mj_fwdVelocity(model, data)
        mujoco.mj_subtreeVel(model, data)
        bodies = model.jnt_bodyid
        states.append([data.xipos[bodies], data.subtree_linvel[bodies]])
    states = np.array(states)
    return {model.joint(at).name: states[:, :, at] for at in range(model.njnt)}


def largest_gap(found, states_a, states_b):
    gaps = []
    for joint in found.joints:
        carried = states_a[joint.a] @ found.world.T
        carried[:, 0] += found.frames.world_shift
        gaps.append(np.abs(carried - states_b[joint.b]).max())
    return max(gaps)


def floating_walker():
    from test_map import biped

    return biped(1.3)


@pytest.mark.parametrize("seed", range(3))
def test_qpos_and_qvel_move_each_link_as_before_and_come_back(seed):
    random, a = np.random.default_rng(seed), floating_walker()
    certify.rewrite(a, "b.xml", seed=seed)
    qpos = random.uniform(-0.3, 0.3, (12, 11)) + np.eye(11)[3]
    qpos[:, 3:7] /= np.linalg.norm(qpos[:, 3:7], axis=1, keepdims=True)
    qvel, there = random.normal(size=(12, 10)), certify.map(a, "b.xml")
    columns = "root_xyz,root_wxyz,joints"
    with pytest.raises(certify.CertifyError, match=f"qpos={columns}"):
        of_arrays({"qpos": qpos, "qvel": qvel}, there)
    moved = of_arrays({"qpos": qpos, "qvel": qvel}, there, columns=columns)
    assert largest_gap(there, link_states(a, qpos, qvel), link_states("b.xml", **moved)) < 1e-9
    back = of_arrays(moved, certify.map("b.xml", a), columns=columns)
    assert back["qpos"] == pytest.approx(qpos) and back["qvel"] == pytest.approx(qvel)


def test_velocities_in_either_frame_agree():
    random, a = np.random.default_rng(0), floating_walker()
    certify.rewrite(a, "b.xml", kinds="frames", seed=1)
    quaternion = np.array([0.9, 0.1, -0.3, 0.3]) / np.linalg.norm([0.9, 0.1, -0.3, 0.3])
    arrays = {
        "q": quaternion[None],
        "v": random.normal(size=(1, 3)),
        "w": random.normal(size=(1, 3)),
    }
    found = certify.map(a, "b.xml")

    def to_world(state):
        turn = certify.spatial.rotation_of(state["q"][0])
        return {"q": state["q"], "v": state["v"] @ turn.T, "w": state["w"] @ turn.T}

    results = [
        of_arrays(state, found, columns=["q=root_wxyz", f"v,w=root_lin_vel_{x},root_ang_vel_{x}"])
        for x, state in (("b", arrays), ("w", to_world(arrays)))
    ]
    for name, values in to_world(results[0]).items():
        assert results[1][name] == pytest.approx(values)


def test_a_urdf_whose_root_is_turned_leaves_the_world_alone():
    """Neither file says that it floats, so the map sees the root's frame as the world's."""
    body = '<inertial><mass value="1"/><inertia ixx="1" iyy="2" izz="2.5" ixy="0" ixz="0" iyz="0"/>'
    for name, origin in (
        ("a.urdf", 'xyz="1 0 0"'),
        ("b.urdf", f'xyz="0 1 2" rpy="0 0 {np.pi / 2}"'),
    ):
        pose = f"<origin {origin}/>"
        Path(name).write_text(
            f'<robot name="r"><link name="base">{body}{pose}</inertial></link>'
            f'<link name="arm">{body}<origin xyz="0.1 0.2 0.3"/></inertial></link>'
            f'<joint name="j" type="revolute"><parent link="base"/><child link="arm"/>{pose}'
            '<axis xyz="0 1 0"/><limit lower="-1" upper="2" effort="1" velocity="1"/>'
            "</joint></robot>"
        )
    found = certify.map("a.urdf", "b.urdf")
    row = of_csv("5,6,7,0,0,0,1,0.5\n", found, columns="root_xyz,root_xyzw,joints").split(",")
    position, (x, y, z, w) = np.array(row[:3], float), np.array(row[3:7], float)
    turn = certify.spatial.rotation_of([w, x, y, z])
    assert position + turn @ [0, 1, 2] == pytest.approx([6, 6, 7])
    assert turn == pytest.approx(certify.spatial.rotation_of_rpy(0, 0, -np.pi / 2))


def test_a_quaternion_in_the_wrong_order_is_noticed():
    certify.rewrite(floating_walker(), "b.xml", kinds="frames")
    row, found = "0,0,1,0,0,0.7071,0.7071,0,0,0,0\n", certify.map("biped.xml", "b.xml")
    of_csv(row, found, columns="root_xyz,root_xyzw,joints")
    with pytest.raises(certify.CertifyError, match="as root_xyzw it is"):
        of_csv(row, found, columns="root_xyz,root_wxyz,joints")


def test_a_symmetry_mirrors_a_motion():
    mirror = certify.symmetries(floating_walker())[0]
    qpos = np.array([[1, 2, 3, 0.9, 0.1, 0.3, 0.3, 0.1, 0.2, 0.3, 0.4]])
    found = of_arrays({"qpos": qpos}, mirror, columns="root_xyz,root_wxyz,joints")
    wanted = [1, -2, 3, 0.9, -0.1, 0.3, -0.3, -0.3, 0.4, -0.1, 0.2]
    assert found["qpos"][0] == pytest.approx(wanted)


def test_a_certified_map_converts_as_it_maps():
    report = certify.rewrite(floating_walker(), "b.xml", seed=4)
    qpos = np.array([[1, 2, 3, 1, 0, 0, 0, 0.1, 0.2, 0.3, 0.4]])
    found = of_arrays({"qpos": qpos}, report, columns="root_xyz,root_wxyz,joints")["qpos"]
    assert np.abs(found) == pytest.approx(np.abs(report.map.positions(qpos)))


@pytest.mark.slow
@pytest.mark.parametrize("kinds", ["axis", "zero", "order", "names", "frames", None])
def test_the_g1_motion_keeps_every_link_in_place(shared, kinds):
    a, motion = (
        shared / "real_pairs/menagerie/unitree_g1/g1.xml",
        shared / "recordings/g1_motion/motion.csv",
    )
    certify.rewrite(a, "b.xml", **({"kinds": kinds} if kinds else {}))
    there, columns = certify.map(a, "b.xml"), "root_xyz,root_xyzw,joints"
    convert(motion, "b.csv", there, columns=columns)
    convert("b.csv", "back.csv", certify.map("b.xml", a), columns=columns)
    before, after, back = (np.loadtxt(x, delimiter=",") for x in (motion, "b.csv", "back.csv"))
    w_first = [0, 1, 2, 6, 3, 4, 5, *range(7, 36)]
    states = link_states(a, before[::10, w_first]), link_states("b.xml", after[::10, w_first])
    assert largest_gap(there, *states) < 1e-8
    assert back == pytest.approx(before, abs=1e-8)
