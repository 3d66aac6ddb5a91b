"""Exact eigenvalues and M-orthonormal eigenvectors of V·M.

No linear system is solved. At an eigenvalue of multiplicity m, the (m − 1)th derivative of the adjugate of
λI − V·M is a multiple of the projector on its eigenspace. Eigenvectors are thus polynomials in λ, whether
or not λ has a closed form.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

import mpmath
import sympy as sp

LAMBDA = sp.Symbol("lambda")

# Decimals only order the roots and choose pivots and signs. Cells are far shorter than this.
_DIGITS = 300
NIL = sp.Float("1e-150")


class RealRoot(sp.Expr):
    """The root of given rank, from the least, of a polynomial whose roots are all real.

    SymPy's `CRootOf` stands for such a root only when the coefficients are rational.
    """

    is_real = is_algebraic = is_number = is_commutative = True

    def _eval_evalf(self, precision: int) -> sp.Float:
        coefficients, rank = self.args
        digits = _DIGITS * (1 + mpmath.libmp.prec_to_dps(precision) // (_DIGITS + 50))
        return sp.Float(_real_roots(coefficients, digits + 50)[rank], precision=precision)


@lru_cache(maxsize=64)
def _real_roots(coefficients: sp.Tuple, digits: int) -> list[mpmath.mpf]:
    # The room to spare lets repeated roots converge too.
    with mpmath.workdps(3 * digits):
        decimals = [mpmath.mpf(coefficient.evalf(3 * digits)) for coefficient in coefficients]
    with mpmath.workdps(digits):
        roots = mpmath.polyroots(decimals, maxsteps=10 * digits, extraprec=7 * digits, cleanup=False)
    return sorted(root.real for root in roots)


@dataclass(frozen=True)
class Eigenvalue:
    """`value` is exact, and is a root of `factor`; `decimal` is the same to many digits."""

    value: sp.Expr
    decimal: sp.Expr
    factor: sp.Expr
    multiplicity: int

    @property
    def is_closed(self) -> bool:
        """Whether the value is written with fractions and square roots."""
        return not self.value.has(sp.CRootOf, RealRoot)

    def reduce(self, polynomials: sp.Expr | sp.Matrix) -> sp.Expr | sp.Matrix:
        """Expand polynomials in λ: to numbers if the value is closed, and otherwise to a lower degree."""
        if self.is_closed:
            return polynomials.xreplace({LAMBDA: self.value}).expand()
        if radicals(self.factor):
            return polynomials
        powers = (power for power in polynomials.atoms(sp.Pow) if power.base == LAMBDA)
        return polynomials.xreplace({power: sp.rem(power, self.factor, LAMBDA) for power in powers}).expand()

    def approximate(self, polynomial: sp.Expr) -> sp.Expr:
        return approximate(polynomial, {LAMBDA: self.decimal})


def approximate(value: sp.Expr, known: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """A long decimal. Each part is computed once, and joins those `known`."""
    if value not in known:
        if not value.args:
            known[value] = value.evalf(_DIGITS)
        elif value.is_Pow:
            known[value] = approximate(value.base, known) ** value.exp
        else:
            known[value] = value.func(*(approximate(part, known) for part in value.args))
    return known[value]


@dataclass(frozen=True)
class Direction:
    """An eigenvector and its squared M-norm, as polynomials in λ unless the eigenvalue is closed."""

    eigenvalue: Eigenvalue
    vector: sp.Matrix
    squared_norm: sp.Expr


def radicals(value: sp.Expr | sp.Matrix) -> set[sp.Expr]:
    return {power for power in value.atoms(sp.Pow) if not power.exp.is_Integer}


def diagonalise(
    operator: sp.Matrix, scales: sp.Matrix, metric: sp.Matrix
) -> tuple[sp.Poly, list[tuple[sp.Expr, int]], list[Direction]]:
    """The characteristic polynomial of S⁻¹·operator·S, its factors and the eigenvectors.

    S is the diagonal `scales`, whose radicals are thus kept out of the work.
    """
    polynomial, adjugate = _characteristic(operator)
    factors = _factorise(polynomial)
    left, right = sp.diag(*(1 / scale for scale in scales.diagonal())), scales * metric.inv()

    @cache
    def projector(multiplicity: int) -> sp.Matrix:
        return sum(
            (
                (left * matrix * right * (LAMBDA**degree).diff(LAMBDA, multiplicity - 1)).expand()
                for degree, matrix in enumerate(adjugate)
            ),
            sp.zeros(operator.rows),
        )

    directions = [
        direction
        for eigenvalue in _eigenvalues(factors)
        for direction in _basis(eigenvalue, projector(eigenvalue.multiplicity), metric)
    ]
    return sp.Poly(polynomial, LAMBDA), factors, directions


def _characteristic(operator: sp.Matrix) -> tuple[sp.Expr, list[sp.Matrix]]:
    """det(λI − A) and the coefficients of its adjugate by rising degree (Faddeev and Le Verrier)."""
    size = operator.rows
    polynomial, adjugate = LAMBDA**size, [sp.eye(size)]
    for step in range(1, size + 1):
        product = (operator * adjugate[0]).expand()
        coefficient = -product.trace() / step
        polynomial += coefficient * LAMBDA ** (size - step)
        adjugate.insert(0, product + coefficient * sp.eye(size))
    return polynomial, adjugate[1:]


def _factorise(polynomial: sp.Expr) -> list[tuple[sp.Expr, int]]:
    """Split off the factors with rational coefficients: they divide the cofactor of every radical."""
    cofactors: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(polynomial.expand()):
        radical, rest = term.as_independent(*radicals(term), as_Add=False)[::-1]
        cofactors[radical] = cofactors.get(radical, 0) + rest
    rational = sp.gcd_list(list(cofactors.values()), LAMBDA, domain=sp.QQ, polys=True)
    factors = [(factor.monic().as_expr(), count) for factor, count in rational.factor_list()[1]]
    common = rational.monic().as_expr()
    rest = sp.Add(*(radical * sp.quo(part, common, LAMBDA) for radical, part in cofactors.items()))
    return [*factors, (sp.collect(rest.expand(), LAMBDA), 1)] if rest.has(LAMBDA) else factors


def _eigenvalues(factors: list[tuple[sp.Expr, int]]) -> list[Eigenvalue]:
    roots = [
        Eigenvalue(root, root.evalf(_DIGITS), factor, count)
        for factor, count in factors
        for root in _roots(sp.Poly(factor, LAMBDA))
    ]
    merged: list[Eigenvalue] = []
    for root in sorted(roots, key=lambda root: root.decimal, reverse=True):
        # Only a factor with radicals in it can hide a repeated root.
        if merged and merged[-1].decimal - root.decimal <= NIL * root.decimal:
            other = merged.pop()
            root = Eigenvalue(root.value, root.decimal, root.factor, root.multiplicity + other.multiplicity)
        merged.append(root)
    return merged


def _roots(factor: sp.Poly) -> list[sp.Expr]:
    coefficients = factor.all_coeffs()
    if factor.degree() == 1:
        return [-coefficients[1]]
    if factor.degree() == 2:
        middle = -coefficients[1] / 2
        gap = square_root((middle**2 - coefficients[2]).expand())
        return [middle + gap, middle - gap]
    if radicals(factor.as_expr()):
        return [RealRoot(sp.Tuple(*coefficients), sp.Integer(rank)) for rank in range(factor.degree())]
    return factor.real_roots(radicals=False)


def square_root(value: sp.Expr) -> sp.Expr:
    root = sp.sqrt(value)
    return sp.sqrtdenest(root) if len(radicals(value)) == 1 else root


def _basis(eigenvalue: Eigenvalue, projector: sp.Matrix, metric: sp.Matrix) -> Iterator[Direction]:
    """Pivoted Cholesky of a multiple of A·Aᵀ, for any M-orthonormal basis A: the numeric PCA's choice."""
    gram = eigenvalue.reduce(projector) if eigenvalue.is_closed else projector
    for remaining in range(eigenvalue.multiplicity, 0, -1):
        pivot = _first_largest([eigenvalue.approximate(entry) for entry in gram.diagonal()])
        vector = gram[:, pivot]
        if eigenvalue.is_closed:
            vector = _simplest(vector, pivot)
            squared_norm = vector.dot(metric * vector).expand()
        else:
            vector = eigenvalue.reduce(vector)
            squared_norm = vector[pivot] * sp.Add(*gram.multiply_elementwise(metric)) / remaining
        yield Direction(eigenvalue, vector * axis_sign(vector, eigenvalue), squared_norm)
        if remaining > 1:
            gram = (gram * gram[pivot, pivot] - gram[:, pivot] * gram[pivot, :]).expand()
            gram = eigenvalue.reduce(gram)
            gram /= sp.Add(*(entry * sp.Dummy() for entry in gram)).expand().primitive()[0]


def _simplest(vector: sp.Matrix, pivot: int) -> sp.Matrix:
    """The multiple that one would write by hand: whole coefficients with no common factor."""
    divisor = vector[pivot]
    if len(sp.Add.make_args(divisor)) <= 2 and not any(radicals(root.base) for root in radicals(divisor)):
        vector = (vector * sp.radsimp(1 / divisor)).expand()
    return vector / sp.gcd([term.as_coeff_Mul()[0] for entry in vector for term in sp.Add.make_args(entry)])


def _first_largest(values: list[sp.Expr]) -> int:
    largest = max(map(abs, values))
    return next(
        index for index, value in enumerate(values) if abs(value) >= largest * (1 - NIL.evalf(_DIGITS))
    )


def axis_sign(vector: sp.Matrix, eigenvalue: Eigenvalue) -> int:
    entries = [eigenvalue.approximate(entry) for entry in vector]
    largest, total = entries[_first_largest(entries)], sum(entries)
    return 1 if (total if abs(total) > NIL * abs(largest) else largest) > 0 else -1
