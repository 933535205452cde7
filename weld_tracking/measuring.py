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
from weld_tracking.joint import Joint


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
    if cell.settings.calibration is None:
        raise Refusal("the cell file has no calibration, so the laser's pose is unknown")
    robot, delay = cell.robot, cell.settings.calibration.laser_delay_ms / 1000
    times = np.array([profile.stamp - delay for profile in profiles])
    return list(measure_at(profiles, robot.base_from("laser", positions_at(joint_log, times))))


def measure_at(profiles: Sequence[Profile], poses: Array) -> Iterator[Sighting]:
    """As `measure`, given each profile's ``base_from_laser``; NaN where that is unknown."""
    for profile, base_from_laser in zip(profiles, poses, strict=True):
        if not np.isfinite(base_from_laser).all():
            continue
        if isinstance(joint := fit_joint(profile), Joint):
            center = apply(base_from_laser, np.array([joint.center.real, 0, joint.center.imag]))
            yield Measurement(profile, base_from_laser, joint, center)
        else:
            yield Sighting(profile, base_from_laser)
