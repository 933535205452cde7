"""The job: look, ask, and then work on each seam. The record holds all that is needed to resume."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from weld_cell.approval import Offer, edited
from weld_cell.arm import Arm
from weld_cell.bead_work import Hold
from weld_cell.devices import Devices
from weld_cell.guard import GuardStop, Halt
from weld_cell.journal import Journal
from weld_cell.lookout import Lookout
from weld_cell.pieces import caveats, enter
from weld_cell.programs import follow
from weld_cell.record import Record, SeamRecord
from weld_cell.remainder import note_stop
from weld_cell.seam_work import SeamWork
from weld_cell.unwelded import unwelded
from weld_core.cell import Cell
from weld_core.edits import NOT_EDITED, Edits
from weld_core.errors import BadInput, Refusal, WeldError
from weld_planning.division import Division, divide
from weld_planning.manner import FREE
from weld_planning.motion import Motion

_Plans = dict[int, Division]
"""By the seams' numbers, which count from 1."""


@dataclass
class Job:
    """One part, from the taught view to the last bead.

    Attributes:
        cell: As its file has it.
        motions: For each of its procedures.
        devices: Its adapters.
        journal: With a new record, or with that of a job to resume.
    """

    cell: Cell
    motions: Mapping[str, Motion]
    devices: Devices
    journal: Journal

    @property
    def _record(self) -> Record:
        return self.journal.record

    @cached_property
    def _arm(self) -> Arm:
        return Arm(next(iter(self.motions.values())), self.devices)

    @cached_property
    def _lookout(self) -> Lookout:
        planners = {id(motion.planner): motion.planner for motion in self.motions.values()}
        return Lookout(self.cell, self._arm, [*planners.values()], self.journal)

    def run(self, check: Callable[[], None] = lambda: None) -> None:
        """Do the job. It is ``done`` if no length is left over; the record says why if one is.

        Args:
            check: May refuse before anything moves.
        """
        record, dry = self._record, "" if self.cell.settings.welding else " as a dry run"
        try:
            self.journal.open(("resumed" if record.events else "started") + dry)
            check()
            self._work()
            for number, entry in enumerate(record.seams, 1):
                if not entry.finished:
                    raise Refusal(f"seam {number} was not welded: {entry.reason}")
            left = [each for each in unwelded(record) if each.wanted]
            record.status = "partial" if left else "done"
            record.reason = "; ".join(f"seam {e.seam} is unwelded for {e.text}" for e in left)
        except Hold as hold:
            record.status, record.reason = "held", str(hold)
        except WeldError as refusal:
            record.status = "interrupted" if isinstance(refusal, GuardStop) else "refused"
            record.reason = str(refusal)
        except OSError as error:
            record.status, record.reason = "interrupted", f"the record cannot be kept: {error}"
        record.unwelded = unwelded(record)
        self.journal.close()

    def _work(self) -> None:
        record = self._record
        if self.cell.settings.calibration is None:
            raise Refusal("the cell file has no calibration, so the tool's poses are unknown")
        if record.cell != self.cell.settings:
            raise Refusal("the cell file has changed since this job began; start a new one")
        if resuming := bool(record.seams):
            self._lookout.recall()
            for entry in record.seams:
                if entry.status == "struck":
                    robot = self.motions[entry.procedure].cell.robot
                    note_stop(entry, robot.tip(self._arm.here()))
        self._arm.back_off()
        if not resuming:
            record.seams = self._lookout.survey()
            self.journal.note(f"found {len(record.seams)} seam{'s' * (len(record.seams) > 1)}")
            if record.program and record.program_seams:
                record.seams = follow(record.program, record.seams, self.cell)
                self.journal.note("the part matches the program")
        plans = self._plan(as_given=resuming or bool(record.program_seams))
        if plans and record.approval is None:
            self._ask(plans)
        if plans:
            self._lookout.check_unmoved("since its seams were found")
            self._weld(plans)
        if plans or resuming:
            self._arm.go_to(self.cell.home)

    @contextmanager
    def _may_refuse(self, number: int) -> Iterator[None]:
        """A refusal costs this seam alone, unless it is a `Halt` or the arc has been struck."""
        entry = self._record.seams[number - 1]
        try:
            entry.reason = ""
            yield
        except WeldError as refusal:
            entry.reason = str(refusal)
            if isinstance(refusal, Halt) or entry.status in ("struck", "welded"):
                raise
            entry.status = "refused"
            self.journal.note(f"left out seam {number}: {refusal}")

    def _rehearse(self, entry: SeamRecord, *, as_given: bool) -> Division:
        motion = self.motions[entry.procedure]
        speed = motion.cell.settings.procedure.speed
        if entry.status in ("struck", "welded") and entry.rescans_s:  # the camera's path is off
            seam = entry.corrected_seam
        elif entry.manner != FREE or self._record.approval or entry.status in ("struck", "welded"):
            seam = entry.camera_seam
        else:
            division = divide(
                motion,
                entry.camera_seam,
                as_given=as_given,
                trimmed=entry.trimmed,
                walls=entry.walls_m,
            )
            entry.set_camera_seam(division.seam)  # now in the order of travel
            return division
        return Division.whole(motion.rehearse(seam, speed, as_given=True, manner=entry.manner))

    def _plan(self, *, as_given: bool) -> _Plans:
        """Try all of the seams' motion before any of it is run."""
        plans = {}
        for number, entry in enumerate(self._record.seams, 1):
            wanted = entry.approved or self._record.approval is None
            if wanted and entry.procedure and not entry.finished:
                with self._may_refuse(number):
                    plans[number] = self._rehearse(entry, as_given=as_given)
        return plans

    def _ask(self, plans: _Plans) -> None:
        """Show the seams until they are approved as shown, or all have been dropped."""
        seams = self._record.seams
        while plans:
            offer = Offer(
                {number: plan.seam for number, plan in plans.items()},
                {number: seams[number - 1].procedure for number in plans},
                self.cell.settings.welding,
                [each for number, plan in plans.items() for each in caveats(number, plan)],
            )
            for caveat in offer.caveats:
                self.journal.note(caveat.text)
            answer = self.devices.operator.review(offer)
            if not isinstance(answer, Edits):
                if answer != offer.fingerprint:
                    raise Refusal("the operator did not approve these seams")
                for number, entry in enumerate(seams, 1):
                    entry.approved = number in plans or entry.status == "welded"
                for number, plan in [*plans.items()]:
                    plans |= {
                        n: Division.whole(each) for n, each in enter(seams, number, plan).items()
                    }
                self._record.approval = answer
                self.journal.note(f"approved {answer}")
                return
            try:
                self._edit(plans, answer, offer)
                self.journal.note(f"edited: {answer.model_dump_json(exclude_defaults=True)}")
            except WeldError as refusal:
                self.journal.note(f"{NOT_EDITED}: {refusal}")

    def _edit(self, plans: _Plans, edits: Edits, offer: Offer) -> None:
        """Make all of the edits or none."""
        if edits.fingerprint != offer.fingerprint:
            raise BadInput("it is for other seams than those that are shown")
        for number in edits.numbers - plans.keys():
            raise BadInput(f"no seam {number} is shown")
        seams = self._record.seams
        entries = {n: edited(seams[n - 1], n, edits, self.cell) for n in edits.numbers}
        plans |= {n: self._rehearse(entries[n], as_given=True) for n in edits.numbers - edits.drop}
        for number, entry in entries.items():
            seams[number - 1] = entry
        for number in edits.drop:
            del plans[number]

    def _weld(self, plans: _Plans) -> None:
        pieces = {number: plan.pieces[0] for number, plan in plans.items()}
        numbers = sorted(pieces, key=lambda n: self._record.seams[n - 1].piece_of or n)
        if not self._record.program_seams:
            numbers = [numbers[i] for i in self._arm.motion.order([pieces[n] for n in numbers])]
        for number in numbers:
            entry = self._record.seams[number - 1]
            arm = Arm(self.motions[entry.procedure], self.devices)
            with self._may_refuse(number):
                SeamWork(number, arm, pieces[number], self._lookout, self.journal).run()
            if entry.status == "refused":  # which may be why
                self._lookout.check_unmoved(f"before seam {number} was welded")
