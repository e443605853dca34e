<mujoco model="joint limits and friction loss">
  <default><geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos=".1 .02 -.1"/></default>
  <worldbody>
    <body pos="0 0 1">
      <joint name="a" axis="0 1 0" range="-10 15" margin=".02" frictionloss=".4"/><geom/>
      <body pos="0 0 -.25">
        <joint type="ball" range="0 20" frictionloss=".05" solreflimit=".01 .8"/><geom/>
        <body pos="0 0 -.25">
          <joint name="b" type="slide" axis="0 1 1" range="-.02 .03" solimplimit=".6 .99 .02 .4 2.5"
                 frictionloss="2" solreffriction=".03 1" solimpfriction=".8 .9 .001"/>
          <geom/>
          <body pos="0 0 -.25">
            <joint axis="1 0 0" range="-1 1" margin=".05" solreflimit="-2000 -60"/><geom/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="a" gear="15"/><motor joint="b" gear="30"/></actuator>
</mujoco>
