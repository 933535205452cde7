"""What every set-up shares: segmentation, tracking, the robot's model and RViz. Nothing moves."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from weld_cell.ros.launching import RVIZ_CONFIG, argument, our_node, use_dds_profile
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.urdf import urdf_text


def _nodes(context):
    cell = Cell.load(Path(LaunchConfiguration("cell").perform(context)).expanduser())
    clock = {"use_sim_time": LaunchConfiguration("use_sim_time")}
    description = {"robot_description": urdf_text(cell.robot), "publish_frequency": 100.0}
    return [
        our_node("segmentation", {"model": str}),
        our_node("tracking", {"cell": str}),
        our_node("planning", {"cell": str}, condition=IfCondition(LaunchConfiguration("planning"))),
        Node(
            package="robot_state_publisher",
            executable="robot_state_publisher",
            parameters=[description, clock],
        ),
        Node(
            package="rviz2",
            executable="rviz2",
            arguments=["--display-config", str(RVIZ_CONFIG)],
            parameters=[clock],
            condition=IfCondition(LaunchConfiguration("rviz")),
        ),
    ]


def generate_launch_description():
    """Watch the seams in a camera's stream that something else publishes."""
    return LaunchDescription(
        [
            argument("cell", str(DEFAULT_CELL), "The cell file."),
            argument("model", "", "A seam model; empty for the shipped one."),
            argument("rviz", "true", "Start RViz.", "true", "false"),
            argument("planning", "true", "Start the planning node without a job.", "true", "false"),
            argument("use_sim_time", "false", "Follow /clock.", "true", "false"),
            use_dds_profile(),
            OpaqueFunction(function=_nodes),
        ]
    )
