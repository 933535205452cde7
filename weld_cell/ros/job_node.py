"""The planning node of a cell: it watches seams, and runs a job on request."""

from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any
from uuid import uuid4

from weld_cell.approval import Offer
from weld_cell.devices import Devices
from weld_cell.guard import GuardStop
from weld_cell.job import Job
from weld_cell.journal import Journal
from weld_cell.record import RAN_TO_ITS_END, Record, job_folder, last_job
from weld_cell.report import write_report
from weld_cell.ros.adapters import RosGuard, RosTracker
from weld_cell.ros.inspector import RosInspector
from weld_core import messages, topics
from weld_core.edits import Edits
from weld_core.errors import Refusal, WeldError
from weld_core.program import Program
from weld_core.ros.node import Node, run_node, wait_for
from weld_core.state import JobState
from weld_planning.backends import make_motions
from weld_planning.node import WATCH_PERIOD_S, Planning

APPROVAL_TIMEOUT_S = 300.0
_HEARTBEAT_S = 0.1


class JobNode:
    """Starts and resumes jobs, and is their `Operator` by way of RViz and two topics."""

    def __init__(self, node: Node) -> None:
        self._node, self._cell = node, node.cell()
        runs = node.parameter("runs", "weld_runs", "each job gets a folder in this one")
        self._runs, self._motions = Path(runs).expanduser(), make_motions(self._cell)
        self._planning = Planning(node, self._cell)
        self._tracker = RosTracker(node, self._cell, self._planning.joints.joint_log)
        self._guard = RosGuard(node, self._cell, self._planning.show_waypoints)
        self._inspector = RosInspector(node) if self._cell.settings.bead_model else None
        self._state = JobState(cell=self._cell.fingerprint)
        self._waiting: SimpleQueue[Record] = SimpleQueue()
        self._heard: dict[str, str] = {}
        self._answer: str | Edits | None = None
        self._publish_state = node.publisher(topics.STATE)
        for topic in (topics.MODEL, topics.STOPPED, topics.PAUSED):
            node.subscribe(topic, partial(self._hear, topic.name))
        node.subscribe(topics.APPROVE, lambda text: self._take(text.data.strip()))
        node.subscribe(topics.EDIT, lambda text: self._take(Edits.model_validate_json(text.data)))
        node.subscribe(topics.PROGRAM, lambda t: self._start(Program.model_validate_json(t.data)))
        node.ros.create_timer(_HEARTBEAT_S, self._beat)
        node.serve(topics.START, self._start)
        node.serve(topics.RESUME, self._resume)

    def _hear(self, topic: str, text: Any) -> None:
        self._heard[topic] = text.data

    def _take(self, answer: str | Edits) -> None:
        self._answer = answer

    def _beat(self) -> None:
        self._publish_state(messages.text(self._state.model_dump_json()))

    def _update(self, **changes: str) -> None:
        state = self._state = self._state.model_copy(update=changes)
        self._node.soon(lambda: self._publish_state(messages.text(state.model_dump_json())))
        self._node.say(state.event)

    def _check_idle(self) -> None:
        if self._state.busy:
            raise Refusal(f"a job is running: {self._state.event}")

    def _begin(self, folder: Path, record: Record) -> str:
        approval, job = record.approval or "", str(folder)
        phase = "approved" if approval else "surveying"
        self._update(phase=phase, job=job, run=uuid4().hex, approval=approval, event=f"job {job}")
        self._waiting.put(record)
        return job

    def _start(self, program: Program | None = None) -> str:
        self._check_idle()
        record = Record(model_sha256="", cell=self._cell.settings, program=program)
        return self._begin(job_folder(None, "job", self._runs), record)

    def _resume(self) -> str:
        self._check_idle()
        if (record := Record.load(folder := last_job(self._runs))).status in RAN_TO_ITS_END:
            raise Refusal(f"the last job, in {folder}, is {record.status}")
        if self._was(topics.STOPPED):  # after it had ended
            record.approval = None
        return self._begin(folder, record)

    def _was(self, halted: topics.Topic) -> bool:
        return self._heard.get(halted.name) == self._state.run

    def review(self, offer: Offer) -> str | Edits:
        """Show the seams, and wait for their fingerprint, for edits or for a stop."""

        def answer() -> str | Edits | None:
            if self._was(topics.STOPPED) or self._was(topics.PAUSED):
                raise GuardStop("the job was stopped before its seams were approved")
            return self._answer

        self._answer, command = None, f"weld approve {offer.fingerprint}"
        what = "LIVE ARC" if offer.welding else "dry run"
        self._planning.show(offer.seams, f"{what}: {command}", offer.procedures, offer.caveats)
        hint = f"look at the seams in RViz; to go on ({what}), run: {command}"
        before = self._state.model_dump(include={"phase", "approval"})
        self._update(phase="awaiting_approval", approval=offer.fingerprint, event=hint)
        try:
            given = wait_for(answer, APPROVAL_TIMEOUT_S, "nobody approved the seams")
        finally:
            self._planning.show(offer.seams, "", offer.procedures, offer.caveats)
        after = {"phase": "approved"} if given == offer.fingerprint else before
        self._update(**after, event="the operator has answered")
        return given

    def _check(self, record: Record) -> None:
        """Refuse before anything moves unless the other nodes are at work."""
        self._guard.check()
        self._tracker.check()
        if self._inspector:
            self._inspector.check()
        self._planning.look(self._node.now())
        model = topics.MODEL.name
        sha256 = wait_for(lambda: self._heard.get(model), 1, f"nothing came on {model}")
        record.model_sha256 = record.model_sha256 if record.seams else sha256

    def _run_job(self, record: Record) -> None:
        folder, planning = Path(self._state.job), self._planning
        planning.show({n: e.camera_seam for n, e in enumerate(record.seams, 1) if e.approved})
        devices = Devices(
            self._node,
            planning,
            self._tracker,
            planning.joints.joint_log,
            self._guard,
            self,
            self._inspector,
        )
        journal = Journal(record, folder, self._node, lambda event: self._update(event=event))
        try:
            Job(self._cell, self._motions, devices, journal).run(lambda: self._check(record))
            if self._was(topics.STOPPED) and record.status != "done":
                record.approval = None
                journal.note("the stop has withdrawn the approval")
            self._node.say(f"the report is {write_report(folder)}")
        except (OSError, WeldError) as error:
            record.status, record.reason = "interrupted", f"the record cannot be kept: {error}"
        self._update(phase=record.status, event=record.reason or "the job is done")

    def run(self) -> None:
        """Watch until the first job. After one, its seams stay on show."""
        while True:
            try:
                record = self._waiting.get(timeout=WATCH_PERIOD_S)
            except Empty:
                if not self._state.job:
                    self._planning.watch()
            else:
                self._run_job(record)


def main() -> int:
    """Run the node."""
    return run_node("planning", lambda node: JobNode(node).run())
