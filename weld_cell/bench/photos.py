"""Photos of beads: the model's verdict, and the paper's entropy and segmentation."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from weld_cell.bench.seams import enlarged
from weld_cell.bench.timing import Bench, Peer, Timing
from weld_cell.dataset import cell_frame
from weld_core.geometry import Array
from weld_core.image_files import read_photo, write_image
from weld_inspection.paper.entropy import local_entropy
from weld_inspection.paper.plain import plain_entropy, plain_segmentation
from weld_inspection.paper.segmentation import as_in_paper, segment_bead
from weld_inspection.photos.model import BeadModel


def inspect(bench: Bench) -> Iterator[Timing]:
    """One photo's verdict, beside the usual way to run the same backbone."""
    from weld_inspection.photos import untrained  # the entropy needs no PyTorch

    model = untrained.write_model(bench.folder)
    ours, usual = BeadModel(model, threads=1), untrained.in_transformers(bench.folder)
    frame = cell_frame(bench.seed)[0]
    for photo, size in (enlarged(frame, scale) for scale in bench.scales):
        yield from bench.calls(size, partial(ours, photo), Peer("PyTorch", partial(usual, photo)))
        write_image(path := bench.folder / "bead.jpg", photo)
        yield bench.command(size, "inspect", path, "--model", model)


def _largest_difference(ours: Array, plain: Array) -> str:
    return f"the same to {np.abs(ours - plain).max():.1e} bits"


def _shared_pixels(ours: Array, plain: Array) -> str:
    return f"the same on {np.mean(ours == plain):.1%} of pixels"


def entropy(bench: Bench, photo: Path | None) -> Iterator[Timing]:
    """Both stages, on a photo at the paper's size; by default on a simulated frame."""
    small = as_in_paper(cell_frame(bench.seed)[0] if photo is None else read_photo(photo))
    local_entropy(small)  # loads or compiles it
    for grey, size in (enlarged(small, scale) for scale in bench.scales):
        for stage, ours, plain, compare in (
            ("entropy", local_entropy, plain_entropy, _largest_difference),
            ("bead's mask", segment_bead, plain_segmentation, _shared_pixels),
        ):
            peer = Peer("scikit-image", partial(plain, grey), compare)
            yield from bench.calls(f"{size} to {stage}", partial(ours, grey), peer)
