"""One seeded cell with a part in it. Its public face is the sensors and the controller."""

from collections.abc import Sequence

import numpy as np

from weld_core.camera import Frame
from weld_core.cell import Cell
from weld_core.clock import Clock
from weld_core.curves import stations
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_sim import d455
from weld_sim.arm import Arm, real_arm
from weld_sim.beads import Bead, Defect, Deposit, lay_bead
from weld_sim.clock import SimClock
from weld_sim.controller import SimController
from weld_sim.fabrications import any_part
from weld_sim.gocator import LEAST_LATENCY_S, SPACING_M, Gocator
from weld_sim.look import make_look
from weld_sim.parts import PARTS, laid_anew
from weld_sim.ranges import CELL, Ranges
from weld_sim.scene import Scene, make_scene
from weld_sim.welded import welded


class World:
    """The simulated cell, with the arm parked at the taught view and the part laid under it.

    Args:
        cell: Its robot is taken as the truth about the tool.
        part: One of `fabrications.ALL_PARTS`, or None for a plain plate with no seam.
        seed: Picks the part's size, pose and faults, the look, and the devices' errors.
        ideal_arm: Leave out the arm's hidden errors.
        laser_delay: The least time that a profile takes to arrive.
        clock: By default, simulated time.
        ranges: Those from which the part is drawn.
        defects: Those that each seam's bead will have.
        placement: Above 0, it picks another place for the same part, and all else around it.
    """

    def __init__(
        self,
        cell: Cell,
        part: str | None,
        seed: int,
        *,
        ideal_arm: bool = False,
        laser_delay: float = LEAST_LATENCY_S,
        clock: Clock | None = None,
        ranges: Ranges = CELL,
        defects: Sequence[Defect] = (),
        placement: int = 0,
    ) -> None:
        # Separate streams keep a seed's part and picture the same whichever arm is used.
        streams = np.random.default_rng([seed, [*PARTS, part].index(part)]).spawn(6)
        layout, arm, controller, self._camera_rng, self._laser_rng, metal = streams
        base_from_camera = cell.robot.base_from("camera", cell.home)
        eye, gaze = base_from_camera[:3, 3], base_from_camera[:3, 2]
        self._spot = eye + gaze * (cell.settings.table.max_m[2] - eye[2]) / gaze[2]

        self.part = None if part is None else any_part(part, layout, self._spot, ranges)
        if self.part is not None and placement:
            layout = np.random.default_rng([seed, placement, 0x91ACE])
            self.part = laid_anew(self.part, layout)
        self.lay(make_scene(layout, self.part, cell.settings.table.corners, self._spot))
        self._look = make_look(layout, self.part, self._spot, eye)
        self._laser = Gocator.draw(layout, cell.settings.laser)
        self._deposit = Deposit.draw(metal, cell.settings.procedure.throat_mm / 1000)
        self.defects = defects
        self._beads: dict[tuple[float, float], Bead | None] = {}
        self.profile_period = 1000 * SPACING_M / cell.settings.laser.scan_speed_mm_s
        self.clock = clock or SimClock()
        self._laser_delay = laser_delay
        true_arm = Arm(cell.robot) if ideal_arm else real_arm(arm, cell.robot, cell.home)
        self.controller = SimController(controller, self.clock, true_arm, cell.home)

    def lay(self, scene: Scene) -> None:
        """Put something else in front of the sensors."""
        self.scene, self._welded = scene, {0: scene}

    def frame(self) -> Frame:
        """Wait for the camera's next frame."""
        self.clock.sleep(1 / 30)
        now = self.clock.now()
        base_from_camera = self.controller.true_pose("camera", np.array([now]))[0]
        self.clock.sleep(1 / 30)
        return self.expose(now, base_from_camera, self.beads(now))

    def expose(self, stamp: float, base_from_camera: Array, beads: Sequence[Bead] = ()) -> Frame:
        """What the camera sees from its true pose."""
        detail = self._spot[None] if self.part is None else self.part.seam
        return d455.expose(
            self._camera_rng, stamp, self._with(beads), self._look, base_from_camera, detail
        )

    def beads(self, time: float) -> list[Bead]:
        """Ground truth: those of the arcs that had gone out by a time."""
        ended = [(lit, out) for lit, out in self.controller.arcs if out < time]
        return [bead for bead in map(self._bead_of, ended) if bead]

    def _bead_of(self, arc: tuple[float, float]) -> Bead | None:
        if arc not in self._beads and self.part and arc in self.arcs():
            self._beads[arc] = lay_bead(self.part, self.tip_path(*arc), self._deposit, self.defects)
        return self._beads.setdefault(arc, None)

    def _with(self, beads: Sequence[Bead]) -> Scene:
        if len(beads) not in self._welded:
            self._welded[len(beads)] = welded(self.scene, beads)
        return self._welded[len(beads)]

    def laser_times(self, start: float, stop: float) -> tuple[Array, Array]:
        """The sensor's stamps of the profiles exposed between two times, and when each arrived."""
        times = np.arange(start, stop, self.profile_period)
        delays = self._laser_delay + self._laser_rng.exponential(0.003, len(times))
        return self._laser.stamp(times), times + delays

    def profiles(self, start: float, stop: float) -> tuple[list[Profile], Array]:
        """The profiles exposed between two times, on the sensor's clock, and when each arrived."""
        scene, rng = self._with(self.beads(start)), self._laser_rng
        times = np.arange(start, stop, self.profile_period)
        poses, (stamps, arrivals) = (
            self.controller.true_pose("laser", times),
            self.laser_times(start, stop),
        )
        taken = zip(stamps.tolist(), poses, strict=True)
        return [self._laser.measure(rng, stamp, scene, pose) for stamp, pose in taken], arrivals

    def arcs(self) -> list[tuple[float, float]]:
        """Ground truth: when the arc burned while the arm moved."""
        burns = [(lit, min(out, self.clock.now())) for lit, out in self.controller.arcs]
        return [arc for arc in burns if np.ptp(self.tip_path(*arc), axis=0).max() > 0.001]

    def tip_path(self, start: float, stop: float) -> Array:
        """Ground truth: where the wire tip was, every 20 ms."""
        return self.controller.true_pose("tcp", start + stations(stop - start, 0.02))[:, :3, 3]
