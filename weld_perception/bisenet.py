"""BiSeNetV2 (Yu et al., arXiv:2004.02147), the network of the seam segmentation paper.

The branches and their widths are the published ones. The head differs: it is 128 channels wide
where the original has 1024, and it unfolds each 1/8-scale cell into 4x4 logits, because a seam is
narrower than a cell and plain upsampling cannot place it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

STRIDE = 32
"""Both sides of an input must be multiples of this."""

_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def _conv(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, *, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def _enlarge(x: Tensor, factor: int) -> Tensor:
    return F.interpolate(x, scale_factor=factor, mode="bilinear")


class _Stem(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = _conv(3, 16, stride=2)
        self.learned = nn.Sequential(_conv(16, 8, 1), _conv(8, 16, stride=2))
        self.fuse = _conv(32, 16)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x)
        return self.fuse(torch.cat([self.learned(x), F.max_pool2d(x, 3, 2, 1)], dim=1))


class _GatherExpand(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        wide = 6 * inputs
        expand = [_conv(inputs, wide, 3, stride, groups=inputs, relu=stride == 1)]
        self.shortcut = nn.Sequential()
        if stride > 1:
            expand.append(_conv(wide, wide, groups=wide))
            self.shortcut.append(_conv(inputs, inputs, 3, stride, groups=inputs, relu=False))
            self.shortcut.append(_conv(inputs, outputs, 1, relu=False))
        self.body = nn.Sequential(
            _conv(inputs, inputs), *expand, _conv(wide, outputs, 1, relu=False)
        )

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.shortcut(x))


class _ContextEmbedding(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.scene = nn.Sequential(nn.BatchNorm2d(channels), _conv(channels, channels, 1))
        self.fuse = _conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.fuse(x + self.scene(x.mean(dim=(2, 3), keepdim=True)))


class _GuidedAggregation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.detail_kept, self.semantic_kept = (
            nn.Sequential(
                _conv(channels, channels, groups=channels, relu=False),
                nn.Conv2d(channels, channels, 1, bias=False),
            )
            for _ in range(2)
        )
        self.detail_down = nn.Sequential(
            _conv(channels, channels, stride=2, relu=False), nn.AvgPool2d(3, 2, 1)
        )
        self.semantic_up = _conv(channels, channels, relu=False)
        self.fuse = _conv(channels, channels)

    def forward(self, detail: Tensor, semantic: Tensor) -> Tensor:
        fine = self.detail_kept(detail) * _enlarge(self.semantic_up(semantic), 4).sigmoid()
        coarse = self.detail_down(detail) * self.semantic_kept(semantic).sigmoid()
        return self.fuse(fine + _enlarge(coarse, 4))


def _head(inputs: int, width: int, classes: int, unfold: int) -> nn.Sequential:
    return nn.Sequential(
        _conv(inputs, width), nn.Conv2d(width, classes * unfold**2, 1), nn.PixelShuffle(unfold)
    )


class BiSeNetV2(nn.Module):
    """RGB in 0..255, (batch, 3, height, width), to class logits at half that size."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(_IMAGENET_MEAN).view(3, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(_IMAGENET_STD).view(3, 1, 1))
        self.detail = nn.Sequential(
            *(_conv(3, 64, stride=2), _conv(64, 64)),
            *(_conv(64, 64, stride=2), _conv(64, 64), _conv(64, 64)),
            *(_conv(64, 128, stride=2), _conv(128, 128), _conv(128, 128)),
        )
        self.semantic = nn.ModuleList(
            [
                nn.Sequential(_Stem(), _GatherExpand(16, 32, 2), _GatherExpand(32, 32)),
                nn.Sequential(_GatherExpand(32, 64, 2), _GatherExpand(64, 64)),
                nn.Sequential(
                    _GatherExpand(64, 128, 2), *(_GatherExpand(128, 128) for _ in range(3))
                ),
            ]
        )
        self.context = _ContextEmbedding(128)
        self.aggregate = _GuidedAggregation(128)
        self.head = _head(128, 128, classes, 4)
        self.boosters = nn.ModuleList(
            _head(channels, channels, classes, channels // 16) for channels in (32, 64, 128)
        )

    def forward(self, image: Tensor) -> list[Tensor]:
        """The logits, followed in training by each booster's at a quarter of the input's size."""
        image = (image - self.mean) / self.std
        stages = [image]
        for stage in self.semantic:
            stages.append(stage(stages[-1]))
        logits = [self.head(self.aggregate(self.detail(image), self.context(stages[-1])))]
        if self.training:
            logits += [head(x) for head, x in zip(self.boosters, stages[1:], strict=True)]
        return logits
