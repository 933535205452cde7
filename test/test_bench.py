"""That the benchmark measures what it says. No test holds anything to a time."""

import re
import subprocess
import sys

import numpy as np
import pytest

from weld_cell.bench.timing import Bench, Peer
from weld_core.errors import Refusal
from weld_core.image_files import write_image


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, scales=(1,), seed=0, repeats=2)


def numbers(line):
    return [float(each) for each in re.findall(r"\d[\d.e-]*", line["remark"])]


def test_peers_take_turns_with_ours_and_their_results_are_compared(bench):
    turns = []

    def work(name):
        turns.append(name)
        return sum(range(1000)) and name

    peer = Peer("other", lambda: work("theirs"), "{} and {}".format)
    ours, theirs = bench.calls("input", lambda: work("ours"), peer)
    assert turns == ["ours", "theirs"] * 2
    assert (theirs.remark, theirs.times_ours) == ("ours and theirs", theirs.cpu_ms / ours.cpu_ms)


def test_a_process_is_charged_its_own_memory_and_must_succeed(bench):
    idle, busy = (
        bench.process("", "", sys.executable, "-c", f"b'x' * {mib} * 2**20") for mib in (0, 100)
    )
    assert idle.peak_mib < 50
    assert busy.peak_mib - idle.peak_mib == pytest.approx(100, abs=5)
    with pytest.raises(Refusal, match="ZeroDivisionError"):
        bench.process("", "", sys.executable, "-c", "1 / 0")


def test_help_loads_no_library():
    command = sys.executable, "-X", "importtime", "-m", "weld_cell", "--help"
    loaded = subprocess.run(command, capture_output=True, check=True, text=True).stderr
    assert "argparse" in loaded
    assert not re.findall(r"numpy|pydantic|rich|yaml", loaded)


def test_a_feature_is_timed_in_python_by_its_peer_and_as_a_command(weld):
    status, lines, _ = weld("bench", "trace", "--small", "--repeats", 1)
    assert (status, [line["method"] for line in lines]) == (
        0,
        ["Python", "scikit-image", "command"],
    )
    theirs, ours = numbers(lines[1])
    assert theirs == pytest.approx(ours, rel=0.15)


def test_entropy_is_compared_like_with_like_at_both_sizes(weld, tmp_path):
    photo = np.full((300, 263, 3), 100, np.uint8)
    photo[100:200] = np.random.default_rng(0).integers(256, size=(100, 263, 1))
    write_image(path := tmp_path / "bead.png", photo)
    status, lines, _ = weld("bench", "entropy", "--photo", path, "--repeats", 1)
    assert (status, {line["input"].split()[0] for line in lines}) == (0, {"263x300", "832x949"})
    assert numbers(lines[1])[0] < 1e-5
    assert numbers(lines[3])[0] > 90


def test_a_missing_peer_is_named_and_the_rest_is_timed(weld, monkeypatch):
    monkeypatch.setitem(sys.modules, "roboplan", None)
    monkeypatch.delitem(sys.modules, "weld_cell.bench.motion", raising=False)
    status, lines, err = weld("bench", "plan", "start", "--repeats", 1)
    assert (status, {line["feature"] for line in lines}) == (2, {"start"})
    assert ".[bench]" in err
