<mujoco model="tumbling bodies under implicitfast: alone, off-centre, damped, and with a child">
  <option integrator="implicitfast" timestep=".005" gravity="0 0 0"/>
  <default><geom contype="0" conaffinity="0" type="box" size=".05 .12 .2"/></default>
  <worldbody>
    <body><freejoint/><geom/></body>
    <body pos="1 0 0"><joint type="free" damping=".01" armature=".002"/><geom pos=".1 -.05 .08" euler="20 30 10"/></body>
    <body pos="2 0 0"><freejoint/><geom/><body pos=".1 .1 0"><geom size=".02 .03 .1"/></body></body>
  </worldbody>
  <keyframe><key qvel="1 0 0 9 25 4  0 1 0 -12 20 7  0 0 1 6 14 3"/></keyframe>
</mujoco>
