<?xml version="1.0"?>
<?xml-model href="http://download.ros.org/schema/package_format3.xsd" schematypens="http://www.w3.org/2001/XMLSchema"?>
<package format="3">
  <name>weld_stack</name>
  <version>0.1.0</version>
  <description>A ROS 2 perception stack for robotic welding</description>
  <maintainer email="maintainers@weld-stack.invalid">The weld_stack maintainers</maintainer>
  <license>Apache-2.0</license>

  <test_depend>python3-pytest</test_depend>
  <test_depend>tf_transformations</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
