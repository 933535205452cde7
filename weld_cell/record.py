"""The record of a job: ``record.json``, with the photo and its mask beside it."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict, Field

from weld_core.cell import Settings
from weld_core.files import reading, write_atomically
from weld_inspection.bead_scan import Inspection

RECORD, PHOTO, MASK = "record.json", "photo.jpg", "mask.png"


Rows = list[list[float]]


def rows(values: ArrayLike) -> Rows:
    """An array as the record holds it: to a micrometre, if it is in metres."""
    return np.asarray(values).round(6).tolist()


class _Entry(BaseModel):
    model_config = ConfigDict(validate_assignment=True, extra="forbid")


class SampleProfile(_Entry):
    """A thinned profile with its fit, as (x, z) in the laser's frame."""

    kind: str
    points_m: Rows
    faces_m: Rows
    center_m: tuple[float, float]
    gap_m: float


class SeamRecord(_Entry):
    """What became of one seam. Points are in ``base_link``."""

    kind: str
    confidence: float
    pixels: Rows
    status: Literal["found", "scanned", "welded", "refused"] = "found"
    reason: str = ""
    camera_m: Rows = []
    scans_s: list[tuple[float, float]] = []
    corrected_m: Rows = []
    normals: Rows = []
    measured: list[bool] = []
    offsets_m: Rows = []
    samples: list[SampleProfile] = []
    weld_s: tuple[float, float] | None = None
    inspection: Inspection | None = None


class Truth(_Entry):
    """What only a simulator knows, added after the job for scoring."""

    title: str
    seam_m: Rows
    tip_m: Rows
    camera_offset_mm: dict[str, float | None]
    weld_error_mm: dict[str, float | None]
    coverage: float


class Record(_Entry):
    """One job. A record left as ``running`` is from a process that died."""

    format: Literal[1] = 1
    software: str = Field(default_factory=lambda: version("weld_stack"))
    model_sha256: str
    cell: Settings
    status: Literal["running", "done", "refused"] = "running"
    reason: str = ""
    approval: str | None = None
    events: list[tuple[float, str]] = []
    seams: list[SeamRecord] = []
    truth: Truth | None = None

    @classmethod
    def load(cls, folder: Path) -> "Record":
        """Read the record in a job's folder."""
        with reading(folder / RECORD):
            return cls.model_validate_json((folder / RECORD).read_bytes())

    def save(self, folder: Path) -> None:
        """Replace the record in a job's folder."""
        write_atomically(folder / RECORD, self.model_dump_json().encode())


Listener = Callable[[str], None]
"""Hears each event of a job as it is recorded."""
