"""Rigid transforms as 4x4 arrays, named ``target_from_source``. All functions broadcast."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    """Scale vectors along the last axis to length one."""
    vectors = np.asarray(vectors)
    return vectors / np.sqrt(dot(vectors, vectors))[..., None]


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    return np.einsum("...i,...i->...", a, b)


def reject(vectors: Array, axis: Array) -> Array:
    """The part of each vector that is square to the unit vector ``axis``."""
    return vectors - dot(vectors, axis)[..., None] * axis


def pose(xyz: ArrayLike = (0, 0, 0), rpy: ArrayLike = (0, 0, 0)) -> Array:
    """A transform from a position and URDF's roll, pitch and yaw about fixed axes."""
    result = np.eye(4)
    result[:3, :3] = Rotation.from_euler("xyz", rpy).as_matrix()
    result[:3, 3] = xyz
    return result


def pose_from_axes(origin: Array, z_axis: Array, x_hint: Array) -> Array:
    """Transforms with z along ``z_axis`` and x as near to ``x_hint`` as that allows."""
    z = unit(z_axis)
    x = unit(reject(x_hint, z))
    result = np.zeros((*origin.shape[:-1], 4, 4))
    result[..., :3, :] = np.stack([x, np.cross(z, x), z, origin], axis=-1)
    result[..., 3, 3] = 1
    return result


def apply(target_from_source: Array, points: Array) -> Array:
    """Map points (..., 3) with one transform, or with one transform each."""
    return rotate(target_from_source, points) + target_from_source[..., :3, 3]


def rotate(target_from_source: Array, vectors: Array) -> Array:
    """Map directions (..., 3), which ignore the translation."""
    rotation = target_from_source[..., :3, :3]
    return vectors @ rotation.T if rotation.ndim == 2 else dot(rotation, vectors[..., None, :])


def robust_plane(spots: Array, values: Array, noise: float) -> Callable[[Array], Array]:
    """The linear function of spots (n, 2) with the least absolute deviations from the values.

    Unlike least squares, it is not pulled by a minority that lies off the plane.
    """
    middle = spots.mean(axis=0)
    basis, weights = np.column_stack([spots - middle, np.ones(len(spots))]), np.ones(len(spots))
    for _ in range(12):
        plane = np.linalg.lstsq(basis * weights[:, None], values * weights, rcond=None)[0]
        weights = (np.abs(values - basis @ plane) + noise / 4) ** -0.5
    return lambda at: (at - middle) @ plane[:2] + plane[2]


def describe(point: Array) -> str:
    """A position as messages give it."""
    return "({:.3f}, {:.3f}, {:.3f}) m".format(*point)
