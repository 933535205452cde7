"""The cell file: the one place that describes a welding cell. Keys carry their units."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from weld_core.calibration import Calibration, CalibrationFile, Section, Triple
from weld_core.errors import BadInput
from weld_core.files import read_yaml
from weld_core.geometry import Array, pose
from weld_core.profile import JOINTS
from weld_core.robot import TOOL_FRAMES, Robot
from weld_core.urdf import SHIPPED_SRDF, SHIPPED_URDF, read_robot

DEFAULT_CELL = Path(__file__).parent / "data" / "cell.yaml"
WELD_SPEED_MM_S = (0.5, 50.0)

PlannerName = Literal["moveit", "embedded"]
QualityLevel = Literal["B", "C", "D"]


class RobotSettings(Section):
    """The arm and its controller."""

    arm: str
    urdf: Path | None
    srdf: Path | None
    planner: PlannerName
    max_points: Annotated[int, Field(ge=8, le=200)]
    transit_speed_mm_s: Annotated[float, Field(gt=0, le=1000)]


class CameraSettings(Section):
    """Where depth can be trusted, the shortest seam that is believed, and a part's leeway."""

    min_range_m: PositiveFloat
    max_range_m: PositiveFloat
    min_seam_mm: PositiveFloat
    max_shift_mm: Annotated[float, Field(ge=0.3, le=5)]


class LaserSettings(Section):
    """The laser's window, and how seams are scanned."""

    width_mm: PositiveFloat
    depth_mm: PositiveFloat
    scan_speed_mm_s: Annotated[float, Field(ge=1, le=100)]
    overrun_mm: Annotated[float, Field(ge=5, le=50)]


class GocatorLink(Section):
    """Where the laser listens. Ports that are null are the protocol's usual ones."""

    host: Annotated[str, Field(min_length=1)]
    protocol: Literal["classic", "gopxl"]
    control_port: Annotated[int, Field(gt=0, lt=2**16)] | None = None
    data_port: Annotated[int, Field(gt=0, lt=2**16)] | None = None


_Output = Annotated[int, Field(ge=10010, lt=30000)]
_Input = Annotated[int, Field(ge=10, lt=100000)]


class ArcWiring(Section):
    """The controller's I/O addresses that are wired to the power source."""

    output: _Output
    gas: _Output
    heartbeat: _Output
    job_bits: tuple[_Output, ...]
    established: _Input
    stuck: _Input

    @model_validator(mode="after")
    def _are_distinct(self) -> Self:
        used = self.output, self.gas, self.heartbeat, *self.job_bits, self.established, self.stuck
        if len(set(used)) < len(used):
            raise ValueError("each signal needs an address of its own")
        return self


class Box(Section):
    """An obstacle with its sides along the axes of ``base_link``."""

    min_m: Triple
    max_m: Triple

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if not np.less(self.min_m, self.max_m).all():
            raise ValueError("min_m must be below max_m on every axis")
        return self

    @property
    def corners(self) -> tuple[Array, Array]:
        """The lowest and the highest corner."""
        return np.array(self.min_m), np.array(self.max_m)


class Procedure(Section):
    """How seams are welded, and which may be."""

    joints: Annotated[tuple[str, ...], Field(min_length=1)]
    job: Annotated[int, Field(ge=0)]
    speed_mm_s: Annotated[float, Field(ge=WELD_SPEED_MM_S[0], le=WELD_SPEED_MM_S[1])]
    stick_out_mm: Annotated[float, Field(ge=8, le=25)]
    work_angle_deg: Annotated[float, Field(ge=20, le=70)]
    work_tolerance_deg: Annotated[float, Field(ge=0, le=20)]
    travel_angle_deg: Annotated[float, Field(ge=-25, le=25)]
    travel_tolerance_deg: Annotated[float, Field(ge=0, le=20)]
    max_restarts: Annotated[int, Field(ge=0)]
    max_pieces: Annotated[int, Field(ge=1, le=12)]
    max_unmeasured_mm: Annotated[float, Field(ge=0, le=150)]
    max_gap_mm: PositiveFloat
    max_bridge_mm: Annotated[float, Field(gt=0, le=50)]
    max_groove_mm: PositiveFloat
    preflow_s: Annotated[float, Field(ge=0.2, le=10)]
    postflow_s: Annotated[float, Field(ge=0, le=15)]
    crater_job: Annotated[int, Field(ge=0)]
    crater_s: Annotated[float, Field(ge=0, le=3)]
    retries: Annotated[int, Field(ge=0, le=5)]
    quality_level: QualityLevel
    thickness_mm: Annotated[float, Field(ge=0.5, le=100)]
    throat_mm: Annotated[float, Field(ge=0.5, le=30)]

    @property
    def speed(self) -> float:
        """The travel speed in metres a second."""
        return self.speed_mm_s / 1000

    @model_validator(mode="after")
    def _knows_its_joints(self) -> Self:
        for joint in set(self.joints) - set(JOINTS):
            raise ValueError(f"joints lists {joint!r}; choose from {', '.join(JOINTS)}")
        return self


