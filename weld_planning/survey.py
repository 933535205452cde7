"""From a centerline to a seam in ``base_link`` that is worth scanning."""

import numpy as np

from weld_core.camera import Frame
from weld_core.cell import CameraSettings, Settings
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.seam import Centerline, Seam
from weld_planning.lifting import lift

_MIN_DEPTH_SHARE = 0.2


def check_depth(frame: Frame, camera: CameraSettings) -> None:
    """Refuse a frame with too little depth to locate seams or to see obstacles."""
    share = np.isfinite(frame.depth).mean()
    if share < _MIN_DEPTH_SHARE:
        raise Refusal(
            f"there is no depth in {1 - share:.0%} of the frame; check the depth stream, and that "
            f"the part is at least {camera.min_range_m:g} m from the camera"
        )


def locate(line: Centerline, frame: Frame, base_from_camera: Array, settings: Settings) -> Seam:
    """Lift a centerline, and refuse it if it lies where depth cannot be trusted."""
    seam, camera = lift(line, frame.depth, frame.camera), settings.camera
    near, far = seam.points[:, 2].min(), seam.points[:, 2].max()
    if not camera.min_range_m <= near <= far <= camera.max_range_m:
        raise Refusal(
            f"the seam is {near:.2f} to {far:.2f} m from the camera, whose range is "
            f"{camera.min_range_m:g} to {camera.max_range_m:g} m"
        )
    return seam.transformed(base_from_camera)
