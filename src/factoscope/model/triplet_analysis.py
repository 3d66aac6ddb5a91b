"""The analysis of a triplet, as an estimator. A method only says how it builds its triplet."""

import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from factoscope.core.decomposition import Decomposition, decompose, ties
from factoscope.core.moments import Moments
from factoscope.core.points import Points
from factoscope.core.row_count import WeightKind
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats
from factoscope.errors import DataError, warn
from factoscope.messages import listed, say
from factoscope.model.axis_count import blank_scree, wanted_axes
from factoscope.model.clouds import CategoryCloud, Cloud, ColumnCloud, axis_names, eigenvalue_table
from factoscope.model.estimator import Estimator
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, layout_for, place
from factoscope.model.summaries import summarise_model
from factoscope.model.transformer import LazyTransformer
from factoscope.preprocessing.batches import Batches
from factoscope.preprocessing.pipeline import Prepared, prepare
from factoscope.preprocessing.roles import Accepts, assign_roles
from factoscope.summary import Listing, Summary
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout
from factoscope.tables.sources import Input, is_dask, open_source


@dataclass(frozen=True)
class Weighting:
    """A method's choices: the `scale` of every column of the table, and the `metric` of the active ones."""

    scale: Floats
    metric: Floats
    inflation: float = 1.0
    details: Any = None
    moments: Moments | None = None  # to analyse in place of the table's own


@dataclass(frozen=True)
class Rows:
    """The fitted rows' results, which a model file never holds."""

    labels: pd.Index
    points: Points
    details: Any = None


