import struct

import gocator_bytes as wire
import numpy as np
import pytest
from gocator_bytes import common, sized

from weld_core.errors import Refusal
from weld_tracking.gocator import classic, gopxl
from weld_tracking.gocator.frames import assemble


def decode(firmware, *messages):
    return list(assemble(firmware.decode(memoryview(message)) for message in messages))


def classic_raw(*, control="0580", shape="01000000 03000000", extra="", pairs=wire.PAIRS):
    size = struct.pack("<H", 32 + len(bytes.fromhex(extra))).hex()
    return sized(control, size, shape, wire.CLASSIC_SCALING, wire.CLASSIC_TAIL, extra, pairs)


def gopxl_raw(*, attributes=wire.GOPXL_ATTRIBUTES, pairs=wire.PAIRS, last=True, **options):
    return sized("0d00", common(last=last, **options), attributes, pairs)


STAMP = wire.gopxl_stamp()
RAW_FRAMES = {
    "classic": (classic, wire.CLASSIC_STAMP, wire.CLASSIC_RAW),
    "classic, longer attributes": (classic, wire.CLASSIC_STAMP, classic_raw(extra="ee" * 8)),
    "classic, stamp with PTP": (
        classic,
        sized("0100 01000000 4000 0000", wire.FRAME_AND_TICKS, "ee" * 48),
        wire.CLASSIC_RAW,
    ),
    "classic, unknown types": (
        classic,
        sized("6380 eeee"),
        wire.CLASSIC_STAMP,
        sized("6300"),
        classic_raw(control="0500"),
        sized("0780", "ee" * 40),
    ),
    "gopxl": (gopxl, STAMP, wire.GOPXL_RAW),
    "gopxl, transform": (gopxl, STAMP, gopxl_raw(transform=wire.TRANSFORM)),
    "gopxl, box": (gopxl, STAMP, gopxl_raw(box=wire.BOX)),
    "gopxl, both": (gopxl, STAMP, gopxl_raw(transform=wire.TRANSFORM, box=wire.BOX)),
    "gopxl, no output id": (gopxl, STAMP, gopxl_raw(tail="")),
    "gopxl, longer blocks": (
        gopxl,
        STAMP,
        gopxl_raw(tail="0200 eeeeee", attributes="3200" + wire.GOPXL_ATTRIBUTES[4:] + "ee" * 4),
    ),
    "gopxl, intensities": (
        gopxl,
        STAMP,
        gopxl_raw(
            attributes="2e00 03000000 03000000" + wire.GOPXL_SCALING + "0000c842",
            pairs=wire.PAIRS + "ff00ff",
        ),
    ),
    "gopxl, stamp last": (gopxl, gopxl_raw(last=False), wire.gopxl_stamp(last=True)),
    "gopxl, unknown types": (
        gopxl,
        sized("0100", common(last=True), "0200"),
        STAMP,
        gopxl_raw(last=False),
        sized("6300", common(last=True), "eeeeee"),
    ),
}
UNIFORM_FRAMES = {
    "classic, uniform": (classic, wire.CLASSIC_STAMP, wire.CLASSIC_UNIFORM),
    "gopxl, uniform": (gopxl, STAMP, wire.GOPXL_UNIFORM),
}
FRAMES = RAW_FRAMES | UNIFORM_FRAMES


@pytest.mark.parametrize("name", FRAMES)
def test_a_frame_decodes_to_metres_and_seconds(name):
    [(number, profile)] = decode(*FRAMES[name])
    x = wire.RAW_X_M if name in RAW_FRAMES else wire.UNIFORM_X_M
    assert (number, profile.stamp) == (wire.FRAME, wire.STAMP_S)
    assert profile.x.dtype == profile.z.dtype == np.float32
    assert profile.x == pytest.approx(x, abs=2e-9, nan_ok=True)
    assert profile.z == pytest.approx(wire.Z_M, abs=2e-9, nan_ok=True)


@pytest.mark.parametrize("pairs", ["0080 0080" * 3, "0080 0100  0100 0080  0080 0080"])
def test_a_profile_with_no_return_is_still_a_profile(pairs):
    for _, profile in (
        decode(classic, wire.CLASSIC_STAMP, classic_raw(pairs=pairs))[0],
        decode(gopxl, STAMP, gopxl_raw(pairs=pairs))[0],
    ):
        assert np.isnan([profile.x, profile.z]).tolist() == [[True] * 3] * 2


def test_a_batch_gives_each_profile_its_own_stamp():
    later = "0800000000000000 0014270000000000"
    stamps = sized("0100 02000000 3800 0000", wire.FRAME_AND_TICKS, "00" * 40, later, "00" * 40)
    batch = classic_raw(shape="02000000 01000000", pairs="6400 e803  38ff 30f8")
    rows = [(n, p.stamp, *p.x, *p.z) for n, p in decode(classic, stamps, batch)]
    expected = [(7, 2.5, -0.0095, 0.0024), (8, 2.501, -0.011, 0.0012)]
    assert np.array(rows) == pytest.approx(np.array(expected), abs=2e-9)


def test_a_stamp_never_serves_the_next_group():
    with pytest.raises(ValueError, match="1 profiles came with 0 stamps"):
        decode(gopxl, wire.gopxl_stamp(last=True), wire.GOPXL_RAW)


def test_two_profile_outputs_are_refused_and_not_mixed():
    with pytest.raises(Refusal, match="enable only one"):
        decode(gopxl, STAMP, gopxl_raw(last=False), wire.GOPXL_UNIFORM)


@pytest.mark.parametrize("name", ["classic", "gopxl", *UNIFORM_FRAMES])
def test_every_truncated_message_is_rejected(name):
    firmware, *messages = FRAMES[name]
    for message in messages:
        for size in range(6, len(message)):
            with pytest.raises((ValueError, struct.error)):
                firmware.decode(memoryview(message)[:size])


@pytest.mark.parametrize("name", ["classic", "gopxl, both", *UNIFORM_FRAMES])
def test_a_damaged_frame_is_rejected_or_well_formed(name):
    firmware, *messages = FRAMES[name]
    rng, profiles, rejected = np.random.default_rng(0), [], 0
    for _ in range(1000):
        damaged = [np.frombuffer(message, np.uint8).copy() for message in messages]
        for message in damaged:
            message[rng.integers(4, len(message), 2)] = rng.choice([0, 1, 0x7F, 0x80, 0xFF], 2)
        try:
            profiles += [profile for _, profile in decode(firmware, *damaged)]
        except (ValueError, struct.error, Refusal):
            rejected += 1
    assert min(rejected, len(profiles)) > 50
    assert all(p.x.shape == p.z.shape and not np.isinf([p.x, p.z]).any() for p in profiles)
