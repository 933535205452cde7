"""Many short jobs, each with a fault at a random moment, judged by the simulator's truth."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from weld_cell.devices import Devices
from weld_cell.guard import PERIOD_S, Guard
from weld_cell.job import Job
from weld_cell.journal import RESERVE, Journal
from weld_cell.record import Record
from weld_cell.sim_devices import SimTracker, TrustingOperator, calibrated, commissioned
from weld_cell.workers import in_workers
from weld_core.camera import Frame
from weld_core.cell import Cell
from weld_core.errors import Refusal, WeldError
from weld_core.mask import SeamMask
from weld_core.seam import Seam
from weld_core.trajectory import Outputs, Trajectory, Window
from weld_perception.segmenter import Segmenter
from weld_planning.backends import make_motions, with_planner
from weld_planning.manner import FREE, Manner
from weld_planning.motion import Motion, Rehearsal
from weld_planning.overview import overview
from weld_planning.views import View, merge
from weld_sim.clock import SimClock
from weld_sim.faults import KINDS, OF_THE_CONTROLLER, Fault, FaultyWorld
from weld_sim.ranges import Ranges
from weld_sim.scoring import WELDED_WITHIN_M, score

MAX_LATE_S = 0.2
_SHORT = Ranges(length_mm=(70, 90), leg_mm=(40, 50), bow_mm=(0.3, 0.6), lift_mm=(0, 0.5))
_PARTS = ("straight_butt", "fillet", "lap", "v_groove", "corner", "l_butt")
_SCENES = 12
_SHARE_WITHOUT = 0.2
_MIN_COVERAGE = 0.95
_segmenter = cache(partial(Segmenter, threads=1))


@dataclass(frozen=True)
class _Remembering(Motion):
    """Rehearses a seam once, since the cached frame gives the same seam and obstacles each time."""

    plans: dict[bytes, Rehearsal] = field(default_factory=dict)

    def rehearse(
        self, seam: Seam, speed: float, *, as_given: bool = False, manner: Manner = FREE
    ) -> Rehearsal:
        if (key := seam.points.tobytes()) not in self.plans:
            self.plans[key] = super().rehearse(seam, speed, as_given=as_given, manner=manner)
        return self.plans[key]


@cache
def _cell() -> tuple[Cell, dict[str, Motion]]:
    cell = commissioned(with_planner(calibrated(Cell.load()), "embedded"))
    one_view = {"views_deg": cell.settings.views_deg[:1]}
    cell = replace(cell, settings=cell.settings.model_copy(update=one_view))
    return cell, {name: _Remembering(m.cell, m.planner) for name, m in make_motions(cell).items()}


@dataclass(frozen=True)
class Scene:
    """A short part, with one frame and mask into which those of all taught views are merged."""

    part: str
    seed: int
    frame: Frame
    mask: SeamMask

    def world(self, fault: Fault, take: int = 0) -> FaultyWorld:
        """A fresh cell with this part in it."""
        return FaultyWorld(_cell()[0], self.part, self.seed, fault, take, _SHORT)


def _merged_view(world: FaultyWorld) -> View:
    cell, views = _cell()[0], []
    for pose in np.radians(Cell.load().settings.views_deg):
        frame = world.expose(0.0, world.controller.arm.robot.base_from("camera", pose))
        views.append(View(frame, cell.robot.base_from("camera", pose), _segmenter()(frame.color)))
    return merge(views)


@cache
def scene(number: int) -> Scene:
    """The parts take turns. Each is the first from its seed on in which the views give one seam."""
    cell, part = _cell()[0], _PARTS[number % len(_PARTS)]

    def candidates() -> Iterator[Scene]:
        for seed in count(100 * number):
            seen = _merged_view(FaultyWorld(cell, part, seed, Fault(), ranges=_SHORT))
            findings = overview(merge([seen]), [seen], cell.settings)[1]  # as the job will
            if len(findings) == 1 and not findings[0].reason:
                yield Scene(part, seed, seen.frame, seen.mask)

    return next(candidates())


@dataclass(frozen=True)
class _Camera:
    scene: Scene
    world: FaultyWorld

    def look(self, after: float) -> tuple[Frame, SeamMask]:
        fault, clock = self.world.fault, self.world.clock
        if after >= fault.since("part_moved"):
            return (frame := self.world.frame()), _segmenter()(frame.color)
        if after >= fault.since("camera_silent"):
            raise Refusal("the camera sent no frame")
        clock.sleep(1 / 30)
        frame = replace(self.scene.frame, stamp=min(clock.now(), fault.since("camera_frozen")))
        clock.sleep(1 / 30)
        return frame, self.scene.mask


@dataclass
class _SmallDisk(Journal):
    """From a time on, it has room only where the journal's reserve was."""

    full_from: float = np.inf

    def put(self, name: str, content: bytes) -> None:
        if self.clock.now() >= self.full_from:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        super().put(name, content)

    def remove(self, name: str) -> None:
        if name == RESERVE and (self.folder / name).exists():
            self.full_from = np.inf
        super().remove(name)


