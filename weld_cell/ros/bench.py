"""The nodes under the sensors' full rates, each in a process of its own."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from weld_cell.ros.processes import isolate, running
from weld_cell.sim_devices import write_sim_cell
from weld_core import messages, topics
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.decoding import stamp_of
from weld_core.geometry import Array, pose_from_axes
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
_PAUSE_S = 1.5  # long enough for a report, and too short for the driver to give up


@dataclass
class _Pacer:
    """While it is entered, calls ``send`` with each due time, catching up when it is late."""

    node: Node
    rate: float
    send: Callable[[float], object]
    sent: int = 0

    def __enter__(self) -> None:
        self._on = True
        self._thread = self.node.in_background(self._run)

    def __exit__(self, *failure: object) -> None:
        self._on = False
        self._thread.join()

    def _run(self) -> None:
        due = time.time()
        while self._on:
            time.sleep(max(due - time.time(), 0))
            self.send(due)
            self.sent, due = self.sent + 1, due + 1 / self.rate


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
    at_home = cell.robot.joint_names, cell.home
    laser = _Pacer(node, _PROFILE_HZ, lambda t: server.send(replace(next(profiles), stamp=t)))
    camera = _Pacer(node, _FRAME_HZ, lambda t: publish_frame(replace(frame, stamp=t)))
    arm = _Pacer(node, _JOINT_HZ, lambda t: publish_joints(messages.joint_state(t, *at_home)))

    def tally() -> Array:
        """Profiles sent, profiles tracked and images lost, once the laser has paused."""
        node.sleep(_PAUSE_S)
        lost = sum(seen.count("segmentation", t.name, "lost") for t in (topics.COLOR, topics.DEPTH))
        return np.array([laser.sent, seen.count("tracking", topics.PROFILES.name), lost])

    with arm, camera:
        with laser:
            vital = ("planning", "seams", "seams"), ("tracking", topics.PROFILES.name, "received")
            wait_for(lambda: all(seen.count(*v) > 0 for v in vital), _START_UP_S, "no node began")
        before, memory = tally(), []
        seen.latencies.clear()
        with laser:
            for _ in range(5):
                node.sleep(seconds / 5)
                memory.append([_resident_mb(pid) for pid in pids.values()])
        latencies_ms = 1000 * np.array(seen.latencies)
        sent, tracked, lost = (tally() - before).tolist()
    median, p95, worst = np.percentile(latencies_ms, (50, 95, 100)).round(1).tolist()
    return {
        "seconds": seconds,
        "frame_to_mask_ms": {"median": median, "p95": p95, "max": worst},
        "masks_per_s": round(len(latencies_ms) / seconds, 1),
        "images_lost": lost,
        "profiles_sent": sent,
        "profiles_lost": sent - tracked,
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
