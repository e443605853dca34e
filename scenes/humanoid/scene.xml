<!-- A humanoid of 1.73 m and 61 kg, with 27 dofs and 21 motors. It faces +x, and +y is its left.
     A positive angle bends a limb or moves it outwards, on both sides. -->
<mujoco model="humanoid">
  <option timestep="0.005"/>

  <default>
    <!-- Limbs slide on each other without friction; the floor's condim gives them friction on it. -->
    <geom type="capsule" condim="1" friction="0.9" rgba="0.35 0.55 0.75 1"/>
    <motor ctrlrange="-1 1"/>
    <default class="waist"><joint damping="6" stiffness="25" armature="0.05"/></default>
    <default class="hip"><joint damping="4" stiffness="6" armature="0.05"/></default>
    <default class="knee"><joint damping="3" stiffness="2" armature="0.04"/></default>
    <default class="ankle"><joint damping="2.5" stiffness="8" armature="0.03"/></default>
    <default class="arm"><joint damping="1.2" stiffness="1" armature="0.02"/></default>
    <default class="foot"><geom size="0.025" mass="0.5"/></default>
  </default>

  <worldbody>
    <light pos="0 0 4" dir="0 0 -1" directional="true"/>
    <geom name="floor" type="plane" size="0 0 1" condim="3" rgba="0.8 0.8 0.78 1"/>
    <body name="pelvis" pos="0 0 0.935">
      <freejoint name="root"/>
      <camera name="side" mode="trackcom" pos="0 -3.5 0.3" xyaxes="1 0 0 0 0 1"/>
      <geom name="pelvis" fromto="0 -0.06 0 0 0.06 0" size="0.085" mass="8.5"/>
      <body name="abdomen" pos="0 0 0.1">
        <joint name="waist_yaw" class="waist" axis="0 0 1" range="-40 40"/>
        <joint name="waist_pitch" class="waist" axis="0 1 0" range="-25 60"/>
        <geom name="abdomen" fromto="0 -0.045 0.045 0 0.045 0.045" size="0.07" mass="6"/>
        <body name="chest" pos="0 0 0.14">
          <joint name="waist_roll" class="waist" pos="0 0 -0.04" axis="1 0 0" range="-30 30"/>
          <site name="imu" pos="0 0 0.12"/>
          <geom name="ribs" fromto="0 -0.05 0.065 0 0.05 0.065" size="0.085" mass="7"/>
          <geom name="shoulders" fromto="0 -0.095 0.2 0 0.095 0.2" size="0.07" mass="7"/>
          <geom name="head" type="sphere" pos="0.01 0 0.455" size="0.1" mass="4.5"/>
          <geom name="neck" fromto="0 0 0.27 0 0 0.36" size="0.04" mass="0.6" contype="0" conaffinity="0"/>
          <body name="upper_arm_left" pos="0 0.21 0.21">
            <joint name="shoulder_pitch_left" class="arm" axis="0 -1 0" range="-60 160"/>
            <joint name="shoulder_roll_left" class="arm" axis="1 0 0" range="-10 120"/>
            <geom name="upper_arm_left" fromto="0 0 0 0 0.015 -0.26" size="0.04" mass="1.8"/>
            <body name="forearm_left" pos="0 0.015 -0.29">
              <joint name="elbow_left" class="arm" axis="0 -1 0" range="-2 140"/>
              <geom name="forearm_left" fromto="0 0 -0.02 0 0 -0.23" size="0.032" mass="1.1"/>
              <geom name="hand_left" type="sphere" pos="0 0 -0.29" size="0.042" mass="0.4"/>
            </body>
          </body>
          <body name="upper_arm_right" pos="0 -0.21 0.21">
            <joint name="shoulder_pitch_right" class="arm" axis="0 -1 0" range="-60 160"/>
            <joint name="shoulder_roll_right" class="arm" axis="-1 0 0" range="-10 120"/>
            <geom name="upper_arm_right" fromto="0 0 0 0 -0.015 -0.26" size="0.04" mass="1.8"/>
            <body name="forearm_right" pos="0 -0.015 -0.29">
              <joint name="elbow_right" class="arm" axis="0 -1 0" range="-2 140"/>
              <geom name="forearm_right" fromto="0 0 -0.02 0 0 -0.23" size="0.032" mass="1.1"/>
              <geom name="hand_right" type="sphere" pos="0 0 -0.29" size="0.042" mass="0.4"/>
            </body>
          </body>
        </body>
      </body>
      <body name="thigh_left" pos="0 0.095 -0.05">
        <joint name="hip_pitch_left" class="hip" axis="0 -1 0" range="-30 115"/>
        <joint name="hip_roll_left" class="hip" axis="1 0 0" range="-15 40"/>
        <joint name="hip_yaw_left" class="hip" axis="0 0 1" range="-35 45"/>
        <geom name="thigh_left" fromto="0 0 -0.04 0 0 -0.37" size="0.062" mass="6.5"/>
        <body name="shin_left" pos="0 0 -0.41">
          <joint name="knee_left" class="knee" axis="0 1 0" range="-2 140"/>
          <geom name="shin_left" fromto="0 0 -0.03 0 0 -0.35" size="0.046" mass="3"/>
          <body name="foot_left" pos="0 0 -0.41">
            <joint name="ankle_pitch_left" class="ankle" axis="0 -1 0" range="-45 35"/>
            <joint name="ankle_roll_left" class="ankle" axis="1 0 0" range="-25 25"/>
            <geom name="foot_inner_left" class="foot" fromto="-0.05 -0.015 -0.035 0.15 -0.025 -0.035"/>
            <geom name="foot_outer_left" class="foot" fromto="-0.05 0.015 -0.035 0.13 0.035 -0.035"/>
          </body>
        </body>
      </body>
      <body name="thigh_right" pos="0 -0.095 -0.05">
        <joint name="hip_pitch_right" class="hip" axis="0 -1 0" range="-30 115"/>
        <joint name="hip_roll_right" class="hip" axis="-1 0 0" range="-15 40"/>
        <joint name="hip_yaw_right" class="hip" axis="0 0 -1" range="-35 45"/>
        <geom name="thigh_right" fromto="0 0 -0.04 0 0 -0.37" size="0.062" mass="6.5"/>
        <body name="shin_right" pos="0 0 -0.41">
          <joint name="knee_right" class="knee" axis="0 1 0" range="-2 140"/>
          <geom name="shin_right" fromto="0 0 -0.03 0 0 -0.35" size="0.046" mass="3"/>
          <body name="foot_right" pos="0 0 -0.41">
            <joint name="ankle_pitch_right" class="ankle" axis="0 -1 0" range="-45 35"/>
            <joint name="ankle_roll_right" class="ankle" axis="-1 0 0" range="-25 25"/>
            <geom name="foot_inner_right" class="foot" fromto="-0.05 0.015 -0.035 0.15 0.025 -0.035"/>
            <geom name="foot_outer_right" class="foot" fromto="-0.05 -0.015 -0.035 0.13 -0.035 -0.035"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <!-- The gear is the peak torque, in N m. -->
  <actuator>
    <motor name="waist_yaw" joint="waist_yaw" gear="50"/>
    <motor name="waist_pitch" joint="waist_pitch" gear="90"/>
    <motor name="waist_roll" joint="waist_roll" gear="70"/>
    <motor name="hip_pitch_left" joint="hip_pitch_left" gear="130"/>
    <motor name="hip_roll_left" joint="hip_roll_left" gear="70"/>
    <motor name="hip_yaw_left" joint="hip_yaw_left" gear="35"/>
    <motor name="knee_left" joint="knee_left" gear="110"/>
    <motor name="ankle_pitch_left" joint="ankle_pitch_left" gear="60"/>
    <motor name="ankle_roll_left" joint="ankle_roll_left" gear="20"/>
    <motor name="hip_pitch_right" joint="hip_pitch_right" gear="130"/>
    <motor name="hip_roll_right" joint="hip_roll_right" gear="70"/>
    <motor name="hip_yaw_right" joint="hip_yaw_right" gear="35"/>
    <motor name="knee_right" joint="knee_right" gear="110"/>
    <motor name="ankle_pitch_right" joint="ankle_pitch_right" gear="60"/>
    <motor name="ankle_roll_right" joint="ankle_roll_right" gear="20"/>
    <motor name="shoulder_pitch_left" joint="shoulder_pitch_left" gear="30"/>
    <motor name="shoulder_roll_left" joint="shoulder_roll_left" gear="30"/>
    <motor name="elbow_left" joint="elbow_left" gear="22"/>
    <motor name="shoulder_pitch_right" joint="shoulder_pitch_right" gear="30"/>
    <motor name="shoulder_roll_right" joint="shoulder_roll_right" gear="30"/>
    <motor name="elbow_right" joint="elbow_right" gear="22"/>
  </actuator>
</mujoco>
