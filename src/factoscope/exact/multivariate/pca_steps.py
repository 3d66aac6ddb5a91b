"""The worked solution of a PCA."""

from collections.abc import Iterator

import sympy as sp

from factoscope.exact.multivariate import axis_steps
from factoscope.exact.multivariate.axis_steps import by_axis, shown, shown_cells
from factoscope.exact.multivariate.exact_figures import Cloud, circle, plane
from factoscope.exact.multivariate.pca_values import PCAValues
from factoscope.exact.solutions.notation import Formula, bracketed, equalities, joined
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.messages import say

_MOST_ROWS_IN_BRACKETS = 12
_MOST_AXES_READ = 5


def pca_solution(result: PCAValues) -> Iterator[Block]:
    has_rows, is_plain = bool(result.row_labels), result.metric == sp.eye(result.metric.rows)
    name, columns = "V" if is_plain else "VM", result.column_labels
    if has_rows:
        yield from _data(result)
    yield from _covariance(result, name)
    yield from axis_steps.determinant(result.operator, name, result.polynomial_factors)
    yield from axis_steps.eigenvalues(result)
    yield from axis_steps.eigenvectors(result, result.operator, name, len(columns))
    yield by_axis(result, result.axes, columns, "a#")
    yield from axis_steps.checks(result, result.axes)
    yield Heading(say("Principal factors"))
    yield Formula("u = Ma = a" if is_plain else "u = Ma")
    if not is_plain:
        yield by_axis(result, result.factors, columns, "u#")
    if has_rows:
        yield from _components(result)
    if result.supplementary_labels:
        yield from _supplementary(result)
    clouds = [
        Cloud(say("Active rows"), result.row_labels, result.components),
        Cloud(
            say("Supplementary rows"),
            result.supplementary_labels,
            result.supplementary_components,
            1,
            passive=True,
        ),
    ]
    if has_rows or result.supplementary_labels:
        yield plane(result, clouds)
    yield from _variables(result)
    if has_rows:
        yield from _reconstruction(result)
    yield from (say("Note: {note}", note=note) for note in result.notes)


def _rows(result: PCAValues, name: str, matrix: sp.Matrix) -> Block:
    if matrix.rows <= _MOST_ROWS_IN_BRACKETS:
        return Formula(name + " = {}", matrix)
    return labelled(Formula(name), result.row_labels, result.column_labels, matrix.tolist())


def _data(result: PCAValues) -> Iterator[Block]:
    rows, columns = result.row_labels, result.column_labels
    yield Heading(say("The table"))
    yield labelled("", rows, [*columns, say("weight")], result.table.row_join(result.weights).tolist())
    yield say("D is the diagonal matrix of the weights, and M is the metric.")
    yield Heading(say("Centring"))
    yield say("The centre g holds the weighted mean of each column. It is taken from every row.")
    yield Formula("g = {}", result.center.T)
    yield _rows(result, "Y" if result.scale else "Z", result.centered)
    if result.scale:
        yield Heading(say("Scaling"))
        yield say("Each centred column is divided by its standard deviation.")
        yield Formula("σ² = {},  σ = {}", result.variances.T, result.variances.T.applyfunc(sp.sqrt))
        yield _rows(result, "Z", result.standardized)


def _covariance(result: PCAValues, name: str) -> Iterator[Block]:
    is_correlation = result.scale or set(result.variances) == {1}
    yield Heading(say("The correlation matrix") if is_correlation else say("The covariance matrix"))
    if result.correction != 1:
        yield say("Variances are divided by n − 1 rather than by n.")
        yield Formula("V = {}·ZᵀDZ = {}", result.correction, result.covariance)
    elif result.row_labels:
        yield Formula("V = ZᵀDZ = {}", result.covariance)
    else:
        if result.scale:
            yield say("Each covariance is divided by the two standard deviations.")
            yield Formula("σ = {}", result.variances.T.applyfunc(sp.sqrt))
        yield Formula("V = {}", result.covariance)
    yield Formula("M = I") if name == "V" else Formula("M = {},  VM = {}", result.metric, result.operator)
    yield say("The total inertia is the trace.")
    terms = joined(" + ", map(bracketed, result.operator.diagonal()))
    yield Formula(f"tr({name}) = {{}}", equalities(terms, result.total_inertia))


