"""A seam that the arm cannot take whole, as the pieces that it can, and the lengths that are left.

Each piece is scanned and welded in one posture, so that the arm's errors still cancel.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from weld_core.curves import arclength, nearest
from weld_core.geometry import Array
from weld_core.seam import Seam
from weld_planning.course import Course
from weld_planning.manner import Manner
from weld_planning.motion import Motion, Rehearsal
from weld_planning.planner import Impasse, Unreachable
from weld_planning.reaches import (
    OVERLAP_M,
    SHORTEST_M,
    SHY_M,
    Reach,
    chain_along,
    chain_round,
    faults_of,
)

_OVERRUN_M = 0.002
_OFF_THE_WALL_M = 0.002  # no laser checks where the camera has put that
_UNDER_A_TACK_M = 0.015  # a scan may end on a tack weld or a bead, and so lose the joint early
_UNDER_THE_BEAD_M = 0.001
_ATTEMPTS = 10
_PAST_A_SCAN_M = (0.005, 0.01, 0.015)
_LASER_SHADOW_M = 0.15  # the furthest that a wall keeps the laser off


@dataclass(frozen=True)
class Gap:
    """A stretch that no piece covers, and why."""

    seam: Seam
    reason: str


@dataclass(frozen=True)
class Division:
    """A seam, in the direction of its first piece, with its pieces and its gaps."""

    seam: Seam
    pieces: list[Rehearsal]
    gaps: list[Gap]

    @classmethod
    def whole(cls, plan: Rehearsal) -> "Division":
        """One piece that leaves nothing, as most seams are."""
        return cls(plan.seam, [plan], [])


def _length(covered: Sequence[Array]) -> float:
    """What some pieces weld, if each is to overlap the next."""
    return sum(last - first - OVERLAP_M for first, last in covered)


@dataclass(frozen=True)
class _Divider:
    """One seam. ``walls`` says which of its ends lie toward one."""

    motion: Motion
    seam: Seam
    speed: float
    as_given: bool
    trimmed: tuple[bool, bool]
    walls: tuple[bool, bool]

    def _reaches(self) -> Iterator[Reach]:
        usual, lap = int(np.sign(self.motion.cell.home[4])), self.seam.length
        for bend, side in product((usual, -usual), (1, -1)):
            posture = Manner(bend, side)
            if not (scans := self.motion.scannable(self.seam, posture)):
                continue
            welds = self.motion.weldable(self.seam, self.speed, posture, as_given=self.as_given)
            for scanned, (first, last) in product(scans, welds):
                first += _OFF_THE_WALL_M * self.walls[0]
                last -= _OFF_THE_WALL_M * self.walls[1]
                for by in lap * np.array([0, -1, 1] if self.seam.closed else [0]):
                    yield Reach(posture, first + by, last + by, scanned)

    def _measurable(self, reaches: Sequence[Reach], beyond: float) -> list[Reach]:
        """Each with its weld no further than ``beyond`` from its scan, except before a wall."""
        most = self.motion.cell.settings.procedure.max_unmeasured_mm / 1000
        blind, found = max(most - _UNDER_A_TACK_M, -_OVERRUN_M), []
        for reach in reaches:
            low, high = reach.scanned
            shaded = np.less((low, self.seam.length - high), _LASER_SHADOW_M) & self.walls
            before, after = np.where(shaded, blind, min(beyond, blind))
            first, last = max(reach.first, low - before), min(reach.last, high + after)
            found.append(replace(reach, first=first, last=last))
        return [each for each in found if each.worthwhile]

    def _chain(self, reaches: Sequence[Reach]) -> list[Reach]:
        """A loop has no end to find, so its welds may outrun their scans to close a gap."""
        lap, most = self.seam.length, self.motion.cell.settings.procedure.max_pieces
        if not self.seam.closed:
            return chain_along(self._measurable(reaches, -_OVERRUN_M), 0, lap, most)
        chains = [chain_round(self._measurable(reaches, m), lap, most) for m in _PAST_A_SCAN_M]
        return min(filter(None, chains), key=lambda chain: faults_of(chain, lap)[0], default=[])

    def _cut(self, first: float, last: float) -> float:
        """A place near the middle of a stretch, on a straight if there is one."""
        places, course = first + (last - first) * np.linspace(0.2, 0.8, 25), Course.along(self.seam)
        around = np.mod(places[:, None] + [-0.012, 0.012], course.length)
        ahead = course.frames(around.ravel())[:, :3, 0].reshape(-1, 2, 3)
        turn = np.linalg.norm(ahead[:, 1] - ahead[:, 0], axis=1)
        return float(places[np.argmin(turn + 0.2 * np.abs(np.linspace(-1, 1, 25)))])

    def _ends(self, chain: Sequence[Reach]) -> tuple[Array, Array]:
        """Where each piece starts and ends, (n, 2), and whether another overlaps it there."""
        ends, lap = np.reshape([(r.first, r.last) for r in chain], (-1, 2)), self.seam.length
        joined = np.zeros(ends.shape, bool)
        for before in range(len(chain) - (not self.seam.closed)):
            after = (before + 1) % len(chain)
            ahead = lap * (after == 0)
            first = max(ends[after, 0] + ahead, ends[before, 0] + SHORTEST_M)
            last = min(ends[before, 1], ends[after, 1] + ahead - SHORTEST_M)
            if last - first >= OVERLAP_M:
                cut = self._cut(first + OVERLAP_M / 2, last - OVERLAP_M / 2)
                ends[before, 1], ends[after, 0] = cut + OVERLAP_M / 2, cut - OVERLAP_M / 2 - ahead
                joined[before, 1] = joined[after, 0] = True
        return ends, joined

    def _piece(self, reach: Reach, ends: Array, joined: Array) -> Rehearsal:
        usual = self.motion.cell.settings.laser.overrun_mm / 1000
        room = (ends[0] - reach.scanned[0], reach.scanned[1] - ends[1])
        overruns: list[float | None] = []
        unmeasured = []
        for end, short in enumerate((ends[0], self.seam.length - ends[1])):
            own = short < 1e-4 and not (self.seam.closed or self.trimmed[end] or self.walls[end])
            overruns.append(
                None if own and room[end] > usual - 1e-4 else float(min(room[end], _OVERRUN_M))
            )
            hidden = joined[end] or room[end] < -1e-4
            unmeasured.append(float(hidden * (max(-room[end], 0) + _UNDER_A_TACK_M)))
        manner = replace(reach.posture, overruns=tuple(overruns), unmeasured=tuple(unmeasured))  # type: ignore[arg-type]
        piece = self.seam.between(*ends)
        return self.motion.rehearse(piece, self.speed, as_given=self.as_given, manner=manner)

    def _without(
        self, reaches: list[Reach], failed: Reach, snag: Unreachable, earlier: Sequence[Array]
    ) -> list[Reach]:
        """The reaches, less what a piece's failure has shown to be beyond them.

        Another posture that ends at the same place has met the same obstacle. A place is given
        more room for each of the ``earlier`` failures near it.
        """
        if not isinstance(snag, Impasse):
            return [each for each in reaches if each.posture != failed.posture]
        seam = self.seam
        near = sum(np.linalg.norm(each - snag.place) < SHORTEST_M for each in earlier)
        along = nearest(seam.points, snag.place[None], extend=not seam.closed)[0][0]
        for place in along + seam.length * (np.arange(-1, 3) if seam.closed else np.zeros(1)):
            reaches = [
                part
                for each in reaches
                for part in (
                    each.around(place, SHY_M * (1 + near / 2), scanning=snag.scanning)
                    if each.posture == failed.posture or each.ends_near(place)
                    else [each]
                )
            ]
        return reaches

    def _at_a_wall(self, pieces: Sequence[Rehearsal]) -> str:
        most_mm = self.motion.cell.settings.procedure.max_unmeasured_mm
        if max(max(each.manner.unmeasured) for each in pieces) < most_mm / 1000 - 1e-6 and most_mm:
            return "the tool has no room before the wall"
        return f"a wall keeps the laser from it, and max_unmeasured_mm is {most_mm:g}"

    def _gaps(
        self, pieces: Sequence[Rehearsal], covered: list[Array], failure: str
    ) -> Iterator[Gap]:
        lap = self.seam.length
        start, stop = (covered[-1][1] - lap, covered[-1][0]) if self.seam.closed else (0, lap)
        for first, last in np.reshape([start, *np.ravel(covered), stop], (-1, 2)):
            if last - first < _UNDER_THE_BEAD_M:
                continue
            walled = (self.walls[0] and first == 0) or (self.walls[1] and last == lap)
            if walled and last - first < _LASER_SHADOW_M:
                reason = self._at_a_wall(pieces)
            else:
                reason = self.motion.hindrance(self.seam, self.speed, (first + last) / 2)
            yield Gap(self.seam.between(first, last), reason or failure)

    def _in_one_lap(self, reaches: Sequence[Reach]) -> Division | None:
        """A loop as it is, if some posture goes all the way round."""
        for reach in reaches:
            start = max(reach.first, reach.scanned[0]) + OVERLAP_M
            if min(reach.last, reach.scanned[1]) > start + self.seam.length:
                index = np.searchsorted(arclength(self.seam.points), start % self.seam.length)
                loop = self.seam.starting_at(int(index))
                with suppress(Unreachable):
                    return Division.whole(
                        self.motion.rehearse(loop, self.speed, as_given=True, manner=reach.posture)
                    )
        return None

    def _search(self, reaches: list[Reach]) -> tuple[list[Rehearsal], list[Array], str]:
        """The pieces that cover the most, their ends, and the last failure."""
        failure = "no posture of the arm carries on there"
        failed: list[Array] = []
        planned: dict[object, Rehearsal] = {}
        tries: list[tuple[list[Rehearsal], list[Array]]] = []
        for _ in range(_ATTEMPTS):
            chain, pieces, covered = self._chain(reaches), [], []
            for reach, ends, joined in zip(chain, *self._ends(chain), strict=True):
                try:
                    if (key := (reach.posture, *ends, *joined)) not in planned:
                        planned[key] = self._piece(reach, ends, joined)
                    pieces.append(planned[key])
                    covered.append(ends)
                except Unreachable as snag:
                    reaches, failure = self._without(reaches, reach, snag, failed), str(snag)
                    failed += [snag.place] if isinstance(snag, Impasse) else []
            tries.append((pieces, covered))
            if len(pieces) == len(chain):
                break
        return *max(tries[::-1], key=lambda each: _length(each[1])), failure

    def divide(self) -> Division:
        reaches, most = [*self._reaches()], self.motion.cell.settings.procedure.max_pieces
        if self.seam.closed and (whole := self._in_one_lap(reaches)):
            return whole
        pieces, covered, failure = self._search(reaches)
        if not pieces:
            raise Unreachable(self.motion.hindrance(self.seam, self.speed, 0) or failure)
        failure = f"max_pieces is {most}" if len(pieces) == most else failure
        turned = not np.allclose(pieces[0].seam.points[0], self.seam.between(*covered[0]).points[0])
        seam = self.seam.reversed() if turned else self.seam
        return Division(seam, pieces, [*self._gaps(pieces, covered, failure)])


def divide(
    motion: Motion,
    seam: Seam,
    *,
    as_given: bool = False,
    trimmed: tuple[bool, bool] = (False, False),
    walls: Sequence[Sequence[float]] = (),
) -> Division:
    """Plan a seam whole if that can be done, and otherwise as much of it as can.

    Args:
        motion: With the seam's procedure.
        seam: In ``base_link``.
        as_given: Whether its direction is settled.
        trimmed: For its start and its end, whether the weld is to stop there in any case.
        walls: Points at which its joint ends against a wall.

    Raises:
        Unreachable: None of it can be welded.
    """
    speed, refusal = motion.cell.settings.procedure.speed, None
    toward = {int(np.linalg.norm(seam.points[[0, -1]] - wall, axis=1).argmin()) for wall in walls}
    divider = _Divider(motion, seam, speed, as_given, trimmed, (0 in toward, 1 in toward))
    round_a_tube = seam.closed and seam.kind == "fillet"
    if not (toward or round_a_tube):  # these seldom go whole, and a search is slow to give up
        try:
            return Division.whole(motion.rehearse(seam, speed, as_given=as_given))
        except Unreachable as failure:
            refusal = failure
    try:
        return divider.divide()
    except Unreachable as failure:
        raise refusal or failure from None
