import numpy as np
import pytest

from weld_tracking.sensor_clock import SensorClock

EPOCH, LATENCY = 1.8e9, 0.002


def arrivals_for(times):
    jitter = np.random.default_rng(0).exponential(0.001, len(times))
    return np.maximum.accumulate(times + LATENCY + jitter)


def mapped(sensor_times, arrivals):
    """Cell times, less the least latency."""
    clock = SensorClock()
    pairs = zip(sensor_times.tolist(), (EPOCH + arrivals).tolist(), strict=True)
    return np.array([clock.to_cell_time(*pair) for pair in pairs]) - EPOCH - LATENCY


@pytest.mark.parametrize("drift", [-100e-6, 100e-6])
def test_drift_is_followed_for_hours(drift):
    times = np.arange(0, 2 * 3600, 0.1)
    arrivals = arrivals_for(times)
    found = mapped(5e4 + times * (1 + drift), arrivals)
    assert np.abs(found - times)[times > 2].max() < 0.001
    assert (np.diff(found) > 0).all()
    assert (found + LATENCY <= arrivals + 1e-6).all()


def test_drift_is_followed_at_ten_kilohertz():
    times = np.arange(0, 2, 1e-4)
    assert mapped(times * (1 - 100e-6), times + LATENCY) == pytest.approx(times, abs=1e-6)


@pytest.mark.parametrize(
    "delay",
    [
        pytest.param(lambda t: np.where(t < 1.5, 0.05, 0), id="congestion"),
        pytest.param(lambda t: np.where(t < 5, 0.25, 0), id="slow link"),
        pytest.param(lambda t: np.maximum(5 - t, 0), id="stall"),
        pytest.param(lambda t: np.maximum(0.1 * np.minimum(t, 5 - t), 0), id="backlog"),
    ],
)
def test_late_arrivals_move_stamps_only_as_drift_could(delay):
    times = np.arange(0, 15, 0.002)
    arrivals = arrivals_for(times + np.where(times > 5, delay(times - 5), 0))
    assert np.abs(mapped(5e4 + times, arrivals) - times)[times > 1].max() < 0.0011


@pytest.mark.parametrize("jump", [-5e4, -0.05, 0.05, 3600])
def test_a_restart_or_a_jump_of_the_sensors_clock_is_recovered_from(jump):
    times = np.arange(0, 12, 0.002)
    found = mapped(5e4 + times + jump * (times > 5.3), arrivals_for(times))
    assert np.abs(found - times)[times > 5.4].max() < 0.0002
