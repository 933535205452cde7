"""Where along a motion to look for collisions, so that nothing can slip between two looks."""

import numpy as np

from weld_core.curves import interpolate, stations
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_planning.planner import Berth

_NEARLY_STRAIGHT = np.radians(5)


def thin_out(robot: Robot, at: Array, positions: Array, berth: Berth) -> Array:
    """Values of ``at`` between which no point of the robot moves by more than twice its berth.

    Whatever a link passes between two of them is then within the berth at one of the two.

    Args:
        robot: The arm.
        at: Rising times, or any other measure of progress.
        positions: Joint positions at those, a few degrees apart at most.
        berth: The room that the motion is to keep.
    """
    pairs = zip(robot.bodies(np.asarray(positions)), robot.extremes, strict=True)
    points = np.concatenate([body[:, :3] @ corners for body, corners in pairs], axis=-1)
    steps = np.sqrt(np.sum(np.diff(points, axis=0) ** 2, axis=1).max(axis=1))
    travel = np.append(0, np.cumsum(steps + 1e-12))
    return np.interp(stations(travel[-1], berth.step or 2 * berth.rest), travel, at)


def along_line(robot: Robot, start: Array, goal: Array, berth: Berth) -> Array:
    """Joint positions that are enough to check the straight line between two."""
    ends, span = np.array([start, goal]), np.array([0.0, 1.0])
    shares = np.linspace(0, 1, int(np.abs(goal - start).max() / _NEARLY_STRAIGHT) + 2)
    return interpolate(thin_out(robot, shares, interpolate(shares, span, ends), berth), span, ends)
