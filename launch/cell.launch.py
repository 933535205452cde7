"""A real cell. MotoROS2 and its micro-ROS agent are started separately."""

from launch import LaunchDescription
from launch.conditions import IfCondition
from launch.substitutions import EqualsSubstitution, LaunchConfiguration
from launch_ros.actions import Node

from weld_cell.ros.launching import argument, include, our_node

_REALSENSE_ROS = {
    "align_depth.enable": True,
    "enable_sync": True,
    "rgb_camera.color_profile": "848x480x30",
    "depth_module.depth_profile": "848x480x30",
}


def _camera_is(choice):
    return IfCondition(EqualsSubstitution(LaunchConfiguration("camera"), choice))


def generate_launch_description():
    """Drivers, nodes, job and guard. Nothing moves before ``weld run``."""
    drivers = "realsense_ros", "sdk", "external"
    return LaunchDescription(
        [
            argument("cell", None, "The cell file, with its calibration, gocator and arc entries."),
            argument("camera", "realsense_ros", "What drives the camera.", *drivers),
            argument("runs", "weld_runs", "Each job gets a folder in this one."),
            include(__file__, "watch.launch.py", planning="false"),
            Node(
                package="realsense2_camera",
                executable="realsense2_camera_node",
                namespace="camera",
                name="camera",
                parameters=[_REALSENSE_ROS],
                condition=_camera_is("realsense_ros"),
            ),
            our_node("realsense", {}, condition=_camera_is("sdk")),
            our_node("gocator", {"cell": str}),
            our_node("inspection", {"cell": str}),
            our_node("job", {"cell": str, "runs": str}),
            # A guard that starts again switches off any arc that the last one left on.
            our_node("guard", {"cell": str}, respawn=True, on_exit=None),
        ]
    )
