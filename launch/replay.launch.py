"""A bag's sensor data, played to the nodes and to RViz. Nothing can move."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch.substitutions import LaunchConfiguration

from weld_cell.ros.launching import argument, include, our_node
from weld_cell.ros.player import routes_of
from weld_core.bags import open_bag


def _check_bag(context):
    """Before any node starts, so that the cause is not lost among their last words."""
    with open_bag(Path(LaunchConfiguration("bag").perform(context)).expanduser()) as bag:
        routes_of(bag)


def _stay_unless_failed(event, context):
    return [Shutdown()] if event.returncode else []


def generate_launch_description():
    """Play a bag once the nodes listen."""
    return LaunchDescription(
        [
            argument("bag", None, "A bag's folder, or an .mcap or .db3 file."),
            argument("rate", "1.0", "Seconds of the bag for each second."),
            OpaqueFunction(function=_check_bag),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            include(__file__, "watch.launch.py", use_sim_time="true"),
            our_node("player", {"bag": str, "rate": float}, on_exit=_stay_unless_failed),
        ]
    )
