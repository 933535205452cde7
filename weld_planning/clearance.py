"""Collisions between the robot's shapes, the cell's boxes, and points that the camera saw."""

from itertools import product

import numpy as np

from weld_core.cell import Cell
from weld_core.geometry import Array, apply, describe
from weld_core.robot import Shape
from weld_planning.planner import Unreachable

_BOX_MARGIN = 0.002
_WIRE_SLACK = 0.003  # a root on the table seems to lie in it by the arm's own error
_CLOUD_MARGIN = 0.001
_SURFACE_STEP = 0.025
_CHUNK = 16


def _surface(shape: Shape) -> Array:
    """Points all over a shape, in its own frame."""
    counts = np.maximum(np.ceil(shape.half_size / _SURFACE_STEP).astype(int), 1) * 2 + 1
    grid = np.array(list(product(*(np.linspace(-1, 1, count) for count in counts))))
    grid = grid[np.abs(grid).max(axis=1) == 1]
    if shape.kind != "box":
        grid[:, :2] /= np.maximum(np.linalg.norm(grid[:, :2], axis=1, keepdims=True), 1)
    return grid * shape.half_size


def _inside(shape: Shape, base_from_shape: Array, points: Array, margin: float) -> Array:
    """Which of the points (m, 3) or (n, m, 3) lie in the shape at each of its poses (n, 4, 4)."""
    local = np.abs((points - base_from_shape[:, None, :3, 3]) @ base_from_shape[:, :3, :3])
    if shape.kind != "box":
        local[..., 0] = np.hypot(local[..., 0], local[..., 1])
    return np.asarray((local < shape.half_size + margin).all(axis=-1))


def _bounds(shape: Shape, base_from_shape: Array, margin: float) -> tuple[Array, Array]:
    """The corners of the upright box around a shape at each of its poses."""
    reach = np.abs(base_from_shape[:, :3, :3]) @ (shape.half_size + margin)
    return base_from_shape[:, :3, 3] - reach, base_from_shape[:, :3, 3] + reach


def _overlap(a: tuple[Array, Array], b: tuple[Array, Array]) -> Array:
    return np.asarray(((a[0] < b[1]) & (b[0] < a[1])).all(axis=-1))


class Clearance:
    """The collision model of a cell."""

    def __init__(self, cell: Cell) -> None:
        self._robot, settings = cell.robot, cell.settings
        self._surfaces = [_surface(shape) for shape in cell.robot.shapes]
        self._boxes = {"the table": settings.table.corners} | {
            f"fixture {number}": box.corners for number, box in enumerate(settings.fixtures, 1)
        }
        self.cloud = np.empty((0, 3))

    def check(self, positions: Array) -> None:
        """Raise `Unreachable` if any of the joint positions (n, joints) collides."""
        shapes, links = self._robot.shapes, self._robot.links
        bodies = self._robot.bodies(positions)
        body = [links[shape.link].body for shape in shapes]
        poses = [
            bodies[number] @ (links[shape.link].body_from_link @ shape.link_from_shape)
            for number, shape in zip(body, shapes, strict=True)
        ]
        bounds = [_bounds(s, p, _BOX_MARGIN) for s, p in zip(shapes, poses, strict=True)]

        tips = self._robot.tip(positions)
        for name, (low, high) in self._boxes.items():
            for tip in tips[_overlap((tips, tips), (low + _WIRE_SLACK, high - _WIRE_SLACK))][:1]:
                raise Unreachable(f"the wire is inside {name} at {describe(tip)}")

        def forbid(touching: Array, rows: Array, shape: Shape, obstacle: str) -> None:
            if touching.any():
                tip = tips[rows[touching.any(axis=1).argmax()]]
                name = "nozzle" if shape.link == "tcp" else shape.link
                raise Unreachable(f"the {name} hits {obstacle} with the tip at {describe(tip)}")

        def surface(index: int, rows: Array) -> Array:
            return apply(poses[index][rows, None], self._surfaces[index])

        for i, shape in enumerate(shapes):
            if body[i] == 0:
                continue
            for name, (low, high) in self._boxes.items():
                rows = np.flatnonzero(_overlap(bounds[i], (low, high)))
                points = surface(i, rows)
                forbid(_overlap((points, points), (low - _BOX_MARGIN, high)), rows, shape, name)
            # The bounding boxes of bodies two joints apart overlap by design; the tool's do not.
            least_apart = 3 if shape.link.startswith("link_") else 2
            for j in (j for j in range(len(shapes)) if body[i] - body[j] >= least_apart):
                rows = np.flatnonzero(_overlap(bounds[i], bounds[j]))
                touching = _inside(shapes[j], poses[j][rows], surface(i, rows), 0)
                forbid(touching, rows, shape, shapes[j].link)
            low_enough = np.flatnonzero(bounds[i][0][:, 2] < self.cloud[:, 2].max(initial=-np.inf))
            for start in range(0, len(low_enough), _CHUNK):
                rows = low_enough[start : start + _CHUNK]
                region = bounds[i][0][rows].min(axis=0), bounds[i][1][rows].max(axis=0)
                near = self.cloud[_overlap((self.cloud, self.cloud), region)]
                touching = _inside(shape, poses[i][rows], near, _CLOUD_MARGIN)
                forbid(touching, rows, shape, "something that the camera saw")