def _read(result: PCAValues, matrix: sp.Matrix) -> sp.Matrix:
    return matrix[:, : min(result.n_axes, _MOST_AXES_READ)]


def _components(result: PCAValues) -> Iterator[Block]:
    rows = result.row_labels
    yield Heading(say("Principal components"))
    yield say("They are the rows' coordinates on the axes. The variance of each is its eigenvalue.")
    yield Formula("c = Zu")
    yield by_axis(result, result.components, rows, "c#")
    yield Heading(say("Quality and contributions of the rows"))
    yield say("cos² is the share of a row's squared distance to the centre that an axis shows.")
    yield Formula("‖z‖² = zᵀMz,  cos² = c²/‖z‖²")
    cells = shown_cells(result, _read(result, result.cos2), both=True)
    names = [Formula("‖z‖²"), *(Formula(f"cos²(c{axis + 1})") for axis in range(len(cells[0])))]
    distances = shown_cells(result, sp.Matrix(result.squared_distances))
    yield labelled("", rows, names, ([*left, *right] for left, right in zip(distances, cells, strict=True)))
    yield say("A contribution is a row's share of the inertia of an axis, in percent.")
    yield Formula("ctr = {}·{}·c²/λ", 100 * result.correction, say("weight"))
    yield by_axis(result, _read(result, result.contributions), rows, "ctr(c#)", both=True)


def _supplementary(result: PCAValues) -> Iterator[Block]:
    rows = result.supplementary_labels
    yield Heading(say("Supplementary rows"))
    yield say("They shape no axis. Each is centred and scaled as the active rows are, and then projected.")
    yield Formula("g = {},  c = zu", result.center.T)
    yield labelled(Formula("z"), rows, result.column_labels, result.supplementary_standardized.tolist())
    yield by_axis(result, result.supplementary_components, rows, "c#")
    yield by_axis(result, _read(result, result.supplementary_cos2), rows, "cos²(c#)", both=True)


def _variables(result: PCAValues) -> Iterator[Block]:
    columns = result.column_labels
    yield Heading(say("Correlations of the variables with the components"))
    entry, eigenvalue, variance = sp.symbols("a_j lambda V_jj")
    yield Formula("r({}, c) = {}", sp.Symbol("X_j"), entry * sp.sqrt(eigenvalue / variance))
    yield by_axis(result, result.correlations[:, : result.n_axes], columns, "c#", both=True)
    yield circle(result, Cloud("", columns, result.correlations))
    yield Heading(say("Quality and contributions of the variables"))
    yield Formula("cos² = r²,  ctr = 100·a_j·u_j")
    yield by_axis(result, _read(result, result.column_cos2), columns, "cos²(c#)", both=True)
    yield by_axis(result, _read(result, result.column_contributions), columns, "ctr(c#)", both=True)


def _reconstruction(result: PCAValues) -> Iterator[Block]:
    rank = result.rank or (2 if result.n_axes > 2 else 1)
    yield Heading(say("Reconstruction of rank {rank}", rank=rank))
    terms = " + ".join(f"c{axis}·a{axis}ᵀ" for axis in range(1, rank + 1))
    yield Formula(f"X ≈ g + σ·({terms})" if result.scale else f"X ≈ g + {terms}")
    yield labelled("", result.row_labels, result.column_labels, shown_cells(result, result.reconstruct(rank)))
    yield say("The inertia that is lost is the sum of the other eigenvalues.")
    lost = sp.Add(*result.eigenvalues[rank:], evaluate=result.is_closed)
    lost = lost.expand() if result.is_closed else lost
    yield Formula("{}", shown(lost, result.decimals([lost])[0], both=True))
