"""Paths to timed trajectories, judged on the controller's own interpolation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy.spatial import cKDTree

from weld_core.curves import arclength, interpolate, stations
from weld_core.geometry import Array, describe
from weld_core.robot import Robot
from weld_core.trajectory import Trajectory
from weld_planning.kinematics import pose_error
from weld_planning.planner import Planner, Unreachable

JOINT_SPEED_SHARE = 0.5
"""No joint is asked for more than this share of its top speed."""

_MAX_ACCELERATION = 0.7  # of the tip, in m/s²: reaches the top travel speed within 2 mm
_MIN_RAMP = 0.001
_FIRST_SPACING = 0.08
_PROBE_SPACING = 0.0005
_SHARES = np.linspace(0, 1, 7)[:-1]
_AIM = 0.6  # of each limit
_CORNER_REACH = 0.002
_NUDGE = 1e-5


@dataclass(frozen=True)
class Accuracy:
    """Limits in metres from the path, as a share of the speed, and in radians from the pose."""

    position: float
    speed: float
    angle: float = np.radians(1)


WELDING = Accuracy(position=0.05e-3, speed=0.02)
AT_A_CORNER = Accuracy(position=0.25e-3, speed=0.1)
ARC_OFF = Accuracy(position=0.3e-3, speed=0.25)


class Snag(Unreachable):
    """What is wrong with a trajectory, and at what time in it."""

    def __init__(self, text: str, time: float) -> None:
        super().__init__(text)
        self.time = time


@dataclass(frozen=True)
class Stroke:
    """A path at constant speed, with even acceleration at both ends.

    Attributes:
        poses: ``base_from_tcp`` (n, 4, 4) at distances (n,) from the start.
        length: In metres.
        speed: In metres a second.
        link: The frame whose origin follows the path.
        path: Close points (n, 3) that it is to follow, of which ``poses`` may round the corners.
        accuracy: How well.
        corners: Near these points (n, 3), `AT_A_CORNER` holds instead.
    """

    poses: Callable[[Array], Array]
    length: float
    speed: float
    link: str
    path: Array
    accuracy: Accuracy
    corners: Array = field(default_factory=lambda: np.empty((0, 3)))

    @property
    def ramp_ms(self) -> int:
        """The time in which it gets up to speed."""
        wanted = max(2 * _MIN_RAMP / self.speed, self.speed / _MAX_ACCELERATION)
        return max(round(1000 * min(wanted, self.length / self.speed / 2)), 1)

    @property
    def total_ms(self) -> int:
        """The time from rest to rest."""
        return max(round(1000 * self.length / self.speed), 2 * self.ramp_ms) + self.ramp_ms

    def at(self, times: Array) -> tuple[Array, Array]:
        """Distance and speed, at times in seconds."""
        ramp, total = self.ramp_ms / 1000, self.total_ms / 1000
        up, down = (np.minimum(t / ramp, 1) for t in (times, total - times))
        lost = ramp / 2 * ((1 - (1 - up) ** 2) + (1 - down) ** 2)
        cruise = self.length / (total - ramp)
        return cruise * (times - lost), cruise * np.minimum(up, down)

    def limits(self, points: Array) -> tuple[Array, Array]:
        """The limits on position and on speed at points of the path."""
        near = cKDTree(self.corners).query(points)[0] < _CORNER_REACH
        return (
            np.where(near, AT_A_CORNER.position, self.accuracy.position),
            np.where(near, AT_A_CORNER.speed, self.accuracy.speed),
        )


def probe_times(trajectory: Trajectory, speed: float) -> Array:
    """Times at which to judge a trajectory: several a segment, and two a millimetre of travel."""
    within = trajectory.times[:-1, None] + np.diff(trajectory.times)[:, None] * _SHARES
    return np.union1d(within, stations(trajectory.duration, _PROBE_SPACING / speed))


def track(robot: Robot, trajectory: Trajectory, link: str, times: Array) -> tuple[Array, Array]:
    """A link's poses and the speed of its origin, on the controller's interpolation."""
    positions, instant = trajectory.at(times), 1e-6
    now, soon = robot.base_from(link, positions + [[[0]], [[instant]]] * trajectory.at(times, 1))
    return now, np.linalg.norm((soon - now)[:, :3, 3], axis=1) / instant


def _points(
    planner: Planner, robot: Robot, stroke: Stroke, ms: Array, guide: tuple[Array, Array]
) -> Array:
    """Positions and velocities side by side, at the given times."""
    distance, speed = stroke.at(ms / 1000)
    here, before, after = np.split(
        stroke.poses(np.add.outer([0, -_NUDGE, _NUDGE], distance).ravel()), 3
    )
    positions = planner.solve(here, interpolate(distance, *guide))
    for row in np.flatnonzero(np.isnan(positions).any(axis=1))[:1]:
        where = describe(here[row, :3, 3])
        raise Snag(f"the torch's pose at {where} is out of the arm's reach", ms[row] / 1000)
    twists = pose_error(after, before) / (2 * _NUDGE) * speed[:, None]
    velocities = np.linalg.pinv(robot.jacobian(positions)[1]) @ twists[..., None]
    return np.hstack([positions, velocities[..., 0]])


def _too_coarse(robot: Robot, trajectory: Trajectory, stroke: Stroke) -> Array:
    """The numbers of the segments on which the cubic strays."""
    times = probe_times(trajectory, stroke.speed)
    distance, speed = stroke.at(times)
    actual, actual_speed = track(robot, trajectory, stroke.link, times)
    error = pose_error(stroke.poses(distance) @ robot.mount("tcp", stroke.link), actual)
    strays = np.linalg.norm(error[:, :3], axis=1) > _AIM * stroke.accuracy.position
    strays |= np.linalg.norm(error[:, 3:], axis=1) > _AIM * stroke.accuracy.angle
    strays |= (
        np.abs(actual_speed - speed) > _AIM * stroke.speed * stroke.limits(actual[:, :3, 3])[1]
    )
    return np.unique(np.searchsorted(trajectory.times[1:-1], times[strays], side="right"))


def time_stroke(
    planner: Planner, robot: Robot, stroke: Stroke, guide: tuple[Array, Array]
) -> Trajectory:
    """Put points where the cubic between them needs them, however many that takes.

    Args:
        planner: Solves the points.
        robot: The arm.
        stroke: The path and its speed.
        guide: Some distances along the path, and nearly right joint positions at them.

    Raises:
        Snag: A point is out of reach, or points a millisecond apart are not enough.
    """
    cruise = stations(stroke.total_ms - 2 * stroke.ramp_ms, 1000 * _FIRST_SPACING / stroke.speed)
    ms = np.unique(np.round([0, *(stroke.ramp_ms + cruise), stroke.total_ms]))
    points = _points(planner, robot, stroke, ms, guide)
    while True:
        trajectory = Trajectory(ms / 1000, points[:, :6], points[:, 6:])
        if not len(coarse := _too_coarse(robot, trajectory, stroke)):
            return trajectory
        for segment in coarse[np.diff(ms)[coarse] < 2][:1]:
            where = describe(robot.tip(trajectory.positions[segment]))
            raise Snag(f"the arm cannot keep to the path at {where}", trajectory.times[segment])
        middles = np.round((ms[coarse] + ms[coarse + 1]) / 2)
        points = np.insert(points, coarse + 1, _points(planner, robot, stroke, middles, guide), 0)
        ms = np.insert(ms, coarse + 1, middles)


def time_waypoints(robot: Robot, waypoints: Array, tip_speed: float) -> Trajectory:
    """Straight joint moves that rest at each waypoint, and whose tip stays under a speed."""
    durations = []
    for start, goal in pairwise(waypoints):
        fastest_step = np.diff(arclength(robot.tip(np.linspace(start, goal, 51)))).max()
        for_joints = (np.abs(goal - start) / (JOINT_SPEED_SHARE * robot.limits[2])).max()
        # A cubic from rest to rest peaks at 1.5 times its mean speed.
        durations.append(max(1.51 * max(50 * fastest_step / tip_speed, for_joints), 0.5))
    times = np.ceil(1000 * np.cumsum([0, *durations])) / 1000
    return Trajectory(times, waypoints, np.zeros_like(waypoints))
