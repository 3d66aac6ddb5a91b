import multiprocessing
import sys
import threading
from contextlib import ExitStack
from functools import cache

import pytest

from factoscope.core import threads


class PerThreadBlas(threading.local):
    """A controller whose limit, like MKL's, holds only in the thread that set it."""

    num_threads = 4

    @property
    def lib_controllers(self):
        return [self]

    def limit(self, limits):
        restore = ExitStack()
        restore.callback(setattr, self, "num_threads", self.num_threads)
        self.num_threads = limits
        return restore


@pytest.mark.parametrize("run", [threads.in_threads, threads.streamed_in_threads])
@pytest.mark.parametrize("allowed", [1, 3])
def test_each_worker_has_one_blas_thread(run, allowed, monkeypatch):
    blas = PerThreadBlas()
    monkeypatch.setattr(threads, "_blas", lambda: blas)
    monkeypatch.setattr(threads, "_pool", cache(threads._pool.__wrapped__))  # workers that know this BLAS
    blas.num_threads = allowed
    assert list(run(lambda piece: blas.num_threads, range(8))) == [1] * 8
    assert blas.num_threads == allowed


def _doubled(_):
    return list(threads.in_threads(lambda piece: 2 * piece, range(4)))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_gets_threads_of_its_own():
    expected = _doubled(None)
    child = multiprocessing.get_context("fork").Process(target=lambda: sys.exit(_doubled(None) != expected))
    child.start()
    child.join(20)
    child.kill()
    assert child.exitcode == 0
