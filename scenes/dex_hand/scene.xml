<!-- Two hands face each other over a hammer in a tray: 62 dofs and 56 controls. Springs tie each
     palm to a rest pose, and six controls for each hand move the springs' ends. -->
<mujoco model="dex_hand">
  <compiler angle="radian"/>
  <option timestep="0.002" integrator="implicitfast"/>

  <default>
    <geom solref="0.01 1"/>
    <default class="tray"><geom type="box" rgba="0.55 0.42 0.3 1"/></default>
    <default class="shift"><position kp="250" kv="20" ctrlrange="-0.025 0.025"/></default>
    <default class="turn"><position kp="3" kv="0.12" ctrlrange="-0.25 0.25"/></default>
  </default>

  <asset>
    <model name="hand" file="hand.xml"/>
    <mesh name="grip" scale="0.001 0.001 0.001" vertex="
      16.6 -130 5.7  6.9 -130 13.9  -6.9 -130 13.9  -16.6 -130 5.7
      -16.6 -130 -5.7  -6.9 -130 -13.9  6.9 -130 -13.9  16.6 -130 -5.7
      18.5 -70 6.1  7.7 -70 14.8  -7.7 -70 14.8  -18.5 -70 6.1
      -18.5 -70 -6.1  -7.7 -70 -14.8  7.7 -70 -14.8  18.5 -70 -6.1
      14.8 0 5.4  6.1 0 12.9  -6.1 0 12.9  -14.8 0 5.4
      -14.8 0 -5.4  -6.1 0 -12.9  6.1 0 -12.9  14.8 0 -5.4"/>
    <mesh name="neck" scale="0.001 0.001 0.001" vertex="
      14.8 0 5.4  6.1 0 12.9  -6.1 0 12.9  -14.8 0 5.4
      -14.8 0 -5.4  -6.1 0 -12.9  6.1 0 -12.9  14.8 0 -5.4
      10.2 125 3.8  4.2 125 9.2  -4.2 125 9.2  -10.2 125 3.8
      -10.2 125 -3.8  -4.2 125 -9.2  4.2 125 -9.2  10.2 125 -3.8"/>
    <mesh name="head" scale="0.001 0.001 0.001" vertex="
      -18 17.4 4.4  -18 12.7 12  -18 4.7 16.4  -18 -4.7 16.4
      -18 -12.7 12  -18 -17.4 4.4  -18 -17.4 -4.4  -18 -12.7 -12
      -18 -4.7 -16.4  -18 4.7 -16.4  -18 12.7 -12  -18 17.4 -4.4
      42 18.4 4.7  42 13.4 12.7  42 4.9 17.4  42 -4.9 17.4
      42 -13.4 12.7  42 -18.4 4.7  42 -18.4 -4.7  42 -13.4 -12.7
      42 -4.9 -17.4  42 4.9 -17.4  42 13.4 -12.7  42 18.4 -4.7
      50 13.5 3.4  50 9.9 9.2  50 3.6 12.6  50 -3.6 12.6
      50 -9.9 9.2  50 -13.5 3.4  50 -13.5 -3.4  50 -9.9 -9.2
      50 -3.6 -12.6  50 3.6 -12.6  50 9.9 -9.2  50 13.5 -3.4"/>
    <mesh name="peen" scale="0.001 0.001 0.001" vertex="
      -18 15.6 14.1  -18 -15.6 14.1  -18 -15.6 -14.1  -18 15.6 -14.1
      -58 2.8 12.7  -58 -2.8 12.7  -58 -2.8 -12.7  -58 2.8 -12.7"/>
  </asset>

  <worldbody>
    <light pos="0 0 1.5" dir="0 0 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" pos="0 0 -0.02" rgba="0.8 0.8 0.78 1"/>
    <geom name="tray" class="tray" pos="0 0 -0.01" size="0.1 0.2 0.01"/>
    <geom class="tray" pos="-0.09 0 0.015" size="0.01 0.2 0.015"/>
    <geom class="tray" pos="0.09 0 0.015" size="0.01 0.2 0.015"/>
    <geom class="tray" pos="0 -0.19 0.015" size="0.08 0.01 0.015"/>
    <geom class="tray" pos="0 0.19 0.015" size="0.08 0.01 0.015"/>

    <body name="hammer" pos="0 0 0.018">
      <freejoint name="hammer"/>
      <geom name="grip" type="mesh" mesh="grip" density="700" rgba="0.75 0.25 0.15 1"/>
      <geom name="neck" type="mesh" mesh="neck" density="700" rgba="0.75 0.6 0.35 1"/>
      <geom name="head" type="mesh" mesh="head" pos="0 0.14 0" density="2700"/>
      <geom name="peen" type="mesh" mesh="peen" pos="0 0.14 0" density="2700"/>
    </body>

    <frame pos="-0.058 0.04 0.052">
      <site name="near_rest"/>
      <attach model="hand" body="palm" prefix="near_"/>
    </frame>
    <frame pos="0.058 -0.08 0.052" quat="0 0 0 1">
      <site name="far_rest"/>
      <attach model="hand" body="palm" prefix="far_"/>
    </frame>
  </worldbody>

  <actuator>
    <position name="near_x" class="shift" site="near_palm" refsite="near_rest" gear="1 0 0 0 0 0"/>
    <position name="near_y" class="shift" site="near_palm" refsite="near_rest" gear="0 1 0 0 0 0"/>
    <position name="near_z" class="shift" site="near_palm" refsite="near_rest" gear="0 0 1 0 0 0"/>
    <position name="near_roll" class="turn" site="near_palm" refsite="near_rest" gear="0 0 0 1 0 0"/>
    <position name="near_pitch" class="turn" site="near_palm" refsite="near_rest" gear="0 0 0 0 1 0"/>
    <position name="near_yaw" class="turn" site="near_palm" refsite="near_rest" gear="0 0 0 0 0 1"/>
    <position name="far_x" class="shift" site="far_palm" refsite="far_rest" gear="1 0 0 0 0 0"/>
    <position name="far_y" class="shift" site="far_palm" refsite="far_rest" gear="0 1 0 0 0 0"/>
    <position name="far_z" class="shift" site="far_palm" refsite="far_rest" gear="0 0 1 0 0 0"/>
    <position name="far_roll" class="turn" site="far_palm" refsite="far_rest" gear="0 0 0 1 0 0"/>
    <position name="far_pitch" class="turn" site="far_palm" refsite="far_rest" gear="0 0 0 0 1 0"/>
    <position name="far_yaw" class="turn" site="far_palm" refsite="far_rest" gear="0 0 0 0 0 1"/>
  </actuator>

  <!-- The controls start at a grasp, which random controls then centre on. -->
  <keyframe>
    <key name="grasp" ctrl="
      0 0 -0.008 0 0 0  0 0 -0.008 0 0 0
      0.2 -0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5
      0.2 -0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5  0 0.4 0.7 0.5"/>
  </keyframe>
</mujoco>
