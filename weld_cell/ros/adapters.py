"""The job's tracker and guard, when those are other nodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from weld_cell.guard import SETTLE_TIMEOUT_S, GuardStop
from weld_core import topics
from weld_core.cell import Cell
from weld_core.decoding import profile_from_cloud, stamp_of
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_core.ros.health import SILENCE_S
from weld_core.ros.node import Node, wait_for
from weld_core.ros.trajectories import TrajectoryClient
from weld_core.seam import Seam
from weld_core.trajectory import Goal, JointSource, Trajectory, Window
from weld_tracking.clouds import correction_from, scanned_cloud
from weld_tracking.correction import Correction
from weld_tracking.measuring import measure
from weld_tracking.node import profiles_of_pass
from weld_tracking.profile_log import ProfileLog

_DISCOVERY_S = 3.0
_REPLY_S = 20.0
_GUARD_SLACK_S = 20.0  # it may have to start the servos
_SAME_PROFILE_S = 1e-4


class RosTracker:
    """Asks the tracking node. A reply repeats its request's stamp, and silence is a refusal."""

    def __init__(self, node: Node, cell: Cell, joint_log: JointSource) -> None:
        self._node, self._cell, self._joint_log = node, cell, joint_log
        self._log = ProfileLog(cell.settings.laser)
        self._reply: Any = None
        self._asked_at = np.nan
        self._ask = node.publisher(topics.SCANNED)
        self._sampled = node.subscribe(
            topics.SAMPLED, lambda cloud: self._log.add(profile_from_cloud(cloud)), vital=True
        )
        for topic in (topics.CORRECTED, topics.UNCORRECTED):
            node.subscribe(topic, self._take_reply)

    def _take_reply(self, reply: Any) -> None:
        if stamp_of(reply) == self._asked_at:
            self._reply = reply

    def check(self) -> None:
        """Refuse unless the tracking node is there and has profiles."""
        wait_for(lambda: self._ask.heard, _DISCOVERY_S, "the tracking node did not appear")
        complaint = "the tracking node got no profile from the laser"
        wait_for(lambda: self._sampled.age < SILENCE_S, _DISCOVERY_S, complaint)

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles that the tracking node kept of a pass."""
        return profiles_of_pass(self._log, window)

    def correct(self, legs: list[Seam], windows: list[list[Window]]) -> Correction:
        """The tracking node's correction, with the profiles that it used, for the record."""
        request = scanned_cloud(self._node.now(), legs, windows)
        self._reply, self._asked_at = None, stamp_of(request)
        self._ask(request)
        reply = wait_for(lambda: self._reply, _REPLY_S, "the tracking node did not answer")
        if hasattr(reply, "status"):
            raise Refusal("; ".join(status.message for status in reply.status))
        correction, stamps = correction_from(reply)
        used = []
        for window in (window for leg in windows for window in leg):
            profiles = self.profiles(window)
            chosen = [p for p in profiles if np.abs(stamps - p.stamp).min() < _SAME_PROFILE_S]
            used += measure(chosen, self._joint_log, self._cell)
        if not used:
            raise Refusal(f"the scan's profiles did not come on {topics.SAMPLED.name}")
        return replace(correction, measurements=used)


class RosGuard:
    """Asks the guard's node to move. ``show`` is given the wire's poses along each weld."""

    def __init__(self, node: Node, cell: Cell, show: Callable[[Array], None]) -> None:
        self._node, self._robot, self._show = node, cell.robot, show
        names = cell.robot.joint_names
        self._move, self._weld = (
            TrajectoryClient(node, a, names) for a in (topics.MOVE, topics.WELD)
        )

    def check(self) -> None:
        """Refuse unless the guard is there."""
        wait_for(
            lambda: self._move.served and self._weld.served,
            _DISCOVERY_S,
            "the guard did not appear",
        )

    def run(self, trajectory: Trajectory, *, arc: bool = False) -> Window:
        """Run a trajectory, and give times between which it ran."""
        if arc:
            self._show(self._robot.base_from("tcp", trajectory.positions))
        client, start = self._weld if arc else self._move, self._node.now()
        goal, patience = client.send(trajectory), trajectory.duration + _GUARD_SLACK_S
        try:
            wait_for(
                lambda: goal.outcome[0] is not Goal.RUNNING or not client.served,
                patience + SETTLE_TIMEOUT_S,
                "the guard did not answer",
            )
        except Refusal as silence:
            raise GuardStop(f"{silence}; check that the arc is off") from None
        finally:
            goal.cancel()
        outcome, fault = goal.outcome
        if outcome is not Goal.SUCCEEDED:
            raise GuardStop(fault or "the guard has died; check that the arc is off")
        return start, self._node.now()
