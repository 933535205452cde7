"""Parse the command line and run one command. Heavy libraries load only once it is known."""

import math
import os
import sys
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from weld_cell.cli.output import Output
from weld_core.errors import BadInput, Refusal

_PARTS = "straight_butt, l_butt, round_butt, corner, v_groove, fillet or lap"
_PLANNERS = ("moveit", "embedded")


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise ArgumentTypeError(f"{text} is less than {least}")
        return int(text)

    return whole_number


def _scale(text: str) -> float:
    if not math.isfinite(float(text)) or float(text) == 0:
        raise ArgumentTypeError(f"a scale cannot be {text}")
    return float(text)


def _command(group: Any, name: str, handler: str, about: str) -> Callable[..., Any]:
    """Add a command that ``module.function`` serves, and return its ``add_argument``."""
    parser = group.add_parser(name, help=about, description=about)
    parser.set_defaults(handler=handler)
    parser.add_argument("--json", action="store_true", help="print JSON Lines and nothing else")
    return parser.add_argument


def _family(commands: Any, name: str, about: str) -> Any:
    parser = commands.add_parser(name, help=about, description=about)
    return parser.add_subparsers(required=True, metavar="WHAT")


def _model_option(add: Callable[..., Any]) -> None:
    add("--model", type=Path, metavar="FILE", help="a seam model (default: the shipped one)")


def _simulation_options(add: Callable[..., Any]) -> None:
    add("--arm", choices=("real", "ideal"), default="real", help="ideal has no hidden errors")
    add("--no-correction", action="store_true", help="weld on the camera's path, to compare")
    _model_option(add)


def _depth_options(add: Callable[..., Any]) -> None:
    add("--depth", type=Path, metavar="PNG", help="16-bit millimetres, aligned to colour")
    add("--camera-info", type=Path, metavar="YAML", help="the ROS calibration; goes with --depth")


