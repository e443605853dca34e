<mujoco model="joints: every type, several to a body, off-centre, with armature">
  <default><geom contype="0" conaffinity="0" type="capsule" size=".04 .12"/></default>
  <worldbody>
    <body pos=".3 -.2 1" euler="10 20 30">
      <freejoint/>
      <geom type="box" size=".1 .15 .05" pos=".03 0 .02"/>
      <site pos=".1 0 0" euler="0 40 0"/>
      <body pos=".2 0 0" euler="0 60 0">
        <joint type="ball" pos="0 .02 -.1" armature=".01"/>
        <geom/>
        <body pos="0 .1 .2">
          <geom euler="50 0 0"/>
          <body pos=".1 0 .1">
            <joint type="slide" axis="1 1 0" ref=".1"/>
            <joint axis="0 1 1" pos=".05 0 0" ref="20" armature=".02"/>
            <joint axis="1 0 0" pos="0 .03 0"/>
            <geom pos="0 0 .1"/>
          </body>
        </body>
      </body>
      <body pos="-.2 0 0">
        <joint type="slide" axis="0 0 1"/>
        <joint type="ball"/>
        <geom pos="-.1 0 0" euler="0 80 0"/>
      </body>
    </body>
    <body pos="1 0 1"><geom/><body pos="0 0 -.2"><joint axis="0 1 0"/><geom pos=".2 0 0"/></body></body>
  </worldbody>
</mujoco>
