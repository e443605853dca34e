<mujoco model="a chain of 75 dofs and loose balls, to fill several tiles">
  <default>
    <default class="link">
      <geom type="capsule" size=".03" fromto="0 0 0 .09 0 0"/>
      <joint type="ball" damping=".5" armature=".01"/>
    </default>
  </default>
  <worldbody>
    <geom type="plane" size="3 3 .1"/>
    <body pos="0 0 .1" childclass="link"><freejoint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    <body pos=".1 0 0" euler="0 -1 18"><joint/><geom/>
    </body></body></body></body></body></body></body></body></body></body></body></body>
    </body></body></body></body></body></body></body></body></body></body></body></body>
    <frame pos=".05 .32 0">
      <replicate count="8" euler="0 0 45">
        <body pos=".3 0 .45"><freejoint/><geom size=".09" density="200"/></body>
      </replicate>
    </frame>
  </worldbody>
</mujoco>
