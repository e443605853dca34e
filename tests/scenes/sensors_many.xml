<!-- Over 32 contacts, over 32 contact sensors, and more pairs of a contact and a touch sensor than
     one batch holds. The raft's force sensors share a sum. -->
<mujoco model="many sensors of many contacts">
  <option timestep="0.002" tolerance="1e-10"/>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <body name="raft" pos="0 0 0.049">
      <freejoint/>
      <replicate count="3" offset="0 0.2 0">
        <replicate count="4" offset="0.2 0 0">
          <geom name="float" size="0.05" condim="1"/>
          <site name="float" type="box" pos="0 0 -0.05" size="0.03 0.25 0.02" euler="0 0 3"/>
        </replicate>
      </replicate>
    </body>
    <replicate count="11" offset="0.3 0 0">
      <body name="log" pos="0 -0.5 0.039">
        <freejoint/>
        <geom type="capsule" fromto="0 -0.1 0 0 0.1 0" size="0.04"/>
        <site name="log" pos="0 0.1 -0.04" size="0.03"/>
      </body>
    </replicate>
  </worldbody>
  <sensor>
    <touch site="log"/>
    <touch site="float"/>
    <force site="float"/>
    <torque site="log"/>
    <contact geom1="float" data="found force" reduce="netforce"/>
    <contact body2="log" num="3" data="found force normal"/>
    <contact body1="log" data="force torque pos" reduce="netforce"/>
    <contact geom1="floor" num="40" data="found pos"/>
    <contact geom2="floor" data="found force torque pos" reduce="netforce"/>
  </sensor>
</mujoco>