class Analysis(LazyTransformer, Estimator):
    """The base of PCA, CA, MCA, FAMD and MFA."""

    title: ClassVar[str]
    _accepts: ClassVar[Accepts]
    _at_barycenters: ClassVar[bool] = True  # where categories are shown
    n_components: Any

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Analyse `X`. `sample_weight` is one number for each row, or the name of a column; `y` is unused."""
        prepared = self._prepare(X, sample_weight)
        fitted, placed = self._solve(prepared)
        rows = None if prepared.table is None else self._measure_rows(prepared, fitted, placed)
        self._forget()
        self._fitted, self._rows = fitted, rows
        self._batches = Batches.after(prepared)
        warn(fitted.notes)
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Add a batch of rows. The model is exactly that of one `fit` on all the batches so far."""
        batches = self._batches
        # The first weighted batch settles what the weights are.
        earlier = batches.tally.moments.rows.kind if batches and batches.tally else None
        data = open_source(X, sample_weight, earlier or self.weight_kind)
        if batches is None and self.__sklearn_is_fitted__():
            raise DataError(
                "This model's fit kept no sums that more rows could join. Fit it on all the rows."
            )
        wanted_axes(self.n_components)
        if batches is None or batches.is_empty:
            batches = Batches.first(data, self._assign_roles(data), self._accepts, batches)
        batches = batches.add(data, self._policy(), type(self).__name__)
        self._forget()
        self._batches = batches
        return self

    def _transform(self, X: Any) -> Any:
        if is_dask(X):
            from factoscope.tables.dask_source import map_rows

            return map_rows(X, self._without_rows()._coordinates, list(self.get_feature_names_out()))
        blocks = [self._coordinates(frame) for frame in self._frames(X)]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _fit_transform(self, X: Any, sample_weight: Any) -> Any:
        rows = self.fit(X, sample_weight=sample_weight)._rows
        if rows is None or self._drops_rows():
            return self._transform(X)
        return self._output(rows.points.coordinates.copy(order="K"))

    def project(self, rows: Any) -> Cloud:
        """Place new rows on the axes, as supplementary ones. Columns are matched by name."""
        blocks = []
        for frame in self._frames(rows):
            placed = self._place(frame, with_norms=True)
            kept = slice(None) if placed.kept is None else placed.kept
            blocks.append((placed.values[kept], placed.labels[kept]))
        values, labels = blocks[0]
        if len(blocks) > 1:
            values = np.concatenate([block for block, _ in blocks])
            labels = labels.append([index for _, index in blocks[1:]])
        return Cloud(labels, Points(values[:, :-1], values[:, -1]), self._fitted.decomposition.kept)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """`Dim 1`, `Dim 2`, …"""
        return axis_names(self.n_components_).to_numpy(object)

    def summary(self, language: str = "en") -> Summary:
        """The main results, as text that also renders as HTML in a notebook."""
        return summarise_model(self, language)

    @property
    def n_components_(self) -> int:
        """The number of axes kept: fewer than asked if the rank is lower."""
        return int(self._fitted.decomposition.n_axes)

    @property
    def n_rows_(self) -> int:
        """The number of rows that shaped the axes."""
        return int(self._fitted.moments.count)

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
    def active_columns_(self) -> list[Any]:
        """The columns that shaped the axes, in the table's order."""
        layout = self._fitted.layout
        return list(layout.names(np.sort(np.append(layout.numeric, layout.categorical))))

    @cached_property
    def column_types_(self) -> pd.Series:
        """How each column in use was taken: `numeric` or `categorical`."""
        layout = self._fitted.layout
        used = np.sort(np.append(layout.numbers, layout.variables))
        kinds = np.where(np.isin(used, layout.numbers), "numeric", "categorical")
        return pd.Series(kinds, index=layout.columns[used], name="type")

    @cached_property
    def eigenvalues_(self) -> pd.DataFrame:
        """`eigenvalue`, `percent` of the total inertia and `cumulative` percent, by axis."""
        return eigenvalue_table(self._fitted.decomposition.eigenvalues, self.total_inertia_)

    @cached_property
    def rows_(self) -> Cloud:
        """The fitted rows."""
        rows = self._require_rows()
        return Cloud(rows.labels, rows.points, self._fitted.decomposition.kept)

    @cached_property
    def supplementary_columns_(self) -> ColumnCloud:
        """The supplementary numeric columns."""
        return self._fitted.columns(self._fitted.layout.spans[1])

    @cached_property
    def supplementary_categories_(self) -> CategoryCloud:
        """The levels of the supplementary categorical columns."""
        return self._fitted.categories(supplementary=True, at_barycenters=self._at_barycenters)

    def __sklearn_is_fitted__(self) -> bool:
        return super().__sklearn_is_fitted__() or self._batches is not None

    # What a method must or may define.

    def _weighting(self, prepared: Prepared) -> Weighting:
        raise NotImplementedError

    def _assign_roles(self, data: Input) -> Layout:
        options = {name: vars(self).get(name) for name in ("supplementary", "categorical", "numeric")}
        return assign_roles(data, self._accepts, strict=True, **options)

    def _prepare(self, X: Any, sample_weight: Any) -> Prepared:
        data = self._open(X, sample_weight)
        return prepare(data, self._assign_roles(data), self._policy(), wanted_axes(self.n_components))

    def _remarks(self, fitted: Fitted) -> list[str]:
        """Notes on the result."""
        return _tie_notes(fitted.decomposition)

    def _row_details(self, table: Table, fitted: Fitted) -> Any:
        return None

    def _output(self, coordinates: Floats) -> Floats:
        """What `transform` makes of coordinates, which it may change in place."""
        return coordinates

    def _own_listings(self) -> list[str | Listing]:
        """What the summary shows after the eigenvalues."""
        return []

    # The shared steps.

    @cached_property
    def _fitted(self) -> Fitted:
        """Set by `fit`. After `partial_fit`, the batches are diagonalised when a result is first needed."""
        if self._batches is None:
            raise self._not_fitted()
        fitted = self._analyse(self._batches.prepared(self._policy()))
        warn(fitted.notes)
        return fitted

    @cached_property
    def _batches(self) -> Batches | None:
        return None

    def _row_weights(self) -> Floats | None:
        """The weights that `fit` was given, if the model holds its rows and they do not all count once."""
        counted = self._fitted.moments.rows
        if self._rows is None or not (counted.is_weighted or counted.count < len(self._rows.labels)):
            return None
        weights = self.rows_.masses.to_numpy() * counted.weight
        return weights.round(6) if counted.repeats else weights

    def _analyse(self, prepared: Prepared) -> Fitted:
        return self._solve(prepared)[0]

    def _solve(self, prepared: Prepared) -> tuple[Fitted, Floats | None]:
        layout, weighting = prepared.layout, self._weighting(prepared)
        moments, table = (
            (weighting.moments, None) if weighting.moments else (prepared.moments, prepared.table)
        )
        active = layout.active
        triplet = Triplet(
            moments.mean[active], moments.variance[active], weighting.scale[active], weighting.metric
        )
        decomposition, placed = decompose(
            None if table is None else layout.active_part(table),
            moments.between(active, active) if prepared.solver == "covariance" else None,
            triplet,
            wanted_axes(
                self.n_components, lambda: blank_scree(self, layout, moments, triplet, weighting.details)
            ),
            prepared.solver,
            weighting.inflation,
            rank=min(layout.dimension, moments.count - 1),
            unseen=prepared.unseen,
        )
        fitted = Fitted(
            prepared.declared,
            layout,
            moments,
            weighting.scale,
            decomposition,
            prepared.solver,
            prepared.notes,
            prepared.constants,
            prepared.completion,
            weighting.details,
            prepared.law,
            expects=True,
        )
        remarks = self._remarks(fitted)
        return replace(fitted, notes=(*fitted.notes, *remarks)) if remarks else fitted, placed

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> Rows:
        assert prepared.table is not None
        table, decomposition = prepared.layout.active_part(prepared.table), fitted.decomposition
        values = decomposition.coordinates(table, with_norms=True) if placed is None else placed
        masses = decomposition.inflation * (1 / table.n_rows if table.weights is None else table.shares)
        points = Points(values[:, :-1], values[:, -1], masses)
        if prepared.unseen is not None:
            points = points.sharing_all()  # conditional means hold less than the expected inertia
        return Rows(prepared.labels, points, self._row_details(table, fitted))

    def _frames(self, X: Any) -> Any:
        layout, data = self._fitted.layout, open_source(X)
        return data.frames(None if data.in_memory or not layout.named else self.active_columns_)

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        fitted = self._fitted
        layout = layout_for(frame, fitted.declared, fitted.layout, type(self).__name__)
        return place(fitted, self._policy(), layout, layout.encode(frame), with_norms)

    def _coordinates(self, frame: Frame) -> Floats:
        return self._output(self._place(frame, with_norms=False).values)

    def _drops_rows(self) -> bool:
        return vars(self).get("missing") == "drop"

    def _without_rows(self) -> Self:
        """A light copy, to send to workers."""
        light, fitted = copy.copy(self), self._fitted
        light._forget()
        light._fitted = fitted
        return light


