"""The job's tracker and guard, when those are other nodes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from weld_cell.guard import GuardStop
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
from weld_tracking.measuring import Measurement, measure
from weld_tracking.node import profiles_of_pass
from weld_tracking.profile_log import ProfileLog

_DISCOVERY_S = 3.0
_REPLY_S = 20.0
_GUARD_SLACK_S = 120.0  # for the servos, gas and ignition; the guard has tighter limits of its own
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

    def correct(self, legs: list[Seam], windows: list[list[Window]], procedure: str) -> Correction:
        """The tracking node's correction, with the profiles that it used, for the record."""
        number = [*self._cell.settings.procedures].index(procedure)
        request = scanned_cloud(self._node.now(), legs, windows, number)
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
            seen = measure(chosen, self._joint_log, self._cell)
            used += [each for each in seen if isinstance(each, Measurement)]
        if not used:
            raise Refusal(f"the scan's profiles did not come on {topics.SAMPLED.name}")
        return replace(correction, measurements=used)


def actions(cell: Cell) -> dict[str | None, str]:
    """The guard's action for moving, and one for welding by each procedure."""
    return {None: topics.MOVE} | {
        name: f"{topics.WELD}/{name}" for name in cell.settings.procedures
    }


class RosGuard:
    """Asks the guard's node to move. ``show`` is given the wire's poses along each weld."""

    def __init__(self, node: Node, cell: Cell, show: Callable[[Array], None]) -> None:
        self._node, self._robot, self._show = node, cell.robot, show
        self._clients = {
            procedure: TrajectoryClient(node, name, cell.robot.joint_names)
            for procedure, name in actions(cell).items()
        }
        self._identity = ""
        self._pulses = node.subscribe(topics.GUARD, self._take_pulse)

    def _take_pulse(self, text: Any) -> None:
        self._identity = text.data

    def _alive(self) -> str:
        """Which guard is there, if any. DDS takes many seconds to notice one that was killed."""
        return self._identity if self._pulses.age < SILENCE_S else ""

    def check(self) -> None:
        """Refuse unless the guard is there."""
        wait_for(
            lambda: self._alive() and all(client.served for client in self._clients.values()),
            _DISCOVERY_S,
            "the guard did not appear",
        )

    def run(self, trajectory: Trajectory, procedure: str | None = None) -> Window:
        """Run a trajectory, and give times between which it ran."""
        if procedure:
            self._show(self._robot.base_from("tcp", trajectory.positions))
        guard, start = self._identity, self._node.now()
        goal = self._clients[procedure].send(trajectory)
        try:
            wait_for(
                lambda: goal.outcome[0] is not Goal.RUNNING or self._alive() != guard,
                trajectory.duration + _GUARD_SLACK_S,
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
