<!-- A robot that uses every feature that is compared. -->
<mujoco>
  <option magnetic="0.1 -0.4 0.2"/>
  <default>
    <joint damping="0.2" armature="0.02"/>
    <default class="limb"><geom type="capsule" size="0.02" fromto="0 0 0 0.15 0.02 0"/></default>
  </default>
  <asset>
    <mesh name="wedge" file="wedge.obj"/>
    <hfield name="hill" nrow="2" ncol="2" size="0.3 0.3 0.1 0.1" elevation="0 1 0.5 0.2"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 1"/>
    <geom name="hill" type="hfield" hfield="hill" pos="3 0 0"/>
    <site name="hook" pos="0.1 0.2 1"/>
    <camera pos="0 -2 1"/>
    <body name="marker" mocap="true" pos="1 1 0.2"><geom name="marker" size="0.05"/></body>
    <body name="trunk" pos="0 0 0.5" gravcomp="0.3">
      <freejoint name="root"/>
      <inertial pos="0.01 0.02 0" quat="1 0.2 0.1 0" mass="2" diaginertia="0.02 0.03 0.04"/>
      <geom name="trunk" type="box" size="0.1 0.07 0.05" margin="0.001"/>
      <site name="imu" pos="0.02 0 0.05" euler="0 10 30"/>
      <frame pos="0.1 0 0" euler="0 0 20" childclass="limb">
        <body name="arm" pos="0.03 0 0">
          <joint name="yaw" axis="0 0 1" range="-40 60" stiffness="2 0.3 0.1" springref="10" frictionloss="0.05"/>
          <joint name="pitch" axis="0 1 0" pos="0.01 0 0" range="-30 70" ref="5" actuatorfrcrange="-2 3"/>
          <geom name="arm"/>
          <site name="elbow" pos="0.1 0 0.03"/>
          <body name="hand" pos="0.18 0.02 0">
            <joint name="reach" type="slide" axis="1 0 0" range="-0.02 0.05"/>
            <geom name="hand"/>
            <site name="tip" type="box" size="0.03 0.02 0.01" pos="0.15 0.02 0"/>
          </body>
        </body>
      </frame>
      <body name="tail" pos="-0.14 0 0">
        <joint name="tail" type="ball" range="0 40" stiffness="0.5"/>
        <geom name="tail" type="mesh" mesh="wedge" pos="-0.1 0 0"/>
        <site name="tail" pos="-0.05 0.01 0"/>
      </body>
      <body name="wheel" pos="0 0.12 0">
        <joint name="wheel" axis="0 1 0"/>
        <geom name="wheel" type="cylinder" size="0.06 0.01" zaxis="0 1 0"/>
      </body>
      <body name="fin" pos="0 -0.12 0">
        <joint name="fin" axis="1 0 0" range="-20 45"/>
        <geom name="fin" type="ellipsoid" size="0.05 0.03 0.01" pos="0.01 -0.02 0"/>
      </body>
    </body>
    <body name="crate" pos="0.5 0.5 0.1">
      <freejoint name="crate"/>
      <geom name="crate" type="box" size="0.05 0.06 0.08"/>
      <site name="crate" pos="0.01 0.02 0.08"/>
    </body>
  </worldbody>
  <contact>
    <exclude body1="hand" body2="fin"/>
    <pair name="scrape" geom1="tail" geom2="floor" friction="0.5 0.5 0.01 0.001 0.001"/>
  </contact>
  <tendon>
    <fixed name="cable" range="-1 1.5" stiffness="1" damping="0.1" frictionloss="0.01" actuatorfrcrange="-4 5">
      <joint joint="yaw" coef="1"/>
      <joint joint="fin" coef="-0.5"/>
    </fixed>
    <spatial name="rope" range="0 0.9" stiffness="3">
      <site site="hook"/><site site="elbow"/><site site="tip"/>
    </spatial>
  </tendon>
  <equality>
    <joint name="gears" joint1="wheel" joint2="pitch" polycoef="0.1 2 0.3 0 0"/>
    <connect name="link" body1="tail" body2="crate" anchor="-0.1 0 0"/>
    <weld name="grip" body1="hand" body2="crate" solref="0.2 1"/>
  </equality>
  <actuator>
    <position name="yaw" joint="yaw" kp="8" kv="0.3" ctrlrange="-0.5 0.9" forcerange="-3 4"/>
    <intvelocity name="pitch" joint="pitch" kp="5" actrange="-0.4 1" ctrlrange="-1 2"/>
    <general name="reach" joint="reach" gear="-2" dyntype="filter" dynprm="0.05" gaintype="affine" gainprm="3 0.5 0.1" biastype="affine" biasprm="0.1 -2 -0.2"/>
    <motor name="cable" tendon="cable" ctrlrange="0 1"/>
    <motor name="thrust" site="imu" gear="0 0.1 1 0 0 0.2"/>
    <motor name="wag" joint="tail" gear="0.1 0.5 0"/>
    <general name="crank" cranksite="elbow" slidersite="imu" cranklength="0.4"/>
    <muscle name="muscle" joint="fin" lengthrange="-0.35 0.78" force="5"/>
    <adhesion name="sticky" body="hand" ctrlrange="0 1" gain="2"/>
  </actuator>
  <sensor>
    <jointpos name="angle" joint="pitch"/>
    <tendonpos name="length" tendon="cable"/>
    <actuatorfrc name="force" actuator="yaw"/>
    <ballquat name="tail" joint="tail"/>
    <gyro name="gyro" site="imu" cutoff="30"/>
    <accelerometer name="accelerometer" site="imu"/>
    <magnetometer name="compass" site="imu"/>
    <touch name="touch" site="tip"/>
    <force name="wrist" site="tip"/>
    <framepos name="place" objtype="site" objname="tip"/>
    <framequat name="attitude" objtype="site" objname="crate"/>
    <frameyaxis name="side" objtype="site" objname="tail" reftype="site" refname="imu"/>
    <subtreecom name="centre" body="arm"/>
  </sensor>
  <keyframe><key name="rest" ctrl="0.2 0 0 0.5 0 0 0 0 0"/></keyframe>
</mujoco>
