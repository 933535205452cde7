"""Scans and welds for one cell, held alike so that the arm's errors cancel between them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree

from weld_core.cell import Cell
from weld_core.curves import interpolate, nearest, resample, stations
from weld_core.geometry import Array, describe
from weld_core.seam import Seam
from weld_planning.checks import Checker, Move
from weld_planning.course import CORNER_TURN, Course, split_at_corners
from weld_planning.directions import uphill, ways_along
from weld_planning.ladder import Ladder
from weld_planning.likeness import Postures
from weld_planning.manner import FREE, Manner
from weld_planning.passes import Pass, lift, plan_passes, postures
from weld_planning.planner import Berth, Impasse, Planner, Unreachable
from weld_planning.route import Route, Sweep
from weld_planning.timing import ARC_OFF, WELDING
from weld_planning.tool_poses import (
    at_work_angle,
    extreme_choices,
    scan_choices,
    seam_from_laser,
    seam_from_torch,
    weld_choices,
)
from weld_planning.transit import short_order, transit

_SCAN_BERTH = Berth(nozzle=0.003, rest=0.003, wire=0.004)
_TRIAL_BERTH = Berth(nozzle=0.0015, rest=0.003, wire=None)
_WELD_BERTH = Berth(nozzle=0.001, rest=0.002, wire=None)  # less, for the laser's correction
_ESCAPE_BERTH = Berth(nozzle=0.0005, rest=0.0005, wire=None)
_MAX_CLOUD_SHIFT = 0.003
_MAX_CREASE_SHIFT = 0.006  # a fillet is placed by those very points, so they share all its error
_NEAR_WORK = 0.08
_PASS_OVERLAP = 0.003
_SCAN_MARGIN = _PASS_OVERLAP + 0.002  # a rescan may lie a little further on
_MAX_SCAN_TURN_RATE = np.radians(50)
_CHEAP = 0.3
_ALIKE = 0.2
_MAX_UNLIKE = 0.6
_DRAFTS = 3


@dataclass(frozen=True)
class Rehearsal:
    """A seam that the arm can scan and, if it lies where the camera says, weld.

    Attributes:
        seam: In the direction, and from the start, that suit the arm.
        scans: For each leg, passes that cover it and overrun its ends.
        weld: One pass for each arc.
        unlikeness: Between scans and weld: the RMS angle between like links, in radians.
        manner: That in which it was planned.
    """

    seam: Seam
    scans: list[list[Pass]]
    weld: list[Pass]
    unlikeness: float
    manner: Manner

    @property
    def legs(self) -> list[Seam]:
        """What the scans follow."""
        return _scanned_legs(self.seam, self.manner)


def _scanned_legs(seam: Seam, manner: Manner) -> list[Seam]:
    first, last = manner.unscanned
    return split_at_corners(seam.between(first, seam.length - last) if first or last else seam)


def _cloud_shift(seen: Seam, corrected: Seam) -> tuple[float, ...]:
    """The camera's points share the error of its seam, up to what the arm can be off by."""
    feet = nearest(resample(seen.points, 0.001), corrected.points, extend=not seen.closed)[1]
    shift = np.median(corrected.points - feet, axis=0)
    most = _MAX_CREASE_SHIFT if seen.kind == "fillet" else _MAX_CLOUD_SHIFT
    return tuple(shift / max(float(np.linalg.norm(shift)) / most, 1))


