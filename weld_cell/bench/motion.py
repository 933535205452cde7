"""Planning a weld, beside RoboPlan's Cartesian planner."""

import json
from collections.abc import Iterator
from functools import partial

import numpy as np
from roboplan import cartesian_planning, core

from weld_cell.bench.timing import Bench, Peer, Timing
from weld_core.cell import Cell, PlannerName
from weld_core.curves import nearest, stations
from weld_core.geometry import Array, pose
from weld_core.seam import Seam
from weld_core.urdf import GROUP, srdf_text, urdf_text
from weld_planning.backends import make_planner, with_planner
from weld_planning.checks import Move
from weld_planning.motion import Motion
from weld_planning.timing import WELDING

_STEP_M = 0.002  # as far apart as ours looks for collisions


def _wave(length: float, seed: int) -> Seam:
    """A level seam with a point for every millimetre, as a scan gives it."""
    x, phase = np.random.default_rng(seed).uniform((0.65, 0), (0.75, 2 * np.pi))
    y = stations(length, 0.001) - length / 2
    points = np.column_stack([x + 0.03 * np.sin(14 * y + phase), y, np.full(len(y), 0.01)])
    return Seam(points, np.tile((0.0, 0.0, 1.0), (len(y), 1)), "butt")


class _RoboPlan:
    """The same robot and table, and the same tolerances."""

    def __init__(self, cell: Cell) -> None:
        self._robot, (low, high) = cell.robot, cell.settings.table.corners
        scene = core.Scene("cell", core.loadUrdfSceneDescriptionFromXml(urdf_text(cell.robot)))
        scene.importSrdf(srdf_text(cell.robot))
        table = core.Box(*(high - low)), pose((low + high) / 2), np.ones(4)
        scene.addBoxGeometry("table", "base_link", *table)
        self._scene = scene

    def peer(self, seam: Seam, ours: list[Move], speeds: list[float]) -> Peer:
        """It is handed the tool's poses along our moves, which ours has to search for."""
        postures = [
            move.at(stations(move.duration, _STEP_M / speed))
            for move, speed in zip(ours, speeds, strict=True)
        ]
        paths = [
            core.CartesianPath(["base_link"], ["tcp"], [[*self._robot.base_from("tcp", each)]])
            for each in postures
        ]
        starts = [each[0] for each in postures]

        def compare(_: object, theirs: list[Array]) -> str:
            tips = self._robot.tip(theirs[1])
            miss = np.linalg.norm(tips - nearest(seam.points, tips)[1], axis=1).max()
            return f"{len(tips)} points, within {1000 * miss:.3f} mm of the seam"

        return Peer("RoboPlan", lambda: [*map(self._follow, paths, starts, speeds)], compare)

    def _follow(self, path: core.CartesianPath, start: Array, speed: float) -> Array:
        options = cartesian_planning.CartesianPlannerOptions(
            GROUP,
            dt=_STEP_M / speed,
            max_linear_speed=speed,
            max_position_error=WELDING.position,
            max_orientation_error=WELDING.angle,
        )
        planner = cartesian_planning.CartesianPathPlanner(self._scene, options)
        planned = planner.plan(path, core.JointConfiguration(self._robot.joint_names, start))
        positions = np.array(planned.positions)
        return positions[[not self._scene.hasCollisions(each) for each in positions]]


def plan(bench: Bench, planner: PlannerName) -> Iterator[Timing]:
    """Approach, weld and retreat, each timed and checked."""
    cell = with_planner(Cell.load(), planner)
    motion, roboplan = Motion(cell, make_planner(cell)), _RoboPlan(cell)
    for scale in bench.scales:
        seam = _wave(0.096 * scale, bench.seed)
        weld, size = partial(motion.weld, seam, cell.settings.procedure.speed), f"{scale / 10:g} m"
        (arc,) = weld()
        moves = [arc.approach, arc.work, arc.retreat]
        speeds = [move.stroke.speed for move in moves if move.stroke]
        yield from bench.calls(size, weld, roboplan.peer(seam, moves, speeds))
        content = {"points_m": seam.points.tolist(), "normals": seam.normals.tolist()}
        (path := bench.folder / "seam.json").write_text(json.dumps(content))
        yield bench.command(size, "plan", path, "--planner", planner)
