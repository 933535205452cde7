"""Where the tool must be, at each distance along a course, to weld or to scan."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from weld_core.geometry import Array, pose_from_axes
from weld_planning.course import Course

Poses = Callable[[Array], Array]
"""``base_from_tcp`` (n, 4, 4) at distances (n,) along a path."""


@dataclass(frozen=True)
class Hold:
    """How the tool is held, in radians.

    Attributes:
        roll: About the wire. At zero the laser leads, with its line square to the seam.
        lean: About the seam, from the joint's normal toward the left of travel.
    """

    roll: float = 0.0
    lean: float = 0.0


def _frames(
    course: Course, distance: Array, lean: float, angle: Callable[[Array], Array]
) -> tuple[Array, Array, Array]:
    """Points, leaned normals, and the directions at ``angle(heading)`` about the normals."""
    points, normals, reference, heading = course.at(distance)

    def direction(turn: Array) -> Array:
        return np.cos(turn)[:, None] * reference + np.sin(turn)[:, None] * np.cross(
            normals, reference
        )

    leaned = np.cos(lean) * normals + np.sin(lean) * direction(heading + np.pi / 2)
    return points, leaned, direction(angle(heading))


def torch_poses(course: Course, hold: Hold, max_sweep: float) -> Poses:
    """The wire on the seam.

    The tool turns about the wire with the seam's heading, as it does while scanning, since the
    arm's errors then cancel between scan and weld. Where that would be more than ``max_sweep``
    in all, it turns at a lower rate.
    """
    sweep, middle = np.ptp(course.heading), (course.heading.min() + course.heading.max()) / 2
    rate = 1.0 if sweep <= max_sweep else max_sweep / sweep

    def poses(distance: Array) -> Array:
        points, up, forward = _frames(
            course,
            distance,
            hold.lean,
            lambda heading: middle + rate * (heading - middle) + hold.roll,
        )
        return pose_from_axes(points, -up, forward)

    return poses


def scan_poses(course: Course, start: float, hold: Hold, laser_from_tcp: Array) -> Poses:
    """The middle of the laser's window on the seam, from ``start`` onward."""

    def poses(distance: Array) -> Array:
        frames = _frames(
            course, start + distance, hold.lean, lambda heading: heading + hold.roll - np.pi / 2
        )
        return pose_from_axes(*frames) @ laser_from_tcp

    return poses


def straight_poses(start: Array, shift: Array) -> Poses:
    """A slide from the pose ``start`` along the vector ``shift``."""
    step = np.zeros((4, 4))
    step[:3, 3] = shift / np.linalg.norm(shift)
    return lambda distance: start + distance[:, None, None] * step
