"""Centerlines to 3D seams, from the depth of the plates on either side.

Depth in the seam itself is the worst in the picture. Beside it, each plate is a plane, and a
plane's inverse depth is linear in the image: so a line is fitted across each plate at each
point, smoothed along the seam, and carried in to the centerline.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import map_coordinates

from weld_core.camera import CameraModel
from weld_core.curves import chain, smooth, smooth_robustly, tangents
from weld_core.errors import Refusal
from weld_core.geometry import Array, dot, reject, robust_plane, unit
from weld_core.seam import Centerline, Seam
from weld_planning.tracing import sideways

_BAND_M = (0.0045, 0.014)  # clear of the stereo blur
_SMOOTHING_M = 0.012
_MIN_SUPPORT = 0.2
_MAX_BULGE_MM, _MIN_AGREEMENT = 12, 0.6  # false depth is centimetres off
_FLUSH = np.cos(np.radians(30))
_GROOVE_DIP_M = 0.0014  # a butt's widest gap can look as deep, and the laser tells them apart
_SHARE_RESOLVED = 0.65  # of a groove's depth, since stereo matching blurs it
_DEEPEST_GROOVE_M = 0.01  # that fits between the bands; anything deeper is false depth
_LAP_STEP_M = 0.0018


def _depth_at(depth: Array, pixels: Array) -> Array:
    return map_coordinates(depth, [pixels[..., 1], pixels[..., 0]], order=0, cval=np.nan)


def _plate(
    depth: Array, pixels: Array, offsets: Array, distance: float, scale: float, *, closed: bool
) -> Array:
    """One plate's inverse depth at the centerline, and its change a pixel sideways: (n, 2)."""
    spots = pixels[:, None] + offsets[:, None] * sideways(pixels)[:, None]
    inverse, millimetre = 1 / _depth_at(depth, spots), 0.001 / distance**2
    # Each line is held as its values at the band's two edges, so that one tolerance fits both.
    share = (offsets - offsets[0]) / (offsets[-1] - offsets[0])
    basis = np.isfinite(inverse)[..., None] * np.column_stack([1 - share, share])
    edges = dot(np.linalg.pinv(basis), np.nan_to_num(inverse)[:, None])
    miss = np.abs(dot(basis, edges[:, None]) - np.nan_to_num(inverse)).max(axis=1)
    usable = (np.isfinite(inverse).mean(axis=1) > 0.6) & (miss < 4 * millimetre)
    if usable.mean() < _MIN_SUPPORT:
        raise Refusal(
            f"only {usable.mean():.0%} of the plate beside the seam has depth, and "
            f"{_MIN_SUPPORT:.0%} is needed; shade the glare or teach a squarer view"
        )
    # Across a hole that glare has left, the plate's overall plane is the best guess.
    good = usable[:, None] & np.isfinite(inverse)
    plane = robust_plane(spots[good], inverse[good], millimetre)(spots[:, [0, -1]])
    bulge = np.where(usable[:, None], edges - plane, 0.0)
    if np.mean(np.abs(bulge[usable]).max(axis=1) < _MAX_BULGE_MM * millimetre) < _MIN_AGREEMENT:
        raise Refusal("the depth beside the seam contradicts itself; shade the glare")
    edges = plane + smooth_robustly(bulge, scale, tolerance=2 * millimetre, closed=closed)[0]
    slope = (edges[:, 1] - edges[:, 0]) / (offsets[-1] - offsets[0])
    return np.column_stack([edges[:, 0] - slope * offsets[0], slope])


@dataclass(frozen=True)
class _Plates:
    """The surfaces on both sides of a leg, each as `_plate` gives it."""

    pixels: Array
    camera: CameraModel
    sides: list[Array]
    scale: float

    def on(self, side: int, offset: Array | float = 0.0) -> Array:
        """Points on one surface, ``offset`` pixels from the centerline."""
        rays = self.camera.rays(self.pixels + np.reshape(offset, (-1, 1)) * sideways(self.pixels))
        return rays / (self.sides[side][:, 0] + self.sides[side][:, 1] * offset)[:, None]

    @cached_property
    def outward(self) -> list[Array]:
        """For each surface, unit vectors along it and square to the seam, away from the seam."""
        return [unit(reject(self.on(s, 2.0 * s - 1) - self.on(s), self._along)) for s in (0, 1)]

    @cached_property
    def _along(self) -> Array:
        closed, weights = np.array_equal(self.pixels[0], self.pixels[-1]), np.ones(len(self.pixels))
        return tangents(smooth(self.on(0) + self.on(1), self.scale, weights=weights, closed=closed))

    @property
    def normals(self) -> Array:
        """Half way between the surfaces' normals, on the camera's side."""
        facing = [np.cross(self._along, direction) for direction in self.outward]
        return unit(sum(-np.sign(dot(n, self.on(0)))[:, None] * n for n in facing))

    @property
    def flush(self) -> bool:
        """Whether the surfaces are about parallel."""
        return bool(np.median(-dot(*self.outward)) > _FLUSH)


