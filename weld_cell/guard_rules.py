"""What the guard does next: a pure function of its state, the controller's word and the time."""

from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from weld_cell.following import SPEED_WINDOW_S, Fix, TipPath
from weld_core.cell import Procedure
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_core.trajectory import START_TOLERANCE_RAD, Feedback, Goal, Outputs, Trajectory

MAX_AGE_S = 0.1
MAX_AHEAD_S = 0.015
IGNITION_TIMEOUT_S = 1.0
FINISH_TIMEOUT_S = 0.5
REST_S = 0.05
SETTLE_TIMEOUT_S = 2.0
WELD_TOLERANCE_M = 0.001
MOVE_TOLERANCE_M = 0.005
PULSE_S = 0.04
_LAG_MARGIN_S = 0.08
_TRANSFER_S = 0.001  # for each point of a goal
_STILL_RAD = START_TOLERANCE_RAD / 2


class Phase(Enum):
    """How far a task has come. One without the arc only goes from ready to moving and settling."""

    READY = auto()
    PURGING = auto()
    IGNITING = auto()
    MOVING = auto()
    FILLING = auto()
    SETTLING = auto()
    DONE = auto()
    FAULT = auto()


_BEFORE_MOTION = (Phase.READY, Phase.PURGING, Phase.IGNITING)
_WITH_ARC = (Phase.IGNITING, Phase.MOVING, Phase.FILLING)


@dataclass(frozen=True)
class Task:
    """A trajectory to run: as a weld by a procedure, or with none and the arc off.

    ``lag`` is by how many seconds the joint states followed the goal before this one.
    """

    robot: Robot
    trajectory: Trajectory
    procedure: Procedure | None
    path: TipPath
    lag: float


@dataclass(frozen=True)
class State:
    """A task's progress.

    Attributes:
        task: What is to be done.
        phase: How far it has come.
        since: When the phase began.
        sent: When the goal was sent.
        strikes: How often the arc has been switched on.
        fault: The cause of any fault.
        stamp: That of the last joint state.
        still: The joint state from which the arm has not moved since.
        trail: The tip's recent places on the path, oldest first.
    """

    task: Task
    phase: Phase = Phase.READY
    since: float = 0.0
    sent: float = 0.0
    strikes: int = 0
    fault: str = ""
    stamp: float = -np.inf
    still: Feedback | None = None
    trail: tuple[Fix, ...] = ()


@dataclass(frozen=True)
class Commands:
    """What to tell the controller now."""

    outputs: Outputs
    send: bool = False
    cancel: bool = False


def _near(positions: Array, others: Array, tolerance: float = START_TOLERANCE_RAD) -> bool:
    return bool(np.abs(positions - others).max() < tolerance)


def _rests_at(end: int, state: State, feedback: Feedback) -> bool:
    """Whether the arm has settled at the first or last point, which it may also pass through."""
    still_for = feedback.stamp - (state.still or feedback).stamp
    return still_for >= REST_S and _near(feedback.positions, state.task.trajectory.positions[end])


# The comparisons from here on are written so that NaN fails them.
def _bad_feedback(state: State, feedback: Feedback, now: float) -> str:
    if not now - feedback.stamp <= MAX_AGE_S:
        return f"the newest joint state is {now - feedback.stamp:.2f} s old"
    if not state.stamp <= feedback.stamp <= now + MAX_AHEAD_S:
        return "the controller's clock has jumped, or is ahead of this computer's"
    return feedback.fault and f"the controller reports: {feedback.fault}"


def _observed(state: State, feedback: Feedback) -> State:
    task, still, trail = state.task, state.still, state.trail
    if not (still and _near(feedback.positions, still.positions, _STILL_RAD)):
        still = feedback
    if state.phase in (Phase.MOVING, Phase.FILLING):
        elapsed = feedback.stamp - state.sent
        if feedback.goal is Goal.SUCCEEDED and elapsed < task.trajectory.duration - 2 * MAX_AGE_S:
            elapsed = np.inf
        while len(trail) > 1 and elapsed - trail[1].elapsed >= SPEED_WINDOW_S:
            trail = trail[1:]
        trail = (*trail, task.path.fix(task.robot.tip(feedback.positions), elapsed))
    return replace(state, stamp=feedback.stamp, still=still, trail=trail)


def _bad_start(state: State, feedback: Feedback, elapsed: float) -> str:
    if feedback.goal is Goal.RUNNING:
        return "the arm is still running another goal"
    may_wait = state.phase is Phase.READY and elapsed <= SETTLE_TIMEOUT_S
    if not may_wait and not _rests_at(0, state, feedback):
        return "the arm is not at the start of the trajectory, or not at rest"
    if (procedure := state.task.procedure) is None:
        return ""
    if state.phase is Phase.PURGING and elapsed > procedure.preflow_s + IGNITION_TIMEOUT_S:
        return "the controller did not confirm the gas and the job's number"
    last_try = state.phase is Phase.IGNITING and state.strikes > procedure.retries
    if last_try and elapsed > IGNITION_TIMEOUT_S:
        return f"the arc did not light, in {state.strikes} tries of {IGNITION_TIMEOUT_S:g} s"
    return ""


