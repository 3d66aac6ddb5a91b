"""What a PCA and a correspondence analysis share: exact axes, and what is computed along them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import sympy as sp
from sympy import ImmutableMatrix

from factoscope.exact.multivariate.eigenvectors import (
    LAMBDA,
    Direction,
    RealRoot,
    approximate,
    radicals,
    square_root,
)
from factoscope.exact.solutions.worked_solution import Worked

_MOST_TERMS_RATIONALISED = 4


@dataclass(frozen=True, repr=False)
class PrincipalAxes(Worked):
    """`operator` is the matrix that was diagonalised, whose eigenvectors are orthonormal for `metric`."""

    operator: ImmutableMatrix
    metric: ImmutableMatrix
    characteristic_polynomial: sp.Poly
    polynomial_factors: list[tuple[sp.Expr, int]]
    directions: list[Direction]

    @property
    def eigenvalues(self) -> list[sp.Expr]:
        """Largest first, each as often as its multiplicity."""
        return [direction.eigenvalue.value for direction in self.directions]

    @property
    def n_axes(self) -> int:
        """The number of eigenvalues that are not 0."""
        return sum(value != 0 for value in self.eigenvalues)

    @property
    def is_closed(self) -> bool:
        """Whether every eigenvalue is written with fractions and square roots."""
        return all(direction.eigenvalue.is_closed for direction in self.directions)

    @property
    def total_inertia(self) -> sp.Expr:
        return sp.expand(self.operator.trace())

    @property
    def inertia_shares(self) -> list[sp.Expr]:
        """Fractions of the total inertia, which sum to 1."""
        return [value / (self.total_inertia or 1) for value in self.eigenvalues]

    def decimals(self, values: Iterable[sp.Expr] | sp.MatrixBase) -> sp.Matrix:
        """A list or a matrix of this analysis in decimals, sooner than `evalf` gives them."""
        decimals = sp.Matrix(values).applyfunc(lambda value: approximate(value, self._known).evalf(20))
        # What cancels exactly leaves the last of some hundreds of digits.
        return decimals.applyfunc(lambda value: value if abs(value) > 1e-200 else sp.S.Zero)

    def __repr__(self) -> str:
        eigenvalues = (direction.eigenvalue for direction in self.directions)
        values = (each.value if each.is_closed else each.decimal.n(6) for each in eigenvalues)
        return f"{type(self).__name__}(eigenvalues=[{', '.join(map(str, values))}])"

    @cached_property
    def _known(self) -> dict[sp.Expr, sp.Expr]:
        roots = (each.eigenvalue for each in self.directions if not each.eigenvalue.is_closed)
        return {each.value.as_coeff_Mul()[1]: each.decimal / each.value.as_coeff_Mul()[0] for each in roots}

    def _along(self, matrix: sp.Matrix, variance: sp.Expr = sp.S.One) -> ImmutableMatrix:
        """matrix·a·√variance for each axis a."""
        columns = [_normalised(matrix, direction, variance) for direction in self.directions]
        return ImmutableMatrix(sp.Matrix.hstack(*columns))

    def _products(self, left: sp.Matrix, right: sp.Matrix, factors: Iterable[sp.Expr]) -> ImmutableMatrix:
        """Cell by cell, with a factor for each row."""
        by_row = list(factors)
        return ImmutableMatrix(
            *left.shape, lambda row, axis: self._product(axis, left[row, axis], right[row, axis], by_row[row])
        )

    def _product(self, axis: int, *factors: sp.Expr) -> sp.Expr:
        if 0 in factors:
            return sp.S.Zero
        if self.directions[axis].eigenvalue.is_closed:
            return rationalised(sp.Mul(*factors))
        return sp.Mul(*factors, evaluate=False)

    def _cos2(self, coordinates: sp.Matrix, squared_distances: Iterable[sp.Expr]) -> ImmutableMatrix:
        return self._products(
            coordinates, coordinates, (1 / each if each else 0 for each in squared_distances)
        )

    def _contributions(self, coordinates: sp.Matrix, weights: Iterable[sp.Expr]) -> ImmutableMatrix:
        inverses = [
            sp.Pow(each.value, -1, evaluate=each.is_closed) if each.value != 0 else 0
            for each in (direction.eigenvalue for direction in self.directions)
        ]
        factors = [100 * weight for weight in weights]
        return ImmutableMatrix(
            *coordinates.shape,
            lambda row, axis: self._product(
                axis, *[coordinates[row, axis]] * 2, factors[row], inverses[axis]
            ),
        )


def rationalised(value: sp.Expr) -> sp.Expr:
    """Expanded, with no root under the line, unless the roots are nested or many."""
    if value.is_Rational:
        return value
    top, bottom = sp.fraction(value)
    inverse = _inverse(bottom)
    return value if inverse is None else (top.expand() * inverse).expand()


@lru_cache(maxsize=256)
def _inverse(value: sp.Expr) -> sp.Expr | None:
    value = value.expand()
    if len(sp.Add.make_args(value)) > _MOST_TERMS_RATIONALISED:
        return None
    return None if any(radicals(root.base) for root in radicals(value)) else sp.radsimp(1 / value).expand()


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
