<mujoco model="sensors of limits, tendons and energy">
  <option timestep="0.002" tolerance="1e-10"/>
  <default>
    <geom type="capsule" fromto="0 0 0 0.2 0 0" size="0.03" contype="0" conaffinity="0"/>
    <joint armature="0.01" damping="0.02"/>
  </default>
  <worldbody>
    <geom fromto="0 0 1 0 0 1.1"/>
    <site name="hook" pos="0 1 0.3"/>
    <body>
      <joint name="hinge" axis="0 1 0" range="-10 10" frictionloss="0.05" stiffness="1 0.5 2"/>
      <geom/>
      <body pos="0.2 0 0">
        <joint name="ball" type="ball" range="0 20" margin="0.02" stiffness="0.1 0.2 0.3"/>
        <geom/>
      </body>
    </body>
    <body pos="0 0.5 0">
      <joint name="slide" type="slide" axis="0 0 1" range="-0.01 0.01" margin="0.015"/>
      <joint name="loose" axis="0 0 1"/>
      <geom/>
    </body>
    <body pos="0 1 0">
      <joint type="free" stiffness="2 1 3"/>
      <geom/>
      <site name="bob" pos="0.05 0 0"/>
    </body>
  </worldbody>
  <tendon>
    <spatial name="rope" range="0.1 0.32" stiffness="5 10 20" springlength="0.1 0.2" armature="0.1"
             frictionloss="0.1">
      <site site="hook"/>
      <site site="bob"/>
    </spatial>
    <fixed name="belt" range="-0.02 0.02" actuatorfrcrange="-0.4 0.4">
      <joint joint="loose" coef="0.5"/>
    </fixed>
  </tendon>
  <actuator>
    <motor joint="hinge"/>
    <motor tendon="belt" gear="2"/>
    <position tendon="belt" kp="0.3"/>
  </actuator>
  <sensor>
    <jointlimitpos joint="hinge"/>
    <jointlimitvel joint="hinge"/>
    <jointlimitfrc joint="hinge"/>
    <jointlimitpos joint="ball"/>
    <jointlimitvel joint="ball"/>
    <jointlimitfrc joint="ball"/>
    <jointlimitpos joint="slide"/>
    <jointlimitvel joint="slide"/>
    <jointlimitfrc joint="slide" cutoff="20"/>
    <tendonlimitpos tendon="rope"/>
    <tendonlimitvel tendon="rope"/>
    <tendonlimitfrc tendon="rope"/>
    <tendonlimitpos tendon="belt"/>
    <tendonlimitvel tendon="belt"/>
    <tendonlimitfrc tendon="belt"/>
    <tendonpos tendon="rope"/>
    <tendonvel tendon="belt"/>
    <tendonactuatorfrc tendon="belt"/>
    <e_potential/>
    <e_kinetic/>
  </sensor>
</mujoco>
