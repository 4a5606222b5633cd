<!-- The robot of gripper.urdf, with what only MJCF can say. -->
<mujoco>
  <compiler angle="radian" eulerseq="XYZ"/>
  <asset><mesh file="wedge.obj"/></asset>
  <worldbody>
    <geom type="plane" size="1 1 1"/>
    <body name="base" pos="0 0 1">
      <freejoint/>
      <inertial pos="0 0 0" mass="2" fullinertia="0.02 0.03 0.04 0.001 0 0"/>
      <geom type="box" size="0.1 0.05 0.03" pos="0.01 0 0" friction="0.7"/>
      <body name="palm" pos="0.05 0 0.1" euler="0.3 0 0">
        <joint name="wrist" axis="0 0 -1" range="-2 1" damping="0.1"/>
        <inertial pos="0.02 0.01 0" euler="0.4 0.2 0" mass="0.5" diaginertia="0.002 0.003 0.004"/>
        <geom type="mesh" mesh="wedge"/>
        <body name="finger" pos="0.1 0.03 0">
          <joint name="finger" type="slide" axis="0 1 0" range="0 0.04" actuatorfrcrange="-20 20"/>
          <inertial pos="0 0 0" mass="0.1" diaginertia="1e-5 2e-5 2.5e-5"/>
          <geom type="cylinder" size="0.005 0.02"/>
        </body>
        <body name="roller" pos="0.1 -0.03 0">
          <joint name="roller" axis="1 0 0"/>
          <inertial pos="0 0.004 0" mass="0.05" diaginertia="1e-5 1.2e-5 1.5e-5"/>
          <geom size="0.01"/>
        </body>
      </body>
    </body>
  </worldbody>
  <equality><joint joint1="roller" joint2="finger" polycoef="0.1 20 0 0 0"/></equality>
  <actuator><motor joint="wrist" gear="5" ctrlrange="-2 2"/></actuator>
  <sensor><jointpos joint="wrist"/></sensor>
</mujoco>
