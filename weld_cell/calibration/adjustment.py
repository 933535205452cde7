"""Least squares over poses of an arm that is itself a millimetre or two off.

A fit that trusts the arm's kinematics puts their errors into the mount. So each joint's origin is
an unknown too, held near its drawing by a prior. Those unknowns are then thrown away.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial.transform import Rotation

from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.robot import Robot

_JOINT_PRIOR = np.repeat([5e-4, 1e-3], 3)  # metres and radians
_NO_PRIOR = 1.0
_NUDGE = 1e-6
_ITERATIONS = 4
_MAX_DISCORD = 4.0  # in units of the noise's variance
_MAX_SHARE_DROPPED = 0.25

Misses = Callable[[Array, Array], Array]
"""From the unknowns and ``base_from_tool0`` (n, 4, 4) to metres (n, k); NaN where unobserved."""


def nudged(transform: Array, twist: Array) -> Array:
    """A transform, shifted and then turned by a rotation vector, both in its own frame."""
    step = np.eye(4)
    step[:3, 3], step[:3, :3] = twist[:3], Rotation.from_rotvec(twist[3:]).as_matrix()
    return transform @ step


@dataclass(frozen=True)
class Problem:
    """One calibration.

    Attributes:
        misses: What is to be zero.
        unknowns: How many it takes, all starting at zero. The first are the mount's twist.
        noise: The error of one miss, in metres.
        least_poses: Fewer are refused.
        max_miss: The most RMS that is accepted of poses that were not fitted.
        max_doubt: The most standard deviation for each of the mount's unknowns.
        advice: What to do if the poses do not determine the mount.
    """

    misses: Misses
    unknowns: int
    noise: float
    least_poses: int
    max_miss: float
    max_doubt: tuple[float, ...]
    advice: str


@dataclass(frozen=True)
class Adjustment:
    """A solved `Problem`.

    Attributes:
        values: The unknowns.
        doubts: The standard deviations of the mount's.
        held_out: For each pose that was kept, its RMS miss in a fit to all the others.
        dropped: The indices of the poses that disagreed with the rest.
    """

    values: Array
    doubts: Array
    held_out: Array
    dropped: list[int]


def _flanges(robot: Robot, positions: Array, errors: Array) -> Array:
    twists = errors.reshape(-1, 2, 3).copy()
    axis = robot.joints[-1].axis  # an error along or about it cannot be told from the mount's
    twists[-1] -= np.outer(twists[-1] @ axis, axis)
    pairs = zip(robot.joints, twists.reshape(-1, 6), strict=True)
    joints = tuple(replace(joint, origin=nudged(joint.origin, twist)) for joint, twist in pairs)
    return replace(robot, joints=joints).base_from("tool0", positions)


def _solve(
    robot: Robot, positions: Array, problem: Problem, kept: Array
) -> tuple[Array, Array, Array]:
    """Gauss-Newton. Gives the unknowns, their covariance, and each pose's miss when left out."""
    count = problem.unknowns
    priors = np.append(np.full(count, _NO_PRIOR), np.tile(_JOINT_PRIOR, len(robot.joints)))
    values = np.zeros(len(priors))

    def scaled(at: Array) -> Array:
        return problem.misses(at[:count], _flanges(robot, positions, at[count:])) / problem.noise

    for _ in range(_ITERATIONS):
        misses = scaled(values)
        columns = [scaled(values + _NUDGE * way) - misses for way in np.eye(len(values))]
        observed = np.isfinite(misses).sum(axis=1)
        jacobians, misses = np.nan_to_num(np.stack(columns, -1) / _NUDGE), np.nan_to_num(misses)
        shares = jacobians.swapaxes(1, 2) @ jacobians * kept[:, None, None]
        pulls = np.einsum("nki,nk,n->ni", jacobians, misses, kept)
        normal = shares.sum(axis=0) + np.diag(priors**-2)
        pull = pulls.sum(axis=0) + values / priors**2
        values = values - np.linalg.solve(normal, pull)
    left_out = (
        misses - (jacobians @ np.linalg.solve(normal - shares, (pull - pulls)[..., None]))[..., 0]
    )
    held_out = problem.noise * np.sqrt((left_out**2).sum(axis=1) / observed)
    return values[:count], np.linalg.inv(normal), held_out


def adjust(robot: Robot, positions: Array, problem: Problem) -> Adjustment:
    """Solve for joint positions (n, joints), leaving out a few that disagree with the rest.

    Raises:
        Refusal: The poses do not determine the mount, or no mount explains them.
    """
    if len(positions) < problem.least_poses:
        raise Refusal(
            f"{len(positions)} usable poses are too few; hold at least {problem.least_poses}"
        )
    kept = np.ones(len(positions))
    while True:
        values, covariance, held_out = _solve(robot, positions, problem, kept)
        doubts = np.sqrt(np.diag(covariance))[: len(problem.max_doubt)]
        worst = int((doubts / problem.max_doubt).argmax())
        if not doubts[worst] <= problem.max_doubt[worst]:
            size = (
                f"{1000 * doubts[worst]:.2f} mm along"
                if worst < 3
                else f"{np.degrees(doubts[worst]):.2f} degrees about"
            )
            raise Refusal(
                f"these poses leave the answer uncertain by {size} {'xyz'[worst % 3]}; "
                f"{problem.advice}"
            )
        used = held_out[kept > 0]
        spare = len(used) - 1 >= max((1 - _MAX_SHARE_DROPPED) * len(kept), problem.least_poses)
        if not (spare and used.max() > max(3 * np.median(used), 2 * problem.max_miss)):
            break
        kept[(held_out * kept).argmax()] = 0
    if not (miss := np.sqrt(np.mean(used**2))) <= problem.max_miss:
        raise Refusal(
            f"poses that were not fitted miss by {1000 * miss:.2f} mm RMS, and the limit is "
            f"{1000 * problem.max_miss:g}; check that neither the target nor the tool has moved"
        )
    return Adjustment(values, doubts, used, np.flatnonzero(kept == 0).tolist())


def adjust_together(robot: Robot, parts: Sequence[tuple[Array, Problem]]) -> list[Array] | None:
    """The unknowns of problems that share the arm's; None if one arm cannot explain them all."""
    rows = np.cumsum([0, *(len(positions) for positions, _ in parts)])
    unknowns = np.cumsum([0, *(problem.unknowns for _, problem in parts)])

    def misses(values: Array, flanges: Array) -> Array:
        """In units of each problem's noise, and in columns of its own."""
        return block_diag(
            *(
                problem.misses(
                    values[unknowns[k] : unknowns[k + 1]], flanges[rows[k] : rows[k + 1]]
                )
                / problem.noise
                for k, (_, problem) in enumerate(parts)
            )
        )

    whole = replace(parts[0][1], misses=misses, unknowns=unknowns[-1], noise=1.0)
    positions = np.concatenate([each for each, _ in parts])
    values, _, held_out = _solve(robot, positions, whole, np.ones(len(positions)))
    return np.split(values, unknowns[1:-1]) if np.mean(held_out**2) < _MAX_DISCORD else None
