"""The power source's signals, through MotoROS2's I/O services."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from motoros2_interfaces.srv import ReadSingleIO, WriteSingleIO

from weld_core import topics
from weld_core.cell import ArcWiring
from weld_core.ros.health import Stream
from weld_core.ros.node import Node
from weld_core.trajectory import Outputs

MAX_SILENCE_S = 0.3
_POLL_S = 0.04
_RETRY_S = 0.1


class Service:
    """A service of which only the reply to the newest request counts."""

    def __init__(self, node: Node, kind: Any, name: str, take: Callable[[Any], None]) -> None:
        self.client, self._kind, self._take = node.ros.create_client(kind, name), kind, take
        self._pending: Any = None
        self._asked_at = 0.0

    @property
    def due(self) -> bool:
        """Whether the last request has been answered, or is overdue."""
        return self._pending is None or time.monotonic() - self._asked_at > _RETRY_S

    def ask(self, **fields: int) -> None:
        """Send a request. Call it on the executor's thread."""
        if self._pending is not None:
            self.client.remove_pending_request(self._pending)
        self._pending = self.client.call_async(self._kind.Request(**fields))
        self._asked_at = time.monotonic()
        self._pending.add_done_callback(self._answered)

    def _answered(self, future: Any) -> None:
        if future is self._pending:
            self._pending = None
            self._take(future.result())


class _Input:
    """Read again as soon as the last answer has come."""

    def __init__(self, node: Node, name: str, address: int) -> None:
        self._name, self._address, self.level, self.reads = name, address, False, Stream()
        self._service = Service(node, ReadSingleIO, topics.READ_IO, self._answered)

    @property
    def fault(self) -> str:
        silent = self.reads.age > MAX_SILENCE_S
        return self.reads.problem or f"no answer about arc.{self._name}" * silent

    def poll(self) -> None:
        if self._service.due:
            self._service.ask(address=self._address)

    def _answered(self, reply: Any) -> None:
        if reply.success:
            self.level = bool(reply.value)
            self.reads.beat()
        else:
            self.reads.problem = f"reading arc.{self._name}: {reply.message}"


class _Output:
    """Written again until that is acknowledged. At first it is unknown: a guard may have died."""

    def __init__(self, node: Node, name: str, address: int) -> None:
        self._name, self._address, self.fault = name, address, ""
        self._sent: bool | None = None
        self.level: bool | None = None
        self._service = Service(node, WriteSingleIO, topics.WRITE_IO, self._answered)

    def switch(self, wanted: bool) -> None:
        if wanted != self._sent or (wanted != self.level and self._service.due):
            self._sent, self.level = wanted, None
            self._service.ask(address=self._address, value=int(wanted))

    def _answered(self, reply: Any) -> None:
        self.level = self._sent if reply.success else None
        self.fault = "" if reply.success else f"writing arc.{self._name}: {reply.message}"


class Signals:
    """Keeps the outputs as they are wanted, and the inputs fresh. Only the guard's loop pulses."""

    def __init__(self, node: Node, wiring: ArcWiring) -> None:
        self._node, self._wanted = node, Outputs()
        self.established = _Input(node, "established", wiring.established)
        self.stuck = _Input(node, "stuck", wiring.stuck)
        self._outputs = [
            *(_Output(node, name, getattr(wiring, name)) for name in ("output", "gas")),
            *(_Output(node, "job_bits", address) for address in wiring.job_bits),
        ]
        self._heartbeat = _Output(node, "heartbeat", wiring.heartbeat)
        node.ros.create_timer(_POLL_S, self._poll)

    def _levels(self) -> Iterable[tuple[_Output, bool]]:
        wanted = self._wanted
        bits = (bool(wanted.job >> bit & 1) for bit in range(len(self._outputs) - 2))
        return zip(self._outputs, (wanted.arc, wanted.gas, *bits), strict=True)

    @property
    def confirmed(self) -> bool:
        """Whether the controller has acknowledged all that is wanted."""
        return all(output.level is level for output, level in self._levels())

    @property
    def arc_is_off(self) -> bool:
        """Whether the controller has said that the output is off and the arc is out."""
        return self._outputs[0].level is False and not (self._wanted.arc or self.established.level)

    @property
    def fault(self) -> str:
        """Why the arc cannot be controlled, if so."""
        signals: list[_Input | _Output] = [*self._outputs, self._heartbeat]
        signals += [self.established, self.stuck]
        return next((signal.fault for signal in signals if signal.fault), "")

    def set(self, outputs: Outputs) -> None:
        """Switch the outputs."""
        if outputs != self._wanted:
            self._wanted = outputs
            self._node.soon(self._switch)

    def _switch(self) -> None:
        for output, level in self._levels():
            output.switch(level)
        if self._wanted.gas:  # or a new guard's first write could relight a dead one's arc
            self._heartbeat.switch(self._wanted.pulse)

    def _poll(self) -> None:
        if self.established.reads.age > MAX_SILENCE_S:  # the controller may have restarted
            for output in self._outputs:
                output.level = None
        self._switch()
        self.established.poll()
        self.stuck.poll()