@dataclass(frozen=True)
class Motion:
    """Plans motion for one cell, on any back end. Failures raise `Unreachable`."""

    cell: Cell
    planner: Planner

    @property
    def _checker(self) -> Checker:
        return Checker(self.cell, self.planner)

    def check(self, move: Move, here: Array) -> None:
        """The last check before a goal is sent to an arm that rests at ``here``."""
        self._checker.check(move, here)

    def transit(self, start: Array, goal: Array) -> Move:
        """A free move between two joint positions."""
        return transit(self._checker, start, goal)

    def back_off(self, here: Array) -> Move | None:
        """Straight out, if the tip may have been left at the work."""
        distances = self.planner.obstacles.distances(self.cell.robot.tip(here), _NEAR_WORK)
        if min(map(float, distances.values())) >= _NEAR_WORK:
            return None
        try:
            return lift(self._checker, here, _ESCAPE_BERTH, down=False)
        except Unreachable as snag:
            raise Unreachable(f"jog the torch clear; it cannot back off: {snag}") from snag

    def order(self, rehearsals: Sequence[Rehearsal]) -> list[int]:
        """A short order in which to work on seams, each of which starts and ends with its scans."""
        visits = [
            (each.scans[0][0].approach.positions[0], each.scans[-1][-1].retreat.positions[-1])
            for each in rehearsals
        ]
        return short_order(self.cell.home, visits, self.cell.robot.limits[2])

    def weld(self, seam: Seam, speed: float, *, after: Rehearsal | None = None) -> list[Pass]:
        """Weld a seam from its first point at ``speed`` m/s, with one pass for each arc.

        Args:
            seam: In ``base_link``.
            speed: The travel speed.
            after: The rehearsal whose scans measured this seam, if any did.
        """
        if after is None:
            return self._weld(self._sweep(seam, speed, _WELD_BERTH), None)[0]
        berth = replace(_WELD_BERTH, cloud_shift=_cloud_shift(after.seam, seam))
        return self._weld_like(self._sweep(seam, speed, berth, after.manner), after.scans)[0]

    def rehearse(
        self, seam: Seam, speed: float, *, as_given: bool = False, manner: Manner = FREE
    ) -> Rehearsal:
        """Plan a seam's scans and a trial weld, on the best way along it unless ``as_given``."""
        seams = [uphill(seam)] if as_given else ways_along(self.cell, seam)
        ways = [
            (
                way,
                self._sweep(way, speed, _TRIAL_BERTH, manner if way is seam else manner.reversed()),
            )
            for way in seams
        ]
        failures: list[Unreachable] = []
        for breadth in range(3):
            drafts, found = [], []
            for way, sweep in ways:
                try:
                    drafts.append((self._ladder(sweep, breadth).search()[0], way, sweep))
                except Unreachable as failure:
                    failures.append(failure)
            drafts.sort(key=lambda draft: draft[0].cost)
            for route, way, sweep in drafts[:_DRAFTS]:
                if breadth == 0 and route.cost > _CHEAP:
                    break
                try:
                    scans = self._scans(way, sweep.manner, self._postures(route))
                    found.append(
                        Rehearsal(way, scans, *self._weld_like(sweep, scans), sweep.manner)
                    )
                except Unreachable as failure:
                    failures.append(failure)
                    in_scan = isinstance(failure, Impasse) and failure.scanning
                    if in_scan and manner.bend and not found:
                        raise  # in a given posture, no other weld changes what can be scanned
                if found and found[-1].unlikeness < _ALIKE:
                    break
            if found:
                return min(found, key=lambda each: each.unlikeness)
        raise failures[-1]

    def scannable(self, seam: Seam, posture: Manner) -> list[tuple[float, float]]:
        """The stretches of a seam, and of the overruns at its ends, that one posture can scan."""
        spans = self._scan_survey(seam, posture).spans(closed=seam.closed)
        return [(first + _SCAN_MARGIN, last - _SCAN_MARGIN) for first, last in spans]

    def weldable(
        self, seam: Seam, speed: float, posture: Manner, *, as_given: bool
    ) -> list[tuple[float, float]]:
        """Likewise for welding, in either direction unless ``as_given``."""
        return self._weld_survey(seam, speed, posture, as_given=as_given).spans(closed=seam.closed)

    def hindrance(self, seam: Seam, speed: float, distance: float) -> str:
        """What keeps the torch, or else the laser, from a place on a seam; nothing if both fit."""
        spot = seam.between(max(distance - 0.002, -np.inf if seam.closed else 0), distance + 0.002)
        if cause := self._weld_survey(spot, speed, FREE, as_given=False).hindrance(0.002):
            return cause
        cause = self._scan_survey(spot, FREE).hindrance(0.002)
        return cause and f"it cannot be scanned: {cause}"

    def _scan_survey(self, seam: Seam, posture: Manner) -> Ladder:
        overrun = (self.cell.settings.laser.overrun_mm / 1000 + _SCAN_MARGIN) * (not seam.closed)
        sweep = self._scan_sweep(self._course(seam), (overrun, overrun), posture)
        choices = scan_choices(self.cell.settings.procedure, cornered=False)
        return Ladder(self._checker, sweep, choices)

    def _weld_survey(self, seam: Seam, speed: float, posture: Manner, *, as_given: bool) -> Ladder:
        choices = extreme_choices(self.cell.settings.procedure, either_way=not as_given)
        return Ladder(self._checker, self._sweep(seam, speed, _TRIAL_BERTH, posture), choices)

    def _course(self, seam: Seam) -> Course:
        return Course.along(at_work_angle(seam, self.cell.settings.procedure))

    def _sweep(self, seam: Seam, speed: float, berth: Berth, manner: Manner = FREE) -> Sweep:
        span = 0, (course := self._course(seam)).length
        return Sweep(course, span, "tcp", seam_from_torch, speed, WELDING, berth, None, manner)

    def _scan_sweep(self, course: Course, overruns: Sequence[float], manner: Manner) -> Sweep:
        distance = stations(course.length, 0.001)
        bend = np.gradient(course.turning(distance), distance).max() + 1e-9
        speed = min(self.cell.settings.laser.scan_speed_mm_s / 1000, _MAX_SCAN_TURN_RATE / bend)
        span = -overruns[0], course.length + overruns[1]
        return Sweep(
            course,
            span,
            "laser",
            seam_from_laser,
            speed,
            ARC_OFF,
            _SCAN_BERTH,
            _PASS_OVERLAP,
            manner,
        )

    def _ladder(self, sweep: Sweep, breadth: int, like: Postures | None = None) -> Ladder:
        mount, cornered = self.cell.robot.mount("laser", "tcp"), len(sweep.course.corners) > 0
        choices = weld_choices(self.cell.settings.procedure, mount, breadth, cornered=cornered)
        return Ladder(self._checker, sweep, choices, like)

    def _postures(self, route: Route) -> Postures:
        course = route.sweep.course
        distance = stations(course.length, 0.002)
        positions = interpolate(distance, route.distance, route.positions)
        return Postures(self.cell.robot, course.frames(distance)[:, :3, 3], positions)

    def _ladders(self, sweep: Sweep, like: Postures | None) -> Iterator[Ladder]:
        """Ever wider searches. The narrowest is worth having only if it finds something cheap."""
        if like is None:
            narrow = self._ladder(sweep, 0)
            with suppress(Unreachable):
                if narrow.search()[0].cost <= _CHEAP:
                    yield narrow
        yield from (self._ladder(sweep, breadth, like) for breadth in (1, 2))

    def _weld(self, sweep: Sweep, like: Postures | None) -> tuple[list[Pass], float]:
        """A weld and its unlikeness. One that is too unlike gives way to any earlier failure."""
        failures, settings = [], self.cell.settings
        for ladder in self._ladders(sweep, like):
            try:
                passes = plan_passes(self._checker, ladder)
            except Unreachable as failure:
                failures.append(failure)
                continue
            if (restarts := len(passes) - 1) > settings.procedure.max_restarts:
                raise Unreachable(
                    f"the seam from {describe(sweep.course.points[0])} needs more than "
                    f"{settings.robot.max_points} points, the most for one goal; raise "
                    f"max_restarts to {restarts} to weld it in {len(passes)} arcs"
                )
            try:
                return passes, self._unlikeness(sweep, passes, like) if like else 0.0
            except Impasse as unlike:
                raise (*failures, unlike)[0] from None
        raise failures[-1]

    def _unlikeness(self, sweep: Sweep, weld: list[Pass], scanned: Postures) -> float:
        """Too much of it, except at corners, makes the scans useless."""
        welded = postures(self.cell.robot, weld, "tcp")
        apart = scanned.unlikeness(welded.points, welded.positions[:, None])[:, 0]
        apart[cKDTree(sweep.course.corners).query(welded.points)[0] < CORNER_TURN] = 0
        if apart.max() > _MAX_UNLIKE:
            worst = welded.points[apart.argmax()]
            raise Impasse(
                f"the arm cannot stand alike for scan and weld at {describe(worst)}, so its own "
                "errors would reach the weld; turn or move the part",
                worst,
            )
        return float(np.sqrt(np.mean(apart**2)))

    def _weld_like(self, sweep: Sweep, scans: list[list[Pass]]) -> tuple[list[Pass], float]:
        passes = [each for leg in scans for each in leg]
        return self._weld(sweep, postures(self.cell.robot, passes, "laser"))

    def _scans(self, seam: Seam, manner: Manner, like: Postures) -> list[list[Pass]]:
        legs, found = _scanned_legs(seam, manner), []
        choices = scan_choices(self.cell.settings.procedure, cornered=len(legs) > 1)
        usual = (
            0.0 if seam.closed and len(legs) == 1 else self.cell.settings.laser.overrun_mm / 1000
        )
        overruns = np.full((len(legs), 2), usual)
        overruns[[0, -1], [0, 1]] = [
            usual if own is None else max(own, 0) for own in manner.overruns
        ]
        for leg, own in zip(legs, overruns.tolist(), strict=True):
            sweep = self._scan_sweep(self._course(leg), own, manner)
            found.append(plan_passes(self._checker, Ladder(self._checker, sweep, choices, like)))
        return found
