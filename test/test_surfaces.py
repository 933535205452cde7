"""Tubes, walls and beads, found in noisy points on known surfaces."""

import numpy as np
import pytest
from scipy.spatial import cKDTree

from weld_core.curves import resample
from weld_core.geometry import unit
from weld_core.seam import Seam
from weld_planning.faces import at_inside_corners, has_bead, to_walls
from weld_planning.surfaces import Surfaces
from weld_planning.tubes import find_tubes
from weld_sim.fabrications import any_part
from weld_sim.scene import Scene, bead
from weld_tracking.extension import extended

SPOT = np.array([0.75, 0, 0])
EYES = SPOT + [(0.25, 0, 0.42), (0, 0.25, 0.42), (-0.25, 0, 0.42), (0, -0.25, 0.42)]


def seen(part, rng, *more, belief=1.0):
    """From four sides, with a network that marks the true seams."""
    scene, fields = Scene((*((2, plate) for plate in part.plates), *more)), []
    for view, eye in enumerate(EYES):
        rays = unit(SPOT + rng.uniform(-0.22, 0.22, (30000, 3)) * (1, 1, 0) - eye)
        hits = scene.cast(eye, rays)
        on = hits.surface >= 0
        points = hits.points[on] + rays[on] * rng.normal(0, 0.0005, (on.sum(), 1))
        marked = np.isfinite(cKDTree(part.seam).query(points, distance_upper_bound=0.004)[0])
        ones = np.ones(len(points))
        fields.append((points, view * ones, -rays[on], 0.0012 * ones, belief * marked))
    return Surfaces(*map(np.concatenate, zip(*fields, strict=True)))


def misses(points, true):
    return cKDTree(resample(true, 0.0001)).query(points)[0]


@pytest.mark.parametrize("name", ["round_tube", "square_tube"])
@pytest.mark.parametrize("seed", range(2))
def test_a_tube_is_found_all_round_but_only_where_the_network_sees_a_seam(name, seed):
    part = any_part(name, rng := np.random.default_rng(seed), SPOT)
    (tube,) = find_tubes(seen(part, rng))
    assert tube.seam.closed
    assert misses(tube.seam.points, part.seam).max() < 0.0015
    assert find_tubes(seen(part, rng, belief=0.3)) == []


@pytest.mark.parametrize("seed", [1, 5])
def test_a_web_with_smeared_points_behind_it_is_no_tube(seed):
    part = any_part("stiffener", rng := np.random.default_rng(seed), SPOT)
    true, fillet = seen(part, rng), part.seams[0]
    aside = unit(fillet.normals.mean(axis=0) * (1, 1, 0))
    middle = np.linalg.norm((true.points - fillet.points.mean(axis=0))[:, :2], axis=1) < 0.03
    smear = true.take(middle & (true.points[:, 2] > 0.035) & true.facing(-aside))
    smear.points[:] += 0.02 * aside
    fields = zip(vars(true).values(), vars(smear).values(), strict=True)
    assert find_tubes(Surfaces(*map(np.concatenate, fields))) == []


@pytest.mark.parametrize("seed", range(3))
def test_a_fillet_is_carried_on_to_its_wall_along_the_bow_of_its_faces(seed):
    part = any_part("bracket", rng := np.random.default_rng(seed), SPOT)
    true, surfaces = part.seams[0].resampled(0.0005), seen(part, rng)
    assert find_tubes(surfaces) == []
    chord = true.between(0, true.length - 0.008).take(np.array([0, -1])).resampled(0.001)
    guide, (wall,) = to_walls(Seam(chord.points + 0.001, chord.normals, "fillet"), surfaces)
    assert np.linalg.norm(wall - true.points[-1]) == pytest.approx(0.005, abs=0.001)

    guide, measured = guide.between(0, guide.length - 0.01), true.between(0, true.length - 0.11)
    assert extended(measured, guide, (0, 0.09)).length == pytest.approx(measured.length)
    path = extended(measured, guide, (0, 0.13))
    assert path.length == pytest.approx(true.length - 0.005, abs=0.002)
    assert misses(path.points, true.points).max() < 0.0008


def test_an_open_end_has_no_wall_and_an_open_root_no_bead():
    part = any_part("stiffener", rng := np.random.default_rng(0), SPOT)
    true, surfaces = part.seams[0].resampled(0.001), seen(part, rng)
    assert to_walls(true, surfaces) == (true, [])
    assert not has_bead(true, surfaces)
    assert has_bead(true, seen(part, rng, bead(true.points, 0.005)))


@pytest.mark.parametrize(("turn", "lengths"), [(1, [0.2, 0.07]), (-1, [0.27])])
def test_a_fillet_is_cut_where_it_runs_into_a_wall_but_not_round_an_outside_corner(turn, lengths):
    corners = np.array([(0, 0, 0), (0.2, 0, 0), (0.2, 0.07 * turn, 0)])
    legs = [
        Seam(corners[k : k + 2], np.tile(unit(np.array(up, float)), (2, 1)), "fillet").resampled(
            0.001
        )
        for k, up in enumerate([(0, 1, 1), (-turn, 0, 1)])
    ]
    found = at_inside_corners(Seam.through(legs))
    assert [leg.length for leg in found] == pytest.approx(lengths, abs=0.002)
