"""The job's adapters for the simulated cell. They keep what they pass on, for the bag."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial.transform import Rotation

from weld_cell.devices import Window
from weld_core.camera import Frame
from weld_core.cell import Calibration, Cell, Mount
from weld_core.profile import Profile
from weld_core.robot import TOOL_FRAMES
from weld_core.seam import Seam
from weld_sim.gocator import LEAST_LATENCY_S
from weld_sim.world import World
from weld_tracking.correction import Correction, correct
from weld_tracking.measuring import Measurement, measure
from weld_tracking.sensor_clock import to_cell_time


def calibrated(cell: Cell) -> Cell:
    """The cell with a perfect calibration, since the simulator builds the tool as it is drawn."""

    def mount(name: str) -> Mount:
        transform = cell.robot.mount("tool0", name)
        rpy = Rotation.from_matrix(transform[:3, :3]).as_euler("xyz", degrees=True)
        return Mount(xyz_m=transform[:3, 3].round(9).tolist(), rpy_deg=rpy.round(9).tolist())

    mounts = {name: mount(name) for name in TOOL_FRAMES}
    calibration = Calibration(**mounts, laser_delay_ms=1000 * LEAST_LATENCY_S)
    return replace(cell, settings=cell.settings.model_copy(update={"calibration": calibration}))


@dataclass
class SimCamera:
    """The simulated D455. With ``blind`` set, its depth stream has failed."""

    world: World
    blind: bool = False
    frames: list[Frame] = field(default_factory=list)

    def frame(self) -> Frame:
        """The next frame."""
        frame = self.world.frame()
        if self.blind:
            frame = replace(frame, depth=np.full_like(frame.depth, np.nan))
        self.frames.append(frame)
        return frame


@dataclass
class SimTracker:
    """The simulated Gocator, with fitting in this process.

    With ``correcting`` off, it measures as usual but hands back the camera's path, which shows
    what the laser is worth.
    """

    world: World
    cell: Cell
    correcting: bool = True
    passes: dict[Window, list[Profile]] = field(default_factory=dict)

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles of a pass."""
        if window not in self.passes:
            raw, arrivals = self.world.profiles(*window)
            stamps = to_cell_time(np.array([profile.stamp for profile in raw]), arrivals)
            self.passes[window] = [replace(p, stamp=t) for p, t in zip(raw, stamps, strict=True)]
        return self.passes[window]

    def _measure(self, window: Window) -> list[Measurement]:
        log = self.world.controller.joint_log(window[0] - 0.1, window[1] + 0.1)
        return list(measure(self.profiles(window), log, self.cell))

    def correct(self, legs: list[Seam], windows: list[list[Window]]) -> Correction:
        """The corrected seam."""
        found = [[each for window in leg for each in self._measure(window)] for leg in windows]
        correction = correct(legs, found, self.cell.settings.procedure)
        if self.correcting:
            return correction
        seam = Seam.through(legs)
        count = len(seam.points)
        return Correction(
            seam, np.zeros(count, bool), np.zeros((count, 2)), correction.measurements
        )


class TrustingOperator:
    """Approves whatever is shown, so that a false seam counts against the score."""

    def approve(self, seams: Sequence[Seam], fingerprint: str) -> str:
        """Agree."""
        return fingerprint
