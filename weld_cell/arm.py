"""The arm as a job uses it: each goal is checked, and then handed to the guard."""

from dataclasses import dataclass

import numpy as np

from weld_cell.devices import Devices
from weld_cell.guard_rules import MAX_AGE_S
from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.trajectory import START_TOLERANCE_RAD, Window
from weld_planning.checks import Move
from weld_planning.motion import Motion
from weld_planning.passes import Pass
from weld_planning.survey import posed
from weld_planning.views import View


@dataclass(frozen=True)
class Arm:
    """Moves by one procedure's `Motion`."""

    motion: Motion
    devices: Devices

    def here(self) -> Array:
        """The joint positions now."""
        now = self.devices.clock.now()
        recent = self.devices.joint_log(now - MAX_AGE_S, now).positions
        if not len(recent):
            raise Refusal("there are no fresh joint states; check the robot's driver and its clock")
        return recent[-1]

    def send(self, move: Move, procedure: str | None = None) -> Window:
        """Run one goal, with the arc on if a procedure is named."""
        self.motion.check(move, self.here())
        return self.devices.guard.run(move, procedure)

    def go_to(self, goal: Array) -> None:
        """A free move, unless the arm is there."""
        here = self.here()
        if not np.abs(goal - here).max() < START_TOLERANCE_RAD / 2:
            self.send(self.motion.transit(here, goal))

    def back_off(self) -> None:
        """Leave the work, if an earlier job has left the torch there."""
        if move := self.motion.back_off(self.here()):
            self.send(move)

    def approach(self, planned: Pass) -> None:
        """Go to the start of a pass."""
        self.go_to(planned.approach.positions[0])
        self.send(planned.approach)

    def run(self, planned: Pass) -> Window:
        """A whole pass with the arc off, and the times of its work."""
        self.approach(planned)
        window = self.send(planned.work)
        self.send(planned.retreat)
        return window

    def look(self, pose: Array) -> View:
        """A fresh frame from a taught view."""
        self.go_to(pose)
        asked = self.devices.clock.now()
        frame, mask = self.devices.camera.look(asked)
        if not frame.stamp >= asked:
            raise Refusal(f"the camera gave a frame that is {asked - frame.stamp:.2f} s stale")
        return posed(frame, mask, self.motion.cell.robot, self.devices.joint_log)
