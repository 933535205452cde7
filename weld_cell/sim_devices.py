"""The job's adapters for the simulated cell. They keep what they pass on, for the bag."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from socket import create_server

import numpy as np
import yaml

from weld_cell.approval import Offer
from weld_core.calibration import Calibration, Mount
from weld_core.camera import Frame
from weld_core.cell import ArcWiring, Cell
from weld_core.files import write_atomically
from weld_core.geometry import Array
from weld_core.mask import SeamMask
from weld_core.profile import Profile
from weld_core.robot import TOOL_FRAMES
from weld_core.seam import Seam
from weld_core.trajectory import Window
from weld_sim.gocator import LEAST_LATENCY_S
from weld_sim.world import World
from weld_tracking.correction import Correction, correct
from weld_tracking.measuring import Sighting, measure
from weld_tracking.sensor_clock import SensorClock

LOOPBACK = "127.0.0.1"
_WIRING = ArcWiring(
    output=10010,
    gas=10011,
    heartbeat=10012,
    job_bits=tuple(range(10020, 10028)),
    established=10,
    stuck=11,
)


def calibrated(cell: Cell) -> Cell:
    """The cell with a perfect calibration, since the simulator builds the tool as it is drawn."""
    mounts = {name: cell.robot.mount("tool0", name) for name in TOOL_FRAMES}
    mounts["tcp"] = mounts["tcp"] @ np.linalg.inv(cell.stick_out)
    measured = {name: Mount.of(mount) for name, mount in mounts.items()}
    calibration = Calibration(**measured, laser_delay_ms=1000 * LEAST_LATENCY_S)
    return replace(cell, settings=cell.settings.model_copy(update={"calibration": calibration}))


def commissioned(cell: Cell, *, welding: bool = True) -> Cell:
    """The cell wired to the simulated power source, and by default allowed to weld."""
    changes = {"arc": _WIRING, "welding": welding}
    return replace(cell, settings=cell.settings.model_copy(update=changes))


def write_sim_cell(path: Path, source: Path, planner: str, protocol: str = "gopxl") -> Path:
    """Save a cell file for the simulated devices: ``source``, calibrated and wired to them."""
    content = commissioned(calibrated(Cell.load(source))).settings.model_dump(mode="json")
    with create_server((LOOPBACK, 0)) as control, create_server((LOOPBACK, 0)) as data:
        ports = {"control_port": control.getsockname()[1], "data_port": data.getsockname()[1]}
    robot = content["robot"]
    robot |= {
        key: str((source.parent / robot[key]).resolve()) for key in ("urdf", "srdf") if robot[key]
    }
    robot["planner"] = planner
    content["gocator"] = {"host": LOOPBACK, "protocol": protocol, **ports}
    write_atomically(path, yaml.safe_dump(content, sort_keys=False).encode())
    return path


@dataclass
class SimCamera:
    """The simulated D455, with segmentation in this process. If ``blind``, it gives no depth."""

    world: World
    segment: Callable[[Array], SeamMask]
    blind: bool = False
    frames: list[Frame] = field(default_factory=list)

    def look(self, after: float) -> tuple[Frame, SeamMask]:
        """The next frame and its mask."""
        frame = self.world.frame()
        if self.blind:
            frame = replace(frame, depth=np.full_like(frame.depth, np.nan))
        self.frames.append(frame)
        return frame, self.segment(frame.color)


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
    corrections: dict[float, Correction] = field(default_factory=dict)
    clock: SensorClock = field(default_factory=SensorClock)

    def __post_init__(self) -> None:
        self._heard_until = self.world.clock.now() - 1

    def profiles(self, window: Window) -> list[Profile]:
        """The profiles of a pass. Between passes only the stamps are simulated, for the clock."""
        if window not in self.passes:
            for times in zip(*self.world.laser_times(self._heard_until, window[0]), strict=True):
                self.clock.to_cell_time(*times)
            self._heard_until = window[1]
            self.passes[window] = [
                replace(profile, stamp=self.clock.to_cell_time(profile.stamp, arrival))
                for profile, arrival in zip(*self.world.profiles(*window), strict=True)
            ]
        return self.passes[window]

    def _measure(self, window: Window) -> list[Sighting]:
        return measure(self.profiles(window), self.world.controller.joint_log, self.cell)

    def correct(self, legs: list[Seam], windows: list[list[Window]], procedure: str) -> Correction:
        """The corrected seam."""
        found = [[each for window in leg for each in self._measure(window)] for leg in windows]
        settings = self.cell.settings
        correction = correct(legs, found, settings.procedures[procedure], settings.laser)
        self.corrections[self.world.clock.now()] = correction
        if self.correcting:
            return correction
        seam = Seam.through(legs)
        nowhere, offsets = np.zeros(len(seam.points), bool), np.zeros((len(seam.points), 2))
        return Correction(seam, nowhere, nowhere, offsets, correction.measurements)


class TrustingOperator:
    """Approves whatever is shown, so that a false seam counts against the score."""

    def review(self, offer: Offer) -> str:
        """Agree."""
        return offer.fingerprint
