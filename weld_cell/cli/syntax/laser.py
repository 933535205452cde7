"""Commands that read laser profiles."""

from pathlib import Path

from weld_cell.cli.syntax.common import Commands, at_least, scale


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

    add = commands.add("bench track", "joints.bench", "time the fit, beside scikit-image's RANSAC")
    add("--count", type=at_least(6), default=3000, metavar="N", help="profiles (default: 3000)")
