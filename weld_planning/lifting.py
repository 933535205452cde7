"""Centerlines to 3D seams, from the depth of the plates on either side.

Depth in the seam itself is the worst in the picture. Beside it, each plate is a plane, and a
plane's inverse depth is linear in the image: so a line is fitted across each plate at each
point, smoothed along the seam, and carried in to the centerline.
"""

from itertools import pairwise

import numpy as np
from scipy.ndimage import map_coordinates

from weld_core.camera import CameraModel
from weld_core.curves import chain, smooth, smooth_robustly, tangents
from weld_core.errors import Refusal
from weld_core.geometry import Array, dot, reject, robust_plane, unit
from weld_core.seam import Centerline, Seam
from weld_planning.tracing import sideways

_BAND_M = (0.0045, 0.014)  # clear of a groove's mouth and of the stereo blur
_SMOOTHING_M = 0.012
_MIN_SUPPORT = 0.2
_FLUSH = np.cos(np.radians(30))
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
    edges = plane + smooth_robustly(bulge, scale, tolerance=2 * millimetre, closed=closed)[0]
    slope = (edges[:, 1] - edges[:, 0]) / (offsets[-1] - offsets[0])
    return np.column_stack([edges[:, 0] - slope * offsets[0], slope])


def _lift_leg(
    pixels: Array, kind: str, depth: Array, camera: CameraModel, distance: float
) -> tuple[Array, Array]:
    closed, px_per_m = np.array_equal(pixels[0], pixels[-1]), camera.fx / distance
    band, scale = np.linspace(*_BAND_M, 12) * px_per_m, _SMOOTHING_M * px_per_m

    def plate_on(side: int) -> Array:
        try:
            return _plate(depth, pixels, side * band, distance, scale, closed=closed)
        except Refusal:
            if kind not in ("butt", "v_groove", "lap"):
                raise
            # These plates face the camera, so they are wide enough to look past the glare.
            return _plate(depth, pixels, 3 * side * band, distance, scale, closed=closed)

    plates = [plate_on(-1), plate_on(1)]
    across = sideways(pixels)

    def on(plate: Array, offset: Array | float) -> Array:
        rays = camera.rays(pixels + np.reshape(offset, (-1, 1)) * across)
        return rays / (plate[:, 0] + plate[:, 1] * offset)[:, None]

    feet = [on(plate, 0.0) for plate in plates]
    along = tangents(smooth(feet[0] + feet[1], scale, weights=np.ones(len(pixels)), closed=closed))
    outward = [
        unit(reject(on(plate, side * band[0]) - foot, along))
        for plate, foot, side in zip(plates, feet, (-1, 1), strict=True)
    ]
    facing = [np.cross(along, direction) for direction in outward]
    normals = unit(sum(-np.sign(dot(n, feet[0]))[:, None] * n for n in facing))

    if np.median(-dot(*outward)) < _FLUSH:  # the seam is where two planes meet
        apart = plates[0] - plates[1]
        shift = np.clip(-apart[:, 0] / apart[:, 1], -band[0], band[0])
        squarer = min(plates, key=lambda plate: np.abs(plate[:, 1]).mean())
        return on(squarer, shift), normals
    step = float(np.median(dot(feet[1] - feet[0], normals)))
    if abs(step) > _LAP_STEP_M and kind not in ("butt", "v_groove"):
        lower = int(step < 0)
        return feet[lower], unit(normals + outward[lower])
    points = (feet[0] + feet[1]) / 2
    if kind == "v_groove":  # sink to as much of the groove as the camera resolves
        sunk = _depth_at(depth, pixels) / points[:, 2]
        points *= max(np.nanmedian(np.append(sunk, 1.0)), 1.0)
    return points, normals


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
    curves = [np.hstack(leg) for leg in legs]
    for index in range(len(curves) - (not centerline.closed)):
        before, after = curves[index], curves[(index + 1) % len(curves)]
        half = (after[0] - before[-1]) / 2
        before += np.linspace(0, 1, len(before))[:, None] * half
        after -= np.linspace(1, 0, len(after))[:, None] * half
    whole = chain(curves)
    return Seam(whole[:, :3], unit(whole[:, 3:]), centerline.kind)
