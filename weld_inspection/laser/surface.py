"""The work's surface along a seam, as one cross-section for each millimetre."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_opening
from scipy.spatial import cKDTree

from weld_core.curves import arclength, interpolate, nearest, resample, tangents
from weld_core.geometry import Array, dot, reject, unit
from weld_core.profile import Profile
from weld_core.seam import Seam

STATION_M = 0.001
_SLICE_M = STATION_M / 2
_SLICES = 5
_SLICES_A_SEARCH = 32
_AGREEMENT_M = 0.0003
_ISLAND_M, _FAR_OFF_M = 0.0003, 0.0015
_MAX_SKEW = np.radians(45)


@dataclass(frozen=True)
class Resolution:
    """How finely a sensor sees, in metres.

    Attributes:
        step: Between the samples of a cross-section.
        reach: How far a cross-section runs to each side of the joint.
        hole: The widest stretch with no return that is bridged.
        roughness: How far a plate's returns stray from a straight line.
    """

    step: float
    reach: float
    hole: float
    roughness: float

    @property
    def across(self) -> Array:
        """The x of each sample. The middle one is zero."""
        return self.step * np.arange(-(count := self.samples(self.reach)), count + 1)

    def samples(self, width: float) -> int:
        """How many span a width."""
        return max(round(width / self.step), 1)


LASER = Resolution(step=0.00004, reach=0.012, hole=0.0005, roughness=0.00003)


@dataclass(frozen=True)
class Surface:
    """Heights over the joint's centre, toward the torch, with x growing to the right of travel.

    Attributes:
        heights: (stations, samples), a `STATION_M` apart from the seam's start; NaN where unseen.
        resolution: Gives the samples' x.
    """

    heights: Array
    resolution: Resolution


def medians(values: Array, chosen: Array) -> Array:
    """Of the chosen values along the last axis, or NaN where there are none."""
    ordered, count = np.sort(np.where(chosen, values, np.nan)), chosen.sum(axis=-1, keepdims=True)
    middle = np.concatenate([(count - 1) // 2, count // 2], axis=-1)
    return np.take_along_axis(ordered, middle, axis=-1).mean(axis=-1)


def _sampled(returns: Iterable[Array], across: Array, hole: float) -> Array:
    """Heights from the x and the z of some returns; NaN in gaps that are wider than ``hole``."""
    x, z = returns
    if len(x) < 2:
        return np.full(len(across), np.nan)
    order = np.argsort(x, kind="stable")
    x, z = x[order], z[order]
    gaps = np.diff(x, prepend=-np.inf, append=np.inf)[np.searchsorted(x, across)]
    return np.where(gaps <= hole, np.interp(across, x, z), np.nan)


def _consensus(slices: Array) -> Array:
    """At each station, what three of its five slices agree on. Reflections and dust do not."""
    low, second, middle, fourth, high = np.moveaxis(
        ordered := np.sort(sliding_window_view(slices, _SLICES, axis=0)[::2]), -1, 0
    )
    best, spread = np.full_like(low, np.nan), np.full_like(low, _AGREEMENT_M)
    for lowest, between, highest in (
        (low, second, middle),
        (second, middle, fourth),
        (middle, fourth, high),
    ):
        tighter = highest - lowest < spread
        best, spread = np.where(tighter, between, best), np.fmin(highest - lowest, spread)
    return medians(ordered, np.abs(ordered - best[..., None]) < _AGREEMENT_M / 2)


def _without_islands(heights: Array, resolution: Resolution) -> Array:
    """Less each narrow stretch that lies far off the rest, as where three reflections overlap."""
    x, narrow = resolution.across, np.ones((1, resolution.samples(_ISLAND_M)))
    for z, wide in zip(heights, binary_opening(np.isfinite(heights), narrow), strict=True):
        if wide.any():
            z[np.abs(z - np.interp(x, x[wide], z[wide])) > _FAR_OFF_M] = np.nan
    return heights


def _despeckled(heights: Array) -> Array:
    """The median of five samples across the seam, where there are five."""
    fives = np.sort(sliding_window_view(heights, 5, axis=1))
    heights[:, 2:-2] = np.where(np.isnan(fives[..., -1]), heights[:, 2:-2], fives[..., 2])
    return heights


def _frames(seam: Seam, along: Array) -> tuple[Array, Array, Array]:
    """Origins, directions of travel, and the axes (n, 2, 3) of x and z, at some distances."""
    s, coarse = arclength(seam.points), resample(seam.points, 2 * STATION_M)
    ahead = unit(interpolate(along, np.linspace(0, s[-1], len(coarse)), tangents(coarse)))
    up = unit(reject(interpolate(along, s, seam.normals), ahead))
    return interpolate(along, s, seam.points), ahead, np.stack([np.cross(ahead, up), up], axis=1)


def _slice_places(seam: Seam) -> Array:
    return _SLICE_M * (np.arange(2 * int(seam.length / STATION_M) + _SLICES) - _SLICES // 2)


def _surface(returns: Iterable[Array], resolution: Resolution, hole: float) -> Surface:
    """From the (x, z) of each slice's returns, (2, n)."""
    across = resolution.across
    slices = np.array([_sampled(each, across, hole) for each in returns], "f4")
    agreed = _without_islands(_consensus(slices), resolution)
    rows = zip(agreed, np.isfinite(agreed), strict=True)
    bridged = [_sampled((across[seen], z[seen]), across, resolution.hole) for z, seen in rows]
    return Surface(_despeckled(np.array(bridged)), resolution)


