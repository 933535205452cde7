import socket
from contextlib import contextmanager, suppress
from itertools import islice, repeat
from threading import Thread

import gocator_bytes as wire
import msgpack
import numpy as np
import pytest

from weld_core.errors import BadInput, Refusal
from weld_core.profile import Profile
from weld_sim import gocator_server
from weld_sim.gocator_server import GocatorServer
from weld_tracking.gocator.client import GocatorClient

HOST = "127.0.0.1"
FRAME = wire.CLASSIC_STAMP + wire.CLASSIC_RAW
STOP, START, STOPPED, STARTED = (
    wire.CLASSIC_STOP,
    wire.CLASSIC_START,
    wire.CLASSIC_STOPPED,
    wire.CLASSIC_STARTED,
)
SCANNER = "scan:LMILaserLineProfiler:scanner-0:"


@contextmanager
def listening(serve):
    """A port that gives each connection to ``serve``, in a thread of its own."""
    threads = []

    def attend(connection):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with connection, suppress(OSError):
            serve(connection)

    def accept():
        with suppress(OSError):
            while True:
                threads.append(Thread(target=attend, args=[listener.accept()[0]], daemon=True))
                threads[-1].start()

    with socket.create_server((HOST, 0)) as listener:
        acceptor = Thread(target=accept, daemon=True)
        acceptor.start()
        try:
            yield listener.getsockname()[1]
        finally:
            listener.shutdown(socket.SHUT_RDWR)
            acceptor.join()
            for thread in threads:
                thread.join()


@contextmanager
def scripted(replies=(STOPPED, STARTED, STOPPED), data=(), *, protocol="classic", **options):
    """A client, and its requests, for a sensor that plays given bytes. None hangs up."""
    replies, requests = iter(replies), []

    def answer(connection):
        while size := connection.recv(4, socket.MSG_WAITALL):
            rest = connection.recv(int.from_bytes(size, "little") - 4, socket.MSG_WAITALL)
            requests.append(size + rest)
            if (reply := next(replies, b"")) is None:
                return
            connection.sendall(reply)

    def stream(connection):
        for chunk in data:
            if chunk is None:
                return
            connection.sendall(chunk)
        connection.recv(1)

    with listening(answer) as control_port, listening(stream) as data_port:
        ports = {"control_port": control_port, "data_port": data_port}
        yield GocatorClient(HOST, protocol, **ports, **options), requests


def gopxl_reply(status=1, kind="request", **payload):
    body = msgpack.packb({"type": kind, "status": status, "path": "/", "payload": payload})
    return wire.sized("00b0 01000000", len(body).to_bytes(4, "little").hex(), body.hex())


def test_classic_is_stopped_started_and_stopped_again():
    already_stopped = bytes.fromhex("0a000000 0110 18fcffff")
    with scripted([already_stopped, STARTED, STOPPED], [FRAME]) as (client, requests), client:
        assert next(client.profiles())[0] == wire.FRAME
    assert requests == [STOP, START, STOP]


@pytest.mark.parametrize(
    ("present", "added"),
    [
        ([], ["topUniformProfile", "stamp"]),
        ([SCANNER + "topUniformProfile"], ["stamp"]),
        ([SCANNER + "stamp", "tools:ProfileGroove-0:outputs:X"], ["topUniformProfile"]),
    ],
)
def test_gopxl_gets_only_the_outputs_that_it_lacks(present, added):
    outputs = gopxl_reply(map=[{"source": source} for source in present])
    replies = [gopxl_reply(0, "notification") + gopxl_reply(), gopxl_reply(), outputs]
    replies += [gopxl_reply()] * 5
    data = [wire.gopxl_stamp(), wire.GOPXL_UNIFORM]
    with scripted(replies, data, protocol="gopxl") as (client, requests), client:
        assert next(client.profiles())[0] == wire.FRAME

    assert all(r[4:10] == b"\x00\xb0" + (len(r) - 10).to_bytes(4, "little") for r in requests)
    add, placing = "/controls/gocator/outputs/commands/add", {"outputId": 0, "autoShift": True}
    assert [msgpack.unpackb(request[10:]) for request in requests] == [
        {"method": method, "path": path, "payload": payload, "args": {}}
        for method, path, payload in [
            ("call", "/system/commands/stop", {}),
            ("update", "/controls/gocator", {"enabled": True}),
            ("read", "/controls/gocator/outputs", {}),
            *[("call", add, {"source": SCANNER + name, **placing}) for name in added],
            ("read", "/controls/gocator", {}),
            ("call", "/system/commands/start", {}),
            ("call", "/system/commands/stop", {}),
        ]
    ]


