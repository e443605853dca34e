<mujoco model="spatial tendons around spheres and cylinders">
  <option integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint damping=".3" armature=".02" stiffness="4"/>
    <tendon stiffness="30" damping="1"/>
  </default>
  <worldbody>
    <site name="roof" pos="-.2 .03 1.1"/>
    <body pos="0 0 1">
      <joint type="ball"/><geom type="capsule" size=".02" fromto="0 0 0 .4 0 0"/>
      <geom name="shoulder" size=".07" pos=".02 0 .01"/>
      <site name="over_shoulder" pos="0 .02 .2"/>
      <site name="upper" pos=".2 .02 .03"/><site name="upper_end" pos=".24 -.02 -.03"/>
      <geom name="elbow" type="cylinder" size=".05 .05" pos=".4 0 0" euler="85 5 0"/>
      <site name="over_elbow" pos=".42 0 .1"/><site name="under_elbow" pos=".4 0 -.1"/>
      <body pos=".4 0 0">
        <joint axis="0 1 0"/><joint type="slide" axis="1 0 0" stiffness="900"/>
        <geom type="capsule" size=".02" fromto="0 0 0 .3 0 0"/>
        <site name="lower" pos=".15 -.03 .02"/>
        <geom name="ring" size=".02" pos=".3 0 .06"/><site name="in_ring" pos=".3 0 .065"/>
        <geom name="tube" type="cylinder" size=".025 .03" pos=".3 0 -.04" euler="90 10 0"/>
        <site name="in_tube" pos=".3 0 -.04"/>
        <body pos=".3 0 0">
          <joint axis="0 1 0"/><joint axis="0 0 1"/><geom type="capsule" size=".02" fromto="0 0 0 .2 0 0"/>
          <site name="hand" pos=".15 .02 .01"/>
        </body>
      </body>
    </body>
    <body pos=".8 0 .6">
      <joint type="slide" axis="1 0 0"/><joint type="slide" axis="0 0 1"/>
      <geom size=".04"/><site name="weight" pos="0 .01 .04"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="extensor">
      <site site="roof"/><geom geom="shoulder" sidesite="over_shoulder"/><site site="upper"/>
      <geom geom="elbow" sidesite="over_elbow"/><site site="lower"/>
      <geom geom="ring" sidesite="in_ring"/><site site="hand"/>
    </spatial>
    <spatial name="flexor" frictionloss=".5">
      <site site="roof"/><geom geom="shoulder"/><site site="upper_end"/><site site="upper"/>
      <geom geom="elbow" sidesite="under_elbow"/><site site="lower"/>
      <geom geom="tube" sidesite="in_tube"/><site site="hand"/>
    </spatial>
    <spatial name="hoist" range="0 .85">
      <site site="upper_end"/><geom geom="elbow"/><site site="lower"/>
      <pulley divisor="2"/><site site="lower"/><site site="weight"/>
      <pulley divisor="1.5"/><site site="hand"/><site site="weight"/>
    </spatial>
  </tendon>
  <actuator>
    <motor tendon="extensor" gear="-10"/><position tendon="flexor" kp="3" kv="1"/>
  </actuator>
</mujoco>
