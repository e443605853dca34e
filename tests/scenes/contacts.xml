<mujoco model="planes, spheres and capsules: every condim, mixed parameters, filters and a mocap body">
  <option impratio="2"/>
  <worldbody>
    <geom name="floor" type="plane" size="2 2 .1" euler="4 -3 25" condim="1" friction=".6 .01 .002" margin=".002"/>
    <geom type="plane" size="2 2 .1" pos=".35 0 0" zaxis="-1 0 .5"/>
    <geom type="plane" size="2 2 .1" pos="-.35 0 0" zaxis="1 0 .5" solref="-8000 -150"/>
    <geom type="plane" size="2 2 .1" pos="0 .3 0" zaxis="0 -1 .5" solimp=".8 .9 .01 .3 3" solmix="3"/>
    <geom type="plane" size="2 2 .1" pos="0 -.3 0" zaxis="0 1 .5" priority="1" condim="4" friction=".4 .02 .001"/>
    <body name="paddle" mocap="true" pos="0 0 .02" euler="0 85 0">
      <geom type="capsule" size=".04 .2" solimp=".5 .95 .005 .5 1"/>
    </body>
    <body name="one" pos=".15 .1 .15"><freejoint/><geom size=".08" condim="1"/></body>
    <body name="three" pos="-.15 .1 .15"><freejoint/><geom name="three" size=".09" gap=".01" solref=".01 .7"/></body>
    <body pos="0 -.15 .2" euler="80 10 70">
      <freejoint/>
      <geom type="capsule" size=".05 .12" condim="4" friction="1.2 .03 .001" solmix="0"/>
    </body>
    <body pos="0 .05 .35" euler="20 70 0">
      <freejoint/>
      <geom type="capsule" size=".05 .1" condim="6" friction=".8 .02 .01" margin=".004"/>
      <body pos="0 0 .12">
        <joint axis="1 0 0" damping=".02"/>
        <geom type="capsule" size=".04" fromto="0 0 0 0 .1 .1"/>
        <body pos="0 .1 .1"><joint axis="1 0 0" damping=".02"/><geom size=".05" pos="0 .08 -.03"/></body>
      </body>
    </body>
    <body pos="0 0 .55"><freejoint/><geom name="ghost" size=".06" contype="2" conaffinity="2"/></body>
  </worldbody>
  <contact>
    <exclude body1="one" body2="three"/>
    <pair geom1="ghost" geom2="floor" condim="6" friction=".9 .3 .02 .004 .008" margin=".01" gap=".005"
          solref=".015 .9" solreffriction=".03 1"/>
    <pair geom1="three" geom2="floor" condim="3" friction=".2 .7"/>
  </contact>
</mujoco>
