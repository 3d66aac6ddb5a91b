"""Weighted points, and how many observations they stand for."""

from dataclasses import dataclass, replace

import numpy as np

from factoscope.core.types import Floats, Integers


@dataclass(frozen=True)
class Sample:
    """`shares` are positive and sum to 1. A point's `count` is 1, but in a frequency table."""

    points: Floats
    shares: Floats
    counts: Floats

    def take(self, rows: Integers) -> "Sample":
        shares = self.shares[rows]
        return Sample(self.points[rows], shares / shares.sum(), self.counts[rows])

    def tallied(self, most: int) -> tuple["Sample", Integers] | None:
        """Each distinct point once, and every point's place among them; None if there are over `most`."""
        direction = np.random.default_rng(0).uniform(1, 2, self.points.shape[1])
        unit = 1e-10 * np.abs(self.points).max() or 1.0
        for points in (self.points[: 2 * most], self.points):  # the first rows often settle it
            keys = (np.round(points / unit) * direction).sum(axis=1)
            _, first, places = np.unique(keys, return_index=True, return_inverse=True)
            if len(first) > most:
                return None
        shares, counts = (np.bincount(places, values).astype(float) for values in (self.shares, self.counts))
        return Sample(self.points[first], shares, counts), places

    def thinned(
        self, cells: Integers, per_cell: int, generator: np.random.Generator
    ) -> tuple["Sample", Integers]:
        """About `per_cell` points of each cell, which weigh for all of it, so that no small group is lost."""
        chances = np.minimum(per_cell / np.bincount(cells), 1)[cells]
        (rows,) = np.nonzero(generator.random(len(cells)) < chances)
        return replace(self, shares=self.shares / chances).take(rows), rows


def effective_size(shares: Floats, counts: Floats) -> float:
    """Kish's number of observations, where a point's share is spread evenly over its count."""
    return float(shares.sum() ** 2 / (shares @ (shares / counts))) if len(shares) else 0.0
