"""A finished job against the ground truth."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import cKDTree

from weld_core.curves import arclength, nearest, resample
from weld_core.geometry import Array
from weld_core.robot import Robot
from weld_sim.world import World

WELDED_WITHIN_M = 0.001
ON_A_JOINT_M = 0.002  # less than half of the narrowest bead
_STEP = 0.00025


@dataclass(frozen=True)
class Score:
    """Distances in metres.

    Attributes:
        camera_offsets: From the laser's aim point to the true seam, across it.
        tips: Where the wire tip was while the arc burned.
        weld_errors: From each of those to the true seam. Welding past its end counts too.
        coverage: The share of the true seam that the tip passed within a millimetre of.
        stray: How far the burning wire travelled where there is no joint.
    """

    camera_offsets: Array
    tips: Array
    weld_errors: Array
    coverage: float
    stray: float

    @property
    def figures(self) -> dict[str, Any]:
        """As ``weld demo`` prints them; None where nothing was done."""

        def millimetres(distances: Array, name: str, power: int) -> dict[str, float | None]:
            if not len(distances):
                return {name: None, "max": None}
            typical = np.mean(distances**power) ** (1 / power)
            return {name: round(1000 * typical, 4), "max": round(1000 * distances.max(), 4)}

        return {
            "camera_offset_mm": millimetres(self.camera_offsets, "mean", 1),
            "weld_error_mm": millimetres(self.weld_errors, "rms", 2),
            "coverage": round(self.coverage, 4),
            "stray_mm": round(1000 * self.stray, 1),
        }


def _distances(curve: Array, points: Array, *, extend: bool = False) -> Array:
    return np.linalg.norm(
        points - nearest(resample(curve, _STEP), points, extend=extend)[1], axis=1
    )


def score(world: World, nominal: Robot, scans: list[tuple[Array, float, float]]) -> Score:
    """Score a job whose scan passes are given as (the camera's path, start, stop)."""
    aims = [np.empty((0, 3))]
    for path, start, stop in scans:
        log = world.controller.joint_log(start, stop)
        # A pass overruns the camera's path at ends and corners; there it follows nothing.
        following = _distances(path, nominal.base_from("laser", log.positions)[:, :3, 3]) < 0.0005
        aims.append(world.controller.true_pose("laser", log.stamps[following])[:, :3, 3])
    paths = [world.tip_path(*arc) for arc in world.arcs()]
    tips = np.concatenate([np.empty((0, 3)), *paths])
    steps = np.concatenate([[], *(np.diff(arclength(path), prepend=0) for path in paths)])
    if world.part is None:
        return Score(np.empty(0), tips, np.empty(0), 0.0, float(steps.sum()))
    seams, aimed = world.part.seams, np.concatenate(aims)
    reached, _ = cKDTree(tips).query(np.vstack([resample(seam.points, _STEP) for seam in seams]))
    errors = np.min([_distances(seam.points, tips) for seam in seams], axis=0)
    return Score(
        np.min([_distances(seam.points, aimed, extend=not seam.closed) for seam in seams], axis=0),
        tips,
        errors,
        float(np.mean(reached <= WELDED_WITHIN_M)),
        float(steps[errors > ON_A_JOINT_M].sum()),
    )
