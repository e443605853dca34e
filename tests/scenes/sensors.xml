<mujoco model="sensors of joints, actuators, frames and subtrees">
  <option magnetic="0.2 -0.5 0.3" timestep="0.002"/>
  <default>
    <geom contype="0" conaffinity="0"/>
    <joint damping="0.1" armature="0.01"/>
  </default>
  <worldbody>
    <site name="ground" pos="0.3 0.1 0" euler="10 20 30"/>
    <body name="post" pos="0 -1 0.5" euler="0 20 0">
      <geom size="0.05"/>
      <site name="post" pos="0.1 0 0" euler="40 0 10"/>
    </body>
    <body name="target" mocap="true" pos="1 1 1"><site name="target" pos="0 0.1 0"/></body>
    <body name="base" pos="0.2 0.1 1" euler="10 20 30">
      <freejoint/>
      <geom type="box" size="0.1 0.15 0.2" pos="0.02 0 0.03" euler="5 0 20"/>
      <site name="imu" pos="0.05 -0.03 0.1" euler="30 -20 50"/>
      <body name="arm" pos="0.2 0 0">
        <joint name="shoulder" type="ball" pos="-0.02 0 0.01"/>
        <geom name="arm" type="capsule" fromto="0 0 0 0.3 0.05 0" size="0.04"/>
        <body name="hand" pos="0.3 0.05 0">
          <joint name="wrist" axis="0 1 1" ref="10"/>
          <joint name="reach" type="slide" axis="1 0 0" stiffness="50"/>
          <geom type="ellipsoid" size="0.08 0.05 0.03" pos="0.05 0 0" euler="0 30 10"/>
          <body name="tip" pos="0.1 0 0"><site name="tip" euler="0 70 10"/></body>
        </body>
      </body>
    </body>
    <body name="swing" pos="-1 0 1">
      <joint name="swing" axis="0 1 0"/>
      <geom name="swing" type="capsule" fromto="0 0 0 0.2 0.1 -0.3" size="0.03"/>
      <site name="swing" pos="0.2 0.1 -0.3"/>
    </body>
  </worldbody>
  <actuator>
    <position name="wrist" joint="wrist" kp="2" gear="1.5"/>
    <motor name="swing" joint="swing" gear="0.5"/>
  </actuator>
  <sensor>
    <gyro site="imu"/>
    <velocimeter site="imu"/>
    <accelerometer site="imu"/>
    <magnetometer site="imu"/>
    <accelerometer site="tip"/>
    <accelerometer site="swing" cutoff="2"/>
    <accelerometer site="ground"/>
    <accelerometer site="post"/>
    <accelerometer site="target"/>
    <gyro site="tip" cutoff="0.3"/>
    <jointpos joint="wrist"/>
    <jointpos joint="swing" cutoff="0.2"/>
    <jointvel joint="reach"/>
    <ballquat joint="shoulder"/>
    <ballangvel joint="shoulder"/>
    <actuatorpos actuator="wrist"/>
    <actuatorvel actuator="wrist"/>
    <actuatorfrc actuator="swing"/>
    <jointactuatorfrc joint="wrist"/>
    <framepos objtype="body" objname="hand"/>
    <framepos objtype="xbody" objname="hand" reftype="geom" refname="swing" cutoff="1"/>
    <framequat objtype="xbody" objname="hand"/>
    <framequat objtype="body" objname="base" reftype="site" refname="tip"/>
    <framequat objtype="geom" objname="arm" reftype="xbody" refname="target"/>
    <framexaxis objtype="body" objname="hand"/>
    <frameyaxis objtype="geom" objname="arm" reftype="body" refname="swing"/>
    <framezaxis objtype="site" objname="tip" reftype="xbody" refname="base"/>
    <framelinvel objtype="body" objname="hand"/>
    <framelinvel objtype="site" objname="tip" reftype="site" refname="swing"/>
    <framelinvel objtype="site" objname="post" reftype="body" refname="arm"/>
    <frameangvel objtype="geom" objname="arm"/>
    <frameangvel objtype="xbody" objname="tip" reftype="geom" refname="swing"/>
    <framelinacc objtype="body" objname="hand"/>
    <framelinacc objtype="xbody" objname="post"/>
    <frameangacc objtype="geom" objname="arm"/>
    <frameangacc objtype="site" objname="swing" cutoff="5"/>
    <subtreecom body="arm"/>
    <subtreecom body="world"/>
    <subtreelinvel body="arm"/>
    <subtreelinvel body="world"/>
    <subtreelinvel body="tip"/>
    <subtreeangmom body="base"/>
    <subtreeangmom body="hand"/>
    <subtreeangmom body="world"/>
    <clock/>
  </sensor>
</mujoco>
