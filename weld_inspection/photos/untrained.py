"""The default backbone with random weights, to be timed: that needs no photos and no download."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from weld_core.geometry import Array
from weld_inspection.photos.backbone import export_backbone
from weld_inspection.photos.features import Extractor
from weld_inspection.photos.head import Limits, Scorer
from weld_inspection.photos.model import save_model

# isort: split
import transformers  # after the backbone's module, which switches its telemetry off

_USUAL_PX = 224, 224


def write_model(folder: Path) -> Path:
    """A bead model in a folder, beside its backbone. One that is there already is kept."""
    if not (path := folder / "untrained.model").exists():
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        config = transformers.Dinov2WithRegistersConfig(patch_size=14, image_size=518)
        transformers.Dinov2WithRegistersModel(config).save_pretrained(folder / "backbone")
        network = export_backbone(str(folder / "backbone"))
        seen = Extractor(network)([np.zeros((1, 1, 3), np.uint8)])
        quality, presence = (np.zeros(each.size + 1) for each in (seen.texture, seen.subject))
        save_model(path, network, Scorer(quality, presence, seen.subject), Limits(0, 0, 0, 0))
    return path


def in_transformers(folder: Path) -> Callable[[Array], object]:
    """The backbone that `write_model` left, whole and at its usual size, on one thread."""
    torch.set_num_threads(1)
    model = transformers.AutoModel.from_pretrained(folder / "backbone")

    @torch.inference_mode()
    def run(photo: Array) -> object:
        view = np.array(Image.fromarray(photo).resize(_USUAL_PX), np.float32) / 255
        return model(torch.from_numpy(view).permute(2, 0, 1)[None])

    return run
