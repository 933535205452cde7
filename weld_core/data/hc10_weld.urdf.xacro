<?xml version="1.0"?>
<!-- A Yaskawa HC10 with a bent torch, a Gocator 2618 and a RealSense D455.
     The tool's mounts are the drawing's: a cell file's calibration takes their place. -->
<robot name="hc10_weld" xmlns:xacro="http://ros.org/wiki/xacro">
  <xacro:arg name="arm" default="hc10"/>
  <xacro:arg name="arms" default="hc10_arms.yaml"/>
  <xacro:property name="arms" value="$(arg arms)"/>
  <xacro:property name="variant" value="$(arg arm)"/>
  <xacro:property name="arm" value="${xacro.load_yaml(arms)[variant]}"/>

  <material name="arm"><color rgba="0.85 0.87 0.9 1"/></material>
  <material name="tool"><color rgba="0.3 0.33 0.38 1"/></material>

  <xacro:macro name="shape" params="xyz size:=0 radius:=0 length:=0 along:=z paint:=tool">
    <xacro:property name="solid">
      <origin xyz="${xyz}" rpy="${pi / 2 * (along == 'y')} ${pi / 2 * (along == 'x')} 0"/>
      <geometry>
        <xacro:if value="${size != 0}"><box size="${size}"/></xacro:if>
        <xacro:if value="${length != 0}"><cylinder radius="${radius}" length="${length}"/></xacro:if>
        <xacro:if value="${size == 0 and length == 0}"><sphere radius="${radius}"/></xacro:if>
      </geometry>
    </xacro:property>
    <visual><xacro:insert_block name="solid"/><material name="${paint}"/></visual>
    <collision><xacro:insert_block name="solid"/></collision>
  </xacro:macro>

  <xacro:macro name="shapes" params="left">
    <xacro:if value="${len(left) > 0}">
      <xacro:property name="s" value="${left[0]}"/>
      <xacro:shape xyz="${s['xyz']}" size="${s.get('size', 0)}" radius="${s.get('radius', 0)}"
                   length="${s.get('length', 0)}" along="${s.get('along', 'z')}" paint="arm"/>
      <xacro:shapes left="${left[1:]}"/>
    </xacro:if>
  </xacro:macro>

  <xacro:macro name="axis" params="n parent">
    <xacro:property name="j" value="${arm['joints'][n - 1]}"/>
    <joint name="joint_${n}" type="revolute">
      <parent link="${parent}"/><child link="link_${n}"/>
      <origin xyz="${j['xyz']}"/>
      <axis xyz="${j['axis']}"/>
      <limit lower="${radians(j['range'][0])}" upper="${radians(j['range'][1])}"
             velocity="${radians(j['speed'])}" effort="0"/>
    </joint>
    <link name="link_${n}"><xacro:shapes left="${arm['shapes']['link_%d' % n]}"/></link>
  </xacro:macro>

  <link name="base_link"><xacro:shapes left="${arm['shapes']['base_link']}"/></link>
  <xacro:axis n="1" parent="base_link"/>
  <xacro:axis n="2" parent="link_1"/>
  <xacro:axis n="3" parent="link_2"/>
  <xacro:axis n="4" parent="link_3"/>
  <xacro:axis n="5" parent="link_4"/>
  <xacro:axis n="6" parent="link_5"/>

  <joint name="flange_mount" type="fixed">
    <parent link="link_6"/><child link="flange"/>
    <origin xyz="${arm['flange']['xyz']}" rpy="0 ${radians(arm['flange']['pitch'])} 0"/>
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
    <xacro:shape xyz="0 0 0.015" radius="0.065" length="0.03"/>
    <xacro:shape xyz="0.045 0 0.1595" radius="0.018" length="0.259"/>
  </link>

  <!-- The wire tip, 15 mm out of the nozzle. z runs along the wire into the work. -->
  <joint name="tcp_mount" type="fixed">
    <parent link="torch"/><child link="tcp"/>
    <origin xyz="0 0 0.4" rpy="0 -0.3839724354 0"/>
  </joint>
  <link name="tcp">
    <xacro:shape xyz="0 0 -0.0225" radius="0.008" length="0.015"/>
    <xacro:shape xyz="0 0 -0.075" radius="0.011" length="0.09"/>
  </link>

  <!-- The middle of the laser's window. x runs along the line and z toward the sensor.
       It lies 100 mm ahead of the wire and leans 10 degrees: square to the work, it lifts the wire
       20 mm, and with the wire square to the work its head clears a fillet's walls and low clamps. -->
  <joint name="laser_mount" type="fixed">
    <parent link="tcp"/><child link="laser"/>
    <origin xyz="0.1 0 0.003" rpy="-2.967059728 0 1.570796327"/>
  </joint>
  <link name="laser">
    <xacro:shape xyz="0 0.075 0.1005" size="0.05 0.2 0.1"/>
  </link>

  <!-- The colour camera, turned 60 degrees from the torch to keep the tool out of view. -->
  <joint name="camera_mount" type="fixed">
    <parent link="torch"/><child link="camera"/>
    <origin xyz="-0.09 0 0.06" rpy="1.047197551 0 -1.570796327"/>
  </joint>
  <link name="camera">
    <xacro:shape xyz="0 0 -0.013" size="0.124 0.03 0.026"/>
  </link>
</robot>
