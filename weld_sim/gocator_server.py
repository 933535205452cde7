"""A Gocator's TCP ports on the loopback address, in either protocol, for profiles that you send."""

import math
import socket
import struct
from collections.abc import Callable
from contextlib import ExitStack, suppress
from queue import SimpleQueue
from threading import Thread
from typing import Any, Literal, Self

import msgpack
import numpy as np

from weld_core.errors import BadInput, Refusal
from weld_core.profile import Profile

MAX_BACKLOG = 4096
"""Profiles that may wait for a client before it is dropped."""

_TICKS_PER_SECOND = 1_024_000
_OK, _UNKNOWN_COMMAND, _WRONG_STATE = 1, -998, -1000
_CLASSIC_COMMANDS = {0x100D: "start", 0x1001: "stop"}
_MAX_REQUEST_BYTES = 2**16
_SCANNER = b"scan:LMILaserLineProfiler:scanner-0"


def _sized(body: bytes, size_bytes: int = 4) -> bytes:
    return (size_bytes + len(body)).to_bytes(size_bytes, "little") + body


def _quantize(profile: Profile) -> tuple[int, bytes]:
    """The finest scale that holds a profile, in whole nanometres, and its 16-bit (x, z) pairs."""
    points = np.column_stack([profile.x, profile.z])
    seen = np.isfinite(profile.x) & np.isfinite(profile.z)
    points[~seen] = 0
    scale_nm = 1 + math.floor(1e9 * float(np.abs(points).max(initial=0)) / 32767)
    counts = np.rint(points * (1e9 / scale_nm)).astype("<i2")
    counts[~seen] = -32768
    return scale_nm, counts.tobytes()


