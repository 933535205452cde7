"""How late the laser's stamps are, from bobbing it up and down over a plate."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from weld_cell.calibration.mounts import Session
from weld_cell.calibration.watching import Sweep
from weld_core.curves import interpolate, runs
from weld_core.errors import Refusal
from weld_core.geometry import Array, unit

_STROKES = 12
_MIN_STROKES = 6
_MIN_STROKE = 0.003
_MIN_PROFILES = 8
_MOVING = 0.001  # m/s
_DELAYS = np.arange(-0.05, 0.2501, 0.005)
_MAX_DOUBT_S = 0.002
_MAX_MISS = 2e-4
_ADVICE = "move the upright laser briskly up and down over the block, by most of its range"


@dataclass(frozen=True)
class Delay:
    """The delay and its standard error in seconds, and each stroke's RMS miss when left out."""

    seconds: float
    doubt: float
    held_out: Array


def _strokes(stamps: Array, ranges: Array) -> list[slice]:
    """The stretches in which the range changes one way."""
    if len(stamps) < _MIN_PROFILES:
        return []
    speed = np.gradient(np.convolve(np.pad(ranges, 2, "edge"), np.ones(5) / 5, "valid"), stamps)
    spans = (slice(*run) for way in (1, -1) for run in runs(way * speed > _MOVING))
    return [
        each
        for each in spans
        if each.stop - each.start >= _MIN_PROFILES and np.ptp(ranges[each]) > _MIN_STROKE
    ]


def _ranges(sweep: Sweep) -> tuple[Array, Array]:
    """The stamps, and how far below the window's middle the plate was at each."""
    start, end = np.reshape(sweep.lines, (-1, 2, 3)).swapaxes(0, 1)
    slope = (end - start)[:, 2] / (end - start)[:, 0]
    return np.array(sweep.stamps), slope * start[:, 0] - start[:, 2]


def measure_delay(session: Session) -> Delay:
    """The shift in time that makes the range follow the arm.

    Each stroke has an offset of its own, or backlash would pass for delay.
    """
    sweep, counted = Sweep(), 0
    if session.live:
        session.say(f"{_ADVICE}, {_STROKES // 2} times")
    for _ in sweep.noting(session.events):
        if session.live and len(sweep.stamps) >= counted + 50:
            counted = len(sweep.stamps)
            if len(_strokes(*_ranges(sweep))) > _STROKES:
                break
    stamps, ranges = _ranges(sweep)
    strokes = _strokes(stamps, ranges) if len(sweep.states) > 1 else []
    if len(strokes) < _MIN_STROKES:
        raise Refusal(
            f"{len(strokes)} strokes are too few, and {_MIN_STROKES} the least; {_ADVICE}"
        )
    log = sweep.joint_log
    poses = session.robot.base_from("laser", log.positions)
    heights = poses[:, :3, 3] @ unit(poses[:, :3, 2].mean(axis=0))

    def misses(delay: float, chosen: list[slice]) -> Array:
        """For each stroke, the RMS that is left by the best straight line."""
        left = []
        for stroke in chosen:
            height = interpolate(stamps[stroke] - delay, log.stamps, heights[:, None])
            design = np.column_stack([height, np.ones(len(height))])
            fitted = design @ np.linalg.lstsq(design, ranges[stroke], rcond=None)[0]
            left.append(np.std(ranges[stroke] - fitted))
        return np.array(left)

    def best(chosen: list[slice], near: float) -> float:
        bounds = near - 0.01, near + 0.01
        return minimize_scalar(lambda delay: np.sum(misses(delay, chosen) ** 2), bounds=bounds).x

    rough = min(_DELAYS, key=lambda delay: np.sum(misses(delay, strokes) ** 2))
    others = [best([each for each in strokes if each != stroke], rough) for stroke in strokes]
    held_out = np.concatenate(
        [misses(delay, [stroke]) for delay, stroke in zip(others, strokes, strict=True)]
    )
    result = Delay(
        float(best(strokes, rough)), float(np.std(others) * np.sqrt(len(others) - 1)), held_out
    )
    if not np.sqrt(np.mean(held_out**2)) < _MAX_MISS or rough in _DELAYS[[0, -1]]:
        raise Refusal(
            f"no delay from {1000 * _DELAYS[0]:.0f} to {1000 * _DELAYS[-1]:.0f} ms makes the range "
            "follow the arm; check that the robot's clock is synchronised, and the plate flat"
        )
    if not result.doubt < _MAX_DOUBT_S:
        raise Refusal(f"the delay is uncertain by {1000 * result.doubt:.1f} ms; {_ADVICE}")
    return result
