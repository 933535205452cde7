"""What both protocols share: a frame is a group of messages, one with stamps, one with samples."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from weld_core.errors import Refusal
from weld_core.geometry import Array
from weld_core.profile import Profile

_TICKS_PER_SECOND = 1.024e6
_NO_RETURN = -32768
_MAX_SCALING_M = 100.0


class Stamp(NamedTuple):
    """A frame's number, and its time in ticks of the sensor's clock."""

    frame: int
    ticks: int


class Samples(NamedTuple):
    """Coordinates in metres, each float32 and shaped (profiles, width)."""

    x: Array
    z: Array


Part = tuple[list[Stamp] | Samples | None, bool]
"""What a message holds, if that is of any use, and whether it closes its group."""


def read_samples(
    data: memoryview, count: int, width: int, scaling: tuple[float, ...], *, raw: bool
) -> Samples:
    """Scale the 16-bit samples at the start of ``data``.

    Args:
        data: The rest of a message, after its attributes.
        count: The number of profiles.
        width: The number of points in each.
        scaling: The scales of x and z, then their offsets, in metres.
        raw: A point is an (x, z) pair. Otherwise it is z alone, and x follows from its column.
    """
    x_scale, z_scale, x_offset, z_offset = scaling
    values = count * width * (2 if raw else 1)
    if 2 * values > len(data) or not count:
        raise ValueError(f"{len(data)} bytes cannot be {count} profiles of {width} points")
    if not all(abs(value) < _MAX_SCALING_M for value in scaling):
        raise ValueError(f"its scales and offsets are {scaling} m")
    counts = np.frombuffer(data, "<i2", values)
    if raw:
        x, z = counts[::2].astype(np.float32), counts[1::2].astype(np.float32)
        missing = np.minimum(x, z) == _NO_RETURN
        x[missing] = np.nan
    else:
        x, z = np.tile(np.arange(width, dtype=np.float32), count), counts.astype(np.float32)
        missing = z == _NO_RETURN
    z[missing] = np.nan
    x, z = x * x_scale + x_offset, z * z_scale + z_offset
    return Samples(x.reshape(count, width), z.reshape(count, width))


def assemble(parts: Iterable[Part]) -> Iterator[tuple[int, Profile]]:
    """Numbered profiles from a stream of messages, whose order within a group is free."""
    stamps: list[Stamp] = []
    samples: Samples | None = None
    for content, last in parts:
        if isinstance(content, list):
            stamps = stamps or content
        elif content is not None:
            if samples is not None:
                raise Refusal("the Gocator sends several profile outputs; enable only one")
            samples = content
        if not last:
            continue
        if samples is not None:
            if len(stamps) != len(samples.z):
                raise ValueError(f"{len(samples.z)} profiles came with {len(stamps)} stamps")
            for row, (frame, ticks) in enumerate(stamps):
                yield frame, Profile(ticks / _TICKS_PER_SECOND, samples.x[row], samples.z[row])
        stamps, samples = [], None
