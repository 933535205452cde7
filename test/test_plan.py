"""``weld plan``, judged by forward kinematics on the controller's cubic interpolation."""

import json
import sys

import numpy as np
import pytest
import yaml
from scipy.interpolate import CubicHermiteSpline
from seams import ELL, LINE, SLANT, UP, box, circle, settings, wave

from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.curves import nearest, resample

METRE = np.array([(0.7, -0.5, 0.01), (0.75, 0.5, 0.01)])
SPIKE = np.array([(0.6, 0, 0.01), (0.7, 0, 0.01), (0.65, 0.0866, 0.01)])


def seam_file(path, points, normals=UP):
    normals = np.broadcast_to(normals, points.shape)
    path.write_text(json.dumps({"points_m": points.tolist(), "normals": normals.tolist()}))
    return path


def cell_file(path, backend, **changes):
    path.write_text(yaml.safe_dump(settings(backend, **changes)))
    return path


def assert_welds(plan, robot, exact, speed, most_points=200, corners=()):
    """Hold one goal to the limits on path and speed, and return the wire's poses."""
    times, positions, velocities = map(np.array, plan["weld"].values())
    assert len(times) <= most_points
    assert 1000 * times == pytest.approx(np.round(1000 * times))
    assert not velocities[[0, -1]].any()
    assert plan["approach"]["positions_rad"][-1] == pytest.approx(positions[0], abs=1e-6)
    assert plan["retreat"]["positions_rad"][0] == pytest.approx(positions[-1], abs=1e-6)

    t = np.linspace(0, times[-1], int(times[-1] * speed * 10))
    tool0 = robot.base_from("tool0", CubicHermiteSpline(times, positions, velocities)(t))
    tcp = tool0 @ plan["tool0_from_tcp"]
    tips = tcp[:, :3, 3]
    cornering = np.zeros(len(tips), bool)
    for corner in corners:
        cornering |= np.linalg.norm(tips - corner, axis=1) < 0.002
    misses = np.linalg.norm(tips - nearest(resample(exact, 5e-5), tips)[1], axis=1)
    assert (misses < np.where(cornering, 0.25e-3, 0.05e-3)).all()
    steps = np.linalg.norm(np.diff(tips, axis=0), axis=1)
    cruising = (steps.cumsum() - steps > 0.002) & (steps.cumsum() < steps.sum() - 0.002)
    unsteady = np.abs(1000 * steps / t[1] / speed - 1)
    assert (unsteady < np.where(cornering[1:], 0.1, 0.02))[cruising].all()
    return tcp


@pytest.mark.parametrize("speed", [3, 25])
@pytest.mark.parametrize(
    ("given", "exact", "normal"),
    [
        (METRE, METRE, UP),
        (LINE, LINE, SLANT),
        (circle(37), circle(3000), UP),
        (wave(80), wave(3000), UP),
        (ELL, ELL, UP),
        (SPIKE, SPIKE, UP),
    ],
    ids=["line", "fillet", "circle", "wave", "corner", "spike"],
)
def test_the_tip_follows_the_seam_at_constant_speed(
    weld, backend, cell, tmp_path, given, exact, normal, speed
):
    path = seam_file(tmp_path / "s.json", given, normal)
    status, (plan,), _ = weld("plan", path, "--speed", speed, "--planner", backend)
    assert status == 0
    tcp = assert_welds(plan, cell.robot, exact, speed, corners=given[1:-1] * (len(given) == 3))
    assert tcp[[0, -1], :3, 3] == pytest.approx(given[[0, -1]], abs=2e-5)
    assert (-tcp[:, :3, 2] @ normal).min() > np.cos(np.radians(22))


@pytest.mark.parametrize("arm", ["hc10dt", "hc10dt_b10", "hc10dtp_b00"])
def test_every_variant_welds_a_circle_in_one_arc(weld, backend, tmp_path, arm):
    views = np.array(settings(backend)["views_deg"]) - np.eye(6)[2] * 90 * ("_b" in arm)
    cell = cell_file(tmp_path / "c.yaml", backend, robot={"arm": arm}, views_deg=views.tolist())
    _, (plan,), _ = weld("plan", seam_file(tmp_path / "s.json", circle(37)), "--cell", cell)
    assert_welds(plan, Cell.load(cell).robot, circle(3000), 8)


def test_under_a_low_point_cap_a_seam_takes_several_arcs(weld, backend, cell, tmp_path):
    changes = {"robot": {"max_points": 8}, "procedure": {"max_restarts": 20}}
    path = cell_file(tmp_path / "c.yaml", backend, **changes)
    _, arcs, _ = weld("plan", seam_file(tmp_path / "s.json", wave(80)), "--cell", path)
    assert [(arc["arc"], arc["arcs"]) for arc in arcs] == [
        (number + 1, len(arcs)) for number in range(len(arcs))
    ]
    assert max(len(arc[goal]["times_s"]) for arc in arcs for goal in ("approach", "retreat")) <= 8
    ends = np.array([assert_welds(arc, cell.robot, wave(3000), 8, 8)[[0, -1]] for arc in arcs])
    assert ends[1:, 0] == pytest.approx(ends[:-1, 1], abs=1e-6)
    assert ends[[0, -1], [0, 1], :3, 3] == pytest.approx(wave(2), abs=1e-6)


@pytest.mark.parametrize(
    ("points", "changes", "cause"),
    [
        (LINE + (1, 0, 0), {}, "(1.600, -0.150, 0.010) m is out of the arm's reach"),
        (LINE - (0, 0, 0.02), {}, "inside the table at (0.600, -0.150, -0.010) m"),
        (LINE, {"fixtures": [box((0.66, -0.1, 0.03), (0.74, 0, 0.1))]}, "hits fixture 1"),
        (wave(80), {"robot": {"max_points": 8}}, "raise max_restarts"),
    ],
)
def test_what_cannot_be_welded_is_refused(weld, backend, tmp_path, points, changes, cause):
    cell = cell_file(tmp_path / "c.yaml", backend, **changes)
    status, lines, err = weld("plan", seam_file(tmp_path / "s.json", points), "--cell", cell)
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


def test_a_cell_that_asks_for_moveit_and_lacks_it_refuses(weld, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "moveit.planning", None)
    monkeypatch.delitem(sys.modules, "weld_planning.moveit_backend", raising=False)
    status, lines, err = weld("plan", seam_file(tmp_path / "s.json", LINE), "--cell", DEFAULT_CELL)
    assert (status, lines) == (1, [])
    assert "asks for MoveIt" in err
