"""What the job needs from the world. Adapters implement these and decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from weld_core.camera import Frame
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import Feedback, JointLog, Trajectory
from weld_tracking.correction import Correction

Window = tuple[float, float]
"""The start and the end of a pass, on the cell's clock."""


class Clock(Protocol):
    """The cell's time, in seconds."""

    def now(self) -> float:
        """The time."""

    def sleep(self, seconds: float) -> None:
        """Wait."""


class Camera(Protocol):
    """The RGB-D camera."""

    def frame(self) -> Frame:
        """Wait for a frame. Raises `Refusal` if none comes."""


class Tracker(Protocol):
    """The laser and the fitting behind it."""

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles of a finished pass, stamped on the cell's clock."""

    def correct(self, legs: list[Seam], windows: list[list[Window]]) -> Correction:
        """The seam that the passes over each leg measured. Raises `Refusal` if they did not."""


class Controller(Protocol):
    """The robot's controller. Only the guard may command it."""

    def feedback(self) -> Feedback:
        """The newest joint state, with the state of goal and arc."""

    def joint_log(self, start: float, stop: float) -> JointLog:
        """The joint states between two times."""

    def send(self, trajectory: Trajectory) -> None:
        """Start a goal. From now on, feedback speaks of this goal."""

    def cancel(self) -> None:
        """Stop the goal."""

    def set_arc(self, on: bool) -> None:
        """Switch the arc output."""


class Operator(Protocol):
    """Whoever answers for the job."""

    def approve(self, seams: Sequence[Seam], fingerprint: str) -> str | None:
        """Show the numbered seams. To agree, return the fingerprint of those that were seen."""


@dataclass(frozen=True)
class Devices:
    """One adapter for each protocol."""

    clock: Clock
    camera: Camera
    tracker: Tracker
    controller: Controller
    operator: Operator
