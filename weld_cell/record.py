"""The record of a job: ``record.json``, with the photo and its mask beside it."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

from weld_core.cell import Settings
from weld_core.curves import arclength
from weld_core.errors import Refusal
from weld_core.files import claim_folder, read_json, write_atomically
from weld_core.geometry import describe, unit
from weld_core.image_files import write_image
from weld_core.mask import SeamMask
from weld_core.program import Program, ProgramSeam
from weld_core.seam import Centerline, Seam
from weld_inspection.laser.grading import Grading
from weld_inspection.verdicts import PhotoVerdict, Result, Verdict, worst
from weld_planning.manner import FREE, Manner
from weld_tracking.correction import Correction
from weld_tracking.fitting import straight_faces
from weld_tracking.measuring import Measurement

RECORD, PHOTO, MASK = "record.json", "photo.jpg", "mask.png"
LAST_LOOK, OBSTACLES = "last_look.png", "obstacles.npy"
OPEN_JOINT, BEAD_PHOTO = "joint_{}.npz", "bead_{}.png"
RAN_TO_ITS_END = "done", "partial"

Rows = list[list[float]]
SeamStatus = Literal["found", "scanned", "struck", "welded", "rehearsed", "dropped", "refused"]


def rows(values: ArrayLike) -> Rows:
    """An array as the record holds it: to ten nanometres, if it is in metres."""
    return np.asarray(values).round(8).tolist()


def _numbered(runs: Path) -> dict[int, Path]:
    named = ((path.name.partition("-")[0], path) for path in runs.glob("*-*"))
    return {int(number): path for number, path in named if number.isdecimal()}


def job_folder(wish: Path | None, name: str, runs: Path = Path("weld_runs")) -> Path:
    """Claim the folder that the user named, or else the next one under ``runs``."""
    return claim_folder(wish or runs / f"{max(_numbered(runs), default=0) + 1:03}-{name}").resolve()


def last_job(runs: Path) -> Path:
    """The newest folder under ``runs``."""
    if not (folders := _numbered(runs)):
        raise Refusal(f"there is no job in {runs.resolve()}")
    return folders[max(folders)].resolve()


def save_mask(folder: Path, mask: SeamMask) -> None:
    """Put the seam probability in a job's folder."""
    write_image(folder / MASK, mask.grey)


class _Entry(BaseModel):
    model_config = ConfigDict(validate_assignment=True, extra="forbid")


