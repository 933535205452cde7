"""ROS 2 bags, read one message at a time and without ROS."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from rosbags.interfaces import Connection
from rosbags.rosbag2 import Reader

from weld_core.errors import BadInput
from weld_core.messages import typestore

_END_OF_TIME = 9e9  # in nanoseconds, this still fits 63 bits


class Entry(NamedTuple):
    """A message, and the time in seconds at which the recorder received it."""

    topic: str
    received: float
    message: Any


@contextmanager
def _storage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(str(error)) from error
    except Exception as error:  # those of MCAP, SQLite, zstd and CDR share no narrower base
        raise BadInput(f"this is no ROS 2 bag, or it is truncated or damaged: {error}") from error


@dataclass(frozen=True)
class Bag:
    """An open bag, or the stretch of it that was received between two times."""

    reader: Reader
    start: float = 0.0
    stop: float = _END_OF_TIME

    @property
    def _connections(self) -> list[Connection]:
        # The files' own: rosbags skips a topic whose QoS in metadata.yaml differs from theirs.
        files: Any = getattr(self.reader.storage, "storages", [self.reader.storage])
        return [each for file in files for each in file.connections if each.msgcount]

    def topics(self, *kinds: str) -> list[str]:
        """The topics that have messages of any of the types, given as ``package/Type``."""
        wanted = {kind.replace("/", "/msg/") for kind in kinds}
        return sorted({each.topic for each in self._connections if each.msgtype in wanted})

    def between(self, start: float, stop: float = _END_OF_TIME) -> "Bag":
        """The part of this stretch that lies between two times."""
        return replace(self, start=max(start, self.start), stop=min(stop, self.stop))

    def window(self, start: float, stop: float) -> "Bag":
        """As `between`, in seconds from the first message."""
        first, duration = self.reader.start_time / 1e9, self.reader.duration / 1e9
        if not start <= duration or not start < stop:
            raise BadInput(f"nothing lies between {start:g} and {stop:g} s of its {duration:.1f} s")
        return self.between(first + start - 1e-6, first + stop)

    def read(self, *topics: str) -> Iterator[Entry]:
        """The topics' messages as they were received. Two reads must not take turns."""
        connections = [each for each in self._connections if each.topic in topics]
        if not connections or self.start >= self.stop:
            return
        span = round(self.start * 1e9), round(self.stop * 1e9)
        with _storage_errors():
            for each, time, raw in self.reader.messages(connections, *span):
                yield Entry(each.topic, time / 1e9, typestore().deserialize_cdr(raw, each.msgtype))

    def first(self, topic: str) -> Entry:
        """A topic's first message in the whole bag."""
        if (entry := next(Bag(self.reader).read(topic), None)) is None:
            raise BadInput(f"the messages of {topic} are missing; the bag is damaged")
        return entry


@contextmanager
def open_bag(path: Path) -> Iterator[Bag]:
    """Open a bag's folder, or a bare ``.mcap`` or ``.db3``. Any `BadInput` then names the path."""
    try:
        with ExitStack() as stack:
            with _storage_errors():
                reader = stack.enter_context(Reader(path))
            yield Bag(reader)
    except BadInput as error:
        raise BadInput(f"{path}: {error}") from error


def choose_topic(
    what: str, option: str, wish: str | None, topics: Sequence[str], *likes: Callable[[str], bool]
) -> str:
    """The one topic that will do, or an error that lists the candidates.

    Args:
        what: What the topic carries, for the error.
        option: The command's option that names it, likewise.
        wish: The topic that the user named, if any.
        topics: Those of the right type.
        likes: Tests that narrow the choice in turn, each unless it would leave nothing.
    """
    if wish is not None:
        if wish not in topics:
            raise BadInput(f"{wish} is no topic of {what}; it has {', '.join(topics) or 'none'}")
        return wish
    for like in likes:
        topics = [*filter(like, topics)] or topics
    if not topics:
        raise BadInput(f"it has no topic of {what}")
    if len(topics) > 1:
        raise BadInput(f"choose its topic of {what} with {option}: {', '.join(topics)}")
    return topics[0]
