"""Everything that a fitted model knows, apart from its rows: what a model file holds."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from factoscope.core import points
from factoscope.core.decomposition import Decomposition, decompose
from factoscope.core.iterative_pca import Filler, filler_of_axes, filler_of_complete
from factoscope.core.moments import Moments
from factoscope.core.normal_law import Law
from factoscope.core.points import Points
from factoscope.core.shrinkage import law_of_axes, law_of_covariance
from factoscope.core.types import Floats, Integers
from factoscope.model.clouds import CategoryCloud, ColumnCloud
from factoscope.preprocessing.expected_moments import shape_of
from factoscope.preprocessing.imputation import Completion
from factoscope.tables.layout import Layout


@dataclass(frozen=True)
class Fitted:
    """Columns are counted as in the layout's table. `scale` covers them all, supplementary ones too."""

    declared: Layout
    layout: Layout
    moments: Moments
    scale: Floats
    decomposition: Decomposition
    solver: str
    notes: tuple[str, ...]
    constants: dict[int, Any]
    completion: Completion | None = None
    details: Any = None  # what one method adds of its own
    law: Law | None = None  # of the active columns, where they had gaps
    expects: bool = False  # whether gaps take their conditional means; in version 1 files, `completion` rules
    row_covariance: Floats | None = None  # that of the rows to place, where it is not the one analysed

    @property
    def covariance(self) -> Floats | None:
        """Of the active columns, where the solver formed it."""
        active = self.layout.active
        return self.moments.between(active, active) if self.moments.crosses(active) else None

    @cached_property
    def spectrum(self) -> Floats | None:
        """Every non-null eigenvalue, or None where only the leading ones can be had."""
        found = self.decomposition
        if found.eigenvalues.sum() >= found.total_inertia * (1 - 1e-9):
            return found.eigenvalues
        if (covariance := self.covariance) is None:
            return None
        rank = min(self.layout.dimension, self.moments.count - 1)
        return decompose(None, covariance, found.triplet, lambda _: 0, "covariance", found.inflation, rank)[
            0
        ].eigenvalues

    @cached_property
    def points(self) -> Points:
        """Every column of the table as a point. Those that have no weight are placed as supplementary."""
        found, active = self.decomposition, self.layout.active
        width, metric = len(self.scale), found.triplet.metric
        coordinates, shares, masses = (
            np.zeros((width, found.n_axes)),
            np.zeros((width, found.n_axes)),
            np.zeros(width),
        )
        coordinates[active], shares[active] = points.active_coordinates(found)
        masses[active] = metric if metric.ndim == 1 else metric.diagonal()
        others = np.flatnonzero(masses == 0)
        if len(others):
            cross = self.moments.between(others, active)
            coordinates[others] = points.supplementary_coordinates(found, cross, self.scale[others])
        return Points(coordinates, self.moments.variance / self.scale**2 * found.inflation, masses, shares)

    def columns(self, span: Integers) -> ColumnCloud:
        names = self.layout.columns[self.layout.numbers[span]]
        return ColumnCloud(names, self.points.take(span), self.decomposition.kept)

    def categories(self, supplementary: bool, at_barycenters: bool) -> CategoryCloud:
        split = len(self.layout.categorical)
        span = self.layout.spans[3 if supplementary else 2]
        index = self.layout.level_index(slice(split, None) if supplementary else slice(split))
        shown = levels = self.points.take(span)
        frequency = self.moments.mean[span]
        if at_barycenters:
            cross = self.moments.between(span, self.layout.active)
            shown = points.barycenters(self.decomposition, levels, cross, frequency)
        return CategoryCloud(index, shown, self.decomposition.kept, levels, frequency, self.moments.rows)

    @cached_property
    def law_for_new_rows(self) -> Law:
        """A table that had no gaps paid nothing for a law, so it is made on first need."""
        if self.law is not None:
            return self.law
        shape = shape_of(self.layout, self.moments.size)
        covariance = self.covariance if self.row_covariance is None else self.row_covariance
        if covariance is None:
            return law_of_axes(shape, self.decomposition)
        return law_of_covariance(shape, self.moments.mean[self.layout.active], covariance)

    def completion_for_new_rows(self, fills_categories: bool) -> Completion:
        """The rule for missing categories, likewise."""
        if self.completion is not None:
            return self.completion
        return Completion(self._filler, fills_categories)

    @cached_property
    def _filler(self) -> Filler:
        layout = self.layout
        if self.covariance is None:
            return filler_of_axes(self.decomposition, self.moments.size, layout.dimension)
        indicator = layout.active >= len(layout.numbers)
        return filler_of_complete(self.moments.select(layout.active), indicator, layout.dimension, None)
