"""Inverse kinematics for thousands of poses at once.

The HC10's wrist is offset, so it has no closed form, and libraries solve one pose a call. The
search for how to hold the tool needs far more poses than that allows.
"""

import numpy as np

from weld_core.geometry import Array
from weld_core.robot import Robot

_MAX_STEP = 0.5
_ITERATIONS = 14
_PLACING_STEPS = 4


def rotation_error(target: Array, current: Array) -> Array:
    """The rotation vector, in ``base_link``, that turns the pose ``current`` into ``target``."""
    turn = target[..., :3, :3] @ np.swapaxes(current[..., :3, :3], -1, -2)
    sine = (turn[..., [2, 0, 1], [1, 2, 0]] - turn[..., [1, 2, 0], [2, 0, 1]]) / 2
    size = np.linalg.norm(sine, axis=-1, keepdims=True)
    angle = np.arctan2(size, (np.trace(turn, axis1=-2, axis2=-1)[..., None] - 1) / 2)
    return sine * angle / np.maximum(size, 1e-12)


def pose_error(target: Array, current: Array) -> Array:
    """The shift and then the `rotation_error`, (..., 6), in the order of a Jacobian's rows."""
    return np.concatenate([(target - current)[..., :3, 3], rotation_error(target, current)], -1)


def _step(jacobian: Array, error: Array) -> Array:
    """A Newton step, damped in proportion to the error so that a singularity cannot fling it."""
    damping = 0.01 * np.sum(error**2, axis=1)[:, None, None] + 1e-14
    across = jacobian.swapaxes(1, 2)
    normal = across @ jacobian + damping * np.eye(jacobian.shape[-1])
    step = np.linalg.solve(normal, across @ error[..., None])[..., 0]
    return step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _MAX_STEP, 1)


def solve(robot: Robot, base_from_tcp: Array, seeds: Array, tolerance: float) -> Array:
    """Joint positions for poses (n, 4, 4), whatever the limits; NaN where there are none nearby."""
    solved, rows, positions = np.full(seeds.shape, np.nan), np.arange(len(seeds)), seeds
    for _ in range(_ITERATIONS):
        tcp, jacobian = robot.jacobian(positions)
        error = pose_error(base_from_tcp[rows], tcp)
        done = np.abs(error).max(axis=1) < tolerance
        solved[rows[done]] = positions[done]
        if done.all():
            break
        rows, positions = rows[~done], positions[~done] + _step(jacobian[~done], error[~done])
    return solved


def _wrist_angles(robot: Robot, arm: Array, base_from_hand: Array, bend: Array) -> Array:
    """The last three joints that turn the last body as asked: z-y-z angles about their axes."""
    straight = robot.bodies(np.zeros(6))
    roll, pitch, spin = (straight[k + 1][:3, :3] @ robot.joints[k].axis for k in (3, 4, 5))
    basis = np.column_stack([np.cross(pitch, roll), pitch, roll])
    forearm = robot.bodies(arm)[-1][:, :3, :3] @ (straight[3][:3, :3].T @ basis)
    turn = forearm.swapaxes(1, 2) @ base_from_hand[:, :3, :3] @ (straight[6][:3, :3].T @ basis)
    angles = (
        np.arctan2(bend * turn[:, 1, 2], bend * turn[:, 0, 2]),
        bend * np.arccos(np.clip(turn[:, 2, 2], -1, 1)),
        np.arctan2(bend * turn[:, 2, 1], -bend * turn[:, 2, 0]) * np.sign(roll @ spin),
    )
    return np.column_stack(angles)


def solve_afar(robot: Robot, base_from_tcp: Array, like: Array, bend: Array) -> Array:
    """Like `solve`, with no seeds.

    Args:
        robot: Six joints, of which the last three are a wrist.
        base_from_tcp: (n, 4, 4).
        like: Joint positions whose shoulder and elbow are on the wanted side.
        bend: (n,) the wanted sign of joint 5.
    """
    hand = base_from_tcp @ np.linalg.inv(robot.links["tcp"].body_from_link)
    positions, wrist = np.tile(like, (len(hand), 1)), robot.bodies(like)[-1][:3, 3]
    bearing = (hand[:, 0, 3] + 1j * hand[:, 1, 3]) / complex(*wrist[:2])
    positions[:, 0] += np.angle(bearing)
    for _ in range(_PLACING_STEPS):  # in turn, since the wrist's offset moves its centre
        positions[:, 3:] = _wrist_angles(robot, positions[:, :3], hand, bend)
        bodies = robot.bodies(positions)
        center = bodies[-1][:, :3, 3]
        columns = [
            np.cross(body[:, :3, :3] @ joint.axis, center - body[:, :3, 3])
            for body, joint in zip(bodies[1:4], robot.joints, strict=False)
        ]
        positions[:, :3] += _step(np.stack(columns, axis=-1), hand[:, :3, 3] - center)
    positions[:, 3:] = _wrist_angles(robot, positions[:, :3], hand, bend)
    return solve(robot, base_from_tcp, positions, 1e-4)


def wound(positions: Array, middle: Array) -> Array:
    """The same posture, with whole turns taken off to bring each joint nearest to ``middle``."""
    return positions - 2 * np.pi * np.round((positions - middle) / (2 * np.pi))


def agility(robot: Robot, positions: Array) -> Array:
    """The Jacobian's determinant. It is zero at a singularity, and changes sign across one."""
    return np.linalg.det(robot.jacobian(positions)[1])
