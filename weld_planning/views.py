"""Several views of a part, merged into the first one.

Glare moves with the camera and a seam does not, so what one view loses another usually has.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import binary_propagation, distance_transform_edt

from weld_core.camera import Frame
from weld_core.geometry import Array, apply
from weld_core.mask import SeamMask

_GLARE_LEVEL = 240
_SPECKLE_PX = 150
_SPECKLE_STEP_MM = 8
_HIDDEN_BEHIND = 0.009
_DISAGREEMENT_PX = 9
_GAIN = 1.3  # views disagree by a pixel or two, which flattens their mean
_ONE_VIEW = 0.6  # enough to trace, but a line that is mostly this sure is not believed


@dataclass(frozen=True)
class View:
    """A frame, the camera's pose when it was taken, and the network's mask of it."""

    frame: Frame
    base_from_camera: Array
    mask: SeamMask

    @property
    def points(self) -> Array:
        """Each pixel's point in ``base_link``."""
        return self.frame.points(self.base_from_camera)


def glare(frame: Frame) -> Array:
    """Which pixels are saturated."""
    return cv2.blur(np.maximum.reduce(cv2.split(frame.color)), (5, 5)) > _GLARE_LEVEL


def trusted(view: View) -> View:
    """Without depth in saturated areas, or in patches that do not join up with their surroundings.

    Glare gives false depth there, centimetres off.
    """
    millimetres = np.nan_to_num(1000 * view.frame.depth).clip(0, 32000).astype(np.int16)
    millimetres[glare(view.frame)] = 0
    cv2.filterSpeckles(millimetres, 0, _SPECKLE_PX, _SPECKLE_STEP_MM)
    depth = np.where(millimetres > 0, view.frame.depth, np.float32(np.nan))
    return replace(view, frame=replace(view.frame, depth=depth))


def seen_from(view: View, points: Array) -> tuple[Array, Array]:
    """Pixels (..., 2) and depths at which points in ``base_link`` would appear in a view."""
    local = apply(np.linalg.inv(view.base_from_camera), points)
    return view.frame.camera.project(local).astype(np.float32), local[..., 2]


def _depth_from(other: View, view: View) -> Array:
    """Another view's depth as this one would have measured it; NaN where it has none."""
    points = other.points
    pixels, distance = seen_from(view, points[np.isfinite(points[..., 2])])
    u, v = np.round(pixels).astype(int).T
    camera, nearest = view.frame.camera, np.full(view.frame.depth.shape, np.nan, np.float32)
    inside = (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
    np.fmin.at(nearest, (v[inside], u[inside]), distance[inside].astype(np.float32))
    return nearest


def _blend(votes: list[Array], weights: list[Array]) -> Array:
    """The views' mean, and what any one of them sees where that carries an agreed seam on."""
    mean = np.minimum(_GAIN * np.average(votes, axis=0, weights=weights), 1)
    agreed = (mean > 0.5).astype(np.uint8)
    best = np.max(votes, axis=0)
    beside = cv2.dilate(agreed, np.ones((_DISAGREEMENT_PX,) * 2)) > 0
    carried = binary_propagation(agreed, mask=best > 0.5)
    return np.where(carried & ~beside, np.maximum(mean, np.minimum(best, _ONE_VIEW)), mean)


def merge(views: Sequence[View], *, hopeful: bool = False) -> View:
    """The first view, with its glare's depth filled in from the others and all masks blended.

    If ``hopeful``, a seam that one view shows is not outvoted by those that show none.
    """
    first, *others = map(trusted, views)
    depth, dazzled = (
        first.frame.depth,
        cv2.dilate(glare(first.frame).astype(np.uint8), np.ones((15, 15))),
    )
    for other in others:  # other holes are shadows, and what lies behind them must not show through
        depth = np.where(np.isnan(depth) & (dazzled > 0), _depth_from(other, first), depth)
    merged = replace(first, frame=replace(first.frame, depth=depth))
    if not others or np.isnan(depth).all():
        return merged

    _, nearest = distance_transform_edt(np.isnan(depth), return_indices=True)
    whole = cv2.medianBlur(depth[tuple(nearest)], 5)
    points = replace(first.frame, depth=whole).points(first.base_from_camera)
    votes, weights = [], []
    for view in (first, *others):
        pixels, distance = seen_from(view, points)
        clear = 1 - 0.9 * cv2.blur(glare(view.frame).astype(np.float32), (9, 9))
        layers = np.dstack([view.mask.probability, clear]).astype(np.float32)
        vote, weight = cv2.split(cv2.remap(layers, pixels, None, cv2.INTER_LINEAR))
        hidden = (
            cv2.remap(view.frame.depth, pixels, None, cv2.INTER_NEAREST) < distance - _HIDDEN_BEHIND
        )
        votes.append(vote * ~hidden)
        weights.append(weight * ~hidden + 1e-6)
    probability = np.max(votes, axis=0) if hopeful else _blend(votes, weights)
    return replace(merged, mask=replace(first.mask, probability=probability))
