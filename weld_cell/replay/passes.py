"""A job's scan passes, worked out from where the laser travelled along a seam."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from scipy.spatial import cKDTree

from weld_cell.replay.tracks import Track, around
from weld_cell.replay.transforms import Sample
from weld_core.bags import Bag
from weld_core.cell import LaserSettings
from weld_core.curves import arclength, interpolate, nearest, stations, tangents
from weld_core.decoding import profile_from_cloud, stamp_of
from weld_core.geometry import Array, apply, unit
from weld_core.seam import Seam
from weld_planning.course import split_at_corners
from weld_tracking.measuring import Sighting, measure_at

_STEP_M = 0.0005
_STATION_M = 0.002
_ASKEW = np.radians(20)  # less than the bluntest corner
_WIRE_ON_SEAM_M = 0.005  # while scanning, it is over twice as far off
_NEAR_THE_WIRE_M = 0.01
_MIN_NEW_SHARE = 0.2
_PROFILE_SPACING_M = 0.00035  # the correction has use for one profile in each half millimetre

Pass = tuple[Sample, ...]
"""The laser's poses along a leg, half a millimetre or more apart."""

Scans = list[list[Pass]]
"""The passes over each leg of a seam, before one weld."""


def _spaced(samples: Iterable[Sample]) -> Iterator[Sample]:
    """Samples far enough apart to give the direction of travel."""
    before = np.full(3, np.inf)
    for sample in samples:
        if np.linalg.norm(sample.pose[:3, 3] - before) >= _STEP_M:
            before = sample.pose[:3, 3]
            yield sample


def _stations(leg: Seam, overrun: float) -> tuple[Array, Array, Array]:
    """Points and directions along a leg, run on straight, and which lie on the leg itself."""
    overrun *= not leg.closed
    distance = stations(leg.length + 2 * overrun, _STATION_M) - overrun
    beyond, known = distance - np.clip(distance, 0, leg.length), arclength(leg.points)
    directions = unit(interpolate(distance, known, tangents(leg.points)))
    points = interpolate(distance, known, leg.points) + beyond[:, None] * directions
    return points, directions, beyond == 0


def _find_passes(
    samples: Iterable[Sample], seams: list[list[Seam]], tip: Array, laser: LaserSettings
) -> list[list[Scans]]:
    """For each seam, the passes that show its open joint, apart for each weld that followed.

    A pass counts if it covers new ground before the wire has come to that ground. That leaves out
    the weld, during which the laser also follows the seam, and the repeated pass over the bead.

    Args:
        samples: The laser's poses. They are read only until all seams are scanned or welded.
        seams: The legs of each seam.
        tip: The wire's tip, in the laser's frame.
        laser: Gives the size of the window, and how far passes overrun.
    """
    legs = [(seam, leg) for seam, each in enumerate(seams) for leg in range(len(each))]
    tables = [_stations(seams[seam][leg], laser.overrun_mm / 1000) for seam, leg in legs]
    points, directions, needed = map(np.concatenate, zip(*tables, strict=True))
    owners = np.repeat(legs, [len(table[0]) for table in tables], axis=0)
    # Legs cross at a corner, so direction counts beside place, each in units of its tolerance.
    scale = np.repeat([2000 / laser.width_mm, 1 / _ASKEW], 3)
    ways = cKDTree(scale * np.block([[points, directions], [points, -directions]]))
    places, unseen = cKDTree(points), np.ones(len(points), bool)

    visits: list[list[Scans]] = [[] for _ in seams]
    welded = [True] * len(seams)  # since each one's last scan

    def steps() -> Iterator[tuple[tuple[int, int] | None, int, Sample]]:
        """The leg that each step scans, if any, with the station and the sample at its end."""
        for before, after in pairwise(_spaced(samples)):
            place, wire = after.pose[:3, 3], apply(after.pose, tip)
            off, way = ways.query(scale * np.append(place, unit(place - before.pose[:3, 3])))
            clearance, closest = places.query(wire)
            if welding := clearance < _WIRE_ON_SEAM_M:
                own = owners[:, 0] == (seam := owners[closest, 0])
                unseen[own & (np.linalg.norm(points - wire, axis=1) < _NEAR_THE_WIRE_M)] = False
                welded[seam] = True
            station = way % len(points)
            yield (None if welding or off > 1 else tuple(owners[station])), station, after
            if not (unseen & needed).any():
                return

    for owner, group in groupby(steps(), lambda step: step[0]):
        if owner is not None:
            (seam, leg), (_, visited, scan) = owner, zip(*group, strict=True)
            covered = np.unique(np.add.outer(visited, [-1, 0, 1]).clip(0, len(points) - 1))
            if unseen[covered].mean() > _MIN_NEW_SHARE:
                if welded[seam]:
                    visits[seam].append([[] for _ in seams[seam]])
                unseen[covered], welded[seam] = False, False
                visits[seam][-1][leg].append(scan)
    return visits


