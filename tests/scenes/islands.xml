<mujoco model="islands of every kind: a heap, tied bodies, a branched tree, an arm and lone joints">
  <option integrator="implicitfast"/>
  <default>
    <geom size=".05" density="400"/>
    <default class="limb">
      <geom type="capsule" size=".025" fromto="0 0 0 .14 0 0"/>
      <joint damping=".1" armature=".005"/>
    </default>
  </default>
  <worldbody>
    <geom type="plane" size="3 3 .1"/>
    <replicate count="4" euler="0 0 90">
      <geom type="plane" size="1 1 .1" pos=".1 0 0" zaxis="-1 0 .3" contype="0" conaffinity="2"/>
    </replicate>
    <replicate count="3" offset="0 0 .095" euler="0 0 47">
      <replicate count="4" euler="0 0 90">
        <body pos=".065 .01 .05"><freejoint/><geom size=".045" contype="3"/></body>
      </replicate>
    </replicate>

    <body name="a" pos="1 0 .05"><freejoint/><geom condim="6"/><site name="a"/></body>
    <body name="b" pos="1.15 0 .05"><freejoint/><geom condim="4"/></body>
    <body name="c" pos="1.15 .15 .05"><freejoint/><geom condim="1"/></body>

    <body pos="-1 0 .06" childclass="limb"><freejoint/><geom/>
      <body pos=".16 0 0" euler="0 0 30"><joint type="ball" range="0 20"/><geom/>
        <body pos=".16 0 0"><joint name="knee" axis="0 1 0" range="-5 5"/><geom/>
          <body pos=".16 0 0"><joint type="ball"/><geom/><site name="toe" pos=".1 0 0"/></body>
        </body>
      </body>
      <body pos="-.02 0 0" euler="0 0 150"><joint type="ball"/><geom/>
        <body pos=".16 0 0"><joint name="other knee" axis="0 1 0" frictionloss=".02"/><geom/></body>
      </body>
    </body>

    <body pos="0 1 .3" childclass="limb"><joint type="ball"/><geom/>
      <body pos=".16 0 0"><joint type="ball"/><geom/>
        <body pos=".16 0 0"><joint name="wrist" axis="0 1 0" range="-10 10" frictionloss=".01"/><geom/></body>
      </body>
    </body>

    <body pos="0 -1 .5"><joint name="left" type="slide" range="-.1 .1" damping="1"/><geom/></body>
    <body pos=".3 -1 .5"><joint name="right" type="slide" frictionloss=".5"/><geom/></body>
    <body pos=".6 -1 .5"><joint name="lone" type="slide" range="-.02 .02"/><geom/></body>
    <body pos=".9 -1 .5"><joint name="free" axis="0 1 0"/><geom pos=".1 0 0"/></body>
  </worldbody>
  <tendon>
    <fixed name="across" range="-.05 .05" frictionloss=".1" damping=".5" armature=".05">
      <joint joint="left" coef="1"/><joint joint="right" coef="-1"/>
    </fixed>
  </tendon>
  <equality>
    <weld body1="a" body2="b"/>
    <connect body1="b" body2="c" anchor="0 .07 0"/>
    <joint joint1="knee" joint2="other knee"/>
  </equality>
  <actuator>
    <position tendon="across" kp="5" kv=".5"/>
    <motor joint="wrist" gear=".1"/>
  </actuator>
  <sensor>
    <accelerometer site="toe"/>
    <accelerometer site="a"/>
    <jointlimitfrc joint="lone"/>
    <tendonlimitfrc tendon="across"/>
  </sensor>
</mujoco>
