"""The steps that a marker expects of a diagonalisation, in a PCA or in a correspondence analysis."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, groupby

import sympy as sp

from factoscope.exact.multivariate.eigenvectors import LAMBDA, Direction, RealRoot, radicals, square_root
from factoscope.exact.multivariate.principal_axes import PrincipalAxes, rationalised
from factoscope.exact.solutions.notation import (
    Formula,
    Rounded,
    Shown,
    System,
    bracketed,
    equalities,
    is_short,
    joined,
    products,
    squared,
    with_decimal,
)
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.messages import say

_MOST_EXPANDED = 4
_MOST_SOLVED = 6


def shown(value: sp.Expr, decimal: sp.Expr, both: bool = False) -> Shown:
    """The exact value if it can be read, with its decimal if `both`; otherwise the decimal alone."""
    is_opaque = value.has(sp.CRootOf, RealRoot) or not is_short(value)
    if is_opaque or (both and any(radicals(root.base) for root in radicals(value))):
        return Formula("≈ {}", Rounded(decimal))
    return Formula("{} ≈ {}", value, Rounded(decimal)) if both and not value.is_Integer else value


def shown_cells(result: PrincipalAxes, matrix: sp.Matrix, both: bool = False) -> list[list[Shown]]:
    pairs = zip(matrix.tolist(), result.decimals(matrix).tolist(), strict=True)
    return [[shown(*cell, both) for cell in zip(*pair, strict=True)] for pair in pairs]


def by_axis(
    result: PrincipalAxes, matrix: sp.Matrix, labels: Sequence[str], name: str, both: bool = False
) -> Block:
    """`name` heads each column, with the number of its axis in the place of #."""
    names = (Formula(name.replace("#", str(axis + 1))) for axis in range(matrix.cols))
    return labelled("", labels, names, shown_cells(result, matrix, both))


def determinant(matrix: sp.Matrix, name: str, factors: list[tuple[sp.Expr, int]]) -> Iterator[Block]:
    """det(λI − matrix), expanded along its first row, factored, and solved where it is quadratic."""
    yield Heading(say("The characteristic polynomial"))
    left, size = f"det(λI − {name})", matrix.rows
    shifted = LAMBDA * sp.eye(size) - matrix
    if 2 <= size <= _MOST_EXPANDED:
        yield Formula(left + " = det{}", shifted)
    if size == 2:
        yield Formula("= {} − {}", products([shifted.diagonal()]), products([[shifted[1], shifted[2]]]))
    elif 2 < size <= _MOST_EXPANDED:
        yield say("Expand along the first row.")
        places = [at for at in range(size) if shifted[0, at] != 0]
        template = "".join(f" {'+−'[at % 2]} {{}}" if at else "= {}" for at in places)
        pairs = [(shifted[0, at], shifted.minor_submatrix(0, at)) for at in places]
        written = [Formula("{}·det{}", bracketed(entry), minor) for entry, minor in pairs]
        if size == 3:
            yield Formula(template, *written)
        else:
            yield from (
                Formula(f"{'+−'[at % 2] if at else '='} {{}}", term)
                for at, term in zip(places, written, strict=True)
            )
        minors = (
            [entry, sp.collect(minor.det(method="berkowitz").expand(), LAMBDA)] for entry, minor in pairs
        )
        yield Formula(template, *(products([pair]) for pair in minors))
    factored = sp.Mul(*(factor**count for factor, count in factors))
    expanded = sp.collect(
        sp.prod(sp.Poly(factor, LAMBDA) ** count for factor, count in factors).as_expr(), LAMBDA
    )
    for form in dict.fromkeys([expanded, factored]):
        yield Formula(left + " = {}", form)
    for factor, _ in factors:
        if len(coefficients := sp.Poly(factor, LAMBDA).all_coeffs()) == 3:
            _, b, c = coefficients
            gap = sp.expand(b**2 - 4 * c)
            yield Formula("{} = 0,  Δ = {} − 4·{} = {}", factor, squared(b), bracketed(c), gap)
            yield Formula("λ = ({} ± {})/2", -b, bracketed(square_root(gap)))


def eigenvalues(result: PrincipalAxes) -> Iterator[Block]:
    yield Heading(say("Eigenvalues and inertia"))
    if not result.is_closed:
        yield say("A factor of degree 3 or more remains. Its roots are kept exact, and shown as decimals.")
    values = sp.Matrix([result.eigenvalues, result.inertia_shares]).T
    totals = accumulate(result.decimals(result.inertia_shares))
    rows = zip(shown_cells(result, values, both=True), totals, strict=True)
    names = (Formula(f"λ{axis + 1}") for axis in range(values.rows))
    columns = [say("eigenvalue"), say("share of inertia"), say("cumulative share")]
    yield labelled("", names, columns, ([*row, Rounded(total)] for row, total in rows))


