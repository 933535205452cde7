"""A part program: how one kind of part is looked at and welded. Points are in ``base_link``."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from weld_core.calibration import Section, Triple
from weld_core.errors import BadInput
from weld_core.files import claim_file, read_json, reading, write_atomically

_Path = Annotated[tuple[Triple, ...], Field(min_length=2)]


class ProgramWeld(Section):
    """How a seam was approved.

    Attributes:
        procedure: Its name in the cell file.
        path_m: After any trims, in the direction of travel.
        trimmed: Whether it stops short of the joint's start, and of its end.
        length_mm: Of the joint, as the laser measured it; None if it could not scan it whole.
    """

    procedure: str
    path_m: _Path
    trimmed: tuple[bool, bool]
    length_mm: PositiveFloat | None


class ProgramSeam(Section):
    """A seam as the camera found it on the first part, with no ``weld`` if it was dropped."""

    kind: str
    points_m: _Path
    normals: _Path
    work_top_m: float
    ends_at_walls: Literal[0, 1, 2] = 0
    weld: ProgramWeld | None


class Program(Section):
    """The taught views, and the seams in their order. With none, it holds the views alone."""

    format: Literal[1]
    views_deg: Annotated[tuple[tuple[float, ...], ...], Field(min_length=1)]
    seams: tuple[ProgramSeam, ...] = ()

    @classmethod
    def load(cls, path: Path) -> "Program":
        """Read and check a file."""
        return read_json(path, cls)

    def save(self, path: Path) -> None:
        """Write a new file."""
        with reading(path):
            write_atomically(claim_file(path), self.model_dump_json().encode())


def add_view(path: Path, view_deg: tuple[float, ...]) -> int:
    """Begin or extend a file that holds views alone, and give the new view's number."""
    views = Program.load(path) if path.exists() else None
    if views and views.seams:
        raise BadInput(f"{path} holds seams that its own views found; name a new file")
    program = Program(format=1, views_deg=(*(views.views_deg if views else ()), view_deg))
    with reading(path):
        write_atomically(path, program.model_dump_json().encode())
    return len(program.views_deg)
