<?xml version="1.0"?>
<robot name="gripper">
  <link name="base">
    <inertial><mass value="2"/><inertia ixx="0.02" iyy="0.03" izz="0.04" ixy="0.001" ixz="0" iyz="0"/></inertial>
    <collision><origin xyz="0.01 0 0"/><geometry><box size="0.2 0.1 0.06"/></geometry></collision>
  </link>
  <joint name="wrist" type="revolute">
    <origin xyz="0.05 0 0.1" rpy="0.3 0 0"/><parent link="base"/><child link="palm"/>
    <axis xyz="0 0 1"/><limit lower="-1" upper="2" effort="10" velocity="3"/><dynamics damping="0.1"/>
  </joint>
  <link name="palm">
    <inertial><origin xyz="0.02 0.01 0" rpy="0.4 0.2 0"/><mass value="0.5"/><inertia ixx="0.002" iyy="0.003" izz="0.004" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="wedge.obj"/></geometry></collision>
    <visual><geometry><mesh filename="package://nowhere/palm.dae"/></geometry></visual>
  </link>
  <joint name="mount" type="fixed"><origin xyz="0.1 0 0"/><parent link="palm"/><child link="bracket"/></joint>
  <link name="bracket"/>
  <joint name="finger" type="prismatic">
    <origin xyz="0 0.03 0"/><parent link="bracket"/><child link="finger"/>
    <axis xyz="0 1 0"/><limit lower="0" upper="0.04" effort="20" velocity="0.2"/>
  </joint>
  <link name="finger">
    <inertial><mass value="0.1"/><inertia ixx="1e-5" iyy="2e-5" izz="2.5e-5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><cylinder radius="0.005" length="0.04"/></geometry></collision>
  </link>
  <joint name="roller" type="continuous">
    <origin xyz="0 -0.03 0"/><parent link="bracket"/><child link="roller"/>
    <axis xyz="1 0 0"/><mimic joint="finger" multiplier="20" offset="0.1"/>
  </joint>
  <link name="roller">
    <inertial><origin xyz="0 0.004 0"/><mass value="0.05"/><inertia ixx="1e-5" iyy="1.2e-5" izz="1.5e-5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><sphere radius="0.01"/></geometry></collision>
  </link>
</robot>
