"""A bag's sensor data, played to the nodes and to RViz. Nothing can move."""

from launch import LaunchDescription
from launch.actions import SetEnvironmentVariable, Shutdown

from weld_cell.ros.launching import argument, include, our_node


def _stay_unless_failed(event, context):
    return [Shutdown(reason="the bag cannot be played")] if event.returncode else []


def generate_launch_description():
    """Play a bag once the nodes listen."""
    return LaunchDescription(
        [
            argument("bag", None, "A bag's folder, or an .mcap or .db3 file."),
            argument("rate", "1.0", "Seconds of the bag for each second."),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            include(__file__, "watch.launch.py", use_sim_time="true"),
            our_node("player", {"bag": str, "rate": float}, on_exit=_stay_unless_failed),
        ]
    )
