"""A pretrained DINOv2, cut down to the layers that see texture, and exported."""

import os

import torch
from torch import Tensor, nn

from weld_core.errors import BadInput
from weld_core.files import reading
from weld_core.onnx_models import quiet_exporters
from weld_inspection.photos.features import VIEW_PX

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
from transformers import AutoModel
from transformers.utils.logging import disable_progress_bar

_KINDS = ("dinov2", "dinov2_with_registers")
_MEAN, _SPREAD = 255 * torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])


class _Statistics(nn.Module):
    """An RGB view to `Features`: each channel's mean, spread and peak over the patches.

    The last layers have learnt to ignore how a thing is finished, so those before them are read.
    """

    def __init__(self, source: str) -> None:
        super().__init__()
        disable_progress_bar()  # type: ignore[no-untyped-call]
        with reading(f"the pretrained network {source}"):
            model = AutoModel.from_pretrained(source, use_safetensors=True)
        if (config := model.config).model_type not in _KINDS:
            raise BadInput(f"{source} is a {config.model_type}; the backbone must be a DINOv2")
        depth, (width, height) = config.num_hidden_layers, VIEW_PX
        self.first, self.patches = depth // 2, width * height // config.patch_size**2
        self.embeddings, self.layers = model.embeddings, model.encoder.layer[: depth - depth // 6]
        tokens = torch.empty(1, 1 + self.patches, config.hidden_size)
        places = self.embeddings.interpolate_pos_encoding(tokens, height, width).detach()
        self.embeddings.interpolate_pos_encoding = lambda *_: places

    def forward(self, rgb: Tensor) -> tuple[Tensor, Tensor]:
        tokens, read = self.embeddings(((rgb - _MEAN) / _SPREAD).permute(2, 0, 1)[None]), []
        for layer in self.layers:
            tokens = layer(tokens)
            read.append(nn.functional.layer_norm(tokens, tokens.shape[-1:]))
        patches = torch.cat(read[self.first :])[:, -self.patches :]
        mean = patches.mean(dim=1, keepdim=True)
        spread = (patches - mean).square().mean(dim=1).sqrt()
        return torch.cat([mean[:, 0], spread, patches.amax(dim=1)]).flatten(), mean[-1, 0]


def export_backbone(source: str) -> bytes:
    """The ONNX network for `Extractor`, from a name on the Hugging Face Hub or from a folder."""
    with quiet_exporters():
        program = torch.onnx.export(
            _Statistics(source).eval(),
            (torch.zeros(*VIEW_PX[::-1], 3, dtype=torch.uint8),),
            input_names=["rgb"],
            output_names=["texture", "subject"],
            verbose=False,
        )
    return program.model_proto.SerializeToString()  # type: ignore[union-attr]
