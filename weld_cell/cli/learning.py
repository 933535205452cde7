"""``weld dataset render`` and ``weld train seams``."""

import os
from argparse import Namespace

from weld_cell.cli.output import Output
from weld_core.errors import BadInput


def render(args: Namespace, output: Output) -> None:
    """Render a training set."""
    from weld_cell.dataset import write_dataset

    seeds = range(args.first_seed, args.first_seed + args.count)
    renders = write_dataset(args.out, seeds, materials=args.materials, negatives=args.negatives)
    count = sum(1 for _ in output.progress(renders, len(seeds), "Rendering"))
    output.result({"folder": str(args.out), "renders": count})


def train_seams(args: Namespace, output: Output) -> None:
    """Train and export the seam network."""
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")  # long spins crawl when the cores are shared
    try:
        from weld_perception.training import train
    except ModuleNotFoundError as error:
        raise BadInput(f'training needs {error.name}: pip install ".[train]"') from error

    def on_step(step: int, steps: int, loss: float) -> None:
        if step % 50 == 0 or step == steps:
            output.status(f"step {step} of {steps}, loss {loss:.3f}")

    metrics = train(args.folder, args.out, steps=args.steps, seed=args.seed, on_step=on_step)
    output.result({"model": str(args.out), **metrics})
