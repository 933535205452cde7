"""Reading a shop's labels, and cutting crops from them."""

import json

import cv2
import labelled_sets as sets
import numpy as np
import pytest
from PIL import Image

from weld_core.errors import BadInput
from weld_core.mask import LABEL_WIDTH_PX
from weld_perception.augmentation import crop
from weld_perception.batches import Crops, targets
from weld_perception.labelled_images import LabelledImages


def seams(data):
    return {int(each.photo.stem): data.joints[data.read(each)[1]] for each in data.examples}


@pytest.mark.parametrize("save", [sets.masks, sets.labelme, sets.coco, sets.yolo])
def test_every_format_marks_the_same_seams(save, tmp_path):
    """Field fault 18: masks of 0/1 and of 0/255 are among them."""
    found = seams(LabelledImages.open(save(tmp_path / "set")))
    assert len(found) == len(sets.SEAMS)
    for number, truth in enumerate(sets.SEAMS):
        assert (found[number] != truth).sum() < 0.02 * truth.sum()


def test_a_palette_mask_is_read_by_its_indices(tmp_path):
    folder = sets.masks(tmp_path)
    (folder / "classes.txt").write_text("_background_\r\nPlate\r\nV groove\r\n", "utf-8-sig")
    for number, stripe in enumerate(sets.SEAMS):
        image = Image.fromarray(1 + stripe.astype(np.uint8))
        image.putpalette([0, 0, 0, 128, 0, 0, 0, 128, 0])
        image.save(folder / f"masks/{number}.png")
    data = LabelledImages.open(folder)
    assert data.seams == ("v_groove",)
    assert np.array_equal(seams(data)[1], sets.SEAMS[1])


def test_a_centerline_gets_the_label_width_and_other_labels_are_not_guessed_at(tmp_path):
    folder = sets.labelme(tmp_path / "set")
    line, clamp = [(0, 40.5), (130, 40.5)], [(5, 5), (30, 20)]
    sets.labelme_file(
        folder / "0.json", ("weld_seam", "linestrip", line), ("clamp", "rectangle", clamp)
    )
    (folder / "1.json").unlink()
    with pytest.raises(BadInput, match=r"--seams .*: clamp, weld_seam"):
        LabelledImages.open(folder)
    data = LabelledImages.open(folder, ["Weld seam"])
    assert data.unlabelled == 1
    rows = np.flatnonzero(seams(data)[0].any(axis=1))
    assert (len(rows), rows.mean()) == (LABEL_WIDTH_PX, 40)


def rewrite(path, change):
    content = json.loads(path.read_bytes())
    change(content)
    path.write_text(json.dumps(content))


FAULTS = {
    "no mask for 2.JPG": (sets.masks, lambda f: (f / "masks/2.png").unlink()),
    r"2.png is for \(4, 3\)": (
        sets.masks,
        lambda f: cv2.imwrite(str(f / "masks/2.png"), np.zeros((3, 4), np.uint8)),
    ),
    "holds the value 255": (
        sets.masks,
        lambda f: (f / "classes.txt").write_text("background\nplate\nbutt"),
    ),
    "2.json: Invalid JSON": (sets.labelme, lambda f: (f / "2.json").write_text("{")),
    "2.json: there is no photo": (sets.labelme, lambda f: (f / "2.JPG").unlink()),
    r"2.json is for \(90, 90\)": (
        sets.labelme,
        lambda f: rewrite(f / "2.json", lambda c: c.update(imageWidth=90)),
    ),
    "annotation 1 has no polygon": (
        sets.coco,
        lambda f: rewrite(f / "instances.json", lambda c: c["annotations"][1].pop("segmentation")),
    ),
    "has 0 photos named": (sets.coco, lambda f: (f / "train/2.JPG").unlink()),
    "2.txt: line 1 is no polygon": (
        sets.yolo,
        lambda f: (f / "labels/train/2.txt").write_text("0 0.5 0.5 0.1 0.1"),
    ),
    "2.txt: line 1 has coordinates outside": (
        sets.yolo,
        lambda f: (f / "labels/train/2.txt").write_text("0 5 5 80 9 70 20"),
    ),
    "no data.yaml": (sets.yolo, lambda f: (f / "data.yaml").unlink()),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_bad_labels_are_named(cause, tmp_path):
    save, spoil = FAULTS[cause]
    spoil(folder := save(tmp_path / "set"))
    with pytest.raises(BadInput, match=cause):
        seams(LabelledImages.open(folder))


def test_held_out_photos_are_not_trained_on(tmp_path):
    training, held_out = LabelledImages.open(sets.masks(tmp_path)).split()
    assert (len(training.examples), len(held_out.examples)) == (4, 1)
    assert held_out.examples[0] not in training.examples


def test_labels_of_no_kind_stand_for_any_class_of_their_side(tmp_path):
    data = LabelledImages.open(sets.masks(tmp_path))
    assert targets(data, ("background", "plate", "butt", "lap")).tolist() == [4, 5]


def test_crops_shift_no_label_from_its_seam():
    rng, disc = np.random.default_rng(0), np.zeros((200, 300), np.uint8)
    cv2.circle(disc, (150, 100), 9, 1, cv2.FILLED)
    shifts = []
    for _ in range(60):
        photo, labels = crop(rng, 255 * disc, disc, disc, 128)
        if labels.sum() > 40 and not (labels.sum() - labels[1:-1, 1:-1].sum()):
            middles = [np.argwhere(image).mean(axis=0) for image in (photo > 127, labels)]
            shifts.append(middles[0] - middles[1])
    assert len(shifts) > 30
    assert np.abs(np.mean(shifts, axis=0)).max() < 0.1


def test_a_batch_is_darker_where_it_is_labelled(tmp_path):
    crops = Crops([LabelledImages.open(sets.masks(tmp_path))], ("background", "plate", "unknown"))
    for photo, labels in zip(*crops.batch(np.random.default_rng(0), 10, 64), strict=True):
        grey = photo.mean(axis=2)
        assert grey[labels == 2].mean() < 0.5 * grey[labels != 2].mean()
