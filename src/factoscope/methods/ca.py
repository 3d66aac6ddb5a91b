"""Correspondence analysis."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.aliases import ColumnList, Components, Label, Plain, TableLike, Weights
from factoscope.choices import Solver
from factoscope.core.chi_square import ChiSquare
from factoscope.core.decomposition import total_inertia
from factoscope.core.indicators import Indicators
from factoscope.core.moments import Moments
from factoscope.core.noise import IndependentCounts
from factoscope.core.numbers import ALL, Array, Numbers, Sparse, dense
from factoscope.core.points import Points
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats, Integers, Tile
from factoscope.errors import DataError, warn
from factoscope.messages import listed, say
from factoscope.methods.ca_findings import NO_TEST, SIGNIFICANT, independence, pairings
from factoscope.methods.ca_sections import profile_section
from factoscope.methods.contingency import (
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
from factoscope.methods.count_resampling import CountResampling
from factoscope.model.account import Finding, Passage, ResultTable, Section
from factoscope.model.axis_count import wanted_axes
from factoscope.model.clouds import Cloud, ColumnCloud, ProfileCloud, Role
from factoscope.model.estimator import ColumnType, Inputs
from factoscope.model.fitted import Fitted
from factoscope.model.listings import figure_table
from factoscope.model.new_rows import Placed, layout_for
from factoscope.model.ordination import Located
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import NumericColumns
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.encoded import Encoded
from factoscope.preprocessing.pipeline import Prepared, prepare_encoded
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Frame, Kind
from factoscope.tables.layout import Layout, Part, find_columns
from factoscope.tables.sources import InMemory, Input, Source, open_source

_MOST_CELLS_TOLD = 1_000_000  # larger tables of cells are left to `cells`


class CA(Analysis, NumericColumns):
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
    accepts = "numbers"
    row_kind = "profiles"
    _resampling = CountResampling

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

    @property
    def partial_fit(self) -> NoReturn:  # type: ignore[override]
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
        return self._column_cloud(self._extras(measures=False), say("Supplementary columns"), True)

    @cached_property
    def supplementary_measures_(self) -> ColumnCloud:
        """The supplementary measurements, with their `correlations` with the axes under the rows' masses."""
        span, moments = self._extras(measures=True), self._fitted.moments
        # A measure is taken once on each row, however many individuals the row counts.
        sizes = moments.sizes[span] / moments.size * replace(moments.rows, repeats=False).size
        return self._fitted.columns(span, self.kept_axes(), Role(say("Supplementary measures"), True, sizes))

    @property
    def cramers_v_(self) -> float:
        """Cramér's V, from 0 for independence to 1."""
        return float(np.sqrt(self.total_inertia_ / (min(self.n_rows_, len(self._fitted.layout.numeric)) - 1)))

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How `sample_weight` was taken: as `counts` or as `sampling` weights. None if there was none."""
        return self._fitted.details["weight_kind"]

    @property
    def crossed_columns_(self) -> list[Label] | None:
        """The two categorical columns whose levels are the rows and the columns, if there were such."""
        return list(self._fitted.details["pair"]) or None

    def cells(self, table: TableLike | None = None) -> Cells:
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
            (frame,) = self.frames(table)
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

    def inputs(self) -> Inputs:
        return Inputs(gaps=False, positive_only=True)

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree:
        width = len(layout.active)
        rank = min(moments.count, width) - 1
        noise = None if details["shares"] else IndependentCounts(moments.count, width, moments.weight)
        return Scree(np.empty(0), total_inertia(triplet, None), rank, rank, noise)

    def row_count(self) -> None:
        return None

    def row_weights(self) -> None:
        return None

    def linear_map(self) -> None:
        return None

    def source_columns(self) -> list[Label]:
        return self.crossed_columns_ or self.active_columns_

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        pair = self.crossed_columns_
        return super().needed_columns() if pair is None else dict.fromkeys(pair, "categorical")

    def locate(self, data: TableLike, weights: Weights, kind: WeightKindOption, is_own: bool) -> Located:
        """Rows weigh their totals. Empty rows and a row of totals keep their place, but get no position."""
        prepared, fitted = self.prepare(data, weights), self._fitted
        assert prepared.table is not None and prepared.labels is not None
        table, names = prepared.layout.active_part(prepared.table), fitted.layout.names(fitted.layout.numeric)
        if prepared.layout.names(prepared.layout.numeric) != names:
            raise DataError(
                "This table does not have the columns that the CA was fitted on, in the same order."
            )
        coordinates, labels = fitted.decomposition.coordinates(table), open_source(data, weights).head.labels
        totals = np.asarray(table.weights)
        if self.crossed_columns_ or (kept := labels.isin(prepared.labels)).sum() != len(coordinates):
            return Located(prepared.labels, coordinates, totals, profiles=(names, table))
        placed, masses = np.full((len(labels), coordinates.shape[1]), np.nan), np.zeros(len(labels))
        placed[kept], masses[kept] = coordinates, totals
        return Located(labels, placed, masses, profiles=(names, table))

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        figures = partial(figure_table, vars(self.chi2_) | {"cramers_v": self.cramers_v_})
        yield Section(
            "dimensions", [Passage(lambda: [self._test()], "summary"), ResultTable("chi2", figures)]
        )
        if self.n_components_:
            has_cells = self._has_cells() and (data is not None or self.crossed_columns_ is not None)
            cells = cache(partial(self.cells, data)) if has_cells else None
            yield profile_section(self.clouds().get("rows"), data is not None, cells)
        yield from super().sections(data)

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

    def _coding(self) -> Iterator[str]:
        yield say(
            "Row and column profiles were compared by the χ² distance, and are shown in principal "
            "coordinates."
        )

    def _extras(self, measures: bool) -> Integers:
        layout = self._fitted.layout
        return layout.spans[1][np.isin(layout.extra_numeric, self._fitted.details["measures"]) == measures]

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        yield from super()._clouds()
        if len(self._fitted.details["measures"]):
            yield "supplementary_measures", self.supplementary_measures_

    def _row_cloud(self, labels: pd.Index, points: Points, supplementary: bool) -> Cloud:
        role = Role(say("Rows"), supplementary, self.n_obs_, not self._fitted.details["shares"], "rows")
        return ProfileCloud(
            labels, points, self.kept_axes(), role, np.broadcast_to(points.masses, len(labels))
        )

    def _column_cloud(self, span: Integers, title: str, supplementary: bool) -> ColumnCloud:
        cloud = super()._column_cloud(span, title, supplementary)
        role = Role(title, supplementary, self.n_obs_, not self._fitted.details["shares"])
        return ProfileCloud(cloud.index, cloud.points, cloud.axes, role, self._fitted.moments.mean[span])

    def weighting(self, prepared: Prepared) -> Weighting:
        moments, measures = prepared.moments, np.isin(prepared.layout.owners, prepared.details["measures"])
        scale = np.where(measures, np.sqrt(moments.variance), moments.mean)
        masses = moments.mean[prepared.layout.active]
        return Weighting(np.where(scale > 0, scale, 1.0), masses, details=prepared.details)

    def _policy(self, **settings: Stored) -> Policy:
        return super()._policy(keeps_constants=True, **settings)

    def _pair(self, data: Input) -> list[Label] | None:
        """The names of the columns to cross, if the active ones are two categorical columns."""
        if self.categorical is None and not (data.head.kinds >= Kind.FLAG).any():
            return None
        roles = assign_roles(data, "both", supplementary=self.supplementary, categorical=self.categorical)
        if len(roles.categorical) != 2 or len(roles.numeric):
            return None
        if len(roles.extra_numeric) + len(roles.extra_categorical):
            raise DataError("CA of two columns takes no supplementary ones. Cross-tabulate, or use MCA.")
        return roles.names(roles.categorical)

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        data = self._open(X, sample_weight)
        if pair := self._pair(data):
            crossed, weighed = cross_tabulate(data, pair)
            data = Input(crossed)
        if not data.in_memory:
            raise DataError(
                "A table of counts must be in memory. Only two categorical columns can be streamed."
            )
        frame = data.head
        declared = assign_roles(data, "numbers") if pair else self.assign_roles(data)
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
        encoded = Encoded(layout, InMemory(part), self._policy(), np.zeros(len(layout.columns), bool))
        prepared = prepare_encoded(encoded, wanted_axes(self.n_components))
        # Counts are repeats, even where weighting has made them fractional.
        moments = replace(prepared.moments, rows=replace(prepared.moments.rows, repeats=not shares))
        notes, details = (
            [*found, *notes, *prepared.notes],
            {"pair": pair or [], "shares": shares, "weight_kind": kind, "measures": measures},
        )
        return replace(
            prepared, declared=declared, moments=moments, notes=tuple(notes), tally=None, details=details
        )

    def assign_roles(self, data: Input) -> Layout:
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

    def remarks(self, fitted: Fitted) -> list[str]:
        if fitted.decomposition.n_axes:
            return super().remarks(fitted)
        return [say("Rows and columns are exactly independent, so there are no axes.")]

    def _drops_rows(self) -> bool:
        return bool(self._fitted.notes)

    def frames(self, X: TableLike) -> Source[Frame]:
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

    def _row_details(self, table: Table, fitted: Fitted) -> Numbers | None:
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


def _beside(profiles: Numbers, measures: Floats) -> Numbers:
    if isinstance(profiles, Sparse) and np.isfinite(measures).all():
        return Sparse(sparse.hstack([profiles.matrix, sparse.csr_array(measures)], format="csr"))
    return Array(np.hstack([dense(profiles.read(ALL, ALL)), measures]))


def _profile_table(counts: Tile, totals: Floats, indicators: Indicators, weights: Floats | None) -> Table:
    shares = profiles(counts, totals)
    return Table(Array(shares) if isinstance(shares, np.ndarray) else Sparse(shares), indicators, weights)
