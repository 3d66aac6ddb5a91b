"""The analysis of a triplet, as an estimator. A method only says how it builds its triplet."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar, Self

import numpy as np

from factoscope.aliases import Components, Label, Rows, TableLike, Weights
from factoscope.core.decomposition import Decomposition, decompose, decompose_root, ties
from factoscope.core.moments import Moments
from factoscope.core.points import Points
from factoscope.core.retention_rules import Scree
from factoscope.core.row_count import WeightKindOption
from factoscope.core.table import Table
from factoscope.core.triplet import Triplet
from factoscope.core.types import Floats
from factoscope.errors import DataError, require_choice, warn
from factoscope.messages import listed, say
from factoscope.model.axis_count import wanted_axes
from factoscope.model.chance import Chance, unrelated_scree, untested_scree
from factoscope.model.clouds import Cloud
from factoscope.model.estimator import ColumnType
from factoscope.model.fitted import Fitted
from factoscope.model.new_rows import Placed, layout_for, place
from factoscope.model.ordination import LinearMap
from factoscope.model.resampling import Refits, Resampling
from factoscope.model.state import State, Stored
from factoscope.model.triplet_results import FittedRows, TripletResults
from factoscope.model.weighting import Weighting
from factoscope.preprocessing.batches import Batches
from factoscope.preprocessing.pipeline import Prepared, prepare
from factoscope.preprocessing.policy import Policy
from factoscope.preprocessing.roles import Accepts, assign_roles
from factoscope.preprocessing.transforms import SENTENCES, Recoding, recoded, transformed
from factoscope.tables.frames import Frame
from factoscope.tables.layout import Layout
from factoscope.tables.opening import open_source
from factoscope.tables.sources import Input, Source, is_dask


class Analysis(TripletResults):
    """The base of PCA, CA, MCA, FAMD and MFA, and of a method of your own.

    A method states its `title` and the columns that it `accepts` ("numbers", "categories" or "both"), and
    defines `weighting`. Constructor parameters named as those of `FAMD` have the same effect.

    >>> import numpy as np
    >>> import factoscope as fs
    >>> from factoscope.model import Weighting, standard_scale
    >>> class ParetoPCA(fs.Analysis):
    ...     title, accepts = "PCA with Pareto scaling", "numbers"
    ...     def weighting(self, prepared):
    ...         return Weighting(np.sqrt(standard_scale(prepared)), np.ones(len(prepared.layout.active)))
    >>> ParetoPCA().fit([[1, 20], [3, 10], [5, 60]]).eigenvalues_["percent"].round().tolist()
    [97.0, 3.0]
    """

    accepts: ClassVar[Accepts]
    _resampling: ClassVar[type[Resampling]] = Resampling

    def __init__(self, n_components: Components = 5) -> None:
        self.n_components = n_components

    def fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Analyse `X`. `sample_weight` is one number for each row, or the name of a column; `y` is unused."""
        prepared = self.prepare(X, sample_weight)
        fitted, placed = self._solve(prepared)
        rows = None if prepared.table is None else self._measure_rows(prepared, fitted, placed)
        self._forget()
        self._fitted, self._rows = fitted, rows
        self._batches = Batches.after(prepared)
        warn(fitted.notes)
        return self

    def partial_fit(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Self:
        """Add a batch of rows. The model is exactly that of one `fit` on all the batches so far."""
        batches = self._batches
        # The first weighted batch settles what the weights are.
        earlier = batches.tally.moments.rows.kind if batches and batches.tally else None
        data = open_source(X, sample_weight, earlier or self.weight_kind)
        if batches is None and self.is_fitted():
            raise DataError(
                say("This model's fit kept no sums that more rows could join. Fit it on all the rows.")
            )
        wanted_axes(self.n_components)
        if batches is None or batches.is_empty:
            batches = Batches.first(data, self.assign_roles(data), self.accepts, batches)
        batches = batches.add(data, self._policy(), type(self).__name__)
        self._forget()
        self._batches = batches
        return self

    def transform(self, X: TableLike) -> Rows:
        """The rows' coordinates, as an array; for a Dask collection, as a lazy one."""
        return self._transform(X)

    def fit_transform(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> Rows:
        """`fit`, then `transform`, without going over the rows again."""
        rows = self.fit(X, y, sample_weight)._rows
        if rows is None or self._drops_rows():
            return self._transform(X)
        return self._output(rows.points.coordinates.copy(order="K"))

    def project(self, rows: TableLike) -> Cloud:
        """Place new rows on the axes, as supplementary ones. Columns are matched by name."""
        blocks = []
        for frame in self.frames(rows):
            placed = self._place(frame, with_norms=True)
            kept = slice(None) if placed.kept is None else placed.kept
            blocks.append((placed.values[kept], placed.labels[kept]))
        values, labels = blocks[0]
        if len(blocks) > 1:
            values = np.concatenate([block for block, _ in blocks])
            labels = labels.append([index for _, index in blocks[1:]])
        return self._row_cloud(labels, Points(values[:, :-1], values[:, -1]), supplementary=True)

    # What a method must or may define.

    def weighting(self, prepared: Prepared) -> Weighting:
        """The scale and the metric of the columns."""
        raise NotImplementedError

    def assign_roles(self, data: Input) -> Layout:
        """Which columns are active and which supplementary, as numbers or as categories."""
        return assign_roles(data, self.accepts, strict=True, **self._role_options(data))

    def _role_options(self, data: Input) -> State:
        return {name: vars(self).get(name) for name in ("supplementary", "categorical", "numeric")}

    def prepare(self, X: TableLike, sample_weight: Weights) -> Prepared:
        """The table's layout and its moments."""
        data = self._open(X, sample_weight)
        return prepare(data, self.assign_roles(data), self._policy(), wanted_axes(self.n_components))

    def null_scree(self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored) -> Scree | None:
        """The law of chance, as a `Scree` that has no eigenvalues yet. None leaves it to the default."""
        return None

    def remarks(self, fitted: Fitted) -> list[str]:
        """Notes on the result."""
        return _tie_notes(fitted.decomposition)

    def _recoding(self) -> Recoding | None:
        """What the active numbers of new rows go through, as those of the fit did."""
        require_choice("preprocess", kind := vars(self).get("preprocess"), (None, *SENTENCES))
        return None if kind is None else partial(transformed, kind, vars(self).get("missing") == "drop")

    def _policy(self, **settings: Stored) -> Policy:
        if vars(self).get("preprocess") is not None and (recoding := self._recoding()):
            settings["steps"] = (partial(recoded, recoding), *settings.get("steps", ()))
        return super()._policy(**settings)

    def _row_details(self, table: Table, fitted: Fitted) -> Stored:
        return None

    def _output(self, coordinates: Floats) -> Floats:
        """What `transform` makes of coordinates, which it may change in place."""
        return coordinates

    # The interface.

    def is_fitted(self) -> bool:
        return super().is_fitted() or self._batches is not None

    def frames(self, X: TableLike) -> Source[Frame]:
        layout, data = self._fitted.layout, open_source(X)
        return data.frames(None if data.in_memory or not layout.named else self.needed_columns())

    def needed_columns(self) -> Mapping[Label, ColumnType] | None:
        needed, declared = super().needed_columns(), self._fitted.declared
        if needed is None or self._recoding() is None:
            return needed
        # A column that was constant, and so was left out, still counts in its row's total.
        return {**dict.fromkeys(declared.names(declared.numeric), "numeric"), **needed}

    def linear_map(self) -> LinearMap | None:
        return None if self._recoding() else super().linear_map()

    def method_sentences(self) -> Iterator[str]:
        first, *others = super().method_sentences()
        yield from (first, *self._transform_sentences(), *others)

    def overview(self) -> Iterator[str]:
        yield from super().overview()
        yield from self._transform_sentences()

    def _transform_sentences(self) -> list[str]:
        return [] if (kind := vars(self).get("preprocess")) is None else [SENTENCES[kind]]

    def coordinates(self, rows: TableLike) -> Floats:
        return np.concatenate([self._place(frame, with_norms=False).values for frame in self.frames(rows)])

    def refits(
        self, data: TableLike, weights: Weights, kind: WeightKindOption, generator: np.random.Generator
    ) -> Refits:
        return self._resampling(self._holding(self._fitted)).refits(data, weights, kind, generator)

    def _chance(self) -> Chance:
        fitted, found = self._fitted, self._fitted.decomposition
        blank = self._blank_scree(
            fitted.layout, fitted.moments, found.triplet, fitted.details, fitted.is_derived
        )
        values = found.eigenvalues if fitted.spectrum is None else fitted.spectrum
        return Chance(replace(blank, values=values, total=found.total_inertia))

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

    def _blank_scree(
        self, layout: Layout, moments: Moments, triplet: Triplet, details: Stored, is_derived: bool
    ) -> Scree:
        default = untested_scree if is_derived else unrelated_scree
        return self.null_scree(layout, moments, triplet, details) or default(layout, moments, triplet)

    def _analyse(self, prepared: Prepared) -> Fitted:
        return self._solve(prepared)[0]

    def _solve(self, prepared: Prepared) -> tuple[Fitted, Floats | None]:
        layout, weighting = prepared.layout, self.weighting(prepared)
        is_derived, active = weighting.moments is not None, layout.active
        moments, table = weighting.moments or prepared.moments, None if is_derived else prepared.table
        triplet = Triplet(
            moments.mean[active], moments.variance[active], weighting.scale[active], weighting.metric
        )
        wanted = wanted_axes(
            self.n_components,
            lambda: self._blank_scree(layout, moments, triplet, weighting.details, is_derived),
        )
        if weighting.root is not None:
            decomposition, placed = decompose_root(weighting.root, triplet, wanted, weighting.inflation), None
        else:
            decomposition, placed = decompose(
                None if table is None else layout.active_part(table),
                moments.between(active, active) if prepared.solver == "covariance" else None,
                triplet,
                wanted,
                prepared.solver,
                weighting.inflation,
                rank=min(layout.dimension, moments.count - 1),
                unseen=prepared.unseen,
                rough=prepared.rough,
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
            is_derived=is_derived,
        )
        remarks = self.remarks(fitted)
        return replace(fitted, notes=(*fitted.notes, *remarks)) if remarks else fitted, placed

    def _measure_rows(self, prepared: Prepared, fitted: Fitted, placed: Floats | None) -> FittedRows:
        assert prepared.table is not None
        table, decomposition = prepared.layout.active_part(prepared.table), fitted.decomposition
        values = decomposition.coordinates(table, with_norms=True) if placed is None else placed
        masses = decomposition.inflation * (1 / table.n_rows if table.weights is None else table.shares)
        points = Points(values[:, :-1], values[:, -1], masses)
        if prepared.unseen is not None or fitted.is_derived:
            points = points.sharing_all()  # the rows then hold another inertia than the eigenvalue
        return FittedRows(prepared.labels, points, self._row_details(table, fitted))

    def _transform(self, X: TableLike) -> Rows:
        if is_dask(X):
            from factoscope.tables.dask_source import map_rows

            return map_rows(X, self._holding(self._fitted)._coordinates, list(self.get_feature_names_out()))
        blocks = [self._coordinates(frame) for frame in self.frames(X)]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def _place(self, frame: Frame, with_norms: bool) -> Placed:
        fitted = self._fitted
        layout = layout_for(frame, fitted.declared, fitted.layout, type(self).__name__)
        part = layout.encode(frame)
        if recoding := self._recoding():
            whole = layout_for(frame, fitted.declared, fitted.declared, type(self).__name__)
            numbers = frame.numbers(whole.locate(frame, whole.numeric))
            numbers = recoding(numbers, part.labels, whole.columns[whole.numeric])
            kept = np.searchsorted(fitted.declared.numeric, fitted.layout.numeric)
            part = replace(part, table=replace(part.table, numbers=numbers.select(kept)))
        return place(fitted, self._policy(), layout, part, with_norms)

    def _coordinates(self, frame: Frame) -> Floats:
        return self._output(self._place(frame, with_norms=False).values)

    def _drops_rows(self) -> bool:
        return vars(self).get("missing") == "drop"


def _tie_notes(decomposition: Decomposition) -> list[str]:
    return [
        say(
            "Axes {numbers} have the same eigenvalue: only the plane or space that they span "
            "means something.",
            numbers=listed(range(group.start + 1, group.stop + 1)),
        )
        for group in ties(decomposition.eigenvalues, decomposition.n_axes)
    ]
