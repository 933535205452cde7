"""PIDNet-S (Xu et al., arXiv:2206.02066): branches for detail (P), context (I) and boundaries (D).

Its main head unfolds each cell, as that of our BiSeNetV2 does.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from weld_perception.networks.base import Network, conv, enlarge, head
from weld_perception.networks.resnet import Residual, stage


def _bottleneck(inputs: int, width: int, stride: int = 1) -> Residual:
    body = (
        conv(inputs, width, 1),
        conv(width, width, 3, stride),
        conv(width, 2 * width, 1, relu=False),
    )
    return Residual(nn.Sequential(*body), inputs, 2 * width, stride)


def _preactivated(inputs: int, outputs: int, size: int = 1, groups: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, padding=size // 2, groups=groups, bias=False)
    return nn.Sequential(nn.BatchNorm2d(inputs), nn.ReLU(), layer)


def _like(x: Tensor, other: Tensor) -> Tensor:
    return F.interpolate(x, other.shape[2:], mode="bilinear")


class _PixelAttention(nn.Module):
    """Context flows into detail where the two agree."""

    def __init__(self, context: int) -> None:
        super().__init__()
        self.compress = conv(context, 64, 1, relu=False)
        self.key, self.query = (conv(64, 32, 1, relu=False) for _ in range(2))

    def forward(self, detail: Tensor, context: Tensor) -> Tensor:
        context = self.compress(context)
        agreement = (self.key(detail) * _like(self.query(context), detail)).sum(1, keepdim=True)
        return detail + agreement.sigmoid() * (_like(context, detail) - detail)


class _PyramidPooling(nn.Module):
    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        pools = [nn.AvgPool2d(2 * n + 1, n, n) for n in (2, 4, 8)] + [nn.AdaptiveAvgPool2d(1)]
        self.scales = nn.ModuleList(nn.Sequential(p, _preactivated(inputs, width)) for p in pools)
        self.whole = _preactivated(inputs, width)
        self.process = _preactivated(4 * width, 4 * width, 3, groups=4)
        self.compress = _preactivated(5 * width, outputs)
        self.shortcut = _preactivated(inputs, outputs)

    def forward(self, x: Tensor) -> Tensor:
        whole = self.whole(x)
        scales = torch.cat([_like(scale(x), x) + whole for scale in self.scales], dim=1)
        return self.compress(torch.cat([whole, self.process(scales)], dim=1)) + self.shortcut(x)


class PIDNetS(Network):
    """Its auxiliary outputs are the detail branch's classes and the boundaries."""

    EARLY = ("stem",)
    DECODER = ("head", "detail_head", "boundary_head")

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            conv(3, 32, stride=2), conv(32, 32, stride=2), stage(32, 32, 2), stage(32, 64, 2, 2)
        )
        self.context = nn.ModuleList([stage(64, 128, 3, 2), stage(128, 256, 3, 2)])
        self.detail = nn.ModuleList(stage(64, 64, 2) for _ in range(2))
        self.boundary = nn.ModuleList([stage(64, 32, 1), _bottleneck(32, 32)])
        self.into_detail = nn.ModuleList(map(_PixelAttention, (128, 256)))
        self.into_boundary = nn.ModuleList(conv(n, n // 4, relu=False) for n in (128, 256))
        self.last_context = nn.Sequential(
            _bottleneck(256, 256, 2), _bottleneck(512, 256), _PyramidPooling(512, 96, 128)
        )
        self.last_detail, self.last_boundary = (_bottleneck(64, 64) for _ in range(2))
        self.near_edges, self.inside = (conv(128, 128, 1, relu=False) for _ in range(2))
        self.head = head(128, 128, classes, 4)
        self.detail_head, self.boundary_head = head(64, 128, classes, 2), head(64, 32, 1, 1)

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        context = self.stem(image)
        details, boundaries = [context], [context]
        for level in range(2):
            context = self.context[level](context)
            details.append(self.into_detail[level](self.detail[level](details[-1]), context))
            hint = enlarge(self.into_boundary[level](context), 2 ** (level + 1))
            boundaries.append(self.boundary[level](boundaries[-1]) + hint)
        detail = self.last_detail(details[-1])
        context = _like(self.last_context(context), detail)
        edge = self.last_boundary(boundaries[-1]).sigmoid()
        fused = self.inside((1 - edge) * context + detail) + self.near_edges(
            context + edge * detail
        )
        logits = [self.head(fused.relu())]
        if self.training:
            logits += [self.detail_head(details[1]), self.boundary_head(boundaries[2])]
        return logits
