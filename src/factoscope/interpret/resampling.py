"""Tables that the same population might have given, as new weights on the rows at hand.

The weights are those of the Bayesian bootstrap: Gamma rather than multinomial, with the same mean and
variance. None is ever zero, so no draw loses a rare level, a column's spread or an axis.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from factoscope.core.numbers import Array, Sparse
from factoscope.core.types import Floats
from factoscope.preprocessing.pipeline import Prepared

_ROUNDING = 1e-12  # a share of a row that is really zero


def drawn_weights(
    weights: Floats | None, repeats: bool, n_rows: int, generator: np.random.Generator
) -> Floats:
    """A count stands for that many rows, each drawn apart. A sampling weight is that of one row."""
    if weights is None:
        weights = np.ones(n_rows)
        drawn = generator.standard_exponential(n_rows)
    elif repeats:
        drawn = generator.standard_gamma(weights)
    else:
        drawn = weights * generator.standard_exponential(n_rows)
    return drawn * (weights.sum() / drawn.sum())


def redrawn_rows(prepared: Prepared, generator: np.random.Generator) -> Iterator[Prepared]:
    assert prepared.table is not None
    while True:
        yield prepared.reweighted(
            drawn_weights(prepared.table.weights, prepared.table.repeats, prepared.table.n_rows, generator)
        )


def redrawn_counts(prepared: Prepared, generator: np.random.Generator) -> Iterator[Prepared]:
    """In a contingency table, what was sampled is the individuals that the cells count."""
    table = prepared.table
    assert table is not None and table.weights is not None
    weights, numbers = table.weights, table.numbers
    cells = sparse.coo_array(numbers.matrix if isinstance(numbers, Sparse) else numbers.to_array())
    # A row of zero weight shapes nothing, and keeps its profile. A measure was not counted at all.
    is_measure = np.isin(prepared.layout.numbers, prepared.details["measures"])
    drawn = (weights[cells.row] > 0) & ~is_measure[cells.col] & (cells.data > _ROUNDING)
    rows, is_active = cells.row[drawn], cells.col[drawn] < len(prepared.layout.numeric)
    counts = cells.data[drawn] * weights[rows]
    while True:
        # Rounded, since NumPy draws in another way on each side of 1.
        again, values = generator.standard_gamma(counts.round(9)) + 1e-9 * counts, cells.data.copy()
        totals = np.bincount(rows, again * is_active, table.n_rows).astype(float)
        values[drawn] = again / totals[rows]
        shares = sparse.csr_array((values, cells.coords), shape=cells.shape)
        profiles = Sparse(shares) if isinstance(numbers, Sparse) else Array(shares.toarray())
        # Only measures can have had gaps, and they take no part in the axes.
        yield replace(prepared, table=replace(table, numbers=profiles), modelled=None).reweighted(totals)
