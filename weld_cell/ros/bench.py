"""The nodes under the sensors' full rates, each in a process of its own."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import numpy as np

from weld_cell.ros.processes import isolate, running
from weld_cell.sim_devices import write_sim_cell
from weld_core import messages, topics
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.decoding import stamp_of
from weld_core.geometry import pose_from_axes
from weld_core.profile import Profile
from weld_core.ros.frames import camera_publisher
from weld_core.ros.node import Node, spinning, wait_for
from weld_sim.gocator import Gocator
from weld_sim.gocator_server import GocatorServer
from weld_sim.ros.sensors import gocator_for
from weld_sim.world import World

_FRAME_HZ, _PROFILE_HZ, _JOINT_HZ = 30, 1000, 100
_NODES = ("segmentation", "planning", "tracking", "gocator")
_START_UP_S = 90.0


class _Pacer:
    """Calls ``send`` with the due time at a fixed rate, catching up when it is late."""

    def __init__(self, node: Node, rate: float, send: Callable[[float], object]) -> None:
        self.sent, self._over = 0, Event()
        self._thread = node.in_background(lambda: self._run(rate, send))

    def _run(self, rate: float, send: Callable[[float], object]) -> None:
        start = time.time()
        while not self._over.is_set():
            due = start + self.sent / rate
            time.sleep(max(due - time.time(), 0))
            send(due)
            self.sent += 1

    def stop(self) -> None:
        """Send no more."""
        self._over.set()
        self._thread.join()


def _profiles(world: World, cell: Cell) -> list[Profile]:
    """Full-width profiles along the world's seam."""
    rng, part = np.random.default_rng(0), world.part
    laser = Gocator.draw(rng, cell.settings.laser)
    if part is None:
        return []
    across = np.cross(np.gradient(part.seam, axis=0), part.normals)
    poses = pose_from_axes(part.seam, part.normals, across)
    return [laser.measure(rng, 0, world.scene, each) for each in poses]


def _resident_mb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 // 2**20


class _Observer:
    """Hears the masks, and the nodes' own counts."""

    def __init__(self, node: Node) -> None:
        self.latencies: list[float] = []
        self._counts: dict[tuple[str, str], str] = {}
        node.subscribe(topics.MASK, lambda mask: self.latencies.append(node.now() - stamp_of(mask)))
        node.subscribe(topics.DIAGNOSTICS, self._take)

    def _take(self, report: Any) -> None:
        self._counts |= {(s.name, each.key): each.value for s in report.status for each in s.values}

    def count(self, node: str, what: str, key: str = "received") -> int:
        """A count from ``/diagnostics``; -1 until it is first reported."""
        return int(self._counts.get((f"{node}: {what}", key), -1))


def _load(
    node: Node, cell: Cell, server: GocatorServer, seconds: int, pids: dict[str, int]
) -> dict[str, Any]:
    world, seen = World(cell, "v_groove", 0), _Observer(node)
    frame, profiles = world.frame(), cycle(_profiles(world, cell))
    publish_frame, publish_joints = camera_publisher(node), node.publisher(topics.JOINT_STATES)
    names, tracked = cell.robot.joint_names, ("tracking", topics.PROFILES.name)
    with ExitStack() as stack:

        def pace(rate: float, send: Callable[[float], object]) -> _Pacer:
            stack.callback((pacer := _Pacer(node, rate, send)).stop)
            return pacer

        pace(_JOINT_HZ, lambda t: publish_joints(messages.joint_state(t, names, cell.home)))
        pace(_FRAME_HZ, lambda t: publish_frame(replace(frame, stamp=t)))
        wait_for(
            lambda: seen.count("planning", "seams", "seams") > 0, _START_UP_S, "no seam was shown"
        )
        wait_for(
            lambda: server.running and seen.count(*tracked) == 0, _START_UP_S, "no node tracked"
        )
        seen.latencies.clear()
        laser, memory = (
            pace(_PROFILE_HZ, lambda t: server.send(replace(next(profiles), stamp=t))),
            [],
        )
        for _ in range(5):
            node.sleep(seconds / 5)
            memory.append([_resident_mb(pid) for pid in pids.values()])
        laser.stop()
        latencies = 1000 * np.array(seen.latencies)
        node.sleep(2.5)  # for the last reports
    return {
        "seconds": seconds,
        "frame_to_mask_ms": dict(
            zip(
                ("median", "p95", "max"),
                np.percentile(latencies, (50, 95, 100)).round(1).tolist(),
                strict=True,
            )
        ),
        "masks_per_s": round(len(latencies) / seconds, 1),
        "frames_lost": sum(
            seen.count("segmentation", t.name, "lost") for t in (topics.COLOR, topics.DEPTH)
        ),
        "profiles_sent": laser.sent,
        "profiles_lost": laser.sent - seen.count(*tracked),
        "memory_mb": dict(zip(pids, np.transpose(memory).tolist(), strict=True)),
    }


def measure_nodes(seconds: int, say: Callable[[str], None]) -> dict[str, Any]:
    """Feed 848x480 RGB-D at 30 Hz, and profiles of 4,192 points at 1 kHz through the driver.

    Memory is each node's resident set at every fifth of the time.
    """
    isolate()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        path = write_sim_cell(folder / "cell.yaml", DEFAULT_CELL, "embedded")
        cell = Cell.load(path)
        server = stack.enter_context(gocator_for(cell))
        say(f"starting the nodes, and feeding them for {seconds} s")
        pids = {name: stack.enter_context(running(name, cell=path)).pid for name in _NODES}
        return _load(stack.enter_context(spinning("bench")), cell, server, seconds, pids)
