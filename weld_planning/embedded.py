"""The planning back end that needs no ROS. It stands on FCL and OMPL, as MoveIt does."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from ompl import base, geometric, util

from weld_core.cell import Cell
from weld_core.geometry import Array
from weld_planning import kinematics
from weld_planning.clearance import Clearance
from weld_planning.obstacles import Obstacles
from weld_planning.planner import Berth
from weld_planning.sampling import along_line

_ROOM = np.radians(50)  # that a detour may take beyond its ends and the first view, for each joint
_BRANCH = 0.8
_MAX_BRANCHES = 400  # a count and not a time, so that a busy computer finds the same path


class _Lines(base.MotionValidator):  # type: ignore[misc]
    """Lets OMPL check a whole line in one call."""

    def __init__(self, space: Any, clear: Callable[[Array, Array], bool]) -> None:
        super().__init__(space)
        self._clear = clear

    def checkMotion(self, start: Any, goal: Any) -> bool:  # noqa: N802
        return self._clear(np.array(start[0:6]), np.array(goal[0:6]))


def _search(ends: Array, bounds: Array, clear: Callable[[Array, Array], bool]) -> Array | None:
    """RRT-Connect between two joint positions, within a row of lower and of upper bounds."""
    util.noOutputHandler()
    util.RNG.setSeed(1)
    space, box = base.RealVectorStateSpace(6), base.RealVectorBounds(6)
    box.low, box.high = bounds.tolist()
    space.setBounds(box)
    setup = geometric.SimpleSetup(space)
    information = setup.getSpaceInformation()
    setup.setStateValidityChecker(lambda state: True)  # the lines' ends are checked with them
    information.setMotionValidator(_Lines(information, clear))
    start, goal = space.allocState(), space.allocState()
    start[0:6], goal[0:6] = ends.tolist()
    setup.setStartAndGoalStates(start, goal)
    planner, branches = geometric.RRTConnect(information), count()
    planner.setRange(_BRANCH)
    setup.setPlanner(planner)
    setup.solve(base.PlannerTerminationCondition(lambda: next(branches) > _MAX_BRANCHES))
    if not setup.haveExactSolutionPath():
        return None
    path = setup.getSolutionPath()
    setup.getPathSimplifier().partialShortcutPath(path, 20)
    return np.array([state[0:6] for state in path.getStates()])


class EmbeddedPlanner:
    """A `Planner` for one cell."""

    def __init__(self, cell: Cell) -> None:
        self._robot, self._home = cell.robot, cell.home
        self.obstacles = Obstacles.of(cell.settings)
        self._clearance = Clearance(self._robot, self.obstacles)

    def set_obstacles(self, points: Array) -> None:
        """Avoid these points."""
        self.obstacles = replace(self.obstacles, cloud=points)
        self._clearance = Clearance(self._robot, self.obstacles)

    def solve(self, base_from_tcp: Array, seeds: Array) -> Array:
        """Solve all poses at once."""
        return kinematics.solve(self._robot, base_from_tcp, seeds, 1e-9)

    def collides(self, positions: Array, berth: Berth) -> Array:
        """Which of the joint positions collide."""
        return np.isin(np.arange(len(positions)), [*self._clearance.contacts(positions, berth)])

    def contact(self, position: Array, berth: Berth) -> tuple[str, str]:
        """What touches."""
        return self._clearance.contacts(position[None], berth)[0]

    def connect(self, start: Array, goal: Array, berth: Berth) -> Array | None:
        """Go straight if that is clear, and search otherwise."""

        def clear(first: Array, last: Array) -> bool:
            return not self._clearance.contacts(along_line(self._robot, first, last, berth), berth)

        ends, (lower, upper, _) = np.array([start, goal]), self._robot.limits
        if clear(start, goal):
            return ends
        known = np.vstack([ends, self._home])
        bounds = np.clip([known.min(axis=0) - _ROOM, known.max(axis=0) + _ROOM], lower, upper)
        return _search(ends, bounds, clear)
