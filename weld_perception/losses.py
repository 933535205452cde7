"""The objectives of the seam segmentation paper, and one more for the merged joint class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor
from torch.nn import functional as F

from weld_core.mask import NOT_JOINTS
from weld_perception.networks.base import enlarge

Objective = Literal["ce", "ohem", "ce_lovasz", "ce_dice"]

PAPER_CE_SHARE = 0.04
"""The paper's lambda: cross-entropy's share of the post-training loss."""

_WEIGHTS = {"background": 1.6, "plate": 3.2}
_JOINT_WEIGHT = 11.2
_SURE_ENOUGH = 0.357  # the cross-entropy at a probability of 0.7
_NEGLIGIBLE = 0.02
_OHEM_SAMPLE = 50_000
_BOUNDARY_WEIGHT = 20.0
_AUXILIARY_WEIGHT = 0.4


def lovasz(probability: Tensor, truth: Tensor) -> Tensor:
    """Lovász's extension of one class's Jaccard loss (Berman et al., arXiv:1705.08790)."""
    errors, total = (truth.float() - probability).abs().flatten(), truth.sum()
    wrong = errors.detach() > _NEGLIGIBLE  # most pixels are not, and sorting them is slow
    errors, order = errors[wrong].sort(descending=True)
    truth = truth.flatten()[wrong][order]
    jaccard = 1 - (total - truth.cumsum(0)) / (total + (~truth).cumsum(0))
    return errors @ jaccard.diff(prepend=jaccard.new_zeros(1))


def dice(probability: Tensor, truth: Tensor) -> Tensor:
    """One minus the soft Dice score. With no truth and nothing found, it is zero."""
    return 1 - (2 * (probability * truth).sum() + 1) / (probability.sum() + truth.sum() + 1)


@dataclass(frozen=True)
class Loss:
    """An objective, with the paper's class weights. Labels are `batches.targets`.

    ``ohem`` is the cross-entropy of the hardest pixels: all under 70% sure, and at least a 16th.
    ``ce_lovasz`` averages the Lovász loss over the classes present. That suits only a network that
    is good already: under an IoU of 0.5, its cheapest answer is a probability of one half.
    ``ce_dice`` takes all joints as one, so that doubt about a seam's kind does not weaken the seam.
    """

    classes: Sequence[str]
    objective: Objective
    ce_share: float = PAPER_CE_SHARE

    def __call__(self, outputs: Sequence[Tensor], labels: Tensor) -> Tensor:
        """The loss of a network's outputs, each (n, channels, h, w), against labels (n, H, W)."""
        main, *auxiliary = (self._of(logits.float(), labels) for logits in outputs)
        return main + _AUXILIARY_WEIGHT * sum(auxiliary)

    def _of(self, logits: Tensor, labels: Tensor) -> Tensor:
        flags = [name not in NOT_JOINTS for name in self.classes]
        joints = torch.tensor([*flags, False, True], device=labels.device)
        if logits.shape[1] == 1:
            return _boundary_loss(logits, labels)
        cell = labels.shape[1] // logits.shape[2]
        weights = [_WEIGHTS.get(name, _JOINT_WEIGHT) for name in (*self.classes, "plate", "joint")]
        # Each row is the classes that count as one answer.
        answers = torch.vstack([torch.eye(len(flags)).to(logits), ~joints[:-2], joints[:-2]])
        probability = torch.einsum("ac,nchw->nahw", answers, logits.softmax(dim=1))
        # Each cell answers for all of its pixels, which teaches where in it an edge lies.
        asked = F.pixel_unshuffle(labels[:, None], cell).long()
        entropy = -(probability + 1e-12).log().gather(1, asked).flatten()
        weight = logits.new_tensor(weights)[asked].flatten()

        if self.objective == "ohem":
            threshold = entropy.detach()[:: len(entropy) // _OHEM_SAMPLE | 1].quantile(15 / 16)
            weight = weight * (entropy >= threshold.clamp(max=_SURE_ENOUGH))
        mean_entropy = entropy @ weight / weight.sum()

        def whole(answer: int) -> Tensor:
            return enlarge(probability[:, answer, None], cell)[:, 0]

        if self.objective == "ce_lovasz":
            each = [lovasz(whole(answer), labels == answer) for answer in labels.unique().tolist()]
            return torch.lerp(torch.stack(each).mean(), mean_entropy, self.ce_share)
        if self.objective == "ce_dice":
            return torch.lerp(dice(whole(-1), joints[labels.long()]), mean_entropy, self.ce_share)
        return mean_entropy


def _boundary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    """For a head with one channel, which marks the cells in which classes meet."""
    values, cell = labels[:, None].float(), labels.shape[1] // logits.shape[2]
    mixed = F.max_pool2d(values, cell) + F.max_pool2d(-values, cell) > 0
    weight = torch.where(mixed, 1 - mixed.float().mean(), mixed.float().mean())
    return _BOUNDARY_WEIGHT * F.binary_cross_entropy_with_logits(logits, mixed.float(), weight)
