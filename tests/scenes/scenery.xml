<mujoco model="scenery">
  <!-- Every shape starts pressed into static geoms of every shape, which are enough for a BVH. They
       lie before and after the moving ones, and every filter takes some pair away. -->
  <asset>
    <hfield name="rough" nrow="3" ncol="3" size="0.15 0.15 0.02 0.05"
            elevation="0 .6 .2  .8 .1 1  .3 .9 .5"/>
    <mesh name="wedge" vertex="-.05 -.04 0  .05 -.04 0  .05 .04 0  -.05 .04 0  0 -.04 .05  0 .04 .05"/>
  </asset>
  <worldbody>
    <geom type="plane" size="2 2 1" pos="0 0 -0.03"/>
    <site name="anchor" pos="0.6 0.2 0.25"/>
    <body name="ground" pos="0.01 0 0">
      <body euler="0 1 10">
        <replicate count="4" offset="0.24 0 0">
          <replicate count="3" offset="0 0.16 0">
            <geom type="box" size="0.04 0.04 0.02" pos="0 0 -0.02" euler="2 0 5"/>
            <geom size="0.04" pos="0.08 0 -0.04" margin="0.004" group="1"/>
            <geom type="capsule" size="0.02 0.03" pos="0.16 0 -0.02" euler="90 0 0" condim="4"/>
            <geom type="cylinder" size="0.04 0.02" pos="0 0.08 -0.02" gap="0.01"/>
            <geom type="ellipsoid" size="0.04 0.03 0.02" pos="0.08 0.08 -0.02" rgba="0 0 0 0"/>
            <geom type="mesh" mesh="wedge" pos="0.16 0.08 -0.05" group="2"/>
          </replicate>
        </replicate>
      </body>
    </body>
    <body name="raft" pos="0.15 0.15 0.018">
      <freejoint/>
      <site name="eye" pos="0 0.03 0.1" euler="170 10 0"/>
      <geom name="deck" type="box" size="0.1 0.05 0.02"/>
      <geom size="0.025" pos="-0.06 -0.12 0"/>
      <geom type="capsule" size="0.025" fromto="-0.1 0.1 0 0.1 0.1 0" margin="0.01"/>
      <body pos="0.12 0 0.01">
        <joint axis="0 1 0" damping="0.01"/>
        <geom type="capsule" size="0.025" fromto="0 0 0 0.1 0 0"/>
      </body>
    </body>
    <body pos="0.6 0.25 0.01">
      <freejoint/>
      <site name="hook" pos="0 0 0.03"/>
      <geom type="cylinder" size="0.05 0.02"/>
      <geom type="ellipsoid" size="0.05 0.04 0.025" pos="0.1 0.1 0"/>
      <geom type="mesh" mesh="wedge" pos="0.1 -0.06 -0.02"/>
    </body>
    <body pos="-0.3 0 0.025">
      <freejoint/>
      <geom name="slab" type="box" size="0.12 0.04 0.02"/>
      <geom size="0.04" pos="0 0.19 -0.02"/>
    </body>
    <body name="paddle" mocap="true" pos="0.15 0.15 0.06">
      <geom size="0.025"/>
    </body>
    <body name="yard">
      <geom type="hfield" hfield="rough" pos="-0.3 0 0" euler="0 0 5"/>
      <geom name="kerb" type="box" size="0.02 0.1 0.05" pos="0.035 0.15 0.02"/>
      <geom name="post" type="cylinder" size="0.02 0.1" pos="0.605 0.22 0.15" euler="90 0 0"/>
      <geom size="0.05" pos="0.2 0.15 0.05" contype="2" conaffinity="2"/>
      <geom name="ghost" size="0.02" pos="-0.3 0 0.063" contype="0" conaffinity="0"/>
      <body name="fog" pos="0.1 0.15 0.05"><geom size="0.05"/></body>
    </body>
  </worldbody>
  <contact>
    <pair geom1="kerb" geom2="deck" condim="1" margin="0.002"/>
    <pair geom1="ghost" geom2="slab"/>
    <exclude body1="fog" body2="raft"/>
  </contact>
  <tendon>
    <spatial stiffness="1"><site site="anchor"/><geom geom="post"/><site site="hook"/></spatial>
  </tendon>
  <sensor>
    <rangefinder site="eye"/>
    <framepos objtype="geom" objname="deck" reftype="geom" refname="post"/>
    <framelinacc objtype="geom" objname="slab"/>
    <distance geom1="post" geom2="slab" cutoff="2"/>
  </sensor>
</mujoco>
