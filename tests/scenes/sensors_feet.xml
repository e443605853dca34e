<mujoco model="the humanoid, with the contact sensors of a walking task">
  <include file="../../scenes/humanoid/scene.xml"/>
  <sensor>
    <contact name="foot_left_found" body1="foot_left" geom2="floor" data="found" reduce="netforce"/>
    <contact name="foot_left_force" body1="foot_left" geom2="floor" data="force" reduce="netforce"/>
    <contact name="foot_right_found" body1="foot_right" geom2="floor" data="found" reduce="netforce"/>
    <contact name="foot_right_force" body1="foot_right" geom2="floor" data="force" reduce="netforce"/>
  </sensor>
</mujoco>
