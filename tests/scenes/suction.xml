<mujoco model="adhesion actuators, in contact and across a gap">
  <option integrator="implicitfast"/>
  <worldbody>
    <geom type="plane" size="2 2 .1"/>
    <body name="pad" pos="0 0 .05" euler="0 90 0">
      <freejoint/><geom type="capsule" size=".05 .1" gap=".1"/>
    </body>
    <body pos="0 0 .6">
      <joint axis="0 1 0" damping=".5" stiffness="5"/><geom size=".04"/>
      <body name="cup" pos="0 0 -.4">
        <joint type="slide" axis="0 0 1" damping="10" stiffness="300" actuatorfrcrange="-2 2"/>
        <geom size=".05" gap=".2"/>
      </body>
    </body>
    <body name="ball" pos=".2 .1 .06"><freejoint/><geom size=".06" condim="1"/></body>
  </worldbody>
  <actuator>
    <adhesion body="pad" gain="20" ctrlrange="0 1"/>
    <adhesion body="cup" gain="10" ctrlrange="0 1" forcerange="0 8"/>
    <general body="ball" dyntype="filter" dynprm=".02" gainprm="3" biastype="affine" biasprm="0 0 -20" gear="2"/>
  </actuator>
</mujoco>
