"""Every seam that any of the taught views shows, once."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from scipy.ndimage import map_coordinates
from scipy.spatial import cKDTree

from weld_core.cell import Settings
from weld_core.errors import Refusal
from weld_core.geometry import Array, apply, describe, dot
from weld_core.mask import SeamMask
from weld_core.seam import Centerline, Seam
from weld_planning.faces import at_inside_corners, has_bead, to_walls, under_a_web
from weld_planning.stitching import Stretch, stitch
from weld_planning.surfaces import Surfaces
from weld_planning.survey import bare_table, find_seams, locate, outside_depth, without_table
from weld_planning.tracing import trace
from weld_planning.tubes import Tube, find_tubes
from weld_planning.views import View, merge, seen_from

_BORDER_PX = 16
_EXPLAINED_PX = 6
_ECHO_PX = 16
_ECHO_M = 0.02
_OWN_BELIEF = 0.3
_NEWS_PX = 20
_SCRATCH_M = 0.15
_FACING = 0.6  # the cosine between a seam's normal and the way to a camera that sees it
_GRAZING = 0.4  # likewise for one that looks down a web, and so cannot locate the seam at its foot


@dataclass(frozen=True)
class Finding:
    """A centerline in the first view's pixels, with its seam or with the reason why it has none.

    ``walls`` are the points at which the seam ends against one. It is ``welded`` if it has a bead.
    ``solid`` are points on the work that are known from a fit, though no view may show them.
    """

    line: Centerline
    seam: Seam | None
    reason: str = ""
    walls: Sequence[Sequence[float]] = ()
    welded: bool = False
    solid: Array = field(default_factory=lambda: np.empty((0, 3)))


def _cut_ends(line: Centerline, view: View) -> tuple[bool, bool]:
    """Which ends lie at the border of the image, or of that part of it which has depth."""
    blind = np.pad(outside_depth(view.frame.depth), _BORDER_PX, constant_values=True)
    first, last = (
        not line.closed and bool(blind[v : v + 2 * _BORDER_PX, u : u + 2 * _BORDER_PX].any())
        for u, v in line.pixels[[0, -1]].clip(0).astype(int)
    )
    return first, last


def _unexplained(
    line: Centerline,
    view: View,
    known: Sequence[Stretch],
    cosine: float,
    reach_px: float = _EXPLAINED_PX,
) -> int:
    """How many of a line's pixels show none of the known seams from the side that they face."""
    eye, pixels = view.base_from_camera[:3, 3], [np.empty((0, 2))]
    for seam in (each.seam for each in known):
        back = eye - seam.points
        facing = dot(back, seam.normals) > cosine * np.linalg.norm(back, axis=1)
        pixels.append(seen_from(view, seam.points[facing])[0])
    return int((cKDTree(np.vstack(pixels)).query(line.pixels)[0] > reach_px).sum())


def _has_news(view: View, known: Sequence[Stretch], settings: Settings) -> bool:
    if any(any(each.cut) for each in known):
        return True
    lines = trace(without_table(view.mask, bare_table(view.points, settings.table)))
    return any(_unexplained(line, view, known, _FACING) > _NEWS_PX for line in lines)


def _in_first_view(line: Centerline, points: Array, first: View) -> Centerline:
    return replace(line, pixels=seen_from(first, points)[0].astype(float), corners=())


def _finding(stretch: Stretch, first: View, its_lines: Sequence[Centerline]) -> Finding:
    seam, line = stretch.seam, stretch.line
    if len(seam.points) != len(line.pixels) or not any(line is each for each in its_lines):
        line = _in_first_view(line, seam.points, first)
    for end in seam.points[[0, -1]][[*stretch.cut]]:
        reason = f"the seam runs out of sight at {describe(end)}; teach a view that shows its end"
        return Finding(line, seam, reason)
    return Finding(line, seam)


def _between_walls(finding: Finding, first: View) -> list[Finding]:
    """A fillet, cut at its inside corners: no torch goes round one."""
    seam = finding.seam
    if seam is None or seam.kind != "fillet" or len(legs := at_inside_corners(seam)) == 1:
        return [finding]
    return [
        replace(finding, line=_in_first_view(finding.line, leg.points, first), seam=leg)
        for leg in legs
    ]


def _by_its_faces(finding: Finding, seen: Surfaces) -> Finding:
    seam = finding.seam
    if seam is None or seam.kind != "fillet" or seam.closed:
        return finding
    if has_bead(seam, seen):
        return replace(finding, welded=True)
    seam, walls = to_walls(seam, seen)
    return replace(finding, seam=seam, walls=walls)


