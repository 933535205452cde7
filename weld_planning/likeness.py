"""How alike the arm stands when it scans a place and when it welds it.

An arm is off by a millimetre or two, through small errors in each link. Those cancel between scan
and weld as far as each link is turned the same way in both.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from weld_core.geometry import Array
from weld_core.robot import Robot

_SAME_PLACE = 0.005


@dataclass(frozen=True)
class Postures:
    """Joint positions (n, joints), and the points (n, 3) of a seam at which the arm has them."""

    robot: Robot
    points: Array
    positions: Array

    def _attitudes(self, positions: Array) -> Array:
        """Rows whose distance is the RMS angle between like links, while that is small."""
        turns = np.stack(self.robot.bodies(positions)[1:], axis=-3)[..., :3, :3]
        return turns.reshape(*positions.shape[:-1], -1) / np.sqrt(2 * positions.shape[-1])

    def unlikeness(self, points: Array, positions: Array) -> Array:
        """For positions (m, k, joints) at points (m, 3): radians (m, k) from the postures there."""
        own, apart = self._attitudes(self.positions), cdist(points, self.points)
        near = apart < apart.min(axis=1, keepdims=True) + _SAME_PLACE
        pairs = zip(self._attitudes(positions), near, strict=True)
        return np.array([cdist(others, own[there]).min(axis=1) for others, there in pairs])
