"""What the fit of a triplet gives: its labelled results, its clouds and its account."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from factoscope.aliases import Label, Plain, TableLike
from factoscope.core.points import Points
from factoscope.core.row_count import RowCount, WeightKind
from factoscope.core.types import Floats, Integers
from factoscope.messages import listed, say
from factoscope.model.account import Section
from factoscope.model.axes import Axes
from factoscope.model.clouds import CategoryCloud, Cloud, ColumnCloud, Role
from factoscope.model.fitted import Fitted
from factoscope.model.ordination import LinearMap, Ordination
from factoscope.model.standard_sections import standard_sections
from factoscope.model.state import AS_IS, Form, Stored
from factoscope.model.stored_forms import analysis_form
from factoscope.summary import weight_lines
from factoscope.tables.layout import MISSING, Layout
from factoscope.tables.sources import Input


@dataclass(frozen=True)
class FittedRows:
    """The fitted rows' results, which a model file never holds."""

    labels: pd.Index
    points: Points
    details: Stored = None


class TripletResults(Ordination):
    state_form: ClassVar[Form] = analysis_form(AS_IS)
    _at_means: ClassVar[bool] = True  # whether each category is shown at the mean of its rows

    @cached_property
    def _fitted(self) -> Fitted:
        raise self._not_fitted()

    @property
    def n_components_(self) -> int:
        """The number of axes kept: fewer than asked if the rank is lower."""
        return int(self._fitted.decomposition.n_axes)

    @property
    def n_rows_(self) -> int:
        """The number of rows that shaped the axes."""
        return int(self._fitted.moments.count)

    @property
    def n_obs_(self) -> float:
        """The number of observations that the tests take them for, given their weights."""
        return float(self._fitted.moments.size)

    @property
    def weight_kind_(self) -> WeightKind | None:
        """How the weights were taken: as `counts` or as `sampling` weights. None if there were none."""
        return self._fitted.moments.rows.kind

    @property
    def total_inertia_(self) -> float:
        """The sum of all the eigenvalues."""
        return float(self._fitted.decomposition.total_inertia)

    @property
    def solver_(self) -> str:
        """The route taken: `covariance`, `gram` or `krylov`."""
        return str(self._fitted.solver)

    @property
    def details_(self) -> Stored:
        """What the method's `weighting` set aside for itself."""
        return self._fitted.details

    @property
    def active_columns_(self) -> list[Label]:
        """The columns that shaped the axes, in the table's order."""
        layout = self._fitted.layout
        return list(layout.names(np.sort(np.append(layout.numeric, layout.categorical))))

    @cached_property
    def column_types_(self) -> pd.Series:  # type: ignore[override]
        """How each column in use was taken: `numeric` or `categorical`."""
        return self._fitted.layout.types()

    @cached_property
    def eigenvalues_(self) -> pd.DataFrame:  # type: ignore[override]
        """`eigenvalue`, `percent` of the total inertia and `cumulative` percent, by axis."""
        return self.kept_axes().eigenvalue_table(self._fitted.decomposition.eigenvalues)

    @cached_property
    def rows_(self) -> Cloud:
        """The fitted rows."""
        rows = self._require_rows()
        return self._row_cloud(rows.labels, rows.points, supplementary=False)

    @cached_property
    def supplementary_columns_(self) -> ColumnCloud:
        """The supplementary numeric columns."""
        return self._column_cloud(self._extra_numbers(), say("Supplementary columns"), True)

    @cached_property
    def supplementary_categories_(self) -> CategoryCloud:
        """The levels of the supplementary categorical columns."""
        return self._category_cloud(say("Supplementary categories"), True)

    # The interface.

    def row_count(self) -> RowCount | None:
        return self._fitted.moments.rows

    def row_weights(self) -> Floats | None:
        counted = self._fitted.moments.rows
        if self._rows is None or not (counted.is_weighted or counted.count < len(self._rows.labels)):
            return None
        masses = self.rows_.masses.to_numpy() / self._fitted.decomposition.inflation
        return (masses * counted.weight).round(6) if counted.repeats else masses * counted.weight

    def row_spread(self) -> Fitted | None:
        return None if self._fitted.is_derived else self._fitted

    def linear_map(self) -> LinearMap | None:
        layout, found = self._fitted.layout, self._fitted.decomposition
        triplet, own_levels = found.triplet, layout.levels[: len(layout.categorical)]
        return LinearMap(
            layout.numeric,
            layout.owners[layout.active],
            [level for levels in own_levels for level in levels],
            triplet.center,
            np.sqrt(triplet.variance),
            triplet.scale,
            found.axes,
            found.factors,
        )

    def declared_names(self) -> list[Label]:
        declared = self._fitted.declared
        return declared.names(
            np.concatenate(
                [declared.numbers, declared.variables, declared.ignored, self._fitted.layout.numbers]
            )
        )

    def described_columns(self, source: Input) -> Layout:
        layout, head = self._fitted.layout, source.head
        if layout.named and head.named:
            whole = layout.columns[np.append(layout.numbers, layout.variables)].isin(head.names).all()
        else:
            whole = len(head.names) == len(layout.columns)
        return layout if whole else layout.without_extras

    def column_sentences(self) -> Iterator[str]:
        yield say("Active columns: {names}.", names=listed(self.active_columns_))
        if extra := self.supplementary_names():
            yield say(
                "Supplementary columns, placed on the axes without shaping them: {names}.",
                names=listed(extra),
            )

    def overview(self) -> Iterator[str]:
        yield say(
            "The analysis covers {rows:,} rows and {count:,} active columns. Total inertia: {inertia:.6g}. "
            "Axes kept: {axes}.",
            rows=self.n_rows_,
            count=len(self.active_columns_),
            inertia=self.total_inertia_,
            axes=self.n_components_,
        )
        yield from super().overview()
        if (weights := self.row_weights()) is not None and (count := int((weights == 0).sum())):
            yield say("Rows of no weight are supplementary: {count:,}.", count=count)

    def sections(self, data: TableLike | None) -> Iterable[Section]:
        return standard_sections(self)

    def method_sentences(self) -> Iterator[str]:
        fitted = self._fitted
        yield say(
            "{method} was carried out on {rows:,} rows and {columns:,} active columns.",
            method=self.title,
            rows=self.n_rows_,
            columns=len(self.active_columns_),
        )
        yield from self._coding()
        if self.supplementary_names():
            yield say(
                "Supplementary columns were projected afterwards, and took no part in building the axes."
            )
        yield from weight_lines(self.weight_kind_, self.n_obs_)
        observed = fitted.moments.observed
        if observed is not None and (observed[: len(fitted.layout.numeric)] < 1).any():
            yield say(
                "With {share:.1%} of the active numbers missing, their covariances were estimated by the EM "
                "algorithm under a normal model.",
                share=float(1 - observed[: len(fitted.layout.numeric)].mean()),
            )

    def key_figures(self) -> dict[str, Plain]:
        clouds = self.clouds()
        own = (name for name in clouds if clouds[name].role.side == "columns" and "supplementary" not in name)
        return super().key_figures() | {
            "n_components": self.n_components_,
            "total_inertia": self.total_inertia_,
            "coordinates": {name: clouds[name].coordinates for name in own},
        }

    def _coding(self) -> Iterator[str]:
        """How the columns were scaled, as the triplet shows it."""
        layout, found = self._fitted.layout, self._fitted.decomposition
        split, triplet = len(layout.numeric), found.triplet
        if split and (triplet.scale[:split] == 1).all():
            yield say("Numeric columns were centred, but not scaled.")
        elif split and np.allclose(triplet.scale[:split] ** 2, triplet.variance[:split] * found.inflation):
            yield say("Numeric columns were centred and scaled to unit variance.")
        if count := len(layout.spans[2]):
            yield say(
                "Categorical columns were coded as {count:,} indicators, each weighted by the inverse of its "
                "frequency.",
                count=count,
            )
            levels = [level for own in layout.levels[: len(layout.categorical)] for level in own]
            passive = np.flatnonzero(triplet.metric[split:] == 0) if triplet.is_diagonal else ()
            if any(levels[at] == MISSING for at in passive):
                yield say(
                    "Missing answers formed passive categories, which took no part in building the axes."
                )

    def _axes(self) -> Axes:
        return Axes(self._fitted.decomposition.kept, self.total_inertia_)

    def _clouds(self) -> Iterator[tuple[str, Cloud]]:
        numbers, extra_numbers, levels, extra_levels = map(len, self._fitted.layout.spans)
        if self._rows is not None:
            yield "rows", self.rows_
        if numbers:
            yield "columns", self._active_columns
        if levels:
            yield "categories", self._active_categories
        if extra_numbers:
            yield "supplementary_columns", self.supplementary_columns_
        if extra_levels:
            yield "supplementary_categories", self.supplementary_categories_

    def _turned(self, signs: Floats, names: pd.Index) -> Self:
        if (rows := self._rows) is not None:
            rows = replace(rows, points=replace(rows.points, coordinates=rows.points.coordinates * signs))
        return self._holding(self._fitted.turned(signs), rows)

    @cached_property
    def _active_columns(self) -> ColumnCloud:
        return self._column_cloud(self._fitted.layout.spans[0], say("Columns"), False)

    @cached_property
    def _active_categories(self) -> CategoryCloud:
        return self._category_cloud(say("Categories"), False)

    def _shown(self) -> Fitted:
        """What the clouds of columns and categories are read from."""
        return self._fitted

    def _extra_numbers(self) -> Integers:
        """The table's columns that are shown as supplementary numbers."""
        return self._fitted.layout.spans[1]

    def _row_cloud(self, labels: pd.Index, points: Points, supplementary: bool) -> Cloud:
        return Cloud(labels, points, self.kept_axes(), Role(say("The rows"), supplementary, side="rows"))

    def _column_cloud(self, span: Integers, title: str, supplementary: bool) -> ColumnCloud:
        role = Role(title, supplementary, self._fitted.moments.sizes[span], self.row_spread() is not None)
        return self._shown().columns(span, self.kept_axes(), role)

    def _category_cloud(self, title: str, supplementary: bool, skip: int = 0) -> CategoryCloud:
        role = Role(title, supplementary, self.n_obs_, self.row_spread() is not None)
        return self._shown().categories(self.kept_axes(), role, self._at_means, skip)


class NumericColumns(TripletResults):
    """Results of a method that has active numeric columns."""

    @property
    def columns_(self) -> ColumnCloud:
        """The active numeric columns."""
        return self._active_columns


class Categories(TripletResults):
    """Results of a method that has active categorical columns."""

    @property
    def categories_(self) -> CategoryCloud:
        """The levels of the active categorical columns."""
        return self._active_categories

    @cached_property
    def associations_(self) -> pd.DataFrame:
        """Each active variable's link with each axis: r² for a numeric one, and η² for a categorical one."""
        layout = self._fitted.layout
        table = pd.concat([self._active_columns.cos2, self.categories_.eta2])
        return table.iloc[np.argsort(np.append(layout.numeric, layout.categorical))]
