"""The laser's own time, mapped to the cell's."""

import math
from collections import deque

_MAX_DRIFT = 200e-6  # two crystals, each good to 100 ppm
_WINDOW_S = 1.0
_STEADY_WINDOWS = 3
_STEADY_S = 0.002


class SensorClock:
    """Maps a running sensor's time to the cell's, late by the link's least latency.

    The offset is the lower envelope of the lag, which is arrival minus sensor time. It falls at
    once, but rises only as fast as clocks drift, so late arrivals do not lift it. A backlog's lag
    grows or drains; one that holds steady for three seconds is taken for a jump of a clock.
    """

    def __init__(self) -> None:
        self._floors: deque[float] = deque(maxlen=_STEADY_WINDOWS)  # each window's least lag
        self._latest = self._window_end = self._offset = self._offset_time = math.inf

    def to_cell_time(self, sensor_time: float, arrival: float) -> float:
        """Cell time for the next sample, never later than its ``arrival`` on the cell's clock."""
        lag, floors = arrival - sensor_time, self._floors
        if sensor_time < self._latest:  # the first sample since the sensor started
            floors.clear()
            self._offset, self._offset_time, self._window_end = lag, sensor_time, sensor_time
        if sensor_time >= self._window_end:
            steady = len(floors) == _STEADY_WINDOWS and max(floors) - min(floors) < _STEADY_S
            if steady and min(floors) > self._offset:
                self._offset, self._offset_time = min(floors), sensor_time
            floors.append(lag)
            self._window_end = sensor_time + _WINDOW_S
        floors[-1], self._latest = min(floors[-1], lag), sensor_time
        # Drift is not summed sample by sample, since so little would round away beside a Unix time.
        envelope = self._offset + _MAX_DRIFT * (sensor_time - self._offset_time)
        if lag < envelope:
            self._offset, self._offset_time = lag, sensor_time
        return min(sensor_time + envelope, arrival)
