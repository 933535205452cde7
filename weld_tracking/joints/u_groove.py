"""U grooves. Their walls are often too steep to see, so they are found by their symmetry."""

import math

import numpy as np

from weld_core.geometry import Array
from weld_tracking.joints.lines import (
    MM,
    Line,
    Point,
    best_chord,
    compiled,
    foot,
    local,
    normalized,
    refit,
    size,
)
from weld_tracking.joints.outline import GHOST, Face, Outline
from weld_tracking.joints.reading import BUTT, NOTHING, ROOTLESS, U_GROOVE, Reading, no_joint

_MIN_DEPTH = 1.2 * MM
_RIM = 0.5 * MM
_LEVEL_STEP = 0.06 * MM
_LEVELS = 200
_MIN_LEVELS = 5
_MIN_NODES = 12
_MIN_WIDTH = 1.5 * MM


@compiled
def _tops(outline: Outline, faces: list[Face], plates: Array) -> tuple[Line, float, int, int]:
    """A line along the plates' tops, their mismatch, and the range of nodes that lies between."""
    top = faces[0]
    for k in range(len(faces)):
        if (
            plates[k]
            and faces[k].length > 2 * MM
            and local(top.line, faces[k].start).imag > _MIN_DEPTH
        ):
            top = faces[k]
    count, start, stop, most, since, deep = len(outline.nodes), 0, 0, _MIN_NODES, 0, 0
    for k in range(count + 1):
        below = k < count and local(top.line, outline.nodes[k]).imag < -_MIN_DEPTH
        if below:
            deep += outline.owners[k] != GHOST
        elif k == count or plates[outline.owners[k]]:
            if deep > most:
                start, stop, most = since, k, deep
            since, deep = k, 0
    if start == 0 or stop == len(outline.nodes):
        return top.line, math.nan, start, stop
    left, right = faces[outline.owners[start]], faces[outline.owners[stop]]
    weights = min(left.length, 2 * MM) ** 2, min(right.length, 2 * MM) ** 2
    along = normalized(left.line.direction * weights[0] + right.line.direction * weights[1])
    edge = foot(right.line, outline.nodes[stop])
    middle = Line((foot(left.line, outline.nodes[start]) + edge) * 0.5, along)
    return middle, 2 * local(middle, edge).imag, start, stop


