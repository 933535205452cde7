"""The only code that commands the robot and the arc. `step` decides; `Guard` obeys."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Protocol

import numpy as np

from weld_core.clock import Clock
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_core.trajectory import START_TOLERANCE_RAD, Feedback, Goal, Trajectory, Window

PERIOD_S = 0.02
MAX_AGE_S = 0.1
MAX_LAG_S = 0.3
IGNITION_TIMEOUT_S = 1.0
FINISH_TIMEOUT_S = 0.5
REST_S = 0.05
SETTLE_TIMEOUT_S = 2.0
WELD_TOLERANCE_M = 0.001
MOVE_TOLERANCE_M = 0.005
_PLAN_PERIOD_S = 0.005
_STILL_RAD = START_TOLERANCE_RAD / 2


class Controller(Protocol):
    """The robot's controller, with the power source on its I/O."""

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal. From now on, feedback speaks of this goal."""

    def cancel(self) -> None:
        """Stop the goal."""

    def set_arc(self, on: bool) -> None:
        """Switch the arc output."""


class Phase(Enum):
    """How far a task has come."""

    READY = auto()
    IGNITING = auto()
    MOVING = auto()
    SETTLING = auto()
    DONE = auto()
    FAULT = auto()


@dataclass(frozen=True)
class Task:
    """A trajectory to run, with the arc or without, and the tip's planned positions along it."""

    robot: Robot
    trajectory: Trajectory
    arc: bool
    tips: Array

    @classmethod
    def make(cls, robot: Robot, trajectory: Trajectory, *, arc: bool) -> "Task":
        """Tabulate the tip's path."""
        times = np.arange(0, trajectory.duration + _PLAN_PERIOD_S, _PLAN_PERIOD_S)
        return cls(robot, trajectory, arc, robot.tip(trajectory.at(times)))

    def miss(self, positions: Array, elapsed: float) -> float:
        """Metres from the tip to the stretch of path where it may be by now."""
        span = np.array([elapsed - MAX_LAG_S, elapsed + MAX_AGE_S]) / _PLAN_PERIOD_S
        first, last = np.clip(span, 0, len(self.tips) - 1).astype(int)
        return float(
            np.linalg.norm(self.tips[first : last + 1] - self.robot.tip(positions), axis=1).min()
        )


@dataclass(frozen=True)
class State:
    """A task's progress.

    Attributes:
        task: What is to be done.
        phase: How far it has come.
        since: When the phase began; from ``MOVING`` on, when the goal was sent.
        fault: The cause of any fault.
        still: The joint state from which the arm has not moved since.
    """

    task: Task
    phase: Phase = Phase.READY
    since: float = 0.0
    fault: str = ""
    still: Feedback | None = None


@dataclass(frozen=True)
class Commands:
    """What to tell the controller now."""

    arc: bool = False
    send: bool = False
    cancel: bool = False


def _near(positions: Array, others: Array, tolerance: float = START_TOLERANCE_RAD) -> bool:
    return bool(np.abs(positions - others).max() < tolerance)


def _rests_at(positions: Array, state: State, feedback: Feedback) -> bool:
    """Whether the arm has settled there. It lags its command, and may pass through on its way."""
    still_for = feedback.stamp - (state.still or feedback).stamp
    return still_for >= REST_S and _near(feedback.positions, positions)


