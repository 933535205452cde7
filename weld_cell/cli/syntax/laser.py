"""Commands that read laser profiles, and those that calibrate the tool."""

from pathlib import Path

from weld_cell.cli.syntax.common import Commands, at_least, positive, scale


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("track", "track.track", "find the joint in laser profiles")
    add("file", type=Path, metavar="FILE", help="a bag, a Gocator CSV export or a plain table")
    add("--joint", default="auto", help="auto, butt, v_groove, u_groove, fillet, lap or corner")
    add("--x-scale", type=scale, default=1.0, metavar="S", help="multiplies x")
    add("--z-scale", type=scale, default=1.0, metavar="S", help="multiplies z; negative for range")
    add("--invalid", type=float, metavar="V", help="the z, before scaling, that means no return")
    add("--topic", help="the bag's topic of profiles")
    add("--plot", type=Path, metavar="IMAGE", help="draw some of the fits in a .png, .svg or .pdf")

    add = commands.add("evaluate joints", "joints.evaluate", "fit hostile simulated profiles")
    add("--count", type=at_least(1), default=1000, metavar="N", help="of each (default: 1000)")
    add("--first-seed", type=at_least(0), default=10000, metavar="N", help="default: %(default)s")
    add("--hide-edges", action="store_true", help="let faults cover the joint's own edges too")
    _calibration(commands)


def _calibration(commands: Commands) -> None:
    steps = {
        "camera": ("the camera's mount, from a ChArUco board", ("color", "info")),
        "laser": ("the laser's mount, from a flat block", ("profile",)),
        "tip": ("the wire's tip, from touches of one point", ()),
        "delay": ("how late the laser's stamps are", ("profile",)),
        "check": ("the wire against the laser, on a block's corner", ("profile",)),
    }
    adders = {"board": commands.add("calibrate board", "calibrate.board", "make a board to print")}
    for step, (about, streams) in steps.items():
        adders[step] = add = commands.add(f"calibrate {step}", f"calibrate.{step}", about)
        add("cell", type=Path, metavar="CELL.yaml")
        add("--bag", type=Path, metavar="BAG", help="a recorded session (default: the live topics)")
        for stream in ("joint", *streams):
            add(f"--{stream}-topic", metavar="TOPIC", help="if it is not the usual one")
    adders["board"]("file", type=Path, metavar="FILE", help="a new .pdf or .png")
    for step in ("board", "camera"):
        adders[step]("--square-mm", type=positive, default=50.0, metavar="MM", help="default: 50")
    adders["check"]("--max-miss-mm", type=positive, default=1.0, metavar="MM", help="default: 1")
    adders["check"]("--apply", action="store_true", help="move the tip by a miss of up to 3 mm")
