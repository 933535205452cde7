"""Paths to timed trajectories, judged on the controller's own interpolation."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from weld_core.curves import arclength, interpolate, stations
from weld_core.geometry import Array, describe
from weld_core.robot import Robot
from weld_core.trajectory import Trajectory
from weld_planning.planner import Planner, Unreachable, refuse_joints
from weld_planning.tool_poses import Poses

_JOINT_SPEED_SHARE = 0.5
_MAX_ACCELERATION = 0.5  # of the tip, in m/s²
_MIN_RAMP = 0.001
_MAX_KNOT_SPACING = 0.04
_CHECK_STEP = 0.004
_INSTANT = 1e-5
_SHARES = np.linspace(0, 1, 8)[1:-1]


@dataclass(frozen=True)
class Accuracy:
    """How far the tip may be from where it is due, in metres, and from its speed, as a share."""

    position: float
    speed: float


@dataclass(frozen=True)
class Feed:
    """Constant speed over a length, with even acceleration at both ends, in whole milliseconds."""

    length: float
    ramp_ms: int
    total_ms: int

    @classmethod
    def at_speed(cls, length: float, speed: float) -> "Feed":
        """The feed that cruises at ``speed``, or as near as the length allows."""
        ramp = min(max(2 * _MIN_RAMP / speed, speed / _MAX_ACCELERATION), length / speed / 2)
        ramp_ms = max(round(1000 * ramp), 1)
        return cls(length, ramp_ms, max(round(1000 * length / speed), 2 * ramp_ms) + ramp_ms)

    @property
    def speed(self) -> float:
        """The cruising speed."""
        return 1000 * self.length / (self.total_ms - self.ramp_ms)

    def at(self, ms: Array) -> tuple[Array, Array]:
        """Distance and speed."""
        up, down = (np.minimum(t / self.ramp_ms, 1) for t in (ms, self.total_ms - ms))
        lost = self.ramp_ms / 2 * ((1 - (1 - up) ** 2) + (1 - down) ** 2)
        return self.speed * (ms - lost) / 1000, self.speed * np.minimum(up, down)


@dataclass(frozen=True)
class Timer:
    """Turns paths into goals of at most ``max_points`` points."""

    planner: Planner
    robot: Robot
    max_points: int

    def along(
        self, poses: Poses, feed: Feed, guide: tuple[Array, Array], accuracy: Accuracy
    ) -> Trajectory:
        """Put points where the cubic between them needs them, until it is accurate everywhere.

        Args:
            poses: The path.
            feed: The speed along it.
            guide: Some distances along the path, and nearly right joint positions at them.
            accuracy: When to stop.
        """
        cruise = stations(feed.total_ms - 2 * feed.ramp_ms, 1000 * _MAX_KNOT_SPACING / feed.speed)
        ms, where = np.unique(np.round([0, *(feed.ramp_ms + cruise), feed.total_ms])), 0.0
        while len(ms) <= self.max_points:
            trajectory = self._through(poses, feed, ms, guide)
            badness = self._badness(trajectory, poses, feed, accuracy)
            if badness.max() <= 1:
                self._check(trajectory, stations(trajectory.duration, _CHECK_STEP / feed.speed))
                return trajectory
            middles = np.round((ms[:-1] + ms[1:]) / 2)
            where, finer = middles[badness.argmax()], np.union1d(ms, middles[badness > 1])
            if len(finer) == len(ms):
                break
            ms = finer
        raise Unreachable(
            f"{self.max_points} points, the most for one goal, cannot hold the tip to "
            f"{1000 * accuracy.position:g} mm and {accuracy.speed:.1%} of its speed near "
            f"{describe(poses(feed.at(np.array([where]))[0])[0, :3, 3])}"
        )

    def _through(
        self, poses: Poses, feed: Feed, ms: Array, guide: tuple[Array, Array]
    ) -> Trajectory:
        """Exact positions and velocities at the given times."""
        (distance, speed), nudge = feed.at(ms), 1e-5
        around = np.concatenate([distance, distance - nudge, distance + nudge])
        solved = self.planner.refine(poses(around), interpolate(around, *guide))
        here, before, after = np.split(solved, 3)
        return Trajectory(ms / 1000, here, (after - before) / (2 * nudge) * speed[:, None])

    def _badness(
        self, trajectory: Trajectory, poses: Poses, feed: Feed, accuracy: Accuracy
    ) -> Array:
        """For each segment, its worst error as a multiple of what is allowed."""
        probes = trajectory.times[:-1, None] + np.diff(trajectory.times)[:, None] * _SHARES
        now_and_soon = probes.ravel() + [[0], [_INSTANT]]
        tips = self.robot.tip(trajectory.at(now_and_soon))
        due = poses(feed.at(1000 * now_and_soon.ravel())[0])[:, :3, 3].reshape(tips.shape)
        actual, asked = (np.linalg.norm(p[1] - p[0], axis=1) / _INSTANT for p in (tips, due))
        badness = np.maximum(
            np.linalg.norm(tips[0] - due[0], axis=1) / accuracy.position,
            np.abs(actual - asked) / feed.speed / accuracy.speed,
        )
        return badness.reshape(probes.shape).max(axis=1)

    def _check(self, trajectory: Trajectory, times: Array) -> None:
        times = np.union1d(times, trajectory.times)
        positions, (lower, upper, max_speed) = trajectory.at(times), self.robot.limits
        tips, speeds = self.robot.tip(positions), np.abs(trajectory.at(times, 1))
        refuse_joints(self.robot, (positions < lower) | (positions > upper), "pass its limit", tips)
        refuse_joints(self.robot, speeds > _JOINT_SPEED_SHARE * max_speed, "turn too fast", tips)
        self.planner.check_clear(positions)


def time_waypoints(robot: Robot, waypoints: Array, tip_speed: float) -> Trajectory:
    """Straight joint moves that rest at each waypoint, and whose tip stays under a speed."""
    durations = []
    for start, goal in pairwise(waypoints):
        fastest_step = np.diff(arclength(robot.tip(np.linspace(start, goal, 21)))).max()
        for_joints = (np.abs(goal - start) / (_JOINT_SPEED_SHARE * robot.limits[2])).max()
        # A cubic from rest to rest peaks at 1.5 times its mean speed.
        durations.append(max(1.5 * max(20 * fastest_step / tip_speed, for_joints), 0.5))
    times = np.ceil(1000 * np.cumsum([0, *durations])) / 1000
    return Trajectory(times, waypoints, np.zeros_like(waypoints))
