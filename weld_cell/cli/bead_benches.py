"""``weld evaluate grading`` and ``weld bench entropy``."""

from argparse import Namespace

import cv2

from weld_cell.bead_trials import run_trial, score_trial, tally_sizes, tally_verdicts
from weld_cell.cli.output import Output
from weld_core.cell import Cell
from weld_core.image_files import read_photo
from weld_inspection.paper.benchmark import stage_times
from weld_inspection.paper.segmentation import as_in_paper


def grading(args: Namespace, output: Output) -> None:
    """Print each bead, then the errors of each size, and then the counts."""
    window, trials, scores = Cell.load().settings.laser, [], []
    seeds = range(args.first_seed, args.first_seed + args.beads)
    for seed in output.progress(seeds, args.beads, "Grading"):
        trials.append(trial := run_trial(seed, window))
        scores.append(score_trial(trial))
        output.detail({"seed": seed} | scores[-1])
    for name, is_lap in (("all but laps", False), ("laps", True)):
        for row in tally_sizes([each for each in trials if (each.part == "lap") == is_lap]):
            output.result({"joints": name} | row)
    output.detail(counts := tally_verdicts(scores))
    output.status(", ".join(f"{name.replace('_', ' ')}: {n}" for name, n in counts.items()))


def entropy(args: Namespace, output: Output) -> None:
    """Time both stages on one thread, as scikit-image runs them."""
    cv2.setNumThreads(1)
    greys = [
        cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY) if args.own_size else as_in_paper(photo)
        for photo in map(read_photo, args.files)
    ]
    for row in stage_times(greys):
        output.result(row)
