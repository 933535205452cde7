"""The real job and guard, run in the simulated cell and scored against its ground truth."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from weld_cell.bead_trials import size_errors
from weld_cell.bead_work import welded_seam
from weld_cell.devices import Devices
from weld_cell.guard import Guard
from weld_cell.job import Job
from weld_cell.journal import Journal
from weld_cell.record import Listener, Record, Truth, rows
from weld_cell.sim_devices import SimCamera, SimTracker, TrustingOperator, calibrated, commissioned
from weld_cell.sim_operator import SimOperator, calibrate
from weld_core.calibration import CalibrationFile
from weld_core.cell import Box, Cell, PlannerName
from weld_core.errors import BadInput, Refusal
from weld_core.program import Program
from weld_inspection.photos.model import BeadModel
from weld_inspection.verdicts import worst
from weld_perception.segmenter import Segmenter
from weld_planning.backends import make_motions, with_planner
from weld_sim.beads import Defect
from weld_sim.fabrications import ALL_PARTS, FABRICATIONS
from weld_sim.gocator import LEAST_LATENCY_S
from weld_sim.scoring import score
from weld_sim.targets import LASER_DELAY_S, hidden_mounts
from weld_sim.world import World

_FAR_VIEW_DEG = (-8.2, 63.6, 163.6, 4.2, -124.7, 9.8)
_FROM_BOTH_SIDES_DEG = (
    (-37.4, 43.8, 116.1, 25.8, -100.6, 97.5),
    (48.1, 28.3, 85.1, 98.8, -67.3, 92.4),
    (29.7, 29.1, 96.8, 84.1, -56.5, 105.6),
)
_EACH_HALF_TWICE_DEG = (
    (-34.8, 27.4, 90.4, 23.4, -99.9, 31.1),
    (11.2, 27.6, 80.6, -7.7, -95.7, -8.9),
    (10.0, 35.3, 102.6, 16.1, -25.3, 158.1),
    (-23.2, 34.5, 79.8, -74.5, -16.3, -88.7),
)
_DEFECTS_M = {"undercut": 0.0006, "excess": 0.0045, "skip": 0.0}


@dataclass(frozen=True)
class Scenario:
    """What to simulate.

    Attributes:
        part: One of `weld_sim.fabrications.ALL_PARTS`.
        seed: Picks everything else about the part and the cell.
        arm: ``real`` has hidden errors and ``ideal`` has none.
        correcting: Whether the laser's correction is used.
        fault: ``no_seam``, ``no_depth`` or ``out_of_reach``, each of which the job must refuse.
        planner: The planning back end.
        welding: False for a dry run.
        calibrating: Whether the tool is off its drawing, so that it must be calibrated first.
        defect: A kind in `_DEFECTS_M`, which the middle of the bead gets.
        bead_model: A file from ``weld train beads``, to judge the bead's photo.
        placement: Above 0, it picks another place, other tacks and another look for the same part.
        program: One to follow. Without it, a fabrication is looked at from views that suit it.
    """

    part: str = "straight_butt"
    seed: int = 0
    arm: str = "real"
    correcting: bool = True
    fault: str | None = None
    planner: PlannerName = "embedded"
    welding: bool = True
    calibrating: bool = False
    defect: str | None = None
    bead_model: Path | None = None
    placement: int = 0
    program: Program | None = None

    def world(self, cell: Cell, laser_delay: float = LEAST_LATENCY_S) -> World:
        """The simulator, for a cell whose robot is the truth about the tool."""
        return World(
            cell,
            None if self.fault == "no_seam" else self.part,
            self.seed,
            ideal_arm=self.arm == "ideal",
            laser_delay=laser_delay,
            defects=[Defect(self.defect, _DEFECTS_M[self.defect])] if self.defect else [],
            placement=self.placement,
        )

    def __post_init__(self) -> None:
        if self.part not in ALL_PARTS:
            raise BadInput(f"unknown part {self.part!r}; choose one of {', '.join(ALL_PARTS)}")


@dataclass(frozen=True)
class Run:
    """A finished job, with the simulator and the sensor data that it saw."""

    cell: Cell
    record: Record
    world: World
    camera: SimCamera
    tracker: SimTracker


def _looking_out_of_reach(cell: Cell) -> Cell:
    """A longer table, and a view of a spot on it that is 1.45 m from the robot."""
    table = Box(min_m=cell.settings.table.min_m, max_m=(2.2, *cell.settings.table.max_m[1:]))
    changes = {"table": table, "views_deg": (_FAR_VIEW_DEG,)}
    return replace(cell, settings=cell.settings.model_copy(update=changes))


def _taught(part: str, cell: Cell) -> Program | None:
    """The views that an operator would add to the cell's, for a part that they do not cover."""
    if part not in FABRICATIONS:
        return None
    first, *others = cell.settings.views_deg
    if part == "long_butt":
        return Program(format=1, views_deg=(first, *_EACH_HALF_TWICE_DEG))
    return Program(format=1, views_deg=(first, *_FROM_BOTH_SIDES_DEG, *others))


