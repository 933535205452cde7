"""The laser's own time, mapped to the cell's."""

import numpy as np

from weld_core.geometry import Array


def to_cell_time(sensor_times: Array, arrivals: Array) -> Array:
    """Cell time for each profile of one pass, late by the link's least latency.

    Arrival times jitter, but only ever late, so the profile that came fastest gives the offset
    between the clocks. Their drift over one pass is a fraction of a millisecond.
    """
    return sensor_times + np.min(arrivals - sensor_times, initial=np.inf)
