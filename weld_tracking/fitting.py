"""Find the joint in one profile."""

import math

import numpy as np

from weld_core.errors import BadInput
from weld_core.geometry import Array
from weld_core.profile import JOINTS, Profile
from weld_tracking.joint import Joint, NoJoint
from weld_tracking.joints.library import read_profile
from weld_tracking.joints.outline import MAX_FACES
from weld_tracking.joints.reading import AUTO, REASONS

MIN_CONFIDENCE = 0.42
_HALVING_DOUBT = 0.2e-3
_WANTED = {"auto": AUTO} | {kind: number for number, kind in enumerate(JOINTS)}
_NO_FACES = np.empty((0, 2), complex)


def _samples(profile: Profile) -> tuple[Array, Array]:
    """Arrays of the one type that the library is compiled for."""
    if profile.x.shape != profile.z.shape or profile.x.ndim != 1:
        raise BadInput(f"a profile has x of shape {profile.x.shape} and z of {profile.z.shape}")
    x, z = np.ascontiguousarray(profile.x, float), np.ascontiguousarray(profile.z, float)
    return (x, z) if x.flags.writeable and z.flags.writeable else (x.copy(), z.copy())


def fit_joint(profile: Profile, kind: str = "auto") -> Joint | NoJoint:
    """The reading of a profile that explains most of it.

    Args:
        profile: Its samples are in the order of the sensor's rays, from either end.
        kind: One of `JOINTS`, or ``auto`` to accept whichever fits best.
    """
    if kind not in _WANTED:
        raise BadInput(f"unknown joint {kind!r}; choose auto or one of {', '.join(JOINTS)}")
    reading, nodes, _ = read_profile(*_samples(profile), _WANTED[kind], _NO_FACES)
    outcome, support, doubt, center, gap, mismatch, left, right, normal = reading
    if outcome in REASONS:
        return NoJoint(REASONS[outcome])
    found = JOINTS[outcome]
    confidence = min(support / nodes, 1.0) / (1 + (doubt / _HALVING_DOUBT) ** 2)
    if not confidence >= MIN_CONFIDENCE:
        return NoJoint(f"the best fit, a {found}, is too doubtful")
    if kind not in ("auto", found):
        return NoJoint(f"this looks like a {found}, not a {kind}")
    mismatch = None if math.isnan(mismatch) else mismatch
    return Joint(found, center, gap, mismatch, confidence, (left, right), normal)


def straight_faces(profile: Profile) -> Array:
    """Both ends (n, 2) of each straight stretch, as x + jz, the best supported first."""
    ends = np.full((MAX_FACES, 2), np.nan, complex)
    read_profile(*_samples(profile), AUTO, ends)
    return ends[np.isfinite(ends[:, 0])]


def warm_up() -> None:
    """Load the library now. The first time after an install, compiling it takes some seconds."""
    fit_joint(Profile(0.0, np.zeros(1), np.zeros(1)))
