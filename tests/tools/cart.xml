<!-- A cart that can rise and fall, with a pole: small enough to write its fields by hand. -->
<mujoco>
  <option timestep="0.004"/>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <body mocap="true" pos="0 2 1"><geom size="0.1"/></body>
    <body pos="0 0 0.1">
      <joint name="along" type="slide" axis="1 0 0" damping="1"/>
      <joint name="up" type="slide" axis="0 0 1"/>
      <geom size="0.1"/>
      <body>
        <joint name="pole" axis="0 1 0" range="-60 60" damping="0.05"/>
        <geom type="capsule" fromto="0 0 0 0 0 0.5" size="0.02"/>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="along" gear="30" ctrlrange="-2 2"/>
    <motor joint="pole"/>
  </actuator>
  <keyframe><key qpos="0.5 0.02 0.1" ctrl="0.5 0.25"/></keyframe>
</mujoco>
