"""Random surfaces, and ways to lay them over each other. Pictures are linear RGB, float32."""

from dataclasses import dataclass

import cv2
import numpy as np

from weld_core.geometry import Array
from weld_sim.labels import SIZE_PX
from weld_sim.look import fractal_noise
from weld_sim.materials import Materials

U, V = np.meshgrid(*[np.arange(SIZE_PX, dtype=np.float32) - (SIZE_PX - 1) / 2] * 2)
"""Each pixel's place, from the middle of the picture."""


def over(below: Array, above: Array, cover: Array) -> Array:
    """One picture on another. ``cover`` is clipped to 0..1, so a distance gives a smooth edge."""
    cover = np.clip(cover, 0, 1).astype(np.float32)
    return cv2.blendLinear(below, above, 1 - cover, cover)


def shaded(picture: Array, gain: Array) -> Array:
    """A picture times one gain for each pixel."""
    return picture * cv2.cvtColor(gain.astype(np.float32), cv2.COLOR_GRAY2RGB)


@dataclass(frozen=True)
class Brush:
    """A source of random surfaces, each with a brightness near 1."""

    rng: np.random.Generator
    materials: Materials

    def chance(self, probability: float) -> bool:
        """True with this probability."""
        return bool(self.rng.random() < probability)

    def between(self, low: float, high: float) -> float:
        """A number whose logarithm is uniform."""
        return float(low * (high / low) ** self.rng.random())

    def axes(self) -> tuple[Array, Array]:
        """`U` and `V`, turned by a random angle."""
        turn = complex(np.exp(2j * np.pi * self.rng.random()))
        return turn.real * U + turn.imag * V, turn.real * V - turn.imag * U

    def spread(self, picture: Array, u: Array, v: Array) -> Array:
        """A picture at coordinates that start near its middle. It is mirrored at its borders."""
        row, column = (self.rng.uniform(0.3, 0.7, 2) * picture.shape[:2]).tolist()
        return cv2.remap(picture, u + column, v + row, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)

    def noise(self, u: Array, v: Array) -> Array:
        """Fractal noise with unit variance, at coordinates whose unit is its finest detail."""
        return self.spread(cv2.extractChannel(fractal_noise(), int(self.rng.integers(3))), u, v)

    def clouds(self, cells: int) -> Array:
        """Smooth noise with about this many bumps across the picture."""
        coarse = self.rng.standard_normal((cells, cells), np.float32)
        return cv2.resize(coarse, (SIZE_PX, SIZE_PX), interpolation=cv2.INTER_CUBIC)

    def tint(self, strength: float) -> Array:
        """A colour of brightness 1. Metals vary most between warm and cold."""
        warmth = self.rng.normal(0, strength) * np.array([1, 0, -1])
        return np.exp(warmth + self.rng.normal(0, strength / 3, 3)).astype(np.float32)

    def metal(self, u: Array, v: Array, *, streaks: float = 0.35, grey: float = 0.35) -> Array:
        """Steel that is smooth, stained or rusty.

        ``streaks`` is the chance of a grain along u, and ``grey`` that of having little colour.
        """
        fine, stretch = self.between(0.15, 1.5), self.between(4, 80) if self.chance(streaks) else 1
        relief = self.between(0.04, 0.6) * self.noise(u * (fine / stretch), v * fine)
        gain = np.exp(relief + self.between(0.05, 0.5) * self.clouds(int(self.rng.integers(2, 6))))
        if self.chance(0.3):  # pits, or flakes of scale
            flecks = self.noise(*(axis * self.between(0.2, 1) for axis in self.axes()))
            cover = np.clip(self.between(1, 6) * (flecks - self.rng.uniform(0.3, 2)), 0, 1)
            gain *= 1 + cover * (self.between(0.25, 2.5) - 1)
        photo = self.materials.surface(self.rng) if self.chance(0.7) else None
        if photo is None:
            return cv2.merge([gain * channel for channel in self.tint(0.12)])
        scale = self.between(0.3, 1.8)
        patch = self.spread(photo, u * scale, v * scale)
        if self.chance(grey):
            patch = cv2.transform(patch, 0.15 * np.eye(3) + 0.28 * self.tint(0.08)[:, None])
        patch += 0.1 * cv2.mean(patch)[1] + 1e-3
        return shaded(patch, gain ** self.rng.uniform(0.1, 1) / cv2.mean(patch)[1])

    def welded(self) -> Array:
        """A whole photo of steel, with its bead; without any, painted steel."""
        u, v = self.axes()
        if not self.materials.steel:
            return self.metal(u, v)
        photo = self.materials.steel[self.rng.integers(len(self.materials.steel))]
        scale = self.between(0.35, 1.6)
        return self.spread(photo, u * scale, v * scale)

    def room(self) -> Array:
        """A view into a workshop; without any, a coloured surface."""
        u, v = self.axes()
        if not self.materials.halls or self.chance(0.3):
            return self.metal(u, v) * self.tint(0.7)
        hall = self.materials.halls[self.rng.integers(len(self.materials.halls))]
        scale = self.between(0.25, 1.0)
        view = self.spread(np.roll(hall, self.rng.integers(hall.shape[1]), 1), u * scale, v * scale)
        return np.clip(view / (np.median(view[::8, ::8]) + 1e-4), 0, 8)
