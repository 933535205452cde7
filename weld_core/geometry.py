"""Rigid transforms as 4x4 arrays, named ``target_from_source``. All functions broadcast."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[Any]


def unit(vectors: ArrayLike) -> Array:
    """Scale vectors along the last axis to length one."""
    vectors = np.asarray(vectors)
    result: Array = vectors / np.sqrt(dot(vectors, vectors))[..., None]
    return result


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis."""
    result: Array = np.einsum("...i,...i->...", a, b)
    return result


def reject(vectors: Array, axis: Array) -> Array:
    """The part of each vector that is square to the unit vector ``axis``."""
    result: Array = vectors - dot(vectors, axis)[..., None] * axis
    return result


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
    result: Array = (
        vectors @ rotation.T if rotation.ndim == 2 else dot(rotation, vectors[..., None, :])
    )
    return result


def describe(point: Array) -> str:
    """A position as messages give it."""
    return "({:.3f}, {:.3f}, {:.3f}) m".format(*point)
