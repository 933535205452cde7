"""Masks of known shape: lengths, end points and order must survive thinning."""

import cv2
import numpy as np
import pytest
from scipy.spatial import cKDTree

from weld_core.curves import arclength, nearest, resample
from weld_core.mask import SeamMask
from weld_planning.tracing import believable, trace

GRID = np.stack(np.meshgrid(np.arange(400), np.arange(300)), axis=-1)


def stroke(points, width):
    """A mask of everything within half a width of a polyline."""
    dense = resample(np.array(points, float), 0.1)
    distance, _ = cKDTree(dense).query(GRID, distance_upper_bound=width)
    return distance <= width / 2


def bar(start, end, width):
    """A straight mask with square ends."""
    length = np.linalg.norm(end - start)
    c, s = (end - start) / length
    along, across = np.moveaxis((GRID - start) @ [[c, -s], [s, c]], -1, 0)
    return (along >= 0) & (along <= length) & (np.abs(across) <= width / 2)


def circle(radius):
    angle = np.linspace(0, 2 * np.pi, 361)
    return (200, 150) + radius * np.column_stack([np.cos(angle), np.sin(angle)])


def traced(mask):
    return trace(SeamMask(mask.astype(np.float32)))


def assert_follows(line, truth, *, across=1.0, ends=2.5):
    truth = resample(np.array(truth, float), 1.0)
    along, feet = nearest(truth, line.pixels, extend=True)
    assert np.linalg.norm(line.pixels - feet, axis=1).max() < across
    assert arclength(line.pixels)[-1] == pytest.approx(arclength(truth)[-1], abs=2 * ends)
    if not line.closed:
        assert (np.diff(along) > 0).all() or (np.diff(along) < 0).all()
        assert sorted(along[[0, -1]]) == pytest.approx([0, arclength(truth)[-1]], abs=ends)


@pytest.mark.parametrize("width", [1.5, 2, 3, 4, 7, 12, 21])
@pytest.mark.parametrize("square", [True, False])
def test_lines_keep_length_and_ends_at_every_angle(width, square):
    for angle in np.radians([*range(0, 180, 15), 1, 44, 46, 89]):
        half = 110 * np.array([np.cos(angle), np.sin(angle)])
        ends = np.array([(200.3, 150.1) - half, (200.3, 150.1) + half])
        (line,) = traced(bar(*ends, width) if square else stroke(ends, width))
        assert not line.closed
        assert_follows(line, ends, ends=max(2.5, width / 5))


@pytest.mark.parametrize("thickness", [1, 2])
@pytest.mark.parametrize("flip", [1, -1])
def test_thin_diagonals_survive(thickness, flip):
    mask = sum(np.eye(200, k=k) for k in range(thickness))
    (line,) = traced(np.pad(mask, 20)[:, ::flip])
    assert arclength(line.pixels)[-1] == pytest.approx(199 * 2**0.5, abs=3)


def test_centerline_is_sub_pixel():
    truth = [(40, 100.3), (360, 131.8)]
    assert_follows(traced(stroke(truth, 7))[0], truth, across=0.3)


@pytest.mark.parametrize("seed", range(8))
def test_spurs_and_pinholes_do_not_split_the_seam(seed):
    rng = np.random.default_rng(seed)
    u = np.linspace(30, 370, 100)
    truth = np.column_stack([u, 150 + 40 * np.sin(u / 70 + seed)])
    mask = stroke(truth, 7)
    for root in truth[[20, 50, 80] + rng.integers(-8, 8, 3)]:
        mask |= stroke([root, root + (rng.uniform(-6, 6), rng.choice([-1, 1]) * 20)], 5)
    mask[tuple(truth[35, ::-1].round().astype(int))] = False
    (line,) = traced(mask)
    assert_follows(line, truth, across=2)


@pytest.mark.parametrize("degrees", [35, 60, 90])
def test_a_crossing_gives_two_straight_seams(degrees):
    half = 120 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    long, short = [(30, 150), (370, 150)], [(200, 150) - half, (200, 150) + half]
    first, second = traced(stroke(long, 7) | stroke(short, 7))
    assert_follows(first, long, across=1.5)
    assert_follows(second, short, across=1.5)


