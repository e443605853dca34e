<!-- A free-floating hand of 22 joints. The fingers point along +x, and the palm faces -z. -->
<mujoco model="hand">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <joint damping="0.08" armature="0.0008"/>
    <geom solref="0.01 1" rgba="0.3 0.32 0.36 1"/>
    <position kp="1.5" inheritrange="1" forcerange="-1 1"/>
  </default>

  <asset>
    <model name="finger" file="finger.xml"/>
    <mesh name="palm" scale="0.001 0.001 0.001" vertex="
      -45 22.2 5  -45 9.2 12  -45 -9.2 12  -45 -22.2 5
      -45 -22.2 -5  -45 -9.2 -12  -45 9.2 -12  -45 22.2 -5
      -10 32.3 5.7  -10 13.4 13.9  -10 -13.4 13.9  -10 -32.3 5.7
      -10 -32.3 -5.7  -10 -13.4 -13.9  -10 13.4 -13.9  -10 32.3 -5.7
      34 32.3 3.8  34 13.4 9.2  34 -13.4 9.2  34 -32.3 3.8
      34 -32.3 -3.8  34 -13.4 -9.2  34 13.4 -9.2  34 32.3 -3.8"/>
  </asset>

  <worldbody>
    <body name="palm" gravcomp="1">
      <freejoint name="root"/>
      <site name="palm"/>
      <geom name="palm" type="mesh" mesh="palm" mass="0.4"/>
      <frame pos="0.044 0.023 0"><attach model="finger" body="proximal" prefix="index_"/></frame>
      <frame pos="0.047 0 0"><attach model="finger" body="proximal" prefix="long_"/></frame>
      <frame pos="0.044 -0.023 0"><attach model="finger" body="proximal" prefix="ring_"/></frame>
      <!-- The little finger and the thumb each turn on one more joint, to oppose each other. -->
      <body name="arch" pos="-0.02 -0.036 0" gravcomp="1">
        <joint name="arch" axis="1 0 0" range="-0.1 0.6"/>
        <geom type="capsule" fromto="0 -0.006 0 0.04 -0.01 0" size="0.009"/>
        <frame pos="0.056 -0.01 0"><attach model="finger" body="proximal" prefix="little_"/></frame>
      </body>
      <body name="thumb_base" pos="-0.025 0.032 -0.004" euler="0 0 0.8" gravcomp="1">
        <joint name="thumb_roll" axis="1 0 0" range="-1.2 0.2"/>
        <geom type="sphere" size="0.013"/>
        <frame pos="0.014 0 0"><attach model="finger" body="proximal" prefix="thumb_"/></frame>
      </body>
    </body>
  </worldbody>

  <contact>
    <exclude body1="palm" body2="thumb_proximal"/>
    <exclude body1="palm" body2="little_proximal"/>
  </contact>

  <actuator>
    <position name="arch" joint="arch"/>
    <position name="thumb_roll" joint="thumb_roll"/>
  </actuator>
</mujoco>
