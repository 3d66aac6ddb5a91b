"""The matrices of an exact correspondence analysis, each computed when it is first asked for."""

from dataclasses import dataclass
from functools import cached_property

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.exact.multivariate.eigenvectors import LAMBDA
from factoscope.exact.multivariate.principal_axes import PrincipalAxes


@dataclass(frozen=True, repr=False)
class CAValues(PrincipalAxes):
    """The smaller of the two matrices is diagonalised: that of the rows if the table `is_wide`."""

    table: ImmutableMatrix
    row_labels: list[str]
    column_labels: list[str]
    notes: list[str]

    @property
    def is_wide(self) -> bool:
        return bool(self.table.cols > self.table.rows)

    @cached_property
    def total(self) -> sp.Expr:
        return sp.Add(*self.table)

    @cached_property
    def row_masses(self) -> ImmutableMatrix:
        """The margin of the rows, as frequencies."""
        return self.table * sp.ones(self.table.cols, 1) / self.total

    @cached_property
    def column_masses(self) -> ImmutableMatrix:
        return self.table.T * sp.ones(self.table.rows, 1) / self.total

    @cached_property
    def row_profiles(self) -> ImmutableMatrix:
        """Each row sums to 1."""
        return profiles(self.table)

    @cached_property
    def column_profiles(self) -> ImmutableMatrix:
        """In the shape of the table: each column sums to 1."""
        return profiles(self.table.T).T

    @cached_property
    def expected(self) -> ImmutableMatrix:
        """The counts that independence would give."""
        return self.total * self.row_masses * self.column_masses.T

    @cached_property
    def chi2_terms(self) -> ImmutableMatrix:
        gaps = self.table - self.expected
        return ImmutableMatrix(*gaps.shape, lambda i, j: gaps[i, j] ** 2 / self.expected[i, j])

    @property
    def chi2(self) -> sp.Expr:
        return sp.Add(*self.chi2_terms)

    @property
    def degrees_of_freedom(self) -> int:
        return int((self.table.rows - 1) * (self.table.cols - 1))

    @cached_property
    def row_squared_distances(self) -> ImmutableMatrix:
        """The squared χ² distances between the rows' profiles."""
        return _distances(self.row_profiles, self.row_profiles, self.column_masses)

    @cached_property
    def column_squared_distances(self) -> ImmutableMatrix:
        return _distances(self.column_profiles.T, self.column_profiles.T, self.row_masses)

    @cached_property
    def matrix(self) -> ImmutableMatrix:
        """The matrix to diagonalise, whose eigenvalues are 1 and those of the analysis."""
        rows, columns = self.row_profiles, self.column_profiles
        return columns * rows.T if self.is_wide else rows.T * columns

    @cached_property
    def axes(self) -> ImmutableMatrix:
        """The eigenvectors of `matrix`, without the trivial one and the null ones."""
        return self._along(sp.eye(self.metric.rows))[:, : self.n_axes]

    @cached_property
    def row_coordinates(self) -> ImmutableMatrix:
        """Principal coordinates, with a column for each eigenvalue."""
        if self.is_wide:
            return self._along(self.metric, LAMBDA)
        return self._along(
            (self.row_profiles - sp.ones(self.table.rows, 1) * self.column_masses.T) * self.metric
        )

    @cached_property
    def column_coordinates(self) -> ImmutableMatrix:
        if not self.is_wide:
            return self._along(self.metric, LAMBDA)
        return self._along(
            (self.column_profiles.T - sp.ones(self.table.cols, 1) * self.row_masses.T) * self.metric
        )

    @cached_property
    def row_cos2(self) -> ImmutableMatrix:
        centre = self.column_masses
        return self._cos2(self.row_coordinates, _distances(self.row_profiles, centre.T, centre))

    @cached_property
    def column_cos2(self) -> ImmutableMatrix:
        centre = self.row_masses
        return self._cos2(self.column_coordinates, _distances(self.column_profiles.T, centre.T, centre))

    @cached_property
    def row_contributions(self) -> ImmutableMatrix:
        """In percent."""
        return self._contributions(self.row_coordinates, self.row_masses)

    @cached_property
    def column_contributions(self) -> ImmutableMatrix:
        return self._contributions(self.column_coordinates, self.column_masses)


def profiles(table: sp.Matrix) -> ImmutableMatrix:
    return ImmutableMatrix([table[row, :] / sum(table[row, :]) for row in range(table.rows)])


def _distances(points: sp.Matrix, others: sp.Matrix, masses: sp.Matrix) -> ImmutableMatrix:
    return ImmutableMatrix(
        [
            [
                sum((a - b) ** 2 / mass for a, b, mass in zip(point, other, masses.flat(), strict=True))
                for other in others.tolist()
            ]
            for point in points.tolist()
        ]
    )
