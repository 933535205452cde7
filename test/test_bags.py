import numpy as np
import pytest
from bag_files import humble, jazzy

from weld_core import messages
from weld_core.bags import open_bag
from weld_core.errors import BadInput
from weld_tracking.profile_files import Scaling, read_profiles

NOISE = np.random.default_rng(0).random((30, 500, 2), np.float32)
ENTRIES = [
    (("/left", "/right")[n % 2], 100.0 + n, messages.point_cloud(n, "laser", ("x", "z"), points))
    for n, points in enumerate(NOISE)
]
FORMATS = {
    "jazzy mcap": lambda folder: jazzy(folder, ENTRIES),
    "jazzy sqlite3": lambda folder: jazzy(folder, ENTRIES, "SQLITE3"),
    "compressed chunks": lambda folder: jazzy(folder, ENTRIES, compression="STORAGE"),
    "compressed messages": lambda folder: jazzy(folder, ENTRIES, "SQLITE3", "MESSAGE"),
    "compressed file": lambda folder: jazzy(folder, ENTRIES, compression="FILE"),
    "bare mcap": lambda folder: jazzy(folder, ENTRIES) / "bag.mcap",
    "humble": lambda folder: humble(folder, ENTRIES),
    "humble split": lambda folder: humble(folder, ENTRIES, files=3),
    "bare humble db3": lambda folder: humble(folder, ENTRIES) / "bag_0.db3",
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_messages(name, tmp_path):
    """Field fault 15."""
    path = FORMATS[name](tmp_path / "bag")
    profiles = read_profiles(path, Scaling(), topic="/right")
    assert np.array_equal([profile.z for profile in profiles], NOISE[1::2, :, 1])
    with open_bag(path) as bag:
        assert bag.topics("sensor_msgs/PointCloud2") == ["/left", "/right"]
        stretch = bag.window(8, 12.5)
        assert [entry.received for entry in stretch.read("/left")] == [108, 110, 112]
        assert stretch.first("/left").received == 100


@pytest.mark.parametrize("share", [0, 0.5, 0.9])
@pytest.mark.parametrize("name", FORMATS)
def test_a_truncated_file_gives_a_readable_error(name, share, tmp_path):
    """Field fault 15."""
    path = FORMATS[name](tmp_path / "bag")
    file = max((tmp_path / "bag").glob("bag*"))
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(BadInput, match=rf"{path.name}: .* truncated or damaged"):
        list(read_profiles(path, Scaling(), topic="/right"))


@pytest.mark.parametrize(
    ("topic", "cause"),
    [(None, "with --topic: /left, /right"), ("/up", "/up is no topic .* it has /left, /right")],
)
def test_a_doubtful_topic_is_not_guessed(topic, cause, tmp_path):
    with pytest.raises(BadInput, match=cause):
        next(read_profiles(jazzy(tmp_path / "bag", ENTRIES), Scaling(), topic=topic))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
@pytest.mark.parametrize(("name", "count"), [("talker", 10), ("wbag", 6074)])
def test_rosbag2s_own_bags_are_read_in_full(name, count, storage, real_data):
    with open_bag(real_data / "bags" / f"{name}_{storage}") as bag:
        assert len(list(bag.read(*bag.topics("std_msgs/String")))) == count
