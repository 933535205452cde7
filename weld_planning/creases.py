"""Straight fillets and outside corners, placed by depth where the network suspects a seam.

Two faces of one steel can look alike, or mirror each other, so that colour gives only a haze
around their joint. In depth they are two planes, and the joint is where those meet.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from weld_core.camera import CameraModel, pixel_rays
from weld_core.geometry import Array, dot, unit
from weld_core.mask import SeamMask

_SUSPICION = 0.1
_SURROUNDINGS_PX = 61
_FLATNESS = 0.0015
_MAX_PLANES = 6
_MIN_POINTS = 200  # more than the stray points along the open end of a part
_MAX_COSINE = np.cos(np.radians(60))
_FACE_WIDTH = 0.025
_MIN_LENGTH = 0.05
_STROKE_PX = 6
_LEVEL_JOINTS = ("butt", "v_groove")  # the only ones that can lie within a flat face


@dataclass(frozen=True)
class _Plane:
    points: Array
    center: Array
    normal: Array


def _planes(points: Array) -> Iterator[_Plane]:
    """The largest planes among the points, by RANSAC, with normals toward the camera."""
    rng = np.random.default_rng(0)
    for _ in range(_MAX_PLANES):
        if len(points) < _MIN_POINTS:
            return
        triples = points[np.array([rng.choice(len(points), 3, replace=False) for _ in range(200)])]
        normals = np.cross(triples[:, 1] - triples[:, 0], triples[:, 2] - triples[:, 0])
        miss = np.abs(points[:: len(points) // 2000 + 1] @ normals.T - dot(normals, triples[:, 0]))
        best = (miss < _FLATNESS * np.linalg.norm(normals, axis=1)).sum(axis=0).argmax()
        on = np.abs((points - triples[best, 0]) @ normals[best]) <= _FLATNESS * np.linalg.norm(
            normals[best]
        )
        for _ in range(3):
            center = points[on].mean(axis=0)
            normal = np.linalg.eigh(np.cov(points[on].T))[1][:, 0]
            on = np.abs((points - center) @ normal) < _FLATNESS
        if on.sum() >= _MIN_POINTS:
            yield _Plane(points[on], center, -np.sign(normal @ center) * normal)
        points = points[~on]


def _crease(a: _Plane, b: _Plane) -> tuple[str, Array] | None:
    """The kind and the two ends of the joint between two faces, if both are wide and reach it."""
    if abs(a.normal @ b.normal) > _MAX_COSINE:
        return None
    along = unit(np.cross(a.normal, b.normal))
    origin = np.linalg.solve(
        [a.normal, b.normal, along], [a.normal @ a.center, b.normal @ b.center, along @ a.center]
    )
    spans, strips = [], []
    for face in (a, b):
        s, out = ((face.points - origin) @ axis for axis in (along, np.cross(face.normal, along)))
        out = out * np.sign(np.median(out))
        beside = (out > 0.003) & (out < 2 * _FACE_WIDTH)
        if (out[beside] > _FACE_WIDTH).sum() < _MIN_POINTS / 10:
            return None
        spans.append(np.percentile(s[beside], [0.5, 99.5]))
        strips += [s[beside & (out // (_FACE_WIDTH / 2) == strip)] for strip in (0, 1)]
    first, last = max(span[0] for span in spans), min(span[1] for span in spans)
    if last - first < _MIN_LENGTH:
        return None
    if any(np.mean(np.histogram(s, 20, (first, last))[0] > 0) < 0.4 for s in strips):
        return None  # a face that stops short of the crease, or a plate's narrow edge
    hollow = (b.center - origin) @ a.normal > 0
    return "fillet" if hollow else "corner", origin + np.array([[first], [last]]) * along


def with_creases(mask: SeamMask, depth: Array, camera: CameraModel) -> SeamMask:
    """The mask, with each crease that it suspects drawn in as certain and its haze cleared."""
    if mask.kind_index is None or not {"fillet", "corner"} <= set(mask.kinds):
        return mask
    probability, kind_index = mask.probability.copy(), mask.kind_index.copy()
    level = cv2.medianBlur(np.isin(mask.kinds, _LEVEL_JOINTS).astype(np.uint8)[kind_index], 15) > 0
    suspected = cv2.dilate((probability > _SUSPICION).astype(np.uint8), np.ones((9, 9)))
    count, regions = cv2.connectedComponents(
        cv2.dilate(suspected, np.ones((_SURROUNDINGS_PX,) * 2))
    )
    points, regions = pixel_rays(camera) * depth[..., None], regions * np.isfinite(depth)

    def stroke(ends: Array, width: int) -> Array:
        pixels = np.round(16 * camera.project(ends)).astype(np.int32)
        return cv2.polylines(np.zeros_like(suspected), [pixels], False, (1,), width, shift=4) > 0

    planes = (_planes(points[::2][regions[::2] == region]) for region in range(1, count))
    kept: list[tuple[str, Array]] = []
    for pair in (pair for each in planes for pair in combinations(each, 2)):
        if (crease := _crease(*pair)) is None:
            continue
        # The largest planes come first; what is left over of them gives echoes of their crease.
        line = stroke(crease[1], 1)
        echo = any(stroke(other, 5 * _STROKE_PX)[line].mean() > 0.3 for _, other in kept)
        if line.any() and suspected[line].mean() > 0.3 and not echo:
            kept.append(crease)
            flat = np.any(
                [np.abs((points - f.center) @ f.normal) < _FLATNESS for f in pair], axis=0
            )
            faces, reach = cv2.medianBlur(flat.astype(np.uint8), 5), np.ones((15, 15))
            spared = level & (cv2.erode(faces, reach) > 0)
            haze = (cv2.dilate(faces, reach) > 0) & ~spared
            probability[haze | stroke(crease[1], 5 * _STROKE_PX)] = 0
    for kind, ends in kept:
        line = stroke(ends, _STROKE_PX)
        probability[line], kind_index[line] = 1, mask.kinds.index(kind)
    return SeamMask(probability, mask.kinds, kind_index)
