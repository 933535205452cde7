"""The two plates' faces, as a straight line in each cross-section.

They are fitted again after the weld, because heat bends the work and the arm does not return to
within the 0.05 mm that a size needs. The scan before the weld tells where they must roughly be.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from weld_core.geometry import Array
from weld_inspection.laser.surface import Surface, medians

_SLOPES = {"fillet": 1.0, "lap": 1.0, "corner": -1.0}  # outward; all other plates lie level
_MAX_TILT = np.radians(14)
_MIN_FACE_M = 0.0008
_OWN_FACE_M, _STRAIGHT_SHARE = 0.003, 0.7
_MAX_SHIFT_M, _MAX_BEND = 0.001, np.radians(6)
_SMOOTHING = 15  # stations
_OUTWARD = np.array([-1, 1])[:, None]


@dataclass(frozen=True)
class Plates:
    """Each field is (2, stations), for the left and the right plate; NaN where one is unseen.

    Distances run outward from the joint's centre, in metres.

    Attributes:
        height: Of the face's line, at the centre.
        slope: Its rise with distance.
        inner: Where the face begins: at the joint's opening, or at a bead.
        outer: Where it ends, if it is the edge of a lap's upper plate, and otherwise infinite.
    """

    height: Array
    slope: Array
    inner: Array
    outer: Array

    def lines(self, across: Array) -> Array:
        """Both lines' heights (2, stations, samples) at each x."""
        return self.height[..., None] + self.slope[..., None] * (_OUTWARD * across)[:, None]


def _halves(surface: Surface) -> tuple[Array, Array]:
    """Distances from the centre, and the heights (2, stations, distances) there on each side."""
    middle, heights = surface.heights.shape[1] // 2, surface.heights
    return surface.resolution.across[middle:], np.stack(
        [heights[:, middle::-1], heights[:, middle:]]
    )


def _steadied(values: Array, stations: int = _SMOOTHING) -> Array:
    """The running median along the seam of each row, which also spans its NaNs."""
    result, index = values.copy(), np.arange(values.shape[1])
    for row, known in zip(result, np.isfinite(values), strict=True):
        if known.any():
            steady = median_filter(row[known], stations, mode="mirror")
            row[:] = np.interp(index, index[known], steady)
    return result


def _mean(values: Array, chosen: Array) -> Array:
    count = chosen.sum(axis=-1)
    return np.where(chosen, values, 0).sum(axis=-1) / np.where(count, count, np.nan)


def _facelike(surface: Surface, kind: str) -> tuple[Array, Array]:
    """The slope at each sample of `_halves`, and whether a plate of this joint can have it."""
    resolution, (_, z) = surface.resolution, _halves(surface)
    k, slopes = resolution.samples(4 * resolution.roughness), np.full_like(z, np.nan)
    slopes[..., k:-k] = (z[..., 2 * k :] - z[..., : -2 * k]) / (2 * k * resolution.step)
    least, most = np.tan(np.arctan(_SLOPES.get(kind, 0)) + _MAX_TILT * np.array([-1, 1]))
    return slopes, (slopes > least) & (slopes < most)


def _own_slopes(x: Array, z: Array, on: Array) -> Array:
    centred = x - _mean(x, on)[..., None]
    return _mean(centred * z, on) / _mean(centred**2, on)


def _fit(surface: Surface, kind: str) -> tuple[Array, Array]:
    """Heights and slopes of lines that grow inward from the outermost stretch of each face."""
    resolution, (x, z), (slopes, like) = (
        surface.resolution,
        _halves(surface),
        _facelike(surface, kind),
    )
    from_outside = np.cumsum(like[..., ::-1], axis=-1)[..., ::-1]
    on = like & (from_outside <= resolution.samples(40 * resolution.roughness))
    slope = _steadied(medians(slopes, on))
    height = medians(z - slope[..., None] * x, on)
    for tolerance in resolution.roughness * np.array([2, 1.5, 1]):
        on = like & (np.abs(z - slope[..., None] * x - height[..., None]) < tolerance)
        on &= on.sum(axis=-1, keepdims=True) >= resolution.samples(_MIN_FACE_M)
        slope = _steadied(_own_slopes(x, z, on))
        height = _mean(z - slope[..., None] * x, on)
    # Round a tube's corner a face looks bent and tilted, and there its innermost stretch counts.
    near = like & (np.abs(z - slope[..., None] * x - height[..., None]) < 6 * resolution.roughness)
    count, enough = np.cumsum(near, axis=-1), resolution.samples(_OWN_FACE_M)
    bent = (count[..., -1] > enough) & (on.sum(axis=-1) < _STRAIGHT_SHARE * count[..., -1])
    on = np.where(bent[..., None], near & (count <= enough), on)
    slope[bent] = _own_slopes(x, z[bent], on[bent])
    return _mean(z - slope[..., None] * x, on), slope


def _extents(surface: Surface, height: Array, slope: Array) -> tuple[Array, Array, Array]:
    """Where each face begins and ends, and how far the surface lies beneath its line."""
    x, z = _halves(surface)
    beneath = height[..., None] + slope[..., None] * x - z
    on = np.abs(beneath) < 2 * surface.resolution.roughness
    on[..., :-2] &= on[..., 1:-1] & on[..., 2:]  # a flank that crosses the line is not on it
    spots = np.where(on, x, np.nan)
    return np.fmin.reduce(spots, axis=-1), np.fmax.reduce(spots, axis=-1), beneath


def open_joint(surface: Surface, kind: str) -> Plates:
    """The plates before the weld. Tack welds and unseen stretches are spanned."""
    height, slope = _fit(surface, kind)
    inner, last, beneath = _extents(surface, height, slope)
    outer = np.full_like(inner, np.inf)
    if kind == "lap":
        edge = np.nansum(beneath * (_halves(surface)[0] > last[..., None]), axis=(1, 2)).argmax()
        outer[edge] = _steadied(last)[edge]
    return Plates(_steadied(height, 5), slope, _steadied(inner, 3 * _SMOOTHING), outer)


def _edge_shift(surface: Surface, before: Plates) -> Array:
    """How much higher a lap's edge lies than before, from wherever the bead leaves some bare.

    A section's own edge counts if it agrees with its neighbours'; an undercut's floor does not.
    """
    x, z = _halves(surface)
    shift = z - before.slope[..., None] * x - before.height[..., None]
    bare = _facelike(surface, "lap")[1] & (np.abs(shift) < _MAX_SHIFT_M / 2)
    own = medians(shift, bare & (bare.sum(axis=-1, keepdims=True) > 3))
    steady = np.nan_to_num(_steadied(own))
    return np.where(np.abs(own - steady) < 3 * surface.resolution.roughness, own, steady)


def welded_joint(surface: Surface, kind: str, before: Plates | None) -> Plates:
    """The plates after the weld. A line that is far from where its plate was is no plate."""
    height, slope = _fit(surface, kind)
    outer = np.full_like(height, np.inf)
    if before is not None:
        outer, edge = before.outer, np.isfinite(before.outer)
        if edge.any():
            height = np.where(edge, before.height + _edge_shift(surface, before), height)
            slope = np.where(edge, before.slope, slope)
        bend = np.abs(np.arctan(slope) - np.arctan(before.slope))
        height[~((bend < _MAX_BEND) & (np.abs(height - before.height) < _MAX_SHIFT_M))] = np.nan
    return Plates(height, slope, _extents(surface, height, slope)[0], outer)
