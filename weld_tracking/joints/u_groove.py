"""U grooves. A wall is often too steep to see, so both halves are fitted as one shape."""

import math
from typing import NamedTuple

import numpy as np

from weld_core.geometry import Array
from weld_tracking.joints.lines import MM, Point, compiled, local, size
from weld_tracking.joints.mouth import MIN_DEPTH, Mouth
from weld_tracking.joints.outline import LONGEST_GHOST, Outline
from weld_tracking.joints.reading import MAX_GAP, NOTHING, U_GROOVE, Reading, no_joint
from weld_tracking.joints.trough import Trough, agreement, depth_in_metal, refine

_RIM = 0.45 * MM
_MIN_NODES = 12
_MIN_WIDTH = 1.5 * MM
_POINTS = 64
_FEW = 24  # are enough to choose among guesses
_EDGE_WEIGHT = 0.35
_EDGE_DOUBT = 0.25 * MM


@compiled
def _smooth_nodes(outline: Outline, mouth: Mouth) -> Array:
    """The nodes in a mouth, as its top sees them, less those that are ragged like reflections."""
    nodes, count = outline.nodes, 0
    kept = np.empty(mouth.stop - mouth.start, np.complex128)
    for k in range(max(mouth.start + 1, 1), min(mouth.stop, len(nodes) - 1)):
        chord, point = nodes[k + 1] - nodes[k - 1], local(mouth.top, nodes[k])
        bend = ((nodes[k] - nodes[k - 1]) * chord.conjugate()).imag / size(chord)
        kept[count] = point
        count += (point.imag < -_RIM) & (abs(bend) < outline.tolerance)
    return kept[:count]


@compiled
def _floor_step(nodes: Array) -> Point:
    """The place of the lowest step between two level stretches, and j times its height."""
    lowest, step = -MIN_DEPTH, 0j
    for k in range(4, len(nodes) - 5):
        a, b = nodes[k], nodes[k + 1]
        before, after, jump = a - nodes[k - 4], nodes[k + 5] - b, b - a
        level = (abs(before.imag) < 0.2 * before.real) & (abs(after.imag) < 0.2 * after.real)
        sheer = max(0.05 * MM, 0.5 * jump.real) < abs(jump.imag) < MIN_DEPTH
        if level & sheer & (a.imag + b.imag < 2 * lowest):
            lowest, step = (a.imag + b.imag) / 2, complex((a.real + b.real) / 2, jump.imag)
    return step


