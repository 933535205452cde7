"""Find seam pixels with an exported network. Needs no PyTorch."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, PositiveInt

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.mask import NOT_JOINTS, SeamMask
from weld_core.onnx_models import open_session

SHIPPED_MODEL = Path(__file__).parent / "data" / "seams.onnx"
MODEL_FORMAT = 1
METADATA_KEY = "weld_stack"
STRIDE = 32
"""Both sides of a network's input must be multiples of this."""
MAX_PIXELS = 864 * 480
"""Networks are trained on images that are no larger than a D455's frame."""


class _About(BaseModel):
    """What a model file says of itself."""

    format: int | None = None
    network: str = "hybrid"
    classes: tuple[str, ...] = ()
    max_pixels: PositiveInt = MAX_PIXELS


def working_size(image: Array, max_pixels: int = MAX_PIXELS) -> tuple[int, int]:
    """The (width, height) at which the network sees an image."""
    height, width = image.shape[:2]
    scale = min((max_pixels / (height * width)) ** 0.5, 1.0)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def network_input(small: Array) -> Array:
    """An RGB image, padded and laid out as a batch of one."""
    height, width = small.shape[:2]
    padded = cv2.copyMakeBorder(
        small, 0, -height % STRIDE, 0, -width % STRIDE, cv2.BORDER_REPLICATE
    )
    return np.array(cv2.split(padded), np.float32)[None]


def segment(
    run: Callable[[Array], Array],
    classes: Sequence[str],
    color: Array,
    max_pixels: int = MAX_PIXELS,
) -> SeamMask:
    """The mask of an image. ``run`` turns `network_input` into probabilities at half its size."""
    width, height = size = working_size(color, max_pixels)
    joints = [i for i, name in enumerate(classes) if name not in NOT_JOINTS]
    kinds = run(network_input(cv2.resize(color, size, interpolation=cv2.INTER_AREA)))[0, joints]

    def restore(half: Array, interpolation: int) -> Array:
        whole = cv2.resize(half, None, fx=2, fy=2, interpolation=interpolation)
        return cv2.resize(whole[:height, :width], color.shape[1::-1], interpolation=interpolation)

    return SeamMask(
        restore(kinds.sum(axis=0), cv2.INTER_LINEAR),
        tuple(classes[i] for i in joints),
        restore(kinds.argmax(axis=0).astype(np.uint8), cv2.INTER_NEAREST),
    )


class Segmenter:
    """A seam network from ``weld train seams``, by default the shipped one. See `open_session`."""

    def __init__(self, model: Path | None = None, threads: int = 0) -> None:
        model = model or SHIPPED_MODEL
        with reading(model, Exception):  # ONNX Runtime's errors share no narrower base
            content = model.read_bytes()
            self._session = open_session(content, threads)
            metadata = self._session.get_modelmeta().custom_metadata_map
            about = _About.model_validate_json(metadata.get(METADATA_KEY, "{}"))
        if about.format != MODEL_FORMAT:
            raise BadInput(
                f"{model} has model format {about.format}, and this release reads "
                f"{MODEL_FORMAT}; make the file with `weld train seams`"
            )
        self.sha256 = hashlib.sha256(content).hexdigest()
        self.network, self.classes, self._max_pixels = (
            about.network,
            about.classes,
            about.max_pixels,
        )

    def _run(self, rgb: Array) -> Array:
        return self._session.run(None, {"rgb": rgb})[0]

    def __call__(self, color: Array) -> SeamMask:
        """Segment an RGB uint8 image of any size. The mask has the same size."""
        return segment(self._run, self.classes, color, self._max_pixels)
