"""Entropy, segmentation and mask vectors, against scikit-image and known shapes."""

import numpy as np
import pytest
from skimage import draw, filters, morphology

from weld_core.errors import BadInput
from weld_inspection.paper.entropy import local_entropy
from weld_inspection.paper.mask_vectors import VECTORS, polar_boundary, subfield_sums
from weld_inspection.paper.segmentation import segment_bead


@pytest.mark.parametrize("seed", range(12))
def test_entropy_is_scikit_images_on_any_size_and_radius(seed):
    rng = np.random.default_rng(seed)
    shape, radius = (1, 1) if seed == 0 else rng.integers(1, 60, 2), int(rng.integers(1, 12))
    grey = rng.integers(rng.choice([1, 3, 256]), size=shape, dtype=np.uint8).T
    expected = filters.rank.entropy(grey, morphology.disk(radius))
    assert np.abs(local_entropy(grey, radius) - expected).max() < 1e-5


def test_entropy_refuses_what_it_would_have_to_round():
    with pytest.raises(BadInput, match="8-bit grey"):
        local_entropy(np.zeros((9, 9)))


def test_the_bead_is_the_largest_rough_patch_with_its_holes_filled():
    rng, rough = np.random.default_rng(0), np.zeros((300, 263), bool)
    rough[30:270, 90:190] = rough[20:50, 15:45] = True
    rough[130:170, 120:160] = False  # glare
    grey = np.where(rough, rng.integers(256, size=rough.shape), 120).astype(np.uint8)
    mask = segment_bead(grey)
    assert mask[35:265, 95:185].all()
    assert not mask[:, :80].any()
    assert mask.sum() < 1.2 * 240 * 100


def test_a_photo_of_one_shade_has_no_bead_and_vectors_of_zeros():
    mask = segment_bead(np.full((300, 263), 7, np.uint8))
    vectors = [vector(mask) for vector in VECTORS.values()]
    assert [len(each) for each in vectors] == [36, 563, 360]
    assert not np.concatenate(vectors).any()


def test_subfields_are_summed_column_by_column():
    mask = np.zeros((300, 263), bool)
    mask[50:60, :50] = mask[:3, 260:] = True
    assert {i: n for i, n in enumerate(subfield_sums(mask)) if n} == {1: 500, 30: 9}


def test_the_polar_boundary_of_an_ellipse_is_its_radius():
    mask, angles = np.zeros((300, 263), bool), np.radians(np.arange(360))
    mask[draw.ellipse(140, 100, 90, 30)] = True
    radii = 1 / np.hypot(np.cos(angles) / 90, np.sin(angles) / 30)
    assert polar_boundary(mask) == pytest.approx(radii, abs=2.5)
