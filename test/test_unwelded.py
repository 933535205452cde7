"""Which of the lengths that the laser did not confirm make a job partial."""

import numpy as np
import pytest

from weld_cell.record import SeamRecord
from weld_cell.unwelded import shortfalls, unfollowed
from weld_core.seam import Seam


def line(length):
    return Seam(np.linspace((0, 0, 0), (length, 0, 0), 100), np.tile((0, 0, 1), (100, 1)), "butt")


@pytest.mark.parametrize(("seen", "wanted"), [(0.2, False), (0.236, True), (None, True)])
def test_a_second_scans_run_on_is_excused_only_where_the_views_showed_no_seam(seen, wanted):
    entry = SeamRecord(kind="butt", confidence=1, pixels=[], rescans_s=[(0, 1)])
    if seen:  # a further piece has no seam from the views
        entry.set_found(line(seen))
    entry.set_camera_seam(line(0.236))
    (left,) = shortfalls(entry, line(0.2), 0.015)
    assert (left.length_mm, left.wanted) == (36, wanted)


@pytest.mark.parametrize(
    ("past", "trimmed", "count"), [(0.018, False, 1), (0.01, False, 0), (0.018, True, 0)]
)
def test_a_joint_that_is_still_open_where_the_scan_stops_is_listed(past, trimmed, count):
    entry = SeamRecord(kind="butt", confidence=1, pixels=[], trimmed=(False, trimmed))
    lefts = unfollowed(entry, line(0.2), line(0.2 + past), 0.015)
    assert [(left.ends_m, left.wanted) for left in lefts] == [([[0.218, 0, 0]], True)] * count
