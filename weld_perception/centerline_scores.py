"""Found centerlines against labelled ones."""

from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat, TypeAdapter
from scipy.spatial import cKDTree

from weld_core.curves import resample
from weld_core.files import reading
from weld_core.geometry import Array

TOLERANCE = 0.015
"""Points match within this share of the image's long side."""

_Polyline = Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=2)]


def read_centerlines(path: Path) -> dict[str, list[Array]]:
    """A JSON object from photo names to lists of polylines in (u, v)."""
    with reading(path):
        labels = TypeAdapter(dict[str, list[_Polyline]]).validate_json(path.read_text("utf-8-sig"))
    return {name: [np.array(line) for line in lines] for name, lines in labels.items()}


def precision_and_recall(
    found: list[Array], truth: list[Array], long_side: int
) -> tuple[float | None, float | None]:
    """The share of found length that is true, and of true length that was found; None of none."""
    ours, theirs = (
        np.concatenate([np.empty((0, 2)), *(resample(line, 1.0) for line in lines)])
        for lines in (found, truth)
    )

    def matched(points: Array, others: Array) -> float | None:
        near = cKDTree(others).query(points)[0] <= TOLERANCE * long_side
        return round(float(near.mean()), 3) if len(points) else None

    return matched(ours, theirs), matched(theirs, ours)
