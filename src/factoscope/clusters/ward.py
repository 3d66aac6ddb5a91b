"""Ward's tree of weighted points, in linear memory."""

import numpy as np

from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats, Integers

_BLOCK_CELLS = 1 << 16  # of distances at a time, which stay in cache
_TASKS = 8


def ward(points: Floats, weights: Floats) -> Floats:
    """The tree as a SciPy linkage matrix, whose heights are the inertia that each merge loses.

    A merge never brings a cluster nearer to a third, so all pairs of mutual nearest neighbours merge in
    the same round, and only the clusters that lost their neighbour look for another.

    >>> ward(np.array([[0.0], [1.0], [5.0]]), np.array([1.0, 1.0, 2.0]))[:, 2]
    array([ 0.5 , 20.25])
    """
    n_leaves = len(points)
    centers = points - np.median(points, axis=0)
    children, heights = np.empty((n_leaves - 1, 2), int), np.zeros(2 * n_leaves - 1)
    kept, nodes, masses, made = _merge_duplicates(centers, weights, children)
    centers, neighbours, stale = centers[kept], np.zeros(len(kept), int), np.arange(len(kept))
    while len(nodes) > 1:
        neighbours[stale] = _nearest(centers, masses, stale)
        own = np.arange(len(nodes))
        (first,) = np.nonzero((neighbours[neighbours] == own) & (own < neighbours))
        if not len(first):
            # Rounding can turn ties into a ring with no mutual pair. The closest pair is always right.
            first = _losses(centers, masses, own, neighbours).argmin(axis=0, keepdims=True)
        second, new = neighbours[first], made + np.arange(len(first))
        children[new] = np.column_stack([nodes[first], nodes[second]])
        below = heights[children[new]].max(axis=1)
        heights[n_leaves + new] = np.maximum(_losses(centers, masses, first, second), below)
        masses[first] += masses[second]
        centers[first] += (centers[second] - centers[first]) * (masses[second] / masses[first])[:, None]
        nodes[first], made = n_leaves + new, made + len(first)
        merged, alive = np.zeros(len(nodes), bool), np.ones(len(nodes), bool)
        merged[first] = merged[second] = True
        alive[second] = False
        stale = np.flatnonzero(merged[neighbours][alive])
        neighbours = (np.cumsum(alive) - 1)[neighbours[alive]]
        centers, masses, nodes = centers[alive], masses[alive], nodes[alive]
    return in_rising_order(children, heights[n_leaves:])


def cut(tree: Floats, n_clusters: int) -> Integers:
    """The cluster of each leaf, once the last merges are undone."""
    n_leaves = len(tree) + 1
    parents = np.arange(2 * n_leaves - 1)
    done = n_leaves - n_clusters
    parents[tree[:done, :2].astype(int)] = n_leaves + np.arange(done)[:, None]
    while ((higher := parents[parents]) != parents).any():
        parents = higher
    return np.unique(parents[:n_leaves], return_inverse=True)[1]


def _merge_duplicates(
    points: Floats, weights: Floats, children: Integers
) -> tuple[Integers, Integers, Floats, int]:
    """Chain equal points at no loss: left to the rounds, each would take one. Fills the first `children`."""
    grid = np.round(points / (1e-13 * np.abs(points).max() or 1.0))
    order = np.lexsort(grid.T[::-1])
    repeats = np.append(False, (grid[order[1:]] == grid[order[:-1]]).all(axis=1))
    nodes = np.where(repeats, len(points) + np.cumsum(repeats) - 1, order)
    (later,), (starts,) = np.nonzero(repeats), np.nonzero(~repeats)
    children[: len(later)] = np.column_stack([nodes[later - 1], order[later]])
    tops = nodes[np.append(starts[1:], len(points)) - 1]
    return order[starts], tops, np.add.reduceat(weights[order], starts), len(later)


def _losses(centers: Floats, masses: Floats, first: Integers, second: Integers) -> Floats:
    steps = centers[first] - centers[second]
    return np.einsum("ij,ij->i", steps, steps) / (1 / masses[first] + 1 / masses[second])


def _nearest(centers: Floats, masses: Floats, asking: Integers) -> Integers:
    """For each asking cluster, the other one that it would lose the least inertia by joining."""
    norms, ones, inverse = np.einsum("ij,ij->i", centers, centers), np.ones(len(centers)), 1 / masses
    # One product gives |a|² − 2a·b + |b|².
    left = np.column_stack([-2 * centers[asking], norms[asking], ones[asking]])
    right = np.vstack([centers.T, ones, norms])
    equal, found = masses.min() == masses.max(), np.empty(len(asking), int)

    def search(blocks: slice) -> None:
        for rows in runs[blocks]:
            losses, own = left[rows] @ right, asking[rows]
            if not equal:
                losses /= inverse[own, None] + inverse
            losses[np.arange(len(own)), own] = np.inf
            found[rows] = losses.argmin(axis=1)

    runs = slices(len(asking), max(_BLOCK_CELLS // len(centers), 4))
    list(in_threads(search, slices(len(runs), max(len(runs) // _TASKS, 16))))
    return found


def in_rising_order(children: Integers, heights: Floats) -> Floats:
    """Merges in rising order, with the nodes numbered again and their leaves counted."""
    n_leaves, order = len(children) + 1, np.argsort(heights, kind="stable")
    numbers = np.arange(2 * n_leaves - 1)
    numbers[n_leaves + order] = numbers[n_leaves:].copy()
    pairs, sizes = np.sort(numbers[children[order]], axis=1), [1] * n_leaves
    for first, second in pairs.tolist():
        sizes.append(sizes[first] + sizes[second])
    return np.column_stack([pairs, heights[order], sizes[n_leaves:]])
