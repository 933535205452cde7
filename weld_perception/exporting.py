"""A trained network as a model file: ONNX, with its dense convolutions in 8 bits."""

import json
import logging
import math
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import onnx
import torch
from torch import Tensor, nn

from weld_core.files import write_atomically
from weld_core.geometry import Array
from weld_perception.bisenet import STRIDE, BiSeNetV2
from weld_perception.segmenter import METADATA_KEY, MODEL_FORMAT, network_input

_HEAVY = 9 * 64
"""Convolutions that read this many values for each output take most of the time."""


class _Probabilities(nn.Module):
    def __init__(self, network: BiSeNetV2) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> Tensor:
        logits = self.network(rgb)[0]  # ONNX Runtime's own softmax is slow across channels
        odds = (logits - logits.amax(dim=1, keepdim=True)).exp()
        return odds / odds.sum(dim=1, keepdim=True)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the exporters' advice on torchvision and pre-processing, neither of which applies."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logging.disable(logging.NOTSET)


def to_onnx(network: BiSeNetV2) -> onnx.ModelProto:
    """The network in floating point, from RGB of any size to class probabilities."""
    sides = {2: STRIDE * torch.export.Dim("rows"), 3: STRIDE * torch.export.Dim("columns")}
    with _quiet():
        program = torch.onnx.export(
            _Probabilities(network).to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (torch.zeros(1, 3, 8 * STRIDE, 10 * STRIDE),),
            input_names=["rgb"],
            output_names=["probabilities"],
            dynamic_shapes=(sides,),
            verbose=False,
        )
    model = program.model_proto  # type: ignore[union-attr]
    for node in model.graph.node:
        del node.metadata_props[:]  # stack traces, with the paths of this computer
    return model


def quantized(model: onnx.ModelProto, photos: Iterable[Array]) -> onnx.ModelProto:
    """The model with its heavy convolutions in 8 bits, scaled to what they meet in the photos."""
    from onnxruntime import quantization  # not before the segmenter has switched telemetry off

    shapes, nodes = (
        {tensor.name: tensor.dims for tensor in model.graph.initializer},
        model.graph.node,
    )
    heavy = [
        n for n in nodes if n.op_type == "Conv" and math.prod(shapes[n.input[1]][1:]) >= _HEAVY
    ]
    outputs = {node.output[0] for node in heavy}
    heavy += [node for node in nodes if node.op_type == "Relu" and node.input[0] in outputs]
    feeds = ({"rgb": network_input(photo)} for photo in photos)
    with TemporaryDirectory() as folder, _quiet():
        source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            result,
            SimpleNamespace(get_next=lambda: next(feeds, None)),
            nodes_to_quantize=[node.name for node in heavy],
            activation_type=quantization.QuantType.QUInt8,
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
        )
        return onnx.load(result)


def save_model(model: onnx.ModelProto, classes: tuple[str, ...], out: Path) -> None:
    """Write a model with its class names and format version."""
    about = {"format": MODEL_FORMAT, "classes": classes}
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(about)})
    write_atomically(out, model.SerializeToString())
