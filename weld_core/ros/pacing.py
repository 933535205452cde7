"""Recorded data at the speed at which it came."""

import time
from collections.abc import Callable, Iterable, Iterator


def paced[Item](
    items: Iterable[Item], time_of: Callable[[Item], float], rate: float = 1.0
) -> Iterator[Item]:
    """Hold each item back until its time, counted from the first one's, over ``rate``."""
    origin = None
    for item in items:
        due = time_of(item) / rate
        origin = time.monotonic() - due if origin is None else origin
        time.sleep(max(origin + due - time.monotonic(), 0))
        yield item
