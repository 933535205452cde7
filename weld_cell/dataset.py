"""Write folders of labelled images, in the layout that ``weld train seams`` reads."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path

import cv2

from weld_cell.sim_devices import calibrated
from weld_cell.workers import in_workers
from weld_core.cell import Cell
from weld_core.files import claim_folder
from weld_core.geometry import Array
from weld_core.image_files import write_image
from weld_sim.labels import CLASSES
from weld_sim.materials import Materials
from weld_sim.painting.scenes import painted_image
from weld_sim.parts import PARTS
from weld_sim.training_images import labels_of, training_image
from weld_sim.workshop.images import workshop_image
from weld_sim.world import World

_materials = cache(Materials.load)


def cell_frame(number: int) -> tuple[Array, Array]:
    """The simulated cell's first view. Numbers run through the parts, and then the seeds."""
    seed, part = divmod(number, len(PARTS))
    cell = calibrated(Cell.load())
    world = World(cell, [*PARTS][part], seed, ideal_arm=True)
    frame, base_from_camera = world.frame(), cell.robot.base_from("camera", cell.home)
    return frame.color, labels_of(world.scene, world.part, frame.camera, base_from_camera)


SOURCES: dict[str, Callable[[int, Materials], tuple[Array, Array]]] = {
    "render": training_image,
    "workshop": workshop_image,
    "paint": painted_image,
    "cell": lambda number, _: cell_frame(number),
}


def _write(out: Path, source: str, folders: tuple[Path | None, Path | None], seed: int) -> None:
    cv2.setNumThreads(1)
    image, labels = SOURCES[source](seed, _materials(*folders))
    write_image(out / "masks" / f"{source}_{seed:06}.png", labels)
    write_image(out / "images" / f"{source}_{seed:06}.jpg", image)


def write_dataset(
    out: Path,
    source: str,
    seeds: range,
    *,
    materials: Path | None = None,
    negatives: Path | None = None,
    workers: int | None = None,
) -> Iterator[None]:
    """Make one image for each seed, yielding after each.

    Args:
        out: A new folder.
        source: One of `SOURCES`.
        seeds: The scenes.
        materials: Real textures and light panoramas to mix in.
        negatives: Photos of steel with no open seam, likewise.
        workers: How many processes; by default, one for each core.
    """
    Materials.load(materials, negatives)  # a bad folder fails here, before anything is written
    claim_folder(out)
    for folder in ("images", "masks"):
        (out / folder).mkdir()
    (out / "classes.txt").write_text("\n".join(CLASSES) + "\n")
    write = partial(_write, out, source, (materials, negatives))
    yield from in_workers(write, seeds, workers=workers, chunk=8)
