<mujoco model="a forked cable and a loose ball, which float64 solves by the dual problem">
  <option integrator="implicitfast"/>
  <default>
    <default class="link">
      <geom type="capsule" size=".005" fromto=".006 0 0 .034 0 0" condim="1"/>
      <joint type="ball" damping=".002"/>
    </default>
  </default>
  <worldbody>
    <geom type="plane" size="2 2 .1" condim="1"/>
    <body pos="0 0 .08" childclass="link">
    <joint name="pull" type="slide" axis="1 0 0" frictionloss=".05" range="-.01 .01"/>
    <geom size=".004"/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 50"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <geom size=".012" pos=".05 0 0" class="main" condim="6"/>
    </body></body></body></body>
    <body pos=".04 0 0" euler="0 0 -50"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4"><joint/><geom/>
    <body pos=".04 0 0" euler="0 0 4" name="last"><joint/><geom/>
    </body></body></body></body></body>
    </body></body></body></body></body></body>
    </body></body></body></body></body></body></body>
    <body pos="0 .2 .029"><freejoint/><geom size=".03" condim="3"/></body>
  </worldbody>
  <equality><connect body1="last" anchor=".04 0 0"/></equality>
  <actuator><position joint="pull" kp="50" kv="1" ctrlrange="-.05 .05"/></actuator>
  <keyframe><key ctrl=".04"/></keyframe>
</mujoco>
