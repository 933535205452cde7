"""The laser's own time, mapped to the cell's."""

import math

_MAX_DRIFT = 200e-6  # two crystals, each good to 100 ppm


class SensorClock:
    """Maps a running sensor's time to a clock that never jumps, late by the link's least latency.

    The offset is the lower envelope of the lag, which is arrival minus sensor time. It falls at
    once, but rises only as fast as clocks drift, so a link that turns slow moves no stamp.
    """

    def __init__(self) -> None:
        self._latest = self._offset = self._offset_time = math.inf

    def to_cell_time(self, sensor_time: float, arrival: float) -> float:
        """Cell time for the next sample, never later than its ``arrival`` on the cell's clock."""
        lag, restarted, self._latest = (
            arrival - sensor_time,
            sensor_time < self._latest,
            sensor_time,
        )
        # Drift is not summed sample by sample, since so little would round away beside a Unix time.
        if restarted or lag < self._envelope(sensor_time):
            self._offset, self._offset_time = lag, sensor_time
        return min(sensor_time + self._envelope(sensor_time), arrival)

    def _envelope(self, sensor_time: float) -> float:
        return self._offset + _MAX_DRIFT * (sensor_time - self._offset_time)
