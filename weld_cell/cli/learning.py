"""The commands that need PyTorch: ``train seams`` and ``evaluate ablation``."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from weld_cell.cli.output import Output
from weld_core.errors import BadInput
from weld_perception.labelled_images import LabelledImages
from weld_perception.segmenter import SHIPPED_MODEL, STRIDE


@contextmanager
def train_extra() -> Iterator[None]:
    """Around imports that need the ``train`` extra, to say so if it is missing."""
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # long spins crawl when the cores are shared
    try:
        yield
    except ModuleNotFoundError as error:
        raise BadInput(f'this command needs {error.name}: pip install ".[train]"') from error


def train_seams(args: Namespace, output: Output) -> None:
    """Fine-tune or train a seam network, and export it."""
    with train_extra():
        from weld_perception.fitting import rank
        from weld_perception.training import AFRESH, FINE_TUNING, train

    if args.afresh and args.model:
        raise BadInput("--afresh starts from no model; leave out --model")
    training = [LabelledImages.open(folder, args.seams) for folder in args.folders]
    if args.held_out is None:
        training, held_out = map(list, zip(*(data.split() for data in training), strict=True))
    else:
        held_out = [LabelledImages.open(args.held_out, args.seams)]
    choices = {
        name: getattr(args, name) for name in ("steps", "batch", "objective", "mode", "seed")
    }
    chosen = {name: value for name, value in choices.items() if value is not None}
    recipe = replace(AFRESH if args.afresh else FINE_TUNING, **chosen)

    def on_step(step: int, loss: float) -> None:
        if rank() == 0 and (step % 25 == 0 or step == recipe.steps):
            output.status(f"step {step} of {recipe.steps}, loss {loss:.3f}")

    start = args.afresh or args.model or SHIPPED_MODEL
    if metrics := train(training, held_out, args.out, start=start, recipe=recipe, on_step=on_step):
        output.result({"model": str(args.out), **metrics})


def ablation(args: Namespace, output: Output) -> None:
    """Run the paper's grid on each network, and its sweep on the first."""
    if args.crop_px % STRIDE:
        raise BadInput(f"--crop-px is {args.crop_px}; make it a multiple of {STRIDE}")
    with train_extra():
        from weld_perception.ablation import Budget, Study

        data, test = (LabelledImages.open(path, args.seams) for path in (args.folder, args.test))
        budget = Budget(args.pretraining_steps, args.epoch_steps, args.crop_px, args.sweep_points)
        study = Study(data, test, args.out, budget)
        for seed in args.seeds:
            for name in args.networks:
                output.status(f"{name}, seed {seed}")
                for row in study.run(name, seed, sweep=name == args.networks[0]):
                    output.result(row)
