"""``weld dataset`` and ``weld evaluate masks``."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from bag_files import jazzy

from weld_cell.dataset import SOURCES
from weld_core import messages
from weld_core.image_files import list_photos, read_photo
from weld_core.mask import LABEL_WIDTH_PX, SeamMask
from weld_perception.centerline_scores import Match, centerline_scores
from weld_perception.scores import Overlap, pixel_scores, recovery_rate
from weld_sim.labels import CLASSES
from weld_sim.materials import Materials


def test_renders_are_labelled_at_the_stated_width():
    _, labels = SOURCES["render"](3, Materials())
    inside = cv2.distanceTransform((labels > 1).astype(np.uint8), cv2.DIST_L2, 5)
    assert 2 * inside.max() == pytest.approx(LABEL_WIDTH_PX, abs=2)


def test_painted_butts_are_dark_along_their_labels_and_some_paintings_have_no_seam():
    paintings = [SOURCES["paint"](seed, Materials()) for seed in range(30)]
    darker = [
        np.percentile(photo[labels == CLASSES.index("butt")], 10) < np.median(photo[labels == 1])
        for photo, labels in paintings
        if (labels == CLASSES.index("butt")).any()
    ]
    assert len(darker) > 3
    assert np.mean(darker) > 0.8
    assert any(labels.max() < 2 for _, labels in paintings)


def test_a_workshops_joints_lie_on_its_work_and_some_scenes_have_none():
    masks = [SOURCES["workshop"](seed, Materials())[1] for seed in range(4)]
    assert {labels.max() > 1 for labels in masks} == {True, False}
    for labels in (labels for labels in masks if labels.max() > 1):
        beside = (cv2.dilate(labels, np.ones((5, 5))) > 1) & (labels < 2)
        assert labels[beside].mean() > 0.8


def test_the_shipped_model_finds_the_seams_of_a_rendered_folder(weld):
    options = "--count", 4, "--first-seed", 10**6, "--workers", 1
    assert weld("dataset", "render", "set", *options)[0] == 0
    status, (scores,), _ = weld("evaluate", "masks", "set")
    assert (status, scores["images"]) == (0, 4)
    assert scores["joint_iou"] > 0.3
    assert scores["centerlines"]["recall"] > 0.4
    assert weld("dataset", "paint", "set")[0] == 2


def test_a_folder_without_materials_is_named_before_anything_is_written(weld):
    status, _, err = weld("dataset", "render", "set", "--materials", ".")
    assert (status, Path("set").exists()) == (2, False)
    assert "no *albedo* texture" in err


def test_a_bag_gives_the_sharpest_frame_of_each_view_once(weld):
    rng = np.random.default_rng(0)
    first, second = rng.integers(0, 255, (2, 12, 16, 3), np.uint8).repeat(20, 1).repeat(20, 2)
    frames = [cv2.blur(first, (3, 3)), first, second, cv2.blur(second, (3, 3)), first]
    entries = [("/image", n, messages.image(n, f, "rgb8")) for n, f in enumerate(frames, 1)]
    status, (line,), _ = weld("dataset", "frames", jazzy(Path("bag"), entries), "--out", "out")
    assert (status, line["frames"]) == (0, 2)
    assert np.array_equal([*map(read_photo, list_photos(Path("out")))], [first, second])


def test_pixel_scores_and_recovery():
    truth = np.arange(100) < 10
    half, none = (Overlap.of(SeamMask(p), truth) for p in (np.roll(truth, 5) * 0.9, 0 * truth))
    expected = {"joint_iou": 1 / 3, "miou": (1 / 3 + 85 / 95) / 2, "dice": 0.5, "precision": 0.5}
    expected |= {"recall": 0.5, "zero_iou_frames": 0}
    assert pixel_scores([half]) == pytest.approx(expected, abs=1e-3)
    assert recovery_rate([none, none, half], [half, none, none]) == 0.5
    assert recovery_rate([half], [half]) is None


def test_centerline_scores_count_length_breaks_and_false_seams():
    truth = [np.array([(0, 0), (1000, 0)])]
    ends = [(0, 5), (300, 5)], [(700, 5), (1000, 5)], [(0, 90), (200, 90)]
    scores = centerline_scores([Match.of([*map(np.array, ends)], truth, 1000)])
    expected = {"precision": 0.75, "recall": 0.63, "error_px": 5, "breaks": 1, "false_seams": 1}
    assert scores == pytest.approx(expected, abs=0.005)
    nothing = centerline_scores([Match.of([], truth, 1000)])
    assert (nothing["precision"], nothing["recall"]) == (None, 0)
