"""Independent pieces of work, spread over the cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context


def in_workers[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    workers: int | None = None,
    chunk: int = 1,
) -> Iterator[Result]:
    """``map`` in fresh processes, by default one for each core, which take ``chunk`` at a time.

    They are spawned, since a fork would copy the locks of our libraries' threads.
    """
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        yield from pool.map(work, items, chunksize=chunk)
