<!-- A robot in the style of UNIMAL. -->
<mujoco>
  <default>
    <joint damping="1" stiffness="1" armature="1"/>
    <geom type="capsule" size="0.05" friction="0.7 0.1 0.1"/>
    <motor ctrlrange="-1 1" gear="200"/>
  </default>
  <worldbody>
    <body name="torso/0" pos="0 0 0.5">
      <freejoint name="root"/>
      <geom type="sphere" size="0.1"/>
      <site name="root"/>
      <body name="limb/0" pos="0.1 0 -0.1">
        <joint name="limbx/0" axis="1 0 0" range="-30 60"/>
        <joint name="limby/0" axis="0 1 0" range="-60 30"/>
        <geom fromto="0 0 0 0 0 -0.3"/>
      </body>
      <body name="limb/1" pos="-0.1 0 0">
        <joint name="limby/1" axis="0 1 0" range="-90 0"/>
        <geom fromto="0 0 0 -0.25 0 0"/>
        <body name="limb/2" pos="-0.25 0 -0.05">
          <joint name="limbx/2" axis="1 0 0" range="0 45"/>
          <geom fromto="0 0 0 0 0 -0.35"/>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="limbx/0"/><motor joint="limby/0"/><motor joint="limby/1" gear="300"/><motor joint="limbx/2"/>
  </actuator>
  <sensor><gyro site="root"/></sensor>
</mujoco>
