"""The best way to hold the tool along a whole seam, by dynamic programming.

Each rung is a place on the seam, with the arm's joint positions for every hold and for each way
of bending the wrist. The cheapest chain of neighbouring holds from end to end is the route.
Collisions take longest to find, so a rung is checked only once a route through it has one.
"""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from weld_core.geometry import Array, describe
from weld_planning.checks import Checker
from weld_planning.kinematics import agility, solve_afar, wound
from weld_planning.likeness import Postures
from weld_planning.planner import Impasse
from weld_planning.route import Route, Sweep
from weld_planning.timing import JOINT_SPEED_SHARE
from weld_planning.tool_poses import ROLL_STEP, Choices

_LIMIT_MARGIN = np.radians(5)
_MAX_JUMP = np.radians(60)
_SAME_RUNG = 0.002
_AGILE = 0.1  # for the HC10, a wrist that is bent by 30 degrees, in the middle of the table

# Costs, in the radians of `Choices`
_SINGULAR = 1.0
_OTHER_BEND = 0.03
_UNLIKE = 3.0
_CORNERING = 0.7  # the arm's error moves the tip as the tool turns, and no scan sees that turn
_CHANGE = np.array([0.04, 0.2, 0.2])  # for one step of roll, lean and push from rung to rung
_NEW_PASS = 2.0


@dataclass
class _Rung:
    """Every state at one place. One that cannot be used has an infinite cost."""

    distance: float
    positions: Array
    sides: Array
    costs: Array
    checked: bool = False


def _neighbours(holds: Array, bends: Array) -> tuple[Array, Array]:
    """For each state, those that may come before it, and the cost of the change: (n, k) each."""
    changes = np.abs(wound(holds[:, None] - holds, np.zeros(3)))
    sizes = [np.diff(np.unique(column)).max(initial=1e-9) for column in holds.T[1:]]
    steps = changes / [ROLL_STEP, *sizes]
    allowed = (steps < (2.01, 1.01, 1.01)).all(axis=-1) & (bends[:, None] == bends)
    table = np.argsort(~allowed, axis=1, kind="stable")[:, : allowed.sum(axis=1).max()]
    return table, np.take_along_axis(np.where(allowed, steps**2 @ _CHANGE, np.inf), table, axis=1)


