"""A robot controller with MotoROS2's goal rules, and a power source on its I/O."""

from dataclasses import dataclass

import numpy as np

from weld_core.clock import Clock
from weld_core.geometry import Array
from weld_core.trajectory import START_TOLERANCE_RAD, Feedback, Goal, JointLog, Outputs, Trajectory
from weld_sim.arm import Arm
from weld_sim.welder import Welder

JOINT_STATE_PERIOD_S = 0.01
_MAX_POINTS = 200


@dataclass
class _Run:
    trajectory: Trajectory
    start: float
    stop: float
    scatter: Array
    slowed_at: float = np.inf
    rate: float = 1.0

    def elapsed(self, times: Array) -> Array:
        times = np.minimum(times, self.stop)
        return times - self.start - (1 - self.rate) * np.maximum(times - self.slowed_at, 0)


class SimController:
    """Runs one goal at a time. Like the real one, it accepts a bad goal and then aborts it."""

    def __init__(self, rng: np.random.Generator, clock: Clock, arm: Arm, parked: Array) -> None:
        self._rng, self._clock, self.arm, self._parked = rng, clock, arm, parked
        self._jitter = np.clip(rng.normal(0, arm.jitter, 9973), -0.004, 0.004)
        self._runs: list[_Run] = []
        self.fault = ""
        """Why the last goal was aborted, if it was."""
        self.welder = Welder(clock)
        self.arcs = self.welder.arcs
        self.lag = 0.0
        """Seconds by which the arm follows its command."""

    @property
    def goals_run(self) -> int:
        """How many goals have moved the arm."""
        return len(self._runs)

    @property
    def goals(self) -> list[Trajectory]:
        """Those goals, for scoring."""
        return [run.trajectory for run in self._runs]

    @property
    def goal(self) -> Goal:
        """What has become of the last goal."""
        if self.fault:
            return Goal.ABORTED
        return Goal.RUNNING if self._moving() else Goal.SUCCEEDED if self._runs else Goal.NONE

    @property
    def tally(self) -> dict[str, object]:
        """Ground truth for JSON: the count of goals, and each arc's times; None while it burns."""
        arcs = [[lit, out if out <= self._clock.now() else None] for lit, out in self.arcs]
        latched = self.welder.outputs.arc
        return {
            "goals": self.goals_run,
            "moving": self._moving(),
            "arcs_s": arcs,
            "output": latched,
        }

    def _moving(self) -> bool:
        return bool(self._runs) and self._clock.now() < self._runs[-1].stop

    def objection(self, goal: Trajectory) -> str:
        """MotoROS2's code and reason for not running a goal; empty if it runs."""
        shape = (len(goal.times), len(self._parked))
        if self._moving():
            return "203: a trajectory is running"
        if len(goal.times) < 2:
            return "201: fewer than 2 points"
        if len(goal.times) > _MAX_POINTS:
            return f"202: more than {_MAX_POINTS} points"
        if goal.positions.shape != shape:
            return "211: positions incomplete"
        if goal.velocities.shape != shape:
            return "212: velocities incomplete"
        if goal.times[0] < 0 or (goal.times[1:] <= 0).any():
            return "208: a time is negative, or zero after the first point"
        if (np.diff(goal.times) < 0).any():
            return "210: times decrease"
        here = self._commanded(np.array([self._clock.now()]))[0]
        if np.abs(goal.positions[0] - here).max() > START_TOLERANCE_RAD:
            return "204: the first point is not where the arm is"
        if (np.abs(goal.velocities) > self.arm.robot.limits[2]).any():
            return "205: a point is too fast"
        return "213: the final velocity is not zero" if goal.velocities[-1].any() else ""

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal."""
        objection = self.objection(trajectory)
        self.fault = objection and f"goal aborted with code {objection}"
        if not objection:
            now, scatter = self._clock.now(), self._rng.normal(size=len(self._parked))
            self._runs.append(
                _Run(trajectory, now, now + trajectory.duration, self.arm.scatter * scatter)
            )

    def cancel(self) -> None:
        """Stop where the arm is."""
        if self._moving():
            self._runs[-1].stop, self.fault = self._clock.now(), "goal cancelled"

    def slow_down(self, rate: float) -> None:
        """Run the rest of the goal at a share of its speed, unannounced, as safety limits do."""
        if self._moving() and (run := self._runs[-1]).rate == 1:
            run.slowed_at, run.rate = self._clock.now(), rate
            run.stop = run.slowed_at + (run.stop - run.slowed_at) / rate

    def set_outputs(self, outputs: Outputs) -> None:
        """Switch the outputs, which stay as they are set."""
        self.welder.set(outputs)

    def _commanded(self, times: Array, *, with_errors: bool = False) -> Array:
        positions = np.full((len(times), len(self._parked)), self._parked)
        owner = np.searchsorted([run.start for run in self._runs], times, side="right") - 1
        for index in set(owner.tolist()) - {-1}:
            run, mine = self._runs[index], owner == index
            elapsed = run.elapsed(times[mine])
            positions[mine] = run.trajectory.at(elapsed)
            if with_errors:
                direction = np.tanh(run.trajectory.at(elapsed, 1) / 1e-4)
                positions[mine] += run.scatter - direction * self.arm.backlash / 2
        return positions

    def joint_log(self, start: float, stop: float) -> JointLog:
        """The joint states published between two times."""
        first, last = np.array([start, min(stop, self._clock.now())]) // JOINT_STATE_PERIOD_S
        ticks = np.arange(int(first), int(last) + 1)
        times = ticks * JOINT_STATE_PERIOD_S
        stamps = times + self._jitter[ticks % len(self._jitter)]
        return JointLog(stamps, self._commanded(times - self.lag))

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""
        now = self._clock.now()
        return self._feedback(self.joint_log(now, now))

    def _feedback(self, log: JointLog) -> Feedback:
        stamp, welder = float(log.stamps[-1]), self.welder
        return Feedback(
            stamp, log.positions[-1], self.goal, welder.burning, self.fault, welder.stuck
        )

    def true_pose(self, link: str, times: Array) -> Array:
        """Where a link really was. This is ground truth, for sensors and scoring only."""
        return self.arm.robot.base_from(link, self._commanded(times - self.lag, with_errors=True))
