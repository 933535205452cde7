"""Scan passes and welds, each with its approach and retreat."""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

import numpy as np

from weld_core.cell import Cell
from weld_core.curves import stations
from weld_core.geometry import Array, describe
from weld_core.seam import Seam
from weld_core.trajectory import Trajectory
from weld_planning.course import Course, split_at_corners
from weld_planning.planner import Planner, Unreachable
from weld_planning.timing import Accuracy, Feed, Timer, time_waypoints
from weld_planning.tool_poses import Hold, Poses, scan_poses, straight_poses, torch_poses

_STAND_OFF = 0.08
_APPROACH_SPEED = 0.05
_WELD_ACCURACY = Accuracy(position=0.03e-3, speed=0.015)
_FREE_ACCURACY = Accuracy(position=0.2e-3, speed=0.25)
_MAX_PASS_TURN = np.radians(65)
_PASS_OVERLAP = 0.003
_SCAN_ROLLS = np.radians([0, 18, -18, 180, 162, -162])
_SWEEPS = np.radians([330, 300, 270, 230, 180, 90, 0])
_ROLLS = np.radians([0, 180, 20, -20, 160, -160, 45, -45, 135, -135, 90, -90])
_EASY_WRIST = np.radians(35)


@dataclass(frozen=True)
class Pass:
    """Down to the work, along it, and up again."""

    approach: Trajectory
    work: Trajectory
    retreat: Trajectory
    hold: Hold


@dataclass(frozen=True, order=True)
class _Option:
    """One way to hold the tool along a path.

    The arm's errors cancel between scan and weld only as far as both have the same joint
    positions. The cost is roughly the angle by which they will differ.
    """

    cost: float
    rank: int
    hold: Hold = field(compare=False)
    poses: Poses = field(compare=False)
    guide: tuple[Array, Array] | None = field(compare=False, default=None)


def _difference(a: Hold, b: Hold) -> float:
    """The cost of holding the tool one way and not another. Leaning changes the weld itself."""
    return float(np.arccos(np.cos(a.roll - b.roll)) + 5 * abs(a.lean - b.lean))


def _least_alike(weld: Pass, scans: list[list[Pass]]) -> Pass:
    passes = (scan for leg in scans for scan in leg)
    return max(passes, key=lambda scan: _difference(scan.hold, weld.hold))


def check_alike(seam: Seam, weld: Pass, scans: list[list[Pass]]) -> None:
    """Refuse a weld that is held so unlike its scans that the arm's errors would not cancel.

    A loop's passes overlap, so there the difference is measured and taken out.
    """
    apart = np.arccos(np.cos(_least_alike(weld, scans).hold.roll - weld.hold.roll))
    if not seam.closed and apart > _MAX_PASS_TURN:
        raise Unreachable(
            f"the tool must turn {np.degrees(apart):.0f} degrees between scan and weld at "
            f"{describe(seam.points[0])}, which makes the scan useless; turn or move the part"
        )