@compiled
def _points(nodes: Array, mouth: Mouth, shear: float, count: int) -> Array:
    """Rows of places, heights and weights: the plates' two edges, and evenly spread nodes."""
    points = np.empty((3, count))
    for k in range(count):
        point, weight = nodes[max(k - 2, 0) * (len(nodes) - 1) // (count - 3)], 1.0
        edge = mouth.right if k else mouth.left
        if k < 2 and not math.isnan(edge.real):
            point, weight = edge, _EDGE_WEIGHT
        points[0, k], points[1, k], points[2, k] = (
            point.real - shear * point.imag,
            point.imag,
            weight,
        )
    return points


@compiled
def _score(shape: Trough, points: Array, tolerance: float) -> float:
    """Its agreement. A plate's edge may be hidden, but cannot hang in the air over the groove."""
    score = agreement(shape, points, tolerance) * _POINTS / points.shape[1] - (shape.step != 0)
    for k in range(2):
        if points[2, k] == _EDGE_WEIGHT:
            depth = depth_in_metal(shape, points[0, k], points[1, k])[0] / _EDGE_DOUBT
            score += 3 * max(1 - depth * depth, 0.0 if depth > 0 else -4.0)
    return score


@compiled
def _guess(points: Array, mouth: Mouth, step: float, roundness: float) -> tuple[Trough, float]:
    """The best of some shapes that span the mouth, each through one of the nodes."""
    best, most = Trough(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), -99.0
    left, right = points[0, 0], points[0, 1]
    for wider in range(1 if not math.isnan(mouth.mismatch) else 4):
        if math.isnan(mouth.left.real):
            left = points[0, 2] - (wider - 0.5) * 0.8 * MM
        if math.isnan(mouth.right.real):
            right = points[0, -1] + (wider - 0.5) * 0.8 * MM
        axis, half = (left + right) / 2, (right - left) / 2
        for k in range(5, _FEW - 2, 3):
            aside, depth = points[0, k] - axis, -points[1, k]
            reach = max(half - 0.2 * depth * (1 - 0.6 * roundness), half / 2)
            radius = min(roundness * reach, depth)
            on_arc = min(max(abs(aside) - reach + radius, 0.0), 0.9 * radius)
            rise = radius - math.sqrt(radius**2 - on_arc**2) + math.copysign(0.5, aside) * step
            shape = Trough(axis, -depth - rise, step, reach - radius, radius, 0.2, 0.0, 0.0)
            score = _score(shape, points, 0.3 * MM)
            if score > most:
                best, most = shape, score
    return best, most


@compiled
def _slid(shape: Trough, points: Array, offset: float) -> Trough:
    """The best shape that keeps either half. A hidden edge makes the mouth seem too wide."""
    best, most = shape, -math.inf
    for side in (-1, 1):
        for k in range(52):
            aside, step = (k % 20 - 16) * 0.08 * MM, offset * (k // 20)
            if k >= 40:  # or the step is misjudged
                aside, step = 0.0, (k - 45.5) * 0.16 * MM
            axis, floor = shape.axis + side * aside, shape.floor - side * (shape.step - step) / 2
            slid = Trough(*((axis, floor, step, shape.land + aside) + shape[4:]))
            score = _score(slid, points, 0.13 * MM) if slid.land > -0.2 * MM else most
            if score > most:
                best, most = slid, score
    return best


@compiled
def _fit(
    shape: Trough, points: Array, tolerance: float, rows: Array, slack: float, steps: int
) -> tuple[Trough, float, float]:
    """Tighten a shape onto the points. Also gives its axis's doubt, and its agreement."""
    loose, doubt = 1 * MM, 0.0
    step = 0.1 * MM if shape.step else 1e-5 * MM
    spread = Trough(loose, loose, step, loose, loose, 0.2, 0.08, 0.006)
    for _ in range(steps):
        prior = Trough(*(shape[:6] + (0.0, 0.0)))
        shape, doubt = refine(shape, prior, spread, points, max(slack, 1.0) * tolerance, rows)
        slack *= 0.65
    return shape, doubt, _score(shape, points, tolerance)


@compiled
def _best_shape(nodes: Array, mouth: Mouth, tolerance: float) -> tuple[Trough, float, float]:
    """The shape, its shear and its axis's doubt.

    Each half of the floor may belong to its own plate, and share that plate's height. The axis is
    square to the plates or, where the laser's plane is skewed, along its rays.
    """
    points, few = _points(nodes, mouth, 0.0, _POINTS), _points(nodes, mouth, 0.0, _FEW)
    rows = np.empty((9, _POINTS))
    offset = _floor_step(nodes).imag
    offset = offset if math.isnan(mouth.mismatch) else mouth.mismatch
    best, doubt, most, shear = Trough(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0.0, -99.0, 0.0
    for roundness in (0.95, 0.1, 0.55):
        if most < 0.75 * _POINTS:
            level, level_score = _guess(few, mouth, 0.0, roundness)
            stepped, score = _guess(few, mouth, offset, roundness)
            start = stepped if score > level_score else level
            shape, vague, score = _fit(start, points, tolerance, rows, 8.0, 4)
            if score > most:
                best, doubt, most = shape, vague, score
    for _ in range(2):
        if most < 0.92 * _POINTS:
            shape, vague, score = _fit(_slid(best, few, offset), points, tolerance, rows, 5.0, 4)
            if score <= most:
                break
            best, doubt, most = shape, vague, score
    best, doubt, most = _fit(best, points, tolerance, rows, 2.0, 3)
    skew = mouth.top.direction.imag / mouth.top.direction.real
    if most < 0.85 * _POINTS and abs(skew) > 0.02:
        start = Trough(*((best.axis - skew * best.floor / 2,) + best[1:]))
        points = _points(nodes, mouth, skew, _POINTS)
        shape, vague, score = _fit(start, points, tolerance, rows, 8.0, 6)
        if score > most + 3:
            best, doubt, shear = shape, vague, skew
    return best, shear, doubt


class _Half(NamedTuple):
    """The nodes that lie on one half of a shape.

    Attributes:
        nodes: How many there are.
        rise: The sum of their slopes' sines: only a slope tells where a half lies.
        reach: How far the furthest is from the axis.
        floor: How many are near the axis.
        misfit: The sum of those ones' heights above the shape.
    """

    nodes: int
    rise: float
    reach: float
    floor: int
    misfit: float


@compiled
def _half(shape: Trough, shear: float, nodes: Array, side: int, tolerance: float) -> _Half:
    count, rise, reach, floor, misfit = 0, 0.0, 0.0, 0, 0.0
    for node in nodes:
        place = node.real - shear * node.imag
        miss, way, _ = depth_in_metal(shape, place, node.imag)
        aside = side * (place - shape.axis)
        on, middle = (aside > 0) & (abs(miss) < 1.5 * tolerance), aside < 0.6 * MM
        count, rise, reach = count + on, rise + on * way.real, max(reach, on * aside)
        floor, misfit = floor + (on & middle), misfit - (on & middle) * miss
    return _Half(count, rise, reach, floor, misfit)


@compiled
def u_groove(outline: Outline, mouth: Mouth, wanted: int, rival: float) -> Reading:
    """A groove with a floor, unless it could not have more support than a ``rival`` reading."""
    nodes, width = _smooth_nodes(outline, mouth), mouth.right.real - mouth.left.real
    narrowest = _MIN_WIDTH if wanted == U_GROOVE else LONGEST_GHOST
    if len(nodes) < max(_MIN_NODES, rival - mouth.support) or width < narrowest:
        return no_joint(NOTHING, 0.0)
    shape, shear, doubt = _best_shape(nodes, mouth, outline.tolerance)
    left = _half(shape, shear, nodes, -1, outline.tolerance)
    right = _half(shape, shear, nodes, 1, outline.tolerance)
    fitted, rise = left.nodes + right.nodes, min(left.rise, right.rise)
    if math.isnan(width):  # spatter on a lap's base plate looks like the start of a far wall
        width, far = 2 * max(left.reach, right.reach), left if mouth.start < 0 else right
        hollow = shape.radius > 0.8 * MM and shape.land < 2.5 * MM and left.rise + right.rise > 12
        fitted *= far.rise > 12 or (
            hollow and (far.rise > 2 or (shape.step != 0 and far.nodes > 15))
        )
    share = fitted * outline.stride * outline.pitch / width
    floored = min(left.reach, right.reach) > 0 and left.rise + right.rise < 0.85 * fitted
    square = shape.bevel < 0.1 and shape.radius < 0.2 * width
    unshaped = square or left.rise + right.rise < 10 or fitted < 0.6 * len(nodes)
    backed = width < MAX_GAP and wanted != U_GROOVE and unshaped
    if (shape.floor > -MIN_DEPTH) | (share < 0.3) | backed | (not floored):
        return no_joint(NOTHING, 0.0)
    unexplained = 1 - fitted / len(nodes)
    doubt += 0.5 * MM * unexplained / (1 + rise / 5) + 0.3 * MM * max(0.6 - share, 0.0)
    height = shape.floor + (left.misfit + right.misfit) / (left.floor + right.floor + 4)
    along, support = mouth.top.direction, mouth.support + fitted
    center = mouth.top.origin + along * complex(shape.axis + shear * height, height)
    return Reading(U_GROOVE, support, doubt, center, 0.0, mouth.mismatch, along, along, 1j * along)
