"""A Gocator 2618: a fan of rays, a camera beside it, and a clock of its own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weld_core.cell import LaserSettings
from weld_core.geometry import Array, apply, dot, rotate, unit
from weld_core.profile import Profile
from weld_sim.scene import Scene

POINTS = 4192
SPACING_M = 0.0005
LEAST_LATENCY_S = 0.002
_FAN_HEIGHT_M = 0.086  # widens the window from 20 to 23 mm over its depth
_RECEIVER = np.array([0, 0.055, 0.07])
_COARSE = 8  # shadows and reflections are traced for every eighth ray


def _bursts(rng: np.random.Generator, mean_count: float, mean_width: float) -> list[slice]:
    starts = rng.integers(POINTS, size=rng.poisson(mean_count))
    return [slice(start, start + 1 + int(rng.exponential(mean_width))) for start in starts]


@dataclass(frozen=True)
class Gocator:
    """One sensor, looking at steel of one shininess.

    Attributes:
        window: The size of the measuring window.
        noise: Standard deviation of the speckle, in metres.
        shine: From 0 to 1; more gives more dropouts and second reflections.
        clock_offset: The sensor's time, in seconds, when the cell's is zero.
        clock_rate: Sensor seconds for each of the cell's.
    """

    window: LaserSettings
    noise: float
    shine: float
    clock_offset: float
    clock_rate: float

    @classmethod
    def draw(cls, rng: np.random.Generator, window: LaserSettings) -> "Gocator":
        """A seeded sensor."""
        noise, shine, offset, drift = rng.uniform((4e-6, 0.2, 0, -5e-5), (15e-6, 1, 1e5, 5e-5))
        return cls(window, noise, shine, offset, 1 + drift)

    def stamp(self, times: Array) -> Array:
        """The sensor's own times for those of the cell."""
        return self.clock_offset + self.clock_rate * times

    @cached_property
    def _fan(self) -> tuple[Array, Array]:
        """The rays in the laser's frame, each of which drops by one, and their lengths."""
        spread = self.window.width_mm / 2000 / (_FAN_HEIGHT_M - self.window.depth_mm / 2000)
        slopes = np.linspace(-spread, spread, POINTS)
        return np.column_stack([slopes, 0 * slopes, -np.ones(POINTS)]), np.hypot(slopes, 1)

    def measure(
        self, rng: np.random.Generator, stamp: float, scene: Scene, base_from_laser: Array
    ) -> Profile:
        """One raw profile."""
        (fan, lengths), half_depth = self._fan, self.window.depth_mm / 2000
        slopes, rays = fan[:, 0], rotate(base_from_laser, fan)
        hits = scene.cast(apply(base_from_laser, np.array([0, 0, _FAN_HEIGHT_M])), rays)

        some = slice(_COARSE // 2, None, _COARSE)
        normals, beam = hits.normals[some], unit(rays[some])
        start = hits.points[some] + 5e-6 * normals
        lit = scene.cast(start, apply(base_from_laser, _RECEIVER) - start).distance > 1
        facing = -dot(rays, hits.normals) / lengths
        seen = np.repeat(lit, _COARSE) & (facing > rng.uniform(0.1, 0.25))

        speckle = np.repeat(rng.normal(size=POINTS // 4), 4) + rng.normal(size=POINTS)
        drop = hits.distance + self.noise * speckle / np.sqrt(2)
        glints, traced = _bursts(rng, 12 * self.shine, 60), np.zeros(len(beam), bool)
        for burst in glints:
            traced[burst.start // _COARSE : burst.stop // _COARSE + 1] = True
        onward, bounce = beam - 2 * dot(beam, normals)[:, None] * normals, np.zeros(len(beam), "f4")
        bounce[traced] = scene.cast(start[traced], onward[traced]).distance
        bounce = np.repeat(bounce, _COARSE)
        for burst in glints:  # the line's image in the facing wall wins
            mirrored = np.where(bounce[burst] < 0.02, bounce[burst], 0)
            drop[burst] += rng.uniform(-0.6, 1.2) * mirrored
        for burst in _bursts(rng, 0.5, 25):  # dust and spatter
            drop[burst] -= rng.exponential(0.0005)
        for burst in _bursts(rng, 6 * self.shine, 12):
            seen[burst] = False
        z = _FAN_HEIGHT_M - drop
        seen &= (np.abs(z) <= half_depth) & (rng.random(POINTS) > 0.02 * self.shine)
        x, z = np.where(seen, [slopes * drop, z], np.nan).astype(np.float32)
        return Profile(stamp, x, z)
