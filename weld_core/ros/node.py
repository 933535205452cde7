"""A ROS node whose callbacks run in the background, so that its work can be blocking code.

Topics carry the messages that `weld_core.messages` builds, serialised by ``rosbags``. That shares
every conversion with bags, and spares images and clouds the copies that ``rclpy`` would make.
"""

import gc
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_srvs.srv import Trigger

from weld_core import topics
from weld_core.cell import DEFAULT_CELL, Cell
from weld_core.errors import BadInput, Refusal, WeldError
from weld_core.messages import typestore
from weld_core.ros.health import Check, Stream, report
from weld_core.topics import Topic

DDS_PROFILE = DEFAULT_CELL.with_name("fastdds.xml")
DDS_PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_DISCOVERY_S = 1.0
_POLL_S = 0.01


def qos(topic: Topic) -> Any:
    """The topic's quality of service, for ``rclpy``."""
    return QoSProfile(
        depth=topic.depth,
        reliability=ReliabilityPolicy["RELIABLE" if topic.reliable else "BEST_EFFORT"],
        durability=DurabilityPolicy["TRANSIENT_LOCAL" if topic.latched else "VOLATILE"],
    )


def _ros_type(topic: Topic) -> Any:
    package, name = topic.kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def wait_for[Value](probe: Callable[[], Value | None], timeout: float, complaint: str) -> Value:
    """The first true value of ``probe``. Raises `Refusal` with the complaint if none comes."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise Refusal(f"{complaint} within {timeout:g} s")
        time.sleep(0.005)
    return value


@dataclass(frozen=True)
class Publisher:
    """Call it with a message, from any thread."""

    ros: Any

    def __call__(self, message: Any) -> None:
        """Publish."""
        self.ros.publish(bytes(typestore().serialize_cdr(message, message.__msgtype__)))

    @property
    def heard(self) -> bool:
        """Whether anyone subscribes."""
        return self.ros.get_subscription_count() > 0


class _Polled(ReentrantCallbackGroup):  # type: ignore[misc]
    """Keeps subscriptions from the executor, which spends half a millisecond on each message."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Node:
    """Parameters, topics, services and diagnostics. It is also the cell's `Clock`.

    Attributes:
        ros: The ``rclpy`` node.
        checks: What is reported on ``/diagnostics`` each second, by name.
    """

    def __init__(self, ros: Any, executor: Any) -> None:
        self.ros, self._executor = ros, executor
        self.checks: dict[str, Check] = {}
        self._clients: dict[str, Any] = {}
        self._report = self.publisher(topics.DIAGNOSTICS)
        self._subscriptions: list[Any] = []
        self._polled, self._open = _Polled(), True
        ros.create_timer(1.0, self._diagnose)
        self._threads = self.in_background(self._spin), self.in_background(self._poll)

    def in_background(self, work: Callable[[], object]) -> Thread:
        """Start a thread whose crash brings the whole process down, through its clean-up."""

        def run() -> None:
            try:
                work()
            except Exception:
                if self._open:
                    traceback.print_exc()
                    os.kill(os.getpid(), signal.SIGUSR1)

        (thread := Thread(target=run, daemon=True)).start()
        return thread

    def _spin(self) -> None:
        while self._open:
            self._executor.spin_once()

    def _poll(self) -> None:
        while self._open:
            for each in self._subscriptions:
                for _ in range(each.qos_profile.depth):
                    if (taken := each.handle.take_message(each.msg_type, each.raw)) is None:
                        break
                    each.callback(taken[0])
            time.sleep(_POLL_S)

    def close(self) -> None:
        """End the callbacks."""
        self._open = False
        self._executor.wake()
        for thread in self._threads:
            thread.join()

    def now(self) -> float:
        """The computer's time, with which MotoROS2 and the drivers stamp their data."""
        return time.time()

    def sleep(self, seconds: float) -> None:
        """Wait."""
        time.sleep(seconds)

    def parameter[Value](self, name: str, default: Value, about: str) -> Value:
        """Declare a parameter that is fixed at start-up."""
        descriptor = ParameterDescriptor(description=about, read_only=True)
        try:
            return self.ros.declare_parameter(name, default, descriptor).value
        except InvalidParameterTypeException as error:
            raise BadInput(str(error)) from error

    def path(self, name: str, about: str) -> Path | None:
        """Declare a parameter that names a file, or is empty."""
        return Path(text).expanduser() if (text := self.parameter(name, "", about)) else None

    def cell(self) -> Cell:
        """Declare the ``cell`` parameter, and load that file."""
        return Cell.load(self.path("cell", "the cell file; empty for the default") or DEFAULT_CELL)

    def say(self, text: str) -> None:
        """Log a line."""
        self.ros.get_logger().info(text)

    def warn(self, text: str) -> None:
        """Log a warning, unless one was logged in the last five seconds."""
        self.ros.get_logger().warning(text, throttle_duration_sec=5)

    def publisher(self, topic: Topic) -> Publisher:
        """Advertise a topic."""
        return Publisher(self.ros.create_publisher(_ros_type(topic), topic.name, qos(topic)))

    def listen(self, topic: Topic, take: Callable[[Any], object], *, raw: bool = False) -> None:
        """Call ``take`` with each message as ``rclpy`` gives it. All topics share one thread."""
        options = {"callback_group": self._polled, "raw": raw}
        self._subscriptions.append(
            self.ros.create_subscription(_ros_type(topic), topic.name, take, qos(topic), **options)
        )

    def subscribe(
        self, topic: Topic, take: Callable[[Any], object], *, vital: bool = False
    ) -> Stream:
        """Call ``take`` with each message. A vital topic's pulse is part of the diagnostics."""
        stream, kind = Stream(), topic.kind.replace("/", "/msg/")

        def receive(raw: bytes) -> None:
            try:
                take(typestore().deserialize_cdr(raw, kind))
                stream.beat()
            except (WeldError, ValueError) as error:
                stream.problem = str(error)
                self.warn(f"{topic.name}: {error}")

        self.listen(topic, receive, raw=True)
        if vital:
            self.checks[topic.name] = stream.health
        return stream

    def serve(self, name: str, act: Callable[[], str]) -> None:
        """Offer a ``Trigger`` service that replies with the result of ``act``, or its refusal."""

        def respond(request: Any, response: Any) -> Any:
            try:
                response.message, response.success = act(), True
            except WeldError as refusal:
                response.message = str(refusal)
            return response

        self.ros.create_service(Trigger, name, respond)

    def call(self, name: str, timeout: float = 5.0) -> str:
        """Call a ``Trigger`` service. Gives its message, or raises that as a `Refusal`."""
        client = self._clients.get(name) or self.ros.create_client(Trigger, name)
        self._clients[name] = client
        wait_for(client.service_is_ready, timeout, f"nothing served {name}")
        reply = wait_for(
            client.call_async(Trigger.Request()).result, timeout, f"no reply to {name}"
        )
        if not reply.success:
            raise Refusal(reply.message)
        return reply.message

    def soon(self, act: Callable[[], object]) -> None:
        """Run something on the executor's thread, since action clients have no locks."""
        self._executor.create_task(act)

    def _diagnose(self) -> None:
        name = self.ros.get_name()
        healths = {f"{name}: {what}": check() for what, check in [*self.checks.items()]}
        if healths:
            self._report(report(self.now(), healths))


