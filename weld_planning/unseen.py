"""The scene as obstacles: what each view saw, and the space near the work that none of them saw."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, minimum_filter
from scipy.spatial import cKDTree
from skimage.morphology import convex_hull_image

from weld_core.geometry import Array, dot
from weld_planning.obstacles import obstacle_points
from weld_planning.views import View, seen_from, trusted

_SAME_SURFACE_M = 0.008  # views disagree, and a doubled wall would leave the nozzle no room
_WELL_PAST_M = 0.005
_BESIDE_PX = 5
_NEIGHBOURS = 12
_BESIDE_SEAM_M = 0.035
_CLAMP_M = (0.002, 0.03)  # over the seam
_ROUNDING_M = 0.004
_CELL_M = 0.008  # finer than the nozzle
_PLATE_CELL_M = 0.005  # a little wider than the points lie apart
_NEAR_WORK_M = 0.12
_HEADROOM_M = 0.02


def _oriented(points: Array, eye: Array) -> Array:
    """Points (n, 6) with their surface's normal, scaled so that a wall's two sides lie apart."""
    if len(points) < _NEIGHBOURS:
        return np.hstack([points, 0 * points])
    around = points[cKDTree(points).query(points, _NEIGHBOURS)[1]]
    around -= around.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(around.swapaxes(1, 2) @ around)[1][..., 0]
    normals *= np.sign(dot(normals, eye - points))[:, None]
    return np.hstack([points, 0.7 * _SAME_SURFACE_M * normals])


def seen_obstacles(first: View, others: Sequence[View], table_top: float) -> Array:
    """The first view's points, and those of the others that lie on further surfaces.

    Stereo matching smears an edge into points that hang in the air behind it. So a point is left
    out if another view sees past it, and past all that lies just beside it.
    """
    views, cloud = [first, *map(trusted, others)], np.empty((0, 6))
    clear = [cv2.erode(_closed(view), np.ones((_BESIDE_PX,) * 2)) - _WELL_PAST_M for view in views]
    for view in views:
        points = obstacle_points(view.points, table_top)
        for other, depth in zip(views, clear, strict=True):
            points = points if other is view else points[~_in_front(other, depth, points)]
        points = _oriented(points, view.base_from_camera[:3, 3])
        apart = cKDTree(cloud).query(points, distance_upper_bound=_SAME_SURFACE_M)[0]
        cloud = np.vstack([cloud, points[np.isinf(apart)]])
    return cloud[:, :3]


def _closed(view: View) -> Array:
    """Depth without its pinholes, and zero where there is none."""
    depth = np.nan_to_num(view.frame.depth)
    return np.where(depth > 0, depth, cv2.morphologyEx(depth, cv2.MORPH_CLOSE, np.ones((9, 9))))


def _in_front(view: View, depth: Array, points: Array) -> Array:
    """Which points lie in a view, and nearer than this depth image of it."""
    (pixels, distance), camera = seen_from(view, points), view.frame.camera
    u, v = np.round(pixels).astype(int).T
    inside = (distance > 0) & (u >= 0) & (u < camera.width) & (v >= 0) & (v < camera.height)
    inside[inside] = depth[v[inside], u[inside]] > distance[inside]
    return inside


def with_solids(cloud: Array, solids: Array) -> Array:
    """Points on fitted surfaces, in place of the views' own, which disagree on where those are."""
    apart = cKDTree(solids).query(cloud, distance_upper_bound=_WELL_PAST_M)[0]
    return np.vstack([cloud[np.isinf(apart)], solids])


def lost_edges(cloud: Array, seams: Array) -> Array:
    """Points round whatever stands beside the seams, since stereo matching rounds off a clamp.

    Near a seam there are none: its faces are flat, and the nozzle needs all of their room.
    """
    apart, nearest = cKDTree(seams[:, :2]).query(cloud[:, :2])
    height = cloud[:, 2] - seams[nearest, 2]
    raised = cloud[(apart > _BESIDE_SEAM_M) & (height > _CLAMP_M[0]) & (height < _CLAMP_M[1])]
    ring = _ROUNDING_M * np.exp(2j * np.pi * np.arange(6) / 6)
    return (raised[:, None] + np.column_stack([ring.real, ring.imag, np.zeros(6)])).reshape(-1, 3)


def _work_near(near_seam: cKDTree, cloud: Array) -> Array:
    apart = near_seam.query(cloud[:, :2], distance_upper_bound=_NEAR_WORK_M)[0]
    return cloud[np.isfinite(apart)]


def hidden_plate(cloud: Array, seams: Array) -> Array:
    """Points across each hole that glare or a shadow leaves in the work near the seams.

    They lie as low as the hole's rim. `unseen_space` is too coarse for a plate on the table.
    """
    near_seam = cKDTree(seams[:, :2])
    work = np.vstack([_work_near(near_seam, cloud), seams])
    corner = work[:, :2].min(axis=0)
    cells = ((work[:, :2] - corner) // _PLATE_CELL_M).astype(int)
    lowest = np.full(cells.max(axis=0) + 1, np.inf)
    np.minimum.at(lowest, tuple(cells.T), work[:, 2])
    holes = np.argwhere(convex_hull_image(seen := np.isfinite(lowest)) & ~seen)
    rim = distance_transform_edt(~seen, return_indices=True)[1][:, *holes.T]
    spots = corner + (holes + 0.5) * _PLATE_CELL_M
    highest = seams[near_seam.query(spots)[1], 2] + _WELL_PAST_M  # the rim may be a wall's top
    return np.column_stack([spots, np.minimum(minimum_filter(lowest, 3)[*rim], highest)])


def unseen_space(views: Sequence[View], cloud: Array, seams: Array, table_top: float) -> Array:
    """Points that fill what no view has seen through, around seams and up to the work's height."""
    near_seam = cKDTree(seams[:, :2])
    work = _work_near(near_seam, cloud)
    top = max(work[:, 2].max(initial=table_top), seams[:, 2].max()) + _HEADROOM_M
    low, high = seams.min(axis=0) - _NEAR_WORK_M, seams.max(axis=0) + _NEAR_WORK_M
    spots = np.mgrid[low[0] : high[0] : _CELL_M, low[1] : high[1] : _CELL_M].reshape(2, -1).T
    spots = spots[near_seam.query(spots)[0] < _NEAR_WORK_M]
    heights = np.arange(table_top + _CELL_M, top, _CELL_M)
    points = np.column_stack([spots.repeat(len(heights), axis=0), np.tile(heights, len(spots))])
    for view in views:
        points = points[~_in_front(view, _closed(view) + _SAME_SURFACE_M, points)]
    surfaces = cKDTree(np.vstack([cloud, seams]))
    return points[np.isinf(surfaces.query(points, distance_upper_bound=_SAME_SURFACE_M)[0])]