@compiled
def _axis(
    outline: Outline, top: Line, start: int, stop: int, mismatch: float
) -> tuple[Line, float, int]:
    """Where the two sides are mirror images, once the one at greater x is lowered by ``mismatch``.

    Returns:
        The axis, with depth as x and the place along ``top`` as z; the groove's mean width; and
        at how many levels the sides agree.
    """
    sides = np.empty(2 * _LEVELS, np.complex128)
    for k in range(2 * _LEVELS):
        sides[k] = math.nan
    for k in range(start, stop - 1):
        a, b = local(top, outline.nodes[k]), local(top, outline.nodes[k + 1])
        if max(a.imag, b.imag) - min(a.imag, b.imag) < 0.1 * abs(b.real - a.real):
            continue
        rising = b.imag > a.imag
        run = abs((outline.nodes[k + 1] - outline.nodes[k]).real)
        if (
            run > 4 * outline.stride * outline.pitch
            or size(b - a) > 0.05 * MM + 14 * run
            or min(outline.owners[k], outline.owners[k + 1]) == GHOST
        ):
            continue
        lift = -_RIM + (mismatch if rising else -mismatch) / 2
        from_level, to_level = (lift - a.imag) / _LEVEL_STEP, (lift - b.imag) / _LEVEL_STEP
        for level in range(
            max(int(min(from_level, to_level) + 1), 0),
            min(int(max(from_level, to_level) + 1), _LEVELS),
        ):
            if rising or math.isnan(sides[2 * level].real):
                sides[2 * level + rising] = a + (b - a) * (
                    (level - from_level) / (to_level - from_level)
                )
    count, widths = 0, 0.0
    for level in range(_LEVELS):
        width = (sides[2 * level + 1] - sides[2 * level]).real
        if width > _MIN_WIDTH / 2:
            sides[count] = complex(_RIM + level * _LEVEL_STEP, sides[2 * level].real + width / 2)
            count, widths = count + 1, widths + width
    # The axis is square to the plates or, where the laser's plane is skewed, along its rays.
    best, axis = 0.0, top
    for slant in (1 + 0j, top.direction.conjugate()):
        for k in range(0, count, count // 7 + 1):
            agreeing, total = 0, 0j
            for other in range(count):
                if abs(local(Line(sides[k], slant), sides[other]).imag) < 0.7 * outline.tolerance:
                    agreeing, total = agreeing + 1, total + sides[other]
            if agreeing > best * (1.0 if slant == axis.direction else 1.4):
                best, axis = agreeing, Line(total * (1 / agreeing), slant)
    return axis, widths / max(count, 1), int(best)


@compiled
def _aside(axis: Line, point: Point) -> float:
    """How far a point, as the tops see it, lies beside the axis."""
    return local(axis, point * 1j).imag / axis.direction.real


@compiled
def _floor(
    outline: Outline,
    top: Line,
    start: int,
    stop: int,
    axis: Line,
    half: float,
    mismatch: float,
    least_rise: float,
) -> tuple[float, float]:
    """Fit a parabola within ``half`` of the axis: its lowest height, and the share that it fits."""
    folded, count = np.empty(stop - start + 1, np.complex128), 0
    for k in range(start, stop):
        point = local(top, outline.nodes[k])
        aside = _aside(axis, point)
        if abs(aside) < half and point.imag < -_RIM and outline.owners[k] != GHOST:
            folded[count] = complex(
                aside**2 / half, point.imag - math.copysign(0.5, aside) * mismatch
            )
            count += 1
    if count < 6:
        return 0.0, 0.0
    line = best_chord(folded, count, 0.6 * outline.tolerance)
    line, fitted, _ = refit(line, folded, 0, count, 0.6 * outline.tolerance)
    rise = line.direction.imag / line.direction.real
    share = fitted * outline.stride * outline.pitch / (2 * half)
    return line.origin.imag - rise * line.origin.real, share * (least_rise < rise < 1)


@compiled
def u_groove(
    outline: Outline, faces: list[Face], plates: Array, slot: Reading, wanted: int
) -> Reading:
    """A groove with a floor. If its walls are unseen, ``slot`` tells where the plates end."""
    top, mismatch, start, stop = _tops(outline, faces, plates)
    best, best_score = no_joint(NOTHING, 0.0), 0.0
    if stop == 0:
        return best
    support = 0.0
    for k in range(len(outline.nodes)):
        support += outline.owners[k] != GHOST if start < k < stop else plates[outline.owners[k]]
    square = slot.gap > 0 and (slot.outcome == ROOTLESS or wanted == U_GROOVE)
    narrow = slot.outcome == BUTT and wanted != U_GROOVE  # with a flat floor, it is a backed butt
    # Each half of the floor may belong to its own plate, and share that plate's height.
    offset = mismatch if not math.isnan(mismatch) else _floor_step(outline, top, start, stop)
    for trial in range(2 if abs(offset) > 0.02 * MM else 1):
        shift = offset * trial
        axis, width, levels = _axis(outline, top, start, stop, shift)
        if levels < _MIN_LEVELS * (1 + square) or width < max(_MIN_WIDTH, 0.4 * slot.gap * square):
            if not square:
                continue
            axis, width, levels = Line(1j * local(top, slot.center).real, 1 + 0j), slot.gap, 12
        least_rise = 0.08 if narrow and width > slot.gap - 0.4 * MM else -0.08
        height, share = _floor(outline, top, start, stop, axis, 0.22 * width, shift, least_rise)
        if share < 0.6:  # the middle is hidden
            wider = _floor(outline, top, start, stop, axis, 0.38 * width, shift, least_rise)
            height, share = wider if wider[1] > 0.8 * share else (height, share)
        beyond = 0  # a lap's base plate runs on past the spatter that looked like a wall
        for k in range(start, stop):
            point = local(top, outline.nodes[k])
            beyond += (
                abs(_aside(axis, point)) > 0.55 * width and abs(point.imag - height) < 0.1 * MM
            )
        score = share + min(levels, 40) / 40
        if share > 0.25 and beyond < 5 and height < -_MIN_DEPTH and score > best_score:
            place, along = complex(-_aside(axis, 1j * height), height), top.direction
            doubt = 0.3 * MM * max(0.7 - share, 0.0) + 0.015 * MM * max(18 - levels, 0)
            center = top.origin + along * place
            best = Reading(
                U_GROOVE, support, doubt, center, 0.0, mismatch, along, along, 1j * along
            )
            best_score = score
    return best


@compiled
def _floor_step(outline: Outline, top: Line, start: int, stop: int) -> float:
    """The step between the two halves of a floor, where a top is out of sight and cannot tell."""
    nodes, lowest, step = outline.nodes, -_MIN_DEPTH, 0.0
    for k in range(start + 4, stop - 6):
        a, b = local(top, nodes[k]), local(top, nodes[k + 2])
        before, after = a - local(top, nodes[k - 4]), local(top, nodes[k + 6]) - b
        level = abs(before.imag) < 0.25 * before.real and abs(after.imag) < 0.25 * after.real
        jump = (b - a).imag
        if level and 0.04 * MM < abs(jump) < _MIN_DEPTH and a.imag + b.imag < 2 * lowest:
            lowest, step = (a.imag + b.imag) / 2, jump
    return step
