"""The paper's network as it is published, to time ours beside."""

from collections.abc import Callable

import cv2
from torch import Tensor, nn

from weld_core.geometry import Array
from weld_core.onnx_models import open_session
from weld_perception.exporting import to_onnx
from weld_perception.networks.base import enlarge
from weld_perception.networks.bisenet import BiSeNetV2
from weld_perception.segmenter import network_input, working_size


class _Published(nn.Module):
    """BiSeNetV2 as it is published, for two classes. Its time does not depend on its weights."""

    def __init__(self) -> None:
        super().__init__()
        self.network = BiSeNetV2(2, head_width=1024, unfold=1)

    def forward(self, rgb: Tensor) -> Tensor:
        return enlarge(self.network(rgb)[0], 8)


def published_bisenet(threads: int) -> Callable[[Array], object]:
    """From a photo to logits, in the runtime that ours has and at the size at which it works."""
    session = open_session(to_onnx(_Published()).SerializeToString(), threads)

    def run(photo: Array) -> object:
        small = cv2.resize(photo, working_size(photo), interpolation=cv2.INTER_AREA)
        return session.run(None, {"rgb": network_input(small)})

    return run
