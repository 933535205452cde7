"""The planning node of a cell: it watches seams, and runs a job on request."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any

from weld_cell.devices import Devices
from weld_cell.job import Job
from weld_cell.record import Record, job_folder
from weld_cell.report import write_report
from weld_cell.ros.adapters import RosGuard, RosTracker
from weld_core import messages, topics
from weld_core.errors import Refusal, WeldError
from weld_core.ros.node import Node, run_node, wait_for
from weld_core.seam import Seam
from weld_core.state import JobState
from weld_planning.backends import make_planner
from weld_planning.motion import Motion
from weld_planning.node import WATCH_PERIOD_S, Planning

APPROVAL_TIMEOUT_S = 300.0
_HEARTBEAT_S = 0.1


class JobNode:
    """Serves ``/weld/start``, and is the job's `Operator` by way of RViz and ``/weld/approve``."""

    def __init__(self, node: Node) -> None:
        self._node, self._cell = node, node.cell()
        self._runs = Path(node.parameter("runs", "weld_runs", "each job gets a folder in this one"))
        self._motion = Motion(self._cell, make_planner(self._cell))
        self._planning = Planning(node, self._cell)
        self._tracker = RosTracker(node, self._cell, self._planning.joints.joint_log)
        self._guard = RosGuard(node, self._cell, self._planning.show_waypoints)
        self._state = JobState(cell=self._cell.fingerprint)
        self._started = Event()
        self._heard: dict[str, str] = {}
        self._publish_state = node.publisher(topics.STATE)
        for topic in (topics.MODEL, topics.APPROVE, topics.STOPPED):
            node.subscribe(topic, partial(self._hear, topic.name))
        node.ros.create_timer(_HEARTBEAT_S, self._beat)
        node.serve(topics.START, self._start)

    def _hear(self, topic: str, text: Any) -> None:
        self._heard[topic] = text.data.strip()

    def _beat(self) -> None:
        self._publish_state(messages.text(self._state.model_dump_json()))

    def _update(self, **changes: str) -> None:
        self._state = self._state.model_copy(update=changes)
        self._node.soon(self._beat)
        self._node.say(self._state.event)

    def _start(self) -> str:
        if self._state.busy:
            raise Refusal(f"a job is running: {self._state.event}")
        folder = job_folder(None, "job", self._runs.expanduser())
        self._update(phase="surveying", job=str(folder), approval="", event=f"new job in {folder}")
        self._started.set()
        return str(folder)

    def approve(self, seams: Mapping[int, Seam], fingerprint: str) -> str | None:
        """Show the seams, and wait for their fingerprint or for a stop."""

        def answer() -> str | None:
            if self._heard.get(topics.STOPPED.name) == self._state.job:
                raise Refusal(f"{topics.STOP} was called")
            return self._heard.get(topics.APPROVE.name)

        self._heard.pop(topics.APPROVE.name, None)
        self._planning.show(seams, f"weld approve {fingerprint}")
        hint = f"look at the seams in RViz; to weld them, run: weld approve {fingerprint}"
        self._update(phase="awaiting_approval", approval=fingerprint, event=hint)
        try:
            given = wait_for(answer, APPROVAL_TIMEOUT_S, "nobody approved the seams")
        finally:
            self._planning.show(seams)
        if given == fingerprint:
            self._update(phase="approved", event=f"{fingerprint} is approved")
        return given

    def _check(self, record: Record) -> None:
        """Refuse before anything moves unless the other nodes are at work."""
        if self._cell.settings.arc is None:
            raise Refusal("the cell file has no arc wiring")
        self._guard.check()
        self._tracker.check()
        self._planning.look(self._node.now())
        model = topics.MODEL.name
        record.model_sha256 = wait_for(
            lambda: self._heard.get(model), 1, f"nothing came on {model}"
        )

    def _run_job(self) -> None:
        folder, record = Path(self._state.job), Record(model_sha256="", cell=self._cell.settings)
        planning = self._planning
        devices = Devices(
            self._node, planning, self._tracker, planning.joints.joint_log, self._guard, self
        )
        job = Job(self._motion, devices, record, folder, lambda event: self._update(event=event))
        try:
            job.run(lambda: self._check(record))
            self._node.say(f"the report is {write_report(folder)}")
        except (OSError, WeldError) as error:
            record.status, record.reason = "refused", f"the job's record cannot be kept: {error}"
        self._update(phase=record.status, event=record.reason or "the job is done")

    def run(self) -> None:
        """Watch until the first job. After one, its seams stay on show."""
        while not self._started.wait(WATCH_PERIOD_S):
            self._planning.watch()
        while self._started.wait():
            self._started.clear()
            self._planning.show({})
            self._run_job()


def main() -> int:
    """Run the node."""
    return run_node("planning", lambda node: JobNode(node).run())
