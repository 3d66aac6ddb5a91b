"""The share of each answer to items of few values, and what such coarse answers do to correlations."""

from dataclasses import dataclass

import numpy as np

from factoscope.core.numbers import ALL, dense
from factoscope.core.table import Table
from factoscope.core.types import Flags, Floats
from factoscope.factors.polychoric import normal_density, thresholds_of

_MOST_VALUES = 11
_MOST_ROWS = 20_000
_TERMS = 12
_STRONGEST = 0.95  # past this latent correlation, the series would need many more terms
_MOST_STEPS = 40


@dataclass(frozen=True)
class Margins:
    """A column for each item: its least values in order, padded with NaN, and the weight of each."""

    values: Floats
    weights: Floats

    @classmethod
    def of(cls, table: Table) -> "Margins":
        head = slice(0, 64)
        # Most measurements show in their first rows that they have many values.
        first = _tally(
            dense(table.numbers.read(head, ALL)), None if table.weights is None else table.weights[head, None]
        )
        if not np.isnan(first.values[-1]).any():
            return first
        values, weights, share = sampled_rows(table)
        found = _tally(values, None if weights is None else weights[:, None])
        return Margins(found.values, found.weights / share)

    def select(self, items: Flags) -> "Margins":
        return Margins(self.values[:, items], self.weights[:, items])

    def merged(self, other: "Margins") -> "Margins":
        return _tally(np.vstack([self.values, other.values]), np.vstack([self.weights, other.weights]))

    def expansion(self) -> Floats | None:
        """Row m − 1 holds each item's correlation aₘ with the Hermite polynomial m of its latent normal.

        Two items whose latent variables correlate at ρ then correlate at Σ aₘ·bₘ·ρᵐ (Mehler's formula).
        An item of many values is taken as it is. None if all are so.
        """
        seen = (~np.isnan(self.values)).sum(axis=0)
        coarse = (seen > 1) & (seen <= _MOST_VALUES)
        if not coarse.any():
            return None
        values, weights = self.values[:, coarse].T, self.weights[:, coarse].T
        shares, steps = weights / weights.sum(axis=1, keepdims=True), np.nan_to_num(np.diff(values))
        values = np.nan_to_num(values - values[:, :1])
        centred = values - (shares * values).sum(axis=1, keepdims=True)
        cuts = thresholds_of(shares)
        jumps = steps * normal_density(cuts) / np.sqrt((shares * centred**2).sum(axis=1, keepdims=True))
        terms = np.zeros((_TERMS, len(seen)))
        terms[0] = 1
        earlier, polynomial = np.zeros_like(cuts), np.ones_like(cuts)
        for degree in range(1, _TERMS + 1):
            terms[degree - 1, coarse] = (jumps * polynomial).sum(axis=1) / np.sqrt(degree)
            following = (cuts * polynomial - np.sqrt(degree - 1) * earlier) / np.sqrt(degree)
            earlier, polynomial = polynomial, following
        return terms


def sampled_rows(table: Table) -> tuple[Floats, Floats | None, float]:
    """A copy of the rows, or of a seeded sample if they are many; its weights; and its share of the whole."""
    if table.n_rows <= _MOST_ROWS:
        weights = None if table.weights is None else table.weights.copy()
        return np.array(dense(table.numbers.read(ALL, ALL)), dtype=float), weights, 1.0
    counted = np.arange(table.n_rows) if table.weights is None else np.flatnonzero(table.weights)
    size = min(_MOST_ROWS, len(counted))
    sample = table.take(np.sort(np.random.default_rng(0).choice(counted, size, replace=False)))
    return sample.numbers.to_array(), sample.weights, size / len(counted) if size else 1.0


def without_difficulty(matrix: Floats, expansion: Floats, n_factors: int) -> Floats:
    """Pearson's correlations, less the terms in ρ², ρ³, … that this many latent factors imply.

    Those terms make items of like difficulty correlate more, which passes for further factors. What is
    left has the rank of the latent correlations. Unlike polychoric correlations, it keeps the sampling
    noise of Pearson's, even where a pair's table has an empty cell. The model is McDonald's normal ogive.
    """
    linear = np.outer(expansion[0], expansion[0])
    values, vectors = np.linalg.eigh(matrix)
    axes = vectors[:, -n_factors:]
    common = (axes * np.maximum(values[-n_factors:] - values[:-n_factors].mean(), 0)) @ axes.T
    straight = matrix
    for _ in range(_MOST_STEPS):
        latent, bend = np.clip(common / linear, -_STRONGEST, _STRONGEST), np.zeros_like(matrix)
        for term in expansion[:0:-1]:
            bend += term[:, None] * term
            bend *= latent
        # Half steps, since a whole one overshoots between items that are both very easy or very hard.
        step = (matrix - bend * latent - straight) / 2
        np.fill_diagonal(step, 0)
        straight = straight + step
        if np.abs(step).max() < 1e-3:
            break
        reduced = straight - np.diag(1 - np.minimum(np.diag(common), np.diag(linear)))
        axes = np.linalg.qr(reduced @ axes)[0]
        common = axes @ (axes.T @ reduced @ axes) @ axes.T
    return straight


def _tally(values: Floats, weights: Floats | None) -> Margins:
    """One value more than `_MOST_VALUES` is kept, which marks an item of many."""
    if weights is None:
        ordered = np.sort(np.ascontiguousarray(values.T))
    else:
        values = np.where(weights > 0, values, np.nan).T
        order = values.argsort()
        ordered = np.take_along_axis(values, order, axis=1)
        weights = np.take_along_axis(np.broadcast_to(weights.T, values.shape), order, axis=1)
    gaps, starts = np.isnan(ordered), np.ones(ordered.shape, dtype=bool)
    starts[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & ~gaps[:, :-1]
    places = np.flatnonzero(starts)
    sums = (
        np.diff(places, append=starts.size) if weights is None else np.add.reduceat(weights.ravel(), places)
    )
    items = places // max(ordered.shape[1], 1)
    ranks = np.arange(len(places)) - np.searchsorted(items, items)
    kept = (ranks <= _MOST_VALUES) & ~gaps.ravel()[places]
    found = Margins(
        np.full((_MOST_VALUES + 1, len(ordered)), np.nan), np.zeros((_MOST_VALUES + 1, len(ordered)))
    )
    found.values[ranks[kept], items[kept]] = ordered.ravel()[places[kept]]
    found.weights[ranks[kept], items[kept]] = sums[kept]
    return found
