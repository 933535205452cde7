"""``weld evaluate photos`` and ``weld evaluate masks``."""

from argparse import Namespace

import numpy as np

from weld_cell.cli.output import Output
from weld_core.geometry import Array
from weld_core.image_files import read_photo
from weld_core.mask import SeamMask
from weld_perception.centerline_scores import Match, centerline_scores, read_centerlines
from weld_perception.labelled_images import LabelledImages
from weld_perception.scores import Overlap, overlaps, pixel_scores, recovery_rate
from weld_perception.segmenter import Segmenter
from weld_planning.tracing import believable, trace


def _lines(mask: SeamMask) -> list[Array]:
    return [line.pixels for line in believable(mask)]


def photos(args: Namespace, output: Output) -> None:
    """Score the centerlines of each photo that ``centerlines.json`` names."""
    segmenter = Segmenter(args.model)
    for name, truth in sorted(read_centerlines(args.folder / "centerlines.json").items()):
        photo = read_photo(args.folder / name)
        found = _lines(segmenter(photo))
        scores = centerline_scores([Match.of(found, truth, max(photo.shape))])
        output.result({"image": name, "labelled": len(truth), "found": len(found), **scores})


def masks(args: Namespace, output: Output) -> None:
    """Score the pixels and centerlines of a folder that training could read."""
    data, segmenter = LabelledImages.open(args.folder, args.seams), Segmenter(args.model)
    before = overlaps(Segmenter(args.baseline), [data]) if args.baseline else None
    frames, matches = [], []
    for example in output.progress(data.examples, len(data.examples), "Scoring"):
        photo, labels = data.read(example)
        mask, truth = segmenter(photo), data.joints[labels]
        frames.append(Overlap.of(mask, truth))
        true_lines = [line.pixels for line in trace(SeamMask(truth.astype(np.float32)))]
        matches.append(Match.of(_lines(mask), true_lines, max(photo.shape)))
    output.result(
        {
            "images": len(frames),
            **pixel_scores(frames),
            "recovery_rate": recovery_rate(before, frames) if before else None,
            "centerlines": centerline_scores(matches),
        }
    )
