"""The time from an image to its mask, beside BiSeNetV2's in the same runtime."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor, nn

from weld_core.geometry import Array
from weld_perception.exporting import to_onnx
from weld_perception.networks.base import enlarge
from weld_perception.networks.bisenet import BiSeNetV2
from weld_perception.segmenter import Segmenter, network_input, open_session


class _Published(nn.Module):
    """BiSeNetV2 as it is published, for two classes. Its time does not depend on its weights."""

    def __init__(self) -> None:
        super().__init__()
        self.network = BiSeNetV2(2, head_width=1024, unfold=1)

    def forward(self, rgb: Tensor) -> Tensor:
        return enlarge(self.network(rgb)[0], 8)


def frame_times(
    photo: Array, model: Path | None, threads: int, frames: int
) -> list[dict[str, Any]]:
    """Milliseconds a frame. The two take turns, so that any other load falls on both."""
    segmenter, peer = (
        Segmenter(model, threads),
        open_session(to_onnx(_Published()).SerializeToString(), threads),
    )
    batch = network_input(photo)
    steps: dict[str, Callable[[], object]] = {
        "ours, image to mask": lambda: segmenter(photo),
        "BiSeNetV2, network alone": lambda: peer.run(None, {"rgb": batch}),
    }
    times = np.empty((frames + 1, len(steps)))
    for frame in times:
        for index, step in enumerate(steps.values()):
            start = time.perf_counter()
            step()
            frame[index] = 1000 * (time.perf_counter() - start)
    medians, bests = np.median(times[1:], axis=0), times[1:].min(axis=0)  # the first warms up
    return [
        {"step": name, "median_ms": median, "best_ms": best, "share_of_peer": median / medians[-1]}
        for name, median, best in zip(steps, medians, bests, strict=True)
    ]
