"""The stretches of a seam that each posture can work on, and the fewest that cover the most."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from weld_planning.manner import Manner

OVERLAP_M = 0.005
"""By how much a weld runs onto the bead that it carries on."""

SHORTEST_M = 0.02
"""The least that is worth a piece of its own."""

SHY_M = 0.005
"""The least room that a piece keeps from a place where it has failed."""

_LOOP_OPENING_M = 0.02
_AS_GOOD_M = 0.002


@dataclass(frozen=True)
class Reach:
    """Distances along a seam between which one posture can weld it, and can scan it."""

    posture: Manner
    first: float
    last: float
    scanned: tuple[float, float]

    def moved(self, by: float) -> "Reach":
        """Further along, as on another lap."""
        scanned = self.scanned[0] + by, self.scanned[1] + by
        return Reach(self.posture, self.first + by, self.last + by, scanned)

    def around(self, distance: float, shy: float, *, scanning: bool) -> list["Reach"]:
        """What is left on either side of a place where a scan, or else a weld, fails after all."""
        low, high = self.scanned if scanning else (self.first, self.last)
        if not low - 2 * SHY_M < distance < high + 2 * SHY_M:
            return [self]
        spans = (low, min(distance, high) - shy), (max(distance, low) + shy, high)
        return [
            replace(self, scanned=span) if scanning else replace(self, first=span[0], last=span[1])
            for span in spans
            if span[1] - span[0] >= SHORTEST_M
        ]

    def ends_near(self, distance: float) -> bool:
        """Whether its scan or its weld starts or stops about there."""
        return any(
            abs(end - distance) < SHY_M / 2 for end in (self.first, self.last, *self.scanned)
        )

    def within(self, start: float, stop: float) -> "Reach":
        """As much of it as lies between two distances."""
        first, last, low, high = np.clip([self.first, self.last, *self.scanned], start, stop)
        return Reach(self.posture, first, last, (low, high))

    @property
    def worthwhile(self) -> bool:
        """Whether enough of it can be measured."""
        return min(self.last, self.scanned[1]) - max(self.first, self.scanned[0]) >= SHORTEST_M


def chain_along(reaches: Sequence[Reach], start: float, stop: float, most: int) -> list[Reach]:
    """The fewest reaches that cover the most of a stretch. Earlier ones win a tie."""
    chain: list[Reach] = []
    while len(chain) < most and (ahead := [r for r in reaches if r.last > start + _AS_GOOD_M]):
        begins = max(min(each.first for each in ahead) + _AS_GOOD_M, start - OVERLAP_M)
        if start >= stop or begins >= stop:
            break
        ahead = [each for each in ahead if each.first <= begins]
        furthest = min(max(each.last for each in ahead), stop + _AS_GOOD_M)
        chain.append(next(each for each in ahead if each.last >= furthest - _AS_GOOD_M))
        start = chain[-1].last
    return chain


def faults_of(chain: Sequence[Reach], lap: float) -> tuple[float, int, float]:
    """What a chain round a loop leaves open, then its count, then the room at its tightest cut."""
    overlaps = np.array([a.last - b.first for a, b in pairwise([*chain, chain[0].moved(lap)])])
    return round((OVERLAP_M - overlaps).clip(0).sum(), 3), len(chain), -overlaps.min()


def chain_round(reaches: Sequence[Reach], lap: float, most: int) -> list[Reach]:
    """The best chain round a loop, from whichever reach it starts."""
    reaches = [r.within(-np.inf, r.first + lap - _LOOP_OPENING_M) for r in reaches]
    laps = [each.moved(turns * lap) for each in reaches for turns in (-1, 0, 1, 2)]
    chains = [
        [each, *chain_along(laps, each.last, each.first + lap + SHORTEST_M / 2, most - 1)]
        for each in reaches
    ]
    chains = [[r for r in chain if r.first < chain[0].first + lap - 1e-6] for chain in chains]
    return min(chains, key=lambda chain: faults_of(chain, lap), default=[])
