"""The shipped network: DINOv2 says what is a joint, and MobileNetV4 says exactly where it runs.

A network that learns its judgement from made images judges real ones badly. So all that looks
further than a few cells comes from DINOv2, which has learnt from real photos and changes little.
"""

from torch import Tensor, nn

from weld_perception.networks.base import conv, head
from weld_perception.networks.dino import WIDTH, Dino
from weld_perception.networks.mobile import Merge, OnMobileNet


class HybridSeamNet(OnMobileNet):
    """DINOv2's features are unfolded to 1/16 of the image's size, and merged down to 1/4."""

    EARLY = ("stem", "dino")
    DECODER = ("unfold", "lateral", "context", "merges", "refines", "head", "boosters")
    GENTLE = ("dino",)

    def __init__(self, classes: int) -> None:
        super().__init__(stages=3)
        self.dino = Dino()
        self.unfold = nn.Sequential(conv(2 * WIDTH, 4 * 96, 1), nn.PixelShuffle(2))
        self.lateral = conv(96, 96, 1, relu=False)
        self.context = nn.Sequential(conv(96, 96), conv(96, 96))
        self.merges = nn.ModuleList([Merge(96, 64, 64), Merge(64, 32, 32)])
        self.refines = nn.ModuleList([nn.Sequential(conv(64, 64), conv(64, 64)), conv(32, 32)])
        self.head = head(32, 32, classes, 2)
        # In training DINOv2 must also answer alone, or the convolutions would do its work.
        self.boosters = nn.ModuleList([head(96, 96, classes, 4)])

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        finer, judged = self.features(image), self.unfold(self.dino(image))
        x = self.context(judged + self.lateral(finer.pop()))
        for merge, refine in zip(self.merges, self.refines, strict=True):
            x = refine(merge(x, finer.pop()))
        return [self.head(x), *(boost(judged) for boost in self.boosters if self.training)]

    def load_pretrained(self) -> None:
        """See `Network`."""
        super().load_pretrained()
        self.dino.load_published()
