"""``weld report``."""

from argparse import Namespace

from weld_cell.cli.output import Output
from weld_cell.report import write_report


def report(args: Namespace, output: Output) -> None:
    """Make a job's report from its record."""
    output.result({"report": str(write_report(args.folder))})
