"""A cap on processor time, for the work whose size cannot be told beforehand."""

import ctypes
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from factoscope.errors import DataError
from factoscope.messages import say

MOST_SECONDS = 10.0

_is_watched: ContextVar[bool] = ContextVar("is_watched", default=False)


class _OutOfTime(BaseException):
    """Not an `Exception`, which SymPy would catch here and there."""


@contextmanager
def time_limit() -> Iterator[None]:
    """Refuse what is still running after `MOST_SECONDS`. Also a decorator; inner uses share the outer's cap.

    A timer signal would work neither on Windows nor outside the main thread.
    """
    if _is_watched.get():
        yield
        return
    worker, deadline = ctypes.c_ulong(threading.get_ident()), time.process_time() + MOST_SECONDS
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            if time.process_time() > deadline and not done.is_set():
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(_OutOfTime))

    watcher, token = threading.Thread(target=watch, daemon=True), _is_watched.set(True)
    try:
        try:
            watcher.start()
            yield
        finally:
            done.set()
            _is_watched.reset(token)
            watcher.join()
    except (_OutOfTime, RecursionError):
        raise DataError(
            say(
                "Exact arithmetic takes at most {most_seconds:g} seconds, and this needs more. Give values "
                "to the symbols, or something smaller.",
                most_seconds=MOST_SECONDS,
            )
        ) from None
