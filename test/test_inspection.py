"""Beads, from profiles before and after the weld."""

import numpy as np
import pytest

from weld_core.profile import Profile
from weld_inspection.bead_scan import inspect_bead


@pytest.mark.parametrize("tilt", [0, 0.1])
def test_a_beads_height_leaves_out_the_gap_that_it_fills(tilt):
    x = np.linspace(-0.01, 0.01, 2000)
    gap, bead = -0.006 * (np.abs(x) < 0.001), np.clip(0.002 - 200 * x**2, 0, None)
    result = inspect_bead([(Profile(0, x, tilt * x + gap), Profile(1, x, tilt * x + bead))])
    assert result.height_mm == pytest.approx(2, abs=0.1)
