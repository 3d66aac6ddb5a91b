"""Correspondence analysis."""

from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial

import numpy as np
import pandas as pd

from factoscope.aliases import ColumnList, Components, Plain, TableLike
from factoscope.choices import Solver
from factoscope.core.chi_square import ChiSquare
from factoscope.core.decomposition import total_inertia
from factoscope.core.moments import Moments
from factoscope.core.noise import IndependentCounts
from factoscope.core.numbers import Numbers
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.errors import DataError
from factoscope.messages import say
from factoscope.methods.ca_findings import NO_TEST, SIGNIFICANT, independence, pairings
from factoscope.methods.contingency import (
    Cells,
    require_cells,
)
from factoscope.methods.count_analysis import CountAnalysis
from factoscope.model.account import Finding, Passage, ResultTable, Section
from factoscope.model.fitted import Fitted
from factoscope.model.listings import figure_table
from factoscope.model.state import Stored
from factoscope.tables.layout import Layout

_MOST_CELLS_TOLD = 1_000_000  # larger tables of cells are left to `cells`


class CA(CountAnalysis):
    """Correspondence analysis of a table of counts, dense or sparse, or of two categorical columns.

    Parameters
    ----------
    n_components, solver, weight_kind : as in `PCA`.
    supplementary : columns of counts placed on the axes, or categorical columns that group the rows.
    supplementary_measures : measurements of the rows, such as a site's altitude, to correlate with the axes.
        By default, the columns that cannot be counts.
    categorical : the two columns to cross, where they hold numbers.
    keep_totals : whether to keep a row or a column that is the sum of the others.

    Examples
    --------
    >>> import factoscope as fs
    >>> hair_by_eyes = [[68, 20, 15, 5], [119, 84, 54, 29], [26, 17, 14, 14], [7, 94, 10, 16]]
    >>> ca = fs.CA().fit(hair_by_eyes)
    >>> round(ca.chi2_.statistic, 2), ca.chi2_.df, ca.eigenvalues_["percent"].round(1).tolist()
    (138.29, 9, [89.4, 9.5, 1.1])
    """

    title = say("Correspondence analysis")

    def __init__(
        self,
        n_components: Components = 5,
        *,
        supplementary: ColumnList = None,
        supplementary_measures: ColumnList = None,
        categorical: ColumnList = None,
        keep_totals: bool = False,
        solver: Solver = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.supplementary = supplementary
        self.supplementary_measures = supplementary_measures
        self.categorical = categorical
        self.keep_totals = keep_totals
        self.solver = solver
        self.weight_kind = weight_kind

    @cached_property
    def chi2_(self) -> ChiSquare:
        """The χ² test of independence: `statistic`, `df` and `pvalue`."""
        df = (self.n_rows_ - 1) * (len(self._fitted.layout.numeric) - 1)
        return ChiSquare.of(self.total_inertia_ * self._fitted.moments.weight, df)

    @property
    def cramers_v_(self) -> float:
        """Cramér's V, from 0 for independence to 1."""
        return float(np.sqrt(self.total_inertia_ / (min(self.n_rows_, len(self._fitted.layout.numeric)) - 1)))

    def cells(self, table: TableLike | None = None) -> Cells:
        """Profiles, χ² distances, expected counts and cell contributions of the table that was fitted.

        A model keeps no table, so hand it over again, unless the model built it from two columns.
        """
        rows, names = self._require_rows(), self.columns_.index
        require_cells(len(rows.labels), len(names))
        if rows.details is not None:
            shares = rows.details.to_array()
        elif table is None:
            raise DataError(say("cells needs the table that was fitted, as in ca.cells(table)."))
        else:
            (frame,) = self.frames(table)
            shares = self._profiles(frame)[0].numbers.to_array()[frame.labels.isin(rows.labels)]
        if len(shares) != len(rows.labels):
            raise DataError(say("This is not the table that was fitted: its rows differ."))
        totals = np.ravel(rows.points.masses) * self._fitted.moments.weight
        return Cells(pd.DataFrame((shares * totals[:, None]).round(9), rows.labels, names)[totals > 0])

    def reconstruct(self, n_components: int | None = None) -> pd.DataFrame:
        """The counts as the first axes give them: with none, those expected under independence."""
        rows, fitted = self._require_rows(), self._fitted
        require_cells(len(rows.labels), len(fitted.layout.numeric))
        shares = fitted.decomposition.reconstruct(rows.points.coordinates[:, :n_components])
        totals = np.reshape(rows.points.masses, (-1, 1)) * fitted.moments.weight
        return pd.DataFrame(shares * totals, rows.labels, self.columns_.index)

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        width = len(layout.active)
        rank = min(moments.count, width) - 1
        noise = None if details["shares"] else IndependentCounts(moments.count, width, moments.weight)
        return Scree(np.empty(0), total_inertia(triplet, None), rank, rank, noise)

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        figures = partial(figure_table, vars(self.chi2_) | {"cramers_v": self.cramers_v_})
        yield Section(
            "dimensions", [Passage(lambda: [self._test()], "summary"), ResultTable("chi2", figures)]
        )
        yield from super().sections(data)

    def _cells_of(self, data: TableLike | None) -> Callable[[], Cells] | None:
        has_cells = self._has_cells() and (data is not None or self.crossed_columns_ is not None)
        return cache(partial(self.cells, data)) if has_cells else None

    def own_findings(self, data: TableLike | None) -> Iterator[Finding]:
        yield Finding(self._test(), "test")
        are_counts = not self._fitted.details["shares"]
        if (
            not self.n_components_
            or not self._has_cells()
            or (are_counts and self.chi2_.pvalue >= SIGNIFICANT)
        ):
            return
        if data is not None or self.crossed_columns_:
            yield from pairings(self.cells(data).counts, are_counts)
        elif self._fitted.decomposition.kept.sum() > self.total_inertia_ * (1 - 1e-9):
            yield from pairings(self.reconstruct().round(6)[self.rows_.masses.to_numpy() > 0], are_counts)

    def key_figures(self) -> dict[str, Plain]:
        return super().key_figures() | {
            "chi2": vars(self.chi2_),
            "cramers_v": self.cramers_v_,
            "supplementary_measures": self.supplementary_measures_.correlations,
        }

    def _test(self) -> str:
        return NO_TEST if self._fitted.details["shares"] else independence(self.chi2_, self.cramers_v_)

    def _has_cells(self) -> bool:
        return self._rows is not None and self.n_rows_ * len(self.columns_) <= _MOST_CELLS_TOLD

    def _row_details(self, table: Table, fitted: Fitted) -> Numbers | None:
        return table.numbers if fitted.details["pair"] else None
