"""Charts: the report's, as SVG, and a sheet of fitted profiles."""

import io

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from weld_cell.record import Record, Rows, SeamRecord
from weld_core.curves import arclength, nearest, resample, runs
from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_tracking.fitting import straight_faces
from weld_tracking.joint import Joint, NoJoint

_CAMERA, _CORRECTED, _TRUE, _TIP = "#e8590c", "#1971c2", "#212529", "#2f9e44"


def _mm(rows: Rows) -> Array:
    return 1000 * np.array(rows)


def new_figure(width: float, height: float) -> Figure:
    """An empty one, of a size in inches."""
    return Figure((width, height), layout="constrained")


def label_axes(axes: Axes, x_label: str, y_label: str) -> None:
    """Name the axes, and give them the report's look."""
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def as_svg(figure: Figure, *, legend: bool = True) -> str:
    """As an element for a page, by default with one legend for all of its axes."""
    if legend:
        figure.legend(loc="outside upper center", ncols=4, frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()[text.getvalue().index("<svg") :]


def paths(record: Record) -> str:
    """The camera's, the corrected and any true path, from above."""
    figure = new_figure(5, 4.2)
    axes = figure.subplots()
    for index, seam in enumerate(record.seams):
        for name, rows, color in (
            ("camera", seam.camera_m, _CAMERA),
            ("corrected", seam.corrected_m, _CORRECTED),
        ):
            if rows:
                axes.plot(*_mm(rows).T[:2], color=color, lw=1.3, label="_" * index + name)
    for index, rows in enumerate(record.truth.seams_m if record.truth else ()):
        axes.plot(*_mm(rows).T[:2], "--", color=_TRUE, lw=1, label="_" * index + "true")
    axes.set_aspect("equal", "datalim")
    label_axes(axes, "x (mm)", "y (mm)")
    return as_svg(figure)


def errors(record: Record) -> str:
    """How far each path lies from the true seam. Needs the record's truth."""
    figure = new_figure(10, 2.7)
    axes = figure.subplots()
    truth = resample(np.vstack([*map(_mm, record.truth.seams_m if record.truth else [])]), 0.25)
    curves = {
        "camera's path": (
            _CAMERA,
            [row for seam in record.seams if seam.scans_s for row in seam.camera_m],
        ),
        "corrected path": (_CORRECTED, [row for seam in record.seams for row in seam.corrected_m]),
        "wire tip while welding": (_TIP, record.truth.tip_m if record.truth else []),
    }
    for name, (color, rows) in curves.items():
        if rows:
            along, feet = nearest(truth, _mm(rows), extend=True)
            miss, order = np.linalg.norm(_mm(rows) - feet, axis=1), along.argsort()
            axes.plot(along[order], miss[order], color=color, label=name)
    axes.set_ylim(bottom=0)
    label_axes(axes, "along the true seam (mm)", "from the true seam (mm)")
    return as_svg(figure)


def offsets(seam: SeamRecord) -> str:
    """The laser's correction along a seam, with the bridged stretches shaded."""
    figure = new_figure(10, 2.7)
    axes = figure.subplots()
    along, (left, up) = arclength(_mm(seam.corrected_m)), _mm(seam.offsets_m).T
    axes.plot(along, left, color=_CORRECTED, label="to the left")
    axes.plot(along, up, color=_CAMERA, label="toward the torch")
    for index, (start, stop) in enumerate(runs(~np.array(seam.measured))):
        axes.axvspan(
            along[start], along[stop - 1], color="0.85", label="_" * index + "not measured"
        )
    axes.axhline(0, color=_TRUE, lw=0.6)
    label_axes(axes, "along the seam (mm)", "offset (mm)")
    return as_svg(figure)


def _draw_profile(axes: Axes, points: Array, faces: Array, center: Array, *, named: bool) -> None:
    """Returns (n, 2), the ends of faces (m, 4) and a joint's centre, all in millimetres."""
    hide = "" if named else "_"  # Matplotlib leaves such labels out of the legend
    axes.plot(*points.T, ".", ms=3, color="0.6", label=hide + "returns")
    faces = np.pad(faces.reshape(-1, 4), ((0, 0), (0, 2)), constant_values=np.nan)
    axes.plot(*faces.reshape(-1, 2).T, color=_CORRECTED, lw=1, label=hide + "fitted faces")
    axes.plot(*center, "+", ms=12, mew=1.5, color=_CAMERA, label=hide + "joint centre")


def profiles(seam: SeamRecord) -> str:
    """Sample profiles with their faces and joint centres."""
    figure = new_figure(10, 2.5)
    row = figure.subplots(1, len(seam.samples), sharey=True, squeeze=False)[0]
    for index, (axes, sample) in enumerate(zip(row, seam.samples, strict=True)):
        center = 1000 * np.array(sample.center_m)
        _draw_profile(axes, _mm(sample.points_m), _mm(sample.faces_m), center, named=not index)
        axes.set_title(f"{sample.kind}, gap {1000 * sample.gap_m:.2f} mm", fontsize=10)
        axes.set(xlim=(-12, 12), ylim=(-7, 7), aspect="equal")
        label_axes(axes, "x (mm)", "" if index else "z (mm)")
    return as_svg(figure)


def fits(samples: list[tuple[int, Profile, Joint | NoJoint]]) -> Figure:
    """Numbered profiles, each with its joint or the reason why it has none."""
    columns = min(len(samples), 3)
    lines = -(-len(samples) // columns)
    figure = new_figure(4.6 * columns, 2.9 * lines + 0.4)
    for place, (index, profile, fit) in enumerate(samples):
        axes, center = figure.add_subplot(lines, columns, place + 1), np.full(2, np.nan)
        if isinstance(fit, Joint):
            center = 1000 * np.array([fit.center.real, fit.center.imag])
            title = f"{fit.kind}, gap {1000 * fit.gap:.2f} mm, confidence {fit.confidence:.2f}"
        else:
            title = fit.reason
        points, faces = np.column_stack([profile.x, profile.z]), straight_faces(profile).view(float)
        _draw_profile(axes, 1000 * points, 1000 * faces, center, named=not place)
        axes.set_title(f"{index}: {title}", fontsize=9)
        axes.set_aspect("equal", "datalim")
        label_axes(axes, "x (mm)", "z (mm)")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure
