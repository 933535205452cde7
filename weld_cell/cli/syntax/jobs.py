"""Commands that plan, simulate or replay a job."""

import math
from pathlib import Path

from weld_cell.cli.syntax.common import PLANNERS, AddOption, Commands, at_least, model_option

_PARTS = (
    "straight_butt, l_butt, round_butt, corner, v_groove, fillet, lap, "
    "stiffener, long_butt, bracket, round_tube or square_tube"
)


def _simulation_options(add: AddOption) -> None:
    add("--arm", choices=("real", "ideal"), default="real", help="ideal has no hidden errors")
    add("--no-correction", action="store_true", help="weld on the camera's path, to compare")
    add("--calibrate", action="store_true", help="hide the tool's mounts, and measure them first")
    model_option(add)


def _campaign_options(add: AddOption) -> None:
    add("--workers", type=at_least(1), metavar="N", help="processes (default: one for each core)")
    _simulation_options(add)


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("demo", "demo.demo", "weld one part in the simulated cell")
    add("--part", default="straight_butt", help=f"{_PARTS} (default: %(default)s)")
    add("--seed", type=at_least(0), default=0, help="picks the part's size, pose and look")
    _simulation_options(add)
    about = "lay the same part elsewhere, as the next of a batch"
    add("--placement", type=at_least(1), default=0, metavar="N", help=about)
    add("--program", type=Path, metavar="FILE", help="follow this part program")
    add("--dry-run", action="store_true", help="as a cell does until it enables welding")
    add("--fault", choices=("no_seam", "no_depth", "out_of_reach"), help="see a job refuse")
    add("--defect", choices=("undercut", "excess", "skip"), help="see a bad bead hold the job")
    add("--bead-model", type=Path, metavar="FILE", help="judge the bead's photo too")
    add("--planner", choices=PLANNERS, default="embedded", help="default: %(default)s")
    add("--out", type=Path, metavar="DIR", help="a new folder (default: one under weld_runs/)")

    add = commands.add("plan", "plan.plan", "plan the weld of a seam in base_link")
    add("seam", type=Path, metavar="SEAM.json")
    add("--speed", type=float, metavar="MM_S", help="travel speed (default: the cell's)")
    add("--cell", type=Path, metavar="YAML", help="a cell file (default: the shipped one)")
    add("--planner", choices=PLANNERS, help="default: the given cell's, or embedded")

    add = commands.add("replay", "replay.replay", "find and correct the seams in a bag")
    add("bag", type=Path, metavar="BAG", help="a ROS 2 bag's folder, or a .mcap or .db3 file")
    add("--out", type=Path, metavar="DIR", help="a new folder (default: one under weld_runs/)")
    add("--cell", type=Path, metavar="YAML", help="its calibration overrules the bag's mounts")
    add("--program", type=Path, metavar="FILE", help="the job's, if that had views of its own")
    model_option(add)
    add("--start", type=float, default=0.0, metavar="S", help="seconds from the first message")
    add("--end", type=float, default=math.inf, metavar="S", help="likewise")
    for stream in ("color", "depth", "info", "joint", "profile"):
        add(f"--{stream}-topic", metavar="TOPIC", help="where several would do")

    for name, parts, seed in (("campaign", "simple", 3000), ("fabrications", "harder", 6000)):
        add = commands.add(
            f"evaluate {name}", f"campaigns.{name}", f"weld the {parts} parts on many seeds"
        )
        add("--part", action="append", help="only this one; may be repeated")
        add("--seeds", type=at_least(1), default=10, metavar="N", help="a part (default: 10)")
        add(
            "--first-seed", type=at_least(0), default=seed, metavar="N", help="default: %(default)s"
        )
        _campaign_options(add)
    add = commands.add("evaluate programs", "campaigns.programs", "weld a batch by one program")
    add("--part", default="stiffener", help="default: %(default)s")
    add("--seed", type=at_least(0), default=6000, help="default: %(default)s")
    add("--placements", type=at_least(1), default=50, metavar="N", help="default: %(default)s")
    add("--wrong", type=at_least(0), default=22, metavar="N", help="other parts (default: 22)")
    _campaign_options(add)
    add = commands.add(
        "evaluate placements", "trials.placements", "plan parts laid all over the table"
    )
    add("--count", type=at_least(1), default=200, metavar="N", help="a region (default: 200)")
    add("--first-seed", type=at_least(0), default=1000, metavar="N", help="default: %(default)s")
    add = commands.add("evaluate faults", "trials.faults", "run jobs with faults injected")
    add("--jobs", type=at_least(1), default=1000, metavar="N", help="default: %(default)s")
    add("--first-seed", type=at_least(0), default=0, metavar="N", help="default: %(default)s")
    add("--no-guard", action="store_true", help="to see what the guard is worth")
