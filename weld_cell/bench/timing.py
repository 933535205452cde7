"""How a call or a command is timed, and what comes of it."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from weld_cell.bench import stopwatch
from weld_core.errors import Refusal

WELD = sys.executable, "-m", "weld_cell"
_ENOUGH_S = 5.0


@dataclass(frozen=True)
class Timing:
    """One way to do one piece of work.

    Attributes:
        input: What is worked on.
        method: ``Python``, ``command``, a node, or the name of a peer or baseline.
        cpu_ms: Of all threads and child processes.
        wall_ms: For a node, the median time from a message to its answer.
        peak_mib: The most memory that a command or node held.
        times_ours: How many times as long a peer or baseline takes as our Python call.
        remark: Whatever else was measured.
    """

    input: str
    method: str
    cpu_ms: float | None
    wall_ms: float | None
    peak_mib: int | None = None
    times_ours: float | None = None
    remark: str | None = None


@dataclass(frozen=True)
class Peer:
    """Another library's way. ``compare`` says how well our result and its agree."""

    name: str
    work: Callable[[], Any]
    compare: Callable[[Any, Any], str] | None = None


def _call(work: Callable[[], Any]) -> tuple[float, float, Any]:
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    return 1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall), result


@dataclass(frozen=True)
class Bench:
    """What all features' benchmarks share.

    Attributes:
        folder: An empty one for their files.
        scales: 1 for the usual size of an input, and 10 for ten times that.
        seed: Picks the simulated inputs.
        repeats: The best of so many runs counts. They end early once they have taken five seconds.
    """

    folder: Path
    scales: Sequence[int]
    seed: int
    repeats: int

    def _rounds(self) -> Iterator[None]:
        enough = time.perf_counter() + _ENOUGH_S
        for _ in range(self.repeats):
            yield
            if time.perf_counter() > enough:
                return

    def calls(self, about: str, ours: Callable[[], Any], *peers: Peer) -> list[Timing]:
        """Time our call and its peers. They take turns, so that any other load falls on all."""
        works = ours, *(peer.work for peer in peers)
        rounds = [[*map(_call, works)] for _ in self._rounds()]
        (cpu, wall, result), *others = (
            min(runs, key=lambda run: run[0]) for runs in zip(*rounds, strict=True)
        )
        timings = [Timing(about, "Python", cpu, wall)]
        for peer, (its_cpu, its_wall, its_result) in zip(peers, others, strict=True):
            remark = peer.compare(result, its_result) if peer.compare else None
            timings.append(Timing(about, peer.name, its_cpu, its_wall, None, its_cpu / cpu, remark))
        return timings

    def process(self, about: str, method: str, *command: object) -> Timing:
        """Time a process from its start to its end. A job that is refused has still been timed."""
        watched = [sys.executable, "-I", "-S", stopwatch.__file__, *map(str, command)]
        runs = []
        for _ in self._rounds():
            done = subprocess.run(watched, cwd=self.folder, capture_output=True, text=True)
            status, cpu, wall, peak_kib = map(float, done.stdout.split())
            refusal = done.stderr.partition("weld: refused: ")[2].strip()
            if status and not refusal:
                raise Refusal(f"{method} failed on {about}: {done.stderr.strip()}")
            runs.append((1000 * cpu, 1000 * wall, round(peak_kib / 1024)))
        return Timing(about, method, *min(runs), remark=f"refused: {refusal}" if refusal else None)

    def command(self, about: str, *arguments: object) -> Timing:
        """Time ``weld`` with these arguments, start-up and files included."""
        return self.process(about, "command", *WELD, *arguments, "--json")


def real_time(ours: Timing, method: str, seconds: float) -> Timing:
    """The baseline where no library does the work: how long the cell itself takes over it."""
    ratio = 1000 * seconds / ours.cpu_ms if ours.cpu_ms else None
    return replace(ours, method=method, cpu_ms=None, wall_ms=1000 * seconds, times_ours=ratio)
