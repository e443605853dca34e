<mujoco model="sensors of contacts, forces and torques">
  <option timestep="0.002" tolerance="1e-10"/>
  <default>
    <joint damping="0.05" armature="0.01"/>
  </default>
  <worldbody>
    <geom name="floor" type="plane" size="0 0 1"/>
    <site name="world" pos="0.1 0.2 0.3" euler="10 20 30"/>
    <site name="near" type="box" size="0.3 0.3 0.1" pos="0.3 0 0"/>
    <body name="sled" pos="0 0 0.1">
      <freejoint/>
      <geom name="keel" type="capsule" fromto="-0.2 0 -0.05 0.2 0 -0.05" size="0.05" condim="4"/>
      <site name="nose" type="capsule" fromto="0.15 0 -0.09 0.25 0 -0.09" size="0.04"/>
      <site name="tail" type="ellipsoid" pos="-0.2 0 -0.12" size="0.05 0.06 0.01"/>
      <site name="sled" euler="0 40 0"/>
      <body name="left" pos="0 0.1 0">
        <joint axis="1 0 0" stiffness="20"/>
        <geom name="left" pos="0 0.15 -0.04" size="0.06" condim="6"/>
        <site name="hip" pos="0.01 0.02 0" euler="30 0 50"/>
        <site name="sole" type="cylinder" pos="0 0.15 -0.1" size="0.04 0.02"/>
      </body>
      <body name="right" pos="0 -0.1 0">
        <joint type="ball" stiffness="20"/>
        <geom name="right" pos="0 -0.15 -0.05" size="0.05" condim="1" margin="0.002" gap="0.02"/>
        <site name="pad" type="box" pos="0 -0.15 -0.05" size="0.07 0.07 0.07"/>
      </body>
    </body>
    <body name="rider" pos="0 0 0.13">
      <joint type="slide" axis="0 0 1"/>
      <joint axis="0 0 1"/>
      <geom name="rider" type="capsule" fromto="0 -0.08 0 0 0.08 0" size="0.03"/>
      <site name="rider" size="0.1"/>
    </body>
    <body name="crane" pos="1 0 1">
      <geom size="0.03" contype="0" conaffinity="0"/>
      <site name="crane" euler="0 10 70"/>
      <body name="boom">
        <joint axis="0 1 0" stiffness="30"/>
        <geom type="capsule" fromto="0 0 0 0.3 0 0" size="0.02" contype="0" conaffinity="0"/>
        <site name="boom" pos="0.05 0 0"/>
      </body>
    </body>
    <body name="load" pos="1.3 0 0.8">
      <freejoint/>
      <geom type="box" size="0.04 0.05 0.03" contype="0" conaffinity="0"/>
      <site name="load"/>
    </body>
    <body name="crate" pos="1.15 0.1 1">
      <freejoint/>
      <geom type="box" size="0.04 0.03 0.05" contype="0" conaffinity="0"/>
      <site name="crate"/>
    </body>
  </worldbody>
  <contact>
    <pair geom1="floor" geom2="left" condim="3"/>
  </contact>
  <equality>
    <connect body1="load" body2="boom" anchor="0 0 0.2"/>
    <weld body1="boom" body2="crate" anchor="0.01 0.02 0" torquescale="0.5"/>
  </equality>
  <sensor>
    <touch site="nose"/>
    <touch site="tail"/>
    <touch site="sole"/>
    <touch site="pad" cutoff="4"/>
    <touch site="rider"/>
    <force site="hip"/>
    <torque site="hip"/>
    <force site="pad" cutoff="2"/>
    <torque site="pad"/>
    <force site="rider"/>
    <torque site="rider"/>
    <force site="crane"/>
    <torque site="crane"/>
    <force site="boom"/>
    <torque site="boom"/>
    <torque site="crate"/>
    <force site="world"/>
    <torque site="world"/>
    <contact/>
    <contact num="7" data="found force torque dist pos normal tangent"/>
    <contact geom1="left" data="force torque normal tangent"/>
    <contact body2="sled" num="3" data="found force normal"/>
    <contact subtree1="sled" body2="world" num="2" data="dist pos" reduce="mindist"/>
    <contact subtree2="sled" geom1="floor" num="2" data="force pos" reduce="maxforce"/>
    <contact body1="rider" subtree2="world" data="found force tangent" cutoff="0.1"/>
    <contact site="near" num="2" data="found pos normal"/>
    <contact site="near" geom2="floor" data="found normal"/>
    <contact subtree1="sled" data="found force torque dist pos normal tangent" reduce="netforce"/>
    <contact body1="load" data="found force normal" reduce="netforce"/>
  </sensor>
</mujoco>
