"""The protocol of GoPxL firmware, after LMI's C++ SDK: MessagePack requests and binary data."""

import struct
from typing import Any

import msgpack

from weld_tracking.gocator.frames import Part, Stamp, read_samples
from weld_tracking.gocator.link import Link, check_status

CONTROL_PORT = 3600
_DATA_PORT = 3601
_MESSAGEPACK = 0xB000
_STAMP, _UNIFORM, _RAW = 11, 12, 13
_TRANSFORM_BYTES, _BOX_BYTES = 48, 24
_SERVER = "/controls/gocator"
_SCANNER = "scan:LMILaserLineProfiler:scanner-0:"


def _request(control: Link, method: str, path: str, **payload: object) -> dict[str, Any]:
    body = msgpack.packb({"method": method, "path": path, "payload": payload, "args": {}})
    control.send(struct.pack("<HI", _MESSAGEPACK, len(body)) + body)
    while True:
        message = control.receive()
        kind, status, size = struct.unpack_from("<HiI", message, 4)
        if kind != _MESSAGEPACK:
            raise ValueError(f"its type is {kind:#06x}, which is not MessagePack")
        match msgpack.unpackb(message[14 : 14 + size]) if size else {"status": status}:
            case {"type": "notification" | "stream"}:
                continue
            case {"status": int(status), **reply}:
                check_status(f"{method} {path}", status)
                return answer if isinstance(answer := reply.get("payload"), dict) else {}
            case _:
                raise ValueError(f"the reply to {method} {path} has no status")


def command(control: Link, name: str) -> None:
    """Have the sensor ``start`` or ``stop``."""
    _request(control, "call", f"/system/commands/{name}")


def prepare(control: Link) -> int:
    """Enable the data server and return its port.

    A profile output that the sensor's job already has, raw or uniform, is kept. Otherwise the
    uniform one is added.
    """
    _request(control, "update", _SERVER, enabled=True)
    match _request(control, "read", f"{_SERVER}/outputs"):
        case {"map": list(outputs)} if all(isinstance(output, dict) for output in outputs):
            sources = [str(output.get("source")) for output in outputs]
        case _:
            raise ValueError("it does not list the sensor's outputs")
    for kind, name in (("Profile", "topUniformProfile"), ("stamp", "stamp")):
        if not any(kind in source.partition(_SCANNER)[2] for source in sources):
            add = f"{_SERVER}/outputs/commands/add"
            _request(control, "call", add, source=_SCANNER + name, outputId=0, autoShift=True)
    port = _request(control, "read", _SERVER).get("serverPort")
    return port if isinstance(port, int) else _DATA_PORT


def _block(data: memoryview, size_bytes: int) -> tuple[memoryview, memoryview]:
    """The content of a block whose leading size counts itself, and what follows the block."""
    size = int.from_bytes(data[:size_bytes], "little")
    if not size_bytes <= size <= len(data):
        raise ValueError(f"a block of {size} bytes does not fit the {len(data)} that are left")
    return data[size_bytes:size], data[size:]


def _common(message: memoryview) -> tuple[bool, memoryview]:
    """Whether a message closes its group, and what follows the block that says so."""
    common, rest = _block(message[6:], 4)
    at = 1  # past the kind of space
    for size in (_TRANSFORM_BYTES, _BOX_BYTES):
        at += 1 + size * struct.unpack_from("?", common, at)[0]
    at += 8  # past the array's count and index
    for _ in ("data source", "stamp source"):
        at += 2 + struct.unpack_from("<H", common, at)[0]
    _dataset, last = struct.unpack_from("<Q?", common, at)
    return last, rest


def decode(message: memoryview) -> Part:
    """One message from the data port."""
    (kind,) = struct.unpack_from("<H", message, 4)
    last, rest = _common(message)
    if kind not in (_STAMP, _UNIFORM, _RAW):
        return None, last
    attributes, data = _block(rest, 2)
    if kind == _STAMP:
        return [Stamp(*struct.unpack_from("<QQ", attributes))], last
    width, _intensities, *scaling_mm = struct.unpack_from("<2I4d", attributes)
    scaling = tuple(value / 1000 for value in scaling_mm)
    return read_samples(data, 1, width, scaling, raw=kind == _RAW), last
