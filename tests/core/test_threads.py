import threading
from contextlib import ExitStack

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
    blas.num_threads = allowed
    assert list(run(lambda piece: blas.num_threads, range(8))) == [1] * 8
    assert blas.num_threads == allowed
