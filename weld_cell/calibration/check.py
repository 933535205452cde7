"""The check of each shift: does the wire go where the laser says a block's corner is?"""

import numpy as np
from scipy.stats import siegelslopes

from weld_cell.calibration.mounts import Session
from weld_cell.calibration.watching import HOLD_S, Sweep, holds
from weld_core.errors import Refusal
from weld_core.geometry import Array, apply
from weld_core.robot import Robot

_WIDTHS = (0.002, 0.014)
_MIN_SPAN = 0.006
_MIN_PROFILES = 10
_MAX_SCATTER = 2e-4
_MAX_PARTING = 5e-4
_ALIKE = np.radians(30)
_POINTING = 0.008
_SCAN = (
    "run the laser along the diagonal of the block's top, out over its corner, without turning it"
)


def _corner(sweep: Sweep, robot: Robot, delay: float) -> tuple[Array, Array] | None:
    """Where the line on the block's top shrinks to nothing, and the arm's posture in the scan."""
    if len(sweep.stamps) < _MIN_PROFILES or not sweep.states:
        return None
    lines, log = np.array(sweep.lines), sweep.joint_log
    positions = log.at(np.array(sweep.stamps) - delay)
    poses = robot.base_from("laser", positions)
    widths = np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1)
    usable = (widths > _WIDTHS[0]) & (widths < _WIDTHS[1]) & np.isfinite(poses[:, 0, 0])
    # One profile for each width, so that a pause counts for no more than the rest.
    _, first = np.unique(np.round(widths[usable], 4), return_index=True)
    ends, widths = apply(poses[:, None], lines)[usable][first], widths[usable][first]
    if len(widths) < _MIN_PROFILES or np.ptp(widths) < _MIN_SPAN:
        return None
    fits = np.array([siegelslopes(column, widths) for column in ends.reshape(-1, 6).T])
    slopes, corners = fits.T.reshape(2, 2, 3)
    scatter = np.median(np.linalg.norm(ends - corners - widths[:, None, None] * slopes, axis=-1))
    meets = np.linalg.norm(corners[0] - corners[1]) < _MAX_PARTING
    if not (meets and scatter < _MAX_SCATTER):
        return None
    return corners.mean(axis=0), np.median(positions[usable][first], axis=0)


def measure_miss(session: Session, delay: float) -> Array:
    """Where the wire's tip is, less where the calibration has it, in metres in ``tcp``."""
    sweep, robot, corner, miss = Sweep(), session.robot, None, None
    if session.live:
        session.say(
            f"{_SCAN}; then put the wire's tip on that corner, and hold it for {HOLD_S:g} s"
        )
    for hold in holds(sweep.noting(session.events)):
        if corner is None and (corner := _corner(sweep, robot, delay)) is None:
            continue
        offset = apply(np.linalg.inv(robot.base_from("tcp", hold.positions)), corner[0])
        if np.linalg.norm(offset) < _POINTING:
            miss, unlike = offset, np.abs(hold.positions - corner[1])
            if session.live:
                break
    if corner is None and _corner(sweep, robot, delay) is None:
        raise Refusal(f"the laser saw no corner; {_SCAN}")
    if miss is None:
        raise Refusal(f"the wire never rested within {1000 * _POINTING:g} mm of the corner")
    if unlike.max() > _ALIKE:
        raise Refusal(
            f"{robot.joint_names[unlike.argmax()]} stood {np.degrees(unlike.max()):.0f} degrees "
            "apart for scan and touch, so the arm's own error would count; hold the tool alike"
        )
    return miss
