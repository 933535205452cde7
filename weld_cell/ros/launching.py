"""What the launch files share."""

import os
from pathlib import Path
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    SetEnvironmentVariable,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from weld_core.cell import DEFAULT_CELL
from weld_core.ros.node import DDS_PROFILE, DDS_PROFILE_VARIABLE

RVIZ_CONFIG = DEFAULT_CELL.with_name("weld.rviz")


def argument(name: str, default: str | None, about: str, *choices: str) -> Any:
    """Declare a launch argument. Without a default, it is required."""
    return DeclareLaunchArgument(
        name, default_value=default, description=about, choices=[*choices] or None
    )


def include(beside: str, name: str, **arguments: str) -> Any:
    """Another of our launch files."""
    source = PythonLaunchDescriptionSource(str(Path(beside).with_name(name)))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def use_dds_profile() -> Any:
    """Give other people's nodes our Fast DDS profile too, unless the user has chosen one."""
    return SetEnvironmentVariable(
        DDS_PROFILE_VARIABLE, os.environ.get(DDS_PROFILE_VARIABLE, str(DDS_PROFILE))
    )


def our_node(name: str, parameters: dict[str, type], **options: Any) -> Any:
    """``weld_NAME``, with launch arguments as its parameters. By default, its end ends all."""
    values = {
        key: ParameterValue(LaunchConfiguration(key), value_type=kind)
        for key, kind in parameters.items()
    }
    options = {"on_exit": Shutdown(reason=f"{name} ended"), "output": "screen"} | options
    return Node(
        package="weld_stack",
        executable=f"weld_{name}",
        parameters=[values] if values else None,
        **options,
    )
