<mujoco model="actuators on joints, with their clamps">
  <option integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos="0 .02 -.1"/>
    <joint damping=".2" armature=".01"/>
  </default>
  <worldbody>
    <body pos="0 0 1">
      <joint name="a" axis="0 1 0"/><geom/>
      <body pos="0 0 -.25">
        <joint name="b" axis="1 0 0" actuatorfrcrange="-3 2"/><geom/>
        <body pos="0 0 -.25">
          <joint name="c" type="slide" axis="0 1 0"/><geom/>
          <body pos="0 0 -.25"><joint name="ball" type="ball"/><geom/></body>
        </body>
      </body>
    </body>
    <body pos="1 0 1"><joint name="free" type="free"/><geom/><body pos=".1 0 0"><geom/></body></body>
  </worldbody>
  <actuator>
    <motor joint="a" gear="4" ctrlrange="-1 .5"/>
    <position joint="a" kp="20" kv="3" forcerange="-15 15"/>
    <velocity joint="b" kv="4" gear="1.5" group="2"/>
    <general joint="b" gaintype="affine" gainprm="2 .5 -.3" biastype="affine" biasprm=".2 -3 -.4" ctrlrange="0 1"/>
    <position joint="c" kp="300" kv="30" ctrlrange="-.1 .1"/>
    <position joint="ball" gear="1 .5 0" kp="2" kv=".2"/>
    <position joint="ball" gear="0 0 .3" kp="3" kv=".1"/>
    <motor jointinparent="ball" gear=".1 .2 .3"/>
    <velocity joint="free" gear="1 2 3 .1 .2 .05" kv="1"/>
    <motor jointinparent="free" gear="0 0 5 .1 0 .1"/>
  </actuator>
</mujoco>
