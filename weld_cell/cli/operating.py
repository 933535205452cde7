"""The commands that talk to a running cell, and so need ROS."""

import os
from argparse import Namespace
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from weld_cell.cli.output import Output
from weld_core import topics
from weld_core.cell import Cell
from weld_core.edits import Edits
from weld_core.errors import Refusal
from weld_core.files import reading
from weld_core.program import Program, add_view

try:
    from weld_core.ros.console import Console
    from weld_core.ros.joints import JointRecorder
    from weld_core.ros.node import Node, spinning
except ImportError as error:
    raise Refusal(f"this needs ROS 2 Jazzy; source its setup.bash ({error})") from error


def _node() -> AbstractContextManager[Node]:
    return spinning(f"console_{os.getpid()}")


def _follow(how: str | Program, output: Output) -> None:
    with _node() as node:
        console = Console(node)
        try:
            for state in console.follow(console.start(how)):
                output.status(state.event)
                if state.busy:
                    output.detail(state.model_dump())
        except KeyboardInterrupt:
            output.problem(node.call(topics.STOP))
            raise
    report = str(Path(state.job, "report.html"))
    output.result(state.model_dump() | {"report": report}, {"job": state.phase, "report": report})
    if state.phase != "done":
        raise Refusal(state.event)


def run(args: Namespace, output: Output) -> None:
    """Start a job and print its events. Ctrl-C stops it."""
    _follow(Program.load(args.program) if args.program else topics.START, output)


def resume(args: Namespace, output: Output) -> None:
    """Go on with the last job, likewise."""
    _follow(topics.RESUME, output)


def approve(args: Namespace, output: Output) -> None:
    """Approve the seams that are waiting."""
    with _node() as node:
        (console := Console(node)).approve(args.fingerprint)
        output.result({"phase": console.state.phase})


def edit(args: Namespace, output: Output) -> None:
    """Change the seams that are waiting."""
    trims = {number: lengths for number, *lengths in args.trim}
    wishes = {"drop": args.drop, "reverse": args.reverse, "procedures": dict(args.procedure)}
    with reading("the edit"):
        edits = Edits.model_validate({"fingerprint": args.fingerprint, "trim_mm": trims} | wishes)
    with _node() as node:
        state = Console(node).edit(edits)
    output.result(state.model_dump(include={"phase", "approval", "event"}))


def stop(args: Namespace, output: Output) -> None:
    """Stop the job, and withdraw its approval."""
    with _node() as node:
        output.result({"guard": node.call(topics.STOP)})


def pause(args: Namespace, output: Output) -> None:
    """Stop the job, and leave its approval."""
    with _node() as node:
        output.result({"guard": node.call(topics.PAUSE)})


def teach(args: Namespace, output: Output) -> None:
    """Add the pose at which the arm rests to a file of views."""
    names = Cell.load(args.cell).robot.joint_names
    with _node() as node:
        view_deg = JointRecorder(node, names).resting_deg()
    output.result({"view": add_view(args.file, view_deg), "joints_deg": view_deg})


def check(args: Namespace, output: Output) -> None:
    """Test a running cell."""
    from weld_cell.ros.checkup import check_cell

    cell, failed = Cell.load(args.cell), []
    with _node() as node:
        for finding in check_cell(node, cell):
            output.result(asdict(finding))
            failed += [finding.check] * (not finding.ok)
    if failed:
        raise Refusal(f"these checks failed: {', '.join(failed)}")
