"""Stretches from several views make whole seams."""

import numpy as np
import pytest

from weld_core.seam import Centerline, Seam
from weld_planning.stitching import Stretch, stitch

LINE = Centerline(np.zeros((2, 2)), (), "butt", 1.0)


def seen(rng, points, cut, normal=(0, 0, 1)):
    """From either end, and with the error of one pose of the arm."""
    seam = Seam(points + rng.uniform(-0.001, 0.001, 3), np.tile(normal, (len(points), 1)))
    stretch = Stretch(seam, cut, LINE)
    return stretch.reversed() if rng.random() < 0.5 else stretch


def line(first, last):
    return np.outer(np.arange(first, last, 0.001), (0, 1, 0))


@pytest.mark.parametrize("seed", range(12))
def test_stretches_in_any_order_make_one_seam_with_true_ends(seed):
    rng = np.random.default_rng(seed)
    spans = {(0, 0.4): (False, True), (0.3, 0.7): (True, True), (0.62, 1): (True, False)}
    stretches = [seen(rng, line(*span), cut) for span, cut in spans.items()]
    stretches.append(seen(rng, line(0.1, 0.2), (False, False)))
    (whole,) = stitch([stretches[k] for k in rng.permutation(4)], 0.05)
    assert whole.seam.length == pytest.approx(1, abs=0.006)
    assert whole.cut == (False, False)
    assert np.linalg.norm(np.diff(whole.seam.points, axis=0), axis=1).max() < 0.003


@pytest.mark.parametrize("seed", range(12))
def test_arcs_close_a_loop(seed):
    rng = np.random.default_rng(seed)
    angles = [np.arange(0, 2.8, 0.02) + k * 2 * np.pi / 3 for k in rng.permutation(3)]
    arcs = [0.06 * np.column_stack([np.cos(a), np.sin(a), 0 * a]) for a in angles]
    (loop,) = stitch([seen(rng, arc, (True, True)) for arc in arcs], 0.05)
    assert loop.seam.closed
    assert loop.seam.length == pytest.approx(2 * np.pi * 0.06, abs=0.01)


def test_an_end_that_no_view_shows_stays_cut():
    rng = np.random.default_rng(0)
    stretches = [seen(rng, line(0, 0.4), (False, True)), seen(rng, line(0.2, 0.5), (True, True))]
    assert sorted(stitch(stretches, 0.05)[0].cut) == [False, True]


def test_the_two_fillets_of_a_thin_web_stay_two():
    rng, slope = np.random.default_rng(0), 0.5**0.5
    sides = [seen(rng, line(0, 0.2), (False, False), (x * slope, 0, slope)) for x in (-1, 1)]
    assert len(stitch(sides, 0.05)) == 2