def _parser() -> ArgumentParser:
    parser = ArgumentParser(
        prog="weld",
        description="Find weld seams, plan their motion, and correct it with a laser.",
        epilog="Exit status: 0 done, 1 refused with a reason, 2 bad input.",
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    add = _command(commands, "demo", "simulation.demo", "weld one part in the simulated cell")
    add("--part", default="straight_butt", help=f"{_PARTS} (default: %(default)s)")
    add("--seed", type=_at_least(0), default=0, help="picks the part's size, pose and look")
    _simulation_options(add)
    add("--fault", choices=("no_seam", "no_depth", "out_of_reach"), help="see a job refuse")
    add("--planner", choices=_PLANNERS, default="embedded", help="default: %(default)s")
    add("--out", type=Path, metavar="DIR", help="a new folder (default: one under weld_runs/)")

    add = _command(commands, "segment", "images.segment", "find seams in photos")
    add("files", type=Path, nargs="+", metavar="IMAGE")
    _depth_options(add)
    _model_option(add)
    add("--out", type=Path, metavar="DIR", help="save each mask and overlay here")

    add = _command(commands, "trace", "images.trace_masks", "turn ready masks into centerlines")
    add("files", type=Path, nargs="+", metavar="MASK")
    _depth_options(add)

    add = _command(commands, "plan", "plan.plan", "plan the weld of a seam in base_link")
    add("seam", type=Path, metavar="SEAM.json")
    add("--speed", type=float, metavar="MM_S", help="travel speed (default: the cell's)")
    add("--cell", type=Path, metavar="YAML", help="a cell file (default: the shipped one)")
    add("--planner", choices=_PLANNERS, help="default: the given cell's, or embedded")

    add = _command(commands, "track", "track.track", "find the joint in laser profiles")
    add("file", type=Path, metavar="FILE", help="a bag, a Gocator CSV export or a plain table")
    add("--joint", default="auto", help="auto, butt, v_groove, u_groove, fillet, lap or corner")
    add("--x-scale", type=_scale, default=1.0, metavar="S", help="multiplies x")
    add("--z-scale", type=_scale, default=1.0, metavar="S", help="multiplies z; negative for range")
    add("--invalid", type=float, metavar="V", help="the z, before scaling, that means no return")
    add("--topic", help="the bag's topic of profiles")

    add = _command(commands, "replay", "replay.replay", "find and correct the seams in a bag")
    add("bag", type=Path, metavar="BAG", help="a ROS 2 bag's folder, or a .mcap or .db3 file")
    add("--out", type=Path, metavar="DIR", help="a new folder (default: one under weld_runs/)")
    add("--cell", type=Path, metavar="YAML", help="its calibration overrules the bag's mounts")
    _model_option(add)
    add("--start", type=float, default=0.0, metavar="S", help="seconds from the first message")
    add("--end", type=float, default=math.inf, metavar="S", help="likewise")
    for stream in ("color", "depth", "info", "joint", "profile"):
        add(f"--{stream}-topic", metavar="TOPIC", help="where several would do")

    _command(commands, "run", "operating.run", "start a job on a running cell, and follow it")
    add = _command(commands, "approve", "operating.approve", "agree to the seams that RViz shows")
    add("fingerprint", help="as RViz shows it above the seams")
    _command(commands, "stop", "operating.stop", "stop the running job: arm and arc")

    bench = _family(commands, "bench", "measure speed")
    add = _command(bench, "ros", "operating.bench", "feed the nodes at the sensors' full rates")
    add("--seconds", type=_at_least(5), default=60, help="default: %(default)s")

    train = _family(commands, "train", "train a network")
    add = _command(train, "seams", "learning.train_seams", "train the seam network from scratch")
    add("folder", type=Path, metavar="DIR", help="holds images/ and masks/")
    add("--out", type=Path, required=True, metavar="FILE", help="the new ONNX model")
    add("--steps", type=_at_least(1), help="batches of 8 crops (default: 3 an image, at least 300)")
    add("--seed", type=_at_least(0), default=0)

    dataset = _family(commands, "dataset", "make training data")
    add = _command(dataset, "render", "learning.render", "render labelled images of random parts")
    add("out", type=Path, metavar="DIR", help="a new folder")
    add("--count", type=_at_least(1), default=5000, help="default: %(default)s")
    add("--first-seed", type=_at_least(0), default=0, metavar="N")
    add("--materials", type=Path, metavar="DIR", help="real *albedo* textures and *.hdr lights")
    add("--negatives", type=Path, metavar="DIR", help="photos of steel with no open seam")

    evaluate = _family(commands, "evaluate", "measure accuracy")
    add = _command(evaluate, "campaign", "simulation.campaign", "weld every part on many seeds")
    add("--seeds", type=_at_least(1), default=10, metavar="N", help="for each part (default: 10)")
    add("--first-seed", type=_at_least(0), default=2000, metavar="N", help="default: %(default)s")
    _simulation_options(add)
    add = _command(evaluate, "placements", "plan.placements", "plan parts laid all over the table")
    add("--count", type=_at_least(1), default=200, metavar="N", help="a region (default: 200)")
    add("--first-seed", type=_at_least(0), default=1000, metavar="N", help="default: %(default)s")
    add = _command(evaluate, "photos", "images.evaluate", "score centerlines on labelled photos")
    add("folder", type=Path, metavar="DIR", help="holds the photos and centerlines.json")
    _model_option(add)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the ``weld`` command and return its exit status."""
    args = _parser().parse_args(arguments)
    module, function = args.handler.split(".")
    output = Output(as_json=args.json)
    try:
        try:
            return getattr(import_module(f"weld_cell.cli.{module}"), function)(args, output) or 0
        finally:
            output.finish()
    except Refusal as refusal:
        output.problem(f"refused: {refusal}")
        return 1
    except BrokenPipeError:  # the reader, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (BadInput, OSError) as error:
        output.problem(str(error))
        return 2
    except KeyboardInterrupt:
        return 130
