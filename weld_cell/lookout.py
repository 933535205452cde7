"""The camera's part in a job: it finds the seams, and then watches that the part stays put."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np

from weld_cell.arm import Arm
from weld_cell.guard import Halt
from weld_cell.journal import Journal
from weld_cell.procedures import choose_procedure
from weld_cell.record import LAST_LOOK, MASK, OBSTACLES, PHOTO, SeamRecord
from weld_core.cell import Cell
from weld_core.errors import Refusal, WeldError
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.image_files import encode, read_photo
from weld_core.seam import Centerline
from weld_planning.obstacles import obstacle_points
from weld_planning.planner import Planner
from weld_planning.shift import shift
from weld_planning.survey import check_depth, find_seams, locate, worth_another_look
from weld_planning.views import View, merge


@dataclass(frozen=True)
class Lookout:
    """Keeps what it sees in the job's folder, so that another process can resume the job."""

    cell: Cell
    arm: Arm
    planners: list[Planner]
    journal: Journal

    def _save(self, name: str, image: Array) -> None:
        self.journal.put(name, encode(name, image))

    def _avoid(self, points: Array) -> None:
        for planner in self.planners:
            planner.set_obstacles(points)

    def _obstacles(self, view: View) -> Array:
        return obstacle_points(view.points, self.cell.settings.table.max_m[2])

    def survey(self) -> list[SeamRecord]:
        """Look from the first view and, unless it shows nothing, from the others."""
        settings, (home, *others) = self.cell.settings, self.cell.views
        views = [self.arm.look(home)]
        self._save(PHOTO, views[0].frame.color)
        check_depth(views[0].frame, settings.camera)
        if others and worth_another_look(views[0], settings):
            self._avoid(self._obstacles(merge(views)))
            views += map(self.arm.look, others)
        view = merge(views)
        self._avoid(points := self._obstacles(view))
        mask, centerlines = find_seams(view, settings)
        self._save(MASK, mask.grey)
        if not centerlines:
            raise Refusal("there is no seam in view")
        np.save(saved := BytesIO(), points)
        self.journal.put(OBSTACLES, saved.getvalue())
        self._save(LAST_LOOK, view.frame.color)
        return [self._entry(line, view) for line in centerlines]

    def _entry(self, line: Centerline, view: View) -> SeamRecord:
        entry = SeamRecord.of(line)
        try:
            entry.set_camera_seam(locate(line, view, self.cell.settings))
            entry.procedure = choose_procedure(self.cell.settings, entry.kind)
        except WeldError as refusal:
            entry.status, entry.reason = "refused", str(refusal)
        return entry

    def recall(self) -> None:
        """Avoid what the survey saw."""
        with reading(path := self.journal.folder / OBSTACLES, EOFError):
            self._avoid(np.load(path))

    def check_unmoved(self, since: str) -> View:
        """Compare the first view with the last look at it. A move ends the approval."""
        record, settings = self.journal.record, self.cell.settings
        try:
            view = self.arm.look(self.cell.home)
            check_depth(view.frame, settings.camera)
            before = read_photo(self.journal.folder / LAST_LOOK)
        except Halt:
            raise
        except WeldError as refusal:
            raise Halt(f"the part may have moved {since}: {refusal}") from refusal
        seams = [np.array(entry.pixels) for entry in record.seams if entry.approved]
        moved_mm = 1000 * shift(before, view, seams, settings.table)
        if moved_mm > settings.camera.max_shift_mm:
            record.approval = None
            how = f"has moved by {moved_mm:.1f} mm" if moved_mm < np.inf else "is moved or hidden"
            raise Halt(f"the part {how} {since}, so the approval has lapsed")
        self._save(LAST_LOOK, view.frame.color)
        return view
