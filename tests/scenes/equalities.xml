<mujoco model="joint, connect and weld equalities">
  <default>
    <geom contype="0" conaffinity="0" type="capsule" size=".04 .12" pos=".1 .02 -.1"/>
    <joint damping=".05"/>
  </default>
  <worldbody>
    <site name="hook" pos="1 0 1.02" euler="10 0 5"/>
    <body name="target" mocap="true" pos="2 0 1" euler="0 20 0"/>
    <body name="post" pos="3 0 1"/>
    <body name="trunk" pos="0 0 1">
      <joint type="ball"/><geom/>
      <body name="left" pos="0 .1 -.25" euler="0 10 20">
        <joint name="a" axis="0 1 0" ref="10"/><joint name="b" type="slide" axis="1 0 1"/><geom/>
        <body name="left_tip" pos="0 0 -.25">
          <joint type="ball" pos="0 .02 0"/><geom/><site name="left" pos=".1 -.1 0" euler="0 -10 0"/>
        </body>
      </body>
      <body name="right" pos="0 -.1 -.25">
        <joint name="c" axis="1 0 0" ref="-5"/><joint name="d" axis="0 1 1"/><geom/>
        <body name="right_tip" pos="0 0 -.25">
          <joint type="ball"/><geom/><site name="right" pos=".1 .1 0" euler="5 0 10"/>
        </body>
      </body>
    </body>
    <body name="bob" pos="1 0 1"><freejoint/><geom/><site name="bob" pos="0 0 .02"/></body>
    <body name="link" pos="1 .1 .7"><freejoint/><geom/></body>
    <body name="held" pos="2 0 .8" euler="30 0 0"><freejoint/><geom/></body>
    <body pos="3 0 1"><joint name="e" axis="0 1 0"/><geom/></body>
  </worldbody>
  <equality>
    <joint joint1="a" joint2="c" polycoef=".05 -.8 .3 .2 .1"/>
    <weld site1="left" site2="right" torquescale=".3" solimp=".8 .95 .05"/>
    <connect site1="bob" site2="hook" solref="-3000 -80"/>
    <connect body1="link" body2="bob" anchor=".05 0 .1" solimp=".7 .95 .02 .3 3"/>
    <weld body1="held" body2="target" anchor=".1 0 -.05" relpose="0 .1 .2 1 -.2 .1 0" solref=".05 .7"/>
    <joint joint1="b" polycoef=".02 1 0 0 0"/>
    <joint joint1="e" joint2="d" active="false"/>
    <connect body1="post" anchor="0 0 .1"/>
  </equality>
  <actuator><motor joint="a" gear="10"/><motor joint="e" gear="3"/></actuator>
</mujoco>
