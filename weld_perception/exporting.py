"""Networks to model files and back. A model file is ONNX, with its weights under their names."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor, nn

from weld_core.errors import BadInput
from weld_core.geometry import Array
from weld_core.onnx_models import quiet_exporters
from weld_perception.fitting import device
from weld_perception.labelled_images import LabelledImages
from weld_perception.networks import EXPORTABLE
from weld_perception.networks.base import Network, build
from weld_perception.networks.hybrid import HybridSeamNet
from weld_perception.scores import Overlap, overlaps
from weld_perception.segmenter import (
    MAX_PIXELS,
    METADATA_KEY,
    MODEL_FORMAT,
    STRIDE,
    Segmenter,
    segment,
)


class Probabilities(nn.Module):
    """A network that gives class probabilities."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> Tensor:
        """As `Network`."""
        logits = self.network(rgb)[0]  # ONNX Runtime's own softmax is slow across channels
        odds = (logits - logits.amax(dim=1, keepdim=True)).exp()
        return odds / odds.sum(dim=1, keepdim=True)


def network_overlaps(
    network: Network, classes: Sequence[str], folders: Sequence[LabelledImages]
) -> list[Overlap]:
    """Score a network in PyTorch, as its model file would be scored."""
    model = Probabilities(network).to(device()).eval()

    @torch.no_grad()
    def run(rgb: Array) -> Array:
        return model(torch.from_numpy(rgb).to(device())).cpu().numpy()

    return overlaps(partial(segment, run, classes), folders)


def to_onnx(network: nn.Module) -> onnx.ModelProto:
    """A network in floating point, for RGB of any size. Batch norm joins its convolution."""
    sides = {2: STRIDE * torch.export.Dim("rows"), 3: STRIDE * torch.export.Dim("columns")}
    with quiet_exporters():
        program = torch.onnx.export(
            network.to("cpu", memory_format=torch.contiguous_format).eval(),  # type: ignore[call-overload]
            (torch.zeros(1, 3, 8 * STRIDE, 10 * STRIDE),),
            input_names=["rgb"],
            output_names=["probabilities"],
            dynamic_shapes=(sides,),
            verbose=False,
        )
    model = program.model_proto  # type: ignore[union-attr]
    graph = model.graph
    for part in (graph, *graph.node, *graph.value_info):
        del part.metadata_props[:]  # stack traces, with the paths of this computer
    return model


def _quantized(model: onnx.ModelProto) -> onnx.ModelProto:
    """The model with its linear layers in 8 bits. Each scales its input afresh for every image."""
    from onnxruntime import quantization  # not before telemetry has been switched off

    del model.graph.value_info[:]  # the quantizer transposes weights, and leaves their old shapes
    with TemporaryDirectory() as folder, quiet_exporters():
        quantization.quantize_dynamic(
            model,
            result := Path(folder, "int8.onnx"),
            ["MatMul"],
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
        )
        return onnx.load(result)


def model_file(network: Network, name: str, classes: Sequence[str]) -> bytes:
    """The content of a file that `Segmenter` runs."""
    model = _quantized(to_onnx(Probabilities(network)))
    about = {"format": MODEL_FORMAT, "network": name, "classes": classes, "max_pixels": MAX_PIXELS}
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps(about)})
    return model.SerializeToString()


def _weights(path: Path) -> dict[str, Tensor]:
    """A model file's tensors in floating point, by PyTorch's names. Zero is never offset."""
    stored = {
        tensor.name.removeprefix("network."): torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load(path).graph.initializer
    }
    weights = {}
    for key, tensor in stored.items():
        if (name := key.removesuffix("_quantized")) != key:
            tensor = (tensor * stored[f"{name}_scale"]).T
        weights[name.removesuffix("_Transposed").replace("weight_bias", "bias")] = tensor
    return weights


def load_network(path: Path) -> tuple[Network, str, tuple[str, ...]]:
    """The network in a model file, its name and its classes. Its batch norm is fused away."""
    model = Segmenter(path)
    if model.network not in EXPORTABLE:
        raise BadInput(f"{path} holds a {model.network}; only {', '.join(EXPORTABLE)} can be read")
    network, weights = build(model.network, len(model.classes)).eval(), _weights(path)
    if isinstance(network, HybridSeamNet):
        del network.boosters[:]
    for layers in [each for each in network.modules() if isinstance(each, nn.Sequential)]:
        if [*map(type, layers)][:2] == [nn.Conv2d, nn.BatchNorm2d]:
            layers[0], layers[1] = nn.utils.fuse_conv_bn_eval(layers[0], layers[1]), nn.Identity()  # type: ignore[type-var,arg-type]
    if missing := network.load_state_dict(weights, strict=False).missing_keys:
        raise BadInput(f"{path} cannot be trained further: it has no weights for {missing[0]}")
    return network, model.network, model.classes
