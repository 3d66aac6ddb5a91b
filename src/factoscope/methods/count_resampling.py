"""The bootstrap of a contingency table: what was sampled is the individuals that the cells count."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.core.numbers import Array, Sparse
from factoscope.core.sampling_support import Support
from factoscope.model.fitted import Fitted
from factoscope.model.resampling import Resampling
from factoscope.preprocessing.pipeline import Prepared

_ROUNDING = 1e-12  # a share of a row that is really zero


class CountResampling(Resampling):
    def tables(self, prepared: Prepared, generator: np.random.Generator) -> Iterator[Prepared]:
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

    def clouds(self, fitted: Fitted, prepared: Prepared) -> dict[str, pd.DataFrame]:
        assert prepared.table is not None
        clouds = super().clouds(fitted, prepared)
        rows = fitted.decomposition.coordinates(fitted.layout.active_part(prepared.table))
        return clouds | {"rows": pd.DataFrame(rows, prepared.labels, clouds["columns"].columns)}

    def supports(self, fitted: Fitted, prepared: Prepared) -> dict[str, Support]:
        assert prepared.table is not None
        layout, moments = fitted.layout, fitted.moments
        columns, (active, extra, _, levels) = Support.of_means(moments.mean * moments.weight), layout.spans
        return {
            "rows": Support.of_means(prepared.table.shares * moments.weight),
            "columns": columns.take(active),
            "supplementary_columns": columns.take(
                extra[~np.isin(layout.extra_numeric, fitted.details["measures"])]
            ),
            "supplementary_categories": columns.take(levels),
        }
