"""Profiles from files, one at a time: bags, Gocator CSV exports and plain tables."""

import csv
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from weld_core.decoding import profile_from_cloud
from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.profile import Profile

_BAG_SUFFIXES = (".mcap", ".db3")
_DELIMITERS = "\t;, "
_MIN_COLUMNS = 10
_MAX_PREAMBLE = 200

Rows = Iterator[tuple[int, list[str]]]
"""Line numbers, each with that line's cells."""


@dataclass(frozen=True)
class Scaling:
    """What turns a file's x and z into millimetres, and the z that means no return."""

    x: float = 1.0
    z: float = 1.0
    invalid: float | None = None

    def profile(self, x: Array, z: Array, *, unit: float = 0.001, stamp: float = np.nan) -> Profile:
        """A profile in metres from values in a file whose nominal unit is ``unit`` metres."""
        if self.invalid is not None:
            z = np.where(z == self.invalid, np.nan, z)
        return Profile(stamp, x * (self.x * unit), z * (self.z * unit))


def _numbers(cells: list[str], line: int) -> Array:
    """Cells as numbers, with NaN for an empty one. A comma within a cell is a decimal comma."""
    with suppress(ValueError):
        return np.array([cell or "nan" for cell in cells], float)
    values = []
    for column, cell in enumerate(cells, 1):
        try:
            values.append(float(cell.strip().replace(",", ".") or "nan"))
        except ValueError:
            raise ValueError(f"line {line}, column {column}: {cell!r} is not a number") from None
    return np.array(values)


def _trimmed(cells: list[str]) -> list[str]:
    """A heading without the empty cells that a spreadsheet adds at its end."""
    return cells[: max((i + 1 for i, cell in enumerate(cells) if cell.strip()), default=0)]


def _values(cells: list[str], line: int, count: int) -> Array:
    if len(cells) < count or any(cell.strip() for cell in cells[count:]):
        raise ValueError(f"line {line} has {len(cells)} values, but the heading has {count}")
    return _numbers(cells[:count], line)


def _split(line: str, delimiter: str) -> list[str]:
    text = line.strip() if delimiter == " " else line
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])


def _heading(lines: Iterator[tuple[int, str]]) -> tuple[int, list[str], str]:
    """Skip titles and settings, up to a row of x positions: its line, cells and delimiter."""
    for number, line in islice(lines, _MAX_PREAMBLE):
        for delimiter in _DELIMITERS:
            cells = _trimmed(_split(line, delimiter))
            values = cells[cells.index("Axis") + 1 :] if "Axis" in cells else cells
            with suppress(ValueError):
                if np.isfinite(_numbers(values, number)).sum() >= _MIN_COLUMNS:
                    return number, cells, delimiter
    raise ValueError(f"found no row of {_MIN_COLUMNS} or more x positions to head the profiles")


def _table(number: int, heading: list[str], rows: Rows, scaling: Scaling) -> Iterator[Profile]:
    x = _numbers(heading, number)
    if not ((np.diff(x) > 0).all() or (np.diff(x) < 0).all()):
        raise ValueError(f"line {number} must give x, rising or falling from column to column")
    for line, cells in rows:
        yield scaling.profile(x, _values(cells, line, len(x)))


def _export(number: int, heading: list[str], rows: Rows, scaling: Scaling) -> Iterator[Profile]:
    """A ``Profile`` section, headed by x, or a ``RawProfile`` one with an X row for each frame."""
    axis = heading.index("Axis")
    x = _numbers(heading[axis + 1 :], number)
    for line, cells in rows:
        if cells[0] == "End":
            return
        name = cells[axis].strip() if len(cells) > axis else ""
        if name == "X":
            x = _values(cells[axis + 1 :], line, len(x))
        elif name == "Z":
            yield scaling.profile(x, _values(cells[axis + 1 :], line, len(x)))
    raise ValueError("the export stops before its End line; it was cut short")


def _text(path: Path, scaling: Scaling) -> Iterator[Profile]:
    with reading(path, csv.Error), path.open(encoding="utf-8-sig") as file:
        lines = enumerate(file, 1)
        number, heading, delimiter = _heading(lines)
        rows = ((n, _split(line, delimiter)) for n, line in lines if line.strip(" \n"))
        yield from (_export if "Axis" in heading else _table)(number, heading, rows, scaling)


def _bag(path: Path, scaling: Scaling, topic: str | None) -> Iterator[Profile]:
    # Loading the message definitions takes longer than tracking a small table.
    from weld_core.bags import choose_topic, open_bag

    with open_bag(path) as bag:
        clouds = bag.topics("sensor_msgs/PointCloud2")
        topic = choose_topic(
            "PointCloud2 profiles", "--topic", topic, clouds, lambda name: "profile" in name
        )
        for entry in bag.read(topic):
            found = profile_from_cloud(entry.message)
            yield scaling.profile(found.x, found.z, unit=1.0, stamp=found.stamp)


def read_profiles(path: Path, scaling: Scaling, *, topic: str | None = None) -> Iterator[Profile]:
    """Stream the profiles of a file. Text is in millimetres and bags in metres, before scaling."""
    is_bag = path.is_dir() or path.suffix.lower() in _BAG_SUFFIXES
    profiles = _bag(path, scaling, topic) if is_bag else _text(path, scaling)
    if (first := next(profiles, None)) is None:
        raise BadInput(f"{path}: there are no profiles in it")
    yield first
    yield from profiles
