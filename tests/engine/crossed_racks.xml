<mujoco>
  <!-- 34 bars lie across 34 others, in 4,624 contacts. The lower bars rise along the rack, so that
       the depths differ, and every upper bar meets the same ones. -->
  <worldbody>
    <replicate count="34" offset=".03 0 .00002">
      <geom type="box" size=".01 .6 .01" pos="-.5 0 -.01"/>
    </replicate>
    <body pos="0 0 .009">
      <freejoint/>
      <replicate count="34" offset="0 .03 0">
        <geom type="box" size=".6 .01 .01" pos="0 -.5 0"/>
      </replicate>
    </body>
  </worldbody>
</mujoco>
