<mujoco model="sensors of range, distance and cameras">
  <option gravity="0 0 0" timestep="0.004"><flag contact="disable"/></option>
  <default>
    <joint stiffness="10"/>
  </default>
  <asset>
    <mesh name="wedge" vertex="0 0 0  0.3 0 0  0 0.2 0  0 0 0.25  0.2 0.2 0.1"/>
  </asset>
  <worldbody>
    <geom name="floor" type="plane" size="1 1 1" euler="3 -2 0"/>
    <site name="sphere" pos="0 0 1" size="0.05"/>
    <site name="capsule" type="capsule" pos="0 0 1" size="0.04 0.05" euler="90 0 0"/>
    <site name="cylinder" type="cylinder" pos="0 0 1" size="0.08 0.03"/>
    <site name="ellipsoid" type="ellipsoid" pos="0 0 1" size="0.09 0.03 0.06"/>
    <site name="box" type="box" pos="0 0 1" size="0.03 0.06 0.05"/>
    <camera name="watch" mode="targetbody" target="eye" pos="1 1 1"/>
    <body name="eye" pos="0 0 1">
      <joint type="free" stiffness="300"/>
      <geom name="eye" size="0.1"/>
      <site name="down" euler="170 10 0"/>
      <site name="aside" euler="110 0 0"/>
      <camera name="lens" resolution="4 3" fovy="70" pos="0.01 0 0" euler="5 0 20"/>
      <camera name="flat" resolution="3 2" fovy="0.9" projection="orthographic"/>
      <camera name="film" resolution="2 3" focal="0.02 0.03" sensorsize="0.01 0.012"
              principal="0.001 0.002"/>
      <camera name="track" mode="track" pos="0 0.2 0.1" euler="20 0 0"/>
      <camera name="trackcom" mode="trackcom" pos="0.2 0 0.1" euler="0 20 0"/>
      <camera name="aim" mode="targetbodycom" target="pair"/>
    </body>
    <body name="hollow" pos="0.5 0 1">
      <body pos="-0.5 0 0"><geom size="0.001"/></body>
    </body>
    <body name="pair" pos="0.2 0.1 0.3" euler="10 20 30">
      <joint type="free" stiffness="200"/>
      <geom name="box" type="box" size="0.1 0.15 0.08"/>
      <!-- Hidden from rays: at times the cameras of MuJoCo miss it where mj_ray hits. -->
      <geom name="capsule" type="capsule" size="0.05 0.1" pos="0 0.3 0" euler="60 0 0" rgba="1 1 1 0"/>
      <site name="mark" pos="0.1 0 0"/>
    </body>
    <body name="wedge" pos="-0.3 -0.2 0.1" euler="30 0 10">
      <joint type="ball" stiffness="1"/>
      <geom name="wedge" type="mesh" mesh="wedge"/>
    </body>
    <body pos="0.2 0.1 0.45" euler="40 10 0">
      <joint type="slide" axis="1 0 0" stiffness="100"/>
      <geom name="ball" size="0.09"/>
      <geom name="cylinder" type="cylinder" size="0.05 0.1" pos="0 -0.5 0"/>
    </body>
  </worldbody>
  <sensor>
    <rangefinder site="down" data="dist"/>
    <rangefinder site="aside" data="dist dir origin point normal depth"/>
    <rangefinder site="down" data="dist point" cutoff="0.5"/>
    <rangefinder camera="lens" data="dist dir origin point normal depth"/>
    <rangefinder camera="flat" data="dist origin depth"/>
    <rangefinder camera="film" data="dir depth"/>
    <camprojection site="mark" camera="lens"/>
    <camprojection site="mark" camera="film" cutoff="2"/>
    <framepos objtype="camera" objname="track" reftype="camera" refname="watch"/>
    <framepos objtype="camera" objname="trackcom"/>
    <framequat objtype="camera" objname="aim" reftype="camera" refname="track"/>
    <framexaxis objtype="camera" objname="aim" reftype="camera" refname="trackcom"/>
    <framelinvel objtype="camera" objname="track" reftype="camera" refname="aim"/>
    <framelinacc objtype="camera" objname="lens"/>
    <insidesite site="sphere" objtype="body" objname="eye"/>
    <insidesite site="capsule" objtype="geom" objname="eye"/>
    <insidesite site="cylinder" objtype="site" objname="down"/>
    <insidesite site="ellipsoid" objtype="xbody" objname="eye"/>
    <insidesite site="box" objtype="camera" objname="lens"/>
    <insidesite site="box" objtype="body" objname="hollow"/>
    <distance geom1="eye" geom2="cylinder" cutoff="2"/>
    <distance geom1="eye" geom2="ball" cutoff="0.4"/>
    <distance geom1="box" geom2="ball"/>
    <distance geom1="wedge" geom2="floor" cutoff="0.1"/>
    <normal geom1="ball" geom2="box" cutoff="1"/>
    <normal body1="pair" body2="eye" cutoff="1"/>
    <fromto geom1="ball" geom2="box" cutoff="1"/>
    <fromto geom1="eye" geom2="ball" cutoff="0.4"/>
    <fromto geom1="wedge" body2="pair" cutoff="1"/>
    <fromto geom1="floor" geom2="cylinder" cutoff="1"/>
    <fromto geom1="capsule" geom2="floor" cutoff="1"/>
  </sensor>
</mujoco>
