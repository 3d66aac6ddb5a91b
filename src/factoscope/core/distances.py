"""Distances between all the rows of two tables, a block at a time."""

from collections.abc import Callable
from functools import partial

import numpy as np

from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Flags, Floats

Kernel = Callable[[Floats, Floats], Floats]

_BLOCK_ROWS = 256


def kernel_for(name: str, rows: Floats, is_level: Flags) -> Kernel:
    """Some distances take their units from the fitted `rows`.

    `is_level` flags the columns that hold codes.
    """
    from scipy.spatial.distance import cdist

    if name == "gower":
        ranges = np.fmax.reduce(rows) - np.fmin.reduce(rows)
        return partial(_gower, np.where(is_level | ~(ranges > 0), 1, ranges), is_level)
    if name == "seuclidean":
        return partial(cdist, metric=name, V=np.where(np.ptp(rows, axis=0) > 0, rows.var(axis=0, ddof=1), 1))
    if name == "mahalanobis":
        return partial(cdist, metric=name, VI=np.linalg.pinv(np.atleast_2d(np.cov(rows.T))))
    own: dict[str, Kernel] = {
        "euclidean": partial(_euclidean, rows.mean(axis=0)),
        "braycurtis": _bray_curtis,
        "jaccard": _jaccard,
    }
    return own.get(name) or partial(cdist, metric="cityblock" if name == "manhattan" else name)


def squared_distances(kernel: Kernel, rows: Floats, others: Floats | None = None) -> Floats:
    """Among the rows, of which only half are then worked out; or from them to the others."""
    out = np.empty((len(rows), len(rows if others is None else others)))

    def fill(pair: tuple[slice, slice]) -> None:
        first, second = pair
        block = kernel(rows[first], (rows if others is None else others)[second])
        out[first, second] = np.square(block, out=block)
        if others is None:
            out[second, first] = block.T

    runs = slices(len(rows), _BLOCK_ROWS)
    across = runs if others is None else slices(len(others), _BLOCK_ROWS)
    pairs = [(run, each) for run in runs for each in across if others is not None or each.start >= run.start]
    list(in_threads(fill, pairs))
    if others is None:
        np.fill_diagonal(out, 0)
    return out


def _euclidean(center: Floats, first: Floats, second: Floats) -> Floats:
    first, second = first - center, second - center
    squares = np.einsum("ij,ij->i", first, first)[:, None] + np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.maximum(squares - 2 * first @ second.T, 0))


def _bray_curtis(first: Floats, second: Floats) -> Floats:
    from scipy.spatial.distance import cdist

    return cdist(first, second, "cityblock") / (first.sum(axis=1)[:, None] + second.sum(axis=1))


def _jaccard(first: Floats, second: Floats) -> Floats:
    first, second = np.sign(first), np.sign(second)
    shared = first @ second.T
    return 1 - shared / (first.sum(axis=1)[:, None] + second.sum(axis=1) - shared)


def _gower(ranges: Floats, is_level: Flags, first: Floats, second: Floats) -> Floats:
    """The mean over the columns that both rows have; NaN if there is none."""
    totals = np.zeros((len(first), len(second)))
    for left, right, coded in zip((first / ranges).T, (second / ranges).T, is_level, strict=True):
        steps = np.abs(left[:, None] - right)
        totals += np.fmax(np.minimum(steps, 1) if coded else steps, 0)
    counts = np.isfinite(first).astype(float) @ np.isfinite(second).T
    return totals / np.where(counts > 0, counts, np.nan)