def _groove(plates: _Plates, depth: Array, offsets: Array) -> Array | None:
    """The bottom of a valley between flush plates."""
    across = sideways(plates.pixels)[:, None]
    measured = _depth_at(depth, plates.pixels[:, None] + offsets[:, None] * across)
    lower = np.minimum(*(side[:, :1] + side[:, 1:] * offsets for side in plates.sides))
    dips = np.ma.median(np.ma.masked_invalid(measured - 1 / lower), axis=0).filled(0)
    if not plates.flush or not _GROOVE_DIP_M <= dips.max() <= _DEEPEST_GROOVE_M:
        return None
    top = (plates.on(0, offsets[dips.argmax()]) + plates.on(1, offsets[dips.argmax()])) / 2
    return top * (1 + dips.max() / _SHARE_RESOLVED / top[:, 2:])


def _lift_leg(pixels: Array, hint: str, depth: Array, camera: CameraModel, distance: float) -> Seam:
    """Lift a smooth stretch. Its kind comes from depth; ``hint`` is the network's opinion."""
    closed, px_per_m = np.array_equal(pixels[0], pixels[-1]), camera.fx / distance
    band, scale = np.linspace(*_BAND_M, 12) * px_per_m, _SMOOTHING_M * px_per_m

    def fit(offsets: Array) -> _Plates:
        sides = [
            _plate(depth, pixels, s * offsets, distance, scale, closed=closed) for s in (-1, 1)
        ]
        return _Plates(pixels, camera, sides, scale)

    with suppress(Refusal):
        beyond = fit(band + band[0])  # clear of a groove's mouth, wherever in it the line runs
        bottom = _groove(beyond, depth, np.linspace(-band[0], band[0], 11))
        if bottom is not None:
            return Seam(bottom, beyond.normals, "v_groove")
    try:
        plates = fit(band)
    except Refusal:
        if hint in ("fillet", "corner"):
            raise
        plates = fit(3 * band)  # these plates face the camera, so one can look past the glare

    normals = plates.normals
    if not plates.flush:  # the seam is where two planes meet
        apart = plates.sides[0] - plates.sides[1]
        shift = np.clip(-apart[:, 0] / apart[:, 1], -band[0], band[0])
        squarer = int(np.argmin([np.abs(side[:, 1]).mean() for side in plates.sides]))
        hollow = np.median(dot(plates.outward[0], normals)) > 0
        return Seam(plates.on(squarer, shift), normals, "fillet" if hollow else "corner")
    step = float(np.median(dot(plates.on(1) - plates.on(0), normals)))
    if abs(step) > _LAP_STEP_M:
        lower = int(step < 0)
        return Seam(plates.on(lower), unit(normals + plates.outward[lower]), "lap")
    return Seam((plates.on(0) + plates.on(1)) / 2, normals, "butt")


def lift(centerline: Centerline, depth: Array, camera: CameraModel) -> Seam:
    """A seam in the optical frame, with one point for each of the centerline's pixels.

    Raises:
        Refusal: Too little of the plates beside it has depth.
    """
    pixels = centerline.pixels
    nearby = _depth_at(
        depth, pixels[:, None] + np.arange(-15, 16, 5)[:, None] * sideways(pixels)[:, None]
    )
    if np.isnan(nearby).all():
        raise Refusal("there is no depth around the seam; is it nearer than the camera's range?")
    legs = [
        _lift_leg(pixels[start : stop + 1], centerline.kind, depth, camera, np.nanmedian(nearby))
        for start, stop in pairwise([0, *centerline.corners, len(pixels) - 1])
    ]
    # Legs disagree a little at the corner that they share: spread that along each of them.
    curves = [np.hstack([leg.points, leg.normals]) for leg in legs]
    for index in range(len(curves) - (not centerline.closed)):
        before, after = curves[index], curves[(index + 1) % len(curves)]
        half = (after[0] - before[-1]) / 2
        before += np.linspace(0, 1, len(before))[:, None] * half
        after -= np.linspace(1, 0, len(after))[:, None] * half
    whole = chain(curves)
    return Seam(whole[:, :3], unit(whole[:, 3:]), max(legs, key=lambda leg: leg.length).kind)
