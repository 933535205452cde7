"""How long a weld takes to plan and check."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from weld_core.geometry import Array
from weld_core.seam import Seam
from weld_planning.motion import Motion

_REPEATS = 5


def _seams() -> dict[str, Array]:
    """Level seams as x + iy, with a point for every millimetre or so, as a scan gives them."""
    share = np.linspace(0, 1, 1000)
    turn = np.exp(2j * np.pi * share[::3])
    return {
        "short line": 0.7 + 0.1j * share[::10],
        "line": 0.7 - 0.5j + (0.05 + 1j) * share,
        "wave": 0.7 - 0.48j + 0.96j * share + 0.03 * np.sin(14 * share),
        "circle": 0.7 + 0.05 * turn,
    }


def time_planning(motion: Motion) -> Iterator[dict[str, Any]]:
    """For each seam: the search for holds, the timing of approach, weld and retreat, all checks."""
    speed = motion.cell.settings.procedure.speed
    for name, flat in _seams().items():
        points = np.column_stack([flat.real, flat.imag, np.full(len(flat), 0.01)])
        seam, times = Seam(points, np.tile((0.0, 0.0, 1.0), (len(flat), 1)), "butt"), []
        for _ in range(_REPEATS):
            started = time.perf_counter()
            (weld,) = motion.weld(seam, speed)
            times.append(time.perf_counter() - started)
        yield {
            "seam": name,
            "length_mm": round(1000 * seam.length),
            "points": len(weld.work.times),
            "first_s": round(times[0], 3),
            "median_s": round(float(np.median(times)), 3),
        }
