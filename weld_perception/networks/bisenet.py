"""BiSeNetV2 (Yu et al., arXiv:2004.02147), the network of the seam segmentation paper.

The branches and their widths are the published ones. The head differs: it is 128 channels wide
where the original has 1024, and it unfolds each 1/8-scale cell into 4x4 logits, because a seam is
narrower than a cell and plain upsampling cannot place it.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from weld_perception.networks.base import Network, conv, enlarge, head


class _Stem(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = conv(3, 16, stride=2)
        self.learned = nn.Sequential(conv(16, 8, 1), conv(8, 16, stride=2))
        self.fuse = conv(32, 16)

    def forward(self, x: Tensor) -> Tensor:
        x = self.first(x)
        return self.fuse(torch.cat([self.learned(x), F.max_pool2d(x, 3, 2, 1)], dim=1))


class _GatherExpand(nn.Module):
    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        wide = 6 * inputs
        expand = [conv(inputs, wide, 3, stride, groups=inputs, relu=stride == 1)]
        self.shortcut = nn.Sequential()
        if stride > 1:
            expand.append(conv(wide, wide, groups=wide))
            self.shortcut.append(conv(inputs, inputs, 3, stride, groups=inputs, relu=False))
            self.shortcut.append(conv(inputs, outputs, 1, relu=False))
        self.body = nn.Sequential(conv(inputs, inputs), *expand, conv(wide, outputs, 1, relu=False))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.body(x) + self.shortcut(x))


class _ContextEmbedding(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.scene = nn.Sequential(nn.BatchNorm2d(channels), conv(channels, channels, 1))
        self.fuse = conv(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return self.fuse(x + self.scene(x.mean(dim=(2, 3), keepdim=True)))


class _GuidedAggregation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.detail_kept, self.semantic_kept = (
            nn.Sequential(
                conv(channels, channels, groups=channels, relu=False),
                nn.Conv2d(channels, channels, 1, bias=False),
            )
            for _ in range(2)
        )
        self.detail_down = nn.Sequential(
            conv(channels, channels, stride=2, relu=False), nn.AvgPool2d(3, 2, 1)
        )
        self.semantic_up = conv(channels, channels, relu=False)
        self.fuse = conv(channels, channels)

    def forward(self, detail: Tensor, semantic: Tensor) -> Tensor:
        fine = self.detail_kept(detail) * enlarge(self.semantic_up(semantic), 4).sigmoid()
        coarse = self.detail_down(detail) * self.semantic_kept(semantic).sigmoid()
        return self.fuse(fine + enlarge(coarse, 4))


class BiSeNetV2(Network):
    """With ``head_width`` 1024 and ``unfold`` 1, the head is the published one."""

    EARLY = ("detail", "semantic.0.0")
    DECODER = ("head", "boosters")

    def __init__(self, classes: int, head_width: int = 128, unfold: int = 4) -> None:
        super().__init__()
        self.detail = nn.Sequential(
            *(conv(3, 64, stride=2), conv(64, 64)),
            *(conv(64, 64, stride=2), conv(64, 64), conv(64, 64)),
            *(conv(64, 128, stride=2), conv(128, 128), conv(128, 128)),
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
        self.head = head(128, head_width, classes, unfold)
        self.boosters = nn.ModuleList(
            head(channels, channels, classes, channels // 16) for channels in (32, 64, 128)
        )

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        stages = [image]
        for stage in self.semantic:
            stages.append(stage(stages[-1]))
        logits = [self.head(self.aggregate(self.detail(image), self.context(stages[-1])))]
        if self.training:
            logits += [boost(x) for boost, x in zip(self.boosters, stages[1:], strict=False)]
        return logits
