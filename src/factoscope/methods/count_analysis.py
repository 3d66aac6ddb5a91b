"""The triplet of a table of counts, which plain and constrained correspondence analyses share."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from factoscope.aliases import ColumnList, Label, TableLike, Weights
from factoscope.core.indicators import Indicators
from factoscope.core.numbers import ALL, Array, Numbers, Sparse, dense
from factoscope.core.points import Points
from factoscope.core.row_count import RowCount, WeightKind, WeightKindOption
from factoscope.core.table import Table
from factoscope.core.types import Floats, Integers, Tile
from factoscope.errors import DataError, warn
from factoscope.messages import listed, say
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
    require_counts,
)
from factoscope.methods.count_resampling import CountResampling
from factoscope.model.account import Section
from factoscope.model.axis_count import wanted_axes
from factoscope.model.clouds import Cloud, ColumnCloud, ProfileCloud, Role
from factoscope.model.estimator import ColumnType, Inputs
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, layout_for
from factoscope.model.ordination import LinearMap, Located
from factoscope.model.state import Stored
from factoscope.model.triplet_analysis import Analysis
from factoscope.model.triplet_results import NumericColumns
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.encoded import Encoded, stepped, term_positions
from factoscope.preprocessing.pipeline import Prepared, prepare_encoded
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import assign_roles
from factoscope.tables.frames import Frame, Kind
from factoscope.tables.layout import Layout, Part, find_columns
from factoscope.tables.opening import open_source
from factoscope.tables.sources import InMemory, Input, Source


class CountAnalysis(Analysis, NumericColumns):
    """Rows are profiles that weigh their totals, under the χ² metric."""

    accepts = "numbers"
    row_kind = "profiles"
    _resampling = CountResampling
    keep_totals: bool
    supplementary_measures: ColumnList = None

    @property
    def partial_fit(self) -> NoReturn:  # type: ignore[override]
        """CA has none: a batch of observations changes the rows of the table, rather than adding to them."""
        raise AttributeError("CA has no partial_fit. Add up the batches' tables, or fit on scan_table(...).")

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
    def weight_kind_(self) -> WeightKind | None:
        """How `sample_weight` was taken: as `counts` or as `sampling` weights. None if there was none."""
        return self._fitted.details["weight_kind"]

    @property
    def crossed_columns_(self) -> list[Label] | None:
        """The two categorical columns whose levels are the rows and the columns, if there were such."""
        return list(self._fitted.details["pair"]) or None

    def inputs(self) -> Inputs:
        return Inputs(gaps=False, positive_only=True)

    def sections(self, data: TableLike | None) -> Iterator[Section]:
        if self.n_components_:
            yield profile_section(self.clouds().get("rows"), data is not None, self._cells_of(data))
        yield from super().sections(data)

    def _cells_of(self, data: TableLike | None) -> Callable[[], Cells] | None:
        return None

    def row_count(self) -> None:
        return None

    def row_weights(self) -> None:
        return None

    def linear_map(self) -> LinearMap | None:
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
                say("This table does not have the columns that the CA was fitted on, in the same order.")
            )
        coordinates, labels = fitted.decomposition.coordinates(table), open_source(data, weights).head.labels
        totals = np.asarray(table.weights)
        if self.crossed_columns_ or (kept := labels.isin(prepared.labels)).sum() != len(coordinates):
            return Located(prepared.labels, coordinates, totals, profiles=(names, table))
        placed, masses = np.full((len(labels), coordinates.shape[1]), np.nan), np.zeros(len(labels))
        placed[kept], masses[kept] = coordinates, totals
        return Located(labels, placed, masses, profiles=(names, table))

    def _coding(self) -> Iterator[str]:
        yield say(
            "Row and column profiles were compared by the χ² distance, and are shown in principal "
            "coordinates."
        )

    def _extras(self, measures: bool) -> Integers:
        span = self._extra_numbers()
        return span[np.isin(self._fitted.layout.numbers[span], self._fitted.details["measures"]) == measures]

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
        return super()._policy(keeps_constants=True, terms_fill_gaps=False, **settings)

    def _pair(self, data: Input) -> list[Label] | None:
        """The names of the columns to cross, if the active ones are two categorical columns."""
        options = self._role_options(data)
        if self._policy().terms or (
            options["categorical"] is None and not (data.head.kinds >= Kind.FLAG).any()
        ):
            return None
        roles = assign_roles(data, "both", **options)
        if len(roles.categorical) != 2 or len(roles.numeric):
            return None
        if len(roles.extra_numeric) + len(roles.extra_categorical):
            raise DataError(say("CA of two columns takes no supplementary ones. Cross-tabulate, or use MCA."))
        return roles.names(roles.categorical)

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        data = self._open(X, sample_weight)
        if pair := self._pair(data):
            crossed, weighed = cross_tabulate(data, pair)
            data = Input(crossed)
        if not data.in_memory:
            raise DataError(
                say("A table of counts must be in memory. Only two categorical columns can be streamed.")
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
        encoded = Encoded(
            layout,
            stepped(InMemory(part), layout, self._policy()),
            self._policy(),
            np.zeros(len(layout.columns), bool),
        )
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
        options = self._role_options(data)
        extras = [
            *find_columns(data.head.names, options["supplementary"], "supplementary"),
            *find_columns(data.head.names, self.supplementary_measures, "supplementary_measures"),
        ]
        return assign_roles(
            data,
            "numbers",
            supplementary=data.head.names[extras] if extras else None,
            categorical=options["categorical"],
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
        are_terms = np.isin(declared.numbers, term_positions(declared, self._policy()))
        guessed, flags = declared.numbers[flags & ~are_terms], flags | are_terms
        measures, values = declared.numbers[flags], np.empty((frame.n_rows, 0))
        if len(measures):
            values, cells = dense(cells[:, np.flatnonzero(flags)]), cells[:, np.flatnonzero(~flags)]
            declared = replace(
                declared,
                numeric=np.setdiff1d(declared.numeric, measures),
                extra_numeric=np.setdiff1d(declared.extra_numeric, measures),
            )
        if len(guessed) and self.supplementary_measures is None:
            note = say(
                "These columns cannot be counts, so they were correlated with the axes as supplementary "
                "measures: {names}.",
                names=listed(declared.names(guessed)),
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
            raise DataError(
                say(
                    "Column {pair!r} holds levels that the model never saw: {unseen}.",
                    pair=pair[1],
                    unseen=unseen,
                )
            )
        counts = np.zeros((frame.n_rows, len(layout.columns)))
        counts[:, targets] = frame.numbers(np.arange(len(targets))).to_array()
        return open_source(pd.DataFrame(counts, frame.labels, layout.columns)).frames()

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
