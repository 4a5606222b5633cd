<!-- A planar arm with a forked hand, driven by torque. The suite `reach` uses it. -->
<mujoco model="reacher">
  <default>
    <joint axis="0 0 1" damping="0.05" armature="0.01"/>
    <geom type="capsule" size="0.015" contype="0" conaffinity="0"/>
    <motor gear="4" ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body name="arm">
      <joint name="shoulder" range="-100 120"/>
      <geom fromto="0 0 0 0.2 0 0"/>
      <body name="long_finger" pos="0.2 0.02 0">
        <joint name="long_finger" range="-40 110"/>
        <geom fromto="0 0 0 0.15 0 0"/>
      </body>
      <body name="short_finger" pos="0.2 -0.02 0">
        <joint name="short_finger" range="-100 30"/>
        <geom fromto="0 0 0 0.08 0 0"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor name="shoulder" joint="shoulder"/>
    <motor name="long_finger" joint="long_finger"/>
    <motor name="short_finger" joint="short_finger"/>
  </actuator>
</mujoco>