@pytest.mark.parametrize("read_bytes", [1, 3, 69, 71, 1000])
def test_messages_survive_any_split_of_the_stream(read_bytes, monkeypatch):
    recv = socket.socket.recv
    with scripted(data=[FRAME * 3]) as (client, _), client, monkeypatch.context() as patch:
        patch.setattr(socket.socket, "recv", lambda s, n, *flags: recv(s, min(n, read_bytes)))
        heights = [profile.z for _, profile in islice(client.profiles(), 3)]
    assert np.array(heights) == pytest.approx(np.array([wire.Z_M] * 3), abs=2e-9, nan_ok=True)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "a profile .* none came in 0.2 s"),
        ([FRAME[:-1]], "a profile .* none came in 0.2 s"),
        (repeat(wire.sized("6380")), "a profile .* none came in 0.2 s"),
        ([FRAME, FRAME[:90], None], "closed the connection"),
        ([bytes.fromhex("ffffff7f 0580")], "corrupt: its size is 2147483647"),
        ([bytes(6)], "corrupt: its size is 0"),
        ([wire.sized("0580 2000")], "corrupt"),
    ],
)
def test_a_failing_stream_is_refused_and_the_laser_stopped(data, cause):
    sensor = scripted(data=data, timeout=0.2)
    with sensor as (client, requests), pytest.raises(Refusal, match=cause), client:
        list(client.profiles())
    assert requests == [STOP, START, STOP]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (bytes.fromhex("0a000000 0d10 18fcffff"), r"rejected start with status -1000 \(wrong"),
        (bytes.fromhex("0a000000 0d10 00000000"), "rejected start with status 0"),
        (STOPPED, "answers command 0x1001"),
        (b"", "none came in 0.2 s"),
        (None, "closed the connection"),
    ],
)
def test_a_failed_start_is_refused_and_the_laser_stopped(reply, cause):
    sensor = scripted([STOPPED, reply, STOPPED], start_timeout=0.2)
    with sensor as (client, requests), pytest.raises(Refusal, match=cause), client:
        pass
    assert requests == [STOP, START, STOP]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (gopxl_reply(-999), "rejected read /controls/gocator/outputs with status -999"),
        (wire.sized("00b0 1afcffff 00000000"), "status -998"),
        (gopxl_reply(map=[3]), "does not list"),
        (wire.sized("00b0 01000000 01000000 c1"), "corrupt"),
        (wire.sized("00b0 01000000 01000000 07"), "has no status"),
        (wire.sized("01b0 01000000 02000000 7b7d"), "not MessagePack"),
    ],
)
def test_a_bad_gopxl_reply_is_refused(reply, cause):
    sensor = scripted([gopxl_reply(), gopxl_reply(), reply], protocol="gopxl")
    with sensor as (client, _), pytest.raises(Refusal, match=cause), client:
        pass


def test_an_unconfirmed_stop_is_reported():
    sensor = scripted([STOPPED, STARTED, None])
    with sensor as (client, _), pytest.raises(Refusal, match="laser may still be on"), client:
        pass


def test_a_closed_port_is_named():
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        port = deaf.getsockname()[1]
        client = GocatorClient(HOST, "classic", control_port=port)
        with pytest.raises(Refusal, match=f"port {port} .* refused"), client:
            pass


@pytest.mark.parametrize(
    ("host", "protocol", "port", "cause"),
    [("", "gopxl", 1, "no default"), (HOST, "x", 1, "classic or"), (HOST, "gopxl", 0, "1 to")],
)
def test_bad_settings_are_rejected_before_connecting(host, protocol, port, cause):
    with pytest.raises(BadInput, match=cause):
        GocatorClient(host, protocol, control_port=port)


@pytest.fixture(params=["classic", "gopxl"])
def emulated(request):
    """A server, and a function that makes clients for it. GoPxL names its own data port."""
    with GocatorServer(request.param) as server:
        data_port = server.data_port if request.param == "classic" else None
        ports = {"control_port": server.control_port, "data_port": data_port}
        yield server, lambda: GocatorClient(HOST, request.param, **ports)


def random_profile(rng, width=4192):
    x, z = rng.uniform(-0.012, 0.012, (2, width)).astype(np.float32)
    return Profile(rng.uniform(0, 1e6), x, np.where(rng.random(width) < 0.1, np.nan, z))


def test_random_profiles_cross_the_wire_in_order_and_after_reconnecting(emulated):
    server, connect = emulated
    rng = np.random.default_rng(0)
    for _ in range(2):
        assert not server.running
        server.send(random_profile(rng))
        sent = [random_profile(rng, width) for width in (0, 1, *[4192] * 40)]
        with connect() as client:
            assert server.running
            for profile in sent:
                server.send(profile)
            numbers, received = zip(*islice(client.profiles(), len(sent)), strict=True)
        assert list(numbers) == list(range(len(sent)))
        for before, after in zip(sent, received, strict=True):
            assert after.stamp == pytest.approx(before.stamp, rel=0, abs=5e-7)
            points = [np.where(np.isnan(before.z), np.nan, before.x), before.z]
            np.testing.assert_allclose([after.x, after.z], points, rtol=0, atol=2e-7)


def test_a_client_that_stops_reading_is_dropped_and_replaced(emulated, monkeypatch):
    server, connect = emulated
    monkeypatch.setattr(gocator_server, "MAX_BACKLOG", 4)
    profile = Profile(1.0, *np.zeros((2, 100_000), np.float32))
    with connect() as stalled:
        for _ in range(100):
            server.send(profile)
        with pytest.raises(Refusal, match="closed the connection"):
            list(stalled.profiles())
        with connect() as fresh:
            server.send(profile)
            assert next(fresh.profiles())[0] == 0


def test_a_sensor_that_vanishes_is_refused_and_its_ports_come_free():
    with GocatorServer("gopxl") as server:
        ports = {"control_port": server.control_port, "data_port": server.data_port}
        with pytest.raises(Refusal, match="cannot listen"), GocatorServer("gopxl", **ports):
            pass
        client = GocatorClient(HOST, "gopxl", **ports).__enter__()
    with pytest.raises(Refusal, match="a profile") as caught:
        next(client.profiles())
    client.__exit__(caught.type, caught.value, caught.tb)
    assert "laser may still be on" in caught.value.__notes__[0]
    with GocatorServer("gopxl", **ports) as server, GocatorClient(HOST, "gopxl", **ports):
        assert server.running
