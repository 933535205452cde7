"""The time before any work is done."""

import sys
from collections.abc import Iterator
from dataclasses import replace

from weld_cell.bench.timing import WELD, Bench, Timing


def start(bench: Bench) -> Iterator[Timing]:
    """``weld --help``, beside an interpreter that does nothing."""
    yield bench.command("--help", "--help")
    yield bench.process("--help", "bare Python", sys.executable, "-c", "")


def compiling(bench: Bench) -> Iterator[Timing]:
    """``weld track`` on next to nothing, with an empty cache and then with the one that it left."""
    (table := bench.folder / "slope.csv").write_text(f"{','.join(map(str, range(20)))}\n" * 2)
    command = "env", f"NUMBA_CACHE_DIR={bench.folder / 'cache'}", *WELD, "track", table
    yield replace(bench, repeats=1).process("first run", "command", *command)
    yield bench.process("later runs", "command", *command)
