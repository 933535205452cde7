"""The planning node: masks to seams, end points and waypoints. By itself it only watches."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from weld_core import topics
from weld_core.camera import Frame
from weld_core.cell import Cell
from weld_core.decoding import color_from_image, stamp_of
from weld_core.errors import BadInput, Refusal, WeldError
from weld_core.geometry import Array
from weld_core.mask import KINDS, SeamMask
from weld_core.ros.frames import Messages, frame_of, subscribe_paired
from weld_core.ros.health import SILENCE_S, Health, Level
from weld_core.ros.joints import JointRecorder
from weld_core.ros.node import Node, run_node, wait_for
from weld_core.seam import Seam
from weld_planning.markers import Caveat, seam_markers, waypoint_poses, waypoints_along
from weld_planning.survey import check_depth, find_seams, locate, posed
from weld_planning.views import merge

WATCH_PERIOD_S = 1.0
LOOK_TIMEOUT_S = 5.0


def _decode(paired: Messages) -> tuple[Frame, SeamMask]:
    frame = frame_of(paired)
    grey, kinds = (color_from_image(paired[t.name])[..., 0] for t in (topics.MASK, topics.KINDS))
    if not grey.shape == kinds.shape == frame.depth.shape or kinds.max() >= len(KINDS):
        raise BadInput("the mask or its kinds do not fit the camera's frame")
    return frame, SeamMask(grey / np.float32(255), KINDS, kinds)


class Looks:
    """Holds the newest frame that has a mask.

    Attributes:
        joints: The arm's recent joint states.
    """

    def __init__(self, node: Node, cell: Cell) -> None:
        self._node, self.joints = node, JointRecorder(node, cell.robot.joint_names)
        self._newest: Messages | None = None
        subscribe_paired(node, self._take, also=(topics.MASK, topics.KINDS))

    def _take(self, paired: Messages) -> None:
        self._newest = paired

    def look(self, after: float, timeout: float = LOOK_TIMEOUT_S) -> tuple[Frame, SeamMask]:
        """Wait for a frame that was exposed after a time, with its mask. None is given twice."""

        def fresh() -> Messages | None:
            paired, self._newest = self._newest, None
            return paired if paired and stamp_of(paired[topics.COLOR.name]) >= after else None

        try:
            return _decode(wait_for(fresh, timeout, "no new frame with its mask came"))
        except Refusal as refusal:
            raise Refusal(f"{refusal}; {self._culprit()}") from None

    def _culprit(self) -> str:
        for topic in (topics.COLOR, topics.DEPTH, topics.CAMERA_INFO, topics.MASK):
            if (health := self._node.checks[topic.name]()).level is Level.ERROR:
                source = "the segmentation node" if topic is topics.MASK else "the camera"
                return f"check {source} ({topic.name}: {health.text})"
        return "check that colour and depth are synchronised, and stamped by this computer's clock"


class Planning(Looks):
    """Also shows seams."""

    def __init__(self, node: Node, cell: Cell) -> None:
        super().__init__(node, cell)
        self._cell, self._health = cell, Health()
        self._seams, self._waypoints = map(node.publisher, (topics.SEAMS, topics.WAYPOINTS))
        node.checks["seams"] = lambda: self._health

    def show(
        self,
        seams: Mapping[int, Seam],
        caption: str = "",
        notes: Mapping[int, str] = {},
        caveats: Sequence[Caveat] = (),
    ) -> None:
        """Publish numbered seams, with their ends and waypoints."""
        self._seams(seam_markers(seams, caption, notes, caveats))
        self.show_waypoints(
            np.concatenate([np.empty((0, 4, 4)), *map(waypoints_along, seams.values())])
        )

    def show_waypoints(self, base_from_tcp: Array) -> None:
        """Publish poses of the wire."""
        self._waypoints(waypoint_poses(base_from_tcp))

    def watch(self) -> None:
        """Show the seams of the next frame. If none comes, the last ones stay, with a warning."""
        settings, seams = self._cell.settings, []
        try:
            frame, mask = self.look(-np.inf, SILENCE_S)
            check_depth(frame, settings.camera)
            view = merge([posed(frame, mask, self._cell.robot, self.joints.joint_log)])
        except WeldError as refusal:
            self._health = Health(Level.WARN, str(refusal))
            return
        for line in find_seams(view, settings)[1]:
            with suppress(Refusal):
                seams.append(locate(line, view, settings))
        self.show(dict(enumerate(seams, 1)))
        age_ms = round(1000 * (self._node.now() - frame.stamp))
        self._health = Health(values={"seams": len(seams), "age_ms": age_ms})


def _watch(node: Node) -> None:
    planning = Planning(node, node.cell())
    os.nice(10)  # watching can wait for the segmentation and the tracker
    while True:
        planning.watch()
        node.sleep(WATCH_PERIOD_S)


def main() -> int:
    """Run the node without a job."""
    return run_node("planning", _watch)
