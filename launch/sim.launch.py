"""The real cell's nodes, with simulated devices behind them."""

from pathlib import Path
from tempfile import TemporaryDirectory

from launch import LaunchDescription
from launch.actions import OpaqueFunction, SetEnvironmentVariable
from launch.substitutions import LaunchConfiguration

from weld_cell.ros.launching import argument, include, our_node
from weld_cell.sim_devices import write_sim_cell
from weld_core.cell import DEFAULT_CELL
from weld_sim.parts import PARTS

_SCRATCH = TemporaryDirectory(prefix="weld_sim_")


def _nodes(context):
    source, planner, protocol = (
        LaunchConfiguration(name).perform(context) for name in ("cell", "planner", "protocol")
    )
    path = Path(_SCRATCH.name, "cell.yaml")
    cell = write_sim_cell(path, Path(source).expanduser(), planner, protocol)
    return [
        include(__file__, "cell.launch.py", cell=str(cell), camera="external"),
        our_node("sim", {"cell": str, "part": str, "arm": str, "seed": int, "operator": bool}),
    ]


def generate_launch_description():
    """Weld one simulated part."""
    return LaunchDescription(
        [
            argument("part", "straight_butt", "What lies on the table.", *PARTS),
            argument("seed", "0", "Picks the part's size, pose and look."),
            argument("arm", "real", "The ideal arm has no hidden errors.", "real", "ideal"),
            argument("operator", "true", "Start one job and approve it.", "true", "false"),
            argument("planner", "moveit", "The planning back end.", "moveit", "embedded"),
            argument("protocol", "gopxl", "The Gocator's firmware.", "gopxl", "classic"),
            argument("cell", str(DEFAULT_CELL), "A cell file; its devices are replaced."),
            SetEnvironmentVariable("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST"),
            OpaqueFunction(function=_nodes),
        ]
    )
