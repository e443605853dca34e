<mujoco model="passive forces: springs, dampers and gravity compensation">
  <default><geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos="0 .02 .1"/></default>
  <worldbody>
    <body pos="0 0 1" euler="0 20 0" gravcomp=".5">
      <joint type="free" stiffness="30 5 8" damping=".8"/>
      <geom/>
      <body pos=".2 0 0" gravcomp="1">
        <joint type="ball" stiffness="2 1 3" damping=".05 .01 .002"/>
        <geom/>
        <body pos="0 0 .25" gravcomp="1.3">
          <joint name="elbow" axis="0 1 0" stiffness="3 1 2" springref="25" damping=".3 .1 .01"
                 actuatorgravcomp="true" actuatorfrcrange="-.4 .4"/>
          <geom/>
          <body pos="0 0 .25">
            <joint type="slide" axis="1 0 1" stiffness="200" springref="-.05" damping="20"/>
            <geom/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator><motor joint="elbow" gear=".3"/></actuator>
</mujoco>
