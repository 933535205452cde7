"""Charts of inspection: a graded bead, and the ROC curves of bead models."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from weld_cell.charts import as_svg, label_axes, new_figure
from weld_core.geometry import Array
from weld_inspection.laser.grading import Grading, Section

_LEVEL_COLORS = {"B": "#8ce99a", "C": "#d8f5a2", "D": "#ffd8a8", "none": "#ff8787", None: "0.88"}


def _draw_levels(axes: Axes, levels: list[str | None]) -> None:
    start = 0
    for level, run in groupby(levels):
        length = len([*run])
        axes.axvspan(start - 0.5, start + length - 0.5, 0, 0.08, color=_LEVEL_COLORS[level], lw=0)
        if length > len(levels) / 25:
            place = axes.get_xaxis_transform()
            axes.text(start + length / 2, 0.012, level or "?", ha="center", size=8, transform=place)
        start += length


def _draw_section(axes: Axes, section: Section) -> None:
    x, (left, right) = np.array(section.x_mm), np.array(section.faces_mm, float)
    axes.plot([x[0], 0, np.nan, 0, x[-1]], [*left, np.nan, *right], color="#1971c2", lw=0.7)
    axes.plot(x, np.array(section.z_mm, float), color="#212529", lw=1.3)
    axes.plot(*np.array(section.toes_mm, float), "+", ms=10, color="#e8590c")
    middle = np.nan_to_num(np.fmax.reduce(np.array(section.z_mm, float)[np.abs(x) < 3]))
    axes.set(xlim=x[[0, -1]], ylim=middle + x[-1] * np.array([-0.55, 0.45]), aspect="equal")
    axes.set_title(f"at {section.at_mm} mm", fontsize=10)
    axes.locator_params(nbins=3)


def grading_figure(bead: Grading) -> Figure:
    """A bead's sizes along its seam over a band of its levels, and its sample sections."""
    figure = new_figure(10, 5)
    grid = figure.add_gridspec(2, 4, height_ratios=(2, 1))
    axes = figure.add_subplot(grid[0, :])
    for name, values in bead.sizes.items():
        if name.endswith("_mm"):
            axes.plot(np.array(values, float), lw=1.3, label=name[:-3].replace("_", " "))
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=6, frameon=False)
    _draw_levels(axes, bead.levels)
    axes.set(xlim=(0, len(bead.levels)), ylim=np.array([-0.12, 1]) * max(axes.get_ylim()[1], 1))
    label_axes(axes, "along the seam (mm), with the level that is met there", "mm")
    for index, section in enumerate(bead.sections):
        _draw_section(axes := figure.add_subplot(grid[1, index]), section)
        label_axes(axes, "x (mm)", "" if index else "z (mm)")
    return figure


def grading(bead: Grading) -> str:
    """`grading_figure` for the report."""
    return as_svg(grading_figure(bead), legend=False)


def roc_figure(curves: Mapping[str, tuple[Array, Array]]) -> Figure:
    """For each model, the shares of good and of bad welds that it calls bad."""
    figure = new_figure(8.5, 5.5)
    axes = figure.subplots()
    for index, (name, curve) in enumerate(curves.items()):
        axes.plot(*curve, "-" if index < 10 else "--", lw=1.2, label=name)
    axes.set_aspect("equal")
    label_axes(axes, "1 - specificity: good welds called bad", "recall: bad welds called bad")
    figure.legend(loc="outside right center", frameon=False)
    return figure
