<mujoco model="tactile sensors">
  <option timestep="0.002"/>
  <asset>
    <mesh name="plate" builtin="plate" params="4 4" scale="0.3 0.3 0.05"/>
    <mesh name="dome" builtin="wedge" params="4 3 60 40 0" scale="0.12 0.12 0.12"/>
    <mesh name="spike" vertex="0 0 -0.15  0.1 0 -0.05  0 0.2 -0.05  0 0 0.1"/>
  </asset>
  <default>
    <geom condim="1" contype="0"/>
    <joint damping="0.01" armature="0.01"/>
  </default>
  <worldbody>
    <geom type="plane" size="0 0 1" contype="2" conaffinity="0"/>
    <body pos="1 0 0.05">
      <freejoint/>
      <geom name="foot" size="0.05" conaffinity="2"/>
    </body>
    <!-- Each ball presses on a spinning solid, and feels well beyond its own surface. -->
    <body pos="0 0 1">
      <joint axis="0 0 1"/>
      <geom type="box" size="0.2 0.3 0.25" pos="0.03 0 0"/>
      <geom type="cylinder" size="0.2 0.25" pos="0 0.02 0"/>
    </body>
    <body pos="0 0 1.3">
      <joint type="slide" axis="0 0 1"/>
      <joint type="ball" stiffness="0.1"/>
      <geom name="palm" size="0.05" contype="1"/>
    </body>
    <body pos="0 1 1">
      <joint axis="0 1 0" stiffness="50"/>
      <geom type="ellipsoid" size="0.3 0.2 0.25"/>
      <geom type="capsule" size="0.25 0.1" euler="90 0 0"/>
      <geom size="0.25" pos="0.002 0 0"/>
    </body>
    <body pos="0 1 1.3">
      <joint type="slide" axis="0 0 1"/>
      <joint axis="1 0 0"/>
      <geom name="finger" size="0.01" contype="4" conaffinity="0"/>
      <body><geom size="0.05" contype="1" gap="0.01"/></body>
    </body>
  </worldbody>
  <sensor>
    <tactile geom="foot" mesh="spike"/>
    <tactile geom="foot" mesh="dome"/>
    <tactile geom="palm" mesh="dome"/>
    <tactile geom="palm" mesh="plate"/>
    <tactile geom="finger" mesh="dome"/>
    <tactile geom="finger" mesh="plate"/>
  </sensor>
</mujoco>
