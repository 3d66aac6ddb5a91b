"""Correspondence analysis."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.core.chi_square import ChiSquare
from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, Array, Numbers, Sparse, dense
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers, Tile
from factoscope.errors import DataError, warn
from factoscope.messages import listed, say
from factoscope.methods.contingency import (
    NO_TEST,
    Cells,
    are_shares,
    cross_tabulate,
    find_measures,
    first_columns,
    lines_to_keep,
    profiles,
    read_cells,
    require_cells,
    require_counts,
)
from factoscope.model.axis_count import wanted_axes
from factoscope.model.clouds import ColumnCloud
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, layout_for
from factoscope.model.summaries import cloud_listing
from factoscope.model.triplet_analysis import Analysis, NumericColumns, Weighting
from factoscope.preprocessing.pipeline import Prepared, prepare_parts
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.summary import Listing
from factoscope.tables.frames import Frame, Kind
from factoscope.tables.layout import Layout, Part, find_columns
from factoscope.tables.sources import InMemory, Input, open_source


class CA(NumericColumns, Analysis):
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
    _accepts = "numbers"

    def __init__(
        self,
        n_components: int | float | str | None = 5,
        *,
        supplementary: Any = None,
        supplementary_measures: Any = None,
        categorical: Any = None,
        keep_totals: bool = False,
        solver: str = "auto",
        weight_kind: WeightKindOption = "auto",
    ) -> None:
        self.n_components = n_components
        self.supplementary = supplementary
        self.supplementary_measures = supplementary_measures
        self.categorical = categorical
        self.keep_totals = keep_totals
        self.solver = solver
        self.weight_kind = weight_kind

    @property
    def partial_fit(self) -> Any:  # type: ignore[override]
        """CA has none: a batch of observations changes the rows of the table, rather than adding to them."""
        raise AttributeError("CA has no partial_fit. Add up the batches' tables, or fit on scan_table(...).")

    @cached_property
    def chi2_(self) -> ChiSquare:
        """The χ² test of independence: `statistic`, `df` and `pvalue`."""
        df = (self.n_rows_ - 1) * (len(self._fitted.layout.numeric) - 1)
        return ChiSquare.of(self.total_inertia_ * self._fitted.moments.weight, df)

    @cached_property
    def supplementary_columns_(self) -> ColumnCloud:
        """The supplementary columns of counts, placed by their profiles."""
        return self._supplementary(measures=False)

    @cached_property
    def supplementary_measures_(self) -> ColumnCloud:
        """The supplementary measurements, with their `correlations` with the axes under the rows' masses."""
        return self._supplementary(measures=True)

    def _supplementary(self, measures: bool) -> ColumnCloud:
        layout = self._fitted.layout
        are_measures = np.isin(layout.extra_numeric, self._fitted.details.get("measures", ()))
        return self._fitted.columns(layout.spans[1][are_measures == measures])

    @property
    def cramers_v_(self) -> float:
        """Cramér's V, from 0 for independence to 1."""
        return float(np.sqrt(self.total_inertia_ / (min(self.n_rows_, len(self._fitted.layout.numeric)) - 1)))

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How `sample_weight` was taken: as `counts` or as `sampling` weights. None if there was none."""
        return self._fitted.details.get("weight_kind")

    @property
    def crossed_columns_(self) -> list[Any] | None:
        """The two categorical columns whose levels are the rows and the columns, if there were such."""
        return list(self._fitted.details["pair"]) or None

    def cells(self, table: Any = None) -> Cells:
        """Profiles, χ² distances, expected counts and cell contributions of the table that was fitted.

        A model keeps no table, so hand it over again, unless the model built it from two columns.
        """
        rows, names = self._require_rows(), self.columns_.index
        require_cells(len(rows.labels), len(names))
        if rows.details is not None:
            shares = rows.details.to_array()
        elif table is None:
            raise DataError("cells needs the table that was fitted, as in ca.cells(table).")
        else:
            (frame,) = self._frames(table)
            shares = self._profiles(frame)[0].numbers.to_array()[frame.labels.isin(rows.labels)]
        if len(shares) != len(rows.labels):
            raise DataError("This is not the table that was fitted: its rows differ.")
        totals = np.ravel(rows.points.masses) * self._fitted.moments.weight
        return Cells(pd.DataFrame((shares * totals[:, None]).round(9), rows.labels, names)[totals > 0])

    def reconstruct(self, n_components: int | None = None) -> pd.DataFrame:
        """The counts as the first axes give them: with none, those expected under independence."""
        rows, fitted = self._require_rows(), self._fitted
        require_cells(len(rows.labels), len(fitted.layout.numeric))
        shares = fitted.decomposition.reconstruct(rows.points.coordinates[:, :n_components])
        totals = np.reshape(rows.points.masses, (-1, 1)) * fitted.moments.weight
        return pd.DataFrame(shares * totals, rows.labels, self.columns_.index)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only, tags.input_tags.allow_nan = True, False
        return tags

    def _weighting(self, prepared: Prepared) -> Weighting:
        moments, measures = prepared.moments, np.isin(prepared.layout.owners, prepared.details["measures"])
        scale = np.where(measures, np.sqrt(moments.variance), moments.mean)
        masses = moments.mean[prepared.layout.active]
        return Weighting(np.where(scale > 0, scale, 1.0), masses, details=prepared.details)

    def _policy(self, **settings: Any) -> Policy:
        return super()._policy(keeps_constants=True, **settings)

    def _pair(self, data: Input) -> list[Any] | None:
        """The names of the columns to cross, if the active ones are two categorical columns."""
        if self.categorical is None and not (data.head.kinds >= Kind.FLAG).any():
            return None
        roles = assign_roles(data, "both", supplementary=self.supplementary, categorical=self.categorical)
        if len(roles.categorical) != 2 or len(roles.numeric):
            return None
        if len(roles.extra_numeric) + len(roles.extra_categorical):
            raise DataError("CA of two columns takes no supplementary ones. Cross-tabulate, or use MCA.")
        return roles.names(roles.categorical)

    def _prepare(self, X: Any, sample_weight: Any) -> Prepared:
        data = self._open(X, sample_weight)
        if pair := self._pair(data):
            crossed, weighed = cross_tabulate(data, pair)
            data = Input(crossed)
        if not data.in_memory:
            raise DataError(
                "A table of counts must be in memory. Only two categorical columns can be streamed."
            )
        frame = data.head
        declared = assign_roles(data, "numbers") if pair else self._assign_roles(data)
        declared, counts, measures, values, found = self._split_measures(frame, declared)
        split = len(declared.numeric)
        weights = np.ones(frame.n_rows) if frame.weights is None else frame.weights
        rows, columns, notes = lines_to_keep(
            counts, frame.labels, declared, weights, self.keep_totals or bool(pair)
        )
        layout = replace(
            declared,
            numeric=declared.numeric[columns[:split]],
            extra_numeric=declared.extra_numeric[columns[split:]],
        )
        counts = counts if rows.all() else counts[np.flatnonzero(rows)]
        counts = counts if columns.all() else counts[:, np.flatnonzero(columns)]
        totals = first_columns(counts, len(layout.numeric)).sum(axis=1)
        shares = are_shares(first_columns(counts, len(layout.numeric)), totals)
        weights, kind = (
            weights[rows],
            (weighed if pair else RowCount.of(frame.n_rows, frame.weights, frame.repeats)).kind,
        )
        if kind == "sampling" and not pair:
            # All those whom a row counts share its weight, and the total becomes their effective size.
            weights = weights / weights.max()
            weights *= (weights @ totals) / (weights**2 @ totals)
        groups = replace(layout, numeric=layout.numeric[:0], extra_numeric=layout.numeric[:0]).encode(frame)
        table = _profile_table(
            counts, totals, groups.table.indicators.take(np.flatnonzero(rows)), totals * weights
        )
        if len(measures):
            layout = replace(layout, extra_numeric=np.append(layout.extra_numeric, measures))
            table = replace(table, numbers=_beside(table.numbers, values[rows]))
        part = Part(table, groups.levels, frame.labels if rows.all() else frame.labels[rows])
        single = np.zeros(len(layout.columns), bool)
        prepared = prepare_parts(
            InMemory(part), layout, self._policy(), wanted_axes(self.n_components), single
        )
        # Counts are repeats, even where weighting has made them fractional.
        moments = replace(prepared.moments, rows=replace(prepared.moments.rows, repeats=not shares))
        notes, details = (
            [*found, *notes, *prepared.notes],
            {"pair": pair or [], "shares": shares, "weight_kind": kind, "measures": measures},
        )
        return replace(
            prepared, declared=declared, moments=moments, notes=tuple(notes), tally=None, details=details
        )

    def _assign_roles(self, data: Input) -> Layout:
        extras = [
            *find_columns(data.head.names, self.supplementary, "supplementary"),
            *find_columns(data.head.names, self.supplementary_measures, "supplementary_measures"),
        ]
        return assign_roles(
            data,
            "numbers",
            supplementary=data.head.names[extras] if extras else None,
            categorical=self.categorical,
            numeric=self.supplementary_measures,
        )

    def _split_measures(
        self, frame: Frame, declared: Layout
    ) -> tuple[Layout, Tile, Integers, Floats, list[str]]:
        """The layout and the cells of the counts; the positions and the values of the measures; notes."""
        cells, notes = read_cells(frame, declared), list[str]()
        if self.supplementary_measures is None:
            flags = find_measures(cells, len(declared.numeric))
        else:
            flags = np.isin(declared.numbers, find_columns(frame.names, self.supplementary_measures, ""))
        measures, values = declared.numbers[flags], np.empty((frame.n_rows, 0))
        if len(measures):
            values, cells = dense(cells[:, np.flatnonzero(flags)]), cells[:, np.flatnonzero(~flags)]
            declared = replace(
                declared,
                numeric=np.setdiff1d(declared.numeric, measures),
                extra_numeric=np.setdiff1d(declared.extra_numeric, measures),
            )
        if len(measures) and self.supplementary_measures is None:
            note = say(
                "These columns cannot be counts, so they were correlated with the axes as supplementary "
                "measures: {names}.",
                names=listed(declared.names(measures)),
            )
            notes.append(note)
        require_counts(cells, frame, declared)
        return declared, cells, measures, values, notes

    def _remarks(self, fitted: Fitted) -> list[str]:
        if fitted.decomposition.n_axes:
            return super()._remarks(fitted)
        return [say("Rows and columns are exactly independent, so there are no axes.")]

    def _drops_rows(self) -> bool:
        return bool(self._fitted.notes)

    def _frames(self, X: Any) -> Any:
        data, layout, pair = open_source(X), self._fitted.layout, self.crossed_columns_
        if pair is None or not all(name in data.head.names for name in pair) or pair[0] in layout.columns:
            return data.frames()
        frame, _ = cross_tabulate(data, pair)
        targets = Layout(layout.columns, True, levels=(tuple(layout.columns),)).targets(0, tuple(frame.names))
        if (targets < 0).any():
            unseen = listed(map(repr, frame.names[targets < 0]))
            raise DataError(f"Column {pair[1]!r} holds levels that the model never saw: {unseen}.")
        counts = np.zeros((frame.n_rows, len(layout.columns)))
        counts[:, targets] = frame.numbers(np.arange(len(targets))).to_array()
        return open_source(pd.DataFrame(counts, frame.labels, layout.columns)).frames()

    def _row_details(self, table: Table, fitted: Fitted) -> Any:
        return table.numbers if fitted.details["pair"] else None

    def _profiles(self, frame: Frame) -> tuple[Table, Floats]:
        layout = layout_for(frame, self._fitted.declared, self._fitted.layout, "CA")
        require_counts(counts := read_cells(frame, layout), frame, layout)
        totals = counts.sum(axis=1)
        return _profile_table(counts, totals, Indicators(), None), totals

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        table, totals = self._profiles(frame)
        values = self._fitted.decomposition.coordinates(table, with_norms)
        if not totals.all():
            values[totals == 0] = 0
            empty = listed(frame.labels[totals == 0])
            warn([say("Empty rows have no profile, and were put at the centre: {names}.", names=empty)])
        return Placed(values, frame.labels, table)

    def _own_listings(self) -> list[str | Listing]:
        test = self.chi2_
        line = say(
            "Test of independence: χ² = {statistic:,.2f}, df = {df:,}, p = {pvalue:.3g}. "
            "Cramér's V = {v:.3f}.",
            statistic=test.statistic,
            df=test.df,
            pvalue=test.pvalue,
            v=self.cramers_v_,
        )
        line = NO_TEST if self._fitted.details["shares"] else line
        shows_rows = self._rows is not None and self.n_components_
        return [line, cloud_listing(say("Rows"), self.rows_)] if shows_rows else [line]


def _beside(profiles: Numbers, measures: Floats) -> Numbers:
    if isinstance(profiles, Sparse) and np.isfinite(measures).all():
        return Sparse(sparse.hstack([profiles.matrix, sparse.csr_array(measures)], format="csr"))
    return Array(np.hstack([dense(profiles.read(ALL, ALL)), measures]))


def _profile_table(counts: Tile, totals: Floats, indicators: Indicators, weights: Floats | None) -> Table:
    shares = profiles(counts, totals)
    return Table(Array(shares) if isinstance(shares, np.ndarray) else Sparse(shares), indicators, weights)
