"""What all networks share: their input, their outputs, and the parts that training can freeze."""

from abc import ABC, abstractmethod
from pkgutil import resolve_name
from typing import ClassVar

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

from weld_core.errors import BadInput
from weld_perception.networks import NETWORKS

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def conv(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, *, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    """A convolution with batch norm."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def enlarge(x: Tensor, factor: int) -> Tensor:
    """Bilinear upsampling."""
    return F.interpolate(x, scale_factor=factor, mode="bilinear")


def head(inputs: int, width: int, classes: int, unfold: int) -> nn.Sequential:
    """Logits for ``unfold`` x ``unfold`` pixels of each cell, since a seam is thinner than one."""
    return nn.Sequential(
        conv(inputs, width), nn.Conv2d(width, classes * unfold**2, 1), nn.PixelShuffle(unfold)
    )


def published_weights(name: str) -> dict[str, Tensor]:
    """A model's weights from Hugging Face, by name."""
    try:
        return load_file(hf_hub_download(name, "model.safetensors"))
    except OSError as error:
        raise BadInput(f"cannot get the pretrained weights {name}: {error}") from error


class Network(nn.Module, ABC):
    """RGB in 0..255, (batch, 3, height, width), to class logits at half that size.

    Attributes:
        EARLY: Prefixes of the first layers' names, which partial training freezes.
        DECODER: Prefixes of the names of the layers that decoder-only training changes.
        GENTLE: Prefixes of the names of the layers that learn slowly, to keep what they know.
    """

    EARLY: ClassVar[tuple[str, ...]]
    DECODER: ClassVar[tuple[str, ...]]
    GENTLE: ClassVar[tuple[str, ...]] = ()

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(_IMAGENET_MEAN).view(3, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(_IMAGENET_STD).view(3, 1, 1))

    def forward(self, rgb: Tensor) -> list[Tensor]:
        """The logits, followed in training by those of any auxiliary heads, at their own sizes."""
        return self.logits((rgb - self.mean) / self.std)

    @abstractmethod
    def logits(self, image: Tensor) -> list[Tensor]:
        """As `forward`, from a normalised image."""

    def load_pretrained(self) -> None:
        """Start the encoder from weights learnt on real photos, if any are published for it."""


def build(name: str, classes: int) -> Network:
    """One of `NETWORKS`, with random weights."""
    return resolve_name(f"{__package__}.{NETWORKS[name]}")(classes)