ProcedureName = Annotated[str, Field(pattern=r"^[A-Za-z](_?[A-Za-z0-9])*$")]
"""It becomes part of a ROS name."""


class _Entries(Section):
    format: Literal[1]
    robot: RobotSettings
    camera: CameraSettings
    laser: LaserSettings
    gocator: GocatorLink | None
    arc: ArcWiring | None
    welding: bool
    bead_model: Path | None
    table: Box
    fixtures: tuple[Box, ...]
    views_deg: Annotated[tuple[tuple[float, ...], ...], Field(min_length=1)]
    procedures: Annotated[dict[ProcedureName, Procedure], Field(min_length=1)]

    @model_validator(mode="after")
    def _can_select_its_jobs(self) -> Self:
        if self.welding and self.arc is None:
            raise ValueError("welding is true, and arc is null; give the power source's wiring")
        for name, procedure in self.procedures.items():
            number = max(procedure.job, procedure.crater_job)
            if self.arc and number.bit_length() > len(self.arc.job_bits):
                raise ValueError(f"arc.job_bits has too few outputs for job {number} of {name}")
        return self

    @property
    def procedure(self) -> Procedure:
        """The first procedure. `Cell.using` makes another one the first."""
        return next(iter(self.procedures.values()))


class Settings(_Entries):
    """A cell's settings, with the values of the calibration that is in force."""

    calibration: Calibration | None


class CellFile(_Entries):
    """The content of a cell file, which may name where its calibration is kept."""

    calibration: Calibration | Path | None

    def with_calibration(self, calibration: Calibration | None) -> Settings:
        """These settings with a calibration's values."""
        return Settings.model_validate(dict(self) | {"calibration": calibration})


@dataclass(frozen=True)
class Cell:
    """A cell.

    Attributes:
        settings: From its file.
        robot: With any calibration applied, and with the procedure's stick-out.
        stick_out: That robot's ``tcp``, in the ``tcp`` of the URDF and of the calibration.
    """

    settings: Settings
    robot: Robot
    stick_out: Array

    @classmethod
    def load(cls, path: Path = DEFAULT_CELL) -> "Cell":
        """Read and check a cell file."""
        file = read_yaml(path, CellFile)
        if file.bead_model:
            model = (path.parent / file.bead_model.expanduser()).resolve()
            file = file.model_copy(update={"bead_model": model})
        calibration = file.calibration
        if isinstance(calibration, Path):
            calibration = CalibrationFile.load(path.parent / calibration).usable
        return cls.from_settings(file.with_calibration(calibration), path.parent)

    @classmethod
    def from_settings(cls, settings: Settings, folder: Path = Path()) -> "Cell":
        """Build the robot that the settings describe. Their paths start at ``folder``."""
        urdf, srdf = settings.robot.urdf or SHIPPED_URDF, settings.robot.srdf or SHIPPED_SRDF
        robot = read_robot(folder / urdf, folder / srdf, settings.robot.arm)
        if settings.calibration is not None:
            mounts = {name: getattr(settings.calibration, name).transform for name in TOOL_FRAMES}
            robot = robot.with_mounts(mounts)
        drawn_tip = robot.mount("tool0", "tcp")
        robot = robot.with_stick_out(settings.procedure.stick_out_mm / 1000)
        cell = cls(settings, robot, np.linalg.solve(drawn_tip, robot.mount("tool0", "tcp")))
        cell.checked_views(settings.views_deg)
        return cell

    def checked_views(self, views_deg: tuple[tuple[float, ...], ...]) -> Array:
        """Joint positions in radians, if this robot can take them."""
        lower, upper, _ = np.degrees(self.robot.limits)
        for view in map(np.array, views_deg):
            if view.shape != lower.shape or (view < lower).any() or (view > upper).any():
                raise BadInput(f"views_deg must lie between {lower.round()} and {upper.round()}")
        return np.radians(views_deg)

    def using(self, procedure: str) -> "Cell":
        """The cell with this procedure alone, and its wire tip at that one's stick-out."""
        if (chosen := self.settings.procedures.get(procedure)) is None:
            known = ", ".join(self.settings.procedures)
            raise BadInput(f"the cell file has no procedure {procedure!r}; it has {known}")
        settings = self.settings.model_copy(update={"procedures": {procedure: chosen}})
        longer = (chosen.stick_out_mm - self.settings.procedure.stick_out_mm) / 1000
        robot = self.robot.with_stick_out(chosen.stick_out_mm / 1000)
        return Cell(settings, robot, self.stick_out @ pose((0, 0, longer)))

    @property
    def fingerprint(self) -> str:
        """Equal in processes that have loaded the same settings."""
        return hashlib.sha256(self.settings.model_dump_json().encode()).hexdigest()[:12]

    @property
    def views(self) -> Array:
        """The taught views' joint positions, in radians."""
        return np.radians(self.settings.views_deg)

    @property
    def home(self) -> Array:
        """The first view, at which jobs start and end."""
        return self.views[0]
