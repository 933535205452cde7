"""Laser profiles."""

from dataclasses import dataclass

from weld_core.geometry import Array

JOINTS = ("butt", "v_groove", "u_groove", "fillet", "lap", "corner")
"""The cross-sections that a profile can show."""

FILLET_JOINTS = ("fillet", "lap")
"""Those that get a fillet weld. The others get a butt weld."""


@dataclass(frozen=True)
class Profile:
    """One line of range samples in the laser's frame.

    Attributes:
        stamp: Time of the exposure in seconds, or NaN where the source has none.
        x: Metres along the laser line.
        z: Metres toward the sensor; NaN where there was no return.
    """

    stamp: float
    x: Array
    z: Array
