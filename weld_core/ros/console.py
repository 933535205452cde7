"""The operator's side of a cell: start a job, follow it, approve its seams, halt it."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from weld_core import messages, topics
from weld_core.edits import NOT_EDITED, Edits
from weld_core.errors import Refusal
from weld_core.program import Program
from weld_core.ros.node import Node, Publisher, wait_for
from weld_core.state import JobState

_PATIENCE_S = 5.0
_PLANNING_S = 60.0  # MoveIt holds up the job's callbacks while it plans


class Console:
    """Talks to a running cell."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._changes: deque[JobState] = deque(maxlen=100)
        self._latest: JobState | None = None
        self._count = 0
        self._approve, self._edit = map(node.publisher, (topics.APPROVE, topics.EDIT))
        self._program = node.publisher(topics.PROGRAM)
        self._states = node.subscribe(topics.STATE, self._take)

    def _take(self, message: Any) -> None:
        if (state := JobState.model_validate_json(message.data)) != self._latest:
            self._changes.append(state)
            self._latest, self._count = state, self._count + 1

    @property
    def state(self) -> JobState:
        """The job's state now. Raises `Refusal` if no job node is alive."""
        return wait_for(
            lambda: self._latest if self._states.age < _PATIENCE_S else None,
            _PLANNING_S if self._latest and self._latest.busy else _PATIENCE_S,
            f"no cell spoke on {topics.STATE.name}",
        )

    def start(self, how: str | Program = topics.START) -> str:
        """Start a job by a service or with a program, and give the name of this run."""
        if (before := self.state).busy:
            raise Refusal(f"a job is running: {before.event}")
        if isinstance(how, Program):
            wait_for(lambda: self._program.heard, _PATIENCE_S, "the job did not listen")
            self._program(messages.text(how.model_dump_json()))
        else:
            self._node.call(how)
        wait_for(lambda: self.state.run != before.run, _PATIENCE_S, "the job did not begin")
        return self.state.run

    def _answer(self, fingerprint: str, publish: Publisher, text: str) -> None:
        if (state := self.state).phase != "awaiting_approval":
            raise Refusal("no seams are waiting for approval")
        if fingerprint != state.approval:
            raise Refusal(f"{fingerprint} is not the fingerprint of the seams that RViz shows")
        wait_for(lambda: publish.heard, _PATIENCE_S, "the job did not listen")
        count = self._count
        publish(messages.text(text))
        wait_for(lambda: self._count > count, _PATIENCE_S, "the job did not answer")

    def approve(self, fingerprint: str) -> None:
        """Agree to the seams that RViz shows under this fingerprint."""
        self._answer(fingerprint, self._approve, fingerprint)

    def edit(self, edits: Edits) -> JobState:
        """Change the seams that RViz shows, and wait until it shows the new ones."""
        run = self.state.run
        self._changes.clear()
        self._answer(edits.fingerprint, self._edit, edits.model_dump_json())
        for state in self.follow(run):
            if state.event.startswith(NOT_EDITED):
                raise Refusal(state.event)
            if state.phase == "awaiting_approval":
                break
        return state

    def follow(self, run: str) -> Iterator[JobState]:
        """Each new state of a run, up to its last."""
        while True:
            if not self._changes:
                if self.state.run != run:
                    raise Refusal("the job's node has been restarted")
                self._node.sleep(0.02)
            elif (state := self._changes.popleft()).run == run:
                yield state
                if not state.busy:
                    return
