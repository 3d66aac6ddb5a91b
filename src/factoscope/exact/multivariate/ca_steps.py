"""The worked solution of a correspondence analysis."""

from collections.abc import Iterator

import sympy as sp

from factoscope.exact.multivariate import axis_steps
from factoscope.exact.multivariate.axis_steps import by_axis, shown_cells
from factoscope.exact.multivariate.ca_values import CAValues
from factoscope.exact.multivariate.eigenvectors import LAMBDA
from factoscope.exact.multivariate.exact_figures import Cloud, plane
from factoscope.exact.solutions.notation import Formula, Rounded, Shown, joined, products, with_decimal
from factoscope.exact.solutions.solution_blocks import Block, Heading, labelled
from factoscope.messages import say

_MOST_TERMS_WRITTEN = 6


def ca_solution(result: CAValues) -> Iterator[Block]:
    yield from _tables(result)
    yield from _distances(result)
    if result.n_axes:
        yield from _diagonalisation(result)
        yield from _coordinates(result)
        yield from _transitions(result)
    yield from (say("Note: {note}", note=note) for note in result.notes)


def _with_margins(result: CAValues, table: sp.Matrix) -> Block:
    table = table.row_join(table * sp.ones(table.cols, 1))
    cells = table.col_join(sp.ones(1, table.rows) * table).tolist()
    return labelled("", [*result.row_labels, say("total")], [*result.column_labels, say("total")], cells)


def _tables(result: CAValues) -> Iterator[Block]:
    rows, columns = result.row_labels, result.column_labels
    yield Heading(say("The table and its margins"))
    yield _with_margins(result, result.table)
    if result.total != 1:
        yield say("The frequencies are the counts over their total n. Their margins r and c are the masses.")
        yield _with_margins(result, result.table / result.total)
    yield Heading(say("Profiles"))
    yield say("L holds the row profiles: each row over its total. Their mean is the margin c.")
    cells = result.row_profiles.col_join(result.column_masses.T).tolist()
    yield labelled(Formula("L"), [*rows, Formula("c")], columns, cells)
    yield say("C holds the column profiles: each column over its total. Their mean is the margin r.")
    cells = result.column_profiles.row_join(result.row_masses).tolist()
    yield labelled(Formula("C"), rows, [*columns, Formula("r")], cells)
    yield Heading(say("Expected counts and χ²"))
    yield say("Under independence, a count is its row's total times its column's total, over n.")
    yield labelled(Formula("e_ij"), rows, columns, result.expected.tolist())
    yield Formula("χ² = ∑(n_ij − e_ij)²/e_ij")
    yield _with_margins(result, result.chi2_terms)
    yield Formula(
        "χ² = {},  {} = {}", with_decimal(result.chi2), say("degrees of freedom"), result.degrees_of_freedom
    )
    yield Formula("{} = χ²/n = {}", say("total inertia"), with_decimal(result.chi2 / result.total))


def _distances(result: CAValues) -> Iterator[Block]:
    yield Heading(say("χ² distances"))
    yield say("Between two profiles, each squared difference is divided by the mean profile's value.")
    for labels, profiles, masses, distances in (
        (result.row_labels, result.row_profiles, result.column_masses, result.row_squared_distances),
        (result.column_labels, result.column_profiles.T, result.row_masses, result.column_squared_distances),
    ):
        if len(masses) <= _MOST_TERMS_WRITTEN:
            terms = (Formula("({} − {})²/({})", *profiles[:2, at], mass) for at, mass in enumerate(masses))
            yield Formula("d²({}, {}) = {} = {}", *labels[:2], joined(" + ", terms), distances[0, 1])
        yield labelled(Formula("d²"), labels, labels, shown_cells(result, distances))


