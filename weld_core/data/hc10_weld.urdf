<?xml version="1.0"?>
<!-- A Yaskawa HC10 with a bent torch, a Gocator 2618 and a RealSense D455.
     Joint origins and limits are Yaskawa's. The arm's shapes are its links' bounding boxes.
     The tool's mounts are the drawing's: a cell file's calibration takes their place. -->
<robot name="hc10_weld">
  <link name="base_link">
    <visual><origin xyz="-0.0195 0 0.084"/><geometry><box size="0.267 0.228 0.168"/></geometry></visual>
    <collision><origin xyz="-0.0195 0 0.084"/><geometry><box size="0.267 0.228 0.168"/></geometry></collision>
  </link>

  <joint name="joint_1" type="revolute">
    <parent link="base_link"/><child link="link_1"/>
    <origin xyz="0 0 0.275" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592654" upper="3.141592654" velocity="2.268928028" effort="368.48"/>
  </joint>
  <link name="link_1">
    <visual><origin xyz="0 -0.0085 -0.008"/><geometry><box size="0.222 0.223 0.224"/></geometry></visual>
    <collision><origin xyz="0 -0.0085 -0.008"/><geometry><box size="0.222 0.223 0.224"/></geometry></collision>
  </link>

  <joint name="joint_2" type="revolute">
    <parent link="link_1"/><child link="link_2"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 1 0"/>
    <limit lower="-3.141592654" upper="3.141592654" velocity="2.268928028" effort="368.48"/>
  </joint>
  <link name="link_2">
    <visual><origin xyz="0 -0.1995 0.343"/><geometry><box size="0.164 0.205 0.852"/></geometry></visual>
    <collision><origin xyz="0 -0.1995 0.343"/><geometry><box size="0.164 0.205 0.852"/></geometry></collision>
  </link>

  <joint name="joint_3" type="revolute">
    <parent link="link_2"/><child link="link_3"/>
    <origin xyz="0 0 0.7" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-0.0872664626" upper="6.195918845" velocity="3.141592654" effort="141.12"/>
  </joint>
  <link name="link_3">
    <visual><origin xyz="-0.012 -0.009 -0.0145"/><geometry><box size="0.202 0.2 0.211"/></geometry></visual>
    <collision><origin xyz="-0.012 -0.009 -0.0145"/><geometry><box size="0.202 0.2 0.211"/></geometry></collision>
  </link>

  <joint name="joint_4" type="revolute">
    <parent link="link_3"/><child link="link_4"/>
    <origin xyz="0 0 -0.5" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592654" upper="3.141592654" velocity="3.141592654" effort="39.2"/>
  </joint>
  <link name="link_4">
    <visual><origin xyz="0 -0.002 0.168"/><geometry><box size="0.116 0.134 0.452"/></geometry></visual>
    <collision><origin xyz="0 -0.002 0.168"/><geometry><box size="0.116 0.134 0.452"/></geometry></collision>
  </link>

  <joint name="joint_5" type="revolute">
    <parent link="link_4"/><child link="link_5"/>
    <origin xyz="0 0.162 0" rpy="0 0 0"/>
    <axis xyz="0 -1 0"/>
    <limit lower="-3.141592654" upper="3.141592654" velocity="4.36332313" effort="31.36"/>
  </joint>
  <link name="link_5">
    <visual><origin xyz="0 -0.016 0.024"/><geometry><box size="0.164 0.19 0.25"/></geometry></visual>
    <collision><origin xyz="0 -0.016 0.024"/><geometry><box size="0.164 0.19 0.25"/></geometry></collision>
  </link>

  <joint name="joint_6" type="revolute">
    <parent link="link_5"/><child link="link_6"/>
    <origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/>
    <limit lower="-3.141592654" upper="3.141592654" velocity="4.36332313" effort="31.36"/>
  </joint>
  <link name="link_6">
    <visual><origin xyz="0 0 -0.111"/><geometry><cylinder radius="0.052" length="0.038"/></geometry></visual>
    <collision><origin xyz="0 0 -0.111"/><geometry><cylinder radius="0.052" length="0.038"/></geometry></collision>
  </link>

  <joint name="flange_mount" type="fixed">
    <parent link="link_6"/><child link="flange"/>
    <origin xyz="0 0 -0.13" rpy="0 1.570796327 0"/>
  </joint>
  <link name="flange"/>
  <joint name="tool0_mount" type="fixed">
    <parent link="flange"/><child link="tool0"/>
    <origin xyz="0 0 0" rpy="3.141592654 -1.570796327 0"/>
  </joint>
  <link name="tool0"/>

  <!-- The adapter plate and the neck, up to its 22 degree bend. The tool is turned so that
       joint 6 meets its limit where the wrist is nearly singular, which leaves one sector to avoid. -->
  <joint name="torch_mount" type="fixed">
    <parent link="tool0"/><child link="torch"/>
    <origin xyz="0 0 0" rpy="0 0 3.141592654"/>
  </joint>
  <link name="torch">
    <visual><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.065" length="0.03"/></geometry></visual>
    <visual><origin xyz="0.045 0 0.1595"/><geometry><cylinder radius="0.018" length="0.259"/></geometry></visual>
    <collision><origin xyz="0 0 0.015"/><geometry><cylinder radius="0.065" length="0.03"/></geometry></collision>
    <collision><origin xyz="0.045 0 0.1595"/><geometry><cylinder radius="0.018" length="0.259"/></geometry></collision>
  </link>

  <!-- The wire tip, 15 mm out of the nozzle. z runs along the wire into the work. -->
  <joint name="tcp_mount" type="fixed">
    <parent link="torch"/><child link="tcp"/>
    <origin xyz="0 0 0.4" rpy="0 -0.3839724354 0"/>
  </joint>
  <link name="tcp">
    <visual><origin xyz="0 0 -0.0225"/><geometry><cylinder radius="0.008" length="0.015"/></geometry></visual>
    <visual><origin xyz="0 0 -0.075"/><geometry><cylinder radius="0.011" length="0.09"/></geometry></visual>
    <collision><origin xyz="0 0 -0.0225"/><geometry><cylinder radius="0.008" length="0.015"/></geometry></collision>
    <collision><origin xyz="0 0 -0.075"/><geometry><cylinder radius="0.011" length="0.09"/></geometry></collision>
  </link>

  <!-- The middle of the laser's window. x runs along the line and z toward the sensor.
       It lies 100 mm ahead of the wire and leans 10 degrees: square to the work, it lifts the wire
       20 mm, and with the wire square to the work its head clears a fillet's walls and low clamps. -->
  <joint name="laser_mount" type="fixed">
    <parent link="tcp"/><child link="laser"/>
    <origin xyz="0.1 0 0.003" rpy="-2.967059728 0 1.570796327"/>
  </joint>
  <link name="laser">
    <visual><origin xyz="0 0.075 0.1005"/><geometry><box size="0.05 0.2 0.1"/></geometry></visual>
    <collision><origin xyz="0 0.075 0.1005"/><geometry><box size="0.05 0.2 0.1"/></geometry></collision>
  </link>

  <!-- The colour camera, turned 60 degrees from the torch to keep the tool out of view. -->
  <joint name="camera_mount" type="fixed">
    <parent link="torch"/><child link="camera"/>
    <origin xyz="-0.09 0 0.06" rpy="1.047197551 0 -1.570796327"/>
  </joint>
  <link name="camera">
    <visual><origin xyz="0 0 -0.013"/><geometry><box size="0.124 0.03 0.026"/></geometry></visual>
    <collision><origin xyz="0 0 -0.013"/><geometry><box size="0.124 0.03 0.026"/></geometry></collision>
  </link>
</robot>
