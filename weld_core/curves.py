"""Polylines (n, d) in any unit and dimension. A loop repeats its first point at the end."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import median_filter
from scipy.spatial import cKDTree

from weld_core.geometry import Array, dot, unit

SHARP = np.radians(40)
"""A turn of more than this, within the scale at which a curve is read, is a corner."""


def arclength(points: Array) -> Array:
    """Distance along the polyline to each of its points."""
    return np.append(0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def interpolate(at: Array, known: Array, values: Array, period: float | None = None) -> Array:
    """``np.interp`` for each column of ``values``."""
    return np.stack([np.interp(at, known, column, period=period) for column in values.T], axis=-1)


def stations(length: float, step: float) -> Array:
    """Evenly spaced distances from 0 to ``length``, at most ``step`` apart."""
    return np.linspace(0, length, max(int(np.ceil(length / step)), 1) + 1)


def resample(points: Array, step: float) -> Array:
    """The same polyline with evenly spaced points."""
    s = arclength(points)
    return interpolate(stations(s[-1], step), s, points)


def tangents(points: Array) -> Array:
    """Unit tangents at each point."""
    return unit(np.gradient(points, axis=0))


def turn_angles(before: Array, after: Array) -> Array:
    """Angles in radians between two sets of directions."""
    return np.arccos(np.clip(dot(unit(before), unit(after)), -1, 1))


def nearest(curve: Array, points: Array, *, extend: bool = False) -> tuple[Array, Array]:
    """Project points on an evenly spaced polyline.

    Args:
        curve: The polyline.
        points: The points, (m, d).
        extend: Let the first and last segments run on for ever.

    Returns:
        The distance along the curve of each foot point, and the foot points.
    """
    s = arclength(curve)
    _, vertex = cKDTree(curve).query(points)
    segment = np.clip(np.stack([vertex - 1, vertex]), 0, len(curve) - 2)
    start, chord = curve[segment], curve[segment + 1] - curve[segment]
    low = np.where(extend & (segment == 0), -np.inf, 0)
    high = np.where(extend & (segment == len(curve) - 2), np.inf, 1)
    share = np.clip(dot(points - start, chord) / dot(chord, chord), low, high)
    feet = start + share[..., None] * chord
    best = np.linalg.norm(points - feet, axis=-1).argmin(axis=0), np.arange(len(points))
    return (s[segment] + share * np.diff(s)[segment])[best], feet[best]


def runs(flags: Array) -> Array:
    """Start and stop index of each run of true values: (runs, 2), with the stop excluded."""
    return np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0)).reshape(-1, 2)


def smooth(values: Array, scale: float, *, weights: Array, closed: bool = False) -> Array:
    """Whittaker's smoother: a stiff spline through evenly spaced values that spans any gaps.

    Args:
        values: (n, d). Rows with no weight may hold anything.
        scale: Wiggles shorter than about this many samples are removed.
        weights: (n,), with at least two above zero.
        closed: The last row is the first one again.
    """
    values = np.where(weights[:, None] > 0, values, 0.0)
    if closed:
        lap = len(values) - 1
        thrice = np.arange(3 * lap) % lap
        return smooth(values[thrice], scale, weights=weights[thrice])[lap : 2 * lap + 1]
    if len(values) < 3:
        return values
    ones = np.ones(len(values) - 2)
    bands = np.zeros((3, len(values)))  # of D'D, where D takes second differences
    bands[0] = np.convolve(ones, (1, 4, 1))
    bands[1, :-1] = np.convolve(ones, (-2, -2))
    bands[2, :-2] = ones
    bands *= scale**4
    bands[0] += weights
    return solveh_banded(bands, values * weights[:, None], lower=True)


def smooth_robustly(
    values: Array, scale: float, *, tolerance: float, closed: bool = False
) -> tuple[Array, Array]:
    """Like `smooth`, but ignore NaN rows and rows that stray.

    Args:
        values: (n, d), with at least two rows that are not NaN.
        scale: As for `smooth`. Bursts of outliers up to about six times as long are rejected.
        tolerance: Rows further from the curve than this, and than their scatter explains, stray.
        closed: The last row is the first one again.

    Returns:
        The smooth values, and which rows agree with them.
    """
    known = np.isfinite(values).all(axis=1)
    trend = smooth(values, 4 * scale, weights=np.asarray(known, float), closed=closed)
    fit = trend.copy()
    fit[known] += median_filter((values - trend)[known], (int(12 * scale) | 1, 1), mode="mirror")
    for _ in range(4):
        miss = np.where(known, np.linalg.norm(values - fit, axis=1), np.inf)
        agrees = miss <= max(tolerance, 4 * np.median(miss[known]))
        fit = smooth(values, scale, weights=1.0 * agrees, closed=closed)
    return fit, agrees


def _peaks(values: Array, least: float, apart: int) -> list[int]:
    """As ``scipy.signal.find_peaks``, whose import would double this module's."""
    changes = np.flatnonzero(steps := np.diff(values))
    tops = (steps[changes[:-1]] > 0) & (steps[changes[1:]] < 0)
    middles = (changes[:-1] + 1 + changes[1:])[tops] // 2
    kept: list[int] = []
    for peak in sorted(middles[values[middles] >= least].tolist(), key=values.__getitem__)[::-1]:
        if all(abs(peak - higher) >= apart for higher in kept):
            kept.append(peak)
    return sorted(kept)


def find_corners(points: Array, reach: int, *, closed: bool = False) -> list[int]:
    """Indices where an evenly spaced curve turns sharply, judged over ``reach`` points each way."""
    lap = len(points) - 1
    index = np.arange(-lap, 2 * lap) if closed else np.arange(reach, lap + 1 - reach)
    if lap < 2 * reach:
        return []

    def turns(span: int) -> Array:
        at = [
            points[(index + k) % lap if closed else np.clip(index + k, 0, lap)]
            for k in (-span, 0, span)
        ]
        return turn_angles(at[1] - at[0], at[2] - at[1])

    near = turns(reach)
    peaks = _peaks(near, SHARP, 2 * reach)
    # An arc turns twice as far over twice the reach; a corner does not.
    far = turns(min(2 * reach, lap // 3)) if closed else turns(2 * reach)
    return [int(index[p]) for p in peaks if far[p] < 1.7 * near[p] and 0 <= index[p] < lap]


def meeting_point(before: Array, after: Array) -> Array:
    """Where one polyline, run on straight, comes closest to the next one, run backward."""
    a, b = unit(before[-1] - before[-2]), unit(after[1] - after[0])
    ahead, back = np.linalg.lstsq(np.column_stack([a, b]), after[0] - before[-1], rcond=1e-3)[0]
    return (before[-1] + ahead * a + after[0] - back * b) / 2


def join_legs(legs: list[Array], *, closed: bool = False) -> list[Array]:
    """Run legs that stop short of their corners on until they meet, each end on a shared point."""
    joined = list(legs)
    for i in range(len(legs) - (not closed)):
        following = (i + 1) % len(legs)
        corner = meeting_point(legs[i], legs[following])
        joined[i] = np.vstack([joined[i], corner])
        joined[following] = np.vstack([corner, joined[following]])
    return joined


def chain(legs: list[Array]) -> Array:
    """One array from legs that share their end rows."""
    return np.concatenate([legs[0], *(leg[1:] for leg in legs[1:])])