@contextmanager
def spinning(name: str) -> Iterator[Node]:
    """A node whose callbacks run until the block ends."""
    os.environ.setdefault(DDS_PROFILE_VARIABLE, str(DDS_PROFILE))
    os.environ.setdefault("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    context = rclpy.Context()
    rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
    ros, executor = (
        rclpy.create_node(name, context=context),
        SingleThreadedExecutor(context=context),
    )
    executor.add_node(ros)
    node = Node(ros, executor)
    try:
        yield node
    finally:
        node.close()
        ros.destroy_node()
        rclpy.shutdown(context=context)


def run_node(name: str, work: Callable[[Node], object]) -> int:
    """Run a node until it is told to end, and give the exit status as ``weld`` does.

    ROS outlives ``work``, so that its clean-up can still switch off an arc or a laser.
    """

    def end(number: int, frame: object) -> None:
        for each in endings:
            signal.signal(each, signal.SIG_IGN)  # `ros2 launch` repeats the terminal's Ctrl-C
        raise SystemExit(1) if number == signal.SIGUSR1 else KeyboardInterrupt

    # Callbacks must not wait on a collector that walks every module, nor on a busy main thread.
    gc.freeze()
    sys.setswitchinterval(0.0005)
    endings = signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1
    for number in endings:
        signal.signal(number, end)
    try:
        with suppress(KeyboardInterrupt), spinning(name) as node:
            work(node)
    except WeldError as error:
        print(f"{name}: {error}", file=sys.stderr)
        return 2 if isinstance(error, BadInput) else 1
    return 0


def check_alone(node: Node, own: int = 0) -> None:
    """Refuse to pose as a robot where there is one. ``own`` counts this node's publishers."""
    node.sleep(_DISCOVERY_S)
    if node.ros.count_publishers(topics.JOINT_STATES.name) > own:
        raise Refusal("another robot publishes /joint_states; choose another ROS_DOMAIN_ID")


def keep_connected(node: Node, stream: Stream, run: Callable[[], object]) -> None:
    """Run a driver again a second after each `Refusal`, with the cause in its diagnostics."""
    while True:
        try:
            run()
            return
        except Refusal as refusal:
            stream.problem = "; ".join([str(refusal), *getattr(refusal, "__notes__", [])])
            node.warn(f"{stream.problem}; trying again")
            time.sleep(1)