def _calibrated_by_operator(
    scenario: Scenario, drawn: Cell, listener: Listener
) -> tuple[World, Cell]:
    """A world whose mounts and delay are hidden, and the cell that calibrating it gives."""
    rng = np.random.default_rng([scenario.seed, ALL_PARTS.index(scenario.part)])
    true = replace(drawn, robot=hidden_mounts(rng, drawn.robot))
    practice, world = (scenario.world(true, LASER_DELAY_S) for _ in range(2))
    try:
        found = calibrate(SimOperator(practice, drawn, rng), drawn)
        listener(f"calibrated; the check misses by {found.steps['check']['miss_mm']:.2f} mm")
    except Refusal as refusal:  # the job then refuses too
        found = CalibrationFile(format=1)
        listener(f"not calibrated: {refusal}")
    return world, Cell.from_settings(
        drawn.settings.model_copy(update={"calibration": found.usable})
    )


def _bead_error_mm(world: World, record: Record) -> float | None:
    """The worst error of any length that the laser gave for a bead."""
    errors = [
        float(each.max())
        for entry in record.seams
        if entry.inspection
        for bead in world.beads(world.clock.now())
        for name, each in size_errors(entry.inspection.laser, bead, welded_seam(entry)).items()
        if name.endswith("_mm") and len(each)
    ]
    return round(max(errors), 4) if errors else None


def _truth(scenario: Scenario, world: World, cell: Cell, record: Record) -> Truth:
    scans = [(np.array(seam.camera_m), *window) for seam in record.seams for window in seam.scans_s]
    result = score(world, cell.robot, scans)
    return Truth(
        title=f"{scenario.fault or scenario.part}, seed {scenario.seed}, {scenario.arm} arm"
        + ", correction off" * (not scenario.correcting)
        + ", calibrated" * scenario.calibrating,
        seams_m=[] if world.part is None else [rows(seam.points) for seam in world.part.seams],
        tip_m=rows(result.tips[::3]),
        bead_error_mm=_bead_error_mm(world, record),
        **result.figures,
    )


def simulate(
    scenario: Scenario, segmenter: Segmenter, folder: Path, listener: Listener = lambda event: None
) -> Run:
    """Run one job, and leave its record, with the score, in an existing folder."""
    cell = with_planner(calibrated(Cell.load()), scenario.planner)
    cell = commissioned(cell, welding=scenario.welding)
    inspector = BeadModel(scenario.bead_model) if scenario.bead_model else None
    cell = replace(
        cell, settings=cell.settings.model_copy(update={"bead_model": scenario.bead_model})
    )
    if scenario.fault == "out_of_reach":
        cell = _looking_out_of_reach(cell)
    if scenario.calibrating:
        world, cell = _calibrated_by_operator(scenario, cell, listener)
    else:
        world = scenario.world(cell)
    camera = SimCamera(world, segmenter, blind=scenario.fault == "no_depth")
    tracker = SimTracker(world, cell, scenario.correcting)
    guard = Guard(cell, world.controller, world.clock)
    devices = Devices(
        world.clock,
        camera,
        tracker,
        world.controller.joint_log,
        guard,
        TrustingOperator(),
        inspector,
    )
    program = scenario.program or _taught(scenario.part, cell)
    record = Record(model_sha256=segmenter.sha256, cell=cell.settings, program=program)
    Job(cell, make_motions(cell), devices, Journal(record, folder, world.clock, listener)).run()
    record.truth = _truth(scenario, world, cell, record)
    record.save(folder)
    return Run(cell, record, world, camera, tracker)


def summary(scenario: Scenario, record: Record) -> dict[str, Any]:
    """A run's scenario, outcome and score, as ``weld demo`` prints them."""
    figures = {"camera_offset_mm", "weld_error_mm", "coverage", "stray_mm", "bead_error_mm"}
    scored = record.truth.model_dump(include=figures) if record.truth else {}
    about = {"part": scenario.part, "seed": scenario.seed, "arm": scenario.arm}
    verdicts = [seam.inspection.verdict for seam in record.seams if seam.inspection]
    outcome = {"status": record.status, "reason": record.reason or None}
    return about | outcome | {"verdict": worst(verdicts) if verdicts else None} | scored
