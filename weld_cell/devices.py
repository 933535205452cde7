"""What the job needs from the world. Adapters implement these and decide nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from weld_core.camera import Frame
from weld_core.clock import Clock
from weld_core.mask import SeamMask
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import JointSource, Trajectory, Window
from weld_tracking.correction import Correction


class Camera(Protocol):
    """The RGB-D camera and the segmentation behind it."""

    def look(self, after: float) -> tuple[Frame, SeamMask]:
        """Wait for a frame exposed after a time, and its mask. Raises `Refusal` if none comes."""


class Tracker(Protocol):
    """The laser and the fitting behind it."""

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles of a finished pass, stamped on the cell's clock."""

    def correct(self, legs: list[Seam], windows: list[list[Window]]) -> Correction:
        """The seam that the passes over each leg measured. Raises `Refusal` if they did not."""


class Mover(Protocol):
    """The guard, through which alone the job moves the arm and strikes the arc."""

    def run(self, trajectory: Trajectory, *, arc: bool = False) -> Window:
        """Run a trajectory to its end, and say when it ran. Raises `GuardStop` if it did not."""


class Operator(Protocol):
    """Whoever answers for the job."""

    def approve(self, seams: Mapping[int, Seam], fingerprint: str) -> str | None:
        """Show the numbered seams. To agree, return the fingerprint of those that were seen."""


@dataclass(frozen=True)
class Devices:
    """One adapter for each protocol."""

    clock: Clock
    camera: Camera
    tracker: Tracker
    joint_log: JointSource
    guard: Mover
    operator: Operator
