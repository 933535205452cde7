"""Seam masks to ordered, sub-pixel centerlines."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import map_coordinates

from weld_core.curves import (
    chain,
    find_corners,
    join_legs,
    resample,
    smooth,
    smooth_robustly,
    tangents,
)
from weld_core.geometry import Array, unit
from weld_core.mask import SeamMask
from weld_core.seam import Centerline
from weld_planning.skeleton import skeleton_paths

MAX_GAP_SHARE = 0.12
"""Breaks up to this share of the image's long side are bridged."""

_MIN_CONFIDENCE = 0.7
_MIN_LENGTH_SHARE = 0.07
_MIN_LENGTH_PX = 25
_MIN_LENGTH_STROKES = 4


def _look_up(image: Array, pixels: Array, order: int = 1) -> Array:
    return map_coordinates(
        image, [pixels[..., 1], pixels[..., 0]], order=order, mode="grid-constant"
    )


def sideways(pixels: Array) -> Array:
    """Unit vectors square to a curve in the image."""
    return tangents(pixels)[:, ::-1] * (-1, 1)


def _centered(probability: Array, path: Array, stroke: float, *, closed: bool) -> Array:
    """Move a path to the mask's centroid across it, where the mask has its usual width."""
    scale = max(stroke, 6.0)
    on_mask = _look_up(probability, path) > 0.25
    path = smooth(path, scale, weights=on_mask + 0.01, closed=closed)
    offsets, across = np.linspace(-stroke, stroke, 25), sideways(path)
    cuts = _look_up(probability, path[:, None] + offsets[:, None] * across[:, None])
    mass = cuts.sum(axis=1) + 1e-9
    usual = np.abs(mass / np.median(mass[on_mask] if on_mask.any() else mass) - 1) < 0.35
    if usual.sum() < 4:
        return path
    centroids = path + np.where(usual, cuts @ offsets / mass, np.nan)[:, None] * across
    return smooth_robustly(centroids, scale, tolerance=1.0, closed=closed)[0]


def _run_out(probability: Array, path: Array, stroke: float) -> Array:
    """Carry a path on to the seam's end, which thinning pulls in."""
    heading = unit(path[-1] - path[-2])
    across = heading[::-1] * (-1, 1)
    cut = np.arange(-stroke, stroke, 0.25)[:, None] * across
    radius = _look_up(probability, path[-1] + cut).sum() / 8
    lanes = path[-1] + np.array([[0], [-0.7], [0.7]]) * radius * across
    steps = np.arange(0.125, 4 * stroke, 0.25)[:, None, None] * heading
    inside = _look_up(probability, lanes + steps) > 0.4
    middle, *sides = np.logical_and.accumulate(inside).sum(axis=0) / 4
    # A pen leaves a round cap past the seam's end, which at these lanes is 0.29 radii shorter.
    cap = np.clip((middle - np.mean(sides)) / 0.29, 0, radius)
    return np.vstack([path, path[-1] + max(middle - cap, 0.01) * heading])


def _legs(probability: Array, path: Array, stroke: float) -> list[Array]:
    """The smooth stretches between a path's corners, each sharing its ends with the next."""
    closed, margin = np.array_equal(path[0], path[-1]), round(stroke)
    corners = find_corners(path, max(2 * margin, 10), closed=closed)
    if closed and not corners:
        return [_centered(probability, path, stroke, closed=True)]
    if closed:
        path = np.roll(path[:-1], -corners[0], axis=0)
        corners = [corner - corners[0] for corner in corners[1:]]
    # The skeleton cuts corners and hooks at ends, so each leg is trusted only away from them.
    legs = []
    for start, stop in pairwise([0, *corners, len(path)]):
        trim = min(margin, (stop - start) // 4)
        legs.append(_centered(probability, path[start + trim : stop - trim], stroke, closed=False))
    legs = join_legs(legs, closed=closed)
    if not closed:
        legs[-1] = _run_out(probability, legs[-1], stroke)
        legs[0] = _run_out(probability, legs[0][::-1], stroke)[::-1]
    return legs


def _without_haze(probability: Array, paths: list[Array], stroke: float) -> Array:
    """Less the haze that lies over glare. Only what is near the paths is worked out."""
    sure, margin = np.zeros(probability.shape, probability.dtype), 8 * stroke
    for path in paths:
        (left, top), (right, bottom) = path.min(axis=0) - margin, path.max(axis=0) + margin
        box = np.s_[max(int(top), 0) : int(bottom), max(int(left), 0) : int(right)]
        sure[box] = np.clip(2.5 * probability[box] - 0.75, 0, 1)
    return sure


def trace(mask: SeamMask) -> list[Centerline]:
    """The seams in a mask, longest first. An open seam starts at its end nearer the top left."""
    probability = mask.probability
    paths, stroke = skeleton_paths(
        (probability > 0.5).astype(np.uint8), max_gap=MAX_GAP_SHARE * max(probability.shape)
    )
    sure, centerlines = _without_haze(probability, paths, stroke), []
    for path in sorted(paths, key=len, reverse=True):
        if len(path) + stroke < max(_MIN_LENGTH_PX, _MIN_LENGTH_STROKES * stroke):
            break
        forward = path if path[0].sum() <= path[-1].sum() else path[::-1]
        legs = [resample(leg, 1.0) for leg in _legs(sure, forward, stroke)]
        pixels = np.clip(chain(legs), -0.5, np.array(probability.shape[::-1]) - 0.5)
        if np.array_equal(path[0], path[-1]):
            pixels[-1] = pixels[0]
        corners = np.cumsum([len(leg) - 1 for leg in legs[:-1]], dtype=int)
        support, kind = _look_up(probability, pixels), 0
        if mask.kind_index is not None:
            kind = int(np.bincount(_look_up(mask.kind_index, pixels, 0), support).argmax())
        centerlines.append(
            Centerline(pixels, tuple(corners.tolist()), mask.kinds[kind], float(support.mean()))
        )
    return centerlines


def believable(mask: SeamMask, least_px: float | None = None) -> list[Centerline]:
    """Those seams in a network's mask that are too sure and too long to be a speck or a scratch.

    Where the scale is unknown, the least length is a share of the image.
    """
    if least_px is None:
        least_px = _MIN_LENGTH_SHARE * max(mask.probability.shape)
    lines = (line for line in trace(mask) if len(line.pixels) >= least_px)
    return [line for line in lines if line.confidence >= _MIN_CONFIDENCE]
