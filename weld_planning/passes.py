"""Routes to checked goals: down to the work, along it, and up again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from weld_core.curves import interpolate, stations
from weld_core.geometry import Array, describe, pose
from weld_core.robot import Robot
from weld_planning.checks import Checker, Move
from weld_planning.ladder import Ladder
from weld_planning.likeness import Postures
from weld_planning.planner import Berth, Impasse, Unreachable
from weld_planning.route import Route
from weld_planning.timing import ARC_OFF, JOINT_SPEED_SHARE, Snag, Stroke, probe_times, time_stroke
from weld_planning.transit import search_berth

_LIFTS_M = np.array(  # along the wire, upward, and toward the laser
    [
        *((back, 0, 0) for back in (0.08, 0.04, 0.16)),
        *((0.06, 0, way * 0.03) for way in (1, -1)),  # away from a wall
        *((0.012, 0.025, way * 0.07) for way in (1, -1)),  # at the limit of the arm's reach
    ]
)
_APPROACH_SPEED = 0.05
_ATTEMPTS = 12
_RAMP_POINTS = 3
_MAX_SLOWING = 3
_SHORTEST_PASS = 0.005
_SAME_PLACE = 0.008


@dataclass(frozen=True)
class Pass:
    """Three goals, of which only ``work`` may have the arc on."""

    approach: Move
    work: Move
    retreat: Move


def postures(robot: Robot, passes: Sequence[Pass], link: str) -> Postures:
    """How the arm stands, about every 2 mm, while a link follows the seam."""
    positions = np.concatenate(
        [
            work.at(stations(work.duration, 0.002 / work.stroke.speed))
            for work in (each.work for each in passes)
            if work.stroke
        ]
    )
    return Postures(robot, robot.base_from(link, positions)[:, :3, 3], positions)


class _Stuck(Impasse):
    """A route fails at this distance along its course, where another may not."""

    def __init__(self, snag: Snag, route: Route, distance: float) -> None:
        super().__init__(
            str(snag), route.sweep.course.point(distance), scanning=route.sweep.scanning
        )
        self.distance = distance


def _stroke(robot: Robot, route: Route, first: float, last: float) -> Stroke:
    sweep = route.sweep
    course, link_from_tcp = sweep.course, robot.mount(sweep.link, "tcp")

    def poses(distance: Array) -> Array:
        return route.poses(first + distance) @ link_from_tcp

    ends = course.frames(np.array([first, last]))[:, :3, 3]
    between = (course.distance > first + 1e-5) & (course.distance < last - 1e-5)
    path = np.vstack([ends[0], course.exact[between], ends[1]])
    if first < 0 or last > course.length:
        path = course.frames(first + stations(last - first, 0.0005))[:, :3, 3]
    return Stroke(
        poses, last - first, sweep.speed, sweep.link, path, sweep.accuracy, course.corners
    )


def _slide(start: Array, stop: Array, speed: float) -> Stroke:
    """A straight line between two poses that are turned alike."""
    path = np.array([start[:3, 3], stop[:3, 3]])
    length = float(np.linalg.norm(path[1] - path[0]))

    def poses(distance: Array) -> Array:
        return start + distance[:, None, None] / length * (stop - start)

    return Stroke(poses, length, speed, "tcp", path, ARC_OFF)


def _lifts(base_from_tcp: Array) -> Array:
    """Shifts away from the work: along the wire or, failing that, aslant."""
    ahead, _, wire = base_from_tcp[:3, :3].T
    return _LIFTS_M @ [-wire, (0, 0, 1), ahead]


def lift(checker: Checker, position: Array, berth: Berth, *, down: bool) -> Move:
    """Straight to the work or away from it, as far as lets a free move go on from there."""
    robot, settings = checker.cell.robot, checker.cell.settings.robot
    speed = min(_APPROACH_SPEED, settings.transit_speed_mm_s / 1000)
    low, snags = robot.base_from("tcp", position), []
    for shift in _lifts(low):
        high = pose(shift) @ low
        try:
            up = _slide(low, high, speed)
            goal = time_stroke(checker.planner, robot, up, (np.zeros(1), position[None]))
            if checker.blocked(goal.positions[-1:], free := search_berth(checker))[0]:
                raise Snag(checker.blockage(goal.positions[-1], free), goal.duration)
            move = Move.of(goal, berth, up)
            if down:
                move = Move.of(goal.reversed(), berth, _slide(high, low, speed))
            checker.check(move, move.positions[0])
            return move
        except Snag as snag:
            snags.append(snag)
    raise snags[0]


def _work(checker: Checker, route: Route, stroke: Stroke, guide: tuple[Array, Array]) -> Move:
    """A stroke's goal, checked if it is short enough to send. A scan slows down for the joints."""
    robot = checker.cell.robot
    goal = time_stroke(checker.planner, robot, stroke, guide)
    if route.sweep.scanning:
        speeds = np.abs(goal.at(probe_times(goal, stroke.speed), 1)) / robot.limits[2]
        if 1 < (rush := 1.05 * speeds.max() / JOINT_SPEED_SHARE) < _MAX_SLOWING:
            stroke = replace(stroke, speed=stroke.speed / rush)
            goal = time_stroke(checker.planner, robot, stroke, guide)
    work = Move.of(goal, route.sweep.berth, stroke)
    if len(work.times) <= checker.cell.settings.robot.max_points:
        checker.check(work, work.positions[0])
    return work


