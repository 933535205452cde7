"""Collisions by FCL, as in MoveIt. Bounding boxes, tried on all poses at once, go first."""

from collections.abc import Iterator
from functools import cache

import fcl
import numpy as np
from scipy.spatial.transform import Rotation

from weld_core.geometry import Array
from weld_core.robot import Robot, Shape
from weld_planning.obstacles import CLOUD, Obstacles
from weld_planning.planner import Berth


def shape_object(shape: Shape, padding: float) -> fcl.CollisionObject:
    """A shape, grown on every side."""
    x, y, z = shape.half_size + padding
    if shape.kind == "box":
        return fcl.CollisionObject(fcl.Box(2 * x, 2 * y, 2 * z))
    return fcl.CollisionObject(fcl.Sphere(x) if shape.kind == "sphere" else fcl.Cylinder(x, 2 * z))


def mesh_object(vertices: Array, triangles: Array) -> fcl.CollisionObject:
    """Triangles (n, 3), as indices of their vertices."""
    model = fcl.BVHModel()
    model.beginModel(len(triangles), len(vertices))
    model.addSubModel(vertices, triangles)
    model.endModel()
    return fcl.CollisionObject(model)


def _places(poses: Array) -> Iterator[tuple[list[float], Array]]:
    """Poses (n, 4, 4) as FCL takes them fastest: a quaternion, scalar first, and a point."""
    turns = Rotation.from_matrix(poses[:, :3, :3]).as_quat(scalar_first=True)
    return zip(turns.tolist(), poses[:, :3, 3].copy(), strict=True)


def _put(solid: fcl.CollisionObject, turn: list[float], point: Array) -> fcl.CollisionObject:
    solid.setQuatRotation(turn)
    solid.setTranslation(point)
    return solid


class Clearance:
    """A robot among obstacles. As in MoveIt, its shapes are padded against those alone."""

    def __init__(self, robot: Robot, obstacles: Obstacles) -> None:
        self._robot, shapes = robot, robot.shapes
        links = [robot.links[shape.link] for shape in shapes]
        self._body = [link.body for link in links]
        self._body_from_shape = np.array([link.body_from_link for link in links]) @ [
            shape.link_from_shape for shape in shapes
        ]
        self._half_sizes = np.array([shape.half_size for shape in shapes])
        self._round = np.array([shape.kind == "sphere" for shape in shapes])
        self._solid = cache(lambda index, padding: shape_object(shapes[index], padding))

        self._fixed = {
            name: fcl.CollisionObject(fcl.Box(*(high - low)), fcl.Transform((low + high) / 2))
            for name, (low, high) in obstacles.boxes.items()
        }
        extents = [*obstacles.boxes.values()]
        if len(cloud := obstacles.cloud):
            self._fixed[CLOUD] = mesh_object(*obstacles.cloud_mesh())
            extents.append((cloud.min(axis=0), cloud.max(axis=0)))
        low, high = np.swapaxes(extents, 0, 1)
        self._middles, self._reaches = (low + high) / 2, (high - low) / 2

        # Shapes are numbered first, and obstacles after them.
        self._names = [shape.link for shape in shapes] + [*self._fixed]
        outer = [
            (i, j)
            for i in reversed(range(len(shapes)))
            for j in range(len(shapes), len(self._names))
            if self._body[i] > 0
        ]
        inner = [
            (i, j)
            for i, j in np.ndindex(len(shapes), len(shapes))
            if (self._names[i], self._names[j]) in robot.checked_pairs
        ]
        self._pairs = np.array(outer + inner)

    def _suspects(self, poses: Array, berth: Berth) -> Array:
        """Which pairs' upright bounding boxes overlap: (n, pairs)."""
        slack = max(berth.nozzle, berth.rest) * np.sqrt(3) + np.abs(berth.cloud_shift).max() + 1e-3
        turned = np.einsum("nsij,sj->nsi", np.abs(poses[..., :3, :3]), self._half_sizes)
        own = poses[..., :3, 3], np.where(self._round[:, None], self._half_sizes, turned)
        middles, reaches = (
            np.concatenate([moving, np.broadcast_to(fixed, (len(poses), *fixed.shape))], axis=1).T
            for moving, fixed in zip(own, (self._middles, self._reaches + slack), strict=True)
        )
        a, b = self._pairs.T
        overlap = np.abs(middles[:, a] - middles[:, b]) < reaches[:, a] + reaches[:, b]
        return np.asarray(overlap.all(axis=0)).T

    def contacts(self, positions: Array, berth: Berth) -> dict[int, tuple[str, str]]:
        """For each row of the joint positions that collides, one pair of things that touch."""
        poses = np.stack(self._robot.bodies(positions), 1)[:, self._body] @ self._body_from_shape
        fixed, count = [*self._fixed.values()], len(self._body)
        if CLOUD in self._fixed:
            self._fixed[CLOUD].setTranslation(np.array(berth.cloud_shift))

        rows, pairs = np.nonzero(self._suspects(poses, berth))
        first, second = self._pairs[pairs].T
        inner = second < count
        places = _places(poses[rows, first])
        other_places = _places(poses[rows[inner], second[inner]])
        paddings = [berth.padding(name) for name in self._names[:count]]
        found: dict[int, tuple[str, str]] = {}
        request = fcl.CollisionRequest()
        for row, i, j, place in zip(
            rows.tolist(), first.tolist(), second.tolist(), places, strict=True
        ):
            other = (
                _put(self._solid(j, 0.0), *next(other_places)) if j < count else fixed[j - count]
            )
            if row not in found:
                solid = _put(self._solid(i, 0.0 if j < count else paddings[i]), *place)
                if fcl.collide(solid, other, request, fcl.CollisionResult()):
                    found[row] = self._names[i], self._names[j]
        return found
