"""Motion for parts laid all over the table: what can be planned, and whether any of it touches.

The seam is the true one, so that perception does not enter the figure. The obstacles are what the
simulated camera sees, and the judge of touches is the true scene.
"""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np

from weld_cell.touching import touches
from weld_cell.workers import in_workers
from weld_core.cell import Cell
from weld_core.geometry import Array, describe, pose
from weld_core.mask import SeamMask
from weld_core.seam import Seam
from weld_planning.backends import make_planner, with_planner
from weld_planning.checks import Move
from weld_planning.kinematics import solve_afar, wound
from weld_planning.motion import Motion
from weld_planning.obstacles import obstacle_points
from weld_planning.planner import Berth, Unreachable
from weld_planning.views import View, merge
from weld_sim.parts import PARTS
from weld_sim.world import World

REGIONS = {"middle": ((0.45, -0.4), (0.9, 0.4)), "table": ((-np.inf, -np.inf), (np.inf, np.inf))}
"""The lowest and highest (x, y) of the seam. The whole part lies on the table in any case."""

_VIEW_TURNS = np.radians(sorted(range(-165, 181, 15), key=abs))
_VIEW_ROLLS = np.radians([0, 30, -30, 180])
_VIEW_BERTH = Berth(0.04, 0.04, None)


@dataclass(frozen=True)
class Placement:
    """A seeded part in one of the `REGIONS`. The seed also picks which part it is."""

    region: str
    seed: int

    @property
    def part(self) -> str:
        """The parts take turns."""
        return [*PARTS][self.seed % len(PARTS)]


def _shift(placement: Placement, cell: Cell) -> Array:
    """From where the simulator lays the part to anywhere that it fits, with equal chance."""
    part = World(cell, placement.part, placement.seed, ideal_arm=True).part
    assert part is not None
    seam, plates = part.seam[:, :2], np.concatenate(part.plates).reshape(-1, 3)[:, :2]
    (low, high), table = REGIONS[placement.region], cell.settings.table
    least = np.maximum(low - seam.min(axis=0), table.min_m[:2] - plates.min(axis=0))
    most = np.minimum(high - seam.max(axis=0), table.max_m[:2] - plates.max(axis=0))
    return np.append(np.random.default_rng(placement.seed).uniform(least, most), 0)


def _retaught(motion: Motion, shift: Array) -> Cell:
    """The cell with its views moved along, and turned about the part where the arm needs it."""
    cell, robot = motion.cell, motion.cell.robot
    cameras = robot.base_from("camera", cell.views)
    eye, gaze = cameras[0, :3, 3], cameras[0, :3, 2]
    spot = eye + gaze * (cell.settings.table.max_m[2] - eye[2]) / gaze[2]
    (lower, upper, _), views = robot.limits, []
    for camera in cameras:
        poses = [
            pose(spot + shift, (0, 0, turn)) @ pose(-spot) @ camera @ pose(rpy=(0, 0, roll))
            for turn, roll in product(_VIEW_TURNS, _VIEW_ROLLS)
        ]
        bend = np.full(len(poses), np.sign(cell.home[4]))
        found = solve_afar(robot, np.array(poses) @ robot.mount("camera", "tcp"), cell.home, bend)
        found = wound(found, (lower + upper) / 2)
        found = found[((lower < found) & (found < upper)).all(axis=1)]
        if not len(found := found[~motion.planner.collides(found, _VIEW_BERTH)]):
            raise Unreachable(f"the camera cannot be turned toward {describe(spot + shift)}")
        views.append(tuple(np.degrees(found[0])))
    return replace(cell, settings=cell.settings.model_copy(update={"views_deg": tuple(views)}))


def _job_moves(motion: Motion, seam: Seam) -> list[Move]:
    """What a job would send for one seam: views, scans, weld, the scans again, and back."""
    cell = motion.cell
    plan = motion.rehearse(seam, cell.settings.procedure.speed)
    scans = [each for leg in plan.scans for each in leg]
    here, moves = cell.home, []
    for view in cell.views[1:]:
        moves.append(motion.transit(here, here := view))
    for each in (*scans, *plan.weld, *scans):
        moves += [motion.transit(here, each.approach.positions[0])]
        moves += [each.approach, each.work, each.retreat]
        here = each.retreat.positions[-1]
    return [*moves, motion.transit(here, cell.home)]


def lay_out(placement: Placement) -> tuple[Motion, World, Seam]:
    """The part in its place, its true seam, and a planner that has had the first view of it."""
    cell = with_planner(Cell.load(), "embedded")
    motion = Motion(cell, make_planner(cell))
    motion = replace(motion, cell=(cell := _retaught(motion, _shift(placement, cell))))
    world = World(cell, placement.part, placement.seed, ideal_arm=True)
    assert world.part is not None
    frame, base_from_camera = world.frame(), cell.robot.base_from("camera", cell.home)
    view = merge([View(frame, base_from_camera, SeamMask(np.zeros(frame.depth.shape)))])
    motion.planner.set_obstacles(obstacle_points(view.points, cell.settings.table.max_m[2]))
    return motion, world, Seam(world.part.seam, world.part.normals, world.part.joint)


def try_placement(placement: Placement) -> dict[str, Any]:
    """Plan one placement's motion, and look for touches."""
    line = {"region": placement.region, "seed": placement.seed, "part": placement.part}
    try:
        motion, world, seam = lay_out(placement)
        started = time.process_time()
        moves = _job_moves(motion, seam)
    except Unreachable as refusal:
        return line | {"planned": False, "reason": str(refusal), "touches": False}
    line |= {"planned": True, "reason": None, "cpu_s": round(time.process_time() - started, 3)}
    triangles = np.concatenate([mesh for _, mesh in world.scene.solids])
    stick_out = motion.cell.settings.procedure.stick_out_mm / 1000
    return line | {"touches": touches(motion.cell.robot, stick_out, triangles, moves)}


def try_placements(placements: Sequence[Placement]) -> Iterator[dict[str, Any]]:
    """`try_placement` on all cores, in order."""
    return in_workers(try_placement, placements)


def tally(region: str, lines: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Figures over a region's placements."""
    times = [line["cpu_s"] for line in lines if line["planned"]]
    return {
        "region": region,
        "placements": len(lines),
        "planned": round(len(times) / len(lines), 4),
        "touching": sum(line["touches"] for line in lines),
        "median_cpu_s": float(np.median(times)) if times else None,
    }
