import cv2
import numpy as np
import pytest
from scipy.signal import find_peaks

from weld_core import curves
from weld_core.camera import CameraModel
from weld_core.geometry import apply, pose, pose_from_axes, robust_plane
from weld_sim.d455 import COLOR_CAMERA

seeds = pytest.mark.parametrize("seed", range(5))


@seeds
def test_transforms_compose_and_cancel(seed):
    rng = np.random.default_rng(seed)
    a, b, points = (
        pose(*rng.normal(size=(2, 3))),
        pose(*rng.normal(size=(2, 3))),
        rng.random((9, 3)),
    )
    assert apply(a @ b, points) == pytest.approx(apply(a, apply(b, points)))
    assert apply(np.linalg.inv(a), apply(a, points)) == pytest.approx(points)
    assert apply(np.tile(a, (9, 1, 1)), points) == pytest.approx(apply(a, points))
    assert pose_from_axes(a[:3, 3], 2 * a[:3, 2], a[:3, 0] + a[:3, 2]) == pytest.approx(a)


def test_rpy_turns_about_fixed_axes_roll_first():
    assert apply(pose(rpy=(np.pi / 2, 0, np.pi / 2)), np.eye(3)) == pytest.approx(
        np.array([(0, 1, 0), (0, 0, 1), (1, 0, 0)])
    )


def test_conventions_match_tf_transformations():
    tf = pytest.importorskip("tf_transformations", reason="it comes only with a ROS install")
    assert pose(rpy=(0.3, -0.7, 1.9)) == pytest.approx(tf.euler_matrix(0.3, -0.7, 1.9))


def test_rays_undo_the_distortion_out_to_the_corners():
    pixels = np.array([(0, 0), (847, 479), (400, 10), (425.3, 242.1)])
    assert COLOR_CAMERA.project(0.7 * COLOR_CAMERA.rays(pixels)) == pytest.approx(pixels, abs=0.01)


@seeds
def test_a_plane_ignores_a_quarter_of_false_points(seed):
    rng = np.random.default_rng(seed)
    spots = rng.random((400, 2))
    truth = spots @ rng.normal(size=2) + 1
    values = truth + rng.normal(0, 0.001, 400) + 0.3 * (rng.random(400) < 0.25)
    assert robust_plane(spots, values, 0.001)(spots) == pytest.approx(truth, abs=0.002)


@seeds
def test_nearest_agrees_with_brute_force(seed):
    rng = np.random.default_rng(seed)
    t = np.linspace(0, 3, 200)
    curve = curves.resample(np.column_stack([t, np.sin(t + seed), 0.2 * t**2]), 0.05)
    points = curve[rng.integers(len(curve), size=50)] + rng.normal(0, 0.05, (50, 3))
    along, feet = curves.nearest(curve, points)
    dense = curves.resample(curve, 0.0005)
    brute = np.linalg.norm(points[:, None] - dense, axis=2).min(axis=1)
    assert np.linalg.norm(points - feet, axis=1) == pytest.approx(brute, abs=3e-4)
    assert curves.interpolate(along, curves.arclength(curve), curve) == pytest.approx(feet)


@seeds
def test_robust_smoothing_spans_holes_and_bursts_on_a_loop(seed):
    rng = np.random.default_rng(seed)
    angle = np.linspace(0, 2 * np.pi, 601)
    truth = 50 * np.column_stack([np.cos(angle), np.sin(angle)])
    noisy = truth + rng.normal(0, 0.02, truth.shape)
    noisy[-8:], noisy[:8], noisy[200:212] = np.nan, np.nan, noisy[200:212] + 2
    fit, agrees = curves.smooth_robustly(noisy, 6, tolerance=0.15, closed=True)
    assert np.linalg.norm(fit - truth, axis=1).max() < 0.06
    assert not agrees[200:212].any()


@pytest.mark.parametrize("count", [5, 8])
def test_projection_matches_opencv_and_undoes_the_rays(count):
    rng = np.random.default_rng(count)
    camera = CameraModel(848, 480, 420, 415, 425, 242, tuple(rng.normal(0, 0.005, count)))
    points = rng.uniform((-0.3, -0.2, 0.4), (0.3, 0.2, 0.8), (100, 3))
    zero, distortion = np.zeros(3), np.array(camera.distortion)
    pixels = cv2.projectPoints(points, zero, zero, camera.matrix, distortion)[0][:, 0]
    assert camera.project(points) == pytest.approx(pixels, abs=1e-6)
    assert camera.rays(pixels) * points[:, 2:] == pytest.approx(points, abs=1e-6)


@seeds
def test_peaks_are_those_that_scipy_finds(seed):
    rng = np.random.default_rng(seed)
    values = np.repeat(rng.random(300), rng.integers(1, 4, 300))
    assert curves._peaks(values, 0.5, 7) == find_peaks(values, height=0.5, distance=7)[0].tolist()
