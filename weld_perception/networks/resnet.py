"""U-Net (arXiv:1505.04597) and DeepLabV3+ (arXiv:1802.02611), each on ResNet-34.

The libraries that have them all need torchvision.
"""

import torch
from torch import Tensor, nn

from weld_perception.networks.base import Network, conv, enlarge, head, published_weights

_WEIGHTS = "timm/resnet34.a1_in1k"


class Residual(nn.Module):
    """A body and its shortcut."""

    def __init__(self, body: nn.Module, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.body, same = body, (inputs, stride) == (outputs, 1)
        self.downsample = nn.Identity() if same else conv(inputs, outputs, 1, stride, relu=False)

    def forward(self, x: Tensor) -> Tensor:
        """Their sum, rectified."""
        return (self.body(x) + self.downsample(x)).relu()


def stage(inputs: int, width: int, blocks: int, stride: int = 1) -> nn.Sequential:
    """ResNet's basic blocks."""
    layers = nn.Sequential()
    for _ in range(blocks):
        body = nn.Sequential(conv(inputs, width, 3, stride), conv(width, width, relu=False))
        layers.append(Residual(body, inputs, width, stride))
        inputs, stride = width, 1
    return layers


def _dilated(layers: nn.Module, rate: int) -> nn.Module:
    """Spread the kernels out, in place of any stride."""
    for layer in layers.modules():
        if isinstance(layer, nn.Conv2d):
            layer.stride, layer.dilation = (1, 1), (rate, rate)
            layer.padding = (layer.kernel_size[0] // 2 * rate,) * 2
    return layers


class _OnResNet(Network):
    EARLY = ("encoder.0", "encoder.1", "encoder.2")
    DECODER = ("decoder", "head")

    def __init__(self) -> None:
        super().__init__()
        first = nn.Sequential(nn.MaxPool2d(3, 2, 1), stage(64, 64, 3))
        later = stage(64, 128, 4, 2), stage(128, 256, 6, 2), stage(256, 512, 3, 2)
        self.encoder = nn.ModuleList([conv(3, 64, 7, 2), first, *later])

    def _features(self, image: Tensor) -> list[Tensor]:
        features = [image]
        for layers in self.encoder:
            features.append(layers(features[-1]))
        return features

    def load_pretrained(self) -> None:
        renames = {"1.1.": "layer1.", "2.": "layer2.", "3.": "layer3.", "4.": "layer4."}
        renames |= {"0.0": "conv1", "0.1": "bn1"}
        inner = {"body.0.0": "conv1", "body.0.1": "bn1", "body.1.0": "conv2", "body.1.1": "bn2"}

        def published_name(name: str) -> str:
            start = next(start for start in renames if name.startswith(start))
            name = renames[start] + name.removeprefix(start)
            for ours, theirs in inner.items():
                name = name.replace(ours, theirs)
            return name

        weights = published_weights(_WEIGHTS)
        names = self.encoder.state_dict()
        self.encoder.load_state_dict({name: weights[published_name(name)] for name in names})


class UNet(_OnResNet):
    """Its decoder stops at half of the image's size."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        widths = (512 + 256, 256), (256 + 128, 128), (128 + 64, 64), (64 + 64, 32)
        self.decoder = nn.ModuleList(nn.Sequential(conv(a, b), conv(b, b)) for a, b in widths)
        self.head = head(32, 16, classes, 1)

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        *skips, x = self._features(image)
        for layers in self.decoder:
            x = layers(torch.cat([enlarge(x, 2), skips.pop()], dim=1))
        return [self.head(x)]


def _separable(inputs: int, rate: int = 1) -> nn.Module:
    depthwise = _dilated(conv(inputs, inputs, groups=inputs, relu=False), rate)
    return nn.Sequential(depthwise, conv(inputs, 256, 1))


class _AtrousDecoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        atrous = (_separable(512, rate) for rate in (6, 12, 18))
        self.branches = nn.ModuleList([conv(512, 256, 1), *atrous])
        self.scene = nn.Sequential(nn.AdaptiveAvgPool2d(1), conv(512, 256, 1))
        self.project, self.skip = conv(5 * 256, 256, 1), conv(64, 48, 1)
        self.fuse = nn.Sequential(_separable(256 + 48), _separable(256))

    def forward(self, fine: Tensor, coarse: Tensor) -> Tensor:
        pyramid = [branch(coarse) for branch in self.branches]
        context = self.project(torch.cat([*pyramid, self.scene(coarse).expand_as(pyramid[0])], 1))
        return self.fuse(torch.cat([enlarge(context, 4), self.skip(fine)], dim=1))


class DeepLabV3Plus(_OnResNet):
    """With an output stride of 16."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        _dilated(self.encoder[-1], 2)
        self.decoder, self.head = _AtrousDecoder(), nn.Conv2d(256, classes, 1)

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        features = self._features(image)
        return [enlarge(self.head(self.decoder(features[2], features[-1])), 2)]
