"""The last check on a goal. It trusts nothing but the controller's interpolation of the points."""

from dataclasses import dataclass

import numpy as np

from weld_core.cell import Cell
from weld_core.curves import nearest
from weld_core.geometry import Array, apply, describe
from weld_core.trajectory import START_TOLERANCE_RAD, Trajectory
from weld_planning.kinematics import agility, rotation_error
from weld_planning.obstacles import CLOUD
from weld_planning.planner import Berth, Planner
from weld_planning.sampling import thin_out
from weld_planning.timing import JOINT_SPEED_SHARE, Snag, Stroke, probe_times, track

_RAMP = 0.002
_WIRE_SLACK = 0.003  # a root on the table seems to lie in it by the arm's own error
_NAMES = {"tcp": "the nozzle", "torch": "the torch", "laser": "the laser", "camera": "the camera"}


@dataclass(frozen=True)
class Move(Trajectory):
    """A goal, with what it must live up to. A free move has no stroke."""

    berth: Berth
    stroke: Stroke | None

    @classmethod
    def of(cls, goal: Trajectory, berth: Berth, stroke: Stroke | None = None) -> "Move":
        """The goal, with its duties."""
        return cls(goal.times, goal.positions, goal.velocities, berth, stroke)


@dataclass(frozen=True)
class Checker:
    """Judges joint positions and whole goals for one cell."""

    cell: Cell
    planner: Planner

    def _wire_contacts(self, positions: Array, berth: Berth) -> dict[str, Array]:
        """For each obstacle, the rows at which the wire is too near."""
        stick_out = self.cell.settings.procedure.stick_out_mm / 1000
        wire = np.outer(np.linspace(0, -stick_out, 4), (0, 0, 1))
        points = apply(self.cell.robot.base_from("tcp", positions)[:, None], wire)
        found = self.planner.obstacles.distances(points, berth.wire or 0.0)
        if berth.wire is None:
            del found[CLOUD]
        least = -_WIRE_SLACK if berth.wire is None else berth.wire
        return {name: distance.min(axis=1) < least for name, distance in found.items()}

    def blocked(self, positions: Array, berth: Berth) -> Array:
        """Which of the joint positions (n, joints) do not keep the berth."""
        wire = self._wire_contacts(positions, berth).values()
        return np.any([*wire, self.planner.collides(positions, berth)], axis=0)

    def blockage(self, position: Array, berth: Berth) -> str:
        """What is in the way at a position that is blocked, and where."""
        where = describe(self.cell.robot.tip(position))
        for name, touching in self._wire_contacts(position[None], berth).items():
            if touching[0]:
                return f"the wire {'is inside' if berth.wire is None else 'hits'} {name} at {where}"
        link, other = (_NAMES.get(name, name) for name in self.planner.contact(position, berth))
        return f"{link} hits {other} with the tip at {where}"

    def check(self, move: Move, here: Array) -> None:
        """Raise `Snag` unless an arm that rests at ``here`` may be sent this goal."""
        self._check_points(move, here)
        robot, top_speed = self.cell.robot, self.cell.settings.robot.transit_speed_mm_s / 1000
        times = probe_times(move, move.stroke.speed if move.stroke else top_speed / 10)
        positions, (lower, upper, max_speed) = move.at(times), robot.limits
        speeds = np.abs(move.at(times, 1))
        for joint, name in enumerate(robot.joint_names):
            inside = (lower[joint] <= positions[:, joint]) & (positions[:, joint] <= upper[joint])
            self._require(inside, f"{name} would pass its limit", move, times)
        if move.stroke:
            self._check_stroke(move, move.stroke, times)
        else:
            slow = track(robot, move, "tcp", times)[1] <= top_speed
            self._require(slow, "the tip would pass transit_speed_mm_s", move, times)
        for joint, name in enumerate(robot.joint_names):
            slow = speeds[:, joint] <= JOINT_SPEED_SHARE * max_speed[joint]
            self._require(slow, f"{name} would turn too fast", move, times)
        times = thin_out(robot, times, positions, move.berth)
        for time in times[self.blocked(move.at(times), move.berth)][:1]:
            raise Snag(self.blockage(move.at(time), move.berth), time)

    def _require(self, holds: Array, fault: str, move: Move, times: Array) -> None:
        for time in times[~holds][:1]:
            raise Snag(f"{fault} at {describe(self.cell.robot.tip(move.at(time)))}", time)

    def _check_points(self, move: Move, here: Array) -> None:
        """MotoROS2's own rules. It accepts a goal that breaks them, and then aborts it."""
        most, ms = self.cell.settings.robot.max_points, 1000 * move.times
        if not 2 <= len(ms) <= most:
            raise Snag(f"the goal has {len(ms)} points, and max_points is {most}", 0)
        if not all(np.isfinite(each).all() for each in (ms, move.positions, move.velocities)):
            raise Snag("the goal holds a value that is not a number", 0)
        if ms[0] != 0 or np.diff(ms).min() < 0.5 or np.abs(ms - ms.round()).max() > 1e-3:
            raise Snag("the goal's times must rise from zero in whole milliseconds", 0)
        if move.velocities[[0, -1]].any():
            raise Snag("the goal does not start and end at rest", 0)
        if not (apart := np.abs(move.positions[0] - here).max()) < START_TOLERANCE_RAD:
            raise Snag(f"the arm is {np.degrees(apart):.3f} degrees from the goal's start", 0)

    def _check_stroke(self, move: Move, stroke: Stroke, times: Array) -> None:
        robot = self.cell.robot
        signs = np.sign(agility(robot, move.at(times)))
        self._require(signs == signs[0], "the arm would flip through a singularity", move, times)
        poses, speeds = track(robot, move, stroke.link, times)
        points = poses[:, :3, 3]
        position_limit, speed_limit = stroke.limits(points)
        misses = np.linalg.norm(points[[0, -1]] - stroke.path[[0, -1]], axis=1)
        for end in np.flatnonzero(misses > position_limit[[0, -1]])[:1]:
            fault = f"the goal {('starts', 'ends')[end]} {1000 * misses[end]:.2f} mm from"
            raise Snag(f"{fault} {describe(stroke.path[-end])}", times[-end])
        misses = np.linalg.norm(points - nearest(stroke.path, points)[1], axis=1)
        fault = f"the tool would be up to {1000 * misses.max():.2f} mm off its path"
        self._require(misses <= position_limit, fault, move, times)
        distance, due = stroke.at(np.minimum(times, stroke.total_ms / 1000))
        on_ramp = np.minimum(distance, stroke.length - distance) < _RAMP
        wanted = np.where(on_ramp | (due < 0.99 * due.max()), due, stroke.speed)
        steady = np.abs(speeds - wanted) <= speed_limit * stroke.speed
        self._require(steady, f"the speed would not be {1000 * stroke.speed:g} mm/s", move, times)
        turns = rotation_error(stroke.poses(distance) @ robot.mount("tcp", stroke.link), poses)
        aimed = np.linalg.norm(turns, axis=1) <= stroke.accuracy.angle
        self._require(aimed, "the tool would be held at the wrong angle", move, times)
