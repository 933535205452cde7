"""The two objectives of the seam segmentation paper. Logits are (n, classes, h, w)."""

import torch
from torch import Tensor
from torch.nn import functional as F

CE_SHARE = 0.04
"""The paper's lambda: cross-entropy's share of the post-training loss."""


def ohem(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Weighted cross-entropy of the hardest pixels: all under 70% sure, and at least a 16th."""
    losses = F.cross_entropy(logits, labels, reduction="none").flatten()
    threshold = losses.detach().kthvalue(len(losses) * 15 // 16).values.clamp(max=0.357)
    counted = weights[labels.flatten()] * (losses >= threshold)
    return (losses * counted).sum() / counted.sum()


def _lovasz(probability: Tensor, truth: Tensor) -> Tensor:
    """Lovász's extension of one class's Jaccard loss (Berman et al., arXiv:1705.08790)."""
    errors, order = (truth.float() - probability).abs().flatten().sort(descending=True)
    truth = truth.flatten()[order]
    jaccard = 1 - (truth.sum() - truth.cumsum(0)) / (truth.sum() + (~truth).cumsum(0))
    return errors @ jaccard.diff(prepend=jaccard.new_zeros(1))


def ce_lovasz(logits: Tensor, labels: Tensor, weights: Tensor, joints: Tensor) -> Tensor:
    """Cross-entropy over all classes, mixed with the Lovász loss of the merged joint class.

    ``joints`` flags the classes that are joints.
    """
    overlap = _lovasz(logits.softmax(dim=1)[:, joints].sum(dim=1), joints[labels])
    return torch.lerp(overlap, F.cross_entropy(logits, labels, weights), CE_SHARE)
