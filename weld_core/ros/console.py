"""The operator's side of a cell: start a job, follow it, approve its seams, stop it."""

from collections import deque
from collections.abc import Iterator
from typing import Any

from weld_core import messages, topics
from weld_core.errors import Refusal
from weld_core.ros.node import Node, wait_for
from weld_core.state import JobState

_PATIENCE_S = 5.0


class Console:
    """Talks to a running cell."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._changes: deque[JobState] = deque(maxlen=100)
        self._latest: JobState | None = None
        self._approve = node.publisher(topics.APPROVE)
        self._states = node.subscribe(topics.STATE, self._take)

    def _take(self, message: Any) -> None:
        if (state := JobState.model_validate_json(message.data)) != self._latest:
            self._changes.append(state)
            self._latest = state

    @property
    def state(self) -> JobState:
        """The job's state now. Raises `Refusal` if no job node is alive."""
        return wait_for(
            lambda: self._latest if self._states.age < _PATIENCE_S else None,
            _PATIENCE_S,
            f"no cell spoke on {topics.STATE.name}",
        )

    def start(self) -> str:
        """Start a job, and give its folder."""
        if (state := self.state).busy:
            raise Refusal(f"a job is running: {state.event}")
        return self._node.call(topics.START)

    def stop(self) -> str:
        """Have the guard stop the job."""
        return self._node.call(topics.STOP)

    def approve(self, fingerprint: str) -> None:
        """Agree to the seams that RViz shows under this fingerprint."""
        if (state := self.state).phase != "awaiting_approval":
            raise Refusal("no seams are waiting for approval")
        if fingerprint != state.approval:
            raise Refusal(f"{fingerprint} is not the fingerprint of the seams that RViz shows")
        wait_for(lambda: self._approve.heard, _PATIENCE_S, "the job did not listen")
        self._approve(messages.text(fingerprint))
        wait_for(lambda: self.state.phase != state.phase, _PATIENCE_S, "the job did not answer")

    def follow(self, job: str) -> Iterator[JobState]:
        """Each new state of a job, up to its last."""
        deadline = self._node.now() + _PATIENCE_S
        while True:
            if not self._changes:
                if self.state.job != job and self._node.now() > deadline:
                    raise Refusal("the job's node has been restarted")
                self._node.sleep(0.02)
            elif (state := self._changes.popleft()).job == job:
                yield state
                if not state.busy:
                    return
