"""The seam segmentation paper's experiment: what one epoch of post-training adds to a network.

Each pre-training and each result is kept in a folder, so a killed study goes on where it stopped.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, get_args

import torch

from weld_core.errors import BadInput
from weld_core.files import claim_folder, reading, write_atomically
from weld_perception.batches import Crops
from weld_perception.exporting import network_overlaps
from weld_perception.fitting import Mode, Recipe, fit
from weld_perception.labelled_images import LabelledImages
from weld_perception.losses import Objective
from weld_perception.networks.base import Network, build
from weld_perception.scores import Overlap, pixel_scores, recovery_rate
from weld_perception.training import class_names

STUDY_FORMAT = 1
_OBJECTIVES: tuple[Objective, ...] = ("ce", "ohem", "ce_lovasz")
_PAPER_RATE = 1e-5
_PAPER_BATCH = 2
_PRETRAINING_BATCH = 8
_PRETRAINING_RATE = 1.5e-3
_LARGEST_CE_SHARE = 0.2


@dataclass(frozen=True)
class Budget:
    """The size of a study.

    Attributes:
        pretraining_steps: Batches of OHEM pre-training for each network.
        epoch_steps: Batches of post-training; None for one crop of each training image.
        crop_px: The side of a crop.
        sweep_points: How many values of lambda to try, from 0 to 0.2.
    """

    pretraining_steps: int
    epoch_steps: int | None
    crop_px: int
    sweep_points: int


class Study:
    """Lambda is swept on photos held out of ``data``, and the grid is scored on ``test``."""

    def __init__(
        self, data: LabelledImages, test: LabelledImages, out: Path, budget: Budget
    ) -> None:
        training, validation = data.split()
        self._sets = {"test": test, "validation": validation}
        self._crops, self._out, self._budget = Crops([training], class_names([data])), out, budget
        sizes = {"images": len(data.examples), "test_images": len(test.examples)}
        about, file = {"format": STUDY_FORMAT, **asdict(budget), **sizes}, out / "study.json"
        if not file.exists():
            write_atomically(claim_folder(out) / file.name, json.dumps(about).encode())
        with reading(file):
            if (earlier := json.loads(file.read_bytes())) != about:
                raise BadInput(f"{out} holds another study, {earlier}; name a new folder")

    def run(self, name: str, seed: int, *, sweep: bool) -> Iterator[dict[str, Any]]:
        """One network's pre-trained scores, then its grid's, then those of any sweep."""
        steps = self._budget.epoch_steps or len(self._crops.folders[0].examples) // _PAPER_BATCH
        epoch = Recipe(steps, _PAPER_BATCH, self._budget.crop_px, _PAPER_RATE, "ce_lovasz")
        epoch = replace(epoch, anneal=False, seed=seed + 1)
        grid = [
            replace(epoch, mode=m, objective=o) for m, o in product(get_args(Mode), _OBJECTIVES)
        ]
        yield from self._series(name, seed, "test", grid)
        if sweep and self._budget.sweep_points:
            shares = torch.linspace(0, _LARGEST_CE_SHARE, self._budget.sweep_points).tolist()
            recipes = [replace(epoch, ce_share=round(share, 4)) for share in shares]
            yield from self._series(name, seed, "validation", recipes)

    def _series(
        self, name: str, seed: int, split: str, recipes: Sequence[Recipe]
    ) -> Iterator[dict[str, Any]]:
        before: list[Overlap] = []
        for recipe in (None, *recipes):
            row = {
                "network": name,
                "seed": seed,
                "scored_on": split,
                "mode": recipe.mode if recipe else "pretrained",
                "objective": recipe.objective if recipe else "ohem",
                "lambda": recipe.ce_share if recipe and recipe.objective == "ce_lovasz" else None,
            }
            file = self._out / ("-".join(map(str, row.values())) + ".json")
            if not file.exists():
                network = self._pretrained(name, seed)
                if recipe:
                    list(fit(network, self._crops, recipe))
                frames = network_overlaps(network, self._crops.classes, [self._sets[split]])
                write_atomically(file, json.dumps(frames).encode())
            with reading(file, TypeError):
                frames = [Overlap(*frame) for frame in json.loads(file.read_bytes())]
            before = before or frames
            recovered = recovery_rate(before, frames) if recipe else None
            yield {**row, **pixel_scores(frames), "recovery_rate": recovered}

    def _pretrained(self, name: str, seed: int) -> Network:
        torch.manual_seed(seed)
        network = build(name, len(self._crops.classes))
        checkpoint = self._out / f"{name}-{seed}.checkpoint"
        if not checkpoint.exists():
            network.load_pretrained()
        steps, side = self._budget.pretraining_steps, self._budget.crop_px
        recipe = Recipe(steps, _PRETRAINING_BATCH, side, _PRETRAINING_RATE, "ohem", seed=seed)
        list(fit(network, self._crops, recipe, checkpoint))
        return network
