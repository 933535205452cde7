"""The work as each view measured it, for fits in space."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from weld_core.geometry import Array, dot, unit
from weld_planning.survey import MIN_THICKNESS_M
from weld_planning.views import View

_GRAZING = 0.15  # the cosine below which stereo matching gives nothing true


@dataclass(frozen=True)
class Surfaces:
    """Points above the table, in ``base_link``. Each field has a row for each point.

    Attributes:
        points: From all views. Views disagree by the arm's error, and glare adds outliers.
        view: The index of the view that measured it.
        back: The unit vector toward that view's camera.
        pixel: The width of its pixel there, in metres.
        probability: That of a seam, at its pixel.
    """

    points: Array
    view: Array
    back: Array
    pixel: Array
    probability: Array

    @classmethod
    def of(cls, views: Sequence[View], table_top: float) -> "Surfaces":
        """Every other pixel, since neighbours share their noise."""
        each = []
        for index, view in enumerate(views):
            points, probability = view.points[::2, ::2], view.mask.probability[::2, ::2]
            above = points[..., 2] > table_top + MIN_THICKNESS_M
            back = unit(view.base_from_camera[:3, 3] - points[above])
            pixel = view.frame.depth[::2, ::2][above] / view.frame.camera.fx
            each.append((points[above], np.full(len(back), index), back, pixel, probability[above]))
        return cls(*map(np.concatenate, zip(*each, strict=True)))

    def take(self, chosen: Array) -> "Surfaces":
        """Some of the points."""
        return Surfaces(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def facing(self, normals: Array) -> Array:
        """Which points were seen from the side that these normals point to."""
        return dot(self.back, normals) > _GRAZING