class SampleProfile(_Entry):
    """A thinned profile with its fit, as (x, z) in the laser's frame."""

    kind: str
    points_m: Rows
    faces_m: Rows
    center_m: tuple[float, float]
    gap_m: float

    @classmethod
    def of(cls, measurement: Measurement) -> Self:
        """A few hundred of a measurement's returns, with its faces and its joint."""
        profile, joint = measurement.profile, measurement.joint
        points = np.column_stack([profile.x, profile.z])[np.isfinite(profile.z)]
        return cls(
            kind=joint.kind,
            points_m=rows(points[:: len(points) // 400 + 1].astype(float)),
            faces_m=rows(straight_faces(profile).view(float)),
            center_m=(joint.center.real, joint.center.imag),
            gap_m=joint.gap,
        )


class Inspection(Result):
    """A bead, by laser and, if the cell has a bead model, by photo."""

    laser: Grading
    photo: PhotoVerdict | None

    @property
    def _checks(self) -> dict[str, Grading | PhotoVerdict]:
        return {"laser": self.laser} | ({"photo": self.photo} if self.photo else {})

    @property
    def verdict(self) -> Verdict:
        """The worse of the two."""
        return worst(check.verdict for check in self._checks.values())

    @property
    def reason(self) -> str:
        """Why it is not ``ok``."""
        checks = self._checks.items()
        return "; ".join(f"by {name}: {check.reason}" for name, check in checks if check.reason)


class Left(_Entry):
    """A length that has no weld.

    Attributes:
        seam: Its seam's number, in `Record.unwelded`.
        ends_m: Its start and its end, as far as they are known.
        length_mm: None if that is unknown.
        reason: Why it was left.
        wanted: False if the operator chose to leave it, or if there may be no joint there.
    """

    seam: int | None = None
    ends_m: Rows
    length_mm: float | None
    reason: str
    wanted: bool

    @classmethod
    def of(cls, stretch: Seam | None, reason: str, *, wanted: bool = True) -> Self:
        """A stretch, or a seam that was seen and not located."""
        if stretch is None:
            return cls(ends_m=[], length_mm=None, reason=reason, wanted=wanted)
        ends, length_mm = rows(stretch.points[[0, -1]]), round(1000 * stretch.length, 1)
        return cls(ends_m=ends, length_mm=length_mm, reason=reason, wanted=wanted)

    @property
    def text(self) -> str:
        """How much, where and why."""
        amount = "an unknown length" if self.length_mm is None else f"{self.length_mm:.0f} mm"
        where = "".join(f" from {describe(np.array(start))}" for start in self.ends_m[:1])
        return f"{amount}{where}: {self.reason}"


class SeamRecord(_Entry):
    """What became of one seam, or of one piece of it. Points are in ``base_link``.

    A seam that is welded in pieces keeps the first for itself, and the path that was approved as
    ``whole_m``. The others are each a ``piece_of`` it. ``left`` is what was taken off it before the
    scan, and ``short`` what the laser then did not confirm.
    """

    kind: str
    confidence: float
    pixels: Rows
    status: SeamStatus = "found"
    reason: str = ""
    found: Rows = []
    work_top_m: float = 0.0
    camera_m: Rows = []
    camera_normals: Rows = []
    procedure: str = ""
    trimmed: tuple[bool, bool] = False, False
    walls_m: Rows = []
    whole_m: Rows = []
    piece_of: int | None = None
    manner: Manner = FREE
    left: list[Left] = []
    short: list[Left] = []
    approved: bool = False
    scans_s: list[tuple[float, float]] = []
    rescans_s: list[tuple[float, float]] = []
    laser_kind: str = ""
    corrected_m: Rows = []
    normals: Rows = []
    measured: list[bool] = []
    tacks_m: Rows = []
    offsets_m: Rows = []
    samples: list[SampleProfile] = []
    arcs_s: list[tuple[float, float]] = []
    reached_m: float | None = None
    inspection: Inspection | None = None

    @classmethod
    def of(cls, line: Centerline) -> Self:
        """A seam that has been found in the image."""
        return cls(kind=line.kind, confidence=line.confidence, pixels=rows(line.pixels))

    @property
    def finished(self) -> bool:
        """Whether there is nothing left to do."""
        return self.inspection is not None or self.status in ("rehearsed", "dropped")

    @property
    def stops(self) -> tuple[bool, bool]:
        """Whether the weld stops at the camera's start and end, however far the joint runs."""
        return self.trimmed if self.manner == FREE else self.manner.stops

    @property
    def unmeasured_mm(self) -> tuple[float, float]:
        """How far the corrected path runs before the first measurement, and past the last."""
        if not any(self.measured):
            return 0.0, 0.0
        along_mm = 1000 * arclength(np.array(self.corrected_m))
        first, last = along_mm[self.measured][[0, -1]]
        return float(first), float(along_mm[-1] - last)

    @property
    def found_seam(self) -> Seam:
        """As the views gave it. A seam's further pieces have none."""
        points, normals = np.hsplit(np.array(self.found), 2)
        return Seam(points, unit(normals), self.kind)

    @property
    def camera_seam(self) -> Seam:
        """As the camera found it, and the operator edited it."""
        return Seam(np.array(self.camera_m), unit(np.array(self.camera_normals)), self.kind)

    @property
    def corrected_seam(self) -> Seam:
        """As the laser found it."""
        return Seam(np.array(self.corrected_m), unit(np.array(self.normals)), self.kind)

    def set_found(self, seam: Seam) -> None:
        """Note the seam as the views gave it, in rows of a point and its normal."""
        self.found = rows(np.hstack([seam.points, seam.normals]))
        self.set_camera_seam(seam)

    def set_camera_seam(self, seam: Seam) -> None:
        """Note where the seam is to be looked for."""
        self.kind, self.camera_m = seam.kind, rows(seam.points)
        self.camera_normals = rows(seam.normals)

    def set_correction(self, correction: Correction) -> None:
        """Note what the laser found, with four sample profiles along it."""
        self.corrected_m, self.normals = rows(correction.seam.points), rows(correction.seam.normals)
        self.measured, self.offsets_m = correction.measured.tolist(), rows(correction.offsets)
        self.tacks_m, self.laser_kind = rows(correction.tacks), correction.seam.kind
        spread = np.linspace(0, len(correction.measurements), 9, dtype=int)[1::2]
        self.samples = [SampleProfile.of(correction.measurements[index]) for index in spread]
        self.status = "scanned"


class Truth(_Entry):
    """What only a simulator knows, added after the job for scoring."""

    title: str
    seams_m: list[Rows]
    tip_m: Rows
    camera_offset_mm: dict[str, float | None]
    weld_error_mm: dict[str, float | None]
    coverage: float
    stray_mm: float = 0.0
    bead_error_mm: float | None = None


class Record(_Entry):
    """One job. A record left as ``running`` is from a process that died."""

    format: Literal[1] = 1
    software: str = Field(default_factory=lambda: version("weld_stack"))
    model_sha256: str
    cell: Settings
    program: Program | None = None
    replay_of: str | None = None
    status: Literal["running", "done", "partial", "held", "refused", "interrupted"] = "running"
    reason: str = ""
    approval: str | None = None
    events: list[tuple[float, str]] = []
    seams: list[SeamRecord] = []
    unwelded: list[Left] = []
    truth: Truth | None = None

    @property
    def views_deg(self) -> tuple[tuple[float, ...], ...]:
        """The program's if there is one, and otherwise the cell's."""
        return (self.program or self.cell).views_deg

    @property
    def program_seams(self) -> tuple[ProgramSeam, ...]:
        """In the order of ``seams``, less further pieces; none if the job follows no program."""
        return self.program.seams if self.program else ()

    @classmethod
    def load(cls, folder: Path) -> "Record":
        """Read the record in a job's folder."""
        return read_json(folder / RECORD, cls)

    def save(self, folder: Path) -> None:
        """Replace the record in a job's folder."""
        write_atomically(folder / RECORD, self.model_dump_json().encode())


Listener = Callable[[str], None]
"""Hears each event of a job as it is recorded."""
