"""The worked solution of a PCA."""

from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import sympy as sp

from factoscope.exact.multivariate.eigenvectors import RealRoot, square_root
from factoscope.exact.solutions.notation import Formula, Rounded, value_text
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.messages import say
from factoscope.summary import note_lines

if TYPE_CHECKING:
    from factoscope.exact.multivariate.exact_pca import ExactPCA

_LONGEST_EXACT = 44


def pca_solution(result: "ExactPCA") -> Iterator[Block]:
    for part in (_data, _covariance, _eigenvalues, _axes, _components):
        yield from part(result)
    yield from note_lines(result.notes)


def _data(result: "ExactPCA") -> Iterator[Block]:
    rows, columns = result.row_labels, result.column_labels
    yield Heading(say("The table"))
    yield labelled("", rows, [*columns, say("weight")], result.table.row_join(result.weights).tolist())
    yield say("D is the diagonal matrix of the weights, and M is the metric.")
    yield Formula("M = I") if _is_plain(result) else Formula("M = {}", result.metric)
    yield Heading(say("Centring"))
    yield say("The centre g holds the weighted mean of each column. It is taken from every row.")
    yield Formula("g = {}", result.center.T)
    yield Formula("Y = {}" if result.scale else "Z = {}", result.centered)
    if result.scale:
        yield Heading(say("Scaling"))
        yield say("Each centred column is divided by its standard deviation.")
        deviations = result.variances.T.applyfunc(sp.sqrt)
        yield Formula("σ² = {},  σ = {}", result.variances.T, deviations)
        yield Formula("Z = {}", result.standardized)


def _is_plain(result: "ExactPCA") -> bool:
    return result.metric == sp.eye(result.metric.rows)


def _covariance(result: "ExactPCA") -> Iterator[Block]:
    yield Heading(say("The correlation matrix") if result.scale else say("The covariance matrix"))
    yield Formula("V = ZᵀDZ = {}", result.covariance)
    if not _is_plain(result):
        yield Formula("VM = {}", (result.covariance * result.metric).expand())
    yield say("The total inertia is the trace.")
    yield Formula("tr(VM) = {}", result.total_inertia)


def _eigenvalues(result: "ExactPCA") -> Iterator[Block]:
    yield Heading(say("Eigenvalues and inertia"))
    polynomial, factors = result.characteristic_polynomial.as_expr(), result.spectrum.factors
    factored = sp.Mul(*(factor**count for factor, count in factors))
    yield Formula("det(λI − VM) = {}", polynomial)
    if factored != polynomial:
        yield Formula("det(λI − VM) = {}", factored)
    if not all(direction.eigenvalue.is_closed for direction in result.spectrum.directions):
        yield say("A factor of degree 3 or more remains. Its roots are kept exact, and shown as decimals.")
    values = sp.Matrix([result.eigenvalues, result.inertia_shares]).T
    decimals = result.decimals(values)
    cumulative = accumulate(decimals[:, 1])
    cells = (
        [*(_shown(values[axis, at], decimals[axis, at], both=True) for at in (0, 1)), Rounded(total)]
        for axis, total in enumerate(cumulative)
    )
    names = (Formula(f"λ{axis + 1}") for axis in range(values.rows))
    yield labelled("", names, [say("eigenvalue"), say("share of inertia"), say("cumulative share")], cells)


def _axes(result: "ExactPCA") -> Iterator[Block]:
    yield Heading(say("Principal axes"))
    yield say("Each axis a is an eigenvector d of VM, divided by its norm for the metric M.")
    yield Formula("(VM − λI)d = 0")
    if any(direction.eigenvalue.multiplicity > 1 for direction in result.spectrum.directions):
        yield say("An eigenvalue is repeated: any other M-orthonormal basis of its eigenspace is as right.")
    for axis, direction in enumerate(result.spectrum.directions, 1):
        if direction.eigenvalue.is_closed and all(
            map(_is_short, [*direction.vector, direction.squared_norm])
        ):
            template = f"d{axis} = {{}},  d{axis}ᵀMd{axis} = {{}},  a{axis} = {{}}·d{axis}"
            inverse = 1 / square_root(direction.squared_norm)
            yield Formula(template, direction.vector, direction.squared_norm, inverse)
    yield _by_axis(result, result.axes, result.column_labels, "a")
    yield say("Signs are a convention: the opposite of an axis is as right.")
    yield Heading(say("Principal factors"))
    if _is_plain(result):
        yield Formula("u = Ma = a")
    else:
        yield Formula("u = Ma")
        yield _by_axis(result, result.factors, result.column_labels, "u")


def _components(result: "ExactPCA") -> Iterator[Block]:
    yield Heading(say("Principal components"))
    yield say("They are the rows' coordinates on the axes. The variance of each is its eigenvalue.")
    yield Formula("c = Zu")
    yield _by_axis(result, result.components, result.row_labels, "c")
    yield Heading(say("Correlations of the variables with the components"))
    entry, eigenvalue, variance = sp.symbols("a_j lambda V_jj")
    yield Formula("r({}, c) = {}", sp.Symbol("X_j"), entry * sp.sqrt(eigenvalue / variance))
    varying = sum(direction.eigenvalue.value != 0 for direction in result.spectrum.directions)
    yield _by_axis(result, result.correlations[:, :varying], result.column_labels, "c", both=True)


def _by_axis(
    result: "ExactPCA", matrix: sp.Matrix, labels: list[str], letter: str, both: bool = False
) -> Block:
    decimals = result.decimals(matrix)
    cells = (
        [_shown(matrix[row, axis], decimals[row, axis], both) for axis in range(matrix.cols)]
        for row in range(matrix.rows)
    )
    return labelled("", labels, (Formula(f"{letter}{axis + 1}") for axis in range(matrix.cols)), cells)


def _is_short(value: sp.Expr) -> bool:
    return len(value_text(value)) <= _LONGEST_EXACT


def _shown(value: sp.Expr, decimal: sp.Expr, both: bool) -> Any:
    """The exact value if it can be read, with its decimal if `both`; otherwise the decimal alone."""
    if value.has(sp.CRootOf, RealRoot) or not _is_short(value):
        return Formula("≈ {}", Rounded(decimal))
    return Formula("{} ≈ {}", value, Rounded(decimal)) if both and not value.is_Integer else value
