"""What the job needs from the world. Adapters implement these and decide nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from weld_cell.approval import Offer
from weld_core.camera import Frame
from weld_core.clock import Clock
from weld_core.edits import Edits
from weld_core.geometry import Array
from weld_core.mask import SeamMask
from weld_core.profile import Profile
from weld_core.seam import Seam
from weld_core.trajectory import JointSource, Trajectory, Window
from weld_inspection.verdicts import PhotoVerdict
from weld_tracking.correction import Correction


class Camera(Protocol):
    """The RGB-D camera and the segmentation behind it."""

    def look(self, after: float) -> tuple[Frame, SeamMask]:
        """Wait for a frame exposed after a time, and its mask. Raises `Refusal` if none comes."""


class Tracker(Protocol):
    """The laser and the fitting behind it."""

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles of a finished pass, stamped on the cell's clock."""

    def correct(self, legs: list[Seam], windows: list[list[Window]], procedure: str) -> Correction:
        """The seam that the passes over each leg measured. Raises `Refusal` if they did not."""


class Mover(Protocol):
    """The guard, through which alone the job moves the arm and strikes the arc."""

    def run(self, trajectory: Trajectory, procedure: str | None = None) -> Window:
        """Run a trajectory, welding if a procedure is named. Gives its times, or a `GuardStop`."""


class Operator(Protocol):
    """Whoever answers for the job."""

    def review(self, offer: Offer) -> str | Edits:
        """Show the numbered seams. Return edits or, to agree, the fingerprint that was seen."""


Inspector = Callable[[Array], PhotoVerdict]
"""Judges an RGB photo of a bead. Raises `Refusal` if no verdict comes."""


@dataclass(frozen=True)
class Devices:
    """One adapter for each protocol. A cell with no bead model has no inspector."""

    clock: Clock
    camera: Camera
    tracker: Tracker
    joint_log: JointSource
    guard: Mover
    operator: Operator
    inspector: Inspector | None = None
