"""Commands that read laser profiles."""

from pathlib import Path

from weld_cell.cli.syntax.common import Commands, scale


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("track", "track.track", "find the joint in laser profiles")
    add("file", type=Path, metavar="FILE", help="a bag, a Gocator CSV export or a plain table")
    add("--joint", default="auto", help="auto, butt, v_groove, u_groove, fillet, lap or corner")
    add("--x-scale", type=scale, default=1.0, metavar="S", help="multiplies x")
    add("--z-scale", type=scale, default=1.0, metavar="S", help="multiplies z; negative for range")
    add("--invalid", type=float, metavar="V", help="the z, before scaling, that means no return")
    add("--topic", help="the bag's topic of profiles")
