"""Our nodes as child processes on a private domain, for benchmarks and tests."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import entry_points
from typing import Any


def isolate() -> None:
    """Keep this process and its children to this computer, and away from any cell on it."""
    taken = os.environ.get("ROS_DOMAIN_ID")
    domain = next(
        each for each in (str(20 + (os.getpid() + k) % 50) for k in (0, 1)) if each != taken
    )
    os.environ.pop("ROS_STATIC_PEERS", None)
    os.environ.update(ROS_DOMAIN_ID=domain, ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")


@contextmanager
def running(name: str, **parameters: Any) -> Iterator[subprocess.Popen[bytes]]:
    """The executable ``weld_NAME``, with ROS parameters, until the block ends."""
    (script,) = {each.module for each in entry_points(name=f"weld_{name}")}
    command = [
        sys.executable,
        "-c",
        f"import sys, {script}; sys.exit({script}.main())",
        "--ros-args",
    ]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, default=str)}"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()