class Ladder:
    """The search for one sweep. With ``like``, it prefers those postures, and keeps their bend."""

    def __init__(
        self, checker: Checker, sweep: Sweep, choices: Choices, like: Postures | None = None
    ) -> None:
        choices = choices.on_side(sweep.manner.side)
        self._sweep, self._checker, self._choices, self._like = sweep, checker, choices, like
        self._robot, self._home = checker.cell.robot, checker.cell.home
        usual = np.copysign(1, (self._home if like is None else like.positions[0])[4])
        self._bends = np.array([usual] if like else [usual, -usual])
        if sweep.manner.bend:
            self._bends = np.array([sweep.manner.bend])
        # Where the last joint has more than a turn, some poses can be had at both of its ends.
        lower, upper, _ = self._robot.limits
        middle = np.minimum(np.maximum(self._home, lower + np.pi), upper - np.pi)
        ends = np.unique(np.round([lower[-1] + np.pi, upper[-1] - np.pi], 3))
        inward = _LIMIT_MARGIN * np.sign(ends.mean() - ends)
        self._middles = np.array([[*middle[:-1], end] for end in ends + inward])
        states = [*product(self._bends, range(len(choices.holds)), self._middles)]
        bends, index = (np.array([state[k] for state in states]) for k in (0, 1))
        self._holds = choices.holds[index]
        self._costs = choices.costs[index] + _OTHER_BEND * (bends != usual)
        self._before, self._change = _neighbours(self._holds, bends)

        self._rungs = self._solved(sweep.rungs())
        self._edges: dict[tuple[float, float], Array] = {}
        self._chosen: list[tuple[_Rung, int]] = []

    def _solved(self, distance: Array) -> list[_Rung]:
        robot, sweep, frames = self._robot, self._sweep, self._sweep.course.frames(distance)
        in_seam = sweep.seam_from_link(self._choices.holds) @ robot.mount(sweep.link, "tcp")
        poses = np.repeat((frames[:, None] @ in_seam)[:, None], len(self._bends), axis=1)
        bends = np.broadcast_to(self._bends[:, None], poses.shape[:3]).ravel()
        found = solve_afar(robot, poses.reshape(-1, 4, 4), self._home, bends)
        positions = wound(found[:, None], self._middles).reshape(len(distance), -1, 6)
        lower, upper, _ = robot.limits
        inside = (positions > lower + _LIMIT_MARGIN) & (positions < upper - _LIMIT_MARGIN)
        known = np.nan_to_num(positions)
        ease = agility(robot, known)
        costs = self._costs + _SINGULAR * np.maximum(1 - np.abs(ease) / _AGILE, 0) ** 2
        turn = self._holds[:, 0] + sweep.course.turn_from_corner(distance)[:, None]
        costs += _CORNERING * np.fmax(np.arcsin(np.abs(np.sin(turn))) - ROLL_STEP, 0)
        if self._like:
            costs += _UNLIKE * self._like.unlikeness(frames[:, :3, 3], known)
        costs[~inside.all(axis=-1)] = np.inf
        return [*map(_Rung, distance.tolist(), positions, np.sign(ease), costs)]

    def _edge(self, a: _Rung, b: _Rung) -> Array:
        """The cost of coming to each state of ``b`` from each of its neighbours on ``a``."""
        if (key := (a.distance, b.distance)) not in self._edges:
            # A change of hold starts and ends gently, so it peaks well above its mean speed.
            peak = np.where(self._change > 0, 1.7, 1.15)[..., None]
            time = (b.distance - a.distance) / self._sweep.speed / peak
            most = np.minimum(JOINT_SPEED_SHARE * self._robot.limits[2] * time, _MAX_JUMP)
            smooth = (np.abs(b.positions[:, None] - a.positions[self._before]) < most).all(axis=-1)
            smooth &= b.sides[:, None] == a.sides[self._before]
            self._edges[key] = np.where(
                smooth, self._change / np.ptp(self._sweep.effort(key)), np.inf
            )
        return self._edges[key]

    def _cheapest(self) -> tuple[list[list[tuple[_Rung, int]]], float]:
        """The rungs and states of each pass, and the mean cost."""
        totals, rows = self._rungs[0].costs, np.arange(len(self._holds))
        steps: list[tuple[Array, Array]] = []
        for a, b in pairwise(self._rungs):
            afresh = np.full(len(rows), np.inf)
            if self._sweep.overlap is not None and steps:
                afresh = totals.min() + _NEW_PASS + a.costs
            options = np.minimum(totals, afresh)[self._before] + self._edge(a, b)
            best = options.argmin(axis=1)
            steps.append((self._before[rows, best], np.where(afresh < totals, totals.argmin(), -1)))
            if np.isinf(totals := options[rows, best] + b.costs).all():
                raise self._dead_end(a, b)
        passes = [[(self._rungs[-1], int(totals.argmin()))]]
        for rung, (before, ended_in) in zip(self._rungs[-2::-1], steps[::-1], strict=True):
            state = before[passes[0][0][1]]
            passes[0].insert(0, (rung, state))
            if ended_in[state] >= 0:
                passes.insert(0, [(rung, ended_in[state])])
        return passes, totals.min() / len(self._rungs)

    def _dead_end(self, a: _Rung, b: _Rung) -> Impasse:
        """Why no route gets from one rung to the next."""
        rung = a if np.isinf(a.costs).all() else b
        place = self._sweep.course.point(rung.distance)
        return Impasse(self._cause(rung, describe(place)), place, scanning=self._sweep.scanning)

    def _cause(self, rung: _Rung, where: str) -> str:
        reached = np.flatnonzero(np.isfinite(rung.positions).all(axis=1))
        if not len(reached):
            return f"the seam at {where} is out of the arm's reach"
        best = rung.positions[reached[self._costs[reached].argmin()]]
        if rung.checked and self._checker.blocked(best[None], self._sweep.berth)[0]:
            return (
                f"{self._checker.blockage(best, self._sweep.berth)}, and no turn of the tool helps"
            )
        return f"a joint would pass its limit, or swing near a singularity, at {where}"

    def _check(self, rung: _Rung) -> None:
        usable = np.flatnonzero(np.isfinite(rung.costs))
        rung.costs[usable[self._checker.blocked(rung.positions[usable], self._sweep.berth)]] = (
            np.inf
        )
        rung.checked = True

    def search(self) -> list[Route]:
        """The cheapest routes that together cover the sweep, and are clear on every rung."""
        while True:
            passes, cost = self._cheapest()
            self._chosen = [step for steps in passes for step in steps]
            positions = np.array([rung.positions[state] for rung, state in self._chosen])
            if not (blocked := self._checker.blocked(positions, self._sweep.berth)).any():
                break
            for index in np.flatnonzero(blocked):
                self._check(rung := self._chosen[index][0])
                if np.isinf(rung.costs).all():
                    raise self._dead_end(rung, rung)
        return [
            Route(
                self._sweep,
                np.array([rung.distance for rung, _ in steps]),
                self._holds[[state for _, state in steps]],
                np.array([rung.positions[state] for rung, state in steps]),
                cost,
            )
            for steps in passes
        ]

    def hindrance(self, distance: float) -> str:
        """Why no hold can be had at a place; nothing if one can."""
        self._check(rung := self._solved(np.array([distance]))[0])
        return str(self._dead_end(rung, rung)) if np.isinf(rung.costs).all() else ""

    def _limit(self, inside: _Rung, outside: _Rung) -> float:
        """How far from one rung toward an unusable one there are holds."""
        good, bad = inside.distance, outside.distance
        while np.isinf(outside.costs).all() and abs(good - bad) > _SAME_RUNG / 2:
            self._check(rung := self._solved(np.array([middle := (good + bad) / 2]))[0])
            good, bad = (good, middle) if np.isinf(rung.costs).all() else (middle, bad)
        return good

    def spans(self, *, closed: bool) -> list[tuple[float, float]]:
        """The longest stretches that one route can cover. On a loop they may pass its end."""
        for rung in self._rungs:
            self._check(rung)
        steps, lap = [*pairwise(self._rungs)], len(self._rungs) - 1
        begun = np.where(np.isfinite(self._rungs[0].costs), 0, np.inf)
        earliest = [begun.min()]
        for index, (a, b) in enumerate(steps * (1 + 2 * closed), 1):
            before = np.where(np.isfinite(self._edge(a, b)), begun[self._before], np.inf)
            begun = np.where(np.isfinite(b.costs), before.min(axis=1, initial=index), np.inf)
            earliest.append(begun.min())

        def end(index: int, outward: int) -> float:
            laps, at = divmod(index - (outward < 0), lap) if closed else (0, index - (outward < 0))
            if not 0 <= at < lap:
                return self._rungs[index].distance
            return self._limit(*steps[at][::outward]) + laps * self._rungs[-1].distance

        return [
            (end(int(first), -1), end(last, 1))
            for last, (first, then) in enumerate(pairwise([*earliest, np.inf]))
            if first < min(last, then) and (not closed or first < lap)
        ]

    def avoid(self, distance: float) -> None:
        """The last routes failed here: add a rung or, if there is one, give up its state."""
        distance = float(np.clip(distance, *self._sweep.span))
        near = [step for step in self._chosen if abs(step[0].distance - distance) < _SAME_RUNG]
        for rung, state in near:
            rung.costs[state] = np.inf
        if not near:
            self._rungs += self._solved(np.array([distance]))
            self._rungs.sort(key=lambda rung: rung.distance)
