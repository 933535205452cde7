"""The training loop: resumable, on a CPU or a GPU, alone or under ``torchrun``."""

import io
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.utils.data import DataLoader, Dataset

from weld_core.errors import BadInput
from weld_core.files import reading, write_atomically
from weld_perception.batches import Crops
from weld_perception.losses import PAPER_CE_SHARE, Loss, Objective
from weld_perception.networks.base import Network
from weld_perception.relighting import relight

Mode = Literal["decoder", "partial", "full"]

CHECKPOINT_FORMAT = 1
_CHECKPOINT_EVERY_S = 60.0
_GENTLE_SHARE = 0.01
_MOST_LOADERS = 8
_WARM_UP_STEPS = 30


@dataclass(frozen=True)
class Recipe:
    """How to train.

    Attributes:
        steps: The number of batches. A resumed run may change it.
        batch: Crops in a step, for each process.
        crop_px: Their side, a multiple of 32.
        learning_rate: AdamW's, at its height.
        objective: What to minimise.
        ce_share: The share of cross-entropy in an objective that has a second term.
        ohem_steps: So many steps at the start use OHEM instead.
        mode: Which layers learn. The others keep their batch norm's statistics too.
        frozen_norm: Keep those statistics in all layers, as suits a few photos.
        anneal: Warm the rate up, hold it, and let it fall to zero over the second half.
        seed: Picks the crops.
    """

    steps: int
    batch: int
    crop_px: int
    learning_rate: float
    objective: Objective
    ce_share: float = PAPER_CE_SHARE
    ohem_steps: int = 0
    mode: Mode = "full"
    frozen_norm: bool = False
    anneal: bool = True
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """The learning rate."""
        share = min((step + 1) / _WARM_UP_STEPS, 1.0, 2 * (1 - step / self.steps))
        return self.learning_rate * (share if self.anneal else 1.0)


def rank() -> int:
    """This process's number under ``torchrun``, and otherwise 0."""
    return int(os.environ.get("RANK", "0"))


def device() -> torch.device:
    """This process's GPU if there is one, or the CPU."""
    if torch.cuda.is_available():
        return torch.device("cuda", int(os.environ.get("LOCAL_RANK", "0")))
    return torch.device("cpu")


@contextmanager
def _shared(network: Network) -> Iterator[nn.Module]:
    """The network, averaging its gradients with any other processes of ``torchrun``."""
    if not distributed.is_torchelastic_launched():
        yield network
        return
    distributed.init_process_group(device_id=device() if device().type == "cuda" else None)
    try:
        yield nn.parallel.DistributedDataParallel(network)
    finally:
        distributed.destroy_process_group()


@dataclass(frozen=True)
class _Steps(Dataset[tuple[Tensor, Tensor, int]]):
    """Each step's crops, labels and seed for their light, so that a resumed run sees the same."""

    crops: Crops
    recipe: Recipe

    def __getitem__(self, step: int) -> tuple[Tensor, Tensor, int]:
        rng = np.random.default_rng([self.recipe.seed, rank(), step])
        photos, labels = self.crops.batch(rng, self.recipe.batch, self.recipe.crop_px)
        return torch.from_numpy(photos), torch.from_numpy(labels), int(rng.integers(2**62))


def _freeze(network: Network, recipe: Recipe) -> None:
    for name, layer in network.train().named_modules():
        learns = {
            "decoder": name.startswith(network.DECODER),
            "partial": not name.startswith(network.EARLY),
            "full": True,
        }[recipe.mode]
        for parameter in layer.parameters(recurse=False):
            parameter.requires_grad_(learns)
        if isinstance(layer, nn.BatchNorm2d):
            layer.train(learns and not recipe.frozen_norm)


def _optimizer(network: Network) -> torch.optim.Optimizer:
    """AdamW, whose groups each have their ``share`` of the learning rate."""
    shares: dict[float, list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            share = _GENTLE_SHARE if name.startswith(network.GENTLE) else 1.0
            shares.setdefault(share, []).append(parameter)
    return torch.optim.AdamW([{"params": p, "share": s} for s, p in shares.items()], fused=True)


def save_state(path: Path, **state: Any) -> None:
    """Write tensors and plain values, so that a crash leaves the old file."""
    torch.save({"format": CHECKPOINT_FORMAT, **state}, buffer := io.BytesIO())
    write_atomically(path, buffer.getvalue())


def load_state(path: Path) -> dict[str, Any]:
    """Read what `save_state` wrote. The file cannot run code."""
    with reading(path, Exception):  # PyTorch's errors share no narrower base
        state = torch.load(path, "cpu", weights_only=True)
        if state.get("format") != CHECKPOINT_FORMAT:
            raise ValueError(f"this is no checkpoint of format {CHECKPOINT_FORMAT}")
    return state


def fit(
    network: Network, crops: Crops, recipe: Recipe, checkpoint: Path | None = None
) -> Iterator[tuple[int, float]]:
    """Run the steps that the checkpoint lacks, yielding each one's number and loss."""
    place = device()
    _freeze(network.to(place, memory_format=torch.channels_last), recipe)  # type: ignore[call-overload]
    optimizer = _optimizer(network)
    sizes = [len(folder.examples) for folder in crops.folders]
    run, first = {**asdict(recipe), "classes": crops.classes, "images": sizes}, 0
    del run["steps"]
    if checkpoint is not None and checkpoint.exists():
        saved = load_state(checkpoint)
        if changed := [name for name, value in run.items() if saved["run"].get(name) != value]:
            raise BadInput(f"{checkpoint} is from a run with other {', '.join(changed)}; move it")
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["step"]

    steps, on_gpu = range(first, recipe.steps), place.type == "cuda"
    workers = min(os.cpu_count() or 1, _MOST_LOADERS, recipe.batch // 2) if on_gpu else 0
    batches = DataLoader(
        _Steps(crops, recipe), None, sampler=steps, num_workers=workers, pin_memory=on_gpu
    )
    fast_bf16 = torch.cuda.is_bf16_supported() if on_gpu else torch.cpu._is_avx512_bf16_supported()
    torch.backends.cudnn.benchmark, saved_at = True, time.monotonic()
    with _shared(network) as shared:
        for step, (photos, labels, seed) in zip(steps, batches, strict=True):
            photos, labels = (each.to(place, non_blocking=True) for each in (photos, labels))
            photos = relight(seed, photos.permute(0, 3, 1, 2))
            with torch.autocast(place.type, torch.bfloat16, enabled=fast_bf16):
                outputs = shared(photos)
            objective = "ohem" if step < recipe.ohem_steps else recipe.objective
            loss = Loss(crops.classes, objective, recipe.ce_share)(outputs, labels)
            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 5.0)
            for group in optimizer.param_groups:
                group["lr"] = group["share"] * recipe.rate_at(step)
            optimizer.step()
            due = time.monotonic() > saved_at + _CHECKPOINT_EVERY_S or step + 1 == recipe.steps
            if checkpoint is not None and due and rank() == 0:
                state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
                save_state(checkpoint, **state, run=run, step=step + 1)
                saved_at = time.monotonic()
            yield step + 1, loss.item()
