"""``weld bench``."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from weld_cell.bench.timing import Bench, Timing
from weld_cell.cli.output import Output
from weld_cell.cli.syntax.speed import FEATURES
from weld_core.errors import BadInput

_EXTRAS = {"roboplan": "bench", "rclpy": "ros-wheels"}


def _timings(feature: str, shared: Bench, args: Namespace) -> Iterator[Timing]:
    module, function, *options = FEATURES[feature]
    try:
        measure = getattr(import_module(f"weld_cell.bench.{module}"), function)
        yield from measure(shared, *(getattr(args, name) for name in options))
    except ModuleNotFoundError as error:
        extra = _EXTRAS.get(str(error.name), "train")
        raise BadInput(f'{feature} needs {error.name}: pip install ".[{extra}]"') from error


def bench(args: Namespace, output: Output) -> int:
    """Print each timing. A feature that cannot be timed does not keep the others from it."""
    with TemporaryDirectory() as folder:
        shared = Bench(Path(folder), (1,) if args.small else (1, 10), args.seed, args.repeats)

        def measure(feature: str) -> None:
            output.status(f"timing {feature}")
            for timing in _timings(feature, shared, args):
                output.result({"feature": feature} | asdict(timing))

        return output.batch(args.features or FEATURES, measure)
