"""The job: look, ask, and then scan, weld and inspect each seam."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from weld_cell.devices import Devices
from weld_cell.guard import MAX_AGE_S, GuardStop
from weld_cell.record import PHOTO, Listener, Record, SeamRecord, rows, save_mask
from weld_core.cell import Cell
from weld_core.errors import Refusal, WeldError
from weld_core.geometry import Array
from weld_core.image_files import write_image
from weld_core.profile import Profile
from weld_core.seam import Centerline, Seam
from weld_core.trajectory import START_TOLERANCE_RAD, Window
from weld_inspection.bead_scan import inspect_bead
from weld_planning.checks import Move
from weld_planning.course import split_at_corners
from weld_planning.motion import Motion, Rehearsal
from weld_planning.obstacles import obstacle_points
from weld_planning.passes import Pass
from weld_planning.survey import check_depth, find_seams, locate, posed, worth_another_look
from weld_planning.views import View, merge
from weld_tracking.correction import Correction


@dataclass(frozen=True)
class _Plan:
    """A seam's motion, and its entry in the record."""

    entry: SeamRecord
    rehearsal: Rehearsal


@dataclass
class Job:
    """One part, from the taught view to the last bead.

    Attributes:
        motion: Plans for the cell.
        devices: The cell's adapters.
        record: Filled in as the job goes.
        folder: Where the record is saved after every event.
        listener: Hears the events.
    """

    motion: Motion
    devices: Devices
    record: Record
    folder: Path
    listener: Listener

    @property
    def _cell(self) -> Cell:
        return self.motion.cell

    @property
    def _speed(self) -> float:
        return self._cell.settings.procedure.speed_mm_s / 1000

    def run(self, check: Callable[[], None] = lambda: None) -> None:
        """Do the job. It is ``done`` if every seam was welded; the record says why if not.

        Args:
            check: May refuse before anything moves.
        """
        try:
            self._note("started")
            check()
            self._work()
            for number, entry in enumerate(self.record.seams, 1):
                if entry.status == "refused":
                    raise Refusal(f"seam {number} was not welded: {entry.reason}")
            self.record.status = "done"
        except WeldError as refusal:
            self.record.status, self.record.reason = "refused", str(refusal)
        self._note(self.record.reason or "finished")

    def _work(self) -> None:
        if self._cell.settings.calibration is None:
            raise Refusal("the cell file has no calibration, so the tool's poses are unknown")
        plans = list(self._plan(*self._survey()))
        if not plans:
            return
        self._ask({self.record.seams.index(plan.entry) + 1: plan.rehearsal.seam for plan in plans})
        for index in self.motion.order([plan.rehearsal for plan in plans]):
            with self._may_refuse(plans[index].entry):
                self._scan_and_weld(plans[index].entry, plans[index].rehearsal)
        self._go_to(self._cell.home)

    def _note(self, event: str) -> None:
        self.record.events.append((round(self.devices.clock.now(), 3), event))
        self.record.save(self.folder)
        self.listener(event)

    @contextmanager
    def _may_refuse(self, entry: SeamRecord) -> Iterator[None]:
        """A refusal costs this seam alone, unless it comes from the guard."""
        try:
            yield
        except WeldError as refusal:
            if entry.status != "welded":
                entry.status = "refused"
            entry.reason = str(refusal)
            if isinstance(refusal, GuardStop) or entry.status == "welded":
                raise
            self._note(f"left out seam {self.record.seams.index(entry) + 1}: {refusal}")

    def _look(self, pose: Array) -> View:
        """A fresh frame from a taught view."""
        self._go_to(pose)
        asked = self.devices.clock.now()
        frame, mask = self.devices.camera.look(asked)
        if not frame.stamp >= asked:
            raise Refusal(f"the camera gave a frame that is {asked - frame.stamp:.2f} s stale")
        return posed(frame, mask, self._cell.robot, self.devices.joint_log)

    def _survey(self) -> tuple[View, list[Centerline]]:
        """Look from the first view and, unless it shows nothing, from the others."""
        settings, (home, *others) = self._cell.settings, self._cell.views
        views = [self._look(home)]
        write_image(self.folder / PHOTO, views[0].frame.color)
        check_depth(views[0].frame, settings.camera)
        if worth_another_look(views[0], settings):
            self._avoid(merge(views))
            views += map(self._look, others)
        view = merge(views)
        self._avoid(view)
        mask, centerlines = find_seams(view, settings)
        save_mask(self.folder, mask)
        if not centerlines:
            raise Refusal("there is no seam in view")
        return view, centerlines

    def _avoid(self, view: View) -> None:
        table_top = self._cell.settings.table.max_m[2]
        self.motion.planner.set_obstacles(obstacle_points(view.points, table_top))

    def _plan(self, view: View, centerlines: list[Centerline]) -> Iterator[_Plan]:
        """Try all of the seams' motion before any of it is run."""
        self._note(f"found {len(centerlines)} seam{'s' * (len(centerlines) > 1)}")
        for line in centerlines:
            entry = SeamRecord.of(line)
            self.record.seams.append(entry)
            with self._may_refuse(entry):
                seam = locate(line, view, self._cell.settings)
                entry.kind, entry.camera_m = seam.kind, rows(seam.points)
                rehearsal = self.motion.rehearse(seam, self._speed)
                entry.camera_m = rows(rehearsal.seam.points)  # now in the order of travel
                yield _Plan(entry, rehearsal)

    def _ask(self, seams: dict[int, Seam]) -> None:
        shown = b"".join(b"%d" % number + seam.points.tobytes() for number, seam in seams.items())
        fingerprint = hashlib.sha256(shown).hexdigest()[:12]
        if self.devices.operator.approve(seams, fingerprint) != fingerprint:
            raise Refusal("the operator did not approve these seams")
        self.record.approval = fingerprint
        self._note("approved")

    def _scan_and_weld(self, entry: SeamRecord, plan: Rehearsal) -> None:
        number = self.record.seams.index(entry) + 1
        windows = [[self._run(scan) for scan in leg] for leg in plan.scans]
        entry.scans_s = [window for leg in windows for window in leg]
        correction = self.devices.tracker.correct(split_at_corners(plan.seam), windows)
        entry.set_correction(correction)
        self._note(
            f"scanned seam {number}: {correction.seam.kind}, {1000 * correction.seam.length:.0f} mm"
        )

        weld = self.motion.weld(correction.seam, self._speed, after=plan)
        arcs = [self._run(each, arc=True) for each in weld]
        entry.weld_s = arcs[0][0], arcs[-1][1]
        entry.status = "welded"
        self._note(f"welded seam {number}")

        again = [self._run(scan) for leg in plan.scans for scan in leg]
        entry.inspection = inspect_bead(self._pairs(correction, entry.scans_s, again))
        self._note(f"inspected seam {number}: {entry.inspection.verdict}")
        if entry.inspection.verdict == "nok":
            raise Refusal(f"seam {number} shows a bead along only {entry.inspection.present:.0%}")

    def _pairs(
        self, correction: Correction, before: list[Window], after: list[Window]
    ) -> Iterator[tuple[Profile, Profile]]:
        """Profiles that showed the open joint, each with its twin from the repeated pass."""
        for first, second in zip(before, after, strict=True):
            twins = self.devices.tracker.profiles(second)
            elapsed = np.array([twin.stamp - second[0] for twin in twins])
            for old in (each.profile for each in correction.measurements[::4]):
                if twins and first[0] <= old.stamp <= first[1]:
                    yield old, twins[np.abs(elapsed - (old.stamp - first[0])).argmin()]

    def _here(self) -> Array:
        now = self.devices.clock.now()
        recent = self.devices.joint_log(now - MAX_AGE_S, now).positions
        if not len(recent):
            raise Refusal("there are no fresh joint states; check the robot's driver and its clock")
        return recent[-1]

    def _go_to(self, goal: Array) -> None:
        here = self._here()
        if not np.abs(goal - here).max() < START_TOLERANCE_RAD / 2:
            self._send(self.motion.transit(here, goal))

    def _send(self, move: Move, *, arc: bool = False) -> Window:
        self.motion.check(move, self._here())
        return self.devices.guard.run(move, arc=arc)

    def _run(self, planned: Pass, *, arc: bool = False) -> Window:
        self._go_to(planned.approach.positions[0])
        self._send(planned.approach)
        window = self._send(planned.work, arc=arc)
        self._send(planned.retreat)
        return window
