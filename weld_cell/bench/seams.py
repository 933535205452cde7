"""Finding seams: the network, and tracing its mask."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components, dijkstra
from skimage.graph import pixel_graph
from skimage.morphology import skeletonize

from weld_cell.bench.timing import Bench, Peer, Timing
from weld_cell.dataset import cell_frame
from weld_core.curves import arclength
from weld_core.geometry import Array
from weld_core.image_files import write_image
from weld_core.mask import NOT_JOINTS, SeamMask
from weld_core.seam import Centerline
from weld_perception.segmenter import Segmenter
from weld_planning import tracing


def enlarged(image: Array, scale: int) -> tuple[Array, str]:
    """An image with ``scale`` times its pixels, and its size in words."""
    image = cv2.resize(image, None, fx=scale**0.5, fy=scale**0.5)
    return image, f"{image.shape[1]}x{image.shape[0]}"


def segment(bench: Bench, model: Path | None) -> Iterator[Timing]:
    """From a frame to its mask, beside BiSeNetV2 in the same runtime. The command traces too."""
    from weld_perception.published import published_bisenet  # tracing needs no PyTorch

    segmenter, published = Segmenter(model, threads=1), published_bisenet(threads=1)
    frame = cell_frame(bench.seed)[0]
    for photo, size in (enlarged(frame, scale) for scale in bench.scales):
        peer = Peer("BiSeNetV2", partial(published, photo))
        yield from bench.calls(size, partial(segmenter, photo), peer)
        write_image(path := bench.folder / "photo.jpg", photo)
        yield bench.command(size, "segment", path, *(("--model", model) if model else ()))


def _longest_paths(mask: Array) -> list[Array]:
    """The textbook way: each skeleton's longest path. It bridges no gap, and smooths nothing."""
    graph, nodes = pixel_graph(skeletonize(mask > 0.5), connectivity=2)
    paths = []
    for anywhere in np.unique(connected_components(graph)[1], return_index=True)[1]:
        end = anywhere
        for _ in range(2):
            distances, before = dijkstra(graph, indices=end, return_predecessors=True)
            end = np.nan_to_num(distances, posinf=-1).argmax()
        path = [end]
        while before[path[-1]] >= 0:
            path.append(before[path[-1]])
        paths.append(np.column_stack(np.unravel_index(nodes[path], mask.shape))[:, ::-1])
    return paths


def _lengths(ours: list[Centerline], theirs: list[Array]) -> str:
    smooth = sum(arclength(line.pixels)[-1] for line in ours)
    return f"{sum(arclength(path)[-1] for path in theirs):.0f} pixels long, and ours {smooth:.0f}"


def trace(bench: Bench) -> Iterator[Timing]:
    """From a frame's true mask to its centerline."""
    labelled = (cell_frame(bench.seed)[1] >= len(NOT_JOINTS)).astype(np.float32)
    for mask, size in (enlarged(labelled, scale) for scale in bench.scales):
        peer = Peer("scikit-image", partial(_longest_paths, mask), _lengths)
        yield from bench.calls(size, partial(tracing.trace, SeamMask(mask)), peer)
        write_image(path := bench.folder / "mask.png", SeamMask(mask).grey)
        yield bench.command(size, "trace", path)
