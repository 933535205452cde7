"""How far the work has moved between two frames from one view."""

from collections.abc import Sequence

import cv2
import numpy as np
from skimage.exposure import match_histograms

from weld_core.cell import Box
from weld_core.geometry import Array
from weld_planning.survey import bare_table
from weld_planning.views import View

_BEAD_M, _AROUND_M = 0.008, 0.06
_SEARCH_PX = 32
_MIN_PIXELS = 500
_MIN_LIKENESS = 0.6
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-4)


def _exposed_alike(*colors: Array) -> list[Array]:
    """Grey images, all as bright as the brightest: the edge of a glare creeps with the exposure."""
    greys = [cv2.cvtColor(color, cv2.COLOR_RGB2GRAY) for color in colors]
    return [match_histograms(grey, max(greys, key=np.mean)) for grey in greys]


def _texture(grey: Array) -> Array:
    """Fine detail. Glare and shadows, which stay behind, are broad."""
    grey = np.log(grey.astype(np.float32) + 20)
    return cv2.GaussianBlur(grey, (0, 0), 1) - cv2.GaussianBlur(grey, (0, 0), 4)


def shift(before: Array, view: View, seams: Sequence[Array], table: Box) -> float:
    """The most that any seam has moved across the view, in metres; infinite if that is unknown.

    Args:
        before: The earlier colour image.
        view: The later frame.
        seams: Their pixels. The work around them is compared, but not where a bead may lie.
        table: Which is left out.
    """
    frame, drawn = view.frame, np.ones(view.frame.depth.shape, np.uint8)
    if before.shape != frame.color.shape:
        return np.inf
    m_per_px = float(np.nanmedian(frame.depth)) / frame.camera.fx
    cv2.polylines(drawn, [seam.round().astype(np.int32) for seam in seams], False, (0,))
    away = cv2.distanceTransform(drawn, cv2.DIST_L2, 3) * m_per_px
    work = cv2.dilate(1 - bare_table(view.points, table), np.ones((5, 5)))
    compared = work * ((away > _BEAD_M) & (away < _AROUND_M))
    if compared.sum() < _MIN_PIXELS:
        return np.inf

    u, v, width, height = cv2.boundingRect(compared)
    box, margin = np.s_[v : v + height, u : u + width], _SEARCH_PX
    then, now = map(_texture, _exposed_alike(before, frame.color))
    now = (now * compared)[box]
    then = np.pad(then, margin)[v : v + height + 2 * margin, u : u + width + 2 * margin]
    start = cv2.minMaxLoc(cv2.matchTemplate(then, now, cv2.TM_CCORR))[3]
    warp = np.array([[1, 0, -start[0]], [0, 1, -start[1]]], np.float32)
    inside = cv2.erode(compared[box], np.ones((3, 3)))
    try:
        likeness, warp = cv2.findTransformECC(  # type: ignore[assignment]
            then, now, warp, cv2.MOTION_EUCLIDEAN, _CRITERIA, inside, 1
        )
    except cv2.error:  # it does not converge on pictures that differ
        return np.inf
    points = np.concatenate(seams) - (u, v)
    moves = (points + margin) @ warp[:, :2].T + warp[:, 2] - points
    farthest = float(np.linalg.norm(moves, axis=1).max()) * m_per_px
    return farthest if likeness >= _MIN_LIKENESS else np.inf
