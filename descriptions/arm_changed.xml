<!-- The arm of arm.xml as another team might write it: radians, other names, axes, zeros and order.
     One mistake has crept in: the axis of q3 is reversed, and its range is not. -->
<mujoco model="manipulator">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>
  <default>
    <joint damping="0.4" armature="0.01"/>
    <geom rgba="0.8 0.6 0.3 1"/>
  </default>
  <worldbody>
    <light pos="0 0 2"/>
    <geom type="box" size="0.05 0.08 0.02" pos="0 0.02 0.02"/>
    <geom type="plane" size="1 1 0.1" rgba="0.8 0.8 0.8 1"/>
    <body name="link1" pos="0 0 0.07">
      <joint name="q1" axis="0 0 -1" range="-2.0944 2.61799"/>
      <geom type="capsule" size="0.025" fromto="0 0 0 0 0.03 0.08"/>
      <body name="link2" pos="0 0.03 0.15">
        <joint name="q2" pos="0 0 -0.07" axis="-1 0 0" range="-1.0472 1.91986"/>
        <geom type="capsule" size="0.025" fromto="-0.02 0 0.18 0 0 -0.07"/>
        <body name="link3" pos="-0.02 0 0.18">
          <joint name="q3" axis="1 0 0" range="-1.91986 0.523599"/>
          <geom type="capsule" size="0.02" fromto="0 0 0 0 0 -0.22"/>
          <site name="tool" pos="0 0 -0.22" xyaxes="0 0 -1 -1 0 0"/>
          <body name="link5" pos="0.02 0 -0.27">
            <joint name="q5" type="slide" axis="1 0 0" range="-0.01 0.03"/>
            <geom type="box" size="0.005 0.015 0.025"/>
          </body>
          <body name="link4" pos="-0.02 0 -0.27">
            <joint name="q4" type="slide" axis="1 0 0" range="-0.03 0.01"/>
            <geom type="box" size="0.005 0.012 0.03"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <equality>
    <joint joint1="q5" joint2="q4" polycoef="0 -1 0 0 0"/>
  </equality>
  <actuator>
    <position name="m4" joint="q4" kp="60" kv="2" forcerange="-20 20" ctrlrange="-0.03 0.01"/>
    <motor name="m3" joint="q3" gear="8" forcerange="-20 20" ctrlrange="-1 1"/>
    <position name="m2" joint="q2" kp="60" kv="2" forcerange="-20 20" ctrlrange="-1 1.9"/>
    <position name="m1" joint="q1" kp="60" kv="2" forcerange="-20 20" ctrlrange="-2.1 2.6"/>
  </actuator>
  <sensor>
    <gyro name="s1" site="tool"/>
    <framepos name="s2" objtype="site" objname="tool"/>
    <jointpos name="s3" joint="q3"/>
  </sensor>
  <keyframe>
    <key name="ready" qpos="-0.3 0.4 -0.770796 0.02 -0.02" ctrl="-0.02 0 0.4 -0.3"/>
  </keyframe>
</mujoco>
