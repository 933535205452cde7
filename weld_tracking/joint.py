"""What one profile says about the joint."""

from dataclasses import dataclass

from weld_tracking.faces import Point


@dataclass(frozen=True)
class Joint:
    """A joint's cross-section, in metres in the laser's frame.

    Attributes:
        kind: One of `weld_core.profile.JOINTS`.
        center: The joint centre, x + jz.
        gap: The opening at the root; zero where the plates touch or the opening is out of sight.
        mismatch: How much higher the plate at greater x lies; None where the joint has no such.
        confidence: The share of the profile's returns that the fit explains, less any doubt.
    """

    kind: str
    center: Point
    gap: float
    mismatch: float | None
    confidence: float


@dataclass(frozen=True)
class NoJoint:
    """Why a profile shows no joint."""

    reason: str
