<!-- A small arm with a two-finger gripper. -->
<mujoco model="arm">
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint damping="0.4" armature="0.01"/>
    <geom type="capsule" size="0.025" rgba="0.8 0.6 0.3 1"/>
    <position kp="60" kv="2" forcerange="-20 20"/>
  </default>
  <worldbody>
    <light pos="0 0 2"/>
    <geom name="table" type="plane" size="1 1 0.1" rgba="0.8 0.8 0.8 1"/>
    <geom name="stand" type="box" size="0.08 0.05 0.02" pos="0.02 0 0.02"/>
    <body name="turret" pos="0 0 0.07">
      <joint name="pan" axis="0 0 1" range="-150 120"/>
      <geom name="turret" fromto="0 0 0 0.03 0 0.08"/>
      <body name="upper_arm" pos="0.03 0 0.08">
        <joint name="shoulder" axis="0 1 0" range="-60 110"/>
        <geom name="upper_arm" fromto="0 0 0 0 0.02 0.25"/>
        <body name="forearm" pos="0 0.02 0.25">
          <joint name="elbow" axis="0 1 0" range="-20 120"/>
          <geom name="forearm" fromto="0 0 0 0.22 0 0" size="0.02"/>
          <site name="wrist" pos="0.22 0 0"/>
          <body name="finger" pos="0.25 0.02 0">
            <joint name="finger" type="slide" axis="0 1 0" range="-0.01 0.03"/>
            <geom name="finger" type="box" size="0.03 0.005 0.012" pos="0.02 0 0"/>
          </body>
          <body name="thumb" pos="0.25 -0.02 0">
            <joint name="thumb" type="slide" axis="0 -1 0" range="-0.01 0.03"/>
            <geom name="thumb" type="box" size="0.025 0.005 0.015" pos="0.02 0 0"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <equality>
    <joint name="gripper" joint1="thumb" joint2="finger"/>
  </equality>
  <actuator>
    <position name="pan" joint="pan" ctrlrange="-2.6 2.1"/>
    <position name="shoulder" joint="shoulder" ctrlrange="-1 1.9"/>
    <motor name="elbow" joint="elbow" gear="8" ctrlrange="-1 1"/>
    <position name="grip" joint="finger" ctrlrange="-0.01 0.03"/>
  </actuator>
  <sensor>
    <jointpos name="elbow_angle" joint="elbow"/>
    <framepos name="wrist_position" objtype="site" objname="wrist"/>
    <gyro name="wrist_gyro" site="wrist"/>
  </sensor>
  <keyframe>
    <key name="ready" qpos="0.3 0.4 0.8 0.02 0.02" ctrl="0.3 0.4 0 0.02"/>
  </keyframe>
</mujoco>
