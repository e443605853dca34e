<!-- A finger of four joints. It points along +x, and positive angles curl it towards -z. -->
<mujoco model="finger">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <joint axis="0 1 0" damping="0.04" armature="0.0004"/>
    <geom type="capsule" size="0.009" solref="0.01 1" rgba="0.85 0.85 0.88 1"/>
    <position kp="0.8" inheritrange="1" forcerange="-0.6 0.6"/>
  </default>

  <asset>
    <mesh name="tip" scale="0.001 0.001 0.001" vertex="
      0 7.9 3.3  0 3.3 7.9  0 -3.3 7.9  0 -7.9 3.3
      0 -7.9 -3.3  0 -3.3 -7.9  0 3.3 -7.9  0 7.9 -3.3
      19 8.3 2.7  19 3.4 6.5  19 -3.4 6.5  19 -8.3 2.7
      19 -8.3 -2.7  19 -3.4 -6.5  19 3.4 -6.5  19 8.3 -2.7
      28 4.2 1.1  28 1.7 2.8  28 -1.7 2.8  28 -4.2 1.1
      28 -4.2 -1.1  28 -1.7 -2.8  28 1.7 -2.8  28 4.2 -1.1"/>
  </asset>

  <worldbody>
    <body name="proximal" gravcomp="1">
      <joint name="spread" axis="0 0 1" range="-0.25 0.25"/>
      <joint name="knuckle" range="-0.3 1.3"/>
      <geom fromto="0 0 0 0.04 0 0"/>
      <body name="middle" pos="0.043 0 0" gravcomp="1">
        <joint name="middle" range="-0.1 1.5"/>
        <geom fromto="0 0 0 0.024 0 0"/>
        <body name="distal" pos="0.028 0 0" gravcomp="1">
          <joint name="distal" range="-0.1 1.2"/>
          <geom type="mesh" mesh="tip"/>
        </body>
      </body>
    </body>
  </worldbody>

  <actuator>
    <position name="spread" joint="spread"/>
    <position name="knuckle" joint="knuckle"/>
    <position name="middle" joint="middle"/>
    <position name="distal" joint="distal"/>
  </actuator>
</mujoco>
