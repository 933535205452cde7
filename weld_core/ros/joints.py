"""The arm's recent joint states."""

from bisect import bisect_left, bisect_right
from contextlib import suppress
from threading import Lock
from typing import Any

import numpy as np

from weld_core import topics
from weld_core.decoding import positions_from_state, stamp_of
from weld_core.errors import BadInput, Refusal
from weld_core.geometry import Array
from weld_core.ros.node import Node, wait_for
from weld_core.trajectory import JointLog

_KEPT = 60_000  # ten minutes at MotoROS2's rate
_CLOCK_JUMP_S = 0.001
_PATIENCE_S = 0.5
_FIRST_PATIENCE_S = 5.0
_REST_S, _REST_DEG = 0.3, 0.05


class JointRecorder:
    """Listens to ``/joint_states``."""

    def __init__(self, node: Node, joint_names: list[str]) -> None:
        self._names, self._lock = joint_names, Lock()
        # Each row is written twice, so that the newest rows are always one slice.
        self._ring, self._count = np.full((2 * _KEPT, 1 + len(joint_names)), np.nan), 0
        self.newest: tuple[float, Array] = (-np.inf, np.full(len(joint_names), np.nan))
        """The last stamp and positions."""
        node.subscribe(topics.JOINT_STATES, self._take, vital=True)

    def _take(self, message: Any) -> None:
        stamp, positions = stamp_of(message), positions_from_state(message, self._names)
        if not np.isfinite(positions).all():
            raise BadInput(f"the joint positions are {positions}")
        with self._lock:
            if stamp < self.newest[0] - _CLOCK_JUMP_S:
                self._count = 0
            elif stamp <= self.newest[0]:
                return
            self._ring[self._count % _KEPT :: _KEPT] = (stamp, *positions)
            self._count, self.newest = self._count + 1, (stamp, positions)

    def resting_deg(self) -> tuple[float, ...]:
        """The joint positions, if they stay as they are for a moment."""
        wait_for(lambda: self._count, _FIRST_PATIENCE_S, "no joint states came")
        start = self.newest[0]
        wait_for(
            lambda: self.newest[0] > start + _REST_S, _FIRST_PATIENCE_S, "joint states stopped"
        )
        positions = np.degrees(self.joint_log(start, start + _REST_S).positions)
        if not np.ptp(positions, axis=0).max() < _REST_DEG:
            raise Refusal("the arm is moving; let it rest")
        return tuple(positions[-1].round(2).tolist())

    def joint_log(self, start: float, stop: float) -> JointLog:
        """The joint states between two times, after a short wait for those still on their way."""
        with suppress(Refusal):
            wait_for(lambda: self.newest[0] >= stop, _PATIENCE_S, "no joint state")
        with self._lock:
            end = self._count % _KEPT + _KEPT
            rows = self._ring[end - min(self._count, _KEPT) : end]
            rows = rows[bisect_left(rows[:, 0], start) : bisect_right(rows[:, 0], stop)].copy()
        return JointLog(rows[:, 0], rows[:, 1:])
