"""The sampling covariance of polychoric, polyserial and Pearson correlations, from each row's influence.

Correlations are listed as `numpy.triu_indices(n_items, 1)` lists them. An influence includes what the row
does through the thresholds, means and deviations. A row with gaps bears on the pairs that it has.
"""

from collections.abc import Iterator

import numpy as np
from scipy.special import ndtr

from factoscope.core.threads import slices
from factoscope.core.types import Flags, Floats, Integers
from factoscope.factors.pairwise import ratio
from factoscope.factors.polychoric import LARGEST_CORRELATION, cell_scores, normal_density, thresholds_of

_CELLS_AT_ONCE = 1 << 22
_LARGEST_VARIANCE = 1 / 3  # that of a correlation drawn at random


def asymptotic_covariance(
    values: Floats, ordinal: Flags, matrix: Floats, weights: Floats | None = None, counts: bool = False
) -> Floats:
    """The covariance of the estimates in `matrix`, pairs by pairs. Times the rows, it is lavaan's Γ.

    `values` is rows by items, with NaN for gaps, and `ordinal` marks the items that were taken for cut
    normal variables. `weights` are sampling weights, unless `counts` says that they repeat rows.

    >>> rows = np.random.default_rng(0).standard_normal((10_000, 2))
    >>> (10_000 * asymptotic_covariance(rows, np.zeros(2, bool), np.corrcoef(rows.T))).round(1)
    array([[1.]])
    """
    covariance = np.zeros((len(matrix) * (len(matrix) - 1) // 2,) * 2)
    for block in row_influences(values, ordinal, matrix, weights, counts):
        covariance += block.T @ block
    return covariance


def row_influences(
    values: Floats,
    ordinal: Flags,
    matrix: Floats,
    weights: Floats | None = None,
    counts: bool = False,
    thresholds: bool = False,
) -> Iterator[Floats]:
    """Blocks B, rows by pairs, whose BᵀB sum to the covariance. Each takes about 32 MB at most.

    With `thresholds`, a column for each threshold follows, item by item.
    """
    weights = np.ones(len(values)) if weights is None else weights
    values, weights = values[weights > 0], weights[weights > 0]
    if not counts:
        weights = weights / weights.max()
        weights *= weights.sum() / (weights @ weights)  # so that they sum to Kish's number of rows
    first, second = np.triu_indices(len(matrix), 1)
    cut = ordinal[first] & ordinal[second]
    items = _Items(values, ordinal, weights)
    crossed = _Polychoric(items, first[cut], second[cut], matrix)
    moments = None if cut.all() else _ProductMoment(items, first[~cut], second[~cut], matrix)
    for rows in slices(len(values), max(_CELLS_AT_ONCE // len(first), 16)):
        block = crossed.influence(rows)
        if moments:
            whole = np.empty((len(first), block.shape[1]))
            whole[cut], whole[~cut] = block, moments.influence(rows)
            block = whole
        if thresholds:
            owners, cuts = np.nonzero(items.exists[:, 1:])
            block = np.vstack([block, items.moves[owners[:, None], cuts[:, None], items.codes[owners, rows]]])
        block *= np.sqrt(weights[rows]) if counts else weights[rows]
        yield block.T


class _Items:
    """Items by rows. An ordinal item's codes run from 0, and `n_levels` marks a gap."""

    def __init__(self, values: Floats, ordinal: Flags, weights: Floats) -> None:
        self.values, self.ordinal, self.weights = values.T, ordinal, weights
        self.present = ~np.isnan(self.values)
        self.totals = self.present @ weights
        levels = {at: np.unique(self.values[at, self.present[at]]) for at in np.flatnonzero(ordinal)}
        self.n_levels = size = max([2, *map(len, levels.values())])
        self.codes = np.full(self.values.shape, size, dtype=np.int16)
        self.steps, tallies = np.zeros((len(ordinal), size - 1)), np.zeros((len(ordinal), size))
        for at, own in levels.items():
            self.codes[at, self.present[at]] = np.searchsorted(own, self.values[at, self.present[at]])
            self.steps[at, : len(own[1:])] = np.diff(own)
            tallies[at] = np.bincount(self.codes[at], weights, size + 1)[:-1]
        self.exists = tallies > 0
        tallies[~self.exists.any(axis=1), 0] = 1
        self.thresholds = thresholds_of(tallies)
        # Item, threshold, answer: how far one row with that answer moves the threshold.
        moves = np.tri(size - 1, size) - ndtr(self.thresholds)[:, :, None]
        moves *= ratio(1.0 * self.exists[:, 1:], normal_density(self.thresholds) * self.totals[:, None])[
            ..., None
        ]
        self.moves = np.pad(moves, ((0, 0), (0, 0), (0, 1)))


class _Polychoric:
    """A row's influence on a pair depends only on its two answers, so it is looked up in a table."""

    def __init__(self, items: _Items, first: Integers, second: Integers, matrix: Floats) -> None:
        self.items, self.first, self.second = items, first, second
        side = items.n_levels + 1
        self.tables = np.empty((len(first), side, side))
        for pairs in slices(len(first), max(_CELLS_AT_ONCE // max(len(items.weights), 16 * side**2), 1)):
            self.tables[pairs] = self._tabulate(first[pairs], second[pairs], matrix)

    def influence(self, rows: slice) -> Floats:
        return self.tables.take(self._cells(self.first, self.second, rows))

    def _cells(self, first: Integers, second: Integers, rows: slice) -> Integers:
        codes, side = self.items.codes[:, rows], self.items.n_levels + 1
        return (codes * side)[first] + codes[second] + side**2 * np.arange(len(first))[:, None]

    def _tabulate(self, first: Integers, second: Integers, matrix: Floats) -> Floats:
        items, side = self.items, self.items.n_levels + 1
        cells, weights = self._cells(first, second, slice(None)), np.tile(items.weights, len(first))
        flat = np.bincount(cells.ravel(), weights, len(first) * side**2).astype(float)
        tallies = flat.reshape(-1, side, side)[:, :-1, :-1]
        estimates = np.clip(matrix[first, second], -LARGEST_CORRELATION, LARGEST_CORRELATION)
        shared = tallies.sum(axis=(1, 2), keepdims=True)
        scores, information, by_first, by_second = cell_scores(
            ratio(tallies, shared), items.thresholds[first], items.thresholds[second], estimates
        )
        tables = np.pad(ratio(scores, shared), ((0, 0), (0, 1), (0, 1)))
        tables -= np.einsum("st,sta->sa", by_first, items.moves[first])[:, :, None]
        tables -= np.einsum("st,sta->sa", by_second, items.moves[second])[:, None, :]
        # A table with an empty corner leaves the likelihood flat, and the variance without bound.
        least = np.sqrt(ratio(information, _LARGEST_VARIANCE * shared.ravel()))
        return ratio(tables, np.maximum(information, least)[:, None, None])


class _ProductMoment:
    """Pearson's r, which a polyserial correlation multiplies by the ordinal item's s / Σ φ(τ)·Δy."""

    def __init__(self, items: _Items, first: Integers, second: Integers, matrix: Floats) -> None:
        self.present, self.first, self.second = items.present, first, second
        totals, ordinal = items.totals[:, None], items.ordinal
        means = ratio(np.nan_to_num(items.values) @ items.weights, items.totals)
        centred = np.nan_to_num(items.values - means[:, None])
        deviations = np.sqrt(ratio(centred**2 @ items.weights, items.totals))
        self.standard = ratio(centred, deviations[:, None])
        jumps = normal_density(items.thresholds) * items.steps
        gains = np.where(ordinal & (deviations > 0), ratio(deviations, jumps.sum(axis=1)), 1.0)
        pulls = np.einsum(
            "it,ita->ia", ratio(jumps, jumps.sum(axis=1, keepdims=True)) * items.thresholds, items.moves
        )
        # How far each row moves the logarithm of each item's gain.
        self.drifts = ratio((self.standard**2 - 1) * items.present * ordinal[:, None], 2 * totals)
        self.drifts += np.take_along_axis(pulls, items.codes, axis=1)
        self.estimates, gain = matrix[first, second][:, None], (gains[first] * gains[second])[:, None]
        shared = ((items.present * items.weights) @ items.present.T)[first, second][:, None]
        self.pearson, self.scale = self.estimates / gain, ratio(gain, shared)

    def influence(self, rows: slice) -> Floats:
        standard, present, drifts = self.standard[:, rows], self.present[:, rows], self.drifts[:, rows]
        ours, theirs = standard[self.first], standard[self.second]
        own = (ours * theirs - self.pearson * (ours**2 + theirs**2) / 2) * self.scale
        own *= present[self.first] & present[self.second]
        return own + self.estimates * (drifts[self.first] + drifts[self.second])
