"""Find seam pixels with an exported network. Needs no PyTorch."""

import hashlib
import json
import os
from pathlib import Path

import cv2
import numpy as np

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.geometry import Array
from weld_core.mask import NOT_JOINTS, SeamMask

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
import onnxruntime

SHIPPED_MODEL = Path(__file__).parent / "data" / "seams.onnx"
MODEL_FORMAT = 1
METADATA_KEY = "weld_stack"
_STRIDE = 32
_MAX_PIXELS = 864 * 480


def working_size(image: Array) -> tuple[int, int]:
    """The (width, height) at which the network sees an image: no more than a D455 frame."""
    height, width = image.shape[:2]
    scale = min((_MAX_PIXELS / (height * width)) ** 0.5, 1.0)
    return max(round(width * scale), 1), max(round(height * scale), 1)


def network_input(color: Array) -> Array:
    """An RGB image at its working size, padded and laid out as a batch of one."""
    width, height = working_size(color)
    small = cv2.resize(color, (width, height), interpolation=cv2.INTER_AREA)
    padded = cv2.copyMakeBorder(
        small, 0, -height % _STRIDE, 0, -width % _STRIDE, cv2.BORDER_REPLICATE
    )
    return padded.transpose(2, 0, 1)[None].astype(np.float32)


class Segmenter:
    """A seam network from ``weld train seams``, by default the shipped one.

    It runs on ``threads`` cores; with 0, on all.
    """

    def __init__(self, model: Path | None = None, threads: int = 0) -> None:
        model = model or SHIPPED_MODEL
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        with reading(model, Exception):  # ONNX Runtime's errors share no narrower base
            content = model.read_bytes()
            self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self.sha256 = hashlib.sha256(content).hexdigest()
        metadata = self._session.get_modelmeta().custom_metadata_map
        about = json.loads(metadata.get(METADATA_KEY, "{}"))
        if about.get("format") != MODEL_FORMAT:
            raise BadInput(
                f"{model} has model format {about.get('format')}, and this release reads "
                f"{MODEL_FORMAT}; make the file with `weld train seams`"
            )
        classes = about["classes"]
        self._joints = [i for i, name in enumerate(classes) if name not in NOT_JOINTS]
        self.kinds = tuple(classes[i] for i in self._joints)

    def __call__(self, color: Array) -> SeamMask:
        """Segment an RGB uint8 image of any size. The mask has the same size."""
        width, height = working_size(color)
        joints = self._session.run(None, {"rgb": network_input(color)})[0][0, self._joints]

        def restore(half: Array, interpolation: int) -> Array:
            whole = cv2.resize(half, None, fx=2, fy=2, interpolation=interpolation)
            return cv2.resize(
                whole[:height, :width], color.shape[1::-1], interpolation=interpolation
            )

        return SeamMask(
            restore(joints.sum(axis=0), cv2.INTER_LINEAR),
            self.kinds,
            restore(joints.argmax(axis=0).astype(np.uint8), cv2.INTER_NEAREST),
        )
