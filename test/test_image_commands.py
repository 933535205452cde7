"""``weld trace``, ``weld segment`` and ``weld evaluate photos``."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from weld_core.image_files import write_image
from weld_perception.centerline_scores import Match, centerline_scores
from weld_sim.world import World

CAMERA_INFO = """\
image_width: 320
image_height: 240
camera_matrix: {rows: 3, cols: 3, data: [400, 0, 160, 0, 400, 120, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
"""
WITH_DEPTH = "--depth", "depth.png", "--camera-info", "camera.yaml"


@pytest.fixture
def mask(weld):
    """A seam along row 100, saved with depth and calibration in the command's folder."""
    pixels = np.zeros((240, 320), np.uint8)
    pixels[97:104, 60:261] = 1
    cv2.imwrite("mask.png", 255 * pixels)
    cv2.imwrite("depth.png", np.full(pixels.shape, 500, np.uint16))
    Path("camera.yaml").write_text(CAMERA_INFO)
    return pixels


def test_points_are_in_metres_in_the_optical_frame(weld, mask):
    status, (line,), _ = weld("trace", "mask.png", *WITH_DEPTH)
    (seam,) = line["seams"]
    assert (status, seam["closed"], seam["kind"]) == (0, False, "butt")
    assert np.array(seam["pixels"])[[0, -1]] == pytest.approx(
        np.array([(60, 100), (260, 100)]), abs=0.7
    )
    ends = np.array([(-0.125, -0.025, 0.5), (0.125, -0.025, 0.5)])
    assert np.array(seam["points_m"])[[0, -1]] == pytest.approx(ends, abs=0.001)


@pytest.mark.parametrize(
    "saved",
    [
        lambda m: m,
        lambda m: 65535 * m.astype(np.uint16),
        lambda m: m[..., None] * np.array([0, 0, 128], np.uint8),
        lambda m: np.dstack([255 * m] * 3 + [np.full_like(m, 255)]),
        lambda m: np.dstack([0 * m] * 3 + [255 * m]),
        lambda m: np.dstack([np.full_like(m, 255)] * 3 + [255 * m]),
    ],
    ids=["0/1", "16-bit", "dark red", "alpha", "black on a clear layer", "white on a clear layer"],
)
def test_masks_read_alike_however_they_are_saved(weld, mask, saved):
    cv2.imencode(".png", saved(mask))[1].tofile("Naht ü.PNG")
    _, (clean, other), _ = weld("trace", "mask.png", "Naht ü.PNG")
    assert other["seams"] == clean["seams"] != []


def test_a_bad_file_costs_only_its_own_result(weld, mask):
    Path("broken.png").write_bytes(Path("mask.png").read_bytes()[:60])
    status, lines, err = weld("trace", "broken.png", "missing.png", "mask.png")
    assert (status, [line["image"] for line in lines]) == (2, ["mask.png"])
    assert "broken.png: this is not an image" in err
    assert "missing.png: No such file" in err


@pytest.mark.parametrize(
    ("depth", "status", "cause"),
    [
        (np.zeros((240, 320), np.uint16), 1, "no depth"),
        (np.ones((240, 320), np.uint8), 2, "16-bit"),
        (np.ones((120, 160), np.uint16), 2, "is 160x120"),
    ],
)
def test_unusable_depth_gives_no_points(weld, mask, depth, status, cause):
    cv2.imwrite("depth.png", depth)
    actual, lines, err = weld("trace", "mask.png", *WITH_DEPTH)
    assert actual == status
    assert cause in err
    assert "points_m" not in json.dumps(lines)


@pytest.mark.parametrize("spoiled", [0.1, 0.4, 0.9])
def test_holes_and_false_depth_leave_the_seam_in_place_or_have_it_refused(weld, mask, spoiled):
    """Field fault 1."""
    rng, depth = np.random.default_rng(0), np.full(mask.shape, 500, np.uint16)
    for u in np.flatnonzero(rng.random(40) < spoiled) * 8:
        depth[rng.integers(80, 97) : rng.integers(104, 120), u : u + 8] = rng.choice([0, 475, 525])
    cv2.imwrite("depth.png", depth)
    status, (line,), _ = weld("trace", "mask.png", *WITH_DEPTH)
    (seam,) = line["seams"]
    if status == 0 or spoiled < 0.2:
        assert np.array(seam["points_m"])[:, 2] == pytest.approx(0.5, abs=0.001)
    else:
        assert (status, "points_m" in seam) == (1, False)


@pytest.mark.parametrize("scale", [1, 1.51])
def test_segment_finds_the_seam_at_any_size_and_overwrites_nothing(weld, cell, scale):
    world = World(cell, "straight_butt", 0, ideal_arm=True)
    frame = world.frame()
    write_image(Path("part.png"), cv2.resize(frame.color, None, fx=scale, fy=scale))
    status, (line,), _ = weld("segment", "part.png", "--out", "out")
    camera_from_base = np.linalg.inv(cell.robot.base_from("camera", cell.home))
    truth = frame.camera.project(
        world.part.seam @ camera_from_base[:3, :3].T + camera_from_base[:3, 3]
    )
    found = (np.array(line["seams"][0]["pixels"]) + 0.5) / scale - 0.5
    assert (status, line["seams"][0]["kind"]) == (0, "butt")
    scores = centerline_scores([Match.of([found], [truth], long_side=130)])  # within 2 px
    assert min(scores["precision"], scores["recall"]) > 0.9
    assert cv2.imread("out/part_mask.png").shape == cv2.imread("part.png").shape
    assert weld("segment", "part.png", "--out", "out")[0] == 2


def test_a_foreign_model_file_is_rejected(weld, mask):
    status, _, err = weld("segment", "mask.png", "--model", "camera.yaml")
    assert status == 2
    assert "camera.yaml" in err


def test_every_real_photo_is_scored(weld, real_data):
    status, lines, _ = weld("evaluate", "photos", real_data / "seam_photos")
    assert (status, len(lines)) == (0, 15)
    assert sum(line["recall"] is not None for line in lines) == 10
