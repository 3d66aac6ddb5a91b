"""Principal component analysis in fractions and radicals."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.errors import DataError, warn
from factoscope.exact import size_limits
from factoscope.exact.multivariate.eigenvectors import (
    LAMBDA,
    Direction,
    RealRoot,
    Spectrum,
    approximate,
    diagonalise,
    radicals,
    square_root,
)
from factoscope.exact.multivariate.pca_inputs import read_metric, read_rows, read_weights
from factoscope.exact.multivariate.pca_steps import pca_solution
from factoscope.exact.solutions.worked_solution import Steps
from factoscope.messages import listed, say


@dataclass(frozen=True, repr=False)
class ExactPCA:
    """Every step of a PCA, as SymPy values. `axes` and the three matrices after it have a column for each
    eigenvalue, null ones included. `standardized` is `centered` itself unless the table was scaled.

    >>> from factoscope import exact
    >>> exact.pca([[0, 0], [2, 2]]).components[:, 0].T
    Matrix([[-sqrt(2), sqrt(2)]])
    """

    table: ImmutableMatrix
    row_labels: list[str]
    column_labels: list[str]
    weights: ImmutableMatrix
    metric: ImmutableMatrix
    scale: bool
    center: ImmutableMatrix
    centered: ImmutableMatrix
    variances: ImmutableMatrix
    standardized: ImmutableMatrix
    covariance: ImmutableMatrix
    spectrum: Spectrum
    notes: list[str]

    @property
    def characteristic_polynomial(self) -> sp.Poly:
        """det(λI − V·M)."""
        return self.spectrum.polynomial

    @property
    def eigenvalues(self) -> list[sp.Expr]:
        """Largest first, each as often as its multiplicity."""
        return [direction.eigenvalue.value for direction in self.spectrum.directions]

    @property
    def total_inertia(self) -> sp.Expr:
        return sp.expand(-self.characteristic_polynomial.all_coeffs()[1])

    @property
    def inertia_shares(self) -> list[sp.Expr]:
        """Fractions of the total inertia, which sum to 1."""
        return [value / self.total_inertia for value in self.eigenvalues]

    @cached_property
    def axes(self) -> ImmutableMatrix:
        """The M-orthonormal eigenvectors a of V·M."""
        return self._by_axis(sp.eye(self.metric.rows))

    @cached_property
    def factors(self) -> ImmutableMatrix:
        """u = M·a."""
        return self._by_axis(self.metric)

    @cached_property
    def components(self) -> ImmutableMatrix:
        """c = Z·u, the rows' coordinates."""
        return self._by_axis((self.standardized * self.metric).expand())

    @cached_property
    def correlations(self) -> ImmutableMatrix:
        """Of each variable with each component: 0 on a null axis, and for a constant variable."""
        inverses = [1 / sp.sqrt(variance) if variance else 0 for variance in self.covariance.diagonal()]
        loadings = self._by_axis(sp.eye(self.metric.rows), LAMBDA)
        return ImmutableMatrix([loadings[row, :] * inverse for row, inverse in enumerate(inverses)])

    def decimals(self, values: Any) -> sp.Matrix:
        """A list or a matrix of this analysis in decimals, sooner than `evalf` gives them."""
        eigenvalues = (direction.eigenvalue for direction in self.spectrum.directions)
        known = {
            eigenvalue.value.as_coeff_Mul()[1]: eigenvalue.decimal / eigenvalue.value.as_coeff_Mul()[0]
            for eigenvalue in eigenvalues
            if not eigenvalue.is_closed
        }
        return sp.Matrix(values).applyfunc(lambda value: approximate(value, known).evalf(20))

    def steps(self, language: str = "en", format: str = "text") -> Steps:
        """The worked solution, in "en" or "fr", as "text", "markdown" or "latex"."""
        return Steps(say("Principal component analysis, step by step"), pca_solution(self), language, format)

    def __repr__(self) -> str:
        values = (
            direction.eigenvalue.value
            if direction.eigenvalue.is_closed
            else direction.eigenvalue.decimal.n(6)
            for direction in self.spectrum.directions
        )
        return f"ExactPCA(eigenvalues=[{', '.join(map(str, values))}])"

    def _by_axis(self, matrix: sp.Matrix, variance: sp.Expr = sp.S.One) -> ImmutableMatrix:
        """matrix·a·√variance for each axis a."""
        columns = [_normalised(matrix, direction, variance) for direction in self.spectrum.directions]
        return ImmutableMatrix(sp.Matrix.hstack(*columns))


