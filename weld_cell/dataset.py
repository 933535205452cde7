"""Write a folder of labelled renders in the layout that ``weld train seams`` reads."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import cv2
import numpy as np

from weld_core.files import claim_folder
from weld_core.geometry import Array
from weld_core.image_files import decode, list_photos, read_photo, write_image
from weld_sim.training_images import CLASSES, SIZE_PX, training_image


@cache
def _materials(folder: Path | None) -> tuple[list[Array], list[Array]]:
    """A folder's ``*albedo*`` textures, linear with mean 1, and its ``*.hdr`` panoramas."""
    if folder is None:
        return [], []
    textures = [read_photo(path) for path in list_photos(folder) if "albedo" in path.name]
    linear = [(texture.astype(np.float32) / 255) ** 2.2 for texture in textures]
    panoramas = [decode(path, cv2.IMREAD_UNCHANGED) for path in sorted(folder.glob("*.hdr"))]
    return (
        [texture / texture.mean() for texture in linear],
        [cv2.resize(p[..., ::-1], (128, 64), interpolation=cv2.INTER_AREA) for p in panoramas],
    )


def _save(out: Path, name: str, image: Array, labels: Array) -> None:
    write_image(out / "images" / f"{name}.jpg", image)
    write_image(out / "masks" / f"{name}.png", labels)


def _render(out: Path, materials: Path | None, seed: int) -> None:
    cv2.setNumThreads(1)
    photos, panoramas = _materials(materials)
    _save(out, f"render_{seed:06}", *training_image(seed, photos=photos, panoramas=panoramas))


def write_dataset(
    out: Path, seeds: range, *, materials: Path | None = None, negatives: Path | None = None
) -> Iterator[None]:
    """Render one image for each seed on all cores, yielding after each.

    Args:
        out: A new folder.
        seeds: The scenes.
        materials: Real textures and light panoramas to mix in.
        negatives: Photos of steel with no open seam, which are added and labelled as plate.
    """
    _materials(materials)  # a bad folder fails here, before anything is written
    photos = [] if negatives is None else list_photos(negatives)
    claim_folder(out)
    for folder in ("images", "masks"):
        (out / folder).mkdir()
    (out / "classes.txt").write_text("\n".join(CLASSES) + "\n")
    for index, path in enumerate(photos):
        photo = read_photo(path)
        scale = SIZE_PX / min(photo.shape[:2])
        photo = cv2.resize(photo, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        labels = np.full(photo.shape[:2], CLASSES.index("plate"), np.uint8)
        _save(out, f"negative_{index:06}", photo, labels)
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        yield from pool.map(partial(_render, out, materials), seeds, chunksize=8)