def _bad_motion(state: State, feedback: Feedback, now: float) -> str:
    task, miss = state.task, state.trail[-1].miss
    if feedback.goal not in (Goal.RUNNING, Goal.SUCCEEDED):
        return "the controller dropped the goal"
    if task.procedure and not feedback.arc:
        return "the arc went out"
    if not miss <= (WELD_TOLERANCE_M if task.procedure else MOVE_TOLERANCE_M):
        return f"the tip is {1000 * miss:.1f} mm from where it is due: off the path, or slowed down"
    overdue = now - state.sent > task.trajectory.duration + FINISH_TIMEOUT_S
    if overdue and state.phase is Phase.MOVING:
        return "the controller did not finish the goal in time"
    if task.procedure is None:
        return ""
    patience = task.lag + _LAG_MARGIN_S + _TRANSFER_S * len(task.trajectory.times)
    if task.path.late_start(state.trail[-1], patience):
        return "the arm is slow to start under the arc, or its joint states are frozen"
    return task.path.wrong_speed(state.trail[0], state.trail[-1])


def _fault(state: State, feedback: Feedback, now: float) -> str:
    procedure, elapsed = state.task.procedure, now - state.since
    if feedback.arc and not (procedure and state.strikes):
        return "the arc is on, and nothing has switched it on"
    if feedback.stuck and not state.strikes:
        return "the wire is stuck to the work; cut it free"
    if state.phase in _BEFORE_MOTION:
        return _bad_start(state, feedback, elapsed)
    if state.phase is not Phase.SETTLING:
        return _bad_motion(state, feedback, now)
    if elapsed > SETTLE_TIMEOUT_S + (procedure.postflow_s if procedure else 0):
        return (
            "the arc did not go out"
            if feedback.arc
            else "the arm did not come to rest at the end of the trajectory"
        )
    return ""


def _next_phase(state: State, feedback: Feedback, elapsed: float) -> Phase:
    procedure = state.task.procedure
    preflow, crater, postflow = (
        (procedure.preflow_s, procedure.crater_s, procedure.postflow_s) if procedure else (0, 0, 0)
    )
    match state.phase:
        case Phase.READY if _rests_at(0, state, feedback):
            return Phase.PURGING if procedure else Phase.MOVING
        case Phase.PURGING if elapsed >= preflow and feedback.outputs_set:
            return Phase.IGNITING
        case Phase.IGNITING if feedback.arc:
            return Phase.MOVING
        case Phase.IGNITING if elapsed > IGNITION_TIMEOUT_S:
            return Phase.PURGING
        case Phase.MOVING if feedback.goal is Goal.SUCCEEDED:
            return Phase.FILLING if crater else Phase.SETTLING
        case Phase.FILLING if elapsed >= crater:
            return Phase.SETTLING
        case Phase.SETTLING if elapsed >= postflow and not feedback.arc:
            # The next move is planned from where the arm stays.
            return Phase.DONE if _rests_at(-1, state, feedback) else Phase.SETTLING
    return state.phase


def _outputs(state: State, now: float) -> Outputs:
    """The heartbeat runs only while the arc is wanted, so its end cuts the arc a second way."""
    procedure, phase = state.task.procedure, state.phase
    if procedure is None or phase in (Phase.READY, Phase.DONE):
        return Outputs()
    ending = phase in (Phase.FILLING, Phase.SETTLING) and procedure.crater_s > 0
    pulse = phase in (Phase.PURGING, *_WITH_ARC) and now // PULSE_S % 2 == 1
    return Outputs(
        phase in _WITH_ARC, True, procedure.crater_job if ending else procedure.job, pulse
    )


def step(state: State, feedback: Feedback, now: float, veto: str = "") -> tuple[State, Commands]:
    """One decision. A fault, or a veto from outside, stops arm and arc, and is final."""
    if state.phase in (Phase.DONE, Phase.FAULT):
        return state, Commands(Outputs())
    if not (fault := veto or _bad_feedback(state, feedback, now)):
        state = _observed(state, feedback)
        fault = _fault(state, feedback, now)
    if fault:
        shielding = replace(_outputs(state, now), arc=False, pulse=False)
        return replace(state, phase=Phase.FAULT, fault=fault), Commands(shielding, cancel=True)
    phase, send = _next_phase(state, feedback, now - state.since), False
    if phase is not state.phase:
        send, strikes = phase is Phase.MOVING, state.strikes + (phase is Phase.IGNITING)
        sent = now if send else state.sent
        state = replace(state, phase=phase, since=now, sent=sent, strikes=strikes)
    return state, Commands(_outputs(state, now), send)
