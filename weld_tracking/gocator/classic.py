"""The binary protocol of firmware up to 6.x, after LMI's Line Profile Sensors User Manual."""

import struct

from weld_tracking.gocator.frames import Part, Samples, Stamp, read_samples
from weld_tracking.gocator.link import Link, check_status

CONTROL_PORT = 3190
_DATA_PORT = 3196
_COMMANDS = {"start": 0x100D, "stop": 0x1001}
_STAMP, _RAW, _UNIFORM = 1, 5, 6
_LAST = 0x8000


def command(control: Link, name: str) -> None:
    """Have the sensor ``start`` or ``stop``."""
    control.send(struct.pack("<H", _COMMANDS[name]))
    answered, status = struct.unpack_from("<Hi", control.receive(), 4)
    if answered != _COMMANDS[name]:
        raise ValueError(f"it answers command {answered:#06x}, and not {name}")
    check_status(name, status)


def prepare(control: Link) -> int:
    """The data port. What is sent there is chosen in the sensor's own job."""
    return _DATA_PORT


def _stamps(message: memoryview) -> list[Stamp]:
    count, size = struct.unpack_from("<IH", message, 6)
    if size < 16 or 14 + count * size > len(message):
        raise ValueError(f"{len(message)} bytes cannot be {count} stamps of {size} bytes")
    return [Stamp(*struct.unpack_from("<QQ", message, 14 + i * size)) for i in range(count)]


def _samples(message: memoryview, *, raw: bool) -> Samples:
    end = 8 + struct.unpack_from("<H", message, 6)[0]
    count, width, x_nm, z_nm, x_um, z_um = struct.unpack_from("<4I2i", message[:end], 8)
    scaling = (x_nm / 1e9, z_nm / 1e9, x_um / 1e6, z_um / 1e6)
    return read_samples(message[end:], count, width, scaling, raw=raw)


def decode(message: memoryview) -> Part:
    """One message from the data port."""
    (control,) = struct.unpack_from("<H", message, 4)
    kind, last = control & ~_LAST, bool(control & _LAST)
    if kind == _STAMP:
        return _stamps(message), last
    if kind in (_RAW, _UNIFORM):
        return _samples(message, raw=kind == _RAW), last
    return None, last
