"""How hard the simulated cell is. Every figure that the project publishes rests on these ranges.

Each pair is the interval from which a seeded value is drawn uniformly.
"""

from dataclasses import dataclass

Interval = tuple[float, float]


@dataclass(frozen=True)
class Ranges:
    """Sizes and faults of a part and its surroundings."""

    length_mm: Interval = (150, 300)
    long_mm: Interval = (850, 1000)
    leg_mm: Interval = (80, 150)
    radius_mm: Interval = (40, 75)
    width_mm: Interval = (55, 100)
    thickness_mm: Interval = (3, 6)
    web_mm: Interval = (50, 80)
    tube_height_mm: Interval = (60, 110)
    tube_corner_mm: Interval = (9, 15)
    butt_gap_mm: Interval = (0.4, 2.0)
    root_gap_mm: Interval = (0.0, 1.2)
    mismatch_mm: Interval = (0.0, 0.6)
    edge_break_mm: Interval = (0.03, 0.2)
    groove_depth_mm: Interval = (3.5, 5.5)
    groove_angle_deg: Interval = (50, 70)
    bow_mm: Interval = (1.0, 2.0)
    lift_mm: Interval = (0.0, 1.5)
    tack_mm: Interval = (5, 10)
    shift_mm: Interval = (-50, 50)
    facing_deg: Interval = (-40, 40)
    """Yaw of a fillet or lap, whose open side is laid toward the camera. Others lie anyhow."""
    ground_band_mm: Interval = (6, 25)
    glare_chance: float = 0.7
    clutter: Interval = (0, 3)


CELL = Ranges()

TRAINING = Ranges(
    length_mm=(100, 450),
    leg_mm=(60, 200),
    radius_mm=(25, 110),
    width_mm=(40, 160),
    thickness_mm=(2, 9),
    web_mm=(30, 110),
    tube_height_mm=(30, 160),
    tube_corner_mm=(5, 20),
    butt_gap_mm=(0.25, 3.0),
    root_gap_mm=(0.0, 2.0),
    mismatch_mm=(0.0, 1.0),
    groove_depth_mm=(2.5, 12),
    groove_angle_deg=(40, 90),
    bow_mm=(0.0, 3.0),
    facing_deg=(-180, 180),
    ground_band_mm=(4, 35),
    clutter=(0, 9),
)
"""Wider than the cell on every side, so that the network does not learn the cell's limits."""
