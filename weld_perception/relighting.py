"""Random changes to the light of a whole batch, on whichever device holds it."""

import torch
from torch import Tensor
from torch.nn import functional as F


class _Dice:
    """Random numbers, one set for each photo."""

    def __init__(self, seed: int, photos: Tensor) -> None:
        self._count, self._place = len(photos), photos.device
        self._generator = torch.Generator(self._place).manual_seed(seed)

    def normal(self, *shape: int) -> Tensor:
        shape = (self._count, *(shape or (1, 1, 1)))
        return torch.randn(shape, generator=self._generator, device=self._place)

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.special.ndtr(self.normal())

    def chance(self, probability: float) -> Tensor:
        return self.uniform(0, 1) < probability


def _shadows(dice: _Dice, side: int) -> Tensor:
    """The light that is left under a wedge with a soft edge."""
    u = torch.linspace(-1, 1, side, device=dice.normal().device)
    edges = [dice.normal() * u + dice.normal() * u[:, None] + 0.5 * dice.normal() for _ in range(2)]
    cover = torch.sigmoid(torch.minimum(*edges) * dice.uniform(2, 4.5).exp())
    return 1 - cover * dice.uniform(0.1, 0.6) * dice.chance(0.2)


def relight(seed: int, photos: Tensor) -> Tensor:
    """Vary gamma, brightness, contrast, colour, shadows, focus and noise of (n, 3, side, side)."""
    dice, side = _Dice(seed, photos), photos.shape[-1]
    x = (photos / 255) ** (0.25 * dice.normal()).exp()
    x = x - dice.uniform(-0.05, 0.12) * torch.sin(2 * torch.pi * x)
    colorfulness = torch.where(dice.chance(0.08), 0, (0.3 * dice.normal()).exp())
    x = torch.lerp(x.mean(dim=1, keepdim=True), x, colorfulness)
    x = torch.where(dice.chance(0.05), x.flip(1), x)
    cast = dice.normal(3, 1, 1) * torch.where(dice.chance(0.08), 0.3, 0.03)
    x = x * (0.15 * dice.normal() + cast).exp() * _shadows(dice, side) + 0.03 * dice.normal()
    blurred = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
    x = torch.lerp(x, blurred, dice.uniform(-1.5, 1) * dice.chance(0.35))  # under 0, it sharpens
    x = x + dice.uniform(0, 0.025) * dice.chance(0.2) * dice.normal(3, side, side)
    return (255 * x.clamp(0, 1)).contiguous(memory_format=torch.channels_last)
