<mujoco model="delayed and sampled sensors">
  <option timestep="0.004"/>
  <worldbody>
    <body>
      <joint name="hinge" axis="0 1 0" damping="0.02"/>
      <geom type="capsule" fromto="0 0 0 0.1 0 0" size="0.02"/>
      <site name="tip" pos="0.1 0 0"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="hinge" gear="0.1"/>
  </actuator>
  <sensor>
    <jointpos joint="hinge" nsample="3"/>
    <jointvel joint="hinge" nsample="3" delay="0.012"/>
    <jointvel joint="hinge" nsample="2" delay="0.03"/>
    <gyro site="tip" nsample="4" delay="0.009" interp="linear"/>
    <accelerometer site="tip" nsample="6" delay="0.01" interp="cubic" cutoff="3"/>
    <framequat objtype="site" objname="tip" nsample="4" delay="0.006" interp="linear"/>
    <force site="tip" nsample="2" interval="0.01"/>
    <clock nsample="3" interval="0.02 -0.007" interp="linear"/>
    <velocimeter site="tip" nsample="5" interval="0.012" delay="0.017" interp="cubic"/>
  </sensor>
</mujoco>
