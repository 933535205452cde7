"""A profile's returns, thinned to nodes and split into straight faces."""

import math
from typing import NamedTuple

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

MAX_FACES = 8
STRAY, GHOST = -1, -2
"""The owners of a node that is on no face, and of one that is a second reflection."""

LONGEST_GHOST = 2.6 * MM
_NODE_PITCH = 0.05 * MM
_MAX_NODES = 600
_MIN_TOLERANCE = 0.06 * MM
_MIN_LENGTH = 0.6 * MM
_MIN_RUN = 0.2 * MM  # anything shorter is another surface crossing the line
_MAX_HOLE = 4 * MM
_MAX_CROSSED = 12  # nodes of other faces within a hole: more than one crest of spatter has
_MIN_JUMP = 0.2 * MM


class Face(NamedTuple):
    """A straight stretch of the surface.

    Attributes:
        line: Fitted to its nodes.
        start: Its end at lesser x.
        end: Its other end.
        length: Between those.
        slope: Degrees by which it rises toward growing x.
        first: The index of its first node.
        last: The index of its last node.
        support: How many nodes it has.
        scatter: Their RMS distance from its line.
    """

    line: Line
    start: Point
    end: Point
    length: float
    slope: float
    first: int
    last: int
    support: int
    scatter: float


class Outline(NamedTuple):
    """A profile, ready to be read. Faces are found among nodes, and edges among returns.

    Attributes:
        returns: The samples that have a range, in the order of the rays toward growing x.
        nodes: One typical return out of each ``stride``.
        owners: For each node, the index of its face, `STRAY` or `GHOST`.
        stride: Returns for each node.
        pitch: The usual step in x from one return to the next.
        noise: The standard deviation of a return.
        tolerance: How far from a face its nodes may lie.
        share_returned: Of all samples.
    """

    returns: Array
    nodes: Array
    owners: Array
    stride: int
    pitch: float
    noise: float
    tolerance: float
    share_returned: float


@compiled
def _typical(values: Array) -> float:
    """The mean of some lengths, less those that stand out."""
    limit = 0.5 * MM
    for _ in range(5):
        total, count = 0.0, 0
        for k in range(len(values)):
            usual = values[k] <= limit
            total, count = total + values[k] * usual, count + usual
        limit = 3 * total / max(count, 1)
    return limit / 3


