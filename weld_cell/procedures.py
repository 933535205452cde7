"""Which weld procedure a seam gets, and whether it suits the joint that the laser found."""

from collections.abc import Sequence

import numpy as np

from weld_core.cell import Cell, Settings
from weld_core.errors import Refusal
from weld_tracking.measuring import Measurement

_GROOVES = ("v_groove", "u_groove")


def choose_procedure(settings: Settings, kind: str) -> str:
    """The name of the first procedure that lists a kind of joint."""
    for name, procedure in settings.procedures.items():
        if kind in procedure.joints:
            return name
    raise Refusal(f"no procedure in the cell file lists the joint {kind}")


def check_joint(cell: Cell, kind: str) -> None:
    """Refuse a kind of joint that the cell's first procedure does not list."""
    if kind not in cell.settings.procedure.joints:
        name = next(iter(cell.settings.procedures))
        raise Refusal(f"the joint is a {kind}, which the procedure {name} does not list")


def _depth(measurement: Measurement) -> float:
    """Of the joint's centre, below the line between the two ends of its profile."""
    profile, center = measurement.profile, measurement.joint.center
    points = np.sort((profile.x + 1j * profile.z)[np.isfinite(profile.z)])
    ends = np.array_split(points, 10)[::9]
    x, z = np.transpose([(np.median(end.real), np.median(end.imag)) for end in ends])
    return float(np.interp(center.real, x, z)) - center.imag


def check_single_pass(cell: Cell, kind: str, measurements: Sequence[Measurement]) -> None:
    """Refuse a groove that is deeper than the cell's first procedure fills in one pass."""
    if kind not in _GROOVES:
        return
    depth_mm = 1000 * np.percentile([*map(_depth, measurements[::4])], 90)
    if not depth_mm <= (most := cell.settings.procedure.max_groove_mm):
        raise Refusal(
            f"the groove is {depth_mm:.1f} mm deep and max_groove_mm is {most:g}, "
            "so it needs several passes"
        )
