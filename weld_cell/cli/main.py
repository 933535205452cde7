"""Parse the command line and run one command. Heavy libraries load only once it is known."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from weld_cell.cli.output import Output
from weld_cell.cli.syntax import beads, jobs, laser, operating, photos, speed
from weld_cell.cli.syntax.common import Commands
from weld_core.errors import BadInput, Refusal


def make_parser() -> ArgumentParser:
    """All commands and their options."""
    parser = ArgumentParser(
        prog="weld",
        description="Find weld seams, plan and correct their motion, and inspect the beads.",
        epilog="Exit status: 0 done, 1 refused with a reason, 2 bad input.",
    )
    commands = Commands(parser)
    for subject in (jobs, operating, photos, laser, beads, speed):
        subject.declare(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the ``weld`` command and return its exit status."""
    args = make_parser().parse_args(arguments)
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
