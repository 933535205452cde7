"""``weld run``, ``approve``, ``stop`` and ``bench ros``: the commands that need ROS."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weld_cell.cli.output import Output
from weld_core.errors import Refusal

try:
    from weld_core.ros.console import Console
    from weld_core.ros.node import spinning
except ImportError as error:
    raise Refusal(f"this needs ROS 2 Jazzy; source its setup.bash ({error})") from error


@contextmanager
def _console() -> Iterator[Console]:
    with spinning(f"console_{os.getpid()}") as node:
        yield Console(node)


def run(args: Namespace, output: Output) -> None:
    """Start a job and print its events. Ctrl-C stops it."""
    with _console() as console:
        try:
            for state in console.follow(console.start()):
                output.status(state.event)
                if state.busy:
                    output.detail(state.model_dump())
        except KeyboardInterrupt:
            output.problem(console.stop())
            raise
    report = str(Path(state.job, "report.html"))
    output.result(state.model_dump() | {"report": report}, {"job": state.phase, "report": report})
    if state.phase != "done":
        raise Refusal(state.event)


def approve(args: Namespace, output: Output) -> None:
    """Approve the seams that are waiting."""
    with _console() as console:
        console.approve(args.fingerprint.strip().lower())
        output.result({"phase": console.state.phase})


def stop(args: Namespace, output: Output) -> None:
    """Stop the job."""
    with _console() as console:
        output.result({"guard": console.stop()})


def bench(args: Namespace, output: Output) -> None:
    """Time the nodes."""
    from weld_cell.ros.bench import measure_nodes

    output.result(measure_nodes(args.seconds, output.status))
