"""A running Gocator as a stream of profiles."""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, Literal, Protocol, Self

from weld_core.errors import BadInput, Refusal
from weld_core.profile import Profile
from weld_tracking.gocator import classic, gopxl
from weld_tracking.gocator.frames import Part, assemble
from weld_tracking.gocator.link import Link, Rejection


class _Firmware(Protocol):
    CONTROL_PORT: int

    def command(self, control: Link, name: str) -> None: ...
    def prepare(self, control: Link) -> int: ...
    def decode(self, message: memoryview) -> Part: ...


_FIRMWARE: dict[str, _Firmware] = {"classic": classic, "gopxl": gopxl}


class GocatorClient:
    """Starts the sensor on entry and stops it, laser off, on exit.

    Whatever goes wrong with the sensor is a `Refusal`. To reconnect, make a new client.

    Args:
        host: The sensor's address.
        protocol: ``classic`` for firmware up to 6.x, or ``gopxl``.
        control_port: By default 3190, or 3600 for GoPxL.
        data_port: By default 3196, or the one that GoPxL names.
        timeout: Seconds to wait for a connection, for each profile, and for the stop on exit.
        start_timeout: Seconds to wait for each command on entry. LMI's SDKs allow 15.
    """

    def __init__(
        self,
        host: str,
        protocol: Literal["classic", "gopxl"],
        *,
        control_port: int | None = None,
        data_port: int | None = None,
        timeout: float = 2.0,
        start_timeout: float = 15.0,
    ) -> None:
        if not host:
            raise BadInput("give the Gocator's address; there is no default")
        if protocol not in _FIRMWARE:
            raise BadInput(f"{protocol!r} is no Gocator protocol; use {' or '.join(_FIRMWARE)}")
        for port in (control_port, data_port):
            if port is not None and not 0 < port < 2**16:
                raise BadInput(f"the Gocator's port is {port}, but must be 1 to 65535")
        self._host, self._firmware = host, _FIRMWARE[protocol]
        self._control_port = control_port or self._firmware.CONTROL_PORT
        self._data_port = data_port
        self._timeout, self._start_timeout = timeout, start_timeout

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            control = stack.enter_context(self._connect(self._control_port))
            control.expect(self._start_timeout)
            with self._awaiting("a reply", self._start_timeout):
                # A client that died has left it running, and then it would not start.
                with suppress(Rejection):
                    self._firmware.command(control, "stop")
                usual_port = self._firmware.prepare(control)
                self._data = stack.enter_context(self._connect(self._data_port or usual_port))
                stack.push(self._stop)
                self._firmware.command(control, "start")
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def profiles(self) -> Iterator[tuple[int, Profile]]:
        """Each frame's number and its profile, stamped by the sensor's clock, without end.

        A gap in the numbers shows frames that the sensor dropped.
        """
        parts = map(self._firmware.decode, iter(self._data.receive, None))
        with self._awaiting("a profile", self._timeout):
            self._data.expect(self._timeout)
            for numbered in assemble(parts):
                yield numbered
                self._data.expect(self._timeout)

    def _stop(self, kind: object, error: BaseException | None, traceback: object) -> None:
        """Stop over a new connection, since the first may be dead or in mid-command."""
        try:
            with self._connect(self._control_port) as link, self._awaiting("a stop", self._timeout):
                self._firmware.command(link, "stop")
        except Refusal as failure:
            warning = f"the laser may still be on: {failure}"
            if error is None:
                raise Refusal(warning) from failure
            error.add_note(warning)

    def _connect(self, port: int) -> closing[Link]:
        with self._awaiting(f"a connection to port {port}", self._timeout):
            return closing(Link((self._host, port), self._timeout))

    @contextmanager
    def _awaiting(self, what: str, timeout: float) -> Iterator[None]:
        """Turn what goes wrong on a link into a `Refusal`."""
        context = f"waiting for {what} from the Gocator at {self._host}"
        try:
            yield
        except TimeoutError as error:
            raise Refusal(f"{context}: none came in {timeout:g} s") from error
        except OSError as error:
            raise Refusal(f"{context}: {error.strerror or error}") from error
        except (ValueError, struct.error) as error:
            raise Refusal(f"{context}: a message is corrupt: {error}") from error
