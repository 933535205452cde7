"""``weld calibrate``."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from matplotlib.image import imsave

from weld_cell.calibration.mounts import Board, Session
from weld_cell.calibration.sources import live, recorded
from weld_cell.calibration.steps import Calibrator
from weld_cell.cli.output import Output
from weld_cell.replay.topics import Wishes
from weld_core.calibration import Calibration, CalibrationFile, names_a_version
from weld_core.cell import Cell, CellFile
from weld_core.errors import BadInput, Refusal
from weld_core.files import claim_file, read_yaml
from weld_core.robot import Robot

_FOLDER = Path("calibration")
_SQUARE_PX = 600


def _run(
    args: Namespace,
    output: Output,
    name: str,
    sensor: str | None,
    step: Callable[[Calibrator], CalibrationFile],
) -> CalibrationFile:
    """Run a step on the calibration that the cell uses, and save the result as a new version."""
    file = read_yaml(args.cell, CellFile)
    named = file.calibration if isinstance(file.calibration, Path) else _FOLDER
    kept_in = named.parent if names_a_version(named) else named
    before = CalibrationFile.load(args.cell.parent / named)
    if isinstance(file.calibration, Calibration) and not before.steps:
        before = CalibrationFile(format=1, **dict(file.calibration))
    cell = Cell.from_settings(file.with_calibration(None), args.cell.parent)

    wishes = Wishes(
        **{
            stream: getattr(args, f"{stream}_topic", None)
            for stream in ("joint", "profile", "color", "info")
        }
    )
    source = (sensor, wishes, cell.robot.joint_names)
    with recorded(args.bag, *source) if args.bag else live(*source) as events:

        def session(robot: Robot) -> Session:
            return Session(
                robot, events, output.status if args.bag else output.problem, not args.bag
            )

        after = step(Calibrator(cell.robot, cell.stick_out, before, session))
    path = after.save(args.cell.parent / kept_in)
    figures = {key: value for key, value in after.steps[name].items() if key != "time"}
    output.result({**figures, "file": str(path), "missing": after.missing})
    if file.calibration != named or names_a_version(named):
        output.problem(f"to put this in force, set `calibration: {kept_in}` in {args.cell}")
    return after


def camera(args: Namespace, output: Output) -> None:
    """Measure the camera's mount."""
    _run(args, output, "camera", "camera", lambda it: it.camera(Board(args.square_mm / 1000)))


def laser(args: Namespace, output: Output) -> None:
    """Measure the laser's mount."""
    _run(args, output, "laser", "laser", Calibrator.laser)


def tip(args: Namespace, output: Output) -> None:
    """Measure the wire's tip."""
    _run(args, output, "tip", None, Calibrator.tip)


def delay(args: Namespace, output: Output) -> None:
    """Measure the laser's delay."""
    _run(args, output, "delay", "laser", Calibrator.delay)


def check(args: Namespace, output: Output) -> None:
    """Check the wire against the laser."""
    after = _run(
        args, output, "check", "laser", lambda it: it.check(args.max_miss_mm, apply=args.apply)
    )
    if after.suspended:
        raise Refusal(
            f"the wire misses by {after.steps['check']['miss_mm']:.2f} mm, so jobs will refuse "
            "until a check passes; straighten the torch, or calibrate the tip and the laser again"
        )


def board(args: Namespace, output: Output) -> None:
    """Write the board as an image that prints at its true size."""
    if args.file.suffix.lower() not in (".pdf", ".png"):
        raise BadInput(f"{args.file}: name a .pdf or .png file")
    dpi = _SQUARE_PX / args.square_mm * 25.4
    imsave(claim_file(args.file), Board().image(_SQUARE_PX), cmap="gray", dpi=dpi)
    output.result({"file": str(args.file), "square_mm": args.square_mm})
