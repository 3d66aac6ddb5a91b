"""Everything that a fitted model knows, apart from its rows: what a model file holds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from factoscope.core.decomposition import Decomposition, decompose
from factoscope.core.iterative_pca import Filler, filler_of_axes, filler_of_complete
from factoscope.core.moments import Moments
from factoscope.core.normal_law import Law
from factoscope.core.points import Points, active_coordinates, barycenters, supplementary_coordinates
from factoscope.core.shrinkage import law_of_axes, law_of_covariance
from factoscope.core.types import Floats, Integers
from factoscope.model.axes import Axes
from factoscope.model.clouds import CategoryCloud, ColumnCloud, Levels, Role
from factoscope.model.state import Stored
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
    constants: dict[int, Stored]
    completion: Completion | None = None
    details: Stored = None  # what one method adds of its own
    law: Law | None = None  # of the active columns, where they had gaps
    expects: bool = False  # whether gaps take their conditional means; in version 1 files, `completion` rules
    row_covariance: Floats | None = None  # that of the rows to place, where it is not the one analysed
    is_derived: bool = False  # whether `moments` are a part of the table's own, rather than these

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
        coordinates[active], shares[active] = active_coordinates(found)
        masses[active] = metric if metric.ndim == 1 else metric.diagonal()
        others = np.flatnonzero(masses == 0)
        if len(others):
            cross = self.moments.between(others, active)
            coordinates[others] = supplementary_coordinates(found, cross, self.scale[others])
        return Points(coordinates, self.moments.variance / self.scale**2 * found.inflation, masses, shares)

    @cached_property
    def on_row_variances(self) -> "Fitted":
        """For clouds, where `moments` are the table's own and yet the eigenvalues are no variances of
        its rows.

        Each column then lies at its covariances with the rows' standardised coordinates, as in a PCA.
        """
        found, active = self.decomposition, self.layout.active
        cross = self.moments.between(np.arange(len(self.scale)), active) @ found.projector
        variances = np.einsum("ij,ij->j", cross[active], found.projector)
        shown = replace(self, decomposition=replace(found, eigenvalues=variances, inflation=1.0))
        coordinates = cross / np.sqrt(variances) / self.scale[:, None]
        masses, shares = np.asarray(self.points.masses), np.zeros(coordinates.shape)
        squares = found.vectors**2 if found.triplet.is_diagonal else coordinates[active] ** 2
        shares[active] = squares / squares.sum(axis=0)
        vars(shown)["points"] = Points(coordinates, self.moments.variance / self.scale**2, masses, shares)
        return shown

    def turned(self, signs: Floats) -> "Fitted":
        return replace(
            self, decomposition=replace(self.decomposition, vectors=self.decomposition.vectors * signs)
        )

    def columns(self, span: Integers, axes: Axes, role: Role) -> ColumnCloud:
        return ColumnCloud(self.layout.columns[self.layout.numbers[span]], self.points.take(span), axes, role)

    def categories(self, axes: Axes, role: Role, at_means: bool, skip: int = 0) -> CategoryCloud:
        """Without the first `skip` supplementary variables."""
        split, found = len(self.layout.categorical), self.decomposition
        span = self.layout.spans[3 if role.supplementary else 2][
            sum(self.layout.sizes[split : split + skip]) :
        ]
        index = self.layout.level_index(slice(split + skip, None) if role.supplementary else slice(split))
        shown = indicators = self.points.take(span)
        frequency = self.moments.mean[span]
        if at_means:
            shown = barycenters(found, indicators, self.moments.between(span, self.layout.active), frequency)
        means = indicators.coordinates * np.sqrt(found.kept) / found.inflation
        levels = Levels(indicators, means, frequency, frequency * self.moments.rows.nominal)
        return CategoryCloud(index, shown, axes, role, levels, at_means)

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
