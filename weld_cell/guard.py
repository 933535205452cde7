"""The only code that commands the robot and the arc. `step` decides, and `Guard` obeys."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from weld_cell.following import MAX_LAG_S, TipPath
from weld_cell.guard_rules import Phase, State, Task, step
from weld_core.cell import Cell
from weld_core.clock import Clock
from weld_core.errors import Refusal
from weld_core.trajectory import Feedback, Outputs, Trajectory, Window

PERIOD_S = 0.02


class Controller(Protocol):
    """The robot's controller, with the power source on its I/O."""

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal. From now on, feedback speaks of this goal."""

    def cancel(self) -> None:
        """Stop the goal."""

    def set_outputs(self, outputs: Outputs) -> None:
        """Switch the outputs, which stay as they are set."""


class Halt(Refusal):
    """A refusal that ends the whole job, where another would cost one seam."""


class GuardStop(Halt):
    """The guard stopped the arm and the arc. Nothing may move until someone has looked."""


@dataclass
class Guard:
    """Runs `step` against a controller.

    ``veto`` gives any other reason to stop, and ``lag`` is measured halfway through each goal.
    """

    cell: Cell
    controller: Controller
    clock: Clock
    veto: Callable[[], str] = str
    lag: float = MAX_LAG_S

    def run(self, trajectory: Trajectory, procedure: str | None = None) -> Window:
        """Run a trajectory to its end, and say when it ran. However this ends, the arc is off.

        Args:
            trajectory: It starts where the arm rests.
            procedure: The name of the one to weld by. With none, the arc stays off.
        """
        robot, settings, controller = self.cell.robot, self.cell.settings, self.controller
        if procedure is not None and not settings.welding:
            raise GuardStop("the guard refused to strike: the cell file does not enable welding")
        weld = None if procedure is None else settings.procedures[procedure]
        task = Task(robot, trajectory, weld, TipPath.of(robot, trajectory), self.lag)
        state = State(task, since=self.clock.now())
        try:
            while state.phase not in (Phase.DONE, Phase.FAULT):
                state, commands = step(state, controller.feedback(), self.clock.now(), self.veto())
                controller.set_outputs(commands.outputs)
                if commands.cancel:
                    controller.cancel()
                if commands.send:
                    controller.send(trajectory)
                for fix in state.trail[-1:]:
                    if fix.planned < trajectory.duration / 2:
                        self.lag = max(fix.elapsed - fix.planned, 0)
                self.clock.sleep(PERIOD_S)
            if weld and commands.outputs.gas:  # after a fault, the pool still has to freeze
                self.clock.sleep(weld.postflow_s)
        finally:
            controller.set_outputs(Outputs())
            if state.phase not in (Phase.DONE, Phase.FAULT):
                controller.cancel()
        if state.phase is Phase.FAULT:
            raise GuardStop(f"the guard stopped the job: {state.fault}")
        return state.sent, state.sent + trajectory.duration
