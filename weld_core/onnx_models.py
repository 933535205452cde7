"""ONNX Runtime, with its telemetry off, and what exporting a model for it needs."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
import onnxruntime

_PROVIDERS = ("CUDAExecutionProvider", "CPUExecutionProvider")


def open_session(model: bytes, threads: int) -> onnxruntime.InferenceSession:
    """An ONNX model on the GPU if the runtime has one, or on ``threads`` cores; with 0, on all."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [name for name in _PROVIDERS if name in onnxruntime.get_available_providers()]
    return onnxruntime.InferenceSession(model, options, providers)


@contextmanager
def quiet_exporters() -> Iterator[None]:
    """Without the exporters' advice on torchvision and pre-processing, neither of which applies."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logging.disable(logging.NOTSET)
