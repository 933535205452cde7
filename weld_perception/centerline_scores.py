"""Found centerlines against labelled ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field, FiniteFloat
from scipy.spatial import cKDTree

from weld_core.curves import resample, runs
from weld_core.files import read_json
from weld_core.geometry import Array
from weld_perception.scores import Scores, share

TOLERANCE = 0.015
"""Points match within this share of the image's long side."""

_Polyline = Annotated[list[tuple[FiniteFloat, FiniteFloat]], Field(min_length=2)]


def read_centerlines(path: Path) -> dict[str, list[Array]]:
    """A JSON object from photo names to lists of polylines in (u, v)."""
    labels = read_json(path, dict[str, list[_Polyline]])
    return {name: [np.array(line) for line in lines] for name, lines in labels.items()}


@dataclass(frozen=True)
class Match:
    """One photo's centerlines, with points a pixel apart.

    Attributes:
        found: For each found line, its points' distances from the truth.
        truth: For each true line, its points' distances from what was found.
        tolerance: Points that are nearer than this match.
    """

    found: list[Array]
    truth: list[Array]
    tolerance: float

    @classmethod
    def of(cls, found: list[Array], truth: list[Array], long_side: int) -> "Match":
        """Measure the distances."""

        def distances(lines: list[Array], others: list[Array]) -> list[Array]:
            tree = cKDTree(np.concatenate([np.empty((0, 2)), *(resample(o, 0.2) for o in others)]))
            return [tree.query(resample(line, 1.0))[0] for line in lines]

        return cls(distances(found, truth), distances(truth, found), TOLERANCE * long_side)


def centerline_scores(matches: Sequence[Match]) -> Scores:
    """What a robot cares about, over all the photos together.

    Returns:
        The shares of found length that is true and of true length that was found; the mean error
        of the former; the gaps between found stretches of a seam; and the found lines that are
        mostly no seam.
    """
    found = [(line, line <= match.tolerance) for match in matches for line in match.found]
    truth = [line <= match.tolerance for match in matches for line in match.truth]
    matched = sum(int(near.sum()) for _, near in found)
    return {
        "precision": share(matched, sum(len(near) for _, near in found)),
        "recall": share(sum(int(near.sum()) for near in truth), sum(map(len, truth))),
        "error_px": share(sum(float(line[near].sum()) for line, near in found), matched),
        "breaks": sum(max(len(list(runs(near))) - 1, 0) for near in truth),
        "false_seams": sum(bool(near.mean() < 0.5) for _, near in found),
    }
