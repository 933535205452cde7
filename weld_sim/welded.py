"""A scene after welding, in which tack welds and some of the plates' steel have melted."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.spatial import cKDTree

from weld_core.geometry import Array, unit
from weld_sim.beads import Bead
from weld_sim.scene import Hits, Scene, Surface

_POOL_M = 0.0045
_NUDGE_M = 2e-6


@dataclass(frozen=True)
class _Melted(Scene):
    """Rays pass through whatever lies over the ``skins``, which face toward ``normal``."""

    skins: Scene
    normal: Array

    def cast(self, origins: Array, directions: Array) -> Hits:
        hits = super().cast(origins, directions)
        directions = np.broadcast_to(directions, hits.points.shape)
        rays = np.arange(len(directions))
        for _ in range(3):  # a plate's top, a groove's flank, and the other one
            rays = rays[np.isin(hits.surface[rays], (Surface.FIRST_PLATE, Surface.SECOND_PLATE))]
            if len(rays):
                just_under = hits.points[rays] - 5 * _NUDGE_M * self.normal
                rays = rays[~self.skins.sees(just_under, -self.normal)]
            if not len(rays):
                break
            so_far, onward = hits.distance[rays], directions[rays]
            further = super().cast(hits.points[rays] + _NUDGE_M * unit(onward), onward)
            for each in fields(Hits):
                getattr(hits, each.name)[rays] = getattr(further, each.name)
            hits.distance[rays] += so_far + _NUDGE_M / np.linalg.norm(onward, axis=1)
        return hits


def welded(scene: Scene, beads: Sequence[Bead]) -> Scene:
    """The scene with these beads in it."""
    if not beads:
        return scene
    pool = cKDTree(np.concatenate([bead.path for bead in beads]))
    kept = [
        (kind, mesh)
        for kind, mesh in scene.solids
        if kind != Surface.WELD or pool.query(mesh[:, 0])[0].max() > _POOL_M
    ]
    skins = tuple((Surface.WELD, bead.skin) for bead in beads)
    if any(bead.hollow for bead in beads):
        return _Melted((*kept, *skins), Scene(skins), beads[0].normal)
    return Scene((*kept, *skins))
