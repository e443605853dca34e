<mujoco model="terrain">
  <!-- Every shape starts pressed into two height fields. The coarse one is rough and has a rim in
       reach; on the fine one a slab has more prisms under it than it may have contacts. -->
  <asset>
    <hfield name="rough" nrow="4" ncol="5" size="0.4 0.3 0.03 0.05"
            elevation="0 .6 .2 .9 .3  .8 .1 1 .4 .7  .3 .9 .5 0 .6  .7 .2 .8 .4 1"/>
    <hfield name="fine" nrow="31" ncol="31" size="0.3 0.3 0.1 0.05"/>
    <mesh name="wedge" vertex="-.05 -.04 0  .05 -.04 0  .05 .04 0  -.05 .04 0  0 -.04 .05  0 .04 .05"/>
  </asset>
  <worldbody>
    <geom type="hfield" hfield="rough"/>
    <geom type="hfield" hfield="fine" pos="1 0 0" euler="0 3 20"/>
    <geom type="plane" size="2 2 1" pos="0 0 -0.06"/>
    <body pos="-0.2 0 0.04">
      <freejoint/>
      <geom size="0.025" pos="0 0.1 0"/>
      <geom size="0.025" pos="0 -0.1 0"/>
      <geom type="capsule" size="0.025" fromto="-0.1 -0.1 0 -0.1 0.1 0"/>
      <geom type="capsule" size="0.025" fromto="0.1 -0.1 0 0.1 0.1 0"/>
      <geom type="ellipsoid" size="0.05 0.04 0.025"/>
    </body>
    <body pos="0.3 0.1 0.03">
      <freejoint/>
      <geom type="cylinder" size="0.05 0.02" pos="-0.15 0 0"/>
      <geom type="box" size="0.12 0.04 0.02" pos="0.03 0 0"/>
      <geom type="mesh" mesh="wedge" pos="0 -0.15 -0.02"/>
    </body>
    <body pos="1 0 0.019" euler="0 3 20">
      <freejoint/>
      <geom type="box" size="0.1 0.08 0.02"/>
    </body>
    <body pos="1 0 0.058" euler="0 3 50">
      <freejoint/>
      <geom type="box" size="0.04 0.04 0.02"/>
      <geom type="capsule" size="0.02" fromto="0.06 -0.05 0 0.06 0.05 0"/>
      <geom size="0.02" pos="-0.06 0 0"/>
    </body>
  </worldbody>
</mujoco>
