"""Where the tool must be, at each distance along a course, to weld or to scan."""

from collections.abc import Callable

import numpy as np

from weld_core.geometry import Array, pose_from_axes
from weld_planning.course import Course

Poses = Callable[[Array], Array]
"""``base_from_tcp`` (n, 4, 4) at distances (n,) along a path."""


def _forward(normals: Array, reference: Array, angle: Array) -> Array:
    left = np.cross(normals, reference)
    return np.cos(angle)[:, None] * reference + np.sin(angle)[:, None] * left


def torch_poses(course: Course, roll: float, max_sweep: float) -> Poses:
    """The wire on the seam, along its normal.

    The tool turns about the wire with the seam's heading, as it does while scanning, since the
    arm's errors then cancel between scan and weld.

    Args:
        course: The seam.
        roll: A further turn about the wire; at zero the laser leads.
        max_sweep: The most that the tool may turn in all. Beyond it, it turns at a lower rate.
    """
    sweep, middle = np.ptp(course.heading), (course.heading.min() + course.heading.max()) / 2
    rate = 1.0 if sweep <= max_sweep else max_sweep / sweep

    def poses(distance: Array) -> Array:
        points, normals, reference, heading = course.at(distance)
        angle = middle + rate * (heading - middle) + roll
        return pose_from_axes(points, -normals, _forward(normals, reference, angle))

    return poses


def scan_poses(course: Course, start: float, roll: float, laser_from_tcp: Array) -> Poses:
    """The middle of the laser's window on the seam, from ``start`` onward.

    At a ``roll`` of zero the line is square to the seam and the laser leads the torch.
    """

    def poses(distance: Array) -> Array:
        points, normals, reference, heading = course.at(start + distance)
        line = _forward(normals, reference, heading + roll - np.pi / 2)
        return pose_from_axes(points, normals, line) @ laser_from_tcp

    return poses


def straight_poses(start: Array, shift: Array) -> Poses:
    """A slide from the pose ``start`` along the vector ``shift``."""
    step = np.zeros((4, 4))
    step[:3, 3] = shift / np.linalg.norm(shift)
    return lambda distance: start + distance[:, None, None] * step
