"""Straight lines among points in the plane. Complex numbers turn and intersect with little code."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from weld_core.geometry import Array

MM = 1e-3
_VOTERS = 64

Point = complex


def compiled[Function: Callable[..., object]](function: Function) -> Function:
    """Let compiled code call a function. Called from Python, it stays Python, for a debugger."""
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "arcp", "nsz"}}
    return register_jitable(no_cfunc_wrapper=True, **options)(function)


class Line(NamedTuple):
    """A point on a line, and its unit direction toward growing x."""

    origin: Point
    direction: Point


@compiled
def size(vector: Point) -> float:
    """As ``abs``, without its slow guard against overflow."""
    return math.sqrt(vector.real * vector.real + vector.imag * vector.imag)


@compiled
def normalized(vector: Point) -> Point:
    """The unit vector."""
    return vector * (1 / size(vector))


@compiled
def local(line: Line, point: Point) -> Point:
    """A point as seen from a line: along it, and j times above it."""
    return (point - line.origin) * line.direction.conjugate()


@compiled
def foot(line: Line, point: Point) -> Point:
    """The nearest point on a line."""
    return line.origin + line.direction * local(line, point).real


@compiled
def crossing(a: Line, b: Line) -> Point:
    """Where two lines meet."""
    rate = (a.direction * b.direction.conjugate()).imag
    return a.origin - a.direction * (local(b, a.origin).imag / rate)


@compiled
def best_chord(points: Array, count: int, tolerance: float) -> Line:
    """RANSAC without chance: of evenly spread chords, the one near most of the first points."""
    stride = count // _VOTERS + 1
    voters = count // stride
    # Apart and in single precision, so that many votes are counted at once.
    (x, z), one = np.empty((2, voters), np.float32), np.float32(1)
    for k in range(voters):
        x[k], z[k] = points[k * stride].real, points[k * stride].imag
    best, found, span = np.float32(-1), Line(points[0], 1 + 0j), count
    for _ in range(3):
        span = span // 3 + 1
        for first in range(0, count - span, (span + count // 8) // 3 + 1):
            chord = Line(points[first], normalized(points[first + span] - points[first]))
            rate, score = np.complex64(chord.direction * (1 / tolerance)), np.float32(0)
            offset = np.float32((chord.origin * rate.conjugate()).imag)
            for k in range(voters):
                miss = z[k] * rate.real - x[k] * rate.imag - offset
                score += one - miss * miss if miss * miss < one else one - one
            if score > best:
                best, found = score, chord
    return found


@compiled
def refit(
    line: Line, points: Array, start: int, stop: int, tolerance: float
) -> tuple[Line, int, float]:
    """Total least squares through those of ``points[start:stop]`` that are near a line.

    Returns:
        The new line, how many points it fits, and their RMS distance from it.
    """
    count, total, squares, power = 0, 0j, 0j, 0.0
    for k in range(np.uintp(start), np.uintp(stop)):  # unsigned, so with no test for wrapping
        point = local(line, points[k])
        near = abs(point.imag) < tolerance
        point = point if near else 0j
        count, total, squares = count + near, total + point, squares + point * point
        power += point.real * point.real + point.imag * point.imag
    if count < 3:
        return line, count, tolerance
    mean = total * (1 / count)
    spread = squares - total * mean
    direction = line.direction * normalized(spread + size(spread))  # half of the spread's angle
    scatter = math.sqrt(
        max(power - (total * mean.conjugate()).real - size(spread), 0) / (2 * count)
    )
    direction *= math.copysign(1, direction.real)
    return Line(line.origin + mean * line.direction, direction), count, scatter
