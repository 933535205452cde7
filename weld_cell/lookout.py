"""The camera's part in a job: it finds the seams, and then watches that the part stays put."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np

from weld_cell.arm import Arm
from weld_cell.guard import Halt
from weld_cell.journal import Journal
from weld_cell.procedures import choose_procedure
from weld_cell.record import LAST_LOOK, MASK, OBSTACLES, PHOTO, SeamRecord, rows
from weld_core.cell import Cell
from weld_core.errors import Refusal, WeldError
from weld_core.files import reading
from weld_core.geometry import Array, describe
from weld_core.image_files import encode, read_photo
from weld_planning.matching import work_top
from weld_planning.overview import Finding, overview
from weld_planning.planner import Planner
from weld_planning.shift import shift
from weld_planning.survey import check_depth, worth_another_look
from weld_planning.unseen import hidden_plate, lost_edges, seen_obstacles, unseen_space, with_solids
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

    @property
    def _poses(self) -> Array:
        return self.cell.checked_views(self.journal.record.views_deg)

    def _look_around(self) -> list[View]:
        """From the first view and, unless it shows nothing, from the others."""
        settings, (first, *others) = self.cell.settings, self._poses
        views = [self.arm.look(first)]
        self._save(PHOTO, views[0].frame.color)
        check_depth(views[0].frame, settings.camera)
        if others and (self.journal.record.program or worth_another_look(views[0], settings)):
            self._avoid(seen_obstacles(merge(views), [], settings.table.max_m[2]))
            views += map(self.arm.look, others)
        return views

    def survey(self) -> list[SeamRecord]:
        """Find the seams, and what the arm must avoid."""
        settings, views = self.cell.settings, self._look_around()
        first, table_top = merge(views), settings.table.max_m[2]
        cloud = seen_obstacles(first, views[1:], table_top)
        mask, findings = overview(first, views, settings)
        self._save(MASK, mask.grey)
        for seam in (each.seam for each in findings if each.welded and each.seam):
            self.journal.note(f"the fillet from {describe(seam.points[0])} already has a bead")
        if not (findings := [finding for finding in findings if not finding.welded]):
            raise Refusal("there is no seam in view")
        entries = [self._entry(finding, cloud) for finding in findings]
        cloud = with_solids(cloud, np.vstack([finding.solid for finding in findings]))
        if seams := [finding.seam.points for finding in findings if finding.seam is not None]:
            unseen = unseen_space(views, cloud, points := np.vstack(seams), table_top)
            hidden = lost_edges(cloud, points), hidden_plate(cloud, points)
            cloud = np.vstack([cloud, unseen, *hidden])
        self._avoid(cloud)
        np.save(saved := BytesIO(), cloud)
        self.journal.put(OBSTACLES, saved.getvalue())
        self._save(LAST_LOOK, first.frame.color)
        return entries

    def _entry(self, finding: Finding, cloud: Array) -> SeamRecord:
        entry = SeamRecord.of(finding.line)
        if finding.seam is not None:
            entry.set_found(finding.seam)
            entry.walls_m = rows(finding.walls)
            entry.work_top_m = work_top(cloud, finding.seam.points)
        try:
            if finding.reason:
                raise Refusal(finding.reason)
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
            view = self.arm.look(self._poses[0])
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
