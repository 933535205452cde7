"""Whole jobs, simulated and then replayed, beside the time that the cell takes over them."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

from weld_cell.bag import write_bag
from weld_cell.bench.timing import Bench, Timing, real_time
from weld_cell.demo import Run, Scenario, simulate
from weld_cell.record import Record
from weld_cell.replay.pipeline import Replay
from weld_cell.replay.topics import Wishes
from weld_core.bags import open_bag
from weld_core.cell import Cell
from weld_core.program import Program
from weld_perception.segmenter import Segmenter
from weld_tracking.fitting import warm_up

_PARTS = {1: "straight_butt", 10: "long_butt"}  # no part has ten times the usual seam


def _replay(bag: Path, program: Program | None, segmenter: Segmenter, folder: Path) -> None:
    cell = Cell.load()
    record = Record(model_sha256=segmenter.sha256, cell=cell.settings, program=program)
    with open_bag(bag) as opened:
        Replay(opened, Wishes(), cell, segmenter, record, folder, lambda event: None).run()


def _job(bench: Bench, part: str, model: Path | None) -> Iterator[Timing]:
    segmenter, options = Segmenter(model, threads=1), ["--model", model] if model else []
    runs: list[tuple[Run, Path]] = []

    def weld() -> None:
        folder = Path(mkdtemp(dir=bench.folder))
        runs.append((simulate(Scenario(part, bench.seed), segmenter, folder), folder))

    (welding,) = bench.calls(f"demo of {part}", weld)
    run, folder = runs[0]
    seconds = run.world.clock.now() - run.record.events[0][0]
    yield from (welding, real_time(welding, "the cell's job", seconds))
    yield bench.command(welding.input, "demo", "--part", part, "--seed", bench.seed, *options)

    bag, program = write_bag(run, folder), run.record.program
    if program:
        program.save(folder / "views.json")
        options += ["--program", folder / "views.json"]
    (replaying,) = bench.calls(
        f"replay of {part}", lambda: _replay(bag, program, segmenter, folder)
    )
    yield from (replaying, real_time(replaying, "the cell's job", seconds))
    yield bench.command(replaying.input, "replay", bag, *options)


def job(bench: Bench, model: Path | None) -> Iterator[Timing]:
    """``weld demo`` and ``weld replay``. The commands write the report and the bag too."""
    warm_up()
    for scale in bench.scales:
        yield from _job(bench, _PARTS[scale], model)
