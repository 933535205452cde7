"""Free moves between passes, and the order in which to visit seams."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from weld_core.geometry import Array, describe
from weld_planning.checks import Checker, Move
from weld_planning.planner import Berth, Unreachable
from weld_planning.sampling import along_line
from weld_planning.timing import Snag, time_waypoints

_ROOMS = (0.02, 0.008)
_KEPT = 0.4  # of the room that was searched with: less than half, as a search looks in steps
_FINE_STEP = 0.003
_LONGEST_RUN = 3
_GOAL_TOLERANCE = 1e-3


def _straightened(checker: Checker, waypoints: Array, berth: Berth) -> Array:
    """Without the waypoints that a straight line can skip, since the arm stops at each."""
    kept = [0]
    while (here := kept[-1]) < len(waypoints) - 1:
        near, far = here + 1, len(waypoints)
        there = far - 1
        while far - near > 1:
            line = along_line(checker.cell.robot, waypoints[here], waypoints[there], berth)
            near, far = (near, there) if checker.blocked(line, berth).any() else (there, far)
            there = (near + far) // 2
        kept.append(near)
    return waypoints[kept]


def search_berth(checker: Checker, room: float = _ROOMS[-1]) -> Berth:
    """What both ends of a free move must keep, by default at the least.

    Back ends know no wire, so they search with a nozzle that is padded to hold it.
    """
    return Berth(room + checker.cell.settings.procedure.stick_out_mm / 1000, room, None)


def transit(checker: Checker, start: Array, goal: Array) -> Move:
    """A checked move between two joint positions, with as wide a berth as their places allow."""
    settings, robot, ends = checker.cell.settings, checker.cell.robot, np.array([start, goal])
    places = [describe(tip) for tip in robot.tip(ends)]
    cause = ""
    for room in _ROOMS:
        wide = search_berth(checker, room)
        kept = Berth(_KEPT * room, _KEPT * room, _KEPT * room)
        if (blocked := checker.blocked(ends, wide)).any():
            cause = checker.blockage(ends[blocked.argmax()], wide)
            continue
        cause = "the search found no way round the obstacles"
        # Links have no berth from each other, so one may graze another between two looks.
        for berth in (wide, replace(wide, step=_FINE_STEP)):
            if (waypoints := checker.planner.connect(start, goal, berth)) is None:
                break
            if np.abs(waypoints[[0, -1]] - ends).max() > _GOAL_TOLERANCE:
                cause = "the planner reported success for only a part of the way"
                break
            waypoints = _straightened(checker, np.vstack([start, waypoints[1:-1], goal]), berth)
            speed = settings.robot.transit_speed_mm_s / 1000
            move = Move.of(time_waypoints(robot, waypoints, speed), kept)
            try:
                checker.check(move, start)
                return move
            except Snag as snag:
                cause = str(snag)
    raise Unreachable(f"there is no free move from {places[0]} to {places[1]}: {cause}")


def short_order(home: Array, visits: Sequence[tuple[Array, Array]], top_speeds: Array) -> list[int]:
    """An order that makes the round trip from ``home`` quick.

    Runs of visits are moved or reversed wherever that saves the most, until nothing does.

    Args:
        home: Joint positions.
        visits: The joint positions at which each visit starts and ends.
        top_speeds: The joints'.
    """
    starts, ends = np.swapaxes([*visits, (home, home)], 0, 1)
    times = (np.abs(ends[:, None] - starts) / top_speeds).max(axis=-1).tolist()

    def total(order: list[int]) -> float:
        return sum(times[a][b] for a, b in pairwise([-1, *order, -1]))

    order = list(range(len(visits)))
    while True:
        changed = [order]
        for first, stop in combinations(range(len(order) + 1), 2):
            run, rest = order[first:stop], order[:first] + order[stop:]
            changed.append(rest[:first] + run[::-1] + rest[first:])
            if len(run) <= _LONGEST_RUN:
                changed += [rest[:at] + run + rest[at:] for at in range(len(rest) + 1)]
        if (best := min(changed, key=total)) is order:
            return order
        order = best
