"""A fast network: MobileNetV4's small encoder (arXiv:2404.10518) under a light decoder.

The encoder has only convolutions and ReLU, which CPUs run well, and nothing in it pools over the
whole image, so what it learns on crops holds on frames. Its layers have the names of ``timm``'s,
whose weights it loads; ``timm`` itself would bring in torchvision.
"""

from torch import Tensor, nn

from weld_perception.networks.base import Network, conv, enlarge, head, published_weights

_WEIGHTS = "timm/mobilenetv4_conv_small.e2400_r224_in1k"


class _InvertedBottleneck(nn.Sequential):
    """``start`` and ``middle`` are the sizes of its depthwise kernels, or 0 for none."""

    def __init__(
        self, inputs: int, wide: int, outputs: int, start: int, middle: int, stride: int = 1
    ) -> None:
        super().__init__()
        if start:
            self.dw_start = conv(inputs, inputs, start, groups=inputs, relu=False)
        self.pw_exp = conv(inputs, wide, 1)
        if middle:
            self.dw_mid = conv(wide, wide, middle, stride, groups=wide)
        self.pw_proj = conv(wide, outputs, 1, relu=False)
        self._residual = stride == 1

    def forward(self, x: Tensor) -> Tensor:
        result = super().forward(x)  # type: ignore[no-untyped-call]
        return x + result if self._residual else result


class Merge(nn.Module):
    """Coarse features, enlarged and added to finer ones."""

    def __init__(self, coarse: int, fine: int, width: int) -> None:
        super().__init__()
        self.coarse = conv(coarse, width, 1, relu=False)
        self.fine = conv(fine, width, 1, relu=False)

    def forward(self, coarse: Tensor, fine: Tensor) -> Tensor:
        """At the finer size."""
        return (enlarge(self.coarse(coarse), 2) + self.fine(fine)).relu_()


class OnMobileNet(Network):
    """A network on the first ``stages`` of the encoder's four."""

    def __init__(self, stages: int) -> None:
        super().__init__()
        block = _InvertedBottleneck
        self.stem = conv(3, 32, stride=2)
        layers = (
            (conv(32, 32, stride=2), conv(32, 32, 1)),
            (conv(32, 96, stride=2), conv(96, 64, 1)),
            (
                block(64, 192, 96, 5, 5, stride=2),
                *(block(96, 192, 96, 0, 3) for _ in range(4)),
                block(96, 384, 96, 3, 0),
            ),
            (
                block(96, 576, 128, 3, 3, stride=2),
                block(128, 512, 128, 5, 5),
                block(128, 512, 128, 0, 5),
                block(128, 384, 128, 0, 5),
                *(block(128, 512, 128, 0, 3) for _ in range(2)),
            ),
        )
        self.blocks = nn.ModuleList(nn.Sequential(*stage) for stage in layers[:stages])

    def features(self, image: Tensor) -> list[Tensor]:
        """At a half of the image's size, a quarter, and so on."""
        features = [self.stem(image)]
        for stage in self.blocks:
            features.append(stage(features[-1]))
        return features

    def load_pretrained(self) -> None:
        """See `Network`."""
        weights = published_weights(_WEIGHTS)
        for prefix, part in {"stem": self.stem, "blocks": self.blocks}.items():
            names = {name: _published_name(f"{prefix}.{name}") for name in part.state_dict()}
            part.load_state_dict({ours: weights[theirs] for ours, theirs in names.items()})


class MobileSeamNet(OnMobileNet):
    """Features from 1/32 of the image's size are merged step by step into those at 1/4."""

    EARLY = ("stem",)
    DECODER = ("merges", "refines", "head")

    def __init__(self, classes: int) -> None:
        super().__init__(stages=4)
        self.merges = nn.ModuleList([Merge(128, 96, 64), Merge(64, 64, 48), Merge(48, 32, 16)])
        self.refines = nn.ModuleList([conv(64, 64), conv(48, 48), nn.Identity()])
        self.head = head(16, 32, classes, 2)

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        *finer, x = self.features(image)
        for merge, refine in zip(self.merges, self.refines, strict=True):
            x = refine(merge(x, finer.pop()))
        return [self.head(x)]


def _published_name(name: str) -> str:
    layer, index, tensor = name.rsplit(".", 2)
    if layer == "stem":
        return f"{('conv_stem', 'bn1')[int(index)]}.{tensor}"
    norm = "bn" if "_" in layer else "bn1"
    return f"{layer}.{('conv', norm)[int(index)]}.{tensor}"
