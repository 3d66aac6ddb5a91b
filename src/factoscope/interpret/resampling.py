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
from factoscope.methods.contingency import profiles
from factoscope.methods.preparing import Prepared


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
    held_sparse, weights = isinstance(table.numbers, Sparse), table.weights
    shares = table.numbers.matrix if isinstance(table.numbers, Sparse) else table.numbers.to_array()
    # A row of zero weight shapes nothing, and keeps its profile.
    cells = sparse.coo_array(shares)
    counts, fixed = cells.data * weights[cells.row], weights[cells.row] == 0
    is_active = (np.arange(table.n_numbers) < len(prepared.layout.numeric)).astype(float)
    while True:
        values = np.where(fixed, cells.data, generator.standard_gamma(counts) + 1e-9 * counts)
        drawn = sparse.csr_array((values, cells.coords), shape=cells.shape)
        totals = drawn @ is_active
        numbers = Sparse(profiles(drawn, totals)) if held_sparse else Array(profiles(drawn.toarray(), totals))
        yield replace(prepared, table=replace(table, numbers=numbers)).reweighted(totals * (weights > 0))