@dataclass(frozen=True)
class Motion:
    """Plans motion for one cell, on any back end. Failures raise `Refusal`."""

    cell: Cell
    planner: Planner

    def weld(self, seam: Seam, speed: float, *, like: Pass | None = None) -> Pass:
        """Weld a seam from its first point at ``speed`` m/s, if possible as another pass did."""
        course = Course.along(seam)
        turn, options = np.ptp(course.heading), []
        sweeps = np.unique(np.minimum(_SWEEPS, turn))
        for rank, (sweep, hold) in enumerate(product(sweeps, self._holds(_ROLLS))):
            # Before any scan, the laser may as well trail the torch as lead it.
            wishes = [like.hold] if like else [Hold(0), Hold(np.pi)]
            cost = (turn - sweep) / 2 + min(_difference(hold, wish) for wish in wishes)
            options.append(_Option(round(cost, 3), rank, hold, torch_poses(course, hold, sweep)))
        seed = like.work.positions[0] if like else self.cell.home
        return self._best(options, seed, Feed.at_speed(course.length, speed), _WELD_ACCURACY)

    def scans(self, seam: Seam, weld: Pass) -> list[list[Pass]]:
        """For each leg, passes that cover it and overrun its ends, held much as for the weld."""
        laser, mount = self.cell.settings.laser, self.cell.robot.mount("laser", "tcp")
        legs, speed = split_at_corners(seam), laser.scan_speed_mm_s / 1000
        overrun = 0.0 if seam.closed and len(legs) == 1 else laser.overrun_mm / 1000
        holds = self._holds(_SCAN_ROLLS)
        middle = weld.work.at(weld.work.duration / 2)

        def passes(course: Course) -> Iterator[Pass]:
            count = int(np.ptp(course.heading) // _MAX_PASS_TURN) + 1
            for first, last in pairwise(np.linspace(-overrun, course.length + overrun, count + 1)):
                start, length = first - _PASS_OVERLAP, last - first + 2 * _PASS_OVERLAP
                options = [
                    _Option(_difference(h, weld.hold), rank, h, scan_poses(course, start, h, mount))
                    for rank, h in enumerate(holds)
                ]
                yield self._best(options, middle, Feed.at_speed(length, speed), _FREE_ACCURACY)

        return [list(passes(Course.along(leg))) for leg in legs]

    def rehearse(self, seam: Seam, speed: float) -> tuple[Pass, list[list[Pass]]]:
        """A weld and its scans, all held alike. Where the scans need it, the weld gives way."""
        weld = self.weld(seam, speed)
        scans = self.scans(seam, weld)
        odd = _least_alike(weld, scans)
        if not seam.closed and odd.hold != weld.hold:
            weld = self.weld(seam, speed, like=odd)
            scans = self.scans(seam, weld)
        check_alike(seam, weld, scans)
        return weld, scans

    def best_start(self, seam: Seam) -> Seam:
        """A smooth loop, begun so that the last joint is mid-range half way round."""
        if not seam.closed or len(split_at_corners(seam)) > 1:
            return seam
        course, (lower, upper, _) = Course.along(seam), self.cell.robot.limits
        shares = np.linspace(0, 1, 18, endpoint=False)
        poses, off_center = torch_poses(course, Hold(), np.inf)(shares * course.length), {}
        for share, pose in zip(shares, poses, strict=True):
            with suppress(Unreachable):
                positions = self.planner.follow(pose[None], self.cell.home)[0]
                off_center[share] = abs(positions - (lower + upper) / 2)[-1]
        half_way = min(off_center, key=off_center.__getitem__, default=0.5)
        return seam.starting_at(round((half_way + 0.5) % 1 * (len(seam.points) - 1)))

    def transit(self, start: Array, goal: Array) -> Trajectory:
        """A free move between two joint positions."""
        speed = self.cell.settings.robot.transit_speed_mm_s / 1000
        return time_waypoints(self.cell.robot, self.planner.connect(start, goal), speed)

    def _holds(self, rolls: Array) -> list[Hold]:
        lean = np.radians(self.cell.settings.procedure.max_lean_deg)
        return [Hold(roll, side) for side in dict.fromkeys((0.0, lean, -lean)) for roll in rolls]

    @property
    def _timer(self) -> Timer:
        return Timer(self.planner, self.cell.robot, self.cell.settings.robot.max_points)

    def _best(self, options: list[_Option], seed: Array, feed: Feed, accuracy: Accuracy) -> Pass:
        """The cheapest option that works. Solving only raises a cost, so few need solving."""
        heapq.heapify(options)
        failures = []
        while options:
            option = heapq.heappop(options)
            try:
                if option.guide is None:
                    heapq.heappush(options, self._solved(option, seed, feed.length))
                    continue
                work = self._timer.along(option.poses, feed, option.guide, accuracy)
                down, up = (self._lift(work.positions[end]) for end in (0, -1))
                return Pass(down.reversed(), work, up, option.hold)
            except Unreachable as failure:
                failures.append(failure)
        raise Unreachable(f"{failures[0]}, and no other turn of the tool helps")

    def _solved(self, option: _Option, seed: Array, length: float) -> _Option:
        """The option with joint positions for every 50 mm or 15 degrees, and its full cost."""
        distance = stations(length, 0.002)
        steps = np.diff(option.poses(distance)[:, :3, :3], axis=0)
        turned = np.append(0, np.cumsum(np.linalg.norm(steps, axis=(1, 2)) / 2**0.5))
        effort = distance / 0.05 + turned / np.radians(15)
        distance = np.interp(stations(effort[-1], 1), effort, distance)
        positions = self.planner.follow(option.poses(distance), seed)
        self.planner.check_clear(positions)
        # Near a straight wrist, the small tilt between scan and weld swings joints 4 and 6 far.
        strain = max(_EASY_WRIST - np.arcsin(np.abs(np.sin(positions[:, -2])).min()), 0)
        return replace(option, cost=option.cost + 3 * strain, guide=(distance, positions))

    def _lift(self, positions: Array) -> Trajectory:
        """Back away along the wire."""
        start = self.cell.robot.base_from("tcp", positions)
        poses, feed = (
            straight_poses(start, -start[:3, 2]),
            Feed.at_speed(_STAND_OFF, _APPROACH_SPEED),
        )
        return self._timer.along(poses, feed, (np.zeros(1), positions[None]), _FREE_ACCURACY)
