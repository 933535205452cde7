"""Single laser profiles with every fault at once, to score the joint library on."""

import numpy as np

from weld_core.geometry import Array
from weld_core.profile import Profile
from weld_sim.gocator import POINTS
from weld_sim.sections import SECTIONS

_HALF_WIDTH_MM, _HALF_DEPTH_MM = 10.5, 6.0
_SPARED_MM = 0.3


def _first_hits(outline: Array, slopes: Array, source: float) -> tuple[Array, Array]:
    """How far below ``source`` each ray of a fan meets an outline, and the cosine of incidence."""
    drop, cosine = np.full(len(slopes), np.inf), np.zeros(len(slopes))
    rays, corners = slopes - 1j, outline - 1j * source
    reached = np.searchsorted(slopes, corners.real / -corners.imag)
    for k in np.flatnonzero(np.diff(reached)):
        some, side = slice(*sorted(reached[k : k + 2])), corners[k + 1] - corners[k]
        across = (rays[some] / side).imag
        hit = (corners[k] / side).imag / across
        facing = np.abs(across * side / rays[some])
        cosine[some] = np.where(hit < drop[some], facing, cosine[some])
        drop[some] = np.minimum(hit, drop[some])
    return drop, cosine


def hostile_profile(name: str, seed: int, *, hide_edges: bool = False) -> tuple[Profile, complex]:
    """A full-width profile of one of `SECTIONS`, and its true centre in metres, or NaN.

    Args:
        name: The section.
        seed: Picks its size and pose, and the faults.
        hide_edges: Let long faults cover the edges that alone tell where the centre is.
    """
    rng = np.random.default_rng([seed, [*SECTIONS].index(name)])
    section, mirrored = SECTIONS[name](rng), rng.choice([-1, 1])
    turn = np.exp(1j * np.radians(rng.uniform(-15, 15)))
    shift = complex(rng.uniform(-8, 8), rng.uniform(-2, 0) if name != "corner" else 3)
    shift -= 1j * np.nan_to_num(section.center.imag) / 2
    source = float(rng.choice([90.0, 1e4]))  # a fan of rays, or parallel ones
    slopes = np.linspace(-1, 1, POINTS) * _HALF_WIDTH_MM / source
    drop, cosine = _first_hits(section.outline * turn + shift, slopes, source)
    seen = np.isfinite(drop) & (cosine > rng.uniform(0.1, 0.25))
    drop[~seen] = source
    x, z = slopes * drop, source - drop
    edges = np.array(section.edges, complex) * turn + shift
    spared = edges.real / (source - edges.imag) * source if not hide_edges else np.empty(0)

    def stretches(mean_count: float, shortest: float, longest: float) -> list[Array]:
        """Each sample's place within a fault, which runs from -1 to 1."""
        low, high = (-_HALF_WIDTH_MM, shortest / 2), (_HALF_WIDTH_MM, longest / 2)
        return [
            (slopes * source - middle) / half
            for middle, half in rng.uniform(low, high, (rng.poisson(mean_count), 2))
            if longest < _SPARED_MM or (np.abs(spared - middle) > half + _SPARED_MM).all()
        ]

    for place in stretches(1.5, 0.2, 1.2):  # spatter
        z += rng.uniform(0.1, 0.8) * np.sqrt(np.clip(1 - place**2, 0, None))
    for place in stretches(1.5, 0.2, 2.0):  # second reflections
        ghost = rng.choice([-1, 1]) * rng.uniform(0.3, 3) + rng.normal(0, 0.4) * place
        z += (np.abs(place) < 1) * (ghost + rng.normal(0, rng.uniform(0, 0.1), POINTS))
    for place in stretches(4, 0.02, 0.15) + stretches(1.5, 0.2, 1.5):
        seen &= np.abs(place) > 1
    speckle = np.repeat(rng.normal(size=POINTS // 4), 4) + rng.normal(size=POINTS)
    z += rng.uniform(0.004, 0.02) * speckle / np.sqrt(2)
    z += rng.normal(0, 1.5, POINTS) * (rng.random(POINTS) < rng.uniform(0, 0.03))
    seen &= (np.abs(z) < _HALF_DEPTH_MM) & (rng.random(POINTS) > rng.uniform(0, 0.05))
    center = (section.center * turn + shift) / 1000
    x, z = np.array([mirrored * x, np.where(seen, z, np.nan)])[:, ::mirrored] / 1000
    profile = Profile(np.nan, x, z)
    return profile, complex(mirrored * center.real, center.imag)
