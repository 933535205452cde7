"""The arm as it really is, which the controller does not know."""

from dataclasses import dataclass, replace

import numpy as np

from weld_core.geometry import Array, pose
from weld_core.robot import Robot

TIP_ERROR_MM = (1.0, 2.0)
BACKLASH_RAD = (5e-5, 1.5e-4)
REPEATABILITY_MM = 0.1
STAMP_JITTER_S = 0.001


@dataclass(frozen=True)
class Arm:
    """True kinematics and the errors that change from move to move.

    Attributes:
        robot: The true links and joint zeros.
        backlash: Each joint's play in radians.
        scatter: Standard deviation of each joint's error, drawn anew for each goal.
        jitter: Standard deviation of the error in joint-state stamps, in seconds.
    """

    robot: Robot
    backlash: Array | float = 0.0
    scatter: float = 0.0
    jitter: float = 0.0


def real_arm(rng: np.random.Generator, nominal: Robot, working_pose: Array) -> Arm:
    """Draw hidden errors, sized by their RMS effect on the tip around ``working_pose``."""
    count = len(nominal.joints)
    probes = working_pose + rng.uniform(-0.5, 0.5, (100, count))
    shifts, tilts = rng.normal(0, 3e-4, (2, count, 3))
    zeros = rng.normal(0, 7e-4, (count, 1)) * [joint.axis for joint in nominal.joints]

    def bent(scale: float) -> Robot:
        joints = [
            replace(joint, origin=joint.origin @ pose(scale * shift, scale * turn))
            for joint, shift, turn in zip(nominal.joints, shifts, tilts + zeros, strict=True)
        ]
        return replace(nominal, joints=tuple(joints))

    def rms_mm(tips: Array) -> float:
        return 1000 * float(np.linalg.norm(tips - nominal.tip(probes)) / np.sqrt(len(probes)))

    per_rad = rms_mm(nominal.tip(probes + rng.normal(0, 1e-4, probes.shape))) / 1e-4
    return Arm(
        bent(rng.uniform(*TIP_ERROR_MM) / rms_mm(bent(1).tip(probes))),
        backlash=rng.uniform(*BACKLASH_RAD, count),
        scatter=REPEATABILITY_MM / per_rad,
        jitter=STAMP_JITTER_S,
    )
