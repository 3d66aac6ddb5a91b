"""Work shared among threads, each with one BLAS thread: on tall tables that beats threaded BLAS."""

import math
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_MOST_HELD = 8  # so that memory does not follow the number of cores

# OpenBLAS's limit holds for the whole process, so only one caller at a time may set and restore them.
_limiting = threading.Lock()
_owner = threading.local()


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its own BLAS must be loaded to be found)

    return ThreadpoolController().select(user_api="blas")


@contextmanager
def single_threaded_blas() -> Iterator[int]:
    """Hold BLAS to one thread, and yield the number of threads that the caller may use in its place.

    That is BLAS's own number, so `OMP_NUM_THREADS` and `threadpool_limits` govern our threads too.
    """
    if not _limiting.acquire(blocking=False):
        yield getattr(_owner, "threads", 1)
        return
    try:
        counts = [library.num_threads for library in _blas().lib_controllers]
        # A BLAS that cannot be controlled, such as Apple's, keeps its own threads.
        _owner.threads = min(counts, default=1)
        with _blas().limit(limits=1):
            yield _owner.threads
    finally:
        _owner.threads = 1
        _limiting.release()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept, since starting threads costs as much as a short pass.

    For use under `single_threaded_blas`, whose limit MKL and OpenMP keep to the thread that set it.
    """
    return ThreadPoolExecutor(threads, "factoscope", initializer=lambda: _blas().limit(limits=1))


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads


def _in_order(task: Callable[[T], R], pieces: Iterable[T], threads: int, held: float) -> Iterator[R]:
    running: deque[Future[R]] = deque()
    try:
        for piece in pieces:
            running.append(_pool(threads).submit(task, piece))
            if len(running) > held:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        # After a refusal or an interruption, nothing goes on working behind the caller's back.
        wait([future for future in running if not future.cancel()])


def in_threads(task: Callable[[T], R], pieces: Sequence[T]) -> Iterator[R]:
    """Give `task`'s results in the order of `pieces`, so that sums do not depend on the thread count."""
    if len(pieces) < 2:
        yield from map(task, pieces)
        return
    with single_threaded_blas() as threads:
        yield from map(task, pieces) if threads == 1 else _in_order(task, pieces, threads, math.inf)


def streamed_in_threads(task: Callable[[T], R], pieces: Iterable[T]) -> Iterator[R]:
    """As `in_threads`, for pieces that are too large to hold all at once."""
    with single_threaded_blas() as threads:
        held = min(threads, _MOST_HELD)
        yield from map(task, pieces) if threads == 1 else _in_order(task, pieces, held, held)


def read_ahead(blocks: Iterator[T]) -> Iterator[T]:
    """Read each block while the one before it is worked on."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, blocks, None)
            yield block


def slices(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into nearly equal runs of at most `size`."""
    count = max(1, -(-length // size))
    return [slice(length * index // count, length * (index + 1) // count) for index in range(count)]