class NumericColumns:
    """Results of a method that has active numeric columns."""

    _fitted: Any

    @cached_property
    def columns_(self) -> ColumnCloud:
        """The active numeric columns."""
        return self._fitted.columns(self._fitted.layout.spans[0])


class Categories:
    """Results of a method that has active categorical columns."""

    _fitted: Any
    _at_barycenters: ClassVar[bool]

    @cached_property
    def categories_(self) -> CategoryCloud:
        """The levels of the active categorical columns."""
        return self._fitted.categories(supplementary=False, at_barycenters=self._at_barycenters)

    @cached_property
    def associations_(self) -> pd.DataFrame:
        """Each active variable's link with each axis: r² for a numeric one, and η² for a categorical one."""
        layout = self._fitted.layout
        table = pd.concat([self._fitted.columns(layout.spans[0]).cos2, self.categories_.eta2])
        return table.iloc[np.argsort(np.append(layout.numeric, layout.categorical))]


def standard_scale(prepared: Prepared, scaled: Any = True, inflation: float = 1.0) -> Floats:
    """Numbers by their standard deviation where `scaled`, and indicators by their frequency."""
    moments = prepared.moments
    scale, split = moments.mean.copy(), moments.n_numbers
    scale[:split] = np.where(scaled, np.sqrt(moments.variance[:split] * inflation), 1.0)
    # Under a bootstrap's weights a column can come out constant, and a level unused.
    scale[scale == 0] = 1.0
    return scale


def _tie_notes(decomposition: Decomposition) -> list[str]:
    return [
        say(
            "Axes {numbers} have the same eigenvalue: only the plane or space that they span "
            "means something.",
            numbers=listed(range(group.start + 1, group.stop + 1)),
        )
        for group in ties(decomposition.eigenvalues, decomposition.n_axes)
    ]
