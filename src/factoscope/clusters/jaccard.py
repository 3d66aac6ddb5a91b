"""How well each cluster comes back when the rows are resampled, by Jaccard's index."""

import numpy as np

from factoscope.clusters.grain import Grain
from factoscope.clusters.partition import MOST_EXACT_ROWS, Hierarchy, Recipe
from factoscope.clusters.sample import Sample
from factoscope.clusters.separation import separation
from factoscope.core.types import Floats, Integers
from factoscope.progress import track

_MOST_DRAWN_ROWS = 2000


def mean_jaccard(
    sample: Sample,
    labels: Integers,
    n_pieces: int,
    recipe: Recipe,
    grain: Grain,
    n_draws: int,
    generator: np.random.Generator,
) -> Floats:
    """Each cluster's index with its best match among the redrawn rows' clusters, on average.

    Each draw is cut into `n_pieces`, of which the least separate are joined if the clusters are fewer.
    """
    count = int(labels.max()) + 1
    if tally := sample.tallied(MOST_EXACT_ROWS):  # so that a frequency table draws as its people do
        sample, labels = tally[0], labels[np.unique(tally[1], return_index=True)[1]]
    totals, seen = np.zeros((2, count))
    ends, units = np.cumsum(sample.counts), sample.shares / sample.counts
    for _ in track(range(n_draws), "Stability", n_draws):
        people = generator.random(int(min(ends[-1], _MOST_DRAWN_ROWS))) * ends[-1]
        rows, repeats = np.unique(np.searchsorted(ends, people, "right"), return_counts=True)
        shares = units[rows] * repeats
        drawn = Sample(sample.points[rows], shares / shares.sum(), repeats.astype(float))
        possible = min(n_pieces, len(np.unique(drawn.points.round(9), axis=0)))
        again, _ = Hierarchy.of(drawn, possible, generator, recipe.linkage).clusters(
            possible, recipe.consolidate
        )
        if possible > count:
            again = separation(drawn, again, possible, grain).groups(count)[again]
        shared = np.bincount(labels[rows] * count + again, shares, count**2).reshape(count, count)
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        totals += (shared / np.where(either > 0, either, 1)).max(axis=1)
        seen += shared.any(axis=1)
    return totals / np.where(seen > 0, seen, np.nan)
