"""The laser's recent profiles, in bounded memory however fast the sensor runs."""

from collections import deque

import numpy as np

from weld_core.cell import LaserSettings
from weld_core.profile import Profile

SPACING_M = 0.0005
_MAX_POINTS = 1400  # about 15 µm apart; finer sampling only resolves speckle
_KEPT = 8000  # four metres of scanning


class ProfileLog:
    """Keeps one profile for each half millimetre of a scan. Any thread may read it."""

    def __init__(self, laser: LaserSettings) -> None:
        self._period = 1000 * SPACING_M / laser.scan_speed_mm_s
        self._profiles: deque[Profile] = deque(maxlen=_KEPT)
        self.latest = -np.inf
        """The stamp of the last profile that was kept."""

    def is_due(self, stamp: float) -> bool:
        """Whether a profile of this time is worth keeping."""
        # The slack lets through every profile of a sensor that runs at just this rate.
        return not 0 <= stamp - self.latest < 0.9 * self._period

    def add(self, profile: Profile) -> Profile:
        """Keep as many of a profile's points as a fit needs, and return those."""
        if profile.stamp < self.latest:  # a clock has jumped, or a bag has begun again
            self._profiles.clear()
        few = slice(None, None, -(-len(profile.x) // _MAX_POINTS) or 1)
        self._profiles.append(Profile(profile.stamp, profile.x[few].copy(), profile.z[few].copy()))
        self.latest = profile.stamp
        return self._profiles[-1]

    def between(self, start: float, stop: float) -> list[Profile]:
        """The profiles between two times."""
        return [profile for profile in self._profiles.copy() if start <= profile.stamp <= stop]