def _rough_points(line: Centerline, view: View) -> Array:
    rays = view.frame.camera.rays(line.pixels) * np.nanmedian(view.frame.depth)
    return apply(view.base_from_camera, rays)


def _stretch(line: Centerline, view: View, seen: Surfaces, settings: Settings) -> Stretch:
    seam = locate(line, view, settings)
    if seam.kind != "fillet" and under_a_web(seam, seen):
        raise Refusal("a web stands on the seam; teach a view that looks at its side")
    return Stretch(seam, _cut_ends(line, view), line)


def _is_its_own(line: Centerline, view: View) -> bool:
    """Whether a view's own mask shows a line, which `merge` may have carried over from another."""
    nearby = cv2.dilate(view.mask.probability, np.ones((_EXPLAINED_PX + 1,) * 2))
    return bool(map_coordinates(nearby, line.pixels.T[::-1], order=0).mean() > _OWN_BELIEF)


def _without_echoes(known: list[Stretch]) -> list[Stretch]:
    """Masks wander onto the shadows beside a fillet, where no other joint would have room."""

    def echoes(seam: Seam, fillet: Seam) -> bool:
        apart, nearest = cKDTree(fillet.points).query(seam.points)
        same_side = dot(seam.normals, fillet.normals[nearest]) > _FACING
        beside = (apart < _ECHO_M) & (same_side | (seam.kind != "fillet"))
        return fillet.kind == "fillet" and bool(beside.mean() > 0.8)

    return [
        each
        for index, each in enumerate(known)
        if not any(echoes(each.seam, earlier.seam) for earlier in known[:index])
    ]


def _traced(
    first: View, views: Sequence[View], seen: Surfaces, settings: Settings, *, hopeful: bool = False
) -> tuple[SeamMask, list[Finding]]:
    mask, lines = find_seams(first, settings)
    known: list[Stretch] = []
    failed: list[tuple[Centerline, View, str]] = []
    for index, view in enumerate(views):
        if index and not _has_news(view, known, settings):
            continue
        others = *views[:index], *views[index + 1 :]
        merged = merge([view, *others], hopeful=hopeful) if index else first
        for line in find_seams(merged, settings)[1] if index else lines:
            try:
                stretch = _stretch(line, merged, seen, settings)
            except Refusal as refusal:
                failed += [(line, merged, str(refusal))] * _is_its_own(line, view)
                continue
            main = not index and len(line.pixels) == max(len(each.pixels) for each in lines)
            if main or stretch.seam.kind == "fillet" or _is_its_own(line, view):
                known.append(stretch)
        known = _without_echoes(stitch(known, settings.camera.min_seam_mm / 1000))
    return mask, [_finding(stretch, first, lines) for stretch in known] + [
        Finding(_in_first_view(line, _rough_points(line, view), first), None, reason)
        for line, view, reason in failed
        if _unexplained(line, view, known, _GRAZING, _ECHO_PX) > len(line.pixels) / 2
    ]


def _faint(views: Sequence[View], seen: Surfaces, settings: Settings) -> list[Finding]:
    """The longest seam that any one view shows, if it is too long to be a scratch.

    A tight joint in dark steel may show from one side only.
    """
    _, findings = _traced(merge(views, hopeful=True), views, seen, settings, hopeful=True)
    lengths = [each.seam.length if each.seam else 0 for each in findings]
    return [findings[np.argmax(lengths)]] if max(lengths, default=0) > _SCRATCH_M else []


def _without(tubes: Sequence[Tube], view: View) -> View:
    hidden = np.any([tube.silhouette(view) for tube in tubes], axis=0)
    return replace(view, mask=replace(view.mask, probability=view.mask.probability * ~hidden))


def overview(
    first: View, views: Sequence[View], settings: Settings
) -> tuple[SeamMask, list[Finding]]:
    """The first view's mask, and what all views find. ``first`` is the `merge` of the views."""
    tubes = find_tubes(seen := Surfaces.of(views, settings.table.max_m[2]))
    bare, *rest = (_without(tubes, view) for view in (first, *views))
    mask, findings = _traced(bare, rest, seen, settings)
    if len(views) > 1 and not (findings or tubes):
        findings = _faint(views, seen, settings)
    findings = [
        _by_its_faces(part, seen) for each in findings for part in _between_walls(each, first)
    ]
    for tube in tubes:
        pixels = seen_from(first, tube.seam.points)[0].astype(float)
        line = Centerline(pixels, (), "fillet", tube.confidence)
        findings.append(Finding(line, tube.seam, solid=tube.wall))
    at_tubes = first.mask.probability - bare.mask.probability
    return replace(mask, probability=np.maximum(mask.probability, at_tubes)), findings
