"""One TCP connection to the sensor. In both protocols a message begins with its own size."""

import socket
import time

from weld_core.errors import Refusal

MAX_MESSAGE_BYTES = 16 * 2**20
_HEADER_BYTES = 6
_OK = 1
_STATUSES = {
    -993: "timeout",
    -997: "bad parameter",
    -998: "unknown command",
    -999: "not found",
    -1000: "wrong state",
}


class Rejection(Refusal):
    """The sensor answered a command with an error."""


def check_status(command: str, status: int) -> None:
    """Raise unless the status in a reply means success."""
    if status != _OK:
        meaning = _STATUSES.get(status, "error")
        raise Rejection(f"the Gocator rejected {command} with status {status} ({meaning})")


class Link:
    """A connection that raises `OSError` when it fails, and `ValueError` on a senseless size.

    Args:
        address: Host and port.
        timeout: Seconds allowed for connecting, and then from each `send` or `expect`.
    """

    def __init__(self, address: tuple[str, int], timeout: float) -> None:
        self._socket = socket.create_connection(address, timeout)
        self._buffer = bytearray()
        self.expect(timeout)

    def expect(self, timeout: float) -> None:
        """Allow ``timeout`` seconds from now, however many messages are received in them."""
        self._timeout, self._deadline = timeout, time.monotonic() + timeout

    def send(self, body: bytes) -> None:
        """Send a message, which is ``body`` after the size."""
        self.expect(self._timeout)
        self._socket.settimeout(self._timeout)
        self._socket.sendall((4 + len(body)).to_bytes(4, "little") + body)

    def receive(self) -> memoryview:
        """The next whole message, with its size."""
        self._fill(4)
        size = int.from_bytes(self._buffer[:4], "little")
        if not _HEADER_BYTES <= size <= MAX_MESSAGE_BYTES:
            raise ValueError(f"its size is {size}, outside {_HEADER_BYTES} to {MAX_MESSAGE_BYTES}")
        self._fill(size)
        message = self._buffer[:size]
        del self._buffer[:size]
        return memoryview(message)

    def close(self) -> None:
        """Hang up."""
        self._socket.close()

    def _fill(self, size: int) -> None:
        while len(self._buffer) < size:
            if (left := self._deadline - time.monotonic()) <= 0:
                raise TimeoutError
            self._socket.settimeout(left)
            if not (received := self._socket.recv(2**16)):
                raise ConnectionError("it closed the connection")
            self._buffer += received
