"""The work on one approved seam: scan, weld, inspect."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np
from scipy.spatial import cKDTree

from weld_cell.approval import within_trims
from weld_cell.arm import Arm
from weld_cell.bead_work import BeadWork
from weld_cell.detour import agree_detour
from weld_cell.journal import Journal
from weld_cell.lookout import Lookout
from weld_cell.procedures import check_joint, check_single_pass
from weld_cell.programs import check_length
from weld_cell.record import SeamRecord
from weld_cell.remainder import remainder
from weld_cell.unwelded import shortfalls, unfollowed
from weld_core.errors import Refusal
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import Window
from weld_planning.motion import Rehearsal
from weld_planning.passes import Pass
from weld_planning.planner import Unreachable
from weld_tracking.extension import extended, extended_correction
from weld_tracking.measuring import Measurement, Sighting, measure
from weld_tracking.rescan import MAX_RESCANS, better_path

DRY_RUN_LIFT_M = 0.01
_SOME_RETURNS = 50


def _check_alive(profiles: list[Profile]) -> None:
    """Speckle makes no two profiles alike, so a repeat is old data under a new stamp."""
    if not profiles:
        raise Refusal("the laser sent no profile during a scan")
    for old, new in pairwise(profile.z for profile in profiles):
        if np.array_equal(old, new, equal_nan=True) and np.isfinite(new).sum() > _SOME_RETURNS:
            raise Refusal("the laser's profiles are frozen")


@dataclass(frozen=True)
class SeamWork:
    """A numbered seam, with the arm of its procedure and the motion that was tried for it."""

    number: int
    arm: Arm
    plan: Rehearsal
    lookout: Lookout
    journal: Journal

    @property
    def entry(self) -> SeamRecord:
        """The seam in the record."""
        return self.journal.record.seams[self.number - 1]

    @property
    def _bead(self) -> BeadWork:
        return BeadWork(self.number, self.arm, self.lookout, self.journal)

    def run(self) -> None:
        """Do what is left to do. Raises `Refusal` with the cause if that cannot be."""
        if self.entry.status == "welded":
            self._inspect()
            return
        work, windows, entry = self, self._scan(), self.entry
        if entry.status == "struck":
            seam = self._find_remainder(windows)
        else:
            entry.scans_s, entry.rescans_s = [*chain(*windows)], []
            for _ in range(MAX_RESCANS):
                if (better := work._better_plan(windows)) is None:
                    break
                work = replace(self, plan=better)
                windows = work._scan()
                entry.rescans_s += chain(*windows)
            if entry.status == "dropped":
                return
            seam = work._correct(windows)
            self._bead.keep_open_joint(windows)
        work._finish(seam)

    def _finish(self, seam: Seam) -> None:
        if not self.arm.motion.cell.settings.welding:
            for each in self._weld(
                replace(seam, points=seam.points + DRY_RUN_LIFT_M * seam.normals)
            ):
                self.arm.run(each)
            self.entry.status = "rehearsed"
            self.journal.note(f"ran dry over seam {self.number}")
            return
        passes = self._weld(seam)
        self.lookout.check_unmoved(f"before seam {self.number} was welded")
        for each in passes:
            self._strike(each, last=each is passes[-1])
        self._inspect()

    def _scan(self) -> list[list[Window]]:
        windows = [[self.arm.run(scan) for scan in leg] for leg in self.plan.scans]
        for window in chain(*windows):
            _check_alive(self.arm.devices.tracker.profiles(window))
        return windows

    def _sightings(self, windows: Iterable[Window]) -> list[Sighting]:
        devices = self.arm.devices
        profiles = [profile for window in windows for profile in devices.tracker.profiles(window)]
        return measure(profiles, devices.joint_log, self.arm.motion.cell)

    def _better_plan(self, windows: list[list[Window]]) -> Rehearsal | None:
        """New scans, if the joint left the laser's window or ran on past the ends of these."""
        entry, motion, settings = self.entry, self.arm.motion, self.arm.motion.cell.settings
        sightings, manner = [*map(self._sightings, windows)], entry.manner
        if (path := better_path(self.plan.legs, sightings, settings.laser, entry.stops)) is None:
            return None
        if any(manner.stops):
            path = within_trims(entry, extended(path, entry.camera_seam, manner.unmeasured))
        try:
            speed = settings.procedure.speed
            plan = motion.rehearse(path, speed, as_given=any(entry.stops), manner=manner)
        except Unreachable as failure:
            self.journal.note(f"seam {self.number} cannot be scanned again: {failure}")
            return None
        self.journal.note(f"scanning seam {self.number} again, along the joint")
        strays = cKDTree(entry.camera_m).query(path.points)[0].max()
        if strays > settings.laser.overrun_mm / 1000:
            return agree_detour(self.number, plan, self.arm, self.journal)
        return plan

    def _correct(self, windows: list[list[Window]]) -> Seam:
        entry, cell = self.entry, self.arm.motion.cell
        correction = self.arm.devices.tracker.correct(self.plan.legs, windows, entry.procedure)
        if any(entry.manner.unmeasured):
            correction = extended_correction(correction, entry.camera_seam, entry.manner.unmeasured)
        entry.set_correction(correction)
        kind, length = correction.seam.kind, correction.seam.length
        self.journal.note(f"scanned seam {self.number}: {kind}, {1000 * length:.0f} mm")
        check_joint(cell, kind)
        check_single_pass(cell, kind, correction.measurements)
        if (known := self.journal.record.program_seams) and entry.piece_of is None:
            check_length(known[self.number - 1], entry)
        overrun = cell.settings.laser.overrun_mm / 1000
        entry.short = [
            *shortfalls(entry, correction.seam, overrun),
            *unfollowed(entry, self.plan.seam, correction.seam, overrun),
        ]
        for left in entry.short:
            self.journal.note(f"seam {self.number} is left unwelded for {left.text}")
        return within_trims(entry, correction.seam)

    def _find_remainder(self, windows: list[list[Window]]) -> Seam:
        found = [each for each in self._sightings(chain(*windows)) if isinstance(each, Measurement)]
        seam = within_trims(self.entry, remainder(self.entry, found))
        self.journal.note(f"scanned seam {self.number} again: {1000 * seam.length:.0f} mm to go")
        return seam

    def _weld(self, seam: Seam) -> list[Pass]:
        motion = self.arm.motion
        return motion.weld(seam, motion.cell.settings.procedure.speed, after=self.plan)

    def _strike(self, planned: Pass, *, last: bool) -> None:
        """The record says so beforehand, since this process may not live to say it afterwards."""
        entry = self.entry
        self.arm.approach(planned)
        entry.status, entry.reached_m = "struck", None
        self.journal.note(f"striking the arc on seam {self.number}")
        entry.arcs_s.append(self.arm.send(planned.work, entry.procedure))
        if last:
            entry.status = "welded"
            self.journal.note(f"welded seam {self.number}")
        self.arm.send(planned.retreat)

    def _inspect(self) -> None:
        self._bead.inspect(replace(self, plan=self._bead.aimed(self.plan))._scan())
