"""What the arm must keep clear of: the cell's boxes, and what the camera saw on the table."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from weld_core.cell import Settings
from weld_core.geometry import Array

CLOUD = "something that the camera saw"
_VOXEL = 0.004
_SPECK = 0.0001 * np.eye(3)


def obstacle_points(points: Array, table_top: float) -> Array:
    """One mean point for each 4 mm voxel above the table. Points (..., 3) may be NaN."""
    points = points[points[..., 2] > table_top + _VOXEL]
    keys = (points // _VOXEL).astype(np.int64) @ (1 << 40, 1 << 20, 1)
    _, voxel, counts = np.unique(keys, return_inverse=True, return_counts=True)
    sums = np.column_stack([np.bincount(voxel, column) for column in points.T])
    return (sums / counts[:, None])[counts >= 3]


@dataclass(frozen=True)
class Obstacles:
    """The same scene for either back end, in ``base_link``.

    Attributes:
        boxes: The lowest and highest corner of each, by the name that messages give it.
        cloud: Points (n, 3).
    """

    boxes: dict[str, tuple[Array, Array]]
    cloud: Array

    @classmethod
    def of(cls, settings: Settings) -> "Obstacles":
        """A cell's table and fixtures, before the camera has seen anything."""
        fixtures = {f"fixture {n}": box.corners for n, box in enumerate(settings.fixtures, 1)}
        return cls({"the table": settings.table.corners} | fixtures, np.empty((0, 3)))

    def cloud_mesh(self) -> tuple[Array, Array]:
        """Vertices and triangles, with a speck for each point.

        An octree's cubes would stand out of a fillet's walls further than the nozzle clears them.
        """
        vertices = (self.cloud[:, None] + _SPECK).reshape(-1, 3)
        return vertices, np.arange(len(vertices)).reshape(-1, 3)

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.cloud)

    def distances(self, points: Array, reach: float) -> dict[str, Array]:
        """From points (..., 3) to each obstacle: negative in a box, and exact up to ``reach``."""
        found = {
            name: np.maximum(low - points, points - high).max(axis=-1)
            for name, (low, high) in self.boxes.items()
        }
        return found | {CLOUD: self._tree.query(points, distance_upper_bound=reach)[0]}
