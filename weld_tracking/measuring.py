"""Joint centres in ``base_link``, from profiles and the robot's pose at each one's time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from weld_core.cell import Cell
from weld_core.errors import Refusal
from weld_core.geometry import Array, apply
from weld_core.profile import Profile
from weld_core.trajectory import JointSource, positions_at
from weld_tracking.fitting import fit_joint
from weld_tracking.joint import Joint, NoJoint

_BESIDE_A_GAP = 0.003
_UNDER = 0.0015  # a butt's lower plate, leaning, stays above this


@dataclass(frozen=True)
class Sighting:
    """A profile, and where the laser was for it."""

    profile: Profile
    base_from_laser: Array


@dataclass(frozen=True)
class Measurement(Sighting):
    """A sighting that shows a joint, with that joint's centre in ``base_link``."""

    joint: Joint
    center: Array


def measure(profiles: Sequence[Profile], joint_log: JointSource, cell: Cell) -> list[Sighting]:
    """Each profile whose pose is known, as a `Measurement` if it shows a joint.

    Args:
        profiles: Stamped on the cell's clock.
        joint_log: Gives the joint states around those times.
        cell: Its calibration gives the laser's mount, and how late the stamps are.
    """
    return list(measure_at(profiles, laser_poses(profiles, joint_log, cell)))


def laser_poses(profiles: Sequence[Profile], joint_log: JointSource, cell: Cell) -> Array:
    """Each profile's ``base_from_laser``, NaN where that is unknown. See `measure`."""
    if cell.settings.calibration is None:
        raise Refusal("the cell file has no calibration, so the laser's pose is unknown")
    robot, delay = cell.robot, cell.settings.calibration.laser_delay_ms / 1000
    times = np.array([profile.stamp - delay for profile in profiles])
    return robot.base_from("laser", positions_at(joint_log, times))


def measure_at(profiles: Sequence[Profile], poses: Array) -> Iterator[Sighting]:
    """As `measure`, given each profile's ``base_from_laser``; NaN where that is unknown."""
    for profile, base_from_laser in zip(profiles, poses, strict=True):
        if np.isfinite(base_from_laser).all():
            yield _placed(profile, base_from_laser, fit_joint(profile))


def measure_again(sighting: Sighting, like: Measurement) -> Sighting:
    """Look for a neighbour's kind of joint, around the place where that one has it.

    This leaves out the table past a plate's end, and the dropouts that a flush gap looks like.
    """
    profile, base_from_laser = sighting.profile, sighting.base_from_laser
    x, _, z = apply(np.linalg.inv(base_from_laser), like.center)
    reach = like.joint.gap / 2 + _BESIDE_A_GAP if like.joint.kind == "butt" else np.inf
    kept = (profile.z > z - _UNDER) & (np.abs(profile.x - x) < reach)
    joint = fit_joint(Profile(profile.stamp, profile.x[kept], profile.z[kept]), like.joint.kind)
    return _placed(profile, base_from_laser, joint)


def _placed(profile: Profile, base_from_laser: Array, joint: Joint | NoJoint) -> Sighting:
    if isinstance(joint, NoJoint):
        return Sighting(profile, base_from_laser)
    center = apply(base_from_laser, np.array([joint.center.real, 0, joint.center.imag]))
    return Measurement(profile, base_from_laser, joint, center)
