"""Weighted k-means: to consolidate a partition, and to sum up a large table in small cells."""

import numpy as np

from factoscope.core.threads import in_threads, slices
from factoscope.core.types import Floats, Integers

_BLOCK_CELLS = 1 << 16
_TASKS = 16
_MOST_STEPS = 50
_SETTLED = 1e-5  # the centres' squared move, as a share of the inertia
_LOOKAHEAD = 128


def nearest(points: Floats, centers: Floats) -> Integers:
    """The closest centre to each point."""
    across, half_norms = np.ascontiguousarray(centers.T), np.einsum("ij,ij->i", centers, centers) / 2
    found, runs = np.empty(len(points), np.intp), slices(len(points), max(_BLOCK_CELLS // len(centers), 16))

    def search(blocks: slice) -> None:
        for rows in runs[blocks]:
            closeness = points[rows] @ across
            closeness -= half_norms
            closeness.argmax(axis=1, out=found[rows])

    list(in_threads(search, slices(len(runs), max(len(runs) // _TASKS, 4))))
    return found


def squared_distances(points: Floats, centers: Floats, labels: Integers) -> Floats:
    """From each point to its own centre."""
    squares = np.zeros(len(points))
    for axis, center in zip(points.T, centers.T, strict=True):
        squares += (axis - center[labels]) ** 2
    return squares


def centroids(points: Floats, weights: Floats, labels: Integers, count: int) -> tuple[Floats, Floats]:
    """Each cluster's centre, at 0 if it is empty, and its weight."""
    masses = np.bincount(labels, weights, count).astype(float)
    sums = np.column_stack([np.bincount(labels, weights * axis, count) for axis in points.T])
    return sums / np.where(masses > 0, masses, 1)[:, None], masses


def lloyd(points: Floats, weights: Floats, centers: Floats, most_steps: int = _MOST_STEPS) -> Floats:
    """Move all the points at once, until the centres settle. A centre that loses its points stays put."""
    inertia = weights @ np.einsum("ij,ij->i", points, points)
    for _ in range(most_steps):
        moved, masses = centroids(points, weights, nearest(points, centers), len(centers))
        step = masses @ ((moved - centers) ** 2).sum(axis=1)
        centers = np.where(masses[:, None] > 0, moved, centers)
        if step <= _SETTLED * inertia:
            break
    return centers


def small_cells(points: Floats, weights: Floats, count: int, generator: np.random.Generator) -> Integers:
    """At most `count` cells. Half of them start at far points, so that a small group gets its own."""
    sample = generator.choice(len(points), 20 * count, p=weights / weights.sum())
    seeds = np.unique(points[sample[: count // 2]], axis=0)
    pull = weights * squared_distances(points, seeds, nearest(points, seeds))
    if pull.any():
        far = generator.choice(len(points), count // 2, p=pull / pull.sum())
        seeds = np.unique(np.vstack([seeds, points[far]]), axis=0)
    labels = nearest(points, lloyd(points[sample], np.ones(len(sample)), seeds, most_steps=5))
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def hartigan(points: Floats, weights: Floats, counts: Floats, labels: Integers) -> Integers:
    """Hartigan and Wong's k-means: move one point at a time, in order, whenever that lowers the inertia.

    It allows for how the move shifts both centres, and so goes on where Lloyd's steps would stop. A point
    that stands for `counts` observations moves whole if one of them would, since the others would follow.
    """
    count = int(labels.max()) + 1
    centers, _ = centroids(points, weights, labels, count)
    closest = np.argsort(((centers**2).sum(axis=1) - 2 * points @ centers.T), axis=1, kind="stable")
    if len(np.unique(closest[:, 0])) == count:
        labels = closest[:, 0]
    rivals = np.where(closest[:, 0] == labels, closest[:, 1], closest[:, 0])
    state = _Transfers(points, weights, counts, labels.copy(), rivals)
    while state.sweep(to_rival_only=False):
        while state.sweep(to_rival_only=True):
            pass
    return state.labels


class _Transfers:
    """A partition that changes point by point. A point's rival is the cluster that it would join next."""

    def __init__(
        self, points: Floats, weights: Floats, counts: Floats, labels: Integers, rivals: Integers
    ) -> None:
        self.units = weights / counts
        self.points, self.weights, self.labels, self.rivals = points, weights, labels, rivals
        self.centers, self.masses = centroids(points, weights, labels, int(labels.max()) + 1)
        self.sizes = np.bincount(labels)
        self.norms = np.einsum("ij,ij->i", points, points)
        self.rounding = 1e-13 * self.norms.max()

    def sweep(self, to_rival_only: bool) -> bool:
        """Go once through the points, and tell whether any moved."""
        start, length, moved = 0, _LOOKAHEAD, False
        while start < len(self.points):
            rows = slice(start, start + length)
            targets, gains = self._best_moves(rows, to_rival_only)
            stay = int(gains.argmax()) if gains.any() else len(gains)
            self.rivals[start : start + stay] = targets[:stay]
            if stay < len(gains):
                self._move(start + stay, targets[stay])
                start, length, moved = start + stay + 1, _LOOKAHEAD, True
            else:
                start, length = start + length, 2 * length
        return moved

    def _best_moves(self, rows: slice, to_rival_only: bool) -> tuple[Integers, np.ndarray]:
        own, weights = self.labels[rows], self.units[rows]
        index = np.arange(len(own))
        squares = self.points[rows] @ (-2 * self.centers.T)
        squares += self.norms[rows, None] + (self.centers**2).sum(axis=1)
        costs = squares * (self.masses / (self.masses + weights[:, None]))
        costs[index, own] = np.inf
        targets = self.rivals[rows] if to_rival_only else costs.argmin(axis=1)
        rest = 1 - weights / self.masses[own]
        gains = squares[index, own] - self.rounding > costs[index, targets] * rest
        return targets, gains & (self.sizes[own] > 1) & (rest > 1e-12)

    def _move(self, row: int, target: int) -> None:
        source = self.labels[row]
        for cluster, sign in ((source, -1), (target, 1)):
            weight = sign * self.weights[row]
            self.sizes[cluster] += sign
            self.masses[cluster] += weight
            self.centers[cluster] += (self.points[row] - self.centers[cluster]) * (
                weight / self.masses[cluster]
            )
        self.labels[row], self.rivals[row] = target, source
