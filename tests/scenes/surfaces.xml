<mujoco model="a turntable, a belt, sticky balls and a magnet, with friction loss">
  <option impratio="2" noslip_iterations="3"/>
  <worldbody>
    <geom name="table" type="plane" size="2 2 .1" pos=".1 0 0" euler="3 -2 25" surfacevel=".1 -.05 .3 .2 .1 .8" friction=".6"/>
    <geom type="plane" size="2 2 .1" pos=".4 0 0" zaxis="-1 0 .3" adhesion="2" gap=".05"/>
    <geom type="plane" size="2 2 .1" pos="-.4 0 0" zaxis="1 0 .3" adhesion="1" priority="1"/>
    <geom type="plane" size="2 2 .1" pos="0 .4 0" zaxis="0 -1 .3" surfacevel=".3 0 0 0 0 0"/>
    <geom type="plane" size="2 2 .1" pos="0 -.4 0" zaxis="0 1 .3"/>
    <body pos=".28 .1 .1"><freejoint/><geom size=".09" adhesion="6" gap=".02" condim="4" friction=".8 .03"/></body>
    <body pos="-.25 .1 .1"><freejoint/><geom name="magnet" size=".08" surfacevel="0 0 0 1 2 0"/></body>
    <body pos="0 .15 .07" euler="88 10 5">
      <freejoint/>
      <geom type="capsule" size=".05 .1" condim="6" friction=".9 .02 .01" adhesion="1"/>
      <body pos="0 0 .16">
        <joint axis="0 1 0" frictionloss=".05" armature=".002"/>
        <geom size=".055" pos=".08 0 .05"/>
      </body>
    </body>
  </worldbody>
  <contact><pair geom1="magnet" geom2="table" adhesion="9" gap=".03" friction=".7 .4"/></contact>
</mujoco>
