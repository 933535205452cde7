"""Triangle soups, shaped (n, 3, 3), for the solids of the simulated cell."""

import numpy as np
from numpy.typing import ArrayLike

from weld_core.geometry import Array, apply, pose, unit


def loft(rings: Array) -> Array:
    """The solid through convex cross-sections (stations, corners, 3), with both ends capped."""
    a, b = rings[:-1], rings[1:]
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    sides = [np.stack(corners, axis=2).reshape(-1, 3, 3) for corners in ((a, b, c), (a, c, d))]
    if np.allclose(rings[0], rings[-1]):
        return np.concatenate(sides)
    fan = [(0, k, k + 1) for k in range(1, rings.shape[1] - 1)]
    return np.concatenate([*sides, rings[0][fan], rings[-1][fan]])


def box(center: ArrayLike, size: ArrayLike, yaw: float = 0.0) -> Array:
    """A box, turned about the vertical."""
    square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    rings = np.array([[(x, y, z) for x, y in square] for z in (-1, 1)]) * np.asarray(size) / 2
    return loft(apply(pose(center, (0, 0, yaw)), rings))


def tube(path: Array, radius: ArrayLike, *, flatten: float = 1.0, corners: int = 12) -> Array:
    """A round bar along a path that is nowhere vertical; ``flatten`` scales its height."""
    tangent = unit(np.gradient(path, axis=0))
    side = unit(np.cross(tangent, (0, 0, 1)))
    up = np.cross(side, tangent) * flatten
    angle = np.linspace(0, 2 * np.pi, corners, endpoint=False)[:, None]
    spokes = np.cos(angle) * side[:, None] + np.sin(angle) * up[:, None]
    return loft(path[:, None] + np.reshape(radius, (-1, 1, 1)) * spokes)


def disc(foot: ArrayLike, radius: float, height: float, corners: int = 20) -> Array:
    """An upright prism: a washer, or with six corners a bolt head."""
    angle = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    ring = radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle]) + foot
    return loft(np.stack([ring, ring + (0, 0, height)]))
