"""The first layers of DINOv2-small (arXiv:2304.07193), on an image at half of its size.

``transformers`` has this network too, but exports it for one image size, and under names from
which its weights cannot be read back.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from weld_perception.networks.base import published_weights

WIDTH = 384
_WEIGHTS = "facebook/dinov2-small"
_HEADS, _PATCH_PX, _GRID = 6, 16, 16
_TAPS = (4, 8)
"""The layers whose tokens are used. Later ones name the object, which a seam does not need."""


class _Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.norm1, self.norm2 = nn.LayerNorm(WIDTH, 1e-6), nn.LayerNorm(WIDTH, 1e-6)
        self.qkv, self.dense = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.fc1, self.fc2 = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        self.scale1, self.scale2 = (nn.Parameter(torch.full((WIDTH,), 0.1)) for _ in range(2))

    def forward(self, tokens: Tensor, batch: int) -> Tensor:
        """All the batch's tokens are rows of one matrix, which keeps weights' names in ONNX."""
        heads = self.qkv(self.norm1(tokens)).view(batch, -1, 3 * _HEADS, WIDTH // _HEADS)
        mixed = F.scaled_dot_product_attention(*heads.transpose(1, 2).chunk(3, dim=1))
        tokens = tokens + self.scale1 * self.dense(mixed.transpose(1, 2).reshape(-1, WIDTH))
        return tokens + self.scale2 * self.fc2(F.gelu(self.fc1(self.norm2(tokens))))


class Dino(nn.Module):
    """A normalised image to ``2 * WIDTH`` features for each cell of 32 by 32 pixels."""

    def __init__(self) -> None:
        super().__init__()
        self.patches = nn.Conv2d(3, WIDTH, _PATCH_PX, _PATCH_PX)
        self.places = nn.Parameter(0.02 * torch.randn(1, WIDTH, _GRID, _GRID))
        self.summary = nn.Parameter(0.02 * torch.randn(1, 1, WIDTH))
        self.layers = nn.ModuleList(_Layer() for _ in range(_TAPS[-1] + 1))

    def forward(self, image: Tensor) -> Tensor:
        """See the class."""
        cells = self.patches(F.avg_pool2d(image, 2))
        batch, _, rows, columns = cells.shape
        cells = cells + F.interpolate(self.places, (rows, columns), mode="bilinear")
        cells = cells.flatten(2).mT
        summary = self.summary + 0 * cells[:, :1]  # if expanded, it would lose its name in ONNX
        tokens = torch.cat([summary, cells], dim=1)
        tokens = tokens.reshape(-1, WIDTH)
        taps: list[Tensor] = []
        for number, layer in enumerate(self.layers):
            tokens = layer(tokens, batch)
            if number in _TAPS:
                taps.append(F.layer_norm(tokens, (WIDTH,), eps=1e-6))
        features = torch.cat(taps, dim=1).view(batch, -1, 2 * WIDTH)[:, 1:]
        return features.mT.reshape(batch, 2 * WIDTH, rows, columns)

    def load_published(self) -> None:
        """Take the published weights, with their patches of 14 pixels resampled to ours."""
        theirs = published_weights(_WEIGHTS)
        kernel = theirs["embeddings.patch_embeddings.projection.weight"]
        places = theirs["embeddings.position_embeddings"]
        grid = places[:, 1:].mT.unflatten(2, (37, 37))
        ours = {
            "patches.weight": F.interpolate(kernel, _PATCH_PX, mode="bicubic")
            * (kernel.shape[-1] / _PATCH_PX) ** 2,
            "patches.bias": theirs["embeddings.patch_embeddings.projection.bias"],
            "places": F.interpolate(grid, _GRID, mode="bicubic"),
            "summary": theirs["embeddings.cls_token"] + places[:, :1],
        }
        sources = {
            "norm1": ["norm1"],
            "qkv": [f"attention.attention.{part}" for part in ("query", "key", "value")],
            "dense": ["attention.output.dense"],
            "norm2": ["norm2"],
            "fc1": ["mlp.fc1"],
            "fc2": ["mlp.fc2"],
        }
        for number in range(len(self.layers)):
            layer = f"encoder.layer.{number}"
            for name, parts in sources.items():
                for kind in ("weight", "bias"):
                    tensors = [theirs[f"{layer}.{part}.{kind}"] for part in parts]
                    ours[f"layers.{number}.{name}.{kind}"] = torch.cat(tensors)
            for half in (1, 2):
                ours[f"layers.{number}.scale{half}"] = theirs[f"{layer}.layer_scale{half}.lambda1"]
        self.load_state_dict(ours)
