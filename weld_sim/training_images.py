"""Labelled renders for training the seam network, more varied than the cell itself."""

from dataclasses import replace

import cv2
import numpy as np

from weld_core.camera import CameraModel, pixel_rays
from weld_core.curves import resample
from weld_core.geometry import Array, dot, pose_from_axes, rotate, unit
from weld_core.mask import LABEL_WIDTH_PX
from weld_core.seam import Seam
from weld_sim.fabrications import ALL_PARTS, any_part
from weld_sim.labels import SIZE_PX, draw_stripe, seen_stretches
from weld_sim.look import make_look
from weld_sim.materials import Materials
from weld_sim.parts import PARTS, Part
from weld_sim.ranges import TRAINING
from weld_sim.render import PLATES, render
from weld_sim.scene import Scene, bead, make_scene

LABEL_WIDTH_M = 0.002
"""In close-ups, where this is more than `LABEL_WIDTH_PX`, it is a label's width."""

_TIGHT = replace(TRAINING, butt_gap_mm=(0.25, 0.9), root_gap_mm=(0.0, 0.4), mismatch_mm=(0, 0.4))


def _viewpoint(rng: np.random.Generator, part: Part | None, spot: Array) -> Array:
    """A camera pose, mostly at a cell's distance and sometimes close up."""
    distance = rng.uniform(0.33, 0.62) if rng.random() < 0.8 else rng.uniform(0.05, 0.33)
    target, normal = spot, np.array([0.0, 0.0, 1.0])
    if part is not None:
        station = rng.integers(len(part.seam))
        target, normal = part.seam[station], part.normals[station]
    while True:
        back = unit(np.append(rng.normal(0, 0.4, 2), 1))
        if dot(back, normal) > 0.72:
            break
    eye = target + distance * back
    gaze = target + rng.normal(0, 0.08 * distance, 3) * (1, 1, 0) - eye
    return pose_from_axes(eye, gaze, np.append(rng.normal(size=2), 0))


def _draw_seam(
    labels: Array, scene: Scene, joint: Seam, camera: CameraModel, base_from_camera: Array
) -> None:
    """Draw the joint centre wherever nothing but a tack weld hides it."""
    both = resample(np.hstack([joint.points, 0.004 * joint.normals]), 0.002)
    seam, above_tacks = both[:, :3], both[:, :3] + both[:, 3:]
    eye = base_from_camera[:3, 3]
    unhidden = scene.cast(eye, above_tacks - eye).distance > 1
    for pixels, per_metre in seen_stretches(seam, unhidden, camera, base_from_camera):
        draw_stripe(labels, pixels, max(LABEL_WIDTH_PX, LABEL_WIDTH_M * per_metre), joint.kind)


def labels_of(
    scene: Scene, part: Part | None, camera: CameraModel, base_from_camera: Array
) -> Array:
    """A view's indices into `labels.CLASSES`. Without a part, it has no seam."""
    rays = rotate(base_from_camera, pixel_rays(camera).reshape(-1, 3))
    surfaces = scene.cast(base_from_camera[:3, 3], rays).surface
    labels = np.isin(surfaces, PLATES).reshape(camera.height, camera.width).astype(np.uint8)
    for seam in part.seams if part is not None else ():
        _draw_seam(labels, scene, seam, camera, base_from_camera)
    return labels


def training_image(seed: int, materials: Materials) -> tuple[Array, Array]:
    """An RGB render and its class indices. Some show a plain plate or a finished weld.

    No seed gives a scene of the simulated cell.
    """
    rng, spot = np.random.default_rng([seed, 0x7EA]), np.zeros(3)
    name, ranges = (
        str(rng.choice([*ALL_PARTS, *PARTS, "lap"])),
        _TIGHT if rng.random() < 0.35 else TRAINING,
    )
    part = any_part(name, rng, spot, ranges) if rng.random() < 0.96 else None
    corner = np.append(rng.uniform(0.25, 0.7, 2), 0)
    scene = make_scene(rng, part, (-corner - (0, 0, 0.05), corner), spot, ranges)
    welded = part is not None and rng.random() < 0.04
    if part is not None and welded:
        radius = rng.uniform(0.004, 0.008)
        scene = scene.with_solids(*(bead(s.points + 0.001 * s.normals, radius) for s in part.seams))

    base_from_camera = _viewpoint(rng, part, spot)
    focal, middle = rng.uniform(340, 480), (SIZE_PX - 1) / 2
    camera = CameraModel(SIZE_PX, SIZE_PX, focal, focal, middle, middle)
    photos = [photo for _ in range(3) if (photo := materials.surface(rng)) is not None]
    halls = [cv2.resize(hall, (128, 64), interpolation=cv2.INTER_AREA) for hall in materials.halls]
    eye = base_from_camera[:3, 3]
    look = make_look(rng, part, spot, eye, ranges, photos=photos, panoramas=halls)
    # A decoy gets as many rays as the seam, so that a smooth stripe does not give the seam away.
    detail = spot[None] if part is None else part.seam
    decoy = detail[len(detail) // 2] + rng.normal(0, 0.07, 3) * (1, 1, 0)
    image = render(rng, scene, look, camera, base_from_camera, np.vstack([detail, decoy]))
    return image.color, labels_of(scene, None if welded else part, camera, base_from_camera)
