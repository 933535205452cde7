"""How the tool is held against a seam, to weld it or to scan it.

A hold is three angles (..., 3) in radians:

- roll, about the wire. At zero the laser leads, with its line square to the seam.
- lean, about the seam, from the work angle toward the left of travel.
- push, the travel angle. When it is positive, the wire points ahead.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from weld_core.cell import Procedure
from weld_core.curves import tangents
from weld_core.geometry import Array, pose_from_axes, unit
from weld_core.seam import Seam
from weld_planning.kinematics import rotation_error

ROLL_STEP = np.radians(15)

_ROLLS = ROLL_STEP * np.arange(24)
_SHARES_OF_LEAN = (0, 0.5, -0.5, 1, -1)
_SHARES_OF_PUSH = (0, -0.5, -1, 1)


def at_work_angle(seam: Seam, procedure: Procedure) -> Seam:
    """The seam with its normals along the wire.

    A normal halves the angle between the joint's faces. Where one plate stands on another, the
    procedure may ask for another angle to the lower one.
    """
    if seam.kind not in ("fillet", "lap"):
        return seam
    left = unit(np.cross(seam.normals, tangents(seam.points)))
    level = np.clip(np.sqrt(2) * left[:, 2:], -1, 1)  # zero if neither plate is the lower one
    lean = level * np.radians(procedure.work_angle_deg - 45)
    return replace(seam, normals=np.cos(lean) * seam.normals + np.sin(lean) * left)


def _frame(holds: Array, quarter_turns: int, flip: int) -> Array:
    roll, lean, push = np.moveaxis(holds, -1, 0)
    up = np.stack([-np.sin(push), np.cos(push) * np.sin(lean), np.cos(push) * np.cos(lean)], -1)
    roll = roll + quarter_turns * np.pi / 2
    return pose_from_axes(0 * up, flip * up, np.stack([np.cos(roll), np.sin(roll), 0 * roll], -1))


def seam_from_torch(holds: Array) -> Array:
    """The pose of ``tcp`` in a course's frame, with the wire's tip on the seam."""
    return _frame(holds, 0, -1)


def seam_from_laser(holds: Array) -> Array:
    """The pose of ``laser`` in a course's frame, with the middle of its window on the seam."""
    return _frame(holds, -1, 1)


@dataclass(frozen=True)
class Choices:
    """Holds (n, 3), each with the cost of using it, as an angle in radians."""

    holds: Array
    costs: Array

    def on_side(self, side: int) -> "Choices":
        """Those with the laser ahead for 1, behind for -1, and all for 0."""
        kept = side * np.cos(self.holds[:, 0]) >= 0
        return Choices(self.holds[kept], self.costs[kept])


def _tolerated(tolerance_deg: float, shares: tuple[float, ...]) -> dict[float, float]:
    """Departures from an angle, each with the square of its share of the tolerance."""
    return {np.radians(tolerance_deg) * s: s**2 for s in (shares if tolerance_deg else (0,))}


def _scan_rolls(*, cornered: bool) -> Array:
    """Within a step of square, or two on a seam with corners, so that the tool turns less there."""
    steps = [0, 1, -1, 2, -2] if cornered else [0, 1, -1]
    return _ROLLS[[*steps, *(12 - step for step in steps)]]


def scan_choices(procedure: Procedure, *, cornered: bool) -> Choices:
    """The laser leading or trailing, nearly square, at any lean that the weld may have.

    It may lean a little further, since its head is lower over a clamp when it scans.
    """
    leans = _tolerated(procedure.work_tolerance_deg, (*_SHARES_OF_LEAN, 1.5, -1.5))
    holds = np.array([*product(_scan_rolls(cornered=cornered), leans, [0.0])])
    costs = [0.2 * abs(np.sin(roll)) + 0.2 * leans[lean] for roll, lean, _ in holds]
    return Choices(holds, np.array(costs))


def extreme_choices(procedure: Procedure, *, either_way: bool) -> Choices:
    """A few holds that span what a weld may have, to find how far along a seam one can get."""
    leans = _tolerated(procedure.work_tolerance_deg, (0, 1, -1))
    pushes = np.radians(procedure.travel_angle_deg) + np.array(
        [*_tolerated(procedure.travel_tolerance_deg, (0, -0.5, -1))]
    )
    pushes = np.union1d(pushes, -pushes) if either_way else pushes
    holds = np.array([*product(_scan_rolls(cornered=False), leans, pushes)])
    return Choices(holds, np.zeros(len(holds)))


def weld_choices(
    procedure: Procedure, laser_from_tcp: Array, breadth: int, *, cornered: bool
) -> Choices:
    """Holds for a weld. Each costs its departure from the procedure and from the nearest scan.

    Args:
        procedure: The angles and their tolerances.
        laser_from_tcp: The laser's mount.
        breadth: At 0, any roll at the procedure's angles. At 1, also any angles within tolerance
            at the rolls that a scan can have. At 2, everything.
        cornered: Whether the seam has corners.
    """
    scans = scan_choices(procedure, cornered=cornered)
    leans = _tolerated(procedure.work_tolerance_deg, _SHARES_OF_LEAN)
    pushes = _tolerated(procedure.travel_tolerance_deg, _SHARES_OF_PUSH)
    holds = np.array(
        [
            (roll, lean, push)
            for roll, lean, push in product(_ROLLS, leans, pushes)
            if lean == push == 0 or breadth >= (1 if roll in scans.holds[:, 0] else 2)
        ]
    )
    departures = np.array([0.2 * pushes[push] for push in holds[:, 2]])
    holds[:, 2] += np.radians(procedure.travel_angle_deg)
    scanning = seam_from_laser(scans.holds) @ laser_from_tcp
    apart = np.linalg.norm(rotation_error(seam_from_torch(holds)[:, None], scanning), axis=-1)
    same_lean = holds[:, None, 1] == scans.holds[:, 1]
    return Choices(holds, departures + np.where(same_lean, apart + scans.costs, np.inf).min(axis=1))
