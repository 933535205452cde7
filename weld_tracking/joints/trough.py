"""The shape of a U groove, and its robust fit.

Each half is a flat land, an arc and a straight wall. Any of them may vanish, so this is also a
half round, a trapezium or a square slot. Places are along the plates, and heights above them.
"""

import math
from typing import NamedTuple

import numpy as np

from weld_core.geometry import Array
from weld_tracking.joints.lines import MM, Point, compiled

_MAX_BEVEL = math.radians(32)
_UNKNOWNS = 8
_NOISE = 0.03 * MM


class Trough(NamedTuple):
    """A groove with two like halves.

    Attributes:
        axis: The place of its middle.
        floor: The height there.
        step: How much higher the half at the greater place lies.
        land: The width of each half's flat.
        radius: Of the arcs.
        bevel: The tangent of the angle by which the walls lean out.
        squash: Of heights, less 1: a slanting cut through an arc is an ellipse.
        lean: The small angle between its axis and the plates' normal.
    """

    axis: float
    floor: float
    step: float
    land: float
    radius: float
    bevel: float
    squash: float
    lean: float


@compiled
def depth_in_metal(shape: Trough, place: float, height: float) -> tuple[float, Point, Point]:
    """How far a point lies under the surface, the way in, and the point from the arc's centre.

    The last two are as on the half at the greater place.
    """
    aside, above = place - shape.axis, height - shape.floor
    aside, above = aside + shape.lean * above, above - shape.lean * aside
    x = abs(aside) - shape.land
    z = (above - math.copysign(0.5, aside) * shape.step) * (1 + shape.squash) - shape.radius
    cosine = 1 / math.sqrt(1 + shape.bevel * shape.bevel)
    on_arc, on_wall = (x > 0) & (x * shape.bevel + z < 0), (x - z * shape.bevel) * cosine > -z
    scale = 1 / math.sqrt(x * x + z * z + 1e-20)
    out = x * scale if on_arc else cosine * on_wall
    up = z * scale if on_arc else -shape.bevel * cosine if on_wall else -1.0
    return x * out + z * up - shape.radius, complex(out, up), complex(x, z)


@compiled
def agreement(shape: Trough, points: Array, tolerance: float) -> float:
    """How many points, given as rows of places, heights and weights, lie on a shape."""
    total = 0.0
    for k in range(points.shape[1]):
        miss = depth_in_metal(shape, points[0, k], points[1, k])[0] / tolerance
        total += points[2, k] * (1 - miss * miss if miss * miss < 1 else 0.0)
    return total


@compiled
def _normal_equations(shape: Trough, points: Array, tolerance: float, rows: Array) -> Array:
    """The upper triangle of Gauss-Newton's system with Tukey's weights, and its right-hand side.

    A point with a weight under 1 has a tolerance that is as much wider.
    """
    for k in range(points.shape[1]):
        aside, above = points[0, k] - shape.axis, points[1, k] - shape.floor
        miss, way, point = depth_in_metal(shape, points[0, k], points[1, k])
        share = miss * points[2, k] / tolerance
        weight = points[2, k] * (1 - share * share if share * share < 1 else 0.0)
        side, out, up = math.copysign(1, aside), weight * way.real, weight * way.imag
        up_the_wall = point.real * shape.bevel + point.imag
        rows[0, k], rows[1, k], rows[2, k], rows[3, k] = side * out, up, side * up / 2, out
        rows[4, k], rows[5, k] = up + weight, out * up_the_wall * (up_the_wall > 0)
        rows[6, k], rows[7, k] = -up * above, up * aside - side * out * above
        rows[8, k] = weight * miss
    system = np.empty((_UNKNOWNS, _UNKNOWNS + 1))
    for i in range(_UNKNOWNS):
        for j in range(i, _UNKNOWNS + 1):
            total = 0.0
            for k in range(points.shape[1]):
                total += rows[i, k] * rows[j, k]
            system[i, j] = total
    return system


@compiled
def refine(
    shape: Trough, prior: Trough, spread: Trough, points: Array, tolerance: float, rows: Array
) -> tuple[Trough, float]:
    """One step of the fit, and the standard deviation of the axis.

    Args:
        shape: From which to step.
        prior: What is expected.
        spread: The standard deviation of each of those expectations.
        points: Rows of places, heights and weights.
        tolerance: Beyond which a point is ignored.
        rows: Room for nine rows as long as those.
    """
    system = _normal_equations(shape, points, tolerance, rows)
    for i in range(_UNKNOWNS):
        weight = (max(_NOISE, tolerance / 3) / spread[i]) ** 2
        system[i, i] += weight
        system[i, -1] += weight * (prior[i] - shape[i])
    for i in (3, 4, 5):  # what would go negative is held at zero
        if shape[i] <= 0 and system[i, -1] < 0:
            system[i, i] += 1e6
    for i in range(_UNKNOWNS - 1, 0, -1):  # eliminated toward the axis, whose pivot is its weight
        for j in range(i):
            factor = system[j, i] / system[i, i]
            for k in range(j, i):
                system[j, k] -= factor * system[k, i]
            system[j, -1] -= factor * system[i, -1]
    move = rows[0]
    for i in range(_UNKNOWNS):
        for j in range(i):
            system[i, -1] -= system[j, i] * move[j]
        move[i] = system[i, -1] / system[i, i]
    land = shape.land + move[3]
    moved = Trough(
        shape.axis + move[0],
        shape.floor + move[1],
        shape.step + move[2],
        max(land, 0.0),
        max(shape.radius + move[4] + min(land, 0.0), 0.0),
        min(max(shape.bevel + move[5], 0.0), math.tan(_MAX_BEVEL)),
        min(max(shape.squash + move[6], -0.6), 1.5),
        shape.lean + move[7],
    )
    return moved, _NOISE / math.sqrt(system[0, 0])
