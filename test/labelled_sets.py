"""One small set of photos, labelled as each tool would save it."""

import json

import cv2
import numpy as np

WIDTH, HEIGHT = 130, 90
OUTLINES = [np.array([(0, 10 + y), (130, 50), (130, 58), (0, 18 + y)]) for y in (0, 20, 40, 60, 70)]


def seam(number):
    """Which pixels' centres lie in an outline."""
    contour = OUTLINES[number].astype(np.float32)
    rows = [[(u + 0.5, v + 0.5) for u in range(WIDTH)] for v in range(HEIGHT)]
    return np.array([[cv2.pointPolygonTest(contour, p, False) > 0 for p in row] for row in rows])


SEAMS = [seam(number) for number in range(len(OUTLINES))]


def _photos(folder):
    """Dark stripes on noise."""
    folder.mkdir(parents=True)
    for number, stripe in enumerate(SEAMS):
        noise = np.random.default_rng(number).integers(100, 200, (HEIGHT, WIDTH, 3), np.uint8)
        cv2.imwrite(str(folder / f"{number}.JPG"), noise * ~stripe[..., None])


def masks(folder):
    """0/1 and 0/255 in turn."""
    _photos(folder / "images")
    (folder / "masks").mkdir()
    for number, stripe in enumerate(SEAMS):
        mask = stripe.astype(np.uint8) * (255 if number % 2 else 1)
        cv2.imwrite(str(folder / f"masks/{number}.png"), mask)
    return folder


def labelme_file(path, *shapes):
    shapes = [dict(zip(("label", "shape_type", "points"), s, strict=True)) for s in shapes]
    size = {"imageWidth": WIDTH, "imageHeight": HEIGHT}
    path.write_text(json.dumps({"shapes": shapes, "imagePath": "..\\moved.JPG", **size}))


def labelme(folder):
    _photos(folder)
    for number, outline in enumerate(OUTLINES):
        labelme_file(folder / f"{number}.json", ("Weld seam", "polygon", outline.tolist()))
    return folder


def coco(folder):
    _photos(folder / "train")
    numbers = range(len(OUTLINES))
    content = {
        "categories": [{"id": 0, "name": "unused parent"}, {"id": 3, "name": "seam"}],
        "images": [
            {"id": n, "file_name": f"upload\\{n}.JPG", "width": WIDTH, "height": HEIGHT}
            for n in numbers
        ],
        "annotations": [
            {"image_id": n, "category_id": 3, "segmentation": [OUTLINES[n].ravel().tolist()]}
            for n in numbers
        ],
    }
    (folder / "instances.json").write_text(json.dumps(content), "utf-8-sig")
    return folder


def yolo(folder):
    _photos(folder / "images/train")
    (folder / "labels/train").mkdir(parents=True)
    (folder / "data.yaml").write_text("names:\n  0: seam\n")
    for number, outline in enumerate(OUTLINES):
        values = " ".join(map(str, (outline / (WIDTH, HEIGHT)).ravel()))
        (folder / f"labels/train/{number}.txt").write_bytes(f"0 {values}\r\n\r\n".encode())
    return folder