@compiled
def outline_of(x: Array, z: Array) -> Outline:
    """Drop the samples with no return, and thin the rest by medians of three."""
    returns, count, rising = np.empty(len(x) + 1, np.complex128), 0, 0
    for k in range(len(x)):
        returns[np.uintp(count)] = complex(x[k], z[k])
        count += abs(x[k] + z[k]) < math.inf
    returns = returns[:count]
    for k in range(0, count // 2, count // 64 + 1):
        rising += 1 if returns[k + count // 2].real > returns[k].real else -1
    for k in range(count // 2 if rising < 0 else 0):
        returns[k], returns[count - 1 - k] = returns[count - 1 - k], returns[k]

    probes = np.empty(min(count // 8, 120))
    hop = count // (len(probes) + 1)
    for k in range(len(probes)):
        probes[k] = abs((returns[k * hop + 1] - returns[k * hop]).real)
    pitch = max(_typical(probes), 1e-7)
    stride = max(int(_NODE_PITCH / pitch + 0.5), count // _MAX_NODES + 1)
    lag = min(stride, hop // 2)
    for k in range(len(probes)):
        first = k * hop
        probes[k] = abs((returns[first] + returns[first + 2 * lag] - 2 * returns[first + lag]).imag)
    noise = _typical(probes) / 1.8  # a bend has 6 ** 0.5 times a return's noise

    nodes, owners = np.empty(count // stride, np.complex128), np.empty(count // stride, np.int64)
    for k in range(len(nodes)):
        a, b, c = k * stride, k * stride + stride // 2, k * stride + stride - 1
        ab, bc = returns[a].imag < returns[b].imag, returns[b].imag < returns[c].imag
        ac = returns[a].imag < returns[c].imag
        nodes[k], owners[k] = returns[b + (ab != bc) * (a - b + (ab == ac) * (c - a))], STRAY
    tolerance, share = max(3 * noise, _MIN_TOLERANCE), count / max(len(x), 1)
    return Outline(returns, nodes, owners, stride, pitch, noise, tolerance, share)


@compiled
def mark_ghosts(outline: Outline) -> None:
    """A second reflection jumps off the surface and, a little later, as far back again."""
    nodes, opened, height = outline.nodes, 0, 0.0
    for k in range(2, len(nodes) - 1):
        step = nodes[k] - nodes[k - 1]
        if abs(step.imag) < _MIN_JUMP or outline.owners[k - 1] == GHOST:
            continue
        if abs((nodes[k + 1] - nodes[k - 1]).imag) < abs(step.imag) / 3:  # a single spike
            outline.owners[k] = GHOST
            continue
        before, after = nodes[k - 1] - nodes[k - 2], nodes[k + 1] - nodes[k]
        beside = before if abs(before.imag) < abs(after.imag) else after
        slope = beside.imag / max(beside.real, outline.stride * outline.pitch)
        jump = step.imag - slope * step.real
        if abs(jump) < _MIN_JUMP + (0.5 + abs(slope)) * abs(step.real):
            continue
        near = height != 0 and (nodes[k] - nodes[opened]).real < LONGEST_GHOST
        first, last = nodes[max(opened - 4, 0)], nodes[min(k + 3, len(nodes) - 1)]
        around, across = nodes[opened - 1] - first + last - nodes[k], nodes[k] - nodes[opened - 1]
        unbroken = (
            abs((across * normalized(around).conjugate()).imag) < 0.3 * MM + 0.4 * across.real
        )
        if near and unbroken and abs(jump + height) < 0.6 * max(abs(jump), abs(height)):
            for ghost in range(opened, k):
                outline.owners[ghost] = GHOST
            height = 0.0
        elif not near or abs(jump) > 0.4 * abs(height):
            opened, height = k, jump


@compiled
def _longest_group(outline: Outline, line: Line) -> tuple[int, int]:
    """The range of nodes whose unbroken, unowned runs along a line most outweigh their holes.

    A hole in which a better face shows ends a group, or the crests of spatter would make a plate.
    """
    nodes, owners, count = outline.nodes, outline.owners, len(outline.nodes)
    best, best_start, best_stop = 0.0, 0, 0
    run, previous, members, group, worth, group_end = 0, 0, 0, 0, 0.0, -math.inf
    others, others_at_run, others_at_end = 0, 0, 0
    for k in range(count + 1):
        if k < count:
            off, owned = abs(local(line, nodes[k]).imag) >= outline.tolerance, owners[k] > STRAY
            others += off & owned
            if off | owned:
                continue
        if members and (k == count or k - previous > 2):
            start, end = local(line, nodes[run]).real, local(line, nodes[previous]).real
            if members >= 4 and abs(end - start) >= _MIN_RUN:
                hole = abs(start - group_end)
                worth -= hole / 10
                if hole > _MAX_HOLE or worth < 0 or others_at_run - others_at_end > _MAX_CROSSED:
                    group, worth = run, 0.0
                worth, group_end, others_at_end = worth + abs(end - start), end, others_at_run
                if worth > best:
                    best, best_start, best_stop = worth, group, previous + 1
            members = 0
        others_at_run = others_at_run if members else others
        run, previous, members = run if members else k, k, members + 1
    return best_start, best_stop


@compiled
def find_faces(outline: Outline) -> list[Face]:
    """Take the best supported line out of the nodes, again and again, and note their owners.

    A ghost proposes no line, but it joins a face that runs through it.
    """
    nodes, owners, tolerance = outline.nodes, outline.owners, outline.tolerance
    free, count = np.empty(len(nodes), np.complex128), 0
    faces: list[Face] = []
    for k in range(len(nodes)):
        free[count] = nodes[k]
        count += owners[k] == STRAY
    for _ in range(MAX_FACES):
        if count < 6:
            break
        line = refit(best_chord(free, count, tolerance), free, 0, count, tolerance)[0]
        start, stop = _longest_group(outline, line)
        if stop:
            line, support, scatter = refit(line, nodes, start, stop, tolerance)
            a, b = foot(line, nodes[start]), foot(line, nodes[stop - 1])
            if size(b - a) >= _MIN_LENGTH:
                for k in range(start, stop):
                    if owners[k] < 0 and abs(local(line, nodes[k]).imag) < tolerance:
                        owners[k] = len(faces)
                slope = math.degrees(math.atan2(line.direction.imag, line.direction.real))
                faces.append(
                    Face(line, a, b, size(b - a), slope, start, stop - 1, support, scatter)
                )
        low, high = (nodes[start].real, nodes[stop - 1].real) if stop else (-math.inf, math.inf)
        kept = 0
        for k in range(count):
            free[kept] = point = free[k]
            kept += not (low <= point.real <= high and abs(local(line, point).imag) < tolerance)
        count = kept
    return faces


@compiled
def line_near(
    outline: Outline, line: Line, node: int, way: int, reach: float
) -> tuple[Line, int, float]:
    """`refit` a line to the nodes within ``reach`` of one, on the side that ``way`` points to.

    Plates are bowed, and their edges rounded, so the nodes right at that one are left out too.
    """
    pitch = outline.stride * outline.pitch / line.direction.real
    room = node if way < 0 else len(outline.nodes) - 1 - node
    count = max(min(int(reach / pitch), room), 0)
    near, far = node + way * min(count // 5, int(0.3 * MM / _NODE_PITCH)), node + way * count
    start, stop = min(near, far), max(near, far) + 1
    near_line, _, scatter = refit(line, outline.nodes, start, stop, 1.5 * outline.tolerance)
    tolerance = max(3 * scatter, outline.tolerance / 4)
    near_line, count, scatter = refit(near_line, outline.nodes, start, stop, tolerance)
    agrees = abs((near_line.direction * line.direction.conjugate()).imag) < 0.1  # else too few
    return near_line if agrees else line, count, scatter


@compiled
def is_outermost(outline: Outline, face: Face, way: int) -> bool:
    """Whether a face is long, or has little of the profile beyond it. A piece of a curve is not."""
    beyond = 0
    for k in range(face.last + 1, len(outline.nodes)) if way > 0 else range(0, face.first):
        off = abs(local(face.line, outline.nodes[k]).imag) > 2 * outline.tolerance
        beyond += off and outline.owners[k] != GHOST
    return beyond < 0.6 * face.support or face.length > 3.2 * MM


@compiled
def last_on_line(
    outline: Outline, line: Line, scatter: float, node: int, beyond: int, way: int
) -> int:
    """The index of a face's last return, sought from near one of its nodes up to another node.

    It ends where the returns on its line most outweigh the holes and the strays.
    """
    returns, usual = outline.returns, max(3 * outline.noise * line.direction.real, 0.02 * MM)
    tolerance = min(max(usual, 3.5 * scatter), 2 * usual)
    k = min(max((node - 4 * way) * outline.stride, 1), len(returns) - 2)
    ahead = max(way * (beyond - node) - 1, 1)
    stop = (node + way * ahead) * outline.stride + outline.stride // 2
    last, score, best = node * outline.stride + outline.stride // 2, 0.0, 0.0
    while way * (stop - k) > 0:
        score += 1.2 if abs(local(line, returns[k]).imag) < tolerance else -0.1
        score -= 0.2 * abs((returns[k] - returns[k - way]).real) / outline.pitch
        if score > best:
            best, last = score, k
        k += way
    return last
