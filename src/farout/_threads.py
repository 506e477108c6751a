"""An ordered, bounded map over plain threads. NumPy, Polars and our kernels release the GIL."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cache
from itertools import chain, islice
from typing import TypeVar

from farout._errors import FaroutError

Item = TypeVar("Item")
Out = TypeVar("Out")

# Each thread holds a batch, so this also bounds memory on large machines.
MOST_THREADS = 8
_NAME = "farout-worker"


def thread_count() -> int:
    chosen = os.environ.get("FAROUT_THREADS")
    if chosen:
        if not chosen.isdecimal() or int(chosen) < 1:
            raise FaroutError(f"FAROUT_THREADS must be a whole number from 1 up, not {chosen!r}.")
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, _NAME)


if hasattr(os, "register_at_fork"):
    # A child process has none of its parent's threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def threaded(function: Callable[[Item], Out], items: Iterable[Item]) -> Iterator[Out]:
    """`map`, in order, working a few items ahead. A call from a worker runs in that worker."""
    rest = iter(items)
    first = list(islice(rest, 2))
    if len(first) < 2 or threading.current_thread().name.startswith(_NAME) or (workers := thread_count()) == 1:
        yield from map(function, chain(first, rest))
        return
    pool = _pool(workers)
    pending: deque[Future[Out]] = deque()
    try:
        for item in chain(first, rest):
            # The context carries NumPy's error state.
            pending.append(pool.submit(copy_context().run, function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        wait([future for future in pending if not future.cancel()])
