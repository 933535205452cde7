"""What a segmentation says about each pixel."""

from dataclasses import dataclass

from weld_core.geometry import Array

NOT_JOINTS = ("background", "plate")
"""Class names that are no seam. Every other class is a kind of joint."""

UNKNOWN = "unknown"
"""The kind of a seam whose mask does not tell."""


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
