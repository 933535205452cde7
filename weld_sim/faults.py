"""A simulated cell in which one thing goes wrong at a chosen moment, and stays wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from weld_core.cell import Cell
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_core.trajectory import Feedback, JointLog, Outputs, Trajectory
from weld_sim.arm import Arm
from weld_sim.clock import SimClock
from weld_sim.controller import SimController
from weld_sim.ranges import CELL, Ranges
from weld_sim.world import World

OF_THE_CONTROLLER = (
    "joints_silent",
    "joints_frozen",
    "joints_late",
    "robot_clock",
    "goal_rejected",
    "goal_aborted",
    "slow_down",
    "e_stop",
    "arc_out",
    "io_silent",
)
"""Faults in what a running weld depends on."""

KINDS = (
    *OF_THE_CONTROLLER,
    "wire_stuck",
    "misfire",
    "camera_silent",
    "camera_frozen",
    "laser_silent",
    "laser_frozen",
    "laser_late",
    "laser_clock",
    "part_moved",
    "disk_full",
)

_VISIBLE_M = 0.00005


@dataclass
class Fault:
    """One of the `KINDS`, or none.

    Attributes:
        kind: What goes wrong.
        onset: When.
        size: From 0 for the mildest to 1 for the worst.
        way: From 0 to 1; gives a jump its sign, and a move its direction.
        shown: When it first showed in the controller's signals, if it is one of those.
    """

    kind: str = ""
    onset: float = np.inf
    size: float = 0.5
    way: float = 0.0
    shown: float = np.inf

    def since(self, kind: str) -> float:
        """When this kind of fault begins: never, unless it is this one."""
        return self.onset if kind == self.kind else np.inf

    def between(self, mildest: float, worst: float) -> float:
        """Its size on a logarithmic scale."""
        return float(mildest * (worst / mildest) ** self.size)

    @property
    def jump(self) -> float:
        """Seconds by which a clock jumps."""
        return float(np.copysign(self.between(0.05, 5), self.way - 0.5))

    @property
    def delay(self) -> float:
        """Seconds by which data are late."""
        return self.between(0.15, 0.8)


@dataclass
class _AlarmClock(SimClock):
    alarm: float = np.inf
    ring: Callable[[], None] = lambda: None

    def sleep(self, seconds: float) -> None:
        wake = self.time + seconds
        if self.alarm <= wake:
            self.time, self.alarm = max(self.time, self.alarm), np.inf
            self.ring()
        self.time = wake


class _FaultyController(SimController):
    def __init__(
        self, rng: np.random.Generator, clock: SimClock, arm: Arm, parked: Array, fault: Fault
    ) -> None:
        super().__init__(rng, clock, arm, parked)
        self._fault, self._asked = fault, clock.now()

    def _has(self, kind: str) -> bool:
        return self._clock.now() >= self._fault.since(kind)

    def spring(self) -> None:
        """The fault begins."""
        fault = self._fault
        if fault.kind in set(OF_THE_CONTROLLER) - {"joints_frozen", "slow_down", "goal_rejected"}:
            fault.shown = fault.onset
        if fault.kind in ("goal_aborted", "e_stop"):
            self.cancel()
            self.fault = "an emergency stop" if fault.kind == "e_stop" else "an alarm"
        elif fault.kind == "slow_down":
            self.slow_down(fault.between(0.75, 0.3))
        elif fault.kind == "arc_out":
            self.welder.blow_out()
        self.welder.sticks |= fault.kind == "wire_stuck"
        self.welder.misfires += (fault.kind == "misfire") * round(fault.between(1, 4))

    def send(self, trajectory: Trajectory) -> None:
        if self._has("goal_rejected"):
            self.fault = "the goal was rejected"
            self._fault.shown = min(self._fault.shown, self._clock.now())
        elif not self._has("e_stop"):
            super().send(trajectory)
            if self._has("slow_down"):
                self.spring()

    def set_outputs(self, outputs: Outputs) -> None:
        if not self._has("io_silent"):
            super().set_outputs(outputs)
        if self._has("arc_out"):
            self.welder.blow_out()

    def _newest(self) -> float:
        """The time of the last joint state that has arrived."""
        fault, now = self._fault, self._clock.now()
        return min(
            now, fault.since("joints_silent"), max(fault.since("joints_late"), now - fault.delay)
        )

    def joint_log(self, start: float, stop: float) -> JointLog:
        fault, now = self._fault, self._clock.now()
        jumped = fault.since("robot_clock")
        margin = abs(fault.jump) * (now >= jumped and stop > start)
        log = super().joint_log(start - margin, min(stop + margin, self._newest()))
        stamps, positions = log.stamps + fault.jump * (log.stamps > jumped), log.positions
        if (frozen := log.stamps > fault.since("joints_frozen")).any():
            positions[frozen] = super().joint_log(fault.onset, fault.onset).positions[0]
        return JointLog(stamps, positions)

    def feedback(self) -> Feedback:
        now, fault = self._clock.now(), self._fault
        log = self.joint_log(self._newest(), self._newest())
        if fault.onset <= now < fault.shown and fault.kind in ("joints_frozen", "slow_down"):
            self._watch(log)
        self._asked = now
        return self._feedback(log)

    def _watch(self, log: JointLog) -> None:
        """These two faults show once the tip is reported a little away from where it should be."""
        for run in self._runs[-1:]:
            should = run.trajectory.at(log.stamps[-1] - run.start)
            apart = np.subtract(*self.arm.robot.tip(np.array([should, log.positions[-1]])))
            if np.linalg.norm(apart) > _VISIBLE_M:
                self._fault.shown = max(self._asked, self._fault.onset)

    def true_pose(self, link: str, times: Array) -> Array:
        """To sensors and score, a part that moves one way is an arm that moves the other."""
        fault, poses = self._fault, super().true_pose(link, times)
        move = fault.between(0.001, 0.03) * np.exp(2j * np.pi * fault.way)
        poses[times > fault.since("part_moved"), :2, 3] -= (move.real, move.imag)
        return poses


class FaultyWorld(World):
    """As `World`, with other noise for each ``take``. Camera and disk are left to the caller."""

    def __init__(
        self, cell: Cell, part: str, seed: int, fault: Fault, take: int = 0, ranges: Ranges = CELL
    ) -> None:
        super().__init__(cell, part, seed, clock=(clock := _AlarmClock()), ranges=ranges)
        rng, self._laser_rng = np.random.default_rng([seed, take]).spawn(2)
        self.controller = _FaultyController(rng, clock, self.controller.arm, cell.home, fault)
        self.fault, clock.alarm, clock.ring = fault, fault.onset, self.controller.spring

    def laser_times(self, start: float, stop: float) -> tuple[Array, Array]:
        """As they reach the computer."""
        fault, (stamps, arrivals) = self.fault, super().laser_times(start, stop)
        jumped, late = (arrivals >= fault.since(kind) for kind in ("laser_clock", "laser_late"))
        return stamps + fault.jump * jumped, arrivals + fault.delay * late

    def profiles(self, start: float, stop: float) -> tuple[list[Profile], Array]:
        """The profiles of a pass, as they reach the computer."""
        fault, (profiles, arrivals) = self.fault, super().profiles(start, stop)
        first = int(np.sum(arrivals < fault.onset))
        if fault.kind == "laser_silent":
            return profiles[:first], arrivals[:first]
        if fault.kind == "laser_frozen":
            profiles[first:] = [replace(profiles[first], stamp=p.stamp) for p in profiles[first:]]
        return profiles, arrivals
