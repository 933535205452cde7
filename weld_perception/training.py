"""Train the seam network in the paper's two stages, and export it.

OHEM pre-training takes the first part of the steps and CE-Lovász post-training the rest.
"""

import io
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from weld_core.errors import BadInput
from weld_core.files import reading, write_atomically
from weld_perception.bisenet import BiSeNetV2
from weld_perception.exporting import quantized, save_model, to_onnx
from weld_perception.labelled_images import LabelledImages
from weld_perception.losses import ce_lovasz, ohem
from weld_perception.segmenter import Segmenter

_CHECKPOINT_EVERY = 100
_PRETRAINING_SHARE = 0.5
_CALIBRATION_PHOTOS = 48
_JOINT_WEIGHT = 4.0


@dataclass(frozen=True)
class Recipe:
    """The size of a training run."""

    steps: int
    batch: int = 8
    crop_px: int = 256
    learning_rate: float = 2e-3
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """A short warm-up, a plateau, and a straight fall to zero."""
        done = (step + 1) / (self.steps + 1)
        return self.learning_rate * min(done / 0.02, 1.0, (1 - done) / 0.5)


def _batch(data: LabelledImages, recipe: Recipe, step: int, device: str) -> tuple[Tensor, Tensor]:
    rng = np.random.default_rng([recipe.seed, step])  # so that a resumed run sees the same crops
    crops = [data.crop(rng, recipe.crop_px) for _ in range(recipe.batch)]
    images, labels = (torch.from_numpy(np.stack(a)).to(device) for a in zip(*crops, strict=True))
    return images.permute(0, 3, 1, 2), labels.long()


def fit(
    network: BiSeNetV2, data: LabelledImages, recipe: Recipe, checkpoint: Path
) -> Iterator[tuple[int, float]]:
    """Run the steps that the checkpoint lacks, yielding each one's number and loss."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    run, first = {**asdict(recipe), "classes": data.classes, "images": len(data.training)}, 0
    if checkpoint.exists():
        with reading(checkpoint, Exception):
            saved = torch.load(checkpoint, device, weights_only=True)
        if saved["run"] != run:
            raise BadInput(f"{checkpoint} is from another run, {saved['run']}; move it away")
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        first = saved["step"]

    joints = torch.from_numpy(data.joints).to(device)
    weights = torch.where(joints, _JOINT_WEIGHT, 1.0)
    fast_bf16 = device == "cuda" or torch.cpu._is_avx512_bf16_supported()
    for step in range(first, recipe.steps):
        images, labels = _batch(data, recipe, step, device)
        with torch.autocast(device, torch.bfloat16, enabled=fast_bf16):
            logits, *boosters = (output.float() for output in network(images))
        if step < _PRETRAINING_SHARE * recipe.steps:
            loss = ohem(logits, labels, weights)
        else:
            loss = ce_lovasz(logits, labels, weights, joints)
        for booster in boosters:
            loss = loss + 0.3 * ohem(booster, labels[:, ::2, ::2], weights)
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5.0)
        optimizer.param_groups[0]["lr"] = recipe.rate_at(step)
        optimizer.step()
        if (step + 1) % _CHECKPOINT_EVERY == 0:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "run": run, "step": step + 1}, buffer := io.BytesIO())
            write_atomically(checkpoint, buffer.getvalue())
        yield step + 1, loss.item()


def score(segmenter: Segmenter, data: LabelledImages) -> dict[str, float | None]:
    """Pixel scores of the merged joint class on the held-out photos; None where undefined."""
    both = predicted = true = 0
    for example in data.held_out:
        photo, labels = data.read(example)
        found, truth = segmenter(photo).probability > 0.5, data.joints[labels]
        both += int((found & truth).sum())
        predicted += int(found.sum())
        true += int(truth.sum())
    totals = {"joint_iou": predicted + true - both, "precision": predicted, "recall": true}
    return {name: both / total if total else None for name, total in totals.items()}


def train(
    folder: Path,
    out: Path,
    *,
    steps: int | None = None,
    seed: int = 0,
    on_step: Callable[[int, int, float], None] = lambda step, steps, loss: None,
) -> dict[str, float | None]:
    """Train on a folder and write the model. Run again after a kill, it resumes.

    Returns:
        The exported model's scores on photos that were held out.
    """
    if out.exists():
        raise BadInput(f"{out} exists; name a new file, so that no model is lost")
    data = LabelledImages.open(folder)
    for example in (*data.training, *data.held_out):
        data.read(example)  # a bad file fails now, not an hour in
    with reading(out.parent):
        out.parent.mkdir(parents=True, exist_ok=True)
    recipe = Recipe(steps or max(3 * len(data.training), 300), seed=seed)
    checkpoint = out.with_name(out.name + ".checkpoint")
    torch.manual_seed(recipe.seed)
    network = BiSeNetV2(len(data.classes))
    for step, loss in fit(network, data, recipe, checkpoint):
        on_step(step, recipe.steps, loss)
    photos = (data.read(example)[0] for example in data.training[:_CALIBRATION_PHOTOS])
    save_model(quantized(to_onnx(network), photos), data.classes, out)
    checkpoint.unlink(missing_ok=True)
    counts = {
        "steps": recipe.steps,
        "training_images": len(data.training),
        "held_out_images": len(data.held_out),
    }
    return {**counts, **score(Segmenter(out), data)}
