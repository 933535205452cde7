"""The planning back end that needs no ROS: Newton's method and straight joint moves."""

from contextlib import suppress
from itertools import pairwise

import numpy as np

from weld_core.cell import Cell
from weld_core.geometry import Array, describe, rotate
from weld_planning.clearance import Clearance
from weld_planning.planner import Unreachable, refuse_joints

_LIMIT_MARGIN = np.radians(2)
_MAX_STEP = 0.3
_MAX_JUMP = np.radians(40)
_CHECK_STEP = np.radians(0.5)


def _rotation_error(target: Array, current: Array) -> Array:
    """A rotation vector that turns ``current`` toward ``target``; exact when they are close."""
    turn = target[..., :3, :3] @ np.swapaxes(current[..., :3, :3], -1, -2)
    sine = (turn[..., [2, 0, 1], [1, 2, 0]] - turn[..., [1, 2, 0], [2, 0, 1]]) / 2
    size = np.linalg.norm(sine, axis=-1, keepdims=True)
    angle = np.arctan2(size, (np.trace(turn, axis1=-2, axis2=-1)[..., None] - 1) / 2)
    return sine * angle / np.maximum(size, 1e-12)


class EmbeddedPlanner:
    """A `Planner` for one cell."""

    def __init__(self, cell: Cell) -> None:
        self._robot, self._home, self._clearance = cell.robot, cell.home, Clearance(cell)
        self._swing_heights = cell.settings.table.max_m[2] + np.array([0.34, 0.26, 0.18])
        self._axes = np.array([joint.axis for joint in cell.robot.joints])

    def set_obstacles(self, points: Array) -> None:
        """Avoid these points."""
        self._clearance.cloud = points

    def _solve(self, targets: Array, positions: Array, tolerance: float) -> tuple[Array, Array]:
        """Damped Newton steps on all poses at once: the positions, and which have converged."""
        for _ in range(40):
            bodies = np.stack(self._robot.bodies(positions)[1:], axis=1)
            tcp = bodies[:, -1] @ self._robot.links["tcp"].body_from_link
            error = np.hstack([(targets - tcp)[:, :3, 3], _rotation_error(targets, tcp)])
            size = np.abs(error).max(axis=1)
            if size.max() < tolerance:
                break
            axes = rotate(bodies, self._axes)
            levers = tcp[:, None, :3, 3] - bodies[..., :3, 3]
            rows = np.concatenate([np.cross(axes, levers), axes], axis=-1)
            damping = (0.01 * size**2 + 1e-12)[:, None, None] * np.eye(len(self._axes))
            step = np.linalg.solve(rows @ rows.swapaxes(1, 2) + damping, rows @ error[..., None])
            step = step[..., 0]
            positions = positions + step / np.maximum(
                np.abs(step).max(1, keepdims=True) / _MAX_STEP, 1
            )
        return positions, size < tolerance

    def refine(self, base_from_tcp: Array, seeds: Array, tolerance: float = 1e-9) -> Array:
        """Solve poses from seeds that are nearly right."""
        positions, solved = self._solve(base_from_tcp, seeds, tolerance)
        if not solved.all():
            where = describe(base_from_tcp[solved.argmin(), :3, 3])
            raise Unreachable(f"the torch pose at {where} is out of the arm's reach")
        return positions

    def _first(self, target: Array, seed: Array) -> Array:
        """Solve one pose from afar, starting with base and flange turned toward it."""
        seeds = np.tile(seed, (4, 1))
        tip = self._robot.tip(seed)
        seeds[:, 0] += np.arctan2(target[1, 3], target[0, 3]) - np.arctan2(tip[1], tip[0])
        seeds[:, -1] += np.arange(4) * np.pi / 2
        errors = _rotation_error(target, self._robot.base_from("tcp", seeds))
        return self.refine(target[None], seeds[[np.linalg.norm(errors, axis=1).argmin()]], 1e-4)

    def follow(self, base_from_tcp: Array, seed: Array) -> Array:
        """Track a path of poses, each from the one before."""
        path = [self._first(base_from_tcp[0], seed)]
        for target in base_from_tcp[1:]:
            path.append(self.refine(target[None], path[-1], 1e-4))
        positions = np.concatenate(path)
        # Of the whole turns that each joint could add, take the one that centres it in its range.
        lower, upper, _ = self._robot.limits
        off_center = (positions.min(axis=0) + positions.max(axis=0) - lower - upper) / 2
        positions -= 2 * np.pi * np.round(off_center / (2 * np.pi))
        tips, jumps = base_from_tcp[:, :3, 3], np.abs(np.diff(positions, axis=0))
        outside = (positions < lower + _LIMIT_MARGIN) | (positions > upper - _LIMIT_MARGIN)
        refuse_joints(self._robot, outside, "pass its limit", tips)
        refuse_joints(self._robot, jumps > _MAX_JUMP, "swing through a singularity", tips)
        return positions

    def check_clear(self, positions: Array) -> None:
        """Raise if any of the joint positions collides."""
        self._clearance.check(positions)

    def connect(self, start: Array, goal: Array) -> Array:
        """Go straight if that is clear; else rise first, and at worst pass the taught view."""
        with suppress(Unreachable):
            return self._checked(start, goal)
        up, down = self._raised(start), self._raised(goal)
        with suppress(Unreachable):
            return self._checked(start, up, down, goal)
        return self._checked(start, up, self._home, down, goal)

    def _raised(self, positions: Array) -> Array:
        """The same tool pose, high enough for the laser's head to swing round, if in reach."""
        targets = self._robot.base_from("tcp", np.tile(positions, (3, 1)))
        targets[:, 2, 3] = np.maximum(targets[:, 2, 3], self._swing_heights)
        raised, solved = self._solve(targets, np.tile(positions, (3, 1)), 1e-4)
        lower, upper, _ = self._robot.limits
        return next(
            iter(raised[solved & ((lower < raised) & (raised < upper)).all(axis=1)]), positions
        )

    def _checked(self, *waypoints: Array) -> Array:
        for start, goal in pairwise(waypoints):
            count = int(np.abs(goal - start).max() / _CHECK_STEP) + 2
            self.check_clear(np.linspace(start, goal, count))
        return np.array(waypoints)
