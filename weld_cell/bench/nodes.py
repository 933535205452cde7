"""The nodes through their topics, each in a process of its own on a private domain."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from weld_cell.bench.seams import enlarged
from weld_cell.bench.timing import Bench, Timing
from weld_cell.dataset import cell_frame
from weld_cell.ros.inspector import RosInspector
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
_START_UP_S = 300.0  # a busy computer may have to compile first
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


def _memory_mib(pid: int, field: str) -> int:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) // 1024


def _cpu_ms(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return 1000 * (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


class _Observer:
    """Hears how old each node's answers are, in milliseconds, and the nodes' own counts."""

    def __init__(self, node: Node) -> None:
        self.ages: dict[str, list[float]] = {name: [] for name in _NODES}
        self._node = node
        self._counts: dict[tuple[str, str], str] = {}
        node.subscribe(topics.MASK, partial(self._take_answer, "segmentation"))
        node.subscribe(topics.OFFSET, partial(self._take_answer, "tracking"))
        node.subscribe(topics.DIAGNOSTICS, self._take_report)

    def _take_answer(self, name: str, answer: Any) -> None:
        self.ages[name].append(1000 * (self._node.now() - stamp_of(answer)))

    def _take_report(self, report: Any) -> None:
        """Markers have no stamp, so the planning node reports how old their frame was."""
        shown = partial(self.count, "planning", "seams", "age_ms")
        before = shown()
        self._counts |= {(s.name, each.key): each.value for s in report.status for each in s.values}
        self.ages["planning"] += [shown()] * (shown() != before)

    def count(self, node: str, what: str, key: str = "received") -> int:
        """A count from ``/diagnostics``; -1 until it is first reported."""
        return int(self._counts.get((f"{node}: {what}", key), -1))


class _Feeder:
    """A camera, a laser behind its real protocol, and an arm at rest."""

    def __init__(self, node: Node, cell: Cell, server: GocatorServer, seed: int) -> None:
        world, self._node, self._seen = World(cell, "v_groove", seed), node, _Observer(node)
        frame, profiles = world.frame(), cycle(_profiles(world, cell))
        show, tell = camera_publisher(node), node.publisher(topics.JOINT_STATES)
        at_home, self._lost = (cell.robot.joint_names, cell.home), np.zeros(2, int)
        self._laser = _Pacer(
            node, _PROFILE_HZ, lambda t: server.send(replace(next(profiles), stamp=t))
        )
        self.camera = _Pacer(node, _FRAME_HZ, lambda t: show(replace(frame, stamp=t)))
        self.arm = _Pacer(node, _JOINT_HZ, lambda t: tell(messages.joint_state(t, *at_home)))

    def wait_for_nodes(self) -> None:
        """Until a frame has been searched for seams, and profiles are tracked."""
        seams = partial(self._seen.count, "planning", "seams", "seams")
        tracked = partial(self._seen.count, "tracking", topics.PROFILES.name)
        with self._laser:
            wait_for(lambda: seams() >= 0 and tracked() > 0, _START_UP_S, "no node began")
        self._new_losses()

    def _new_losses(self) -> Array:
        """Of images and of profiles since the last call, once the laser has paused."""
        self._node.sleep(_PAUSE_S)
        count, images = self._seen.count, (topics.COLOR, topics.DEPTH)
        lost = sum(count("segmentation", topic.name, "lost") for topic in images)
        before, tracked = self._lost, count("tracking", topics.PROFILES.name)
        self._lost = np.array([lost, self._laser.sent - tracked])
        return self._lost - before

    def load(self, scale: int, seconds: int, pids: dict[str, int]) -> Iterator[Timing]:
        """Each node at ``scale`` tenths of the full rates. CPU time is for one second of them."""
        self.camera.rate, self._laser.rate = _FRAME_HZ * scale / 10, _PROFILE_HZ * scale / 10
        about = f"{self.camera.rate:g} frames and {self._laser.rate:g} profiles a second"
        cpu_before = {name: _cpu_ms(pid) for name, pid in pids.items()}
        self._seen.ages = {name: [] for name in pids}
        with self._laser:
            self._node.sleep(seconds / 5)
            early = {name: _memory_mib(pid, "VmRSS") for name, pid in pids.items()}
            self._node.sleep(seconds * 4 / 5)
        answers, self._seen.ages = self._seen.ages, {name: [] for name in pids}
        cpu = {name: _cpu_ms(pid) - cpu_before[name] for name, pid in pids.items()}
        lost = dict(zip(("segmentation", "tracking"), self._new_losses(), strict=True))
        for name, pid in pids.items():
            remarks, median = [f"memory {_memory_mib(pid, 'VmRSS') - early[name]:+} MiB"], None
            if ages := answers[name]:
                median, p95, worst = np.percentile(ages, (50, 95, 100)).tolist()
                remarks += [f"{len(ages) / seconds:.1f} answers a second"]
                remarks += [f"{lost[name]} lost"] if name in lost else []
                remarks += [f"{p95:.0f} ms at the 95th percentile", f"{worst:.0f} ms at worst"]
            peak, remark = _memory_mib(pid, "VmHWM"), ", ".join(remarks)
            yield Timing(about, f"{name} node", cpu[name] / seconds, median, peak, remark=remark)


def streams(bench: Bench, seconds: int) -> Iterator[Timing]:
    """Feed 848x480 RGB-D, and profiles of 4,192 points through the driver."""
    isolate()
    path = write_sim_cell(bench.folder / "cell.yaml", DEFAULT_CELL, "embedded")
    cell = Cell.load(path)
    with gocator_for(cell) as server, ExitStack() as stack:
        pids = {name: stack.enter_context(running(name, cell=path)).pid for name in _NODES}
        feeder = _Feeder(stack.enter_context(spinning("bench")), cell, server, bench.seed)
        with feeder.arm, feeder.camera:
            feeder.wait_for_nodes()
            for scale in bench.scales:
                yield from feeder.load(scale, seconds, pids)


def inspection(bench: Bench) -> Iterator[Timing]:
    """From a photo on its topic to the verdict on another."""
    from weld_inspection.photos.untrained import write_model  # the streams need no PyTorch

    isolate()
    path = write_sim_cell(bench.folder / "cell.yaml", DEFAULT_CELL, "embedded")
    content = yaml.safe_load(path.read_text()) | {"bead_model": str(write_model(bench.folder))}
    path.write_text(yaml.safe_dump(content))
    frame = cell_frame(bench.seed)[0]
    with running("inspection", cell=path) as process, spinning("bench") as node:
        inspector = RosInspector(node)
        inspector.check(_START_UP_S)
        for photo, size in (enlarged(frame, scale) for scale in bench.scales):
            (asking,) = bench.calls(size, partial(inspector, photo))
            peak = _memory_mib(process.pid, "VmHWM")
            yield Timing(size, "inspection node", None, asking.wall_ms, peak)