def _fault(state: State, feedback: Feedback, now: float) -> str:
    """What is wrong, if anything. The comparisons are written so that NaN fails them."""
    task, elapsed = state.task, now - state.since
    if not abs(now - feedback.stamp) <= MAX_AGE_S:
        return f"the newest joint state is {now - feedback.stamp:.2f} s old"
    if feedback.fault:
        return f"the controller reports: {feedback.fault}"
    if feedback.arc and (not task.arc or state.phase is Phase.READY):
        return "the arc is on, and nothing has switched it on"
    if state.phase is Phase.SETTLING:
        late = elapsed > task.trajectory.duration + SETTLE_TIMEOUT_S
        return "the arm did not come to rest at the end of the trajectory" if late else ""
    if state.phase is not Phase.MOVING:
        if feedback.goal is Goal.RUNNING:
            return "the arm is still running another goal"
        may_wait = state.phase is Phase.READY and elapsed <= SETTLE_TIMEOUT_S
        if not may_wait and not _rests_at(task.trajectory.positions[0], state, feedback):
            return "the arm is not at the start of the trajectory, or not at rest"
        if state.phase is Phase.IGNITING and elapsed > IGNITION_TIMEOUT_S:
            return f"the arc did not light within {IGNITION_TIMEOUT_S:g} s"
        return ""
    if feedback.goal not in (Goal.RUNNING, Goal.SUCCEEDED):
        return "the controller dropped the goal"
    if task.arc and not feedback.arc:
        return "the arc went out"
    early = feedback.goal is Goal.SUCCEEDED and elapsed < task.trajectory.duration - MAX_AGE_S
    due = np.inf if early else feedback.stamp - state.since
    miss = task.miss(feedback.positions, due)
    if not miss <= (WELD_TOLERANCE_M if task.arc else MOVE_TOLERANCE_M):
        return f"the tip is {1000 * miss:.1f} mm from where it is due: off the path, or slowed down"
    if elapsed > task.trajectory.duration + FINISH_TIMEOUT_S:
        return "the controller did not finish the goal in time"
    return ""


def step(state: State, feedback: Feedback, now: float, veto: str = "") -> tuple[State, Commands]:
    """One pure decision. A fault, or a veto from outside, stops arm and arc, and is final."""
    if state.phase in (Phase.DONE, Phase.FAULT):
        return state, Commands()
    if not (state.still and _near(feedback.positions, state.still.positions, _STILL_RAD)):
        state = replace(state, still=feedback)
    if fault := veto or _fault(state, feedback, now):
        return replace(state, phase=Phase.FAULT, fault=fault), Commands(cancel=True)
    arc, positions = state.task.arc, state.task.trajectory.positions
    if state.phase is Phase.SETTLING:  # so that the next move is planned from where the arm stays
        done = _rests_at(positions[-1], state, feedback)
        return replace(state, phase=Phase.DONE) if done else state, Commands()
    if state.phase is Phase.MOVING:
        if feedback.goal is Goal.SUCCEEDED:
            return replace(state, phase=Phase.SETTLING), Commands()
    elif not _rests_at(positions[0], state, feedback):
        return state, Commands()
    elif feedback.arc == arc:
        return replace(state, phase=Phase.MOVING, since=now), Commands(arc=arc, send=True)
    elif state.phase is Phase.READY:
        state = replace(state, phase=Phase.IGNITING, since=now)
    return state, Commands(arc=arc)


class GuardStop(Refusal):
    """The guard stopped the arm and the arc. Nothing may move until someone has looked."""


@dataclass(frozen=True)
class Guard:
    """Runs `step` against a controller. ``veto`` gives any other reason to stop."""

    robot: Robot
    controller: Controller
    clock: Clock
    veto: Callable[[], str] = str

    def run(self, trajectory: Trajectory, *, arc: bool = False) -> Window:
        """Run a trajectory to its end, and say when it ran. However this ends, the arc is off."""
        state = State(Task.make(self.robot, trajectory, arc=arc), since=self.clock.now())
        try:
            while state.phase not in (Phase.DONE, Phase.FAULT):
                feedback = self.controller.feedback()
                state, commands = step(state, feedback, self.clock.now(), self.veto())
                self.controller.set_arc(commands.arc)
                if commands.cancel:
                    self.controller.cancel()
                if commands.send:
                    self.controller.send(trajectory)
                self.clock.sleep(PERIOD_S)
        except BaseException:
            self.controller.set_arc(False)
            self.controller.cancel()
            raise
        if state.phase is Phase.FAULT:
            raise GuardStop(f"the guard stopped the job: {state.fault}")
        return state.since, state.since + trajectory.duration
