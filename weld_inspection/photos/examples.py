"""A folder of sorted photos: ``ok/``, ``nok/``, and perhaps ``groups.csv``."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from io import StringIO
from pathlib import Path, PureWindowsPath
from unicodedata import normalize

import numpy as np

from weld_core.errors import BadInput
from weld_core.files import read_text, reading
from weld_core.geometry import Array
from weld_core.image_files import list_photos, read_photo

GROUPS = "groups.csv"
MIN_PHOTOS = 5


def _plain(text: str) -> str:
    """The same for any case and spacing, and for accents as macOS spells them."""
    return " ".join(normalize("NFKC", text).split()).casefold()


def _key(path: str | Path) -> str:
    """Such as ``ok/1.jpg``, however the path to it is written."""
    return _plain("/".join(PureWindowsPath(path).parts[-2:]))


def _read_groups(path: Path) -> dict[str, str]:
    """The group of each photo that has one. Anything above the header is a title."""
    with reading(path, csv.Error):
        text = read_text(path)
        table = csv.reader(
            StringIO(text), delimiter=max(",;\t", key=text.count), skipinitialspace=True
        )
        rows = [[*map(_plain, row)] for row in table]
    header = next((row for row in rows if {"path", "group"} <= {*row}), None)
    if header is None:
        raise BadInput(f"{path}: no line names the columns path and group")
    groups: dict[str, str] = {}
    for row in rows[rows.index(header) + 1 :]:
        entry = dict(zip(header, row, strict=False))
        name, group = _key(entry.get("path", "")), entry.get("group", "")
        if name and row != header and groups.setdefault(name, group) != group:
            raise BadInput(f"{path}: {name} is in both group {groups[name]} and group {group}")
    return groups


@dataclass(frozen=True)
class Examples:
    """Photos with their labels.

    Attributes:
        paths: The good ones first.
        bad: Whether each is in ``nok/``.
        groups: A number that photos share if they may show one weld.
    """

    paths: list[Path]
    bad: Array
    groups: Array

    @classmethod
    def open(cls, folder: Path) -> "Examples":
        """List a folder. A photo that ``groups.csv`` gives no group is a group of its own."""
        with reading(folder):
            inside = {path.name.casefold(): path for path in folder.iterdir()}
        good, bad = (list_photos(inside[name]) if name in inside else [] for name in ("ok", "nok"))
        if min(len(good), len(bad)) < MIN_PHOTOS:
            raise BadInput(
                f"{folder} has {len(good)} photos in ok/ and {len(bad)} in nok/; "
                f"each needs at least {MIN_PHOTOS}"
            )
        keys = [_key(path) for path in good + bad]
        listed = _read_groups(inside[GROUPS]) if GROUPS in inside else {}
        if (lost := listed.keys() - keys) and (unlisted := {*keys} - listed.keys()):
            raise BadInput(
                f"{inside[GROUPS]} lists {min(lost)}, which is not there, and not {min(unlisted)}, "
                "which is; correct its paths"
            )
        groups = np.unique([listed.get(key) or key for key in keys], return_inverse=True)[1]
        return cls(good + bad, np.arange(len(keys)) >= len(good), groups)

    def photos(self) -> Iterator[Array]:
        """Each one, in RGB."""
        return map(read_photo, self.paths)
