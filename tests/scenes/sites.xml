<mujoco model="site transmissions, with and without a reference site">
  <option integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos="0 .02 -.1"/>
    <joint damping=".2" armature=".01"/>
  </default>
  <worldbody>
    <site name="mark" pos=".1 0 .8" euler="20 0 40"/>
    <body pos="0 0 1">
      <joint type="ball"/><geom/>
      <body pos="0 .1 -.25">
        <joint axis="1 0 0"/><joint axis="0 1 0"/><geom/>
        <site name="left" pos="0 .05 -.2" euler="0 30 10"/>
      </body>
      <body pos="0 -.1 -.25">
        <joint type="ball"/><geom/>
        <site name="right" pos=".03 0 -.2" euler="15 0 0"/>
      </body>
    </body>
    <body pos=".3 0 1"><freejoint/><geom/><site name="loose" pos=".02 0 -.05" euler="0 10 20"/></body>
    <body pos="-.3 0 1"><freejoint/><geom pos="0 0 0"/><site name="simple" pos=".05 0 0"/></body>
  </worldbody>
  <actuator>
    <motor site="left" gear="1 0 2 0 .2 0"/>
    <position site="left" refsite="right" gear="1 1 0 0 0 0" kp="20" kv="2"/>
    <position site="right" refsite="left" gear="0 0 0 1 0 .5" kp="1" kv=".1"/>
    <position site="loose" refsite="mark" gear="0 0 1 0 0 0" kp="100" kv="10"/>
    <position site="loose" refsite="mark" gear="0 0 0 0 1 0" kp=".3" kv=".05"/>
    <position site="loose" refsite="left" gear="1 0 0 .1 0 0" kp="10" kv="2"/>
    <velocity site="simple" gear="0 1 1 .02 0 0" kv="20"/>
  </actuator>
</mujoco>
