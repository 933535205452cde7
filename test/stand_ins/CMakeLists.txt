# One stand-in for an upstream interface package, from the definitions in the folder PACKAGE.
cmake_minimum_required(VERSION 3.21)
project(${PACKAGE} C CXX)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(trajectory_msgs REQUIRED)

set(folder ${CMAKE_SOURCE_DIR}/${PACKAGE})
file(GLOB definitions RELATIVE ${folder} ${folder}/*/*)
list(TRANSFORM definitions PREPEND ${folder}:)
rosidl_generate_interfaces(${PACKAGE} ${definitions} DEPENDENCIES std_msgs trajectory_msgs)

# PyPI's ROS wheels export the include folders of the computer that built them.
get_property(imported DIRECTORY PROPERTY IMPORTED_TARGETS)
foreach(target ${imported})
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "^/opt/python/")
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endforeach()
ament_package()
