"""What one profile says about the joint."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Joint:
    """A joint's cross-section. Points and directions are x + jz, in metres in the laser's frame.

    Attributes:
        kind: One of `weld_core.profile.JOINTS`.
        center: The joint centre.
        gap: The opening at the root; zero where the plates touch or the opening is out of sight.
        mismatch: How much higher the plate at greater x lies; None where the joint has no such.
        confidence: The share of the profile that the fit explains, less any doubt about the centre.
        faces: Unit directions of the two faces, from left to right along the surface.
        normal: The unit vector that halves the angle between the faces, toward the torch.
    """

    kind: str
    center: complex
    gap: float
    mismatch: float | None
    confidence: float
    faces: tuple[complex, complex] = (1, 1)
    normal: complex = 1j


@dataclass(frozen=True)
class NoJoint:
    """Why a profile shows no joint."""

    reason: str
