"""What has been measured of the tool, and the numbered files that keep each version of it."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
import yaml
from pydantic import BaseModel, ConfigDict, Field
from scipy.spatial.transform import Rotation

from weld_core.files import read_yaml, reading, write_atomically
from weld_core.geometry import Array, pose
from weld_core.robot import TOOL_FRAMES

Triple = tuple[float, float, float]
_Delay = Annotated[float, Field(ge=-100, le=1000)]


class Section(BaseModel):
    """Part of a file that people edit, where a typing error must not leave a default in force."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Mount(Section):
    """A frame's pose in ``tool0``."""

    xyz_m: Triple
    rpy_deg: Triple

    @classmethod
    def of(cls, transform: Array) -> Self:
        """From a 4x4 transform."""
        rpy = Rotation.from_matrix(transform[:3, :3]).as_euler("xyz", degrees=True)
        return cls(xyz_m=transform[:3, 3].round(9).tolist(), rpy_deg=rpy.round(9).tolist())

    @property
    def transform(self) -> Array:
        """As a 4x4 transform."""
        return pose(self.xyz_m, np.radians(self.rpy_deg))


class Calibration(Section):
    """All that a job needs to have been measured."""

    tcp: Mount
    laser: Mount
    camera: Mount
    laser_delay_ms: _Delay


class CalibrationFile(Section):
    """One version of a calibration, which may be unfinished.

    Attributes:
        suspended: Whether the last check failed.
        steps: For each command, when it last ran and what it found.
        observed: The poses of the laser's and the tip's last sessions, to fit the two together.
    """

    format: Literal[1]
    tcp: Mount | None = None
    laser: Mount | None = None
    camera: Mount | None = None
    laser_delay_ms: _Delay | None = None
    suspended: bool = False
    steps: dict[str, dict[str, Any]] = {}
    observed: dict[str, list[list[float]]] = {}

    @property
    def mounts(self) -> dict[str, Mount]:
        """Those that have been measured."""
        return {name: mount for name in TOOL_FRAMES if (mount := getattr(self, name))}

    @property
    def missing(self) -> list[str]:
        """The entries that have not."""
        return [name for name in Calibration.model_fields if getattr(self, name) is None]

    @property
    def usable(self) -> Calibration | None:
        """The calibration, if a job may rely on it."""
        if self.missing or self.suspended:
            return None
        return Calibration.model_validate(self, from_attributes=True)

    @classmethod
    def load(cls, path: Path) -> Self:
        """A ``.yaml`` file, or the highest numbered one in a folder, which may have none yet."""
        files = [path] if names_a_version(path) else _versions(path)
        return read_yaml(files[-1], cls) if files else cls(format=1)

    def save(self, folder: Path) -> Path:
        """Add this to a folder as its next version."""
        with reading(folder):
            folder.mkdir(parents=True, exist_ok=True)
            number = max((int(each.stem) for each in _versions(folder)), default=0) + 1
            (path := folder / f"{number:04}.yaml").touch(exist_ok=False)
            text = yaml.safe_dump(
                self.model_dump(mode="json"), sort_keys=False, default_flow_style=None
            )
            write_atomically(path, text.encode())
        return path


def names_a_version(path: Path) -> bool:
    """Whether a path is that of one file, and not of the folder."""
    return path.suffix.lower() in (".yaml", ".yml")


def _versions(folder: Path) -> list[Path]:
    numbered = (each for each in folder.glob("*.yaml") if each.stem.isdecimal())
    return sorted(numbered, key=lambda each: int(each.stem))
