"""``weld plan``, judged by forward kinematics on the controller's cubic interpolation."""

import json
import sys

import numpy as np
import pytest
import yaml
from scipy.interpolate import CubicHermiteSpline

from weld_core.cell import DEFAULT_CELL
from weld_core.curves import nearest, resample
from weld_core.seam import Seam
from weld_planning.course import Course
from weld_planning.embedded import EmbeddedPlanner
from weld_planning.motion import Motion
from weld_planning.planner import Unreachable

UP = np.array([0.0, 0.0, 1.0])
LINE = np.array([(0.6, -0.15, 0.01), (0.8, 0.1, 0.01)])
ELL = np.array([(0.6, -0.1, 0.01), (0.75, -0.1, 0.01), (0.75, 0.05, 0.01)])


def circle(count, radius=0.05):
    angle = np.linspace(0, 2 * np.pi, count)
    return (0.7, 0.1, 0.01) + radius * np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])


def wave(count):
    y = np.linspace(-0.2, 0.2, count)
    return np.column_stack([0.7 + 0.03 * np.sin(25 * y), y, 0.03 + 0.01 * np.cos(12 * y)])


def seam_file(path, points, normals=UP):
    normals = np.broadcast_to(normals, points.shape)
    path.write_text(json.dumps({"points_m": points.tolist(), "normals": normals.tolist()}))
    return path


def cell_file(path, **changes):
    settings = yaml.safe_load(DEFAULT_CELL.read_text())
    settings["robot"] |= {"planner": "embedded"} | changes.pop("robot", {})
    path.write_text(yaml.safe_dump(settings | changes))
    return path


@pytest.mark.parametrize("speed", [3, 8, 25])
@pytest.mark.parametrize(
    ("given", "exact", "normal", "tolerance"),
    [
        (LINE, LINE, UP, 0.05e-3),
        (LINE, LINE, np.array([0.552, -0.442, 0.707]), 0.05e-3),
        (circle(37), circle(3000), UP, 0.05e-3),
        (wave(80), wave(3000), UP, 0.05e-3),
        (ELL, ELL, UP, 0.25e-3),
    ],
    ids=["line", "fillet", "circle", "wave", "corner"],
)
def test_the_tip_follows_the_seam_at_constant_speed(
    weld, cell, tmp_path, given, exact, normal, tolerance, speed
):
    status, (plan,), _ = weld(
        "plan", seam_file(tmp_path / "s.json", given, normal), "--speed", speed
    )
    times, positions, velocities = map(np.array, plan["weld"].values())
    assert status == 0
    assert len(times) <= 200
    assert 1000 * times == pytest.approx(np.round(1000 * times))
    assert not velocities[[0, -1]].any()

    t = np.arange(0, times[-1], 0.004)
    tool0 = cell.robot.base_from("tool0", CubicHermiteSpline(times, positions, velocities)(t))
    tcp = tool0 @ plan["tool0_from_tcp"]
    tips = tcp[:, :3, 3]
    assert np.linalg.norm(tips - nearest(resample(exact, 5e-5), tips)[1], axis=1).max() < tolerance
    assert tips[[0, -1]] == pytest.approx(given[[0, -1]], abs=2e-5)
    assert (-tcp[:, :3, 2] @ normal).min() > 0.999
    steps = np.linalg.norm(np.diff(tips, axis=0), axis=1)
    cruising = (steps.cumsum() > 0.002) & (steps.cumsum() < steps.sum() - 0.002)
    assert steps[cruising] / 0.004 == pytest.approx(speed / 1000, rel=0.02)
    assert plan["approach"]["positions_rad"][-1] == pytest.approx(positions[0], abs=1e-6)
    assert plan["retreat"]["positions_rad"][0] == pytest.approx(positions[-1], abs=1e-6)


@pytest.mark.parametrize(
    ("points", "changes", "cause"),
    [
        (LINE + (1, 0, 0), {}, "out of the arm's reach"),
        (LINE - (0, 0, 0.02), {}, "inside the table"),
        (LINE, {"fixtures": [{"min_m": [0.68, -0.1, 0.02], "max_m": [0.72, 0, 0.1]}]}, "fixture 1"),
        (wave(80), {"robot": {"max_points": 8}}, "8 points"),
    ],
)
def test_what_cannot_be_welded_is_refused(weld, tmp_path, points, changes, cause):
    seam, cell = seam_file(tmp_path / "s.json", points), cell_file(tmp_path / "c.yaml", **changes)
    status, lines, err = weld("plan", seam, "--cell", cell)
    assert (status, lines) == (1, [])
    assert cause in err


@pytest.mark.parametrize(
    ("points", "normals", "cause"),
    [
        (1000 * LINE, UP, "millimetres"),
        (LINE, 0 * UP, "normals.0"),
        (LINE[:1], UP, "points_m"),
        (LINE[[0, 0]], UP, "0.0 mm long"),
        (LINE[[0, 1, 0]], UP, "doubles back"),
        (LINE * np.nan, UP, "finite"),
        (np.array([(0.7, 0, 0.1), (0.7, 0, 0.2)]), UP, "runs along the seam"),
    ],
)
def test_a_bad_seam_file_names_the_cause(weld, tmp_path, points, normals, cause):
    status, _, err = weld("plan", seam_file(tmp_path / "s.json", points, normals))
    assert status == 2
    assert cause in err


@pytest.mark.parametrize("points", [LINE, ELL, circle(200)], ids=["line", "corner", "circle"])
def test_scans_cover_the_seam_squarely_with_the_wire_lifted(cell, points):
    motion = Motion(cell, EmbeddedPlanner(cell))
    seam = motion.best_start(Seam(points, np.tile(UP, (len(points), 1))))
    course, aims = Course.along(seam), []
    for scan in (scan for leg in motion.scans(seam, motion.weld(seam, 0.008)) for scan in leg):
        positions = scan.work.at(np.linspace(0, scan.work.duration, 400))
        laser = cell.robot.base_from("laser", positions)
        travel = np.diff(laser[20:-20, :3, 3], axis=0)
        skew = np.sum(travel * laser[21:-20, :3, 0], axis=1) / np.linalg.norm(travel, axis=1)
        assert np.abs(skew).max() < np.sin(np.radians(22))
        assert cell.robot.tip(positions)[:, 2].min() > 0.01 + 0.019
        aims.append(laser[:, :3, 3])
    apart = np.linalg.norm(course.points[::20, None] - np.concatenate(aims), axis=2)
    assert apart.min(axis=1).max() < 0.001


def test_what_the_camera_saw_is_avoided(cell):
    planner = EmbeddedPlanner(cell)
    planner.set_obstacles(LINE.mean(axis=0) + np.random.default_rng(0).uniform(0, 0.03, (200, 3)))
    with pytest.raises(Unreachable, match="something that the camera saw"):
        Motion(cell, planner).weld(Seam(LINE, np.array([UP, UP])), 0.008)


def test_a_cell_that_asks_for_moveit_and_lacks_it_refuses(weld, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "moveit", None)
    status, lines, err = weld("plan", seam_file(tmp_path / "s.json", LINE), "--cell", DEFAULT_CELL)
    assert (status, lines) == (1, [])
    assert "asks for MoveIt" in err