def test_a_branch_leaves_the_main_axis_whole():
    main, branch = [(30, 100), (370, 100)], [(180, 100), (180, 250)]
    first, second = traced(stroke(main, 7) | stroke(branch, 7))
    assert_follows(first, main)
    assert_follows(second, branch, ends=4)


@pytest.mark.parametrize("radius", [25, 60, 120])
@pytest.mark.parametrize("spur", [False, True])
def test_a_ring_is_one_loop(radius, spur):
    mask = stroke(circle(radius), 7)
    if spur:
        mask |= stroke([(200 + radius, 150), (216 + radius, 150)], 5)
    (line,) = traced(mask)
    assert line.closed
    assert line.corners == ()
    assert_follows(line, circle(radius))


@pytest.mark.parametrize("width", [3, 7, 13])
def test_corners_stay_sharp(width):
    square = [(100, 60), (290, 80), (275, 240), (85, 220), (100, 60)]
    (ell,) = traced(stroke(square[:3], width))
    assert ell.pixels[list(ell.corners)] == pytest.approx(np.array(square[1:2]), abs=1.2)
    assert_follows(ell, square[:3], across=1.2)
    (loop,) = traced(stroke(square, width))
    assert loop.closed
    assert_follows(loop, square, across=1.2)


@pytest.mark.parametrize(
    ("truth", "glare"),
    [
        ([(30, 60), (370, 230)], (200, 145)),
        (circle(90), (290, 150)),
        ([(60, 60), (300, 60), (300, 250)], (298, 62)),
    ],
)
def test_glare_gaps_are_bridged_and_lower_the_confidence(truth, glare):
    mask = cv2.circle(stroke(truth, 7).astype(np.uint8), glare, 14, 0, cv2.FILLED)
    (line,) = traced(mask)
    assert_follows(line, truth, across=1.5)
    assert 0.8 < line.confidence < 0.99


def test_a_wide_gap_in_a_ring_is_bridged_by_an_arc():
    mask = cv2.circle(stroke(circle(45), 7).astype(np.uint8), (245, 150), 20, 0, cv2.FILLED)
    (line,) = traced(mask)
    assert line.closed
    assert_follows(line, circle(45), across=1.5)


def test_parallel_and_distant_seams_stay_apart():
    pieces = [[(20, 100), (150, 100)], [(170, 130), (380, 130)], [(20, 250), (120, 250)]]
    pieces.append([(250, 250), (380, 250)])
    assert len(traced(np.any([stroke(piece, 7) for piece in pieces], axis=0))) == 4


@pytest.mark.parametrize(
    "mask", [np.zeros((50, 60)), np.ones((50, 60)), np.ones((1, 1)), stroke(circle(2), 30)]
)
def test_blanks_and_blobs_are_no_seam(mask):
    assert traced(mask) == []


@pytest.mark.parametrize("seed", range(4))
def test_a_large_photos_wide_mask_keeps_its_corner_and_its_loop(seed):
    rng, mask = np.random.default_rng(seed), np.zeros((1500, 2000), np.uint8)
    bend = np.array([(200, 200), (900, 300), (750, 1300)]) + rng.integers(-60, 60, (3, 2))
    cv2.polylines(mask, [bend], False, 1, width := int(rng.integers(15, 45)))
    cv2.circle(mask, (1500, 750), 350, 1, width)
    loop, line = traced(mask)
    assert (loop.closed, len(line.corners)) == (True, 1)
    assert np.linalg.norm(loop.pixels - (1500, 750), axis=1) == pytest.approx(350, abs=1.5)
    assert_follows(line, bend, across=1.5, ends=width / 5)


def test_short_and_faint_lines_of_a_network_are_not_believed():
    seam, speck, faint = (
        stroke([(50, v), (50 + n, v)], 3) for v, n in ((50, 200), (150, 24), (250, 200))
    )
    mask = SeamMask((seam + speck + 0.6 * faint).astype(np.float32))
    assert len(trace(mask)) == 3
    assert [round(line.pixels[0, 1]) for line in believable(mask)] == [50]
