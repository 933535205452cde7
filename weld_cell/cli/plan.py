"""``weld plan``."""

from argparse import Namespace

from weld_cell.cli.output import Output, Row
from weld_core.cell import WELD_SPEED_MM_S, Cell
from weld_core.errors import BadInput
from weld_core.seam import read_seams
from weld_core.trajectory import Trajectory
from weld_planning.backends import make_planner, with_planner
from weld_planning.motion import Motion


def _goal(trajectory: Trajectory) -> Row:
    return {
        "times_s": trajectory.times.tolist(),
        "positions_rad": trajectory.positions.tolist(),
        "velocities_rad_s": trajectory.velocities.tolist(),
    }


def plan(args: Namespace, output: Output) -> None:
    """Plan each seam of a file. One that is welded in several arcs gets a line for each."""
    cell = Cell.load(args.cell) if args.cell else with_planner(Cell.load(), "embedded")
    cell, seams = with_planner(cell, args.planner) if args.planner else cell, read_seams(args.seam)
    slowest, fastest = WELD_SPEED_MM_S
    speed_mm_s = cell.settings.procedure.speed_mm_s if args.speed is None else args.speed
    if not slowest <= speed_mm_s <= fastest:
        raise BadInput(f"--speed is {speed_mm_s:g}; it must be {slowest:g} to {fastest:g} mm/s")
    motion, calibrated = Motion(cell, make_planner(cell)), cell.settings.calibration is not None
    for number, seam in enumerate(seams, 1):
        passes = motion.weld(seam, speed_mm_s / 1000)
        for arc, weld in enumerate(passes, 1):
            about = {"seam": number, "arc": arc, "arcs": len(passes), "calibrated": calibrated}
            line = {
                "joint_names": cell.robot.joint_names,
                "tool0_from_tcp": cell.robot.mount("tool0", "tcp").tolist(),
                "approach": _goal(weld.approach),
                "weld": _goal(weld.work),
                "retreat": _goal(weld.retreat),
            }
            row = {
                "seam_length_mm": 1000 * seam.length,
                "speed_mm_s": speed_mm_s,
                "duration_s": weld.work.duration,
                "points": len(weld.work.times),
            }
            output.result(about | line, about | row)
