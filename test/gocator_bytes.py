"""Gocator messages, spelled out field by field from LMI's manual and SDKs."""

import numpy as np


def sized(*fields):
    """A message from hexadecimal fields, after a size that counts itself."""
    body = bytes.fromhex(" ".join(fields))
    return (4 + len(body)).to_bytes(4, "little") + body


# Every fixture is frame 7 at 2,560,000 ticks. Scales: x 5 µm, z 0.4 µm. Offsets: x -10 mm, z 2 mm.
FRAME, STAMP_S = 7, 2.5
FRAME_AND_TICKS = "0700000000000000 0010270000000000"
PAIRS = "6400 e803  0080 0080  38ff 30f8"  # (100, 1000), no return, (-200, -2000)
HEIGHTS = "e803 0080 30f8"
RAW_X_M, UNIFORM_X_M = [-0.0095, np.nan, -0.011], [-0.01, -0.009995, -0.00999]
Z_M = [0.0024, np.nan, 0.0012]

CLASSIC_START, CLASSIC_STOP = bytes.fromhex("06000000 0d10"), bytes.fromhex("06000000 0110")
CLASSIC_STARTED = bytes.fromhex("0a000000 0d10 01000000")
CLASSIC_STOPPED = bytes.fromhex("0a000000 0110 01000000")
CLASSIC_STAMP = bytes.fromhex(
    "46000000 0100"  # 70 bytes, type 1
    "01000000 3800 00 00"  # one record of 56 bytes, from the main sensor
    + FRAME_AND_TICKS
    + "1100000000000000 2200000000000000 0100000000000000"  # encoder, at index, status
    + "39300000 000000000000000000000000"  # serial number, reserved
)
CLASSIC_SCALING = "88130000 90010000 f0d8ffff d0070000"  # 5000 nm, 400 nm, -10000 µm, 2000 µm
CLASSIC_TAIL = "00 a0860100 00 0000"  # source, exposure, camera, reserved
CLASSIC_RAW = bytes.fromhex(
    "34000000 0580"  # 52 bytes, type 5, closing its group
    "2000 01000000 03000000"  # 32 bytes of attributes, one profile of three points
    + CLASSIC_SCALING
    + CLASSIC_TAIL
    + PAIRS
)
CLASSIC_UNIFORM = bytes.fromhex(
    "2e000000 0680 2000 01000000 03000000" + CLASSIC_SCALING + CLASSIC_TAIL + HEIGHTS
)

TRANSFORM = "01" + "0000803f 00000000 00000000 00000000 00000000" * 2 + "0000803f 00000000"
BOX = "01" + "00002041" * 6
GOPXL_SCALING = "7b14ae47e17a743f 2d431cebe2363a3f 00000000000024c0 0000000000000040"  # f64 mm
GOPXL_ATTRIBUTES = "2e00 03000000 00000000" + GOPXL_SCALING + "0000c842"  # no intensities


def common(*, last, transform="00", box="00", tail="0200"):
    """GoPxL's common block. Its tail is the output id."""
    return sized(
        "01",  # space
        transform,
        box,
        "00000000 00000000",  # array count and index
        "0800 7363616e3a746f70 0200 7330",  # the sources of data and stamp: "scan:top", "s0"
        "0900000000000000",  # dataset
        "01" if last else "00",
        tail,
    ).hex()


def gopxl_stamp(*, last=False):
    return sized("0b00", common(last=last), "3a00", FRAME_AND_TICKS, "11" * 40)


GOPXL_RAW = sized("0d00", common(last=True), GOPXL_ATTRIBUTES, PAIRS)
GOPXL_UNIFORM = sized("0c00", common(last=True), GOPXL_ATTRIBUTES, HEIGHTS)
