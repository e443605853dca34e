<mujoco model="100 boxes, balls and capsules fall into a heap between four walls">
  <option timestep="0.004" integrator="implicitfast"/>
  <worldbody>
    <geom type="plane" size="1 1 .1"/>
    <replicate count="4" euler="0 0 90">
      <geom type="plane" size="1 1 .1" pos=".35 0 0" zaxis="-1 0 .2"/>
    </replicate>
    <replicate count="10" offset="0 0 .14" euler="0 0 47">
      <replicate count="2" euler="0 0 180">
        <body pos=".08 0 .08" euler="10 20 0"><freejoint/><geom type="box" size=".05 .04 .03"/></body>
        <body pos=".24 0 .08" euler="30 0 15"><freejoint/><geom type="box" size=".04 .04 .04"/></body>
        <body pos=".14 .16 .08"><freejoint/><geom size=".05"/></body>
        <body pos="0 .22 .08" euler="80 0 0"><freejoint/><geom type="capsule" size=".03 .05"/></body>
        <body pos="-.15 .16 .08" euler="0 5 40"><freejoint/><geom type="box" size=".06 .04 .02"/></body>
      </replicate>
    </replicate>
  </worldbody>
</mujoco>
