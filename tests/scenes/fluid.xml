<mujoco model="bodies in a wind: inertia boxes and ellipsoids, alone and in chains">
  <option density="300" viscosity=".4" wind=".5 -.8 .3" integrator="implicit" timestep=".004" gravity="0 0 -2"/>
  <default>
    <geom contype="0" conaffinity="0" type="box" size=".03 .08 .15"/>
    <default class="wing"><geom fluidshape="ellipsoid" fluidcoef=".4 .3 1.2 .9 .8"/></default>
  </default>
  <worldbody>
    <body><freejoint/><geom/></body>
    <body pos="1 0 0"><freejoint/><geom class="wing"/></body>
    <body pos="2 0 0">
      <joint type="free" damping=".01"/>
      <geom class="wing" type="capsule" size=".04 .1" pos=".1 -.05 .08" euler="20 30 10"/>
      <geom class="wing" type="cylinder" size=".1 .02" pos="-.1 0 0"/>
      <geom pos="0 .1 0"/>
    </body>
    <body pos="3 0 0"><joint type="ball"/><geom class="wing" type="ellipsoid"/></body>
    <body pos="4 0 0">
      <freejoint/>
      <geom/>
      <body pos=".1 .1 0"><geom class="wing" type="sphere"/></body>
      <body pos="0 0 .2">
        <joint name="elbow" axis="0 1 0" stiffness=".5" armature=".05"/>
        <joint type="slide" axis="1 0 1" stiffness="40" armature=".5"/>
        <joint type="ball" pos=".15 .05 0" armature=".02"/>
        <geom class="wing" pos=".05 0 .1"/>
        <body pos="0 0 .3"><joint axis="1 1 0"/><geom pos="0 .1 0"/></body>
      </body>
    </body>
  </worldbody>
  <actuator><velocity joint="elbow" kv=".05"/></actuator>
  <keyframe><key qvel="1 0 0 9 15 4  0 1 2 -12 9 7  0 -2 1 6 9 3  8 -5 9  1 0 1 4 -3 5  3 0 2 -4 1 6"/></keyframe>
</mujoco>
