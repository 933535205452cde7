"""``weld program``."""

from argparse import Namespace

from weld_cell.cli.output import Output
from weld_cell.programs import program_of
from weld_cell.record import Record


def save(args: Namespace, output: Output) -> None:
    """Make a part program from a job's record."""
    (program := program_of(Record.load(args.folder))).save(args.out)
    counts = {"views": len(program.views_deg), "seams": len(program.seams)}
    output.result({"program": str(args.out), **counts})
