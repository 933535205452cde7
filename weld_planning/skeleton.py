"""Ordered pixel paths through a binary mask. Points are (u, v).

The skeleton is cut at every junction, and stubs are dropped as spurs. One rule then joins the
pieces again, across junctions and across gaps alike: the straightest continuation comes first.
"""

import cv2
import numpy as np
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from weld_core.curves import arclength, meeting_point, resample, turn_angles
from weld_core.geometry import Array, dot, unit

_STEPS = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1)]
_THINNING_PX, _THINNING_SIDE_PX = 6, 500  # the least that a stroke and an image are shrunk to
_CURVED, _STRAIGHT_ON, _ROUND_A_CORNER = np.radians([10, 25, 115])


def _neighbours(skeleton: Array) -> Array:
    count = cv2.boxFilter(skeleton, -1, (3, 3), normalize=False, borderType=cv2.BORDER_CONSTANT)
    return (count - 1) * skeleton


def _walk(skeleton: Array) -> list[Array]:
    """The paths of a skeleton with no junctions: first those with ends, then the loops."""
    rows, columns = np.nonzero(skeleton)
    order = np.argsort(_neighbours(skeleton)[rows, columns], kind="stable")
    starts = list(zip(columns[order].tolist(), rows[order].tolist(), strict=True))
    left, paths = set(starts), []
    for start in starts:
        path, ahead = [], [start] if start in left else []
        while ahead:
            path.append(ahead[0])
            left.remove(ahead[0])
            u, v = ahead[0]
            ahead = [(u + du, v + dv) for du, dv in _STEPS if (u + du, v + dv) in left]
        if path:
            paths.append(np.array(path, float))
    return paths