def _classic_frame(frame: int, ticks: int, scale_nm: int, pairs: bytes) -> bytes:
    stamp = struct.pack("<HIH2xQQ40x", 1, 1, 56, frame, ticks)
    head = struct.pack("<HH4I16x", 0x8000 | 5, 32, 1, len(pairs) // 4, scale_nm, scale_nm)
    return _sized(stamp) + _sized(head + pairs)


def _gopxl_frame(frame: int, ticks: int, scale_nm: int, pairs: bytes) -> bytes:
    def message(kind: int, source: bytes, attributes: bytes, data: bytes, *, last: bool) -> bytes:
        names = b"".join(struct.pack("<H", len(name)) + name for name in (source, _SCANNER))
        common = bytes(11) + names + struct.pack("<Q?H", frame, last, 0)
        return _sized(struct.pack("<H", kind) + _sized(common) + _sized(attributes, 2) + data)

    stamp = struct.pack("<QQ40x", frame, ticks)
    head = struct.pack("<2I2d20x", len(pairs) // 4, 0, scale_nm / 1e6, scale_nm / 1e6)
    first = message(11, _SCANNER + b":stamp", stamp, b"", last=False)
    return first + message(13, _SCANNER + b":topProfile", head, pairs, last=True)


class _Peer:
    """A socket, and a thread that serves it until either end hangs up."""

    def __init__(self, connection: socket.socket, serve: Callable[["_Peer"], None]) -> None:
        self.socket = connection
        self.outbox: SimpleQueue[bytes] = SimpleQueue()
        self.thread = Thread(target=self._run, args=[serve], daemon=True)
        self.thread.start()

    def _run(self, serve: Callable[["_Peer"], None]) -> None:
        with self.socket, suppress(OSError, ValueError):
            serve(self)

    def hang_up(self) -> None:
        self.outbox.put(b"")
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)
        self.thread.join()


def _stream(peer: _Peer) -> None:
    peer.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for data in iter(peer.outbox.get, b""):
        peer.socket.sendall(data)


class GocatorServer:
    """Listens while it is entered. Like a sensor, it runs on when its client dies.

    Attributes:
        control_port: The port for commands. If given as 0, a free one is chosen on entry.
        data_port: The same for profiles.
        running: Whether a client has started it.
    """

    def __init__(
        self, protocol: Literal["classic", "gopxl"], *, control_port: int = 0, data_port: int = 0
    ) -> None:
        dialects = {
            "classic": (self._classic_reply, _classic_frame),
            "gopxl": (self._gopxl_reply, _gopxl_frame),
        }
        if protocol not in dialects:
            raise BadInput(f"{protocol!r} is no Gocator protocol; use {' or '.join(dialects)}")
        self._reply, self._encode = dialects[protocol]
        self.control_port, self.data_port = control_port, data_port
        self.running = False
        self._frame = 0
        self._outputs: list[object] = []
        self._commanders: list[_Peer] = []
        self._readers: list[_Peer] = []

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            try:
                control, self._data = (
                    stack.enter_context(socket.create_server(("127.0.0.1", port)))
                    for port in (self.control_port, self.data_port)
                )
            except OSError as error:
                raise Refusal(f"the simulated Gocator cannot listen: {error.strerror}") from error
            stack.pop_all()
        self.control_port, self.data_port = control.getsockname()[1], self._data.getsockname()[1]
        self._data.setblocking(False)
        self._listener = _Peer(control, self._listen)
        return self

    def __exit__(self, *failure: object) -> None:
        self._listener.hang_up()
        self._data.close()
        for peer in self._commanders + self._readers:
            peer.hang_up()
        self.running = False

    def send(self, profile: Profile) -> None:
        """Send a raw profile, stamped by the sensor's clock, if running. It never blocks."""
        # Accepting here, and not in a thread, means that no client misses the first profile.
        with suppress(BlockingIOError):
            while True:
                self._readers.append(_Peer(self._data.accept()[0], _stream))
        if not self.running:
            return
        ticks = round(profile.stamp * _TICKS_PER_SECOND)
        data = self._encode(self._frame, ticks, *_quantize(profile))
        self._frame += 1
        for reader in self._readers:
            reader.outbox.put(data)
            if reader.outbox.qsize() > MAX_BACKLOG:
                reader.hang_up()
        self._readers = [reader for reader in self._readers if reader.thread.is_alive()]

    def _listen(self, listener: _Peer) -> None:
        while True:
            newest = _Peer(listener.socket.accept()[0], self._answer)
            self._commanders = [p for p in (*self._commanders, newest) if p.thread.is_alive()]

    def _answer(self, peer: _Peer) -> None:
        with peer.socket.makefile("rb") as requests:
            while 6 <= (size := int.from_bytes(requests.read(4), "little")) <= _MAX_REQUEST_BYTES:
                peer.socket.sendall(_sized(self._reply(requests.read(size - 4))))

    def _obey(self, command: str | None) -> int:
        if command not in ("start", "stop"):
            return _UNKNOWN_COMMAND
        if command == "start":
            if self.running:
                return _WRONG_STATE
            self._frame = 0
        self.running = command == "start"
        return _OK

    def _classic_reply(self, request: bytes) -> bytes:
        command = _CLASSIC_COMMANDS.get(int.from_bytes(request[:2], "little"))
        return request[:2] + struct.pack("<i", self._obey(command))

    def _gopxl_reply(self, request: bytes) -> bytes:
        reply: dict[str, Any] = {"type": "request", "status": _OK, "payload": {}}
        match msgpack.unpackb(request[6:]):
            case {"method": "read" | "update", "path": "/controls/gocator"}:
                reply["payload"] = {"enabled": True, "serverPort": self.data_port}
            case {"method": "read", "path": "/controls/gocator/outputs"}:
                reply["payload"] = {"map": self._outputs}
            case {"path": "/controls/gocator/outputs/commands/add", "payload": output}:
                self._outputs.append(output)
            case {"method": "call", "path": str(path)}:
                reply["status"] = self._obey(path.removeprefix("/system/commands/"))
            case _:
                reply["status"] = _UNKNOWN_COMMAND
        body = msgpack.packb(reply)
        return struct.pack("<HiI", 0xB000, _OK, len(body)) + body
