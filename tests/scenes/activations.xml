<mujoco model="activation dynamics, muscles, force limits on tendons, and rotor inertia">
  <option integrator="implicitfast"/>
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos="0 .02 -.1"/>
    <joint damping=".2" armature=".02"/>
  </default>
  <worldbody>
    <site name="mark" pos=".1 0 1.1" euler="20 0 40"/>
    <body pos="0 0 1">
      <joint name="a" axis="0 1 0"/><geom/><site name="upper" pos=".06 0 -.1" euler="0 20 5"/>
      <body pos="0 0 -.25" gravcomp=".7">
        <joint name="b" axis="1 0 0" actuatorfrcrange="-3 2" actuatorgravcomp="true"/><geom/>
        <body pos="0 0 -.25">
          <joint name="ball" type="ball"/><geom/><site name="tip" pos="0 .05 -.2" euler="30 0 10"/>
        </body>
      </body>
    </body>
    <body pos=".5 0 1"><joint name="c" axis="0 1 0"/><geom/><site name="side" pos=".02 0 -.2"/></body>
    <body pos="1 0 1"><joint name="d" axis="0 1 0"/><geom/></body>
  </worldbody>
  <tendon>
    <fixed name="pair" actuatorfrcrange="-.6 .9"><joint joint="a" coef=".5"/><joint joint="b" coef="-.4"/></fixed>
    <spatial name="cord"><site site="mark"/><site site="upper"/><site site="tip"/></spatial>
  </tendon>
  <actuator>
    <general joint="a" dyntype="filter" dynprm=".03" gainprm="2" ctrlrange="-1 1" armature=".01" damping=".1 .05 .02" gear="1.5"/>
    <general joint="a" dyntype="filterexact" dynprm=".004" actearly="true" gaintype="affine" gainprm="1 .5 -2" actrange="-.5 1"/>
    <position joint="b" kp="5" kv=".5" timeconst=".02" group="2" forcerange=".1 4"/>
    <intvelocity joint="b" kp="10" actrange="-.02 .03" group="2"/>
    <cylinder joint="c" timeconst=".05" area=".5" bias=".1 -1 -.1"/>
    <general joint="d" gaintype="affine" gainprm="1 0 -3" biastype="affine" biasprm="0 0 -5" ctrlrange="0 .3"/>
    <intvelocity joint="ball" gear="0 .004 0" kp="1e4" kv="1e3" actrange="-.1 .1" armature="100"/>
    <position jointinparent="ball" gear=".3 0 0" kp="2" timeconst=".01" damping="2"/>
    <muscle joint="c" lengthrange="-.3 .3" range=".6 1.5" force="3" vmax="4"/>
    <muscle joint="c" gear="-1" lengthrange="-.1 .1" scale="80" tausmooth=".4" lmin=".7" lmax="1.2" fvmax="1.6"/>
    <general joint="d" gaintype="muscle" lengthrange="-.4 .4" gainprm=".7 1.2 4 1 .5 1.6 1.5 1.3 1.4" ctrlrange="0 1"/>
    <general joint="d" biastype="muscle" lengthrange="-.4 .4" biasprm=".9 1.5 1 1 .5 1.4 1.5 2 1.2"/>
    <muscle tendon="cord" lengthrange=".6 .95" force="30" armature=".2" damping="1 2 3"/>
    <motor tendon="pair" gear="2" forcerange="-.5 .7"/>
    <velocity tendon="pair" kv=".5" armature=".05" damping=".1"/>
  </actuator>
</mujoco>
