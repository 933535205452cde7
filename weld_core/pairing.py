"""Items from several streams that belong to one instant, such as colour and depth."""

from collections.abc import Iterable


class Pairing[Item]:
    """Matches items by stamp. Each stream is in order, but may lag the others or have holes.

    Attributes:
        lost: For each stream, how many sets were given up because its item never came.
    """

    def __init__(self, streams: Iterable[str], *, tolerance: float = 0.004, depth: int = 30):
        """Start with nothing waiting.

        Args:
            streams: The names of the streams that make up a set.
            tolerance: Seconds by which the stamps of a set may differ from its first.
            depth: How many incomplete sets may wait. It bounds memory, and a stream's lag.
        """
        self.lost = dict.fromkeys(streams, 0)
        self._tolerance, self._depth = tolerance, depth
        self._waiting: dict[float, dict[str, Item]] = {}

    def add(self, stream: str, stamp: float, item: Item) -> dict[str, Item] | None:
        """The set that this item completes, by stream, or None."""
        key = next((key for key in self._waiting if abs(key - stamp) <= self._tolerance), stamp)
        items = self._waiting.setdefault(key, {})
        items[stream] = item
        if items.keys() == self.lost.keys():
            for passed in [other for other in self._waiting if other < key]:
                self._give_up(passed)
            return self._waiting.pop(key)
        if len(self._waiting) > self._depth:
            self._give_up(next(iter(self._waiting)))
        return None

    def _give_up(self, key: float) -> None:
        for stream in self.lost.keys() - self._waiting.pop(key).keys():
            self.lost[stream] += 1
