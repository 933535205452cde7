"""Seams and cells for the tests of motion."""

import numpy as np
import yaml

from weld_core.cell import DEFAULT_CELL, Cell, Settings
from weld_core.seam import Seam
from weld_planning.backends import make_planner
from weld_planning.motion import Motion

UP = np.array([0.0, 0.0, 1.0])
SLANT = np.array([0.552, -0.442, 0.707])
LINE = np.array([(0.6, -0.15, 0.01), (0.8, 0.1, 0.01)])
ELL = np.array([(0.6, -0.1, 0.01), (0.75, -0.1, 0.01), (0.75, 0.05, 0.01)])
SPEED = 0.008


def circle(count, radius=0.05):
    angle = np.linspace(0, 2 * np.pi, count)
    return (0.7, 0.1, 0.01) + radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])


def wave(count):
    y = np.linspace(-0.2, 0.2, count)
    return np.column_stack([0.7 + 0.03 * np.sin(25 * y), y, 0.03 + 0.01 * np.cos(12 * y)])


def seam(points, normal=UP, kind="butt"):
    return Seam(points, np.tile(normal / np.linalg.norm(normal), (len(points), 1)), kind)


def settings(backend, **changes):
    """The default cell file's content. A section's changes are merged into it."""
    content = yaml.safe_load(DEFAULT_CELL.read_text())
    content["robot"]["planner"] = backend
    content["procedures"]["general"] |= changes.pop("procedure", {})
    for name, change in changes.items():
        content[name] = content[name] | change if isinstance(change, dict) else change
    return content


def motion_in(backend, **changes):
    cell = Cell.from_settings(Settings.model_validate(settings(backend, **changes)))
    return Motion(cell, make_planner(cell))


def box(low, high):
    return {"min_m": list(low), "max_m": list(high)}


def poses_of(motion, move, link="tcp", count=400):
    return motion.cell.robot.base_from(link, move.at(np.linspace(0, move.duration, count)))
