"""From folders of labelled photos to a model file: by fine-tuning, or afresh."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from weld_core.errors import BadInput
from weld_core.files import claim_file, write_atomically
from weld_core.mask import NOT_JOINTS
from weld_perception.batches import Crops
from weld_perception.exporting import load_network, model_file, network_overlaps
from weld_perception.fitting import Recipe, fit, rank
from weld_perception.labelled_images import LabelledImages
from weld_perception.networks.base import build
from weld_perception.scores import overlaps, pixel_scores, recovery_rate
from weld_perception.segmenter import Segmenter

AFRESH = Recipe(
    steps=30_000,
    batch=32,
    crop_px=448,
    learning_rate=1.5e-3,
    objective="ce_dice",
    ce_share=0.4,
    ohem_steps=1000,
)
FINE_TUNING = replace(
    AFRESH,
    steps=200,
    batch=2,
    crop_px=384,
    learning_rate=1.5e-4,
    ohem_steps=0,
    mode="partial",
    frozen_norm=True,
)


def class_names(folders: Sequence[LabelledImages]) -> tuple[str, ...]:
    """The classes of a new network for these folders."""
    return (*NOT_JOINTS, *dict.fromkeys(name for data in folders for name in data.seams))


def _check(folders: Sequence[LabelledImages]) -> None:
    """Read every file, so that a bad one fails now and not an hour in."""
    seams = [data.joints[data.read(each)[1]].any() for data in folders for each in data.examples]
    if not any(seams):
        raise BadInput(f"none of the {len(seams)} labelled photos has a seam marked")


def train(
    training: Sequence[LabelledImages],
    held_out: Sequence[LabelledImages],
    out: Path,
    *,
    start: Path | str,
    recipe: Recipe,
    on_step: Callable[[int, float], None] = lambda step, loss: None,
) -> dict[str, Any] | None:
    """Train and write a model. Run again after a kill, it resumes.

    Args:
        training: Each folder gets an equal share of the crops.
        held_out: Photos to score on.
        out: The new model file.
        start: The model to fine-tune, or the name of a network to train afresh.
        recipe: How to train.
        on_step: Told each step's number and loss.

    Returns:
        The scores of the two model files; None in all but the first process of ``torchrun``.
    """
    claim_file(out)
    _check([*training, *held_out])
    torch.manual_seed(recipe.seed)
    if isinstance(start, Path):
        network, name, classes = load_network(start)
    else:
        name, classes = start, class_names(training)
        network = build(name, len(classes))
        network.load_pretrained()
    checkpoint = out.with_name(out.name + ".checkpoint")
    for step, loss in fit(network, Crops(training, classes), recipe, checkpoint):
        on_step(step, loss)
    if rank() > 0:
        return None
    write_atomically(out, model_file(network, name, classes))
    checkpoint.unlink()

    after = overlaps(Segmenter(out), held_out)
    before = overlaps(Segmenter(start), held_out) if isinstance(start, Path) else []
    unexported = pixel_scores(network_overlaps(network, classes, held_out))
    return {
        "steps": recipe.steps,
        "training_images": sum(len(data.examples) for data in training),
        "held_out_images": len(after),
        "unlabelled_images": sum(data.unlabelled for data in training),
        "before": pixel_scores(before) if before else None,
        "after": pixel_scores(after),
        "unexported_joint_iou": unexported["joint_iou"],
        "recovery_rate": recovery_rate(before, after) if before else None,
    }
