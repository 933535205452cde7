"""The last step on a seam: its bead is scanned, photographed and given a verdict."""

from dataclasses import asdict, dataclass, replace
from io import BytesIO
from itertools import accumulate, chain
from zipfile import BadZipFile

import numpy as np

from weld_cell.approval import within_trims
from weld_cell.arm import Arm
from weld_cell.guard import Halt
from weld_cell.journal import Journal
from weld_cell.lookout import Lookout
from weld_cell.record import BEAD_PHOTO, OPEN_JOINT, Inspection, SeamRecord
from weld_core.curves import nearest
from weld_core.errors import Refusal
from weld_core.files import reading
from weld_core.geometry import dot
from weld_core.image_files import encode
from weld_core.seam import Seam
from weld_core.trajectory import Window
from weld_inspection.laser.aim import lift_for_bead
from weld_inspection.laser.grading import Grading, Requirement, grade
from weld_inspection.laser.plates import Plates, open_joint
from weld_inspection.laser.sizes import measure_bead
from weld_inspection.laser.surface import Surface, from_profiles
from weld_inspection.photos.strip import bead_strip
from weld_inspection.verdicts import PhotoVerdict
from weld_planning.course import split_at_corners
from weld_planning.motion import Rehearsal
from weld_planning.planner import Unreachable
from weld_tracking.measuring import laser_poses


class Hold(Halt):
    """A bead is ``nok``. No other seam is welded until the operator resumes the job."""


def welded_seam(entry: SeamRecord) -> Seam:
    """All that is to have a bead, even if that took several arcs."""
    return replace(within_trims(entry, entry.corrected_seam), kind=entry.laser_kind)


@dataclass(frozen=True)
class BeadWork:
    """A numbered seam that the laser has corrected, with the arm of its procedure."""

    number: int
    arm: Arm
    lookout: Lookout
    journal: Journal

    @property
    def _entry(self) -> SeamRecord:
        return self.journal.record.seams[self.number - 1]

    def _surface(self, windows: list[list[Window]]) -> Surface:
        devices = self.arm.devices
        profiles = [each for window in chain(*windows) for each in devices.tracker.profiles(window)]
        poses = laser_poses(profiles, devices.joint_log, self.arm.motion.cell)
        return from_profiles(welded_seam(self._entry), profiles, poses)

    def keep_open_joint(self, windows: list[list[Window]]) -> None:
        """Save what the scans show before the weld hides it, so that any process can go on."""
        plates = open_joint(self._surface(windows), self._entry.laser_kind)
        np.savez(saved := BytesIO(), **asdict(plates))
        self.journal.put(OPEN_JOINT.format(self.number), saved.getvalue())

    def _open_joint(self) -> Plates:
        path = self.journal.folder / OPEN_JOINT.format(self.number)
        with reading(path, BadZipFile, EOFError), np.load(path) as saved:
            return Plates(**saved)

    def aimed(self, plan: Rehearsal) -> Rehearsal:
        """The scans that found the joint, raised if the bead would not fit into their window."""
        motion, seam, path = self.arm.motion, welded_seam(self._entry), plan.seam
        procedure, depth = (
            motion.cell.settings.procedure,
            motion.cell.settings.laser.depth_mm / 1000,
        )
        aims = dot(nearest(path.points, seam.points)[1] - seam.points, seam.normals)
        lift = lift_for_bead(self._open_joint(), seam.kind, procedure.throat_mm / 1000, aims, depth)
        if not lift:
            return plan
        try:
            raised = replace(path, points=path.points + lift * path.normals)
            return motion.rehearse(raised, procedure.speed, as_given=True, manner=plan.manner)
        except Unreachable as failure:
            self.journal.note(f"the laser cannot be raised over seam {self.number}: {failure}")
            return plan

    def _by_laser(self, windows: list[list[Window]]) -> Grading:
        seam, procedure = welded_seam(self._entry), self.arm.motion.cell.settings.procedure
        bead = measure_bead(self._surface(windows), seam.kind, self._open_joint())
        need = Requirement(procedure.quality_level, procedure.thickness_mm, procedure.throat_mm)
        return grade(bead, need, [*accumulate(leg.length for leg in split_at_corners(seam)[:-1])])

    def _by_photo(self) -> PhotoVerdict | None:
        """The photo is kept even without a model, since that is what one is trained on."""
        view = self.lookout.check_unmoved(f"during or after the weld of seam {self.number}")
        photo = bead_strip(view.frame, view.base_from_camera, welded_seam(self._entry).points)
        self.journal.put(name := BEAD_PHOTO.format(self.number), encode(name, photo))
        if (inspector := self.arm.devices.inspector) is None:
            return None
        try:
            return inspector(photo)
        except Refusal as refusal:
            return PhotoVerdict(verdict="review", reason=str(refusal))

    def inspect(self, windows: list[list[Window]]) -> None:
        """Record the verdict of finished passes over the bead, and of a photo.

        Raises:
            Hold: It is ``nok``.
        """
        result = Inspection(laser=self._by_laser(windows), photo=self._by_photo())
        self._entry.inspection, why = result, f" ({result.reason})" * bool(result.reason)
        self.journal.note(f"inspected seam {self.number}: {result.verdict}{why}")
        if result.verdict == "nok":
            raise Hold(f"seam {self.number} is nok{why}; look at it before the job is resumed")
