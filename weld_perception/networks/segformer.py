"""SegFormer-B0 (arXiv:2105.15203), from ``transformers``. It starts from random weights."""

from torch import Tensor
from transformers import SegformerConfig, SegformerForSemanticSegmentation

from weld_perception.networks.base import Network, enlarge


class SegFormerB0(Network):
    """The library's default configuration is B0."""

    EARLY = ("model.segformer.stages.0", "model.segformer.stages.1")
    DECODER = ("model.decode_head",)

    def __init__(self, classes: int) -> None:
        super().__init__()
        config = SegformerConfig(id2label={number: str(number) for number in range(classes)})
        self.model = SegformerForSemanticSegmentation(config)

    def logits(self, image: Tensor) -> list[Tensor]:
        """See `Network`."""
        return [enlarge(self.model(image).logits, 2)]
