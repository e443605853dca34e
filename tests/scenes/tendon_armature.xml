<mujoco model="tendon armature">
  <option gravity="0 0 0"/>
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos=".1 .02 -.1"/>
    <joint stiffness="3" damping=".05"/>
  </default>
  <worldbody>
    <site name="roof" pos="0 .5 1.5"/>
    <body pos="0 0 1">
      <freejoint/><geom/><site name="trunk" pos=".1 0 .1"/>
      <body pos="0 .1 -.25">
        <joint name="a" axis="1 0 0"/><geom/>
        <body pos="0 0 -.25">
          <joint type="ball"/><geom/><site name="left" pos=".1 .1 0"/>
          <body pos="0 0 -.25"><joint name="b" axis="0 1 0"/><geom/></body>
        </body>
      </body>
      <body pos="0 -.1 -.25">
        <joint name="c" axis="1 1 0"/><geom/><site name="right" pos="0 -.1 -.1"/>
      </body>
    </body>
    <body pos="1 0 1">
      <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/>
      <geom type="sphere" pos="0 0 0"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="rope" armature=".4" stiffness="40" damping="2">
      <site site="roof"/><site site="trunk"/><site site="left"/>
      <pulley divisor="2"/><site site="left"/><site site="right"/>
    </spatial>
    <fixed armature=".02">
      <joint joint="a" coef="1"/><joint joint="b" coef="-.5"/><joint joint="c" coef=".3"/>
    </fixed>
    <fixed armature=".3"><joint joint="x" coef="1"/><joint joint="y" coef="2"/></fixed>
  </tendon>
  <actuator><motor tendon="rope" gear="5"/></actuator>
</mujoco>
