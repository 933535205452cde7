"""Profiles from files, one at a time: bags, Gocator CSV exports and plain tables."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from weld_core.decoding import profile_from_cloud
from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_tracking.number_rows import read_row

_BAG_SUFFIXES = (".mcap", ".db3")
_DELIMITERS = "\t;, "
_MIN_COLUMNS = 10
_MAX_PREAMBLE = 200

Lines = Iterator[tuple[int, str]]
"""Lines, each with its number."""


@dataclass(frozen=True)
class Scaling:
    """What turns a file's x and z into millimetres, and the z that means no return."""

    x: float = 1.0
    z: float = 1.0
    invalid: float | None = None

    def profile(self, x: Array, z: Array, *, unit: float = 0.001, stamp: float = np.nan) -> Profile:
        """A profile in metres from values in a file whose nominal unit is ``unit`` metres."""
        if self.invalid is not None:
            z = np.where(np.abs(z - self.invalid) <= 1e-12 * abs(self.invalid), np.nan, z)
        return Profile(stamp, x * (self.x * unit), z * (self.z * unit))


def _split(line: str, delimiter: str) -> list[str]:
    text = line.strip() if delimiter == " " else line
    return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])


@dataclass(frozen=True)
class _Heading:
    """The row of x positions. In an export, ``labels`` cells come first, up to the axis's name."""

    number: int
    delimiter: str
    labels: int
    x: Array

    def parts(self, line: str) -> tuple[list[str], str]:
        """A line's labels, and the rest of it."""
        *labels, rest = line.split(self.delimiter, self.labels)
        return [label.strip(' "') for label in labels], rest

    def values(self, number: int, line: str) -> Array:
        """A line's values, one for each x. A spreadsheet may have added empty cells."""
        rest, count = self.parts(line)[1], len(self.x)
        values, wrong = read_row(rest, self.delimiter)
        if wrong is not None:
            cell, column = _split(rest, self.delimiter)[wrong], self.labels + wrong + 1
            raise ValueError(f"line {number}, column {column}: {cell!r} is not a number")
        if len(values) < count or not np.isnan(values[count:]).all():
            raise ValueError(f"line {number} has {len(values)} values, but the heading has {count}")
        return values[:count]


def _heading(lines: Lines) -> _Heading:
    """Skip titles and settings, up to a row of x positions."""
    for number, line in islice(lines, _MAX_PREAMBLE):
        spoilt = None
        for delimiter in filter(line.__contains__, _DELIMITERS):
            cells = [cell.strip(' "') for cell in line.split(delimiter)]
            labels = cells.index("Axis") + 1 if "Axis" in cells else 0
            x, wrong = read_row(line.split(delimiter, labels)[-1], delimiter)
            known = np.flatnonzero(np.isfinite(x))
            if wrong is None and len(known) >= _MIN_COLUMNS:
                return _Heading(number, delimiter, labels, x[: known[-1] + 1])
            if len(known) >= max(_MIN_COLUMNS, 0.9 * len(x)):
                spoilt = _Heading(number, delimiter, labels, x)
        if spoilt:  # as a title, it would leave a profile to pass for the heading
            spoilt.values(number, line)
    raise ValueError(f"found no row of {_MIN_COLUMNS} or more x positions to head the profiles")


def _table(heading: _Heading, lines: Lines, scaling: Scaling) -> Iterator[Profile]:
    steps = np.diff(heading.x)
    if not ((steps > 0).all() or (steps < 0).all()):
        raise ValueError(
            f"line {heading.number} must give x, rising or falling from column to column"
        )
    empty = 0  # among the profiles such a row is a dropout, and after them a spreadsheet's padding
    for number, line in lines:
        if not line.strip(_DELIMITERS + '"\n'):
            empty += 1
            continue
        yield from [scaling.profile(heading.x, np.full_like(heading.x, np.nan))] * empty
        yield scaling.profile(heading.x, heading.values(number, line))
        empty = 0


def _export(heading: _Heading, lines: Lines, scaling: Scaling) -> Iterator[Profile]:
    """A ``Profile`` section, headed by x, or a ``RawProfile`` one with an X row for each frame."""
    x = heading.x
    for number, line in lines:
        if line.lstrip(' "').startswith("End"):
            return
        axis = heading.parts(line)[0][-1:]
        if axis == ["X"]:
            x = heading.values(number, line)
        elif axis == ["Z"]:
            yield scaling.profile(x, heading.values(number, line))
    raise ValueError("the export stops before its End line; it was cut short")


def _text(path: Path, scaling: Scaling) -> Iterator[Profile]:
    with reading(path, csv.Error), path.open(buffering=2**20, encoding="utf-8-sig") as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if line.strip(" \n"))
        heading = _heading(lines)
        yield from (_export if heading.labels else _table)(heading, lines, scaling)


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
