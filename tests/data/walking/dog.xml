<!-- A small quadruped with Unitree's joint names. It has motors, and no floor. -->
<mujoco>
  <compiler angle="radian"/>
  <option timestep="0.004"/>
  <default>
    <joint axis="0 1 0" armature="0.01" damping="0.1"/>
    <geom type="capsule" size="0.012" contype="1" conaffinity="0"/>
    <motor ctrlrange="-25 25"/>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.4">
      <freejoint/>
      <geom type="box" size="0.2 0.06 0.04" pos="0.01 0 0.01" mass="4"/>
      <site name="imu" pos="0.05 0 0.03"/>
      <body name="FR_hip" pos="0.18 -0.07 0">
        <joint name="FR_hip_joint" axis="1 0 0" range="-0.8 0.8"/>
        <geom type="sphere" size="0.03" mass="0.4"/>
        <body name="FR_thigh" pos="0 -0.06 0">
          <joint name="FR_thigh_joint" range="-1 2.5"/>
          <geom fromto="0 0 0 0 0 -0.18" mass="0.6"/>
          <body name="FR_calf" pos="0 0 -0.18">
            <joint name="FR_calf_joint" range="-2.6 -0.6"/>
            <geom fromto="0 0 0 0 0 -0.17" mass="0.2"/>
            <geom type="sphere" size="0.025" pos="0 0 -0.18" mass="0.05"/>
          </body>
        </body>
      </body>
      <body name="FL_hip" pos="0.18 0.07 0">
        <joint name="FL_hip_joint" axis="1 0 0" range="-0.8 0.8"/>
        <geom type="sphere" size="0.03" mass="0.4"/>
        <body name="FL_thigh" pos="0 0.06 0">
          <joint name="FL_thigh_joint" range="-1 2.5"/>
          <geom fromto="0 0 0 0 0 -0.18" mass="0.6"/>
          <body name="FL_calf" pos="0 0 -0.18">
            <joint name="FL_calf_joint" range="-2.6 -0.6"/>
            <geom fromto="0 0 0 0 0 -0.17" mass="0.2"/>
            <geom type="sphere" size="0.025" pos="0 0 -0.18" mass="0.05"/>
          </body>
        </body>
      </body>
      <body name="RR_hip" pos="-0.18 -0.07 0">
        <joint name="RR_hip_joint" axis="1 0 0" range="-0.8 0.8"/>
        <geom type="sphere" size="0.03" mass="0.4"/>
        <body name="RR_thigh" pos="0 -0.06 0">
          <joint name="RR_thigh_joint" range="-1 2.5"/>
          <geom fromto="0 0 0 0 0 -0.18" mass="0.6"/>
          <body name="RR_calf" pos="0 0 -0.18">
            <joint name="RR_calf_joint" range="-2.6 -0.6"/>
            <geom fromto="0 0 0 0 0 -0.17" mass="0.2"/>
            <geom type="sphere" size="0.025" pos="0 0 -0.18" mass="0.05"/>
          </body>
        </body>
      </body>
      <body name="RL_hip" pos="-0.18 0.07 0">
        <joint name="RL_hip_joint" axis="1 0 0" range="-0.8 0.8"/>
        <geom type="sphere" size="0.03" mass="0.4"/>
        <body name="RL_thigh" pos="0 0.06 0">
          <joint name="RL_thigh_joint" range="-1 2.5"/>
          <geom fromto="0 0 0 0 0 -0.18" mass="0.6"/>
          <body name="RL_calf" pos="0 0 -0.18">
            <joint name="RL_calf_joint" range="-2.6 -0.6"/>
            <geom fromto="0 0 0 0 0 -0.17" mass="0.2"/>
            <geom type="sphere" size="0.025" pos="0 0 -0.18" mass="0.05"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="FR_hip" joint="FR_hip_joint"/>
    <motor name="FR_thigh" joint="FR_thigh_joint"/>
    <motor name="FR_calf" joint="FR_calf_joint"/>
    <motor name="FL_hip" joint="FL_hip_joint"/>
    <motor name="FL_thigh" joint="FL_thigh_joint"/>
    <motor name="FL_calf" joint="FL_calf_joint"/>
    <motor name="RR_hip" joint="RR_hip_joint"/>
    <motor name="RR_thigh" joint="RR_thigh_joint"/>
    <motor name="RR_calf" joint="RR_calf_joint"/>
    <motor name="RL_hip" joint="RL_hip_joint"/>
    <motor name="RL_thigh" joint="RL_thigh_joint"/>
    <motor name="RL_calf" joint="RL_calf_joint"/>
  </actuator>
  <keyframe>
    <key name="home" qpos="0 0 0.28 1 0 0 0 0 0.8 -1.5 0 0.8 -1.5 0 0.8 -1.5 0 0.8 -1.5"/>
  </keyframe>
</mujoco>