def _passes(checker: Checker, route: Route, first: float, last: float) -> list[Pass]:
    """One pass over a stretch, or several if one goal cannot hold the points that it needs."""
    robot, most = checker.cell.robot, checker.cell.settings.robot.max_points
    sweep, overlap = route.sweep, route.sweep.overlap or 0.0
    stroke = _stroke(robot, route, first - overlap, last + overlap)
    guide = route.distance - first + overlap, route.positions
    try:
        work = _work(checker, route, stroke, guide)
    except Snag as snag:
        distance = first - overlap + stroke.at(np.array(snag.time))[0].item()
        raise _Stuck(snag, route, distance) from snag
    if (count := len(work.times)) > most:
        pieces = int(np.ceil(count / (most - _RAMP_POINTS)))
        knots = first - overlap + stroke.at(work.times)[0]
        cuts = np.quantile(knots, np.arange(1, pieces) / pieces)
        if np.diff([first, *cuts, last]).min() < _SHORTEST_PASS:
            where = describe(robot.tip(interpolate(cuts - first + overlap, *guide)[0]))
            raise Unreachable(f"{most} points a goal cannot keep the tool to its path at {where}")
        spans = pairwise([first, *cuts, last])
        return [each for span in spans for each in _passes(checker, route, *span)]
    lifts = []
    for end, distance in ((0, first), (-1, last)):
        try:
            lifts.append(lift(checker, work.positions[end], sweep.berth, down=end == 0))
        except Snag as snag:
            raise _Stuck(snag, route, distance) from snag
    return [Pass(lifts[0], work, lifts[1])]


def plan_passes(checker: Checker, ladder: Ladder) -> list[Pass]:
    """Checked passes along a ladder's best routes. What fails between rungs is searched round."""
    failures: list[_Stuck] = []
    for _ in range(_ATTEMPTS):
        try:
            return [
                each
                for route in ladder.search()
                for each in _passes(checker, route, *route.distance[[0, -1]])
            ]
        except _Stuck as stuck:
            failures.append(stuck)
            ladder.avoid(stuck.distance)
        except Impasse as impasse:  # of our own making, where every hold there has been tried
            if failures and np.linalg.norm(failures[-1].place - impasse.place) < _SAME_PLACE:
                raise failures[-1] from impasse
            raise
    raise failures[0]