def scanned_part(seam: Seam, scans: Scans) -> Seam | None:
    """The stretch of a seam that some passes cover; None if that is about all of it."""
    places = np.array([sample.pose[:3, 3] for leg in scans for scan in leg for sample in scan])
    along = np.sort(nearest(seam.points, places)[0])
    if seam.closed:  # it starts after the widest gap
        start = along[(np.diff(along, append=along[0] + seam.length).argmax() + 1) % len(along)]
        along = start + (along - start) % seam.length
    part = seam.between(along.min(), along.max())
    return part if seam.length - part.length > _NEAR_THE_WIRE_M / 2 else None


def _runs_backward(scan: Pass, leg: Seam) -> bool:
    """Whether a pass went along a leg from its end to its start."""
    places = np.array([sample.pose[:3, 3] for sample in scan])
    along = tangents(leg.points)[cKDTree(leg.points).query(places[1:])[1]]
    return bool(np.sum(np.diff(places, axis=0) * along) < 0)


def as_travelled(legs: list[Seam], scans: Scans) -> tuple[list[Seam], Scans]:
    """Legs and their passes in the order of travel: a job goes whichever way suits the arm."""
    if any(_runs_backward(own[0], leg) for own, leg in zip(scans, legs, strict=True) if own):
        return split_at_corners(Seam.through(legs).take(slice(None, None, -1))), scans[::-1]
    return legs, scans


@dataclass(frozen=True)
class RecordedLaser:
    """The laser in a bag. Its stamps are ``delay`` seconds late, and it has the wire at ``tip``."""

    bag: Bag
    topic: str
    track: Track
    delay: float
    tip: Array
    settings: LaserSettings

    def passes(self, since: float, seams: list[list[Seam]]) -> list[list[Scans]]:
        """For each seam, the scans of its open joint that came after a time."""
        samples = self.track.samples(self.bag.between(since))
        return _find_passes(samples, seams, self.tip, self.settings)

    def measure(self, scans: Scans) -> list[list[Sighting]]:
        """For each leg, the joint in its passes' profiles."""
        return [[each for scan in leg for each in self._measure(scan)] for leg in scans]

    def _measure(self, scan: Pass) -> list[Sighting]:
        """A fast sensor's profiles are thinned."""
        times = [sample.stamp + self.delay for sample in scan]
        travel = arclength(np.array([sample.pose[:3, 3] for sample in scan]))
        stretch, profiles, due = around(self.bag, scan[0], scan[-1]), [], 0.0
        for _, _, cloud in stretch.read(self.topic):
            if (travelled := np.interp(stamp_of(cloud), times, travel, np.nan, np.nan)) >= due:
                profiles.append(profile_from_cloud(cloud))
                due = travelled + _PROFILE_SPACING_M
        stamps = np.array([profile.stamp - self.delay for profile in profiles])
        return [*measure_at(profiles, self.track.at(stretch, stamps))]
