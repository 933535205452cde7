"""A bead model and its file, which is a NumPy archive. Running one needs no PyTorch."""

from dataclasses import asdict, fields
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile, is_zipfile

import numpy as np
from numpy.lib.npyio import NpzFile

from weld_core.errors import BadInput
from weld_core.files import reading, write_atomically
from weld_core.geometry import Array
from weld_inspection.photos.features import Extractor
from weld_inspection.photos.head import Limits, Scorer
from weld_inspection.verdicts import PhotoVerdict

FORMAT = 1
HOW_TO_TRAIN = (
    "no bead model ships, since each shop's welds look different; sort a few dozen photos of "
    "beads into DIR/ok and DIR/nok, and run: weld train beads DIR --out FILE"
)


def save_model(path: Path, network: bytes, scorer: Scorer, limits: Limits) -> None:
    """Write all that `BeadModel` needs."""
    parts = {"network": np.frombuffer(network, np.uint8), **asdict(scorer), **asdict(limits)}
    np.savez(content := BytesIO(), bead_model_format=FORMAT, **parts)
    write_atomically(path, content.getvalue())


class BeadModel:
    """A model from ``weld train beads``, on ``threads`` cores or on all."""

    def __init__(self, path: Path, threads: int = 0) -> None:
        wrong = f"{path} is not a whole model from `weld train beads`"
        with reading(path), path.open("rb") as file:
            if not is_zipfile(file) or "bead_model_format" not in (saved := NpzFile(file)):
                raise BadInput(wrong)
            with reading(wrong, BadZipFile):
                parts = dict(saved)
        if (found := parts["bead_model_format"]) != FORMAT:
            raise BadInput(f"{path} has model format {found}, and this release reads {FORMAT}")
        self._extract = Extractor(parts.pop("network").tobytes(), threads)
        self._scorer = Scorer(*(parts[each.name] for each in fields(Scorer)))
        self._limits = Limits(*(float(parts[each.name]) for each in fields(Limits)))

    def __call__(self, photo: Array) -> PhotoVerdict:
        """Judge an RGB photo of any size that shows one bead."""
        return self._limits.judge(self._scorer(self._extract([photo])))[0]
