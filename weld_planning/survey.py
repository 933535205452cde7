"""Depth as a check on what the network saw: which seams are worth scanning, and where."""

from dataclasses import replace

import cv2
import numpy as np
from skimage.segmentation import clear_border

from weld_core.camera import Frame
from weld_core.cell import Box, CameraSettings, Settings
from weld_core.errors import Refusal
from weld_core.geometry import Array, robust_plane
from weld_core.mask import SeamMask
from weld_core.robot import Robot
from weld_core.seam import Centerline, Seam
from weld_core.trajectory import JointSource, positions_at
from weld_planning.creases import with_creases
from weld_planning.lifting import lift
from weld_planning.tracing import believable, trace
from weld_planning.views import View, glare, trusted

MIN_THICKNESS_M = 0.0015
"""A surface that is no higher than this above the table is taken for the table."""

_FAINT = 0.2
_ARM_ERROR = 0.005
_MIN_DEPTH_SHARE = 0.2
_MIN_TABLE_SHARE = 0.1


def posed(frame: Frame, mask: SeamMask, robot: Robot, joint_log: JointSource) -> View:
    """A frame with the camera's pose at its time."""
    positions = positions_at(joint_log, np.array([frame.stamp]))[0]
    if np.isnan(positions).any():
        raise Refusal("there are no joint states from the time of the camera's frame")
    return View(frame, robot.base_from("camera", positions), mask)


def check_depth(frame: Frame, camera: CameraSettings) -> None:
    """Refuse a frame with too little depth to locate seams or to see obstacles."""
    share = np.isfinite(frame.depth).mean()
    if share < _MIN_DEPTH_SHARE:
        raise Refusal(
            f"there is no depth in {1 - share:.0%} of the frame; check the depth stream, and that "
            f"the part is at least {camera.min_range_m:g} m from the camera"
        )


def bare_table(points: Array, table: Box) -> Array:
    """Which pixels show the table.

    To a camera and to a laser alike, a slot is a butt joint and a plate's edge on the table is a
    lap joint. Only their height tells them from work.

    Args:
        points: The frame's points in ``base_link``.
        table: Its top is measured afresh, because the arm's error is as thick as a plate.
    """
    height, some = points[..., 2] - table.max_m[2], np.s_[::6, ::6]
    near = np.abs(height[some]) < 2 * _ARM_ERROR
    if near.mean() > _MIN_TABLE_SHARE:
        top = robust_plane(points[some][near][:, :2], height[some][near], 0.001)
        if abs(top(points[some][near][:, :2]).mean()) < _ARM_ERROR:
            height = height - top(points[..., :2])
    return cv2.medianBlur((height < MIN_THICKNESS_M).astype(np.uint8), 9)


def without_table(mask: SeamMask, bare: Array) -> SeamMask:
    """The mask, less whatever lies on or beside the `bare_table`."""
    beside = cv2.dilate(bare, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (13, 13)))
    return replace(mask, probability=mask.probability * (1 - beside))


def _dazzled(view: View, bare: Array) -> bool:
    """Whether the glare that touches the work is larger than what can be seen of the work."""
    work, blind = (
        cv2.morphologyEx(flags.astype(np.uint8), cv2.MORPH_OPEN, np.ones((9, 9)))
        for flags in (np.isfinite(trusted(view).frame.depth) > bare, glare(view.frame))
    )
    _, patches = cv2.connectedComponents(cv2.dilate(blind, np.ones((15, 15))))
    return bool(blind[np.isin(patches, np.unique(patches[work > 0]))].sum() > work.sum())


def worth_another_look(view: View, settings: Settings) -> bool:
    """Whether a view shows even a faint trace of a seam, or glare hides most of the work."""
    bare = bare_table(view.points, settings.table)
    faint = np.minimum(without_table(view.mask, bare).probability * 0.5 / _FAINT, 1)
    return bool(trace(SeamMask(faint))) or _dazzled(view, bare)


def outside_depth(depth: Array) -> Array:
    """Wide areas with no depth that reach the border: the far floor, and what one imager misses."""
    holes = cv2.morphologyEx(np.isnan(depth).astype(np.uint8), cv2.MORPH_OPEN, np.ones((15, 15)))
    return holes > clear_border(holes)


def find_seams(view: View, settings: Settings) -> tuple[SeamMask, list[Centerline]]:
    """The mask as depth amends it, and those of its centerlines that are sure and long enough."""
    frame, bare = view.frame, bare_table(view.points, settings.table)
    work_depth = np.where(bare, np.nan, frame.depth)  # or one plane could span table and plate
    mask = without_table(
        with_creases(view.mask, work_depth, frame.camera), bare | outside_depth(frame.depth)
    )
    least_px = settings.camera.min_seam_mm / 1000 * frame.camera.fx / np.nanmedian(frame.depth)
    return mask, believable(mask, least_px)


def locate(line: Centerline, view: View, settings: Settings) -> Seam:
    """Lift a centerline, and refuse it if it lies where depth cannot be trusted."""
    seam, camera = lift(line, view.frame.depth, view.frame.camera), settings.camera
    near, far = seam.points[:, 2].min(), seam.points[:, 2].max()
    if not camera.min_range_m <= near <= far <= camera.max_range_m:
        raise Refusal(
            f"the seam is {near:.2f} to {far:.2f} m from the camera, whose range is "
            f"{camera.min_range_m:g} to {camera.max_range_m:g} m"
        )
    return seam.transformed(view.base_from_camera)
