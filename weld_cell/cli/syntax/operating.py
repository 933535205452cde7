"""Commands for the operator of a running cell."""

from pathlib import Path

from weld_cell.cli.syntax.common import AddOption, Commands


def _fingerprint(add: AddOption) -> None:
    add("fingerprint", type=lambda text: text.strip().lower(), help="as RViz shows it")


def declare(commands: Commands) -> None:
    """Add them."""
    add = commands.add("check", "operating.check", "test a running cell before its first job")
    add("cell", type=Path, metavar="YAML", help="the cell file that it was launched with")

    add = commands.add("teach", "operating.teach", "add the arm's pose to a file of views")
    add("cell", type=Path, metavar="YAML", help="the cell file")
    add("file", type=Path, metavar="FILE.json", help="new, or one that this command has begun")

    add = commands.add("run", "operating.run", "start a job on a running cell, and follow it")
    add("--program", type=Path, metavar="FILE", help="from `weld program` or `weld teach`")
    _fingerprint(commands.add("approve", "operating.approve", "agree to the seams in RViz"))

    add = commands.add("edit", "operating.edit", "change the seams in RViz, before approving them")
    _fingerprint(add)
    several = {"action": "extend", "nargs": "+", "type": int, "default": [], "metavar": "SEAM"}
    add("--drop", help="leave these out", **several)
    add("--reverse", help="weld these from their other end", **several)
    each = {"action": "append", "default": []}
    add("--trim", nargs=3, metavar=("SEAM", "START_MM", "END_MM"), help="shorten it", **each)
    add("--procedure", nargs=2, metavar=("SEAM", "NAME"), help="weld it by another", **each)

    commands.add("pause", "operating.pause", "stop arm and arc")
    commands.add("stop", "operating.stop", "stop arm and arc, and withdraw the approval")
    commands.add("resume", "operating.resume", "go on with the last job, and follow it")

    add = commands.add("report", "report.report", "make a job's report from its record")
    add("folder", type=Path, metavar="DIR", help="the job's")

    add = commands.add("program", "program.save", "save a job's choices for the next such part")
    add("folder", type=Path, metavar="DIR", help="that of a job which is done")
    add("--out", type=Path, required=True, metavar="FILE.json", help="a new file")
