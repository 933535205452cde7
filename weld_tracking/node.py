"""The tracking node: profiles to the joint centre's offset, and scans to a corrected seam."""

from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from weld_core import messages, topics
from weld_core.decoding import profile_from_cloud, stamp_of
from weld_core.errors import Refusal, WeldError
from weld_core.profile import Profile
from weld_core.ros.health import Health, Level, report
from weld_core.ros.joints import JointRecorder
from weld_core.ros.node import Node, run_node, wait_for
from weld_core.state import JobState
from weld_core.trajectory import Window
from weld_tracking.clouds import corrected_cloud, scans_from
from weld_tracking.correction import Correction, correct
from weld_tracking.fitting import fit_joint, warm_up
from weld_tracking.joint import Joint
from weld_tracking.measuring import Sighting, measure
from weld_tracking.profile_log import ProfileLog

_OFFSET_PERIOD_S = 0.03
_PATIENCE_S = 3.0


def profiles_of_pass(log: ProfileLog, window: Window) -> list[Profile]:
    """The profiles of a pass, once the last of them has come."""
    wait_for(lambda: log.latest >= window[1], _PATIENCE_S, "the laser sent no profile")
    return log.between(*window)


class Tracking:
    """Keeps the recent profiles and joint states, and answers from them."""

    def __init__(self, node: Node) -> None:
        self._node, self._cell = node, node.cell()
        self._log = ProfileLog(self._cell.settings.laser)
        self._joints = JointRecorder(node, self._cell.robot.joint_names)
        self._unfitted: Profile | None = None
        self._state: JobState | None = None
        self._requests: SimpleQueue[Any] = SimpleQueue()
        self._sampled, self._offset, self._corrected, self._uncorrected = map(
            node.publisher, (topics.SAMPLED, topics.OFFSET, topics.CORRECTED, topics.UNCORRECTED)
        )

    def run(self) -> None:
        """Answer each request, and between them follow the joint in the newest profile."""
        starting = Health(Level.ERROR, "starting; the first start compiles for up to a minute")
        self._node.checks[topics.PROFILES.name] = lambda: starting
        warm_up()  # or it would hold up the first profiles
        self._node.subscribe(topics.PROFILES, self._take_profile, vital=True)
        self._node.subscribe(topics.STATE, self._take_state)
        self._node.subscribe(topics.SCANNED, self._requests.put)
        while True:
            try:
                self._answer(self._requests.get(timeout=_OFFSET_PERIOD_S))
            except Empty:
                self._follow()

    def _take_profile(self, cloud: Any) -> None:
        if self._log.is_due(stamp_of(cloud)):
            self._unfitted = kept = self._log.add(profile_from_cloud(cloud))
            self._sampled(messages.cloud_from_profile(kept))

    def _take_state(self, message: Any) -> None:
        self._state = JobState.model_validate_json(message.data)

    def _follow(self) -> None:
        profile, self._unfitted = self._unfitted, None
        if profile is not None and isinstance(joint := fit_joint(profile), Joint):
            (point,) = messages.points(np.array([[joint.center.real, 0, joint.center.imag]]))
            head = messages.header(profile.stamp, messages.LASER_FRAME)
            self._offset(messages.message("geometry_msgs/PointStamped", head, point))

    def _answer(self, request: Any) -> None:
        stamp = stamp_of(request)
        try:
            self._corrected(corrected_cloud(stamp, self._correct(request)))
        except WeldError as refusal:
            self._uncorrected(report(stamp, {"tracking": Health(Level.ERROR, str(refusal))}))

    def _correct(self, request: Any) -> Correction:
        if self._state is None or self._state.cell != self._cell.fingerprint:
            raise Refusal("the tracking node and the job do not have the same cell file")
        legs, windows, number = scans_from(request)
        found = [[each for window in leg for each in self._measure(window)] for leg in windows]
        settings = self._cell.settings
        return correct(legs, found, [*settings.procedures.values()][number], settings.laser)

    def _measure(self, window: Window) -> list[Sighting]:
        return measure(profiles_of_pass(self._log, window), self._joints.joint_log, self._cell)


def main() -> int:
    """Run the node."""
    return run_node("tracking", lambda node: Tracking(node).run())
