"""Labelled renders for training the seam network, more varied than the cell itself."""

from collections.abc import Sequence

import cv2
import numpy as np

from weld_core.camera import CameraModel
from weld_core.curves import resample, runs
from weld_core.geometry import Array, apply, dot, pose_from_axes, unit
from weld_core.mask import NOT_JOINTS
from weld_sim.look import make_look
from weld_sim.parts import PARTS, Part, make_part
from weld_sim.ranges import TRAINING
from weld_sim.render import PLATES, render
from weld_sim.scene import Scene, bead, make_scene

CLASSES = (*NOT_JOINTS, "butt", "v_groove", "fillet", "lap", "corner")
LABEL_WIDTH_PX = 7
SIZE_PX = 384


def _viewpoint(rng: np.random.Generator, part: Part | None, spot: Array) -> Array:
    """A camera pose, mostly at a cell's distance and sometimes close up."""
    distance = rng.uniform(0.33, 0.62) if rng.random() < 0.75 else rng.uniform(0.06, 0.33)
    target, normal = spot, np.array([0.0, 0.0, 1.0])
    if part is not None:
        station = rng.integers(len(part.seam))
        target, normal = part.seam[station], part.normals[station]
    while True:
        back = unit(np.append(rng.normal(0, 0.4, 2), 1))
        if dot(back, normal) > 0.72:
            break
    eye = target + distance * back
    gaze = target + rng.normal(0, 0.12 * distance, 3) * (1, 1, 0) - eye
    return pose_from_axes(eye, gaze, np.append(rng.normal(size=2), 0))


def draw_seam_label(
    labels: Array, scene: Scene, part: Part, camera: CameraModel, base_from_camera: Array
) -> None:
    """Draw the joint centre wherever nothing but a tack weld hides it."""
    both = resample(np.hstack([part.seam, 0.004 * part.normals]), 0.002)
    seam, above_tacks = both[:, :3], both[:, :3] + both[:, 3:]
    eye, local = base_from_camera[:3, 3], apply(np.linalg.inv(base_from_camera), seam)
    ahead = np.abs(local[:, :2]).max(axis=1) < 1.5 * local[:, 2]
    for start, stop in runs(ahead & (scene.cast(eye, above_tacks - eye).distance > 1)):
        pixels = np.round(16 * camera.project(local[start:stop])).astype(np.int32)
        color = (CLASSES.index(part.joint),)
        cv2.polylines(labels, [pixels], False, color, LABEL_WIDTH_PX - 1, cv2.LINE_8, 4)


def training_image(
    seed: int, *, photos: Sequence[Array] = (), panoramas: Sequence[Array] = ()
) -> tuple[Array, Array]:
    """An RGB render and its class indices. Some show a plain plate or a finished weld.

    Args:
        seed: Picks the scene. No seed gives a scene of the simulated cell.
        photos: Real surface textures, in linear RGB with mean 1.
        panoramas: Real light panoramas.
    """
    rng, spot = np.random.default_rng([seed, 0x7EA]), np.zeros(3)
    name = str(rng.choice([*PARTS, "lap", "v_groove"]))
    part = make_part(name, rng, spot, TRAINING) if rng.random() < 0.94 else None
    corner = np.append(rng.uniform(0.25, 0.7, 2), 0)
    scene = make_scene(rng, part, (-corner - (0, 0, 0.05), corner), spot, TRAINING)
    welded = part is not None and rng.random() < 0.05
    if part is not None and welded:
        scene = scene.with_solids(bead(part.seam + 0.001 * part.normals, rng.uniform(0.004, 0.008)))

    base_from_camera = _viewpoint(rng, part, spot)
    focal, middle = rng.uniform(380, 520), (SIZE_PX - 1) / 2
    camera = CameraModel(SIZE_PX, SIZE_PX, focal, focal, middle, middle)
    eye = base_from_camera[:3, 3]
    look = make_look(rng, part, spot, eye, TRAINING, photos=photos, panoramas=panoramas)
    detail = spot[None] if part is None else part.seam
    image = render(rng, scene, look, camera, base_from_camera, detail)
    labels = np.isin(image.hits.surface, PLATES).reshape(SIZE_PX, SIZE_PX).astype(np.uint8)
    if part is not None and not welded:
        draw_seam_label(labels, scene, part, camera, base_from_camera)
    return image.color, labels
