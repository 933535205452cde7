"""Where a known part lies on the table, told from its seams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial import cKDTree

from weld_core.curves import arclength, interpolate, resample
from weld_core.geometry import Array, apply, dot, pose
from weld_core.seam import Seam

END_SLACK_M = 0.02
"""By how much the camera may misjudge where a seam ends, in the two sightings together."""

_STRAY_M = 0.004
_SAME_SIDE = np.cos(np.radians(35))
_TRUST = (1, 1, 0.4)  # a wide gap may be taken for a groove, and its seam placed too low
_BESIDE_M = 0.02
_SAMPLES = 48
_STEP_M = 0.002


@dataclass(frozen=True)
class Match:
    """A pose of the part, and for each of its seams that is found there, which seen seam it is."""

    new_from_old: Array
    partners: dict[int, int]

    @property
    def turn(self) -> float:
        """About the vertical, in radians."""
        return float(np.arctan2(self.new_from_old[1, 0], self.new_from_old[0, 0]))


def work_top(cloud: Array, seam: Array) -> float:
    """How high the work stands beside a seam, which tells parts with like seams apart."""
    apart = cKDTree(seam[:, :2]).query(cloud[:, :2], distance_upper_bound=_BESIDE_M)[0]
    return float(np.percentile(np.append(cloud[np.isfinite(apart), 2], seam[:, 2]), 97))


def _level_fit(old: Array, new: Array) -> Array:
    """The shift along the table and the turn that best carry points onto their partners."""
    a, b = (points[:, 0] + 1j * points[:, 1] for points in (old, new))
    turn = np.angle(np.vdot(a - a.mean(), b - b.mean()))
    shift = b.mean() - a.mean() * np.exp(1j * turn)
    return pose((shift.real, shift.imag, 0), (0, 0, turn))


def _samples(seam: Seam) -> Array:
    along = np.linspace(0, seam.length, _SAMPLES, endpoint=not seam.closed)
    return interpolate(along, arclength(seam.points), seam.points)


def _guesses(known: Sequence[Seam], seen: Sequence[Seam]) -> Iterator[Array]:
    """Each way of laying one seam on another of its length."""
    for old in known:
        for new in seen:
            if old.closed == new.closed and abs(old.length - new.length) < 2 * END_SLACK_M:
                for way in (_samples(new), _samples(new)[::-1]):
                    for start in range(_SAMPLES if new.closed else 1):
                        yield _level_fit(_samples(old), np.roll(way, start, axis=0))


def _misfit(old: Seam, new: Seam) -> float:
    """The typical distance between two seams; infinite if they cannot be the same one."""
    ours, theirs = (resample(seam.points, _STEP_M) * _TRUST for seam in (old, new))
    apart = np.append(cKDTree(ours).query(theirs)[0], cKDTree(theirs).query(ours)[0])
    facing = dot(old.normals, new.normals[cKDTree(new.points).query(old.points)[1]])
    alike = apart.max() < END_SLACK_M and np.median(facing) > _SAME_SIDE
    return float(np.median(apart)) if alike else np.inf


def _match(known: Sequence[Seam], seen: Sequence[Seam], new_from_old: Array) -> Match:
    laid = [seam.transformed(new_from_old) for seam in known]
    misfits = np.minimum([[_misfit(old, new) for new in seen] for old in laid], 2 * _STRAY_M)
    pairs = zip(*(side.tolist() for side in linear_sum_assignment(misfits)), strict=True)
    return Match(new_from_old, {old: new for old, new in pairs if misfits[old, new] < _STRAY_M})


def _refined(known: Sequence[Seam], seen: Sequence[Seam]) -> Iterator[Array]:
    """Each guess from one seam, fitted to all that lie near it."""
    old = np.vstack([*map(_samples, known)])
    new = np.vstack([resample(seam.points, _STEP_M / 2) for seam in seen])
    tree = cKDTree(new)
    for guess in _guesses(known, seen):
        for _ in range(4):
            apart, nearest = tree.query(apply(guess, old))
            if (near := apart < END_SLACK_M / 2).sum() > 2:
                guess = _level_fit(old[near], new[nearest[near]])
        yield guess


def best_matches(known: Sequence[Seam], seen: Sequence[Seam]) -> list[Match]:
    """The poses that account for the most seams, the least turned first."""
    found = [_match(known, seen, guess) for guess in _refined(known, seen)]
    most = max((len(match.partners) for match in found), default=0)
    best = [match for match in found if len(match.partners) == most > 0]
    return sorted(best, key=lambda match: abs(match.turn))