def _normalised(matrix: sp.Matrix, direction: Direction, variance: sp.Expr) -> sp.Matrix:
    eigenvalue = direction.eigenvalue
    if eigenvalue.is_closed:
        image = (matrix * direction.vector).expand()
        column = image * square_root(eigenvalue.reduce(variance)) / square_root(direction.squared_norm)
        return column.expand() if direction.squared_norm.is_Rational else column
    # With radicals in every coefficient, expanding the product costs more than all the rest.
    unexpanded = isinstance(eigenvalue.value, RealRoot)
    image = direction.vector if unexpanded else _polynomial_image(matrix, direction.vector)
    # Left to itself, SymPy would refine the root again and again to learn the sign of each term.
    with sp.evaluate(False):
        place = {LAMBDA: eigenvalue.value}
        length = sp.sqrt(variance / direction.squared_norm).xreplace(place)
        entries = [entry.xreplace(place) for entry in image]
        if unexpanded:
            entries = [sp.Add(*map(sp.Mul, row, entries)) for row in matrix.tolist()]
        entries = [entry * length if entry != 0 else entry for entry in entries]
    return sp.Matrix(entries)


def _polynomial_image(matrix: sp.Matrix, vector: sp.Matrix) -> list[sp.Expr]:
    """matrix·vector for polynomials in λ. Radicals meet once for each cell, rather than for each power."""
    parts = [sp.factor_terms(entry, radical=True).as_independent(LAMBDA, as_Add=False) for entry in vector]
    terms = [[term.as_coeff_Mul() for term in sp.Add.make_args(rest.expand())] for _, rest in parts]
    image = []
    for row in matrix.tolist():
        sums: dict[tuple[sp.Expr, sp.Expr], sp.Expr] = defaultdict(int)
        for cell, (common, _), polynomial in zip(row, parts, terms, strict=True):
            number, radical = (cell * common).as_coeff_Mul()
            for coefficient, power in polynomial:
                sums[radical, power] += number * coefficient
        image.append(sp.Add(*(sp.Mul(total, *key) for key, total in sums.items())))
    return image


def pca(rows: Any, weights: Any = None, metric: Any = None, scale: bool = False) -> ExactPCA:
    """Analyse a small table exactly. Cells are integers, fractions, decimals or text such as "8/5".

    `weights` has one entry for each row, and is divided by its sum. `metric` is a positive definite matrix,
    or its diagonal. `scale` divides each centred column by its standard deviation.

    >>> from factoscope import exact
    >>> result = exact.pca([[3, "8/5", 5], [4, 2, 6], [3, "9/5", 6]])
    >>> result.eigenvalues
    [9/25, 1/9, 0]
    >>> result.axes[:, 1].T
    Matrix([[sqrt(2)/2, 0, -sqrt(2)/2]])
    """
    table, row_labels, names = read_rows(rows)
    shares, metric = read_weights(weights, table.rows), read_metric(metric, table.cols)
    center = (table.T * shares).expand()
    centered = table - sp.ones(table.rows, 1) * center.T
    products = (centered.T * centered.multiply_elementwise(shares * sp.ones(1, table.cols))).expand()

    varying = [index for index in range(table.cols) if products[index, index] != 0]
    if not varying:
        raise DataError("Every column is constant, so there is no axis. Give rows that differ.")
    notes = _constant_notes([name for index, name in enumerate(names) if index not in varying], scale)
    kept = varying if scale else list(range(table.cols))
    products, metric = products[kept, kept], metric[kept, kept]

    variances = products.diagonal().T
    if scale and radicals(variances):
        raise DataError("Scaling needs rational variances. Use scale=False, or the numeric PCA.")
    deviations = [sp.sqrt(variance) if scale else sp.S.One for variance in variances]
    inverse = sp.diag(*(1 / deviation for deviation in deviations))
    operator = (products * (inverse * metric * inverse)).expand()
    if radicals(operator):
        what = "columns when V·M holds radicals (a scaled table with a full metric, or radicals in cells)"
        size_limits.require_at_most(len(kept), size_limits.MOST_RADICAL_COLUMNS, what)
    warn(notes)
    return ExactPCA(
        table=ImmutableMatrix(table[:, kept]),
        row_labels=row_labels,
        column_labels=[names[index] for index in kept],
        weights=ImmutableMatrix(shares),
        metric=ImmutableMatrix(metric),
        scale=bool(scale),
        center=ImmutableMatrix(center[kept, :]),
        centered=ImmutableMatrix(centered[:, kept]),
        variances=ImmutableMatrix(variances),
        standardized=ImmutableMatrix(centered[:, kept] * inverse),
        covariance=ImmutableMatrix((inverse * products * inverse).expand()),
        spectrum=diagonalise(operator, sp.diag(*deviations), metric),
        notes=notes,
    )


def _constant_notes(names: list[str], scale: bool) -> list[str]:
    if not names:
        return []
    if scale:
        return [say("Constant columns cannot be scaled, and were left out: {names}.", names=listed(names))]
    return [say("Constant columns have no correlation with the components: {names}.", names=listed(names))]
