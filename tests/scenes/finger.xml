<mujoco model="a small finger at the end of a long arm, whose inertia rounding can swamp">
  <option timestep=".0005"/>
  <default><geom contype="0" conaffinity="0" type="capsule"/></default>
  <worldbody>
    <body><joint type="ball" damping="1"/><geom fromto="0 0 0 .8 0 0" size=".05"/>
    <body pos=".8 0 0"><joint axis="0 1 0" damping=".1"/><geom fromto="0 0 0 .5 0 0" size=".03"/>
    <body pos=".5 0 0"><joint axis="0 1 0" stiffness=".001"/><geom fromto="0 0 0 .02 0 0" size=".005"/>
    <body pos=".02 0 0"><joint axis="0 0 1" stiffness=".0005"/><geom fromto="0 0 0 .01 0 0" size=".004"/></body></body></body></body>
  </worldbody>
</mujoco>
