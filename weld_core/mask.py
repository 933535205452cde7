"""What a segmentation says about each pixel."""

from dataclasses import dataclass

import numpy as np

from weld_core.geometry import Array
from weld_core.profile import JOINTS

NOT_JOINTS = ("background", "plate")
"""Class names that are no seam. Every other class is a kind of joint."""

UNKNOWN = "unknown"
"""The kind of a seam whose mask does not tell."""

KINDS = (UNKNOWN, *JOINTS)
"""Messages give a kind as its index in this."""

LABEL_WIDTH_PX = 7
"""How wide a centerline is drawn for training, and so how wide a network draws it."""


def kind_number(kind: str) -> int:
    """A kind's index in `KINDS`. One that only a shop's own model has is unknown there."""
    return KINDS.index(kind if kind in KINDS else UNKNOWN)


@dataclass(frozen=True)
class SeamMask:
    """Seam probability for each pixel of an image.

    Attributes:
        probability: Float in 0..1, (height, width).
        kinds: Names of the joint classes.
        kind_index: The likeliest entry of ``kinds`` at each pixel, or None for a plain mask.
    """

    probability: Array
    kinds: tuple[str, ...] = (UNKNOWN,)
    kind_index: Array | None = None

    @property
    def grey(self) -> Array:
        """The probability as an 8-bit image."""
        return (255 * self.probability + 0.5).astype(np.uint8)

    @property
    def kind_numbers(self) -> Array:
        """Each pixel's kind, as an 8-bit image of indices in `KINDS`."""
        if self.kind_index is None:
            return np.zeros(self.probability.shape, np.uint8)
        return np.array([*map(kind_number, self.kinds)], np.uint8)[self.kind_index]
