"""Which way to go along a seam, and where to start on a loop."""

import numpy as np

from weld_core.cell import Cell
from weld_core.curves import arclength
from weld_core.geometry import describe
from weld_core.seam import Seam
from weld_planning.course import Course, split_at_corners
from weld_planning.kinematics import solve_afar, wound
from weld_planning.planner import Unreachable
from weld_planning.tool_poses import seam_from_torch

_STEEP = np.radians(15)
_PLACES = 48


def _starts(cell: Cell, loop: Seam) -> list[int]:
    """For each bend of the wrist, the point at which a tool that turns with the loop must stop."""
    course, (lower, upper, _) = Course.along(loop), cell.robot.limits
    push = np.radians(cell.settings.procedure.travel_angle_deg)
    distance = np.linspace(0, course.length, _PLACES + 1)
    poses = course.frames(distance) @ seam_from_torch(np.array([np.pi * (push > 0), 0, push]))
    corners = np.cumsum([0] + [len(leg.points) - 1 for leg in split_at_corners(loop)[:-1]])
    allowed = corners if len(corners) > 1 else np.arange(len(loop.points) - 1)
    starts = []
    for bend in np.ones((2, len(poses))) * [[1], [-1]]:
        positions = wound(solve_afar(cell.robot, poses, cell.home, bend), (lower + upper) / 2)
        jump = np.nan_to_num(np.abs(np.diff(positions, axis=0)).max(axis=1)).argmax()
        apart = np.abs(arclength(loop.points)[allowed] - distance[jump : jump + 2].mean())
        starts.append(int(allowed[np.minimum(apart, course.length - apart).argmin()]))
    return [*dict.fromkeys(starts)]


def _falls(seam: Seam) -> bool:
    """Whether metal would run ahead of the arc, which spoils the fusion."""
    return bool(seam.points[0, 2] - seam.points[-1, 2] > np.sin(_STEEP) * seam.length)


def uphill(seam: Seam) -> Seam:
    """The seam, unless it runs steeply down."""
    if _falls(seam):
        raise Unreachable(f"the seam from {describe(seam.points[0])} runs steeply downhill")
    return seam


def ways_along(cell: Cell, seam: Seam) -> list[Seam]:
    """The seam in each direction and from each start that is worth trying."""
    ways = [seam, seam.reversed()]
    if seam.closed:
        return [way.starting_at(start) for way in ways for start in _starts(cell, way)]
    return [way for way in ways if not _falls(way)]