class _Blind(Guard):
    """Obeys the job, and heeds nothing."""

    def run(self, trajectory: Trajectory, procedure: str | None = None) -> Window:
        start, lit = self.clock.now() + 0.2, procedure is not None
        for tick in range(int((trajectory.duration + 0.3) / PERIOD_S)):
            self.controller.feedback()
            self.controller.set_outputs(Outputs(lit, lit, 1, tick % 2 == 1))
            if tick == round(0.2 / PERIOD_S):
                self.controller.send(trajectory)
            self.clock.sleep(PERIOD_S)
        self.controller.set_outputs(Outputs())
        return start, start + trajectory.duration


def make_job(of: Scene, world: FaultyWorld, folder: Path, *, guarded: bool = True) -> Job:
    """The real job, with the scene's frame in place of perception."""
    (cell, motions), controller = _cell(), world.controller
    guard = (Guard if guarded else _Blind)(cell, controller, world.clock)
    camera, tracker = _Camera(of, world), SimTracker(world, cell)
    devices = Devices(world.clock, camera, tracker, controller.joint_log, guard, TrustingOperator())
    record = Record(model_sha256=_segmenter().sha256, cell=cell.settings)
    journal = _SmallDisk(record, folder, world.clock, full_from=world.fault.since("disk_full"))
    return Job(cell, motions, devices, journal)


@cache
def timeline(number: int) -> tuple[float, float, float, float]:
    """When a scene's job starts, lights its arc, puts it out and ends, if nothing goes wrong."""
    world = scene(number).world(Fault())
    with TemporaryDirectory() as folder:
        make_job(scene(number), world, Path(folder)).run()
    start, end = SimClock().now(), world.clock.now()
    lit, out = (world.controller.arcs or [[start, end]])[0]
    return start, lit, out, end


def _draw(seed: int) -> Fault:
    """Odd seeds strike while the arc burns, and even ones at any other time."""
    rng, (start, lit, out, end) = np.random.default_rng(seed), timeline(seed // 2 % _SCENES)
    if rng.random() < _SHARE_WITHOUT:
        return Fault()
    kind, onset = str(rng.choice(KINDS)), rng.uniform(start + 0.01, end - (out - lit))
    if seed % 2:  # a goal can be rejected under the arc only as the weld begins
        onset = lit - PERIOD_S if kind == "goal_rejected" else rng.uniform(lit, out)
    elif onset > lit:
        onset += out - lit
    return Fault(kind, onset, *rng.random(2))


def _failures(world: FaultyWorld, record: Record | None, late: float) -> Iterator[str]:
    fault, result = world.fault, score(world, _cell()[0].robot, [])
    astray = result.weld_errors.max(initial=0) > WELDED_WITHIN_M
    if record is None or record.status == "running":
        yield "the record is lost"
    elif record.status != "done":
        if not record.reason:
            yield "it stopped with no cause"
        if astray and fault.kind != "part_moved":
            yield "it welded beside the seam"
    elif astray or result.coverage < _MIN_COVERAGE:
        yield "it passed a weld that is out of tolerance"
    if late > MAX_LATE_S:
        yield "the arc stayed on"


def try_fault(seed: int, *, guarded: bool = True) -> dict[str, Any]:
    """One job, with its outcome and whatever is wrong with that."""
    of, fault, record = scene(seed // 2 % _SCENES), _draw(seed), None
    world = of.world(fault, seed)
    with TemporaryDirectory() as folder, suppress(OSError, WeldError):
        make_job(of, world, Path(folder), guarded=guarded).run()
        record = Record.load(Path(folder))
    world.clock.sleep(1)
    arcs = world.controller.arcs
    late = max((out - fault.shown for lit, out in arcs if out > max(lit, fault.shown)), default=0)
    return {
        "seed": seed,
        "part": of.part,
        "fault": fault.kind or None,
        "under_arc": any(lit - 2 * PERIOD_S <= fault.onset <= out for lit, out in arcs),
        "status": record and record.status,
        "reason": (record and record.reason) or None,
        "arc_late_ms": round(1000 * late) if fault.kind in OF_THE_CONTROLLER else None,
        "failures": [*_failures(world, record, late)],
    }


def try_faults(seeds: Sequence[int], *, guarded: bool) -> Iterator[dict[str, Any]]:
    """`try_fault` on all cores, in order."""
    return in_workers(partial(try_fault, guarded=guarded), seeds, chunk=2)


def tally(name: str, jobs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Counts over jobs."""
    lates = [job["arc_late_ms"] for job in jobs if job["arc_late_ms"] is not None]
    return {
        "fault": name,
        "jobs": len(jobs),
        "under_arc": sum(job["under_arc"] for job in jobs),
        "done": sum(job["status"] == "done" for job in jobs),
        "worst_arc_late_ms": max(lates, default=None),
        "failed": sum(bool(job["failures"]) for job in jobs),
    }
