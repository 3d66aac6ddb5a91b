"""The matrices of an exact PCA, each computed when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.errors import require_count
from factoscope.exact.multivariate.eigenvectors import LAMBDA
from factoscope.exact.multivariate.principal_axes import PrincipalAxes


@dataclass(frozen=True, repr=False)
class PCAValues(PrincipalAxes):
    """`correction` is n/(n − ddof). The PCA of a matrix has a `table` of no rows."""

    table: ImmutableMatrix
    row_labels: list[str]
    column_labels: list[str]
    weights: ImmutableMatrix
    correction: sp.Expr
    scale: bool
    center: ImmutableMatrix
    variances: ImmutableMatrix
    covariance: ImmutableMatrix
    supplementary_rows: ImmutableMatrix
    supplementary_labels: list[str]
    rank: int | None
    notes: list[str]

    @cached_property
    def centered(self) -> ImmutableMatrix:
        return self.table - sp.ones(self.table.rows, 1) * self.center.T

    @cached_property
    def standardized(self) -> ImmutableMatrix:
        return self._standardized(self.table)

    @cached_property
    def axes(self) -> ImmutableMatrix:
        """The M-orthonormal eigenvectors a of V·M."""
        return self._along(sp.eye(self.metric.rows))

    @cached_property
    def factors(self) -> ImmutableMatrix:
        """u = M·a."""
        return self._along(self.metric)

    @cached_property
    def components(self) -> ImmutableMatrix:
        """c = Z·u, the rows' coordinates."""
        return self._along((self.standardized * self.metric).expand())

    @cached_property
    def correlations(self) -> ImmutableMatrix:
        """Of each variable with each component: 0 on a null axis, and for a constant variable."""
        inverses = [1 / sp.sqrt(variance) if variance else 0 for variance in self.covariance.diagonal()]
        loadings = self._along(sp.eye(self.metric.rows), LAMBDA)
        return ImmutableMatrix([loadings[row, :] * inverse for row, inverse in enumerate(inverses)])

    @cached_property
    def squared_distances(self) -> list[sp.Expr]:
        """From each row to the centre."""
        return self._squared_norms(self.standardized)

    @cached_property
    def cos2(self) -> ImmutableMatrix:
        """Of each row on each axis: 0 for a row at the centre."""
        return self._cos2(self.components, self.squared_distances)

    @cached_property
    def contributions(self) -> ImmutableMatrix:
        """Of each row to each axis, in percent."""
        return self._contributions(self.components, self.weights * self.correction)

    @cached_property
    def column_cos2(self) -> ImmutableMatrix:
        """The squared correlations."""
        return self._products(self.correlations, self.correlations, [1] * self.metric.rows)

    @cached_property
    def column_contributions(self) -> ImmutableMatrix:
        """Of each variable to each axis, in percent."""
        return self._products(self.axes, self.factors, [100] * self.metric.rows)

    @cached_property
    def supplementary_standardized(self) -> ImmutableMatrix:
        return self._standardized(self.supplementary_rows)

    @cached_property
    def supplementary_components(self) -> ImmutableMatrix:
        return self._along((self.supplementary_standardized * self.metric).expand())

    @cached_property
    def supplementary_cos2(self) -> ImmutableMatrix:
        return self._cos2(self.supplementary_components, self._squared_norms(self.supplementary_standardized))

    def reconstruct(self, rank: int) -> ImmutableMatrix:
        """The table as the first `rank` axes show it, in its own units."""
        require_count("rank", rank, most=self.metric.rows)

        def cell(row: int, column: int) -> sp.Expr:
            parts = (
                self._product(axis, self.components[row, axis], self.axes[column, axis], self._units[column])
                for axis in range(rank)
            )
            return sp.Add(self.center[column], *parts, evaluate=self.is_closed)

        return self.table if rank >= self.n_axes else ImmutableMatrix(*self.table.shape, cell)

    @cached_property
    def _units(self) -> list[sp.Expr]:
        return [sp.sqrt(variance) if self.scale else sp.S.One for variance in self.variances]

    def _standardized(self, rows: ImmutableMatrix) -> ImmutableMatrix:
        return ImmutableMatrix(*rows.shape, lambda i, j: (rows[i, j] - self.center[j]) / self._units[j])

    def _squared_norms(self, rows: ImmutableMatrix) -> list[sp.Expr]:
        return [sp.expand((rows[row, :] * self.metric).dot(rows[row, :])) for row in range(rows.rows)]
