"""What the motion code asks of a planning back end."""

from typing import Protocol

import numpy as np

from weld_core.errors import Refusal
from weld_core.geometry import Array, describe
from weld_core.robot import Robot


class Unreachable(Refusal):
    """The arm cannot take a pose, or not without a collision. The text says where and why."""


def refuse_joints(robot: Robot, faulty: Array, fault: str, tips: Array) -> None:
    """Raise `Unreachable` for the first true entry of ``faulty``, (n, joints), along a path."""
    if faulty.any():
        row, joint = np.argwhere(faulty)[0]
        raise Unreachable(f"{robot.joint_names[joint]} would {fault} at {describe(tips[row])}")


class Planner(Protocol):
    """Inverse kinematics and collisions. Torch poses, timing and checks are built on top."""

    def set_obstacles(self, points: Array) -> None:
        """Avoid these points (n, 3) in ``base_link``, besides the cell's table and fixtures."""

    def follow(self, base_from_tcp: Array, seed: Array) -> Array:
        """Joint positions along neighbouring poses (n, 4, 4), all in the posture of ``seed``.

        Raises:
            Unreachable: A pose is out of reach, or the path runs into a joint limit.
        """

    def refine(self, base_from_tcp: Array, seeds: Array) -> Array:
        """Joint positions for poses (n, 4, 4), each from a seed that is nearly right.

        Raises:
            Unreachable: A pose is out of reach.
        """

    def check_clear(self, positions: Array) -> None:
        """Check joint positions (n, joints) for collisions.

        Raises:
            Unreachable: The arm or its tool touches something.
        """

    def connect(self, start: Array, goal: Array) -> Array:
        """Joint positions from start to goal whose straight connections are all clear.

        Raises:
            Unreachable: No such path was found.
        """
