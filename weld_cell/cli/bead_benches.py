"""``weld evaluate grading`` and ``weld bench entropy``."""

from argparse import Namespace

import cv2

from weld_cell.cli.output import Output
from weld_core.image_files import read_photo
from weld_inspection.paper.benchmark import stage_times
from weld_inspection.paper.segmentation import as_in_paper


def entropy(args: Namespace, output: Output) -> None:
    """Time both stages on one thread, as scikit-image runs them."""
    cv2.setNumThreads(1)
    greys = [
        cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if args.own_size else as_in_paper(photo)
        for photo in map(read_photo, args.files)
    ]
    for row in stage_times(greys):
        output.result(row)
