from pathlib import Path

import cv2
import numpy as np
import pytest

from weld_perception.labelled_images import LabelledImages
from weld_perception.segmenter import Segmenter
from weld_sim.training_images import CLASSES, LABEL_WIDTH_PX

torch = pytest.importorskip("torch", reason="training needs the train extra")

from weld_perception import training  # noqa: E402
from weld_perception.bisenet import BiSeNetV2  # noqa: E402
from weld_perception.losses import ce_lovasz, ohem  # noqa: E402


@pytest.fixture
def photos(tmp_path):
    """Dark lines on noise, with 0/1 and 0/255 masks."""
    rng = np.random.default_rng(0)
    for name in ("images", "masks"):
        (tmp_path / "set" / name).mkdir(parents=True)
    for index in range(4):
        mask = cv2.line(np.zeros((90, 130), np.uint8), (0, 20 * index), (129, 60), 1, 7)
        photo = rng.integers(100, 200, (90, 130, 3), np.uint8) * (1 - mask[..., None])
        cv2.imwrite(str(tmp_path / f"set/images/{index}.JPG"), photo)
        cv2.imwrite(str(tmp_path / f"set/masks/{index}.png"), mask * (255 if index % 2 else 1))
    return tmp_path / "set"


def test_renders_are_labelled_at_the_stated_width(weld):
    assert weld("dataset", "render", "set", "--count", 3)[0] == 0
    data = LabelledImages.open(Path("set"))
    assert data.classes == CLASSES
    for example in data.training:
        seam = data.joints[data.read(example)[1]].astype(np.uint8)
        assert 2 * cv2.distanceTransform(seam, cv2.DIST_L2, 5).max() == pytest.approx(
            LABEL_WIDTH_PX, abs=2
        )


def test_crops_keep_labels_on_their_seams(photos):
    data, rng = LabelledImages.open(photos), np.random.default_rng(0)
    for _ in range(10):
        image, labels = data.crop(rng, 64)
        grey = cv2.resize(image.mean(axis=2), (32, 32), interpolation=cv2.INTER_AREA)
        assert grey[labels == 1].mean() < 0.4 * grey[labels == 0].mean()


def test_losses_are_finite_on_empty_masks_and_prefer_the_truth():
    labels, weights, joints = (
        torch.zeros(2, 8, 8, dtype=int),
        torch.ones(2),
        torch.tensor([False, True]),
    )
    for seam_rows in (0, 2):
        labels[:, :seam_rows] = 1
        right = 9.0 * torch.nn.functional.one_hot(labels, 2).permute(0, 3, 1, 2)
        assert ohem(right, labels, weights) < 0.01 < ohem(-right, labels, weights) < 20
        assert ce_lovasz(right, labels, weights, joints) < 0.01
        assert 0.9 < ce_lovasz(-right, labels, weights, joints) < 2


def test_a_killed_run_resumes_to_the_same_weights(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_CHECKPOINT_EVERY", 2)
    data, recipe = LabelledImages.open(photos), training.Recipe(steps=5, batch=2, crop_px=64)

    def run(checkpoint, stop_after=None):
        torch.manual_seed(0)
        network, steps = BiSeNetV2(2), []
        for step, _ in training.fit(network, data, recipe, tmp_path / checkpoint):
            steps.append(step)
            if step == stop_after:
                break
        return steps, torch.cat([p.flatten() for p in network.parameters()])

    run("killed", stop_after=3)
    steps, resumed = run("killed")
    assert steps == [3, 4, 5]
    assert torch.allclose(resumed, run("whole")[1], atol=1e-5)


def test_the_trained_model_runs_at_any_size_and_is_never_overwritten(weld, photos):
    status, (metrics,), _ = weld("train", "seams", photos, "--out", "m.onnx", "--steps", 2)
    assert (status, metrics["training_images"], metrics["held_out_images"]) == (0, 3, 1)
    assert b"site-packages" not in Path("m.onnx").read_bytes()
    segmenter = Segmenter(Path("m.onnx"))
    for shape in ((480, 848), (720, 1280), (5, 7)):
        assert segmenter(np.zeros((*shape, 3), np.uint8)).probability.shape == shape
    assert weld("train", "seams", photos, "--out", "m.onnx")[0] == 2


def test_a_photo_without_a_mask_is_named(weld, photos):
    (photos / "masks/2.png").unlink()
    status, _, err = weld("train", "seams", photos, "--out", "m.onnx")
    assert status == 2
    assert "no mask for 2.JPG" in err