def _without_pinholes(binary: Array) -> tuple[Array, float]:
    """Fill holes that would become tiny loops, and give the mask's rough width, which is theirs."""
    contours, hierarchy = cv2.findContours(binary, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    width = 2 * cv2.countNonZero(binary) / max(sum(cv2.arcLength(c, True) for c in contours), 1)
    filled = binary.copy()
    for contour, links in zip(contours, hierarchy[0], strict=True):
        if links[3] >= 0 and cv2.contourArea(contour) < (width + 2) ** 2:
            cv2.fillPoly(filled, [contour], (1,))
    return filled, width


def _pieces(binary: Array) -> tuple[list[Array], float]:
    """Branches of the skeleton that are longer than spurs, and the mask's width."""
    left, top, width, height = cv2.boundingRect(binary)
    crop, rough = _without_pinholes(np.pad(binary[top : top + height, left : left + width], 1))
    # Thinning takes time with the cube of an image's scale, so a wide mask is thinned small.
    most = min(min(rough, *crop.shape) / _THINNING_PX, max(binary.shape) / _THINNING_SIDE_PX)
    if (cell := max(int(most), 1)) > 1:
        crop = np.pad(crop, [(cell, cell + -side % cell) for side in crop.shape]) * np.uint8(255)
        crop = cv2.resize(crop, None, fx=1 / cell, fy=1 / cell, interpolation=cv2.INTER_AREA)
        crop, left, top = (crop > 100).astype(np.uint8), left - cell, top - cell
    # Zhang's method, the default, eats diagonals that are two pixels thick.
    skeleton = skeletonize(crop, method="lee").astype(bool).astype(np.uint8)
    if not skeleton.any():
        return [], 1.0
    stroke = max(2 * float(np.median(cv2.distanceTransform(crop, cv2.DIST_L2, 5)[skeleton > 0])), 3)
    for v, u in np.argwhere(_neighbours(skeleton) > 2).tolist():
        cv2.circle(skeleton, (u, v), round(0.6 * stroke), (0,), cv2.FILLED)
    paths = [path for path in _walk(skeleton) if arclength(path)[-1] >= stroke]
    if cell > 1:
        paths = [resample(cell * path + (cell - 1) / 2, 1.0) for path in paths]
    return [path + (left - 1, top - 1) for path in paths], cell * stroke


def _last_stretch(path: Array, stroke: float) -> Array:
    """Three points that show how a path bends and where it heads, without the hook at its end."""
    hook = min(int(stroke / 2), len(path) // 4)
    return path[np.maximum(len(path) - 1 - hook - int(2.5 * stroke) * np.array([3, 1, 0]), 0)]


def _is_curved(stretch: Array) -> bool:
    before, last = np.diff(stretch, axis=0)
    return bool(before.any() and turn_angles(before, last) > _CURVED)


def _arc(a: Array, b: Array, tolerance: float) -> Array | None:
    """Points from one stretch's end to the other's, if one circle runs through both."""
    points = np.vstack([a, b])
    basis = np.column_stack([2 * points, np.ones(len(points))])
    center = np.linalg.lstsq(basis, dot(points, points), rcond=None)[0][:2]
    spokes = (points - center) @ (1, 1j)
    into, across, onward = np.angle(spokes[[2, 5, 4]] / spokes[[1, 2, 5]])
    if np.ptp(np.abs(spokes)) > 2 * tolerance or min(into * across, onward * across) <= 0:
        return None
    arc = np.abs(spokes).mean() * np.exp(
        1j * (np.angle(spokes[2]) + across * np.linspace(0, 1, 16)[1:-1])
    )
    return center + np.column_stack([arc.real, arc.imag])


def _near_pairs(tips: Array, lengths: Array, stroke: float, max_gap: float) -> Array:
    """Those pairs of ends (n, 2) whose gap is no longer than their pieces, or than ``max_gap``."""
    reach = max(max_gap, 4 * stroke) + 2 * stroke  # thinning pulls both ends back
    pairs = np.unique(cKDTree(tips).query_pairs(reach, output_type="ndarray"), axis=0)
    gaps = np.linalg.norm(tips[pairs[:, 0]] - tips[pairs[:, 1]], axis=1)
    longest = np.maximum(lengths[pairs].sum(axis=1), 4 * stroke) + 2 * stroke
    return pairs[(gaps > 0) & (gaps <= longest)]


def _link(stroke: float, a: Array, b: Array, max_gap: float) -> tuple[float, Array] | None:
    """The cost of running on from stretch ``a`` into ``b`` backward, and the points between."""
    chord = b[-1] - a[-1]
    gap = float(np.linalg.norm(chord))
    bends = turn_angles(np.array([a[-1] - a[-2], b[-2] - b[-1]]), chord)
    cost = float(bends.sum()) + gap / (20 * stroke)
    if gap < 3 * stroke and bends.max() < _ROUND_A_CORNER / 2:  # across a junction
        return cost, np.empty((0, 2))
    if _is_curved(a) and _is_curved(b) and (arc := _arc(a, b, stroke / 2)) is not None:
        return gap / (20 * stroke), arc
    if bends.max() < _STRAIGHT_ON + np.arctan(stroke / 2 / gap):
        return cost, np.empty((0, 2))
    if bends.sum() > _ROUND_A_CORNER or gap > max(0.75 * max_gap, 4 * stroke):
        return None
    corner = meeting_point(a, b[::-1])
    ahead = [float((corner - end[-1]) @ unit(end[-1] - end[-2])) for end in (a, b)]
    return (cost, corner[None]) if 0 <= min(ahead) <= max(ahead) < 1.5 * gap else None


def skeleton_paths(binary: Array, *, max_gap: float) -> tuple[list[Array], float]:
    """Trace a mask.

    Args:
        binary: uint8, 1 on the seam and 0 elsewhere.
        max_gap: The longest break to bridge, in pixels.

    Returns:
        Paths with points a pixel apart, on which loops repeat their first point, and the width
        of the mask's strokes.
    """
    if not binary.any():
        return [], 1.0
    pieces, stroke = _pieces(binary)
    # End 2i is the start of piece i and end 2i + 1 its finish.
    ends = [_last_stretch(piece[::step], stroke) for piece in pieces for step in (-1, 1)]
    tips, sizes = np.reshape([end[-1] for end in ends], (-1, 2)), np.repeat([*map(len, pieces)], 2)
    links = []
    for a, b in _near_pairs(tips, sizes, stroke, max_gap).tolist():
        lengths = len(pieces[a // 2]), len(pieces[b // 2])
        if link := _link(stroke, ends[a], ends[b], min(max_gap, sum(lengths))):
            cost, between = link
            links.append((cost + 2 * stroke / min(lengths), between, a, b))  # stubs come last
    partners: dict[int, tuple[int, Array]] = {}
    for _, between, a, b in sorted(links, key=lambda link: link[0]):
        if a not in partners and b not in partners:
            partners |= {a: (b, between), b: (a, between[::-1])}

    paths, done = [], set()
    for first in sorted(range(len(ends)), key=lambda end: end in partners):
        parts, end = [], first
        while end // 2 not in done:
            done.add(end // 2)
            parts.append(pieces[end // 2][:: -1 if end % 2 else 1])
            if end ^ 1 not in partners:
                break
            end, between = partners[end ^ 1]
            parts.append(between)
        if parts:
            loop = [parts[0][:1]] if first in partners else []
            paths.append(resample(np.concatenate(parts + loop), 1.0))
    return paths, stroke