def _is_legible(direction: Direction) -> bool:
    entries = [direction.eigenvalue.value, *direction.vector, direction.squared_norm]
    return direction.eigenvalue.is_closed and all(map(is_short, entries))


def eigenvectors(result: PrincipalAxes, matrix: sp.Matrix, name: str, count: int) -> Iterator[Block]:
    """For each of the first `count` axes: its system, the solutions, and the one whose norm is 1."""
    yield Heading(say("Principal axes"))
    yield say("Each axis a is an eigenvector d of {name}, divided by its norm for the metric M.", name=name)
    size = matrix.rows
    unknowns = sp.Matrix(sp.symbols("x y z t"[: 2 * size] if size <= 4 else f"x1:{size + 1}", seq=True))
    yield Formula(f"({name} − λI)d = 0,  d = ({{}})ᵀ", joined(", ", unknowns))
    numbered = enumerate(result.directions[:count], 1)
    for value, group in groupby(numbered, key=lambda pair: pair[1].eigenvalue.value):
        basis = dict(group)
        if not all(map(_is_legible, basis.values())):
            continue
        yield Formula(" = ".join(f"λ{axis}" for axis in basis) + " = {}", value)
        if size <= _MOST_SOLVED:
            yield from _system(matrix - value * sp.eye(size), list(basis.values()), unknowns)
        if len(basis) > 1:
            yield say(
                "An eigenvalue is repeated: any other M-orthonormal basis of its eigenspace is as right."
            )
        for axis, direction in basis.items():
            norm = _inner_product(direction.vector, result.metric, direction.vector)
            yield Formula(
                f"d{axis} = ({{}})ᵀ,  d{axis}ᵀMd{axis} = {{}}", joined(", ", direction.vector), norm
            )
            yield Formula(f"a{axis} = {{}}·d{axis}", bracketed(1 / square_root(direction.squared_norm)))
    yield say("Signs are a convention: the opposite of an axis is as right.")


def _system(matrix: sp.Matrix, basis: list[Direction], unknowns: sp.Matrix) -> Iterator[Block]:
    """The solutions are read from the basis, with the last unknowns left free."""
    sides = (
        sp.collect(side.expand().primitive()[1], list(unknowns)) for side in matrix * unknowns if side != 0
    )
    equations = dict.fromkeys(-side if side.could_extract_minus_sign() else side for side in sides)
    backwards = sp.Matrix([list(direction.vector)[::-1] for direction in basis])
    reduced, pivots = backwards.rref(iszerofunc=lambda entry: entry.expand() == 0)
    free = [unknowns[-1 - pivot] for pivot in pivots]
    general = list(sp.Matrix([free]) * reduced.applyfunc(lambda entry: rationalised(sp.together(entry))))[
        ::-1
    ]
    solved = [
        Formula("{} = {}", *pair) for pair in zip(unknowns, general, strict=True) if pair[0] not in free
    ]
    if equations:
        yield Formula(
            "{} ⇔ {}",
            System([Formula("{} = 0", side)] for side in equations),
            System([each] for each in solved),
        )


def _inner_product(left: sp.Matrix, metric: sp.Matrix, right: sp.Matrix) -> Formula:
    terms = [
        [left[i], *[metric[i, j]] * (metric[i, j] != 1), right[j]]
        for i in range(metric.rows)
        for j in range(metric.rows)
        if metric[i, j] != 0
    ]
    value = sp.Add(*(sp.Mul(*term) for term in terms)).expand()
    return equalities(*[products(terms)] * (len(terms) <= 9), value)


def checks(result: PrincipalAxes, axes: sp.Matrix) -> Iterator[Block]:
    """Each side is computed on its own."""
    yield Heading(say("Checks"))
    yield say("The eigenvalues sum to the total inertia.")
    if result.is_closed and all(map(is_short, result.eigenvalues)):
        terms = joined(" + ", map(bracketed, result.eigenvalues))
        yield Formula("∑λ = {}", equalities(terms, with_decimal(sp.Add(*result.eigenvalues).expand())))
    else:
        decimals = result.decimals(result.eigenvalues)
        yield Formula("∑λ ≈ {} ≈ {}", joined(" + ", map(Rounded, decimals)), Rounded(sum(decimals)))
    yield Formula("{} = {}", say("total inertia"), with_decimal(result.total_inertia))
    if axes.cols < 2:
        return
    yield say("The axes are orthogonal for the metric M.")
    directions = result.directions[: axes.cols]
    if axes.cols <= _MOST_EXPANDED and all(map(_is_legible, directions)):
        for (i, left), (j, right) in combinations(enumerate(directions, 1), 2):
            yield Formula(f"d{i}ᵀMd{j} = {{}}", _inner_product(left.vector, result.metric, right.vector))
    else:
        gram = result.decimals(axes).T * result.metric * result.decimals(axes)
        yield Formula("aᵀMa ≈ {}", [[Rounded(cell.round(10)) for cell in row] for row in gram.tolist()])
