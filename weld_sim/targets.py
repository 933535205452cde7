"""For calibration: a tool that is not as it is drawn, a block, and a printed board."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from weld_core.camera import pixel_rays
from weld_core.geometry import Array, apply, rotate, unit
from weld_core.robot import TOOL_FRAMES, Robot
from weld_sim.d455 import COLOR_CAMERA
from weld_sim.meshes import box
from weld_sim.scene import Scene, Surface

MOUNT_ERROR_M = 0.003
MOUNT_ERROR_RAD = np.radians(1)
LASER_DELAY_S = 0.010
POINTING_M = 0.0001
"""The standard deviation, on each axis, with which an operator puts the wire on a point."""

BLOCK_SIDE_M = 0.08


def hidden_mounts(rng: np.random.Generator, drawn: Robot) -> Robot:
    """Wire tip, laser and camera, each off its drawing by the full errors, in any direction."""
    mounts = {}
    for name in TOOL_FRAMES:
        shift, axis = unit(rng.normal(size=(2, 3)))
        error = np.eye(4)
        error[:3, 3] = MOUNT_ERROR_M * shift
        error[:3, :3] = Rotation.from_rotvec(MOUNT_ERROR_RAD * axis).as_matrix()
        mounts[name] = drawn.mount("tool0", name) @ error
    return drawn.with_mounts(mounts)


def block(base_from_top: Array) -> Scene:
    """A square steel block, with the middle of its top at a pose."""
    solid = box((0, 0, -0.01), (BLOCK_SIDE_M, BLOCK_SIDE_M, 0.02))
    return Scene(((Surface.FIRST_PLATE, apply(base_from_top, solid)),))


def photograph(
    rng: np.random.Generator, sheet: Array, width: float, camera_from_sheet: Array
) -> Array:
    """The colour camera's view of a grey picture, ``width`` metres wide, on a dark table.

    The sheet's frame is at the picture's middle, with x along its rows and z into the table.
    """
    sheet_from_camera = np.linalg.inv(camera_from_sheet)
    rays, eye = rotate(sheet_from_camera, pixel_rays(COLOR_CAMERA)), sheet_from_camera[:3, 3]
    spots = (eye - rays * (eye[2] / np.maximum(rays[..., 2:], 1e-3)))[..., :2]
    texel = width / sheet.shape[1]
    texels = spots / texel + (np.array(sheet.shape[::-1]) - 1) / 2
    footprint = -eye[2] / COLOR_CAMERA.fx / texel
    paper = cv2.GaussianBlur(0.06 + 0.7 * sheet.astype(np.float32) / 255, (0, 0), 0.4 * footprint)
    seen: Array = cv2.remap(
        paper, texels.astype(np.float32), None, cv2.INTER_LINEAR, borderValue=(0.15,)
    )
    seen *= np.exp(np.clip(spots @ rng.normal(0, 1, 2), -1, 0.25))  # uneven light
    seen = cv2.GaussianBlur(seen, (0, 0), rng.uniform(0.4, 0.8))
    seen += rng.standard_normal(seen.shape, np.float32) * 0.015 * np.sqrt(seen + 0.01)
    grey = (255 * np.clip(seen, 0, 1) ** (1 / 2.2) + 0.5).astype(np.uint8)
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