def from_profiles(seam: Seam, profiles: Sequence[Profile], poses: Array) -> Surface:
    """The surface that laser passes show, even if they cut the seam aslant.

    Args:
        seam: The joint's centre and normals, with evenly spaced points.
        profiles: In any order, and best two to a millimetre.
        poses: Each one's ``base_from_laser``; NaN where that is unknown.
    """
    known = np.flatnonzero(np.isfinite(poses).all(axis=(1, 2)))
    aims, facing = poses[known, :3, 3], poses[known, :3, 1]
    along, feet = nearest(seam.points, aims, extend=not seam.closed)
    squareness = dot(_frames(seam, along)[1], facing)
    cuts = np.abs(squareness) > np.cos(_MAX_SKEW)
    along = along[cuts] + dot(aims - feet, facing)[cuts] / squareness[cuts]
    origins, _, axes = _frames(seam, along)
    places = _slice_places(seam)
    misses, chosen = cKDTree(along[:, None]).query(places[:, None])

    def returns(index: int) -> Array:
        if misses[index] > _SLICE_M:
            return np.empty((2, 0))
        number = known[cuts][cut := chosen[index]]
        profile, pose = profiles[number], poses[number]
        seen = np.isfinite(profile.x + profile.z)
        shift = axes[cut] @ (pose[:3, 3] - origins[cut])
        return axes[cut] @ pose[:3, ::2] @ [profile.x[seen], profile.z[seen]] + shift[:, None]

    return _surface(map(returns, range(len(places))), LASER, 2 * LASER.step)


def _cloud_slices(seam: Seam, points: Array, thickness: float, radius: float) -> Iterator[Array]:
    """The (x, z) of each slice's points. Neighbours share one search, which finds far more."""
    tree, frames = cKDTree(points, balanced_tree=False), _frames(seam, _slice_places(seam))
    for first in range(0, len(frames[0]), _SLICES_A_SEARCH):
        origins, aheads, axes = (each[first : first + _SLICES_A_SEARCH] for each in frames)
        middle = origins.mean(axis=0)
        spread = np.linalg.norm(origins - middle, axis=1).max()
        around = points[np.sort(np.array(tree.query_ball_point(middle, radius + spread), int))]
        within = np.abs(aheads @ around.T - dot(aheads, origins)[:, None]) < thickness / 2
        for origin, x_and_z, chosen in zip(origins, axes, within, strict=True):
            near = around[np.flatnonzero(chosen)] - origin
            yield x_and_z @ near[dot(near, near) <= radius**2].T


def from_cloud(seam: Seam, points: Array, resolution: Resolution) -> Surface:
    """The surface that loose points (n, 3) show."""
    thickness, radius = max(_SLICE_M, 2 * resolution.step), 2**0.5 * resolution.reach
    return _surface(_cloud_slices(seam, points, thickness, radius), resolution, resolution.hole)
