<mujoco model="fixed tendons">
  <option integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos=".1 .02 -.1"/>
    <joint damping=".05" armature=".01"/>
  </default>
  <worldbody>
    <body pos="0 0 1">
      <joint name="a" axis="0 1 0" ref="10"/><geom/>
      <body pos="0 .1 -.25">
        <joint name="b" axis="1 0 0"/><joint name="c" type="slide" axis="1 0 1" stiffness="200"/><geom/>
      </body>
      <body pos="0 -.1 -.25"><joint name="d" axis="1 1 0"/><geom/></body>
    </body>
    <body pos="1 0 1"><joint name="e" axis="0 1 0"/><geom/></body>
    <body pos="2 0 1"><joint name="f" axis="0 1 0"/><geom/></body>
    <body pos="3 0 1"><joint name="g" axis="0 1 0"/><geom/></body>
  </worldbody>
  <tendon>
    <fixed name="sprung" stiffness="20 30 400" springlength="-.02 .05" damping="1 .5 .2">
      <joint joint="b" coef=".3"/><joint joint="a" coef="-.2"/><joint joint="d" coef=".4"/>
    </fixed>
    <fixed name="limited" range="-.02 .06" margin=".005" solreflimit=".03 .8" frictionloss=".6"
           solreffriction=".04 1" solimpfriction=".8 .9 .001">
      <joint joint="a" coef=".2"/><joint joint="c" coef="1"/><joint joint="e" coef="-.3"/>
    </fixed>
    <fixed name="narrow" range="-.01 .01" margin=".05" solimplimit=".5 .9 .1">
      <joint joint="f" coef=".5"/><joint joint="d" coef=".1"/>
    </fixed>
    <fixed name="held"><joint joint="g" coef="2"/></fixed>
    <fixed name="follower"><joint joint="b" coef=".5"/><joint joint="e" coef=".2"/></fixed>
  </tendon>
  <equality>
    <tendon tendon1="follower" tendon2="limited" polycoef=".01 .7 2 3 4"/>
    <tendon tendon1="held" polycoef=".1 0 0 0 0" solref=".1 1"/>
  </equality>
  <actuator>
    <motor tendon="limited" gear="15"/>
    <position tendon="sprung" gear="2" kp="3" kv=".4"/>
  </actuator>
</mujoco>
