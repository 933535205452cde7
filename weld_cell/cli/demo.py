"""``weld demo``, with a head start for the joint library, which compiles on a first run."""

import sys
from argparse import Namespace
from subprocess import Popen
from threading import Thread

from weld_cell.cli.output import Output


def _keep_from_compiling(other: Popen[bytes]) -> None:
    """Make this process's first fit wait for the other process, and then find its cache."""
    from numba.core.compiler_lock import global_compiler_lock

    with global_compiler_lock:
        other.wait()


def demo(args: Namespace, output: Output) -> None:
    """Compile on another core, while this one loads the job and the camera is at work."""
    with Popen([sys.executable, "-c", "import weld_tracking.fitting as f; f.warm_up()"]) as other:
        from weld_cell.cli import simulation

        Thread(target=_keep_from_compiling, args=(other,), daemon=True).start()
        simulation.demo(args, output)