def _diagonalisation(result: CAValues) -> Iterator[Block]:
    yield Heading(say("The matrix to diagonalise"))
    yield say(
        "The two products of the tables of profiles share the eigenvalues that are not 0. "
        "S is the smaller one."
    )
    yield Formula("S = CLᵀ = {}" if result.is_wide else "S = LᵀC = {}", result.matrix)
    yield say("Its eigenvalue 1, whose eigenvector is the mean profile, is trivial and is left out.")
    yield say("The χ² metric M holds the inverses of the masses.")
    yield Formula("M = {}", result.metric)
    matrix, counts = result.operator, dict(result.polynomial_factors)
    if 1 in result.eigenvalues:
        yield say(
            "The table splits into blocks, so 1 is repeated. The mean profile is taken from each column of S."
        )
        yield Formula("S = {}", matrix)
    else:
        matrix, counts = result.matrix, counts | {LAMBDA: counts[LAMBDA] - 1, LAMBDA - 1: 1}
    yield from axis_steps.determinant(matrix, "S", list(counts.items()))
    yield from axis_steps.eigenvalues(result)
    yield from axis_steps.eigenvectors(result, matrix, "S", result.n_axes)
    yield by_axis(result, result.axes, result.row_labels if result.is_wide else result.column_labels, "a#")
    yield from axis_steps.checks(result, result.axes)


def _coordinates(result: CAValues) -> Iterator[Block]:
    rows, columns, count = result.row_labels, result.column_labels, result.n_axes
    yield Heading(say("Coordinates"))
    yield say("F holds the coordinates of the rows, and G those of the columns.")
    yield Formula("F = √λ·Ma,  G = CᵀMa" if result.is_wide else "F = LMa,  G = √λ·Ma")
    yield by_axis(result, result.row_coordinates[:, :count], rows, "F#", both=True)
    yield by_axis(result, result.column_coordinates[:, :count], columns, "G#", both=True)
    clouds = (
        Cloud(say("Row profiles"), rows, result.row_coordinates),
        Cloud(say("Column profiles"), columns, result.column_coordinates, 1),
    )
    yield plane(result, clouds)
    yield Heading(say("Quality and contributions"))
    yield Formula("cos² = F²/∑F²,  ctr = 100·{}·F²/λ", say("mass"))
    yield by_axis(result, result.row_cos2[:, :count], rows, "cos²(F#)", both=True)
    yield by_axis(result, result.row_contributions[:, :count], rows, "ctr(F#)", both=True)
    yield by_axis(result, result.column_cos2[:, :count], columns, "cos²(G#)", both=True)
    yield by_axis(result, result.column_contributions[:, :count], columns, "ctr(G#)", both=True)


def _transitions(result: CAValues) -> Iterator[Block]:
    """Both sides of each formula, computed apart."""
    yield Heading(say("The transition formulas"))
    yield say(
        "Up to the factor 1/√λ, each row is the barycentre of the columns, and each column that of the rows."
    )
    yield Formula("F = LG/√λ,  G = CᵀF/√λ")
    f, g = result.row_coordinates, result.column_coordinates
    for labels, profiles, own, other, names in (
        (result.row_labels, result.row_profiles, f, g, ("F#", "LG#/√λ")),
        (result.column_labels, result.column_profiles.T, g, f, ("G#", "CᵀF#/√λ")),
    ):
        heads: list[Shown] = []
        sides: list[list[Shown]] = []
        for axis, value in enumerate(result.eigenvalues[: result.n_axes]):
            heads += [Formula(name.replace("#", str(axis + 1))) for name in names]
            if value.is_Rational:
                both = own[:, axis].row_join((profiles * other[:, axis] / sp.sqrt(value)).expand())
                sides += shown_cells(result, both.T)
            else:
                found = profiles * result.decimals(other[:, axis]) / sp.sqrt(result.decimals([value])[0])
                sides += [
                    [Rounded(cell.round(15)) for cell in side]
                    for side in (result.decimals(own[:, axis]), found)
                ]
        if result.eigenvalues[0].is_Rational and other.rows <= _MOST_TERMS_WRITTEN:
            terms, root = (
                products(zip(profiles[0, :], other[:, 0], strict=True)),
                sp.sqrt(result.eigenvalues[0]),
            )
            yield Formula("{}({}) = ({})/({}) = {}", heads[0], labels[0], terms, root, sides[1][0])
        yield labelled("", labels, heads, zip(*sides, strict=True))
