"""The command that measures speed."""

from pathlib import Path

from weld_cell.cli.syntax.common import DEFAULT, PLANNERS, Commands, at_least

FEATURES = {
    "start": ("start_up", "start"),
    "compile": ("start_up", "compiling"),
    "segment": ("seams", "segment", "model"),
    "trace": ("seams", "trace"),
    "plan": ("motion", "plan", "planner"),
    "track": ("laser", "track"),
    "grade": ("laser", "grade"),
    "inspect": ("photos", "inspect"),
    "entropy": ("photos", "entropy", "photo"),
    "job": ("jobs", "job", "model"),
    "ros": ("nodes", "streams", "seconds"),
    "ros-inspect": ("nodes", "inspection"),
}
"""For each: its module in `weld_cell.bench`, its function, and the options that this takes."""


def _file(text: str) -> Path:
    return Path(text).absolute()  # commands are timed in another folder


def declare(commands: Commands) -> None:
    """Add it."""
    add = commands.add("bench", "bench.bench", "measure speed and memory, beside peers")
    about = f"any of {', '.join(FEATURES)} (default: all)"
    add("features", nargs="*", choices=FEATURES, metavar="FEATURE", help=about)
    add("--small", action="store_true", help="leave out the inputs of ten times the usual size")
    add("--seed", type=at_least(0), default=50002, help=f"picks the inputs ({DEFAULT})")
    add("--repeats", type=at_least(1), default=5, metavar="N", help=f"at most ({DEFAULT})")
    add("--model", type=_file, metavar="FILE", help="a seam model (default: the shipped one)")
    add("--planner", choices=PLANNERS, default="embedded", help=DEFAULT)
    add("--photo", type=Path, metavar="IMAGE", help="a bead, for entropy (default: a render)")
    add("--seconds", type=at_least(5), default=60, help=f"for which ros is fed ({DEFAULT})")
